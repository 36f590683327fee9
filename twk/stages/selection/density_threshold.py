"""The automatic density threshold: high enough that background noise yields no core cell, and otherwise low."""

import numpy as np

from twk.kernels.arrays import Bools
from twk.kernels.outliers import compute_inlier_radius
from twk.stages.grid.grid import Grid
from twk.stages.grid.noise_threshold import compute_noise_threshold, estimate_typical_count

_MIN_RELATIVE_DENSITY = 1 / 50
"""A core cell contains at least this fraction of the rows in a typical row's cell."""
_MIN_CORE_ROW_FRACTION = 0.4
_EXTREME_RADIUS_FACTOR = 2
_EXTREME_RADIUS_QUANTILE = 0.9


def select_density(grid: Grid) -> int:
    """Select the density threshold of `grid` from its cell counts and its background noise."""
    density = max(2, round(estimate_typical_count(grid) * _MIN_RELATIVE_DENSITY))
    noise_threshold = compute_noise_threshold(grid)
    if noise_threshold > density:
        return noise_threshold
    # With very few rows, most are alone in their cells, and too few core rows would remain to fit centers.
    n_core_rows = grid.counts[grid.counts >= density].sum()
    has_core = n_core_rows > _MIN_CORE_ROW_FRACTION * grid.sample.n_rows
    return density if has_core or find_extreme_cells(grid).any() else 1


def find_extreme_cells(grid: Grid) -> Bools:
    """Return whether each cell has a single row, so distant that it would take a center if it were core."""
    norms = np.linalg.norm(grid.means - grid.means[grid.counts.argmax()], axis=1)
    radius = compute_inlier_radius(norms, quantile=_EXTREME_RADIUS_QUANTILE, factor=_EXTREME_RADIUS_FACTOR)
    return (grid.counts == 1) & (norms > radius)


def clamp_density(grid: Grid, density: int, n_clusters: int) -> int:
    """Lower `density`, if necessary, until `grid` has `n_clusters` core cells. It must have that many cells."""
    return min(density, int(np.partition(grid.counts, -n_clusters)[-n_clusters]))
