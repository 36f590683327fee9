"""Charts of the column values that distinguish the clusters."""

import math
from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import numpy as np
import plotly.graph_objects as go

from twk.analysis.profiles.column_profiles import CategoricalProfile, ColumnProfile, NumericProfile
from twk.analysis.profiles.descriptions import format_numbers
from twk.figures import palette
from twk.figures.text import escape_plotly_text
from twk.formatting import format_percent
from twk.kernels.arrays import Floats

HEATMAP_CAPTION = (
    "Categories show the one that stands out, with its share. Orange is above the whole table and blue below. "
    "Separation is the share of a column's variation, by rank, that lies between the clusters. "
    "A * means not clustered on."
)
BOX_CAPTION = "A box spans the middle half of the rows and its whiskers 90% of them. The line in it is the median."

_ALL_ROWS_TITLE = "All rows"
_MAX_ANNOTATED_CLUSTERS = 8
"""With more clusters, the heatmap shows its values only on hover."""
_MAX_ANNOTATED_CONTINGENCY_SIZE = 20
_MAX_CONTINGENCY_HEIGHT = 400
_MAX_PROFILES_WITH_TALL_TILES = 6
_MIN_ANNOTATED_FRACTION = 0.12
"""A narrower bar segment cannot contain its label."""
_SATURATING_EFFECT_SIZE = 2.0

# Text widths, in characters.
_HEATMAP_WIDTH = 64
_CONTINGENCY_WIDTH = 56
_MIN_TILE_WIDTH = 10
_MIN_TICK_WIDTH = 7
_CATEGORY_WIDTH = 22

# Translucent, so that the theme's text color is legible on every tile.
_LOW_COLOR = "rgba(47,143,219,0.8)"
_MIDPOINT_COLOR = "rgba(138,148,160,0.08)"
_HIGH_COLOR = "rgba(230,97,60,0.8)"
_CATEGORY_COLORS = ("#3d4b5c", "#c3ccd6", "#6f8096", "#e2d5b8", "#8c7a5b", "#9db8b0", "#5c4b66", "#d0b3c2", "#52706a")
"""Desaturated, so that categories are not mistaken for clusters."""


def compute_heatmap_height(profiles: Sequence[ColumnProfile]) -> int:
    """Compute the height of `plot_profile_heatmap`, in pixels."""
    tile_height = 40 if len(profiles) > _MAX_PROFILES_WITH_TALL_TILES else 56
    return 80 + tile_height * len(profiles)


def compute_contingency_height(row_count: int) -> int:
    """Compute the height of `plot_contingency_heatmap`, in pixels."""
    return min(110 + 50 * row_count, _MAX_CONTINGENCY_HEIGHT)


