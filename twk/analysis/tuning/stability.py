"""Parameter stability: the agreement of each pair of parameter values with its neighbors in a 2-D sweep."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from twk.algorithms.card import Parameter
from twk.analysis.evaluation.evaluation_sample import ProgressCallback
from twk.analysis.evaluation.scores import compute_ari
from twk.analysis.tuning.candidate_values import (
    list_density_values,
    list_geometric_integers,
    list_sweep_values,
    select_sweep_size,
)
from twk.analysis.tuning.trials import Trial, TrialRunner
from twk.kernels.arrays import Floats

_DENSITY_RANGE_FACTOR = 2
"""The density axis extends beyond the default grid's maximum, since coarser grids admit higher thresholds."""


@dataclass(frozen=True, eq=False)
class StabilityMap:
    """The result of sweeping two parameters. A tile is one pair of values.

    Attributes
    ----------
    parameters : tuple of Parameter
        The x parameter and the y parameter.
    x_values, y_values : list
    mean_ari : ndarray of shape (len(y_values), len(x_values))
        The mean ARI with the four adjacent tiles. NaN for a tile without a result or without a neighbor.
    trials : dict of (int, int) to Trial
        By row and column. A tile without a result has no entry.
    """

    parameters: tuple[Parameter, ...]
    x_values: list[Any]
    y_values: list[Any]
    mean_ari: Floats
    trials: dict[tuple[int, int], Trial]

    def get_settings(self, column: int, row: int) -> dict[str, Any]:
        """Return the parameter values of the tile at `column` and `row`."""
        x_parameter, y_parameter = self.parameters
        return {x_parameter.name: self.x_values[column], y_parameter.name: self.y_values[row]}


def compute_stability_map(runner: TrialRunner, progress: ProgressCallback) -> StabilityMap:
    """Sweep the first two tunable parameters. True labels are not used.

    Parameters
    ----------
    runner : TrialRunner
        Its algorithm must have at least two tunable parameters.
    progress : ProgressCallback

    Returns
    -------
    StabilityMap
        Without the rows and columns in which no tile has a result.
    """
    x_parameter, y_parameter = runner.parameters[:2]
    x_values, y_values = _list_axis_values(runner, x_parameter, y_parameter)
    shape = len(y_values), len(x_values)
    tile_keys = list(product(*map(range, shape)))
    defaults = runner.default_settings
    candidates = [
        defaults | {x_parameter.name: x_values[column], y_parameter.name: y_values[row]} for row, column in tile_keys
    ]
    results = zip(tile_keys, runner.run_trials(candidates, progress), strict=True)
    trials = {tile_key: trial for tile_key, trial in results if trial is not None}

    ari_sums = np.zeros(shape)
    neighbor_counts = np.zeros(shape)
    for (row, column), trial in trials.items():
        for neighbor_key in {(row + 1, column), (row, column + 1)} & trials.keys():
            ari = compute_ari(trial.labels, trials[neighbor_key].labels, runner.sample.weights)
            for tile_key in ((row, column), neighbor_key):
                ari_sums[tile_key] += ari
                neighbor_counts[tile_key] += 1
    mean_ari = ari_sums / np.where(neighbor_counts, neighbor_counts, np.nan)

    rows = sorted({row for row, _ in trials})
    columns = sorted({column for _, column in trials})
    return StabilityMap(
        parameters=(x_parameter, y_parameter),
        x_values=[x_values[column] for column in columns],
        y_values=[y_values[row] for row in rows],
        mean_ari=mean_ari[np.ix_(rows, columns)],
        trials={(rows.index(row), columns.index(column)): trial for (row, column), trial in trials.items()},
    )


def _list_axis_values(
    runner: TrialRunner, x_parameter: Parameter, y_parameter: Parameter
) -> tuple[list[Any], list[Any]]:
    defaults = runner.default_settings
    y_values = list_sweep_values(y_parameter, defaults[y_parameter.name])
    if x_parameter.name != "density":
        return list_sweep_values(x_parameter, defaults[x_parameter.name]), y_values
    grid = runner.get_grid(defaults["grid_size"])
    _, tile_count, (min_factor, max_factor) = select_sweep_size(grid, runner.n_clusters)
    y_values = [size for size in y_values if min_factor <= size / grid.size <= max_factor]
    max_density = _DENSITY_RANGE_FACTOR * list_density_values(grid, runner.n_clusters)[-1]
    return list_geometric_integers(max(max_density, tile_count), tile_count, defaults["density"]), y_values
