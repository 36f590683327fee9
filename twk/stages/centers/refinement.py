"""Refinement of the centers on sampled rows, for grids whose cells mix neighboring clusters or leave many rows out."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.stages.centers.cluster_statistics import ClusterStatistics
from twk.stages.centers.local_search import (
    SearchSegment,
    SearchTrace,
    WeightedPoints,
    run_from_centers,
    run_swap_search,
)
from twk.stages.centers.subspace_search import search_principal_subspace
from twk.stages.grid.grid import Grid
from twk.stages.lloyd import MAX_ITERATIONS, LloydResult, iter_lloyd, nearest

_MAX_QUANTIZATION_FRACTION = 0.2
"""If more of the within-cluster variance lies within cells, they mix clusters and pull the centers together."""
_MIN_SAMPLED_ROWS = 20
"""With fewer sampled rows, a cluster's cells estimate its center better."""
_MIN_ROWS_PER_CLUSTER = 64
_MAX_ROWS_PER_CLUSTER = 256
_SUBSAMPLE_BUDGET = 2**18
"""Bounds the values in the subsample, between the two limits on its rows per cluster."""
_MAX_SUBSAMPLE_FEATURES = 16
"""With more features, the subsample can miss a good swap."""
_AMBIGUOUS_SEPARATION = 1.7
"""If a minority of the clusters are less separated after the subsample, the swap search is repeated on all rows."""
_MAX_CENTER_ERROR_RATIO = 1 / 12
"""A center is precise if its squared error is below this fraction of the squared distance to its neighbor."""
_CONVERGENCE_TOLERANCE = 0.01
"""The fraction of sampled rows that may still change cluster in the last iteration."""
_MAX_SUBSAMPLE_FRACTION = 0.6
"""A subsample with more of the sample saves too little, and is replaced by all of it."""


class Refinement(NamedTuple):
    """The result of `refine_centers`.

    Attributes
    ----------
    centers : ndarray of shape (n_clusters, n_features)
    iteration_count : int
    inertia : float
        That of the sampled rows, weighted to represent all rows.
    """

    centers: Floats
    iteration_count: int
    inertia: float

    @classmethod
    def from_trace(cls, trace: SearchTrace) -> Refinement:
        """Summarize the search on the sampled rows."""
        return cls(trace.result.centers, trace.iteration_count, trace.result.inertia)


def needs_refinement(points: WeightedPoints, trace: SearchTrace) -> bool:
    """Return whether the quantization error of the cells in `points` biases the centers of `trace`."""
    within_cluster_variance = points.quantization_error + trace.result.inertia / points.weights.sum()
    is_coarse = points.quantization_error > _MAX_QUANTIZATION_FRACTION * within_cluster_variance
    return bool(len(trace.result.centers) > 1 and is_coarse)


def has_precise_centers(result: LloydResult | Refinement, statistics: ClusterStatistics, row_count: int) -> bool:
    """Return whether a sample of `row_count` rows locates each center well, relative to the gap to its neighbor."""
    total_weight = statistics.sizes.sum()
    # The mean of n rows misses the center by 1/n of their squared distance from it.
    squared_errors = result.inertia / total_weight / np.maximum(statistics.sizes * (row_count / total_weight), 1)
    squared_gaps = np.square(result.centers - result.centers[statistics.closest_clusters]).sum(axis=1)
    return bool((squared_errors < _MAX_CENTER_ERROR_RATIO * squared_gaps).all())


