"""Selection of the edge cells whose rows help to refine the centers, because they are neither noise nor outliers."""

import numpy as np

from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.distances import compute_squared_distances
from twk.stages.centers.cluster_statistics import MIN_CLUSTER_ROWS
from twk.stages.grid.grid import Grid
from twk.stages.grid.noise_threshold import compute_noise_threshold
from twk.stages.grid.partition import CellPartition, compute_outlier_squared_radii

_MIN_EDGE_ROW_FRACTION = 0.1
"""With fewer edge rows, the core cells represent the clusters, and centers that ignore the tails are more robust."""
_MIN_GROUP_ROW_FRACTION = 0.04
_MAX_GROUP_RADIUS_RATIO = 0.6
"""Outliers form a group if their distance from each other is below this fraction of their distance from the core."""


def select_inlier_edge_cells(grid: Grid, partition: CellPartition, mean_squared_radius: float) -> Ints:
    """Select the edge cells that are sparse only because the data is small or has many features.

    Parameters
    ----------
    grid : Grid
    partition : CellPartition
    mean_squared_radius : float
        The mean squared distance from a core cell to its center.

    Returns
    -------
    ndarray of shape (n_selected,)
        Cell indices. Empty if the data has background noise, or too few such rows to matter.
    """
    edge_indices = partition.edge_indices
    if compute_noise_threshold(grid) > 1:
        return edge_indices[:0]
    is_inlier = partition.squared_distances <= compute_outlier_squared_radii(grid, np.array([mean_squared_radius]))
    min_group_rows = max(2, round(_MIN_GROUP_ROW_FRACTION * grid.sample.n_rows))
    if min_group_rows < MIN_CLUSTER_ROWS:  # Larger groups get core cells from `search_coarser_grids`.
        is_grouped = _find_grouped_cells(grid, edge_indices, partition.squared_distances, min_group_rows)
        if (is_grouped & ~is_inlier).any():
            return edge_indices[is_inlier | is_grouped]
    if grid.counts[edge_indices[is_inlier]].sum() < _MIN_EDGE_ROW_FRACTION * grid.sample.n_rows:
        return edge_indices[:0]
    return edge_indices[is_inlier]


def _find_grouped_cells(grid: Grid, cells: Ints, core_squared_distances: Floats, min_group_rows: int) -> Bools:
    means = grid.means[cells]
    is_neighbor = compute_squared_distances(means, means) < _MAX_GROUP_RADIUS_RATIO**2 * core_squared_distances[:, None]
    is_grouped: Bools = is_neighbor @ grid.counts[cells] >= min_group_rows
    return is_grouped
