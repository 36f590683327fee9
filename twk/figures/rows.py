"""The scatter plot of the rows: one marker per row for a small table, a raster for a large one."""

from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import numpy as np
import plotly.graph_objects as go

from twk.analysis.projection import ProjectedView
from twk.figures import palette
from twk.figures.axes import format_view_note, has_equal_scales
from twk.figures.raster import render_raster
from twk.figures.text import escape_plotly_text
from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.raster import bin_points
from twk.stages.rows.stratified_sampling import sample_stratified_indices
from twk.steps.regions import CORE, EDGE, OUTLIER, REGION_NAMES
from twk.steps.step import UNASSIGNED

MAX_MARKERS = 5_000
"""More points than this are rasterized."""
MAX_OVERLAY_MARKERS = 400
"""The limit for each category of row that is drawn over a raster."""

_RASTER_SIZE = (700, 700)
_SMALL_CLUSTER_DIVISOR = 2000
_SMALL_CLUSTER_ROWS = 30
_MAX_LEGEND_ENTRIES = 12
_MAX_LEGEND_NAME_LENGTH = 30
_MAX_LARGE_CENTER_MARKERS = 30
_LARGE_MARKER_POINT_LIMIT = 200
_MEDIUM_MARKER_POINT_LIMIT = 2000
_CAPTION_WIDTH = 70
_CAPTION_LINE_PIXELS = 16
_REGION_SYMBOLS = {CORE: "circle", EDGE: "circle-open", OUTLIER: "x-thin-open"}


