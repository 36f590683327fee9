"""Figures for a host that has none of twk's scripts, so that they need their own ticks, size and theme."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from twk.analysis.profiles.column_profiles import ColumnProfile
from twk.analysis.projection import Axis, ProjectedView
from twk.figures.profiles import compute_heatmap_height, plot_profile_heatmap
from twk.figures.rows import plot_rows
from twk.figures.text import escape_plotly_text
from twk.kernels.arrays import Floats, Ints

__all__ = ["Figure", "plot_standalone_profiles", "plot_standalone_rows"]

_TEMPLATE = "plotly_white"
_TICK_COUNT = 7
_TICK_DIGITS = 2
_INTERPOLATION_POINT_COUNT = 501
_MAX_TICK_DIGITS = 15


def plot_standalone_rows(
    view: ProjectedView, labels: Ints, regions: Ints, centers: Floats, titles: Sequence[str]
) -> Figure:
    """Return `plot_rows`, with ticks in the units of the table's columns."""
    figure = plot_rows(view, labels, regions, centers, titles)
    x_ticks, y_ticks = map(_build_ticks, view.axes, *view.bounds, strict=True)
    if x_ticks or y_ticks:  # Plot coordinates would contradict the ticks.
        for trace in figure.data:
            trace.hovertemplate = trace.hovertemplate.replace("<br>%{x:.4g}, %{y:.4g}", "")
    return (
        figure.update_layout(template=_TEMPLATE, xaxis=x_ticks, yaxis=y_ticks)
        .update_xaxes(zeroline=False)
        .update_yaxes(zeroline=False)
    )


def plot_standalone_profiles(profiles: Sequence[ColumnProfile], titles: Sequence[str]) -> Figure:
    """Return `plot_profile_heatmap`, with a height and margins that fit its labels."""
    figure = plot_profile_heatmap(profiles, titles)
    figure.update_layout(template=_TEMPLATE, height=compute_heatmap_height(profiles))
    return figure.update_xaxes(automargin=True).update_yaxes(automargin=True)


def _build_ticks(axis: Axis, low: float, high: float) -> dict[str, Any]:
    if axis.categories:
        return {"tickvals": list(axis.categories), "ticktext": list(map(escape_plotly_text, axis.categories.values()))}
    if axis.to_column_units is None:
        return {}
    positions = np.linspace(low, high, _INTERPOLATION_POINT_COUNT)
    values = axis.to_column_units(positions)
    if np.allclose(values, positions, rtol=1e-9, atol=0):
        return {}
    # Evenly spaced positions, each moved to the nearest value that has few digits.
    exact_values = axis.to_column_units(np.linspace(low, high, _TICK_COUNT + 2)[1:-1])
    for digits in range(_TICK_DIGITS, _MAX_TICK_DIGITS):
        tick_values = np.unique([float(f"{value:.{digits}g}") for value in exact_values])
        if len(tick_values) >= _TICK_COUNT - 2:
            break
    tick_values = tick_values[(tick_values > values[0]) & (tick_values < values[-1])]
    return {
        "tickvals": np.interp(tick_values, values, positions),
        "ticktext": [f"{value:,.15g}" for value in tick_values],
    }