def plot_profile_heatmap(
    profiles: Sequence[ColumnProfile], titles: Sequence[str], use_means: bool = False
) -> go.Figure:
    """Plot each column's value in each cluster, colored by its deviation from the whole table.

    Parameters
    ----------
    profiles : sequence of ColumnProfile
        One for each row of the heatmap.
    titles : sequence of str
        The title of each cluster.
    use_means : bool, default=False
        Show means instead of medians for numeric columns.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    headings = [*titles, _ALL_ROWS_TITLE]
    tile_texts = [_format_tile_texts(profile, use_means) for profile in profiles]
    tile_width = max(_HEATMAP_WIDTH // len(headings), _MIN_TILE_WIDTH)
    is_annotated = len(titles) <= _MAX_ANNOTATED_CLUSTERS
    heatmap = {
        "type": "heatmap",
        "z": [_compute_tile_deviations(profile, use_means) for profile in profiles],
        "zmin": -_SATURATING_EFFECT_SIZE,
        "zmax": _SATURATING_EFFECT_SIZE,
        "colorscale": [[0, _LOW_COLOR], [0.5, _MIDPOINT_COLOR], [1, _HIGH_COLOR]],
        "showscale": False,
        "xgap": 2 if is_annotated else 0,
        "ygap": 2,
        "text": [
            ["<br>".join(_truncate_text(line, tile_width) for line in tile) for tile in row] for row in tile_texts
        ],
        "texttemplate": "%{text}" if is_annotated else "",
        "textfont": {"color": palette.THEME_TEXT, "size": 12},
        "hoverinfo": "text",
        "hovertext": [
            [
                escape_plotly_text(f"{heading} · {profile.name}: {' '.join(tile)}")
                for heading, tile in zip(headings, row, strict=True)
            ]
            for profile, row in zip(profiles, tile_texts, strict=True)
        ],
    }
    separation_bars = {
        "type": "bar",
        "orientation": "h",
        "xaxis": "x2",
        "x": [profile.separation for profile in profiles],
        "text": [format_percent(profile.separation) for profile in profiles],
        "textposition": "outside",
        "textfont": {"color": palette.THEME_TEXT, "size": 12},
        "width": 0.45,
        "marker": {"color": palette.NEUTRAL},
        "hovertemplate": "%{text} of this column's variation lies between the clusters<extra></extra>",
    }
    row_labels = [
        _wrap_two_lines(profile.name, width=20) + ("" if profile.is_feature else " *") for profile in profiles
    ]
    cluster_axis = _build_cluster_axis(titles, _HEATMAP_WIDTH, _ALL_ROWS_TITLE if is_annotated else "All")
    separation_axis = _build_category_axis(["Separation"])
    layout = {
        "xaxis": cluster_axis | {"side": "top", "domain": [0.16, 1]},
        "xaxis2": separation_axis | {"side": "top", "domain": [0, 0.15], "range": [0, 1.9], "tickvals": [0.95]},
        "yaxis": _build_category_axis(row_labels) | {"range": [len(row_labels) - 0.5, -0.5], "anchor": "x2"},
        "margin": {"t": 64, "b": 4},
    }
    return _build_figure([heatmap, separation_bars], layout)


def plot_column_profile(profile: ColumnProfile, titles: Sequence[str]) -> go.Figure:
    """Plot one column's distribution in each cluster and in the whole table.

    Parameters
    ----------
    profile : ColumnProfile
        Drawn as box plots if numeric, and as stacked bars if categorical.
    titles : sequence of str
        The title of each cluster.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    format_title = _wrap_two_lines if len(titles) <= _MAX_ANNOTATED_CLUSTERS else _truncate_text
    row_labels = [*(format_title(title, width=14) for title in titles), _ALL_ROWS_TITLE]
    layout: dict[str, Any] = {
        "yaxis": _build_category_axis(row_labels, max_ticks=24) | {"range": [len(row_labels) - 0.5, -0.5]},
        "title": {"text": f"<b>{_truncate_text(profile.name, width=40)}</b>", "font": {"size": 14}, "x": 0},
    }
    if isinstance(profile, CategoricalProfile):
        legend = {"orientation": "h", "y": -0.1, "traceorder": "normal", "itemclick": False, "itemdoubleclick": False}
        layout |= {"barmode": "stack", "xaxis": {"tickformat": ".0%", "range": [0, 1]}, "legend": legend}
        return _build_figure(_build_category_bars(profile), layout)
    assert isinstance(profile, NumericProfile)
    overall_median_line = {
        "type": "line",
        "x0": profile.medians[-1],
        "x1": profile.medians[-1],
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": palette.NEUTRAL, "dash": "dot", "width": 1},
    }
    return _build_figure(_build_boxes(profile), layout | {"shapes": [overall_median_line], "showlegend": False})


