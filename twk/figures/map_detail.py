"""The rows of one viewport, as individual marks if they are few and as a raster otherwise."""

from typing import Any

import numpy as np

from twk.analysis.rows import MapRows
from twk.analysis.rows.coloring import NO_COLOR, Coloring, ColorScale
from twk.figures import palette
from twk.figures.axes import to_frame_coordinates
from twk.figures.packing import ArrayPool
from twk.figures.raster import render_raster
from twk.kernels.arrays import Floats, Ints
from twk.kernels.raster import bin_points
from twk.stages.rows.stratified_sampling import sample_stratified_indices
from twk.steps.regions import CORE

MAX_MARKS = 5_000
"""A browser draws this many marks well within one frame's time."""
_MAX_MARKS_OVER_RASTER = 400
_MARGIN_PIXELS = 6
"""The viewport is extended by this much, so that a mark on its border is not omitted."""


def build_detail(
    rows: MapRows, coloring: Coloring, viewport: Floats, size: tuple[int, int], pool: ArrayPool
) -> dict[str, Any]:
    """Build the `Detail` of twk/frontend/map/types.js.

    Parameters
    ----------
    rows : MapRows
    coloring : Coloring
    viewport : ndarray of shape (2, 2)
        The x range and the y range, in frame coordinates.
    size : tuple of (int, int)
        Its width and height in pixels.
    pool : ArrayPool
        Receives the arrays.

    Returns
    -------
    dict
    """
    view = rows.view
    margins = np.diff(viewport) * _MARGIN_PIXELS / np.array(size)[:, None]
    viewport = viewport + margins * (-1, 1)
    padded_size = (size[0] + 2 * _MARGIN_PIXELS, size[1] + 2 * _MARGIN_PIXELS)
    encoded_coloring = encode_coloring(coloring)
    raster, note = None, ""
    if len(rows) <= MAX_MARKS or len(view.axes) == 3:
        indices = sample_rows(rows, MAX_MARKS)
        note = format_sample_note(len(indices), len(rows))
    else:
        frame_low, frame_high = view.bounds
        low, high = frame_low + viewport.T * (frame_high - frame_low)
        bins = bin_points(view.points, low, high, padded_size, MAX_MARKS)
        indices = bins.first_indices
        note = f"Each of the {bins.point_count:,} rows in view is drawn."
        if bins.point_count > MAX_MARKS:
            representatives = bins.representatives[bins.counts > 0]
            codes = coloring.compute_codes(representatives)
            is_dimmed = _find_dimmed(rows, coloring, representatives, codes)
            raster = render_raster(bins.counts, codes, is_dimmed, encoded_coloring["colors"])
            indices = _select_marks_over_raster(rows, coloring, low, high)
            note = f"A raster of all {bins.point_count:,} rows in view; zoom in for single rows."
    return {
        "viewport": dict(zip("xy", viewport.tolist(), strict=True)),
        "coloring": encoded_coloring,
        "marks": encode_marks(rows, indices, pool)
        | {"codes": pool.add_array(coloring.compute_codes(indices), "int16")},
        "raster": raster,
        "note": note,
    }


def sample_rows(rows: MapRows, max_rows: int) -> Ints:
    """Return all row indices, or about `max_rows` of them that include every region of every cluster."""
    if len(rows) <= max_rows:
        return np.arange(len(rows))
    return sample_stratified_indices(3 * rows.labels.astype(np.int32) + rows.regions, max_rows)


def format_sample_note(sample_size: int, row_count: int) -> str:
    """Say how many rows are drawn, unless all are."""
    return f"A sample of {sample_size:,} of the {row_count:,} rows is drawn." if sample_size < row_count else ""


def encode_marks(rows: MapRows, indices: Ints, pool: ArrayPool) -> dict[str, Any]:
    """Encode the indices, positions and regions of rows."""
    coordinates = to_frame_coordinates(rows.view, rows.view.points[indices])
    return {
        "rows": pool.add_array(indices, "int32"),
        "coordinates": [pool.add_array(values, "float32") for values in coordinates.T],
        "regions": pool.add_array(rows.regions[indices], "int8"),
    }


def encode_coloring(coloring: Coloring) -> dict[str, Any]:
    """Encode the colors and the legend of `coloring`."""
    is_continuous = coloring.scale is ColorScale.SEQUENTIAL
    list_colors = palette.list_ramp_colors if is_continuous else palette.list_cluster_colors
    colors = list_colors(coloring.code_count)
    return {"key": coloring.key, "colors": colors, "labels": list(coloring.labels), "isContinuous": is_continuous}


def _find_dimmed(rows: MapRows, coloring: Coloring, indices: Ints, codes: Ints) -> Any:
    """Return which rows are pale. Other colorings than "cluster" ignore regions, which would distort their scale."""
    if coloring.key == "cluster":
        return rows.regions[indices] != CORE
    return (codes == NO_COLOR) & (coloring.key != "none")


def _select_marks_over_raster(rows: MapRows, coloring: Coloring, low: Floats, high: Floats) -> Ints:
    if coloring.key == "none":
        indices = rows.view.out_of_bounds_indices
    elif coloring.key == "highlight" and rows.highlight is not None:
        indices = np.flatnonzero(rows.highlight)
    else:
        indices = rows.rare_indices
    x, y = (values[indices] for values in rows.view.points.T)
    indices = indices[(x >= low[0]) & (x <= high[0]) & (y >= low[1]) & (y <= high[1])]
    strata = 3 * rows.labels[indices].astype(np.int32) + rows.regions[indices]
    return indices[sample_stratified_indices(strata, _MAX_MARKS_OVER_RASTER)]
