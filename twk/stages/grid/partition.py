"""The partition of cells into core and edge, and the nearest core cell of each edge cell."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from twk.kernels.arrays import Bools, Floats, Ints
from twk.stages.grid.cache import cache_per_grid
from twk.stages.grid.grid import Grid, PublishedGrid
from twk.stages.lloyd import nearest

_MAX_BRUTE_FORCE_CORES = 2048
_MAX_BRUTE_FORCE_PROJECTED_CORES = 4096
_MAX_TREE_FEATURES = 8
_APPROXIMATE_CANDIDATE_COUNT = 4
_MAX_TIED_NEIGHBORS = 16
_OUTLIER_RADIUS_FACTOR = 1.5
"""The outlier distance, as a multiple of the cluster's root mean squared radius."""
_MIN_OUTLIER_CELL_WIDTHS = 3


@dataclass(frozen=True, eq=False)
class CellPartition:
    """A grid's cells, divided into core and edge.

    Attributes
    ----------
    density : int
        The minimum row count of a core cell.
    core_indices : ndarray of shape (n_core_cells,)
    edge_indices : ndarray of shape (n_edge_cells,)
    nearest_core_indices : ndarray of shape (n_edge_cells,)
        For each edge cell, the index into `core_indices` of its nearest core cell.
    squared_distances : ndarray of shape (n_edge_cells,)
        The squared distance to that cell, in the units of the grid's positions.
    """

    density: int
    core_indices: Ints
    edge_indices: Ints
    nearest_core_indices: Ints
    squared_distances: Floats


@cache_per_grid
def partition_cells(grid: Grid, density: int, /) -> CellPartition:
    """Partition the cells by a density threshold.

    Parameters
    ----------
    grid : Grid
    density : int
        The minimum row count of a core cell. At least one cell must reach it.

    Returns
    -------
    CellPartition
    """
    return build_partition(grid, density, grid.counts >= density)


def build_partition(grid: Grid, density: int, is_core: Bools) -> CellPartition:
    """Build the partition whose core cells are `is_core`, of shape (n_cells,), and which reports `density`."""
    core_indices = np.flatnonzero(is_core)
    edge_indices = np.flatnonzero(~is_core)
    nearest_core_indices, squared_distances = find_nearest_core(
        grid.positions[edge_indices], grid.positions[core_indices], grid.geometry.axes
    )
    return CellPartition(density, core_indices, edge_indices, nearest_core_indices, squared_distances)


def compute_outlier_squared_radii(grid: Grid, mean_squared_radii: Floats) -> Floats:
    """Compute the squared distance from the core cells beyond which a row is an outlier, for each cluster."""
    if isinstance(grid, PublishedGrid):  # The paper has no outlier region.
        return np.full(len(mean_squared_radii), np.inf)
    squared_radii = _OUTLIER_RADIUS_FACTOR**2 * (mean_squared_radii + grid.quantization_error)
    return np.maximum(squared_radii, (_MIN_OUTLIER_CELL_WIDTHS * grid.cell_width) ** 2)


def find_nearest_core(points: Floats, core_points: Floats, axes: Floats | None = None) -> tuple[Ints, Floats]:
    """Find each point's nearest core point. A tie goes to the lowest index.

    Parameters
    ----------
    points : ndarray of shape (n_points, n_features)
    core_points : ndarray of shape (n_core_points, n_features)
    axes : ndarray of shape (n_axes, n_features), optional
        The axes of a projected grid. With very many core points the search is then approximate: it compares only the
        few that are nearest along these axes.

    Returns
    -------
    indices : ndarray of shape (n_points,)
    squared_distances : ndarray of shape (n_points,)
    """
    if axes is not None and len(core_points) > _MAX_BRUTE_FORCE_PROJECTED_CORES:
        return _search_projected_tree(points, core_points, axes)
    if len(core_points) <= _MAX_BRUTE_FORCE_CORES or core_points.shape[1] > _MAX_TREE_FEATURES:
        return nearest(points, core_points)
    return _search_tree(points, core_points)


def _search_projected_tree(points: Floats, core_points: Floats, axes: Floats) -> tuple[Ints, Floats]:
    projected_cores = np.einsum("ij,kj->ik", core_points - core_points[0], axes)
    projected_points = np.einsum("ij,kj->ik", points - core_points[0], axes)
    tree = KDTree(projected_cores, balanced_tree=False)
    _, candidates = tree.query(projected_points, _APPROXIMATE_CANDIDATE_COUNT, eps=1, workers=-1)
    squared_distances = np.array([np.square(points - core_points[column]).sum(axis=1) for column in candidates.T])
    indices = candidates[np.arange(len(candidates)), squared_distances.argmin(axis=0)]
    return indices.astype(np.int32), squared_distances.min(axis=0)


def _search_tree(points: Floats, core_points: Floats) -> tuple[Ints, Floats]:
    tree = KDTree(core_points, balanced_tree=False, compact_nodes=False)
    distances, neighbors = tree.query(points, 2, workers=-1)
    indices = neighbors[:, 0].astype(np.int32)
    is_tied = distances[:, 0] == distances[:, 1]
    tied_distances, tied_neighbors = tree.query(points[is_tied], _MAX_TIED_NEIGHBORS)
    indices[is_tied] = np.where(tied_distances == tied_distances[:, :1], tied_neighbors, len(core_points)).min(axis=1)
    return indices, distances[:, 0] ** 2
