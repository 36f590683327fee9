"""The core step of TK-means: fit centers to the core cells, and assign all cells to them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints
from twk.stages.centers.cluster_statistics import ClusterStatistics
from twk.stages.centers.edge_rows import select_inlier_edge_cells
from twk.stages.centers.local_search import (
    SearchTrace,
    WeightedPoints,
    create_greedy_spins,
    draw_random_spins,
    run_from_centers,
    run_from_spins,
    search_centers,
)
from twk.stages.centers.refinement import Refinement, needs_refinement, refine_centers
from twk.stages.grid.cache import cache_per_grid
from twk.stages.grid.grid import AdaptiveGrid, Grid
from twk.stages.grid.partition import CellPartition, build_partition
from twk.stages.grid.predictor import GridPredictor, label_cells
from twk.stages.lloyd import nearest

_GOLDEN_RATIO = 1.618
_MAX_EXACT_LLOYD_COST = 2**20
"""In cells x features x clusters."""
_COSTLY_CONVERGENCE_TOLERANCE = 0.02


class CellAssignment(NamedTuple):
    """The clusters of all cells.

    Attributes
    ----------
    labels : ndarray of shape (n_cells,)
    predictor : GridPredictor
    inertia : float
        The weighted sum of squared distances from the core cells to their centers.
    """

    labels: Ints
    predictor: GridPredictor
    inertia: float


@dataclass(frozen=True, eq=False)
class CenterFit:
    """The result of the core step. Traces are in the units of `grid.positions`, with clusters in seeding order.

    Attributes
    ----------
    grid : Grid
    partition : CellPartition
    points : WeightedPoints
        The core cells.
    trace : SearchTrace
        The search on `points`.
    refinement : Refinement or None
        Further iterations on sampled rows, if the cells are too coarse or many rows are edge.
    statistics : ClusterStatistics
    cluster_numbers : ndarray of shape (n_clusters,)
        The label of each cluster, in seeding order.
    refined_edge_cells : ndarray of shape (n_selected,)
        The indices of the edge cells whose rows took part in `refinement`.
    """

    grid: Grid
    partition: CellPartition
    points: WeightedPoints
    trace: SearchTrace
    refinement: Refinement | None
    statistics: ClusterStatistics
    cluster_numbers: Ints
    refined_edge_cells: Ints

    @property
    def positions(self) -> Floats:
        """The final centers, in the units of `grid.positions` and in seeding order."""
        return (self.refinement or self.trace.result).centers

    @property
    def centers(self) -> Floats:
        """The final centers, in feature space and in label order."""
        return self.to_feature_space(self.positions)

    @property
    def iteration_count(self) -> int:
        """The number of Lloyd iterations, including those of the refinement."""
        return self.trace.iteration_count + (self.refinement.iteration_count if self.refinement else 0)

    @cached_property
    def final_partition(self) -> CellPartition:
        """`partition`, in which the cells of a cluster that has only edge rows are core too."""
        if not len(self.refined_edge_cells):
            return self.partition
        core_clusters = nearest(self.points.coordinates, self.positions)[0]
        edge_clusters = nearest(self.grid.positions[self.refined_edge_cells], self.positions)[0]
        is_promoted = np.bincount(core_clusters, minlength=len(self.positions))[edge_clusters] == 0
        if not is_promoted.any():
            return self.partition
        is_core = self.grid.counts >= self.partition.density
        is_core[self.refined_edge_cells[is_promoted]] = True
        return build_partition(self.grid, self.partition.density, is_core)

    @cached_property
    def assignment(self) -> CellAssignment:
        """The cell labels and the predictor that follow from the centers."""
        partition = self.final_partition
        weights = self.grid.counts[partition.core_indices]
        center_indices, squared_distances = nearest(self.grid.positions[partition.core_indices], self.positions)
        core_labels = self.cluster_numbers[center_indices]
        n_clusters = len(self.cluster_numbers)
        inertias = weights * squared_distances
        sizes = np.bincount(core_labels, weights, n_clusters)
        mean_squared_radii = np.bincount(core_labels, inertias, n_clusters) / np.maximum(sizes, 1)
        per_row = isinstance(self.grid, AdaptiveGrid)  # The paper gives each cell one label.
        labels, predictor = label_cells(self.grid, partition, core_labels, self.centers, mean_squared_radii, per_row)
        return CellAssignment(labels, predictor, float(inertias.sum()))

    def to_feature_space(self, positions: Floats) -> Floats:
        """Convert centers from grid positions in seeding order to feature space in label order."""
        return self.grid.to_feature_space(positions)[np.argsort(self.cluster_numbers)]


class _Solution(NamedTuple):
    """The fields of a `CenterFit` that can be cached: a reference to the grid would keep it alive."""

    points: WeightedPoints
    trace: SearchTrace
    refinement: Refinement | None
    statistics: ClusterStatistics
    cluster_numbers: Ints
    refined_edge_cells: Ints


def compute_exclusion_radius(grid: Grid, n_clusters: int) -> float:
    """Compute the paper's R, within which the roulette selects no second center, in the units of `grid.positions`."""
    return grid.size / n_clusters * grid.cell_width