def plot_contingency_heatmap(counts: Floats, class_names: Sequence[str], titles: Sequence[str]) -> go.Figure:
    """Plot row counts by true class and cluster, shaded by their fraction of the class.

    Parameters
    ----------
    counts : ndarray of shape (n_classes, n_clusters)
    class_names : sequence of str
    titles : sequence of str
        The title of each cluster.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    is_annotated = max(counts.shape) <= _MAX_ANNOTATED_CONTINGENCY_SIZE
    tile_spacing = 2 if is_annotated else 0
    heatmap = {
        "type": "heatmap",
        "z": counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, _MIDPOINT_COLOR], [1, _LOW_COLOR]],
        "showscale": False,
        "xgap": tile_spacing,
        "ygap": tile_spacing,
        "text": [[f"{count:,.0f}" if count else "" for count in row] for row in counts],
        "texttemplate": "%{text}" if is_annotated else "",
        "textfont": {"color": palette.THEME_TEXT},
        "hoverinfo": "text",
        "hovertext": [
            [
                escape_plotly_text(f"{count:,.0f} of “{name}” in {title}")
                for count, title in zip(row, titles, strict=True)
            ]
            for row, name in zip(counts, class_names, strict=True)
        ],
    }
    class_labels = [_truncate_text(name, _CATEGORY_WIDTH) for name in class_names]
    layout = {
        "xaxis": _build_cluster_axis(titles, _CONTINGENCY_WIDTH),
        "yaxis": _build_category_axis(class_labels, _MAX_ANNOTATED_CONTINGENCY_SIZE) | {"autorange": "reversed"},
    }
    return _build_figure([heatmap], layout)


def _format_tile_texts(profile: ColumnProfile, use_means: bool) -> list[tuple[str, ...]]:
    if isinstance(profile, CategoricalProfile):
        return [
            (profile.categories[category], format_percent(profile.fractions[index, category]))
            for index, category in enumerate(_select_tile_categories(profile))
        ]
    assert isinstance(profile, NumericProfile)
    values = profile.means if use_means else profile.medians
    return [(text,) for text in format_numbers(values.tolist())]


def _select_tile_categories(profile: CategoricalProfile) -> list[int]:
    """For a binary column, select the same category for every tile, so that the fractions are comparable."""
    if len(profile.categories) == 2:
        return [1] * len(profile.fractions)
    return [*profile.enriched_indices, 0]


def _compute_tile_deviations(profile: ColumnProfile, use_means: bool) -> list[float]:
    if isinstance(profile, CategoricalProfile):
        signs = np.where(profile.enriched_indices == _select_tile_categories(profile)[:-1], 1, -1)
        return [*(signs * profile.effect_sizes), 0]
    assert isinstance(profile, NumericProfile)
    return list(profile.mean_deviations if use_means else profile.median_deviations)


def _build_boxes(profile: NumericProfile) -> list[dict[str, Any]]:
    colors = [*palette.list_cluster_colors(len(profile.effect_sizes)), palette.NEUTRAL]
    quantile_keys = ("lowerfence", "q1", "median", "q3", "upperfence")
    return [
        {"type": "box", "orientation": "h", "y": [index], "marker": {"color": color}, "width": 0.6, "hoverinfo": "x"}
        | {key: [value] for key, value in zip(quantile_keys, quantiles, strict=True)}
        for index, (quantiles, color) in enumerate(zip(profile.quantiles, colors, strict=True))
    ]


def _build_category_bars(profile: CategoricalProfile) -> list[dict[str, Any]]:
    return [
        {
            "type": "bar",
            "orientation": "h",
            "x": fractions,
            "name": _truncate_text(category, _CATEGORY_WIDTH),
            "marker": {
                "color": _CATEGORY_COLORS[index % len(_CATEGORY_COLORS)],
                "line": {"color": palette.NEUTRAL, "width": 0.5},
            },
            "text": [format_percent(fraction) if fraction >= _MIN_ANNOTATED_FRACTION else "" for fraction in fractions],
            "textposition": "inside",
            "hovertemplate": f"{escape_plotly_text(category)}: %{{x:.1%}}<extra></extra>",
        }
        for index, (category, fractions) in enumerate(zip(profile.categories, profile.fractions.T, strict=True))
    ]


def _build_category_axis(labels: Sequence[str], max_ticks: int | None = None) -> dict[str, Any]:
    """Position ticks by index, so that `labels` may repeat. The last label is kept when thinning to `max_ticks`."""
    stride = math.ceil(len(labels) / max_ticks) if max_ticks else 1
    indices = [*range(0, len(labels) - stride, stride), len(labels) - 1]
    return {
        "ticks": "",
        "ticklabelstandoff": 4,
        "tickangle": 0,
        "showgrid": False,
        "fixedrange": True,
        "tickvals": indices,
        "ticktext": [labels[index] for index in indices],
    }


def _build_cluster_axis(titles: Sequence[str], axis_width: int, *extra_labels: str) -> dict[str, Any]:
    """Label clusters by title if they are few, else by number, within about `axis_width` characters."""
    tick_width = max(axis_width // (len(titles) + len(extra_labels)), _MIN_TICK_WIDTH)
    labels = []
    for cluster, title in enumerate(titles):
        text = _wrap_two_lines(title, tick_width) if len(titles) <= _MAX_ANNOTATED_CLUSTERS else str(cluster)
        labels.append(f'<span style="color:{palette.get_cluster_color(cluster)}">●</span><br>{text}')
    return _build_category_axis([*labels, *extra_labels], max_ticks=21)


def _truncate_text(text: str, width: int) -> str:
    """Escape `text` and elide its middle, since long names often differ only in their suffix."""
    if len(text) > width:
        suffix_length = width // 3
        text = f"{text[: width - suffix_length - 1]}…{text[-suffix_length:]}"
    return escape_plotly_text(text)


def _wrap_two_lines(text: str, width: int) -> str:
    lines = wrap(text, width)
    return "<br>".join(_truncate_text(line, width) for line in (*lines[:1], " ".join(lines[1:])) if line)


def _build_figure(traces: list[dict[str, Any]], layout: dict[str, Any]) -> go.Figure:
    return go.Figure(traces, layout | {"template": {}})
