"""Candidate values of a tunable parameter, for sweeps and sliders."""

from typing import Any, NamedTuple

import numpy as np

from twk.algorithms.card import Parameter
from twk.analysis.evaluation.scores import MAX_SILHOUETTE_ROWS
from twk.stages.grid.grid import Grid
from twk.stages.selection.grid_size import clamp_density

_MAX_CHEAP_ITERATION_COST = 600_000
_MAX_MODERATE_ITERATION_COST = 4_000_000
"""The cost of one iteration is cells times dimensions times clusters."""
_MAX_CHEAP_SAMPLE_VALUES = 400_000
"""Each trial refines its centers on rows, and assigns the evaluation sample, in all columns."""
_MAX_SMALL_K = 20
_MIN_CELLS_PER_CLUSTER_AT_LARGE_K = 2
_INTEGER_SWEEP_FACTORS = 2 ** np.linspace(-1.5, 1.5, 7)
_FLOAT_SWEEP_FRACTIONS = np.array([0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8])
_INTEGER_SLIDER_VALUE_COUNT = 48
_INTEGER_SLIDER_MAX_FACTOR = 4
_FLOAT_SLIDER_VALUE_COUNT = 101


class SweepSize(NamedTuple):
    """The limits of the sweeps on one grid.

    Attributes
    ----------
    density_count : int
        The number of densities on the slider and in the score curves.
    tile_density_count : int
        The number of densities in the stability map.
    grid_size_factors : tuple of (float, float)
        The range of grid sizes in the stability map, relative to the default. Fine grids take most of the time.
    """

    density_count: int
    tile_density_count: int
    grid_size_factors: tuple[float, float]


_FULL_SWEEP = SweepSize(48, 10, (0, np.inf))
_REDUCED_SWEEP = SweepSize(20, 7, (0, 1.6))
_MINIMAL_SWEEP = SweepSize(8, 4, (0.6, 1.6))


def select_sweep_size(grid: Grid, n_clusters: int) -> SweepSize:
    """Select fewer trials the more each one costs. The cost is estimated, so that the choice is reproducible."""
    iteration_cost = grid.positions.size * n_clusters
    value_count = min(grid.sample.n_rows, MAX_SILHOUETTE_ROWS) * grid.n_features
    if iteration_cost > _MAX_MODERATE_ITERATION_COST or value_count > _MAX_CHEAP_SAMPLE_VALUES:
        return _MINIMAL_SWEEP
    return _REDUCED_SWEEP if iteration_cost > _MAX_CHEAP_ITERATION_COST else _FULL_SWEEP


def get_min_core_cell_count(n_clusters: int) -> int:
    """Return the fewest core cells that a sweep tries.

    With hardly more core cells than clusters, the centers are searched on rows, which takes seconds at a large K.
    """
    return n_clusters if n_clusters <= _MAX_SMALL_K else _MIN_CELLS_PER_CLUSTER_AT_LARGE_K * n_clusters


def list_density_values(grid: Grid, n_clusters: int) -> list[int]:
    """List thresholds from 1 to the highest that leaves enough core cells, including the default one."""
    max_count = select_sweep_size(grid, n_clusters).density_count
    default_density = clamp_density(grid, grid.default_density, n_clusters)
    min_cell_count = min(get_min_core_cell_count(n_clusters), grid.n_cells)
    max_density = max(clamp_density(grid, int(grid.counts.max()), min_cell_count), default_density)
    return list_geometric_integers(max_density, max_count, default_density)


def list_geometric_integers(max_value: int, max_count: int, required_value: int) -> list[int]:
    """List integers from 1 to `max_value`: consecutive at first, then geometrically spaced.

    Parameters
    ----------
    max_value : int
    max_count : int
        The maximum length, before `required_value` is inserted.
    required_value : int
        A value that the result must contain.

    Returns
    -------
    list of int
        Strictly increasing.
    """
    values = [1]
    while values[-1] < max_value:
        ratio = (max_value / values[-1]) ** (1 / (max_count - len(values)))
        values.append(max(values[-1] + 1, round(values[-1] * ratio)))
    return _insert_value(values, required_value)


def list_sweep_values(parameter: Parameter, default: float) -> list[Any]:
    """List a few values including `default`: its multiples for an integer `parameter`, else fractions of the bounds."""
    assert parameter.bounds is not None
    low, high = parameter.bounds
    if parameter.is_integer:
        return sorted({int(np.clip(round(default * factor), low, high)) for factor in _INTEGER_SWEEP_FACTORS})
    return _insert_value((low + (high - low) * _FLOAT_SWEEP_FRACTIONS).round(4).tolist(), default)


def list_slider_values(parameter: Parameter, default: float) -> list[Any]:
    """List finely spaced values of `parameter`, including `default`."""
    assert parameter.bounds is not None
    low, high = parameter.bounds
    if parameter.is_integer:
        max_value = int(min(_INTEGER_SLIDER_MAX_FACTOR * default, high))
        values = list_geometric_integers(max_value, _INTEGER_SLIDER_VALUE_COUNT, int(default))
        return [value for value in values if value >= low]
    return _insert_value(np.linspace(low, high, _FLOAT_SLIDER_VALUE_COUNT).round(6).tolist(), default)


def _insert_value(values: list[Any], new_value: float) -> list[Any]:
    """Insert `new_value`, replacing the nearest value unless that is the first or last one."""
    nearest_value = min(values, key=lambda value: abs(value - new_value))
    replaced = {nearest_value} - {values[0], values[-1], new_value}
    return sorted({*values, new_value} - replaced)