def fit_centers(
    grid: Grid, partition: CellPartition, n_clusters: int, init: str | Floats = "best", random_state: int | None = 0
) -> CenterFit:
    """Fit centers to the core cells.

    Parameters
    ----------
    grid : Grid
    partition : CellPartition
        A partition of `grid` with at least `n_clusters` core cells.
    n_clusters : int
    init : {"best", "widest", "spin"} or ndarray of shape (n_clusters, n_features), default="best"
        "best" searches over several starts and swaps. The others run one start: the most probable cell at each draw,
        a random draw, or the given centers in feature space.
    random_state : int or None, default=0
        Seeds the random draws.

    Returns
    -------
    CenterFit
    """
    # Selecting the grid may already have run the same search.
    is_cacheable = isinstance(init, str) and random_state is not None
    compute_solution = _compute_cached_solution if is_cacheable else _compute_solution
    # A threshold above the default is a request that sparse cells have no influence.
    allow_edge_rows = isinstance(grid, AdaptiveGrid) and partition.density <= grid.default_density
    return CenterFit(
        grid, partition, *compute_solution(grid, partition, n_clusters, init, random_state, allow_edge_rows)
    )


def _compute_solution(
    grid: Grid,
    partition: CellPartition,
    n_clusters: int,
    init: str | Floats,
    random_state: int | None,
    allow_edge_rows: bool,
    /,
) -> _Solution:
    weights = grid.counts[partition.core_indices].astype(np.float64)
    # Rows refine the centers of a large projected grid, so that the last few moves among its cells do not matter.
    is_costly = grid.geometry.is_projected and len(weights) * grid.n_features * n_clusters > _MAX_EXACT_LLOYD_COST
    tolerance = _COSTLY_CONVERGENCE_TOLERANCE if is_costly else 0.0
    points = WeightedPoints(grid.positions[partition.core_indices], weights, grid.quantization_error, tolerance)
    rng = np.random.default_rng(random_state)
    if isinstance(init, str) and init == "best":
        trace, statistics = search_centers(points, n_clusters, compute_exclusion_radius(grid, n_clusters), rng)
        allow_swaps = not trace.is_distance_only
    else:
        trace = _run_single_start(grid, points, n_clusters, init, rng)
        statistics = points.compute_statistics(trace.result)
        allow_swaps = False

    refinement = None
    edge_cells = partition.edge_indices[:0]
    if allow_swaps and allow_edge_rows and n_clusters > 1:
        edge_cells = select_inlier_edge_cells(grid, partition, trace.result.inertia / weights.sum())
    if len(edge_cells) or needs_refinement(points, trace):
        cells = np.append(partition.core_indices, edge_cells)
        refinement, statistics = refine_centers(grid, cells, trace, statistics, allow_swaps)
    centers = (refinement or trace.result).centers
    cluster_numbers = _rank_centers(centers) if isinstance(init, str) else np.arange(n_clusters)
    return _Solution(replace(points), trace, refinement, statistics, cluster_numbers.astype(np.int32), edge_cells)


_compute_cached_solution = cache_per_grid(_compute_solution)


def _run_single_start(
    grid: Grid, points: WeightedPoints, n_clusters: int, init: str | Floats, rng: np.random.Generator
) -> SearchTrace:
    if not isinstance(init, str):
        expected_shape = (n_clusters, grid.n_features)
        if init.shape != expected_shape:
            raise InputError(f"init must have shape (n_clusters, n_features) = {expected_shape}; got {init.shape}.")
        return run_from_centers(points, grid.to_positions(init))
    match init:
        case "widest":
            spins = create_greedy_spins(n_clusters)
        case "spin":
            spins = draw_random_spins(n_clusters, rng)
        case _:
            raise InputError(f"init must be 'best', 'widest', 'spin' or an array; got {init!r}.")
    return run_from_spins(points, compute_exclusion_radius(grid, n_clusters), spins)


def _rank_centers(centers: Floats) -> Ints:
    """Rank the centers by position, so that clusters keep their labels and colors when a parameter changes."""
    # The direction is oblique, since centers are often aligned with a feature axis.
    direction = 1 / (1 + _GOLDEN_RATIO * np.arange(centers.shape[1]))
    return np.argsort(np.argsort(((centers - centers[0]) * direction).sum(axis=1), kind="stable"))
