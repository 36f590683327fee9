"""The frame, axes and caption of the map."""

from typing import Any

import numpy as np

from twk.analysis.projection import Axis, ProjectedView
from twk.formatting import select_plural
from twk.kernels.arrays import Floats

MAX_ASPECT_RATIO = 25
"""Above this ratio of axis ranges, equal scales would collapse the plot to a line."""
_MAX_FRAME_COORDINATE = 1e30
"""It fits a 32-bit float."""
_KNOT_COUNT = 301


def to_frame_coordinates(view: ProjectedView, points: Floats) -> Floats:
    """Map plot coordinates so that ``view.bounds`` runs from 0 to 1, for which 32 bits suffice at any magnitude."""
    low, high = view.bounds
    return np.clip((points - low) / (high - low), -_MAX_FRAME_COORDINATE, _MAX_FRAME_COORDINATE)


def encode_axes(view: ProjectedView) -> list[dict[str, Any]]:
    """Encode the `Axis` objects of twk/frontend/map/types.js."""
    limits = zip(view.axes, *view.bounds, *view.extent, strict=True)
    return [
        {
            "title": axis.title,
            "scale": _encode_scale(axis, low, high, minimum, maximum),
            "categories": list(axis.categories.items()) or None,
        }
        for axis, low, high, minimum, maximum in limits
    ]


def _encode_scale(axis: Axis, low: float, high: float, minimum: float, maximum: float) -> dict[str, Any] | None:
    """Tabulate ``axis.to_column_units``, so that the browser needs no knowledge of the column's transform."""
    if axis.to_column_units is None or axis.categories:
        return None
    span = high - low
    # The visible range exceeds the frame along one axis, and a user can zoom out to the farthest row.
    outer_positions = np.linspace(min(minimum, low) - 2 * span, max(maximum, high) + 2 * span, _KNOT_COUNT)
    positions = np.union1d(np.linspace(low, high, _KNOT_COUNT), outer_positions)
    with np.errstate(over="ignore"):
        values = axis.to_column_units(positions)
    positions, values = positions[np.isfinite(values)], values[np.isfinite(values)]
    line = np.interp(positions, positions[[0, -1]], values[[0, -1]])
    is_linear = np.abs(values - line).max() <= 1e-9 * np.ptp(values)
    knots = np.array([0, -1]) if is_linear else np.unique(values, return_index=True)[1]
    return {"positions": positions[knots].tolist(), "values": values[knots].tolist(), "limits": axis.tick_limits}


def has_equal_scales(view: ProjectedView) -> bool:
    """Return whether `view` is drawn with the same scale on every axis."""
    low, high = view.bounds
    spans = high - low
    return view.X.shape[1] > 1 and bool(spans.max() <= MAX_ASPECT_RATIO * spans.min())


def format_view_note(view: ProjectedView) -> str:
    """Describe how the plot distorts the data: projection, unequal scales and rows out of bounds."""
    notes = [view.note]
    if view.X.shape[1] > 1 and not has_equal_scales(view):
        notes.append("The axes are not to scale.")
    if row_count := len(view.out_of_bounds_indices):
        notes.append(f"{row_count:,} far {select_plural(row_count, 'row lies', 'rows lie')} outside the frame.")
    return " ".join(filter(None, notes))