def plot_rows(
    view: ProjectedView,
    labels: Ints | None = None,
    regions: Ints | None = None,
    centers: Floats | None = None,
    names: Sequence[str] | None = None,
) -> go.Figure:
    """Plot the rows by cluster. Core rows are solid, edge rows hollow or pale, and outliers crosses.

    Parameters
    ----------
    view : ProjectedView
    labels, regions : ndarray of shape (n_samples,), optional
        One value for each row of ``view.X``.
    centers : ndarray of shape (n_clusters, n_features), optional
    names : sequence of str, optional
        The name of each cluster.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    n_points = len(view.points)
    point_labels = np.full(n_points, UNASSIGNED) if labels is None else labels
    point_regions = np.full(n_points, CORE) if regions is None else regions
    layout = _build_layout(view)
    note = format_view_note(view)

    marker_indices: Ints = np.arange(n_points)
    if n_points > MAX_MARKERS:
        colors = palette.list_cluster_colors(point_labels.max() + 1)
        raster_url = _rasterize_view(view, point_labels, point_regions != CORE, colors)
        layout["images"] = [_build_background_image(view, raster_url)]
        marker_indices = _select_overlay_indices(view, point_labels, point_regions)
        note = f"{note} A raster of all {n_points:,} rows.".strip()

    clusters = np.flatnonzero(np.bincount(point_labels + 1)) - 1
    has_legend = labels is not None and len(clusters) <= _MAX_LEGEND_ENTRIES
    marker_size = _select_marker_size(n_points)
    traces = []
    for cluster in clusters.tolist():
        name = _get_cluster_name(cluster, names)
        member_indices = marker_indices[point_labels[marker_indices] == cluster]
        for region, symbol in _REGION_SYMBOLS.items():
            points = view.points[member_indices[point_regions[member_indices] == region]]
            if not len(points) and region != CORE:
                continue
            hover_template = "%{x:.4g}, %{y:.4g}<extra></extra>"
            if labels is not None:
                title = name if regions is None else f"{name}, {REGION_NAMES[region]}"
                hover_template = f"{escape_plotly_text(title)}<br>{hover_template}".removeprefix("<br>")
            marker = {
                "color": palette.get_cluster_color(cluster),
                "symbol": symbol,
                "size": marker_size,
                "line": {"width": 0 if region == CORE else 1.2},
            }
            trace = _build_scatter_trace(
                points,
                marker,
                hovertemplate=hover_template,
                name=_format_legend_name(name),
                legendgroup=str(cluster),
                showlegend=has_legend and region == CORE,
            )
            traces.append(trace)
    if centers is not None:
        traces.append(_build_center_trace(view.transform(centers)))

    layout["legend"] = {"itemclick": False, "itemdoubleclick": False, "itemsizing": "constant", "tracegroupgap": 0}
    if note:
        layout |= _build_caption_layout(note)
    return go.Figure(traces, layout | {"template": {}})


def _build_layout(view: ProjectedView) -> dict[str, Any]:
    style: dict[str, Any] = {"showgrid": False, "showline": True, "mirror": True}
    x_axis, y_axis = (
        style | {"title": {"text": escape_plotly_text(axis.title)}, "range": [float(low), float(high)]}
        for axis, low, high in zip(view.axes, *view.bounds, strict=True)
    )
    if has_equal_scales(view):
        y_axis |= {"scaleanchor": "x", "scaleratio": 1}
    if view.X.shape[1] == 1:
        y_axis |= {"showticklabels": False, "fixedrange": True}
    return {"xaxis": x_axis, "yaxis": y_axis}


def _rasterize_view(view: ProjectedView, labels: Ints, is_dimmed: Bools, colors: Sequence[str]) -> str:
    bins = bin_points(view.points, *view.bounds, _RASTER_SIZE)
    representatives = bins.representatives[bins.counts > 0]
    return render_raster(bins.counts, labels[representatives], is_dimmed[representatives], colors)


def _select_overlay_indices(view: ProjectedView, labels: Ints, regions: Ints) -> Ints:
    """Sample the points that a raster would hide: outliers, points out of bounds, and members of small clusters."""
    is_small_cluster = np.bincount(labels + 1) <= max(len(labels) // _SMALL_CLUSTER_DIVISOR, _SMALL_CLUSTER_ROWS)
    index_groups = (
        np.flatnonzero(regions == OUTLIER),
        view.out_of_bounds_indices,
        np.flatnonzero(is_small_cluster[labels + 1]),
    )
    samples = [indices[sample_stratified_indices(labels[indices], MAX_OVERLAY_MARKERS)] for indices in index_groups]
    return np.unique(np.concatenate(samples))


def _select_marker_size(n_points: int) -> float:
    if n_points < _LARGE_MARKER_POINT_LIMIT:
        return 9
    return 6 if n_points < _MEDIUM_MARKER_POINT_LIMIT else 4.5


def _get_cluster_name(cluster: int, names: Sequence[str] | None) -> str:
    if cluster == UNASSIGNED:
        return "No cluster"
    return names[cluster] if names else f"Cluster {cluster}"


def _format_legend_name(name: str) -> str:
    if len(name) > _MAX_LEGEND_NAME_LENGTH:
        name = f"{name[: _MAX_LEGEND_NAME_LENGTH - 1]}…"
    return escape_plotly_text(name)


def _build_scatter_trace(points: Floats, marker: dict[str, Any], **options: Any) -> dict[str, Any]:
    x, y = points[:, :2].T if len(points) else ([None], [None])  # Plotly omits an empty trace from the legend.
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, "showlegend": False} | options


def _build_center_trace(points: Floats) -> dict[str, Any]:
    is_large = len(points) <= _MAX_LARGE_CENTER_MARKERS
    outline = {"color": palette.list_cluster_colors(len(points)), "width": 2.5 if is_large else 1.5}
    return _build_scatter_trace(
        points,
        {"color": palette.THEME_BACKGROUND, "size": 22 if is_large else 15, "line": outline},
        mode="markers+text",
        text=[str(cluster) for cluster in range(len(points))],
        textfont={"color": palette.THEME_TEXT, "size": 12 if is_large else 9},
        hovertemplate="Centre %{text}<extra></extra>",
        unselected={"marker": {"opacity": 1}, "textfont": {"color": palette.THEME_TEXT}},
    )


def _build_background_image(view: ProjectedView, url: str) -> dict[str, Any]:
    low, high = view.bounds
    return {
        "x": low[0],
        "y": high[1],
        "sizex": high[0] - low[0],
        "sizey": high[1] - low[1],
        "source": url,
        "xref": "x",
        "yref": "y",
        "sizing": "stretch",
        "layer": "below",
    }


def _build_caption_layout(note: str) -> dict[str, Any]:
    """Build an annotation above the plot area, and a top margin that fits it."""
    lines = wrap(note, _CAPTION_WIDTH)
    position = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom"}
    style = {"showarrow": False, "align": "left", "font": {"size": 12}, "opacity": 0.8}
    return {
        "annotations": [position | style | {"text": "<br>".join(lines)}],
        "margin": {"t": _CAPTION_LINE_PIXELS * (len(lines) + 1)},
    }
