"""Detection of partitions that copy a categorical feature, whose discrete values look like a gap in the density."""

import numpy as np

from twk.kernels.arrays import Bools, Ints
from twk.stages.grid.cache import cache_per_grid
from twk.stages.grid.grid import Grid

_MAX_CATEGORY_COUNT = 5
_SAMPLE_SIZE = 1024
_MAX_CATEGORICAL_FRACTION = 1 / 3
"""With a larger fraction of categorical features, every gap is attributed to them."""
_MISMATCH_DIVISOR = 5
"""A partition copies a feature when it has this many times fewer mismatches than a single cluster has."""


@cache_per_grid
def find_categorical_features(grid: Grid, /) -> Bools:
    """Return whether each feature takes more than one value but only a few."""
    rows = grid.sample.rows[:_SAMPLE_SIZE]
    value_counts = 1 + np.count_nonzero(np.diff(np.sort(rows, axis=0), axis=0), axis=0)
    is_categorical: Bools = (value_counts > 1) & (value_counts <= _MAX_CATEGORY_COUNT)
    return is_categorical


def is_categorical_split(grid: Grid, cells: Ints, labels: Ints, center_labels: Ints) -> bool:
    """Return whether `labels` of the sorted `cells` copy a categorical feature while `center_labels` do not.

    Only projected grids are tested.
    """
    if grid.geometry.axes is None:
        return False
    row_indices = np.flatnonzero(np.isin(grid.sample_cells, cells))[:_SAMPLE_SIZE]
    rows = grid.sample.rows[row_indices]
    vertices = np.searchsorted(cells, grid.sample_cells[row_indices])
    is_categorical = find_categorical_features(grid)
    if is_categorical.sum() > _MAX_CATEGORICAL_FRACTION * np.count_nonzero(np.ptp(grid.means, axis=0)):
        return True
    for column in rows.T[is_categorical]:
        indicators: Bools = column[:, None] == np.unique(column)
        max_mismatches = (len(column) - indicators.sum(axis=0).max()) / _MISMATCH_DIVISOR
        center_mismatches = _count_mismatches(indicators, center_labels[vertices])
        if _count_mismatches(indicators, labels[vertices]) < max_mismatches <= center_mismatches:
            return True
    return False


def _count_mismatches(indicators: Bools, labels: Ints) -> float:
    """Count the rows whose category is not the mode of their cluster."""
    counts = [np.bincount(labels, indicator) for indicator in indicators.T]
    return len(labels) - float(np.max(counts, axis=0).sum())
