"""The cell count that background noise does not reach."""

import math

import numpy as np
from scipy.special import pdtrc

from twk.stages.grid.grid import AdaptiveGrid, Grid

_MAX_FALSE_CORE_CELLS = 0.05
"""The expected number of core cells that background noise may yield, over the whole grid."""
_MAX_RELATIVE_NOISE_RATE = 1 / 4
"""A uniform rate above this fraction of a typical row's cell comes from clusters that fill the box, not from noise."""
_MIN_OCCUPANCY_RATIO = 0.95
"""Occupied cells, relative to the number that uniform noise alone would occupy."""
_NOISE_RATE_MARGIN = 1.3
"""The rate estimate is imprecise, and real noise is not exactly uniform."""
_SEARCH_STANDARD_DEVIATIONS = 8
_SEARCH_PADDING = 12


def compute_noise_threshold(grid: Grid) -> int:
    """Compute the lowest density that uniform background noise is unlikely to reach in any cell.

    Parameters
    ----------
    grid : Grid

    Returns
    -------
    int
        1 if no noise is detected, and on the published grid, which has no noise model.
    """
    if not isinstance(grid, AdaptiveGrid) or not grid.bounds.background.fraction:
        return 1
    background = grid.bounds.background
    n_cells = background.count_cells(grid.cell_width)
    rate = background.fraction * grid.sample.n_rows / n_cells
    if rate >= _MAX_RELATIVE_NOISE_RATE * estimate_typical_count(grid):
        return 1
    # Sparse clusters resemble noise in a coarse histogram, but they leave more of the fine cells empty.
    if grid.n_cells < -_MIN_OCCUPANCY_RATIO * n_cells * math.expm1(-rate):
        return 1
    rate *= _NOISE_RATE_MARGIN
    stop = int(rate + _SEARCH_STANDARD_DEVIATIONS * math.sqrt(rate)) + _SEARCH_PADDING
    densities = np.arange(max(1, int(rate)), stop)
    expected_false_cores = n_cells * pdtrc(densities - 1, rate)
    return int(densities[np.argmax(expected_false_cores < _MAX_FALSE_CORE_CELLS)])


def estimate_typical_count(grid: Grid) -> float:
    """Estimate the mean number of other distinct rows in a row's cell."""
    # Duplicates are not counted, since one frequent row would dominate the mean.
    n_samples = len(grid.sample_cells)
    sample_counts = np.bincount(grid.sample_cells + 1)[1:]
    n_distinct_rows = grid.sample.n_rows * n_samples / grid.sample.multiplicities[:n_samples].sum()
    return float(n_distinct_rows * (sample_counts @ sample_counts - n_samples) / max(n_samples * (n_samples - 1), 1))
