"""The Tuning page's charts. They are plain dicts, which skip plotly's validation and so rebuild fast on each drag."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from twk.analysis.tuning.curves import CORE_FRACTION_NAME, ScoreCurves
from twk.analysis.tuning.sliders import SliderSpec
from twk.analysis.tuning.stability import StabilityMap
from twk.figures.palette import ACCENT, NEUTRAL, SEQUENTIAL, THEME_BACKGROUND, THEME_TEXT, with_opacity
from twk.formatting import format_percent
from twk.stages.grid.k_evidence import KEvidence

type FigureDict = dict[str, Any]

_DAVIES_BOULDIN_NAME = "Davies-Bouldin"
_SCORE_SUBTITLES = {_DAVIES_BOULDIN_NAME: "lower is better", CORE_FRACTION_NAME: "of the rows"}
_MAX_LINEAR_AXIS_VALUE = 30
_HALF_DECADE_TICK_LIMIT = 300
_DENSE_K_TICK_LIMIT = 30
_SUBPLOT_SPACING_FRACTION = 0.26
_MIN_SCORE_SPAN = 0.1
"""A narrower axis would magnify the noise in a flat score."""
_SCORE_PADDING_FRACTION = 0.06
_MAX_ABBREVIATED_TICK = 99_499
"""Two significant digits of a larger number of thousands would need an exponent."""


def plot_stability_map(
    stability: StabilityMap, default_settings: Mapping[str, Any], settings: Mapping[str, Any], min_confidence: float
) -> FigureDict:
    """Plot each parameter pair's agreement with its neighbors as a heatmap.

    Parameters
    ----------
    stability : StabilityMap
    default_settings, settings : mapping
        Parameter values to mark with a star and with a ring, respectively.
    min_confidence : float
        Applied to the core share in each tooltip.

    Returns
    -------
    FigureDict
        A tile's `x` and `y` are indices into ``stability.x_values`` and ``stability.y_values``.
    """
    x_parameter, y_parameter = stability.parameters
    agreements = np.full(stability.mean_ari.shape, np.nan)
    tooltips = [[""] * len(stability.x_values) for _ in stability.y_values]
    for row, column in stability.trials:
        agreements[row, column] = np.nan_to_num(stability.mean_ari[row, column])
        heading, *lines = describe_tile(stability, row, column, min_confidence)
        tooltips[row][column] = "<br>".join([f"<b>{heading}</b>", *lines, "Click to apply"])
    heatmap = {
        "type": "heatmap",
        "z": agreements,
        "text": tooltips,
        "hovertemplate": "%{text}<extra></extra>",
        "hoverongaps": False,
        "colorscale": SEQUENTIAL,
        "zmin": 0.5,
        "zmax": 1,
        "xgap": 2,
        "ygap": 2,
        "colorbar": {
            "thickness": 10,
            "outlinewidth": 0,
            "xpad": 2,
            "ypad": 4,
            "tickvals": [0.5, 0.75, 1],
            "ticktext": ["≤ 0.5", "0.75", "1: steady"],
        },
    }
    star = {"symbol": "star", "size": 14, "color": THEME_BACKGROUND, "line": {"color": THEME_TEXT, "width": 1.2}}
    ring = {"symbol": "circle-open", "size": 22, "color": "#e5383b", "line": {"width": 2.5}}
    default_name = "Automatic" if x_parameter.automatic else "Default"
    return {
        "data": [
            heatmap,
            _build_settings_marker(stability, default_settings, star, default_name),
            _build_settings_marker(stability, settings, ring, "Now"),
        ],
        "layout": {
            "xaxis": _build_tile_axis(x_parameter.label, stability.x_values),
            "yaxis": _build_tile_axis(y_parameter.label, stability.y_values),
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False},
            "margin": {"l": 52, "r": 4, "t": 28, "b": 40},
        },
    }


def plot_score_curves(curves: ScoreCurves, slider: SliderSpec, min_confidence: float) -> FigureDict:
    """Plot each score against the swept parameter, one subplot per score.

    Parameters
    ----------
    curves : ScoreCurves
    slider : SliderSpec
        Its current value is drawn as a solid line, and its default as a dotted one.
    min_confidence : float
        Applied to the core share.

    Returns
    -------
    FigureDict
    """
    traces = []
    layout: dict[str, Any] = {
        "showlegend": False,
        "hovermode": "x",
        "margin": {"l": 40, "r": 8, "t": 44, "b": 44},
        "shapes": [],
        "annotations": [],
    }
    scores_by_name = curves.list_scores(min_confidence)
    subplot_width = 1 / len(scores_by_name)
    is_logarithmic = isinstance(slider.value, int) and curves.values[-1] > _MAX_LINEAR_AXIS_VALUE
    x_scale = _build_log_scale(curves.values[-1]) if is_logarithmic else {}
    for index, (name, scores) in enumerate(scores_by_name.items()):
        suffix = index + 1 if index else ""
        x_id = f"x{suffix}"
        y_id = f"y{suffix}"
        number_format = ".0%" if name == CORE_FRACTION_NAME else ".2f"
        trace = {
            "x": curves.values,
            "y": scores,
            "name": name,
            "xaxis": x_id,
            "yaxis": y_id,
            "mode": "lines+markers",
            "marker": {"size": 4},
            "line": {"color": ACCENT},
            "hovertemplate": f"{curves.parameter.label} %{{x:,}}: %{{y:{number_format}}}<extra></extra>",
        }
        traces.append(trace)
        spacing = _SUBPLOT_SPACING_FRACTION if index else 0
        domain = [subplot_width * (index + spacing), subplot_width * (index + 1)]
        layout[f"xaxis{suffix}"] = _build_axis(
            curves.parameter.label, domain=domain, anchor=y_id, showgrid=False, **x_scale
        )
        layout[f"yaxis{suffix}"] = {
            "fixedrange": True,
            "anchor": x_id,
            "tickformat": number_format,
            "range": _compute_score_range(scores, max_score=np.inf if name == _DAVIES_BOULDIN_NAME else 1),
        }
        for value, dash in ((slider.default, "dot"), (slider.value, "solid")):
            layout["shapes"].append(_build_reference_line(x_id, f"{y_id} domain", value, value, 0, 1, dash))
        layout["annotations"].append(_build_subplot_title(name, x_id))
    return {"data": traces, "layout": layout}


def plot_k_evidence(evidence: KEvidence, n_clusters: int) -> FigureDict:
    """Plot the score of each candidate K as a bar.

    Parameters
    ----------
    evidence : KEvidence
        Its best K gets a star if ``evidence.clear``.
    n_clusters : int
        The current K, whose bar is colored.

    Returns
    -------
    FigureDict
    """
    max_score = float(evidence.scores.max())
    bars = {
        "type": "bar",
        "x": evidence.ks,
        "y": evidence.scores,
        "marker": {"color": [ACCENT if k == n_clusters else with_opacity(NEUTRAL, 0.6) for k in evidence.ks]},
        "hovertemplate": "<b>K = %{x}</b><br>Calinski-Harabasz score %{y:,.0f}<br>Click to apply<extra></extra>",
    }
    star = {"x": evidence.best, "y": max_score, "text": "★", "showarrow": False, "yanchor": "bottom"}
    ticks = {"tick0": 2, "dtick": 2} if len(evidence.ks) < _DENSE_K_TICK_LIMIT else {"tick0": 0, "dtick": 10}
    return {
        "data": [bars],
        "layout": {
            "xaxis": _build_axis("Clusters (K)", **ticks),
            "yaxis": _build_axis(
                "Evidence", range=[0, 1.25 * max_score], showticklabels=False, showgrid=False, showline=True
            ),
            "annotations": [star] if evidence.clear else [],
            "hovermode": "x",
            "margin": {"l": 52, "r": 4, "t": 8, "b": 40},
        },
    }


def describe_tile(stability: StabilityMap, row: int, column: int, min_confidence: float) -> list[str]:
    """Describe a tile that has a result: its settings, its agreement and its core share."""
    core_fraction = stability.trials[row, column].compute_core_fraction(min_confidence)
    x_parameter, y_parameter = stability.parameters
    mean_ari = stability.mean_ari[row, column]
    heading = (
        f"{x_parameter.label} {stability.x_values[column]:,}, {y_parameter.label.lower()} {stability.y_values[row]:,}"
    )
    agreement = "No neighbour to compare with" if np.isnan(mean_ari) else f"Agreement with neighbours {mean_ari:.2f}"
    core_percent = format_percent(core_fraction, clamp=False)
    return [heading, agreement, f"{core_percent} of the rows are core"]


def _build_settings_marker(
    stability: StabilityMap, settings: Mapping[str, Any], marker: dict[str, Any], name: str
) -> dict[str, Any]:
    x_parameter, y_parameter = stability.parameters
    return {
        "type": "scatter",
        "mode": "markers",
        "hoverinfo": "skip",
        "x": [_interpolate_index(settings[x_parameter.name], stability.x_values)],
        "y": [_interpolate_index(settings[y_parameter.name], stability.y_values)],
        "marker": marker,
        "name": name,
    }


def _interpolate_index(value: float, sorted_values: Sequence[float]) -> float:
    """Return the fractional index of `value`, or NaN if it is out of range."""
    return float(np.interp(value, sorted_values, range(len(sorted_values)), left=np.nan, right=np.nan))


def _build_subplot_title(score_name: str, x_id: str) -> dict[str, Any]:
    return {
        "xref": f"{x_id} domain",
        "yref": "paper",
        "x": 0.5,
        "y": 1,
        "yanchor": "bottom",
        "showarrow": False,
        "text": f"<b>{score_name}</b><br>{_SCORE_SUBTITLES.get(score_name, 'higher is better')}",
    }


def _build_axis(title: str, **options: Any) -> dict[str, Any]:
    return {"fixedrange": True, "title": {"text": title, "standoff": 4, "font": {"size": 14}}} | options


def _build_log_scale(max_value: float) -> dict[str, Any]:
    mantissas = (1, 3) if max_value < _HALF_DECADE_TICK_LIMIT else (1,)
    digit_count = len(str(int(max_value)))
    ticks = [mantissa * 10**exponent for exponent in range(digit_count) for mantissa in mantissas]
    return {"type": "log", "tickvals": ticks, "tickformat": "~s", "tickangle": 0}


def _build_tile_axis(title: str, values: Sequence[Any]) -> dict[str, Any]:
    labels = [f"{value / 1000:.2g}k" if 1000 <= value <= _MAX_ABBREVIATED_TICK else f"{value:,g}" for value in values]
    ticks = {"tickvals": list(range(len(values))), "ticktext": labels, "tickangle": 0}
    return _build_axis(title, range=[-0.5, len(values) - 0.5], showgrid=False, **ticks)


def _build_reference_line(
    xref: str, yref: str, x0: float, x1: float, y0: float, y1: float, dash: str
) -> dict[str, Any]:
    line = {"color": NEUTRAL if dash == "dot" else THEME_TEXT, "width": 1.5, "dash": dash}
    return {"type": "line", "xref": xref, "yref": yref, "x0": x0, "x1": x1, "y0": y0, "y1": y1, "line": line}


def _compute_score_range(scores: Sequence[float], max_score: float) -> list[float]:
    finite_scores = [score for score in scores if np.isfinite(score)] or [0.5]
    span = max(float(np.ptp(finite_scores)), _MIN_SCORE_SPAN)
    upper = min((min(finite_scores) + max(finite_scores) + span) / 2, max_score)
    return [upper - (1 + _SCORE_PADDING_FRACTION) * span, upper + _SCORE_PADDING_FRACTION * span]