def refine_centers(
    grid: Grid, cells: Ints, trace: SearchTrace, statistics: ClusterStatistics, allow_swaps: bool
) -> tuple[Refinement, ClusterStatistics]:
    """Iterate on a subsample of the rows, where swaps are cheap, then converge on the whole sample.

    Parameters
    ----------
    grid : Grid
    cells : ndarray of shape (n_selected,)
        The indices of the cells whose rows take part.
    trace : SearchTrace
        The search on the core cells.
    statistics : ClusterStatistics
        Those of `trace.result`.
    allow_swaps : bool

    Returns
    -------
    refinement : Refinement
    statistics : ClusterStatistics
        Those of the last swap search, or the given ones if there was none.
    """
    cell_labels = nearest(grid.means[cells], trace.result.centers)[0]
    sample_size = len(grid.sample.rows)
    subsample_size = _compute_subsample_size(trace.result.centers, sample_size)
    is_subsampled = subsample_size < sample_size
    points = _select_rows(grid, cells, cell_labels, subsample_size)
    refinement = run_from_centers(points, trace.result.centers)
    if allow_swaps:
        refinement, statistics = run_swap_search(points, refinement)
    if is_subsampled:
        points = _select_rows(grid, cells, cell_labels, sample_size)

    is_precise = has_precise_centers(refinement.result, statistics, subsample_size)
    is_ambiguous = statistics.separations.min() < _AMBIGUOUS_SEPARATION < np.median(statistics.separations)
    is_unreliable = not is_precise or (is_subsampled and is_ambiguous)
    if allow_swaps and is_unreliable and grid.n_features > _MAX_SUBSAMPLE_FEATURES:
        refinement = _extend_trace(refinement, points) if is_subsampled else refinement
        refinement = refinement if is_precise else search_principal_subspace(points, refinement)
        refinement, statistics = run_swap_search(points, refinement)
    if not is_subsampled and (statistics.is_well_separated or not points.convergence_tolerance):
        return Refinement.from_trace(refinement), statistics
    tolerance = points.convergence_tolerance
    if allow_swaps and is_precise and statistics.is_well_separated and tolerance:
        tolerance = 1.0  # Hardly a row would change cluster, so the first update is the last.
    return _converge_centers(points, refinement, tolerance), statistics


def _converge_centers(points: WeightedPoints, trace: SearchTrace, tolerance: float) -> Refinement:
    """Iterate from the centers of `trace` until at most `tolerance` of the points change cluster, and update them."""
    iteration_count = trace.iteration_count
    for update in islice(iter_lloyd(points.coordinates, points.weights, trace.result.centers), MAX_ITERATIONS):
        iteration_count += 1
        if update.changed_count <= tolerance * len(points.weights):
            break
    return Refinement(update.updated_centers, iteration_count, update.inertia)


def _compute_subsample_size(centers: Floats, sample_size: int) -> int:
    rows_per_cluster = min(max(_SUBSAMPLE_BUDGET // centers.size, _MIN_ROWS_PER_CLUSTER), _MAX_ROWS_PER_CLUSTER)
    size = rows_per_cluster * len(centers)
    return sample_size if size > _MAX_SUBSAMPLE_FRACTION * sample_size else size


def _extend_trace(trace: SearchTrace, points: WeightedPoints) -> SearchTrace:
    return trace.with_segment(SearchSegment(points.run_lloyd(trace.result.centers)))


def _select_rows(grid: Grid, cells: Ints, cell_labels: Ints, sample_size: int) -> WeightedPoints:
    """Weight the rows of `cells` among the first `sample_size` sampled. An undersampled cluster keeps cells."""
    rows = grid.sample.rows[:sample_size]
    multiplicities = grid.sample.multiplicities[:sample_size]
    row_cells = grid.sample_cells[:sample_size] if sample_size <= len(grid.sample_cells) else grid.locate_rows(rows)
    labels = np.full(grid.n_cells + 1, -1)  # The extra element is for cell index -1.
    labels[cells] = cell_labels
    row_labels = labels[row_cells]

    sampled_fraction = multiplicities.sum() / grid.sample.total_weight
    is_partial = len(rows) < len(grid.sample.rows) or not grid.sample.is_complete
    sampled_counts = np.bincount(row_labels + 1, minlength=cell_labels.max() + 2)[1:]
    is_undersampled = is_partial & (sampled_counts < _MIN_SAMPLED_ROWS)
    is_excluded = np.append(is_undersampled, True)[row_labels]  # Label -1 denotes a row outside `cells`.
    weights = np.where(is_excluded, 0.0, multiplicities / sampled_fraction)
    retained_cells = cells[is_undersampled[cell_labels]]
    if len(retained_cells):
        rows = np.concatenate([rows, grid.means[retained_cells]])
        weights = np.concatenate([weights, grid.counts[retained_cells]])
    return WeightedPoints(rows, weights, 0.0, _CONVERGENCE_TOLERANCE if is_partial else 0.0)
