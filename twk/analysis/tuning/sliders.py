"""Slider specifications for tunable parameters, and the distribution of the values that a threshold splits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twk.algorithms.card import Parameter
from twk.algorithms.grid_base import MIN_CONFIDENCE
from twk.analysis.tuning.candidate_values import list_density_values, list_slider_values
from twk.analysis.tuning.doubt import MIN_CONFIDENCE_VALUES
from twk.analysis.tuning.trials import TrialRunner
from twk.kernels.arrays import Floats, Ints
from twk.stages.grid.grid import Grid
from twk.steps.step import Stage, Step


@dataclass(frozen=True)
class SliderSpec:
    """The slider of one tunable parameter.

    Attributes
    ----------
    parameter : Parameter
    candidate_values : list
        Sorted, and including `value`.
    value : int or float
        The current value.
    default : int or float
        The value that the algorithm would select, given the other parameters.
    """

    parameter: Parameter
    candidate_values: list[Any]
    value: Any
    default: Any


@dataclass(frozen=True, eq=False)
class ThresholdLevels:
    """The cumulative distribution of cell densities or row tolerances.

    Attributes
    ----------
    measure : {"Density", "Tolerance"}
    unit : {"cell", "row", "sampled row"}
    values : ndarray of shape (n_levels,)
        The distinct values, in descending order.
    unit_counts : ndarray of shape (n_levels,)
        The number of units with at least each value.
    row_counts : ndarray of shape (n_levels,)
        The number of rows in those units.
    core_parameter : str
        The parameter at or above which a unit is core.
    vote_parameter : str or None
        The parameter at or below which a unit is assigned by a vote.
    """

    measure: str
    unit: str
    values: Floats | Ints
    unit_counts: Ints
    row_counts: Ints
    core_parameter: str
    vote_parameter: str | None = None


def build_slider_specs(runner: TrialRunner, settings: Mapping[str, Any], step: Step) -> list[SliderSpec]:
    """Build a slider for each tunable parameter.

    Parameters
    ----------
    runner : TrialRunner
    settings : mapping of str to number
        The current value of each tunable parameter.
    step : Step
        The displayed step. If it has a grid, that determines the density slider.

    Returns
    -------
    list of SliderSpec
    """
    specs = []
    for parameter in runner.parameters:
        if parameter.name == "density" and isinstance(step.grid, Grid):
            value = step.density
            default = step.grid.default_density
            candidate_values = list_density_values(step.grid, runner.n_clusters)
        else:
            value = settings[parameter.name]
            default = runner.default_settings[parameter.name]
            candidate_values = list_slider_values(parameter, default)
        if parameter.name == "grid_size" and runner.uses_grid:
            min_size = runner.get_grid(candidate_values[0]).size  # A grid with fewer than K cells is refined.
            candidate_values = [size for size in candidate_values if size >= min_size]
        specs.append(SliderSpec(parameter, sorted({*candidate_values, value}), value, default))
    return specs


def build_doubt_slider(value: float, default: float) -> SliderSpec:
    """Build the slider of `min_confidence`."""
    return SliderSpec(MIN_CONFIDENCE, sorted({*MIN_CONFIDENCE_VALUES, value}), value, default)


def compute_threshold_levels(runner: TrialRunner, step: Step) -> ThresholdLevels | None:
    """Compute the levels of the units of `step`, or return None if no tunable parameter is a threshold on them."""
    if step.grid is not None and "density" in runner.default_settings:
        densities, cell_counts = _count_values_descending(step.grid.counts)
        row_counts = densities * cell_counts
        return ThresholdLevels("Density", "cell", densities, cell_counts.cumsum(), row_counts.cumsum(), "density")
    if step.votes is not None:
        tolerances, row_counts = _count_values_descending(step.votes.tolerances)
        unit = "row" if step.rows is None else "sampled row"
        cumulative_counts = row_counts.cumsum()
        return ThresholdLevels("Tolerance", unit, tolerances, cumulative_counts, cumulative_counts, "alpha", "beta")
    return None


def select_threshold_step(steps: tuple[Step, ...]) -> Step:
    """Select the last step that has tolerances, or the result if none has."""
    step = next((step for step in reversed(steps) if step.votes), None)
    # A scene omits the rows of a result, and the thresholds are previewed on them.
    return steps[-1] if step is None else replace(step, stage=Stage.EDGE)


def _count_values_descending(values: Floats | Ints) -> tuple[Any, Ints]:
    distinct_values, counts = np.unique(values, return_counts=True)
    return distinct_values[::-1], counts[::-1]
