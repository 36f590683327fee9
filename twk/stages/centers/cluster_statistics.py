"""The size of each cluster, and its separation from the others."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import as_kernel_rows
from twk.kernels.distances import compute_squared_distances
from twk.kernels.jit import block_kernel
from twk.kernels.simd import QUAD_WIDTH, broadcast_scalar, load_quad, store_vector
from twk.kernels.thread_pool import map_row_batches, map_row_ranges
from twk.stages.lloyd import LloydResult

SPLIT_SEPARATION = 1.65
"""Below this separation, two centers share one cluster. The halves of a Gaussian have 1.3, and of uniform data 1.7."""
WELL_SEPARATED = 2.2
"""From this separation, two clusters are distinct. Gaussians 6 standard deviations apart have 3."""
MIN_CLUSTER_ROWS = 6
"""Fewer rows than this do not count as a cluster, however well separated they are."""

_MAX_EXHAUSTIVE_CLUSTERS = 32
_MAX_EXHAUSTIVE_VALUES = 1024
_NEIGHBOR_COUNT = 5
"""With more clusters, or more values in all centers, a pair needs one to be among this many nearest to the other."""
_MAX_TREE_FEATURES = 6
"""With more features, comparing all pairs of centers is faster than a tree."""
_OPERATIONS_PER_COST_UNIT = 16
_OPERATIONS_PER_PRODUCT = 24
"""The fixed cost of a dot product, in multiplications."""


@dataclass(frozen=True, eq=False)
class ClusterStatistics:
    """Per-cluster statistics of a Lloyd result.

    Attributes
    ----------
    sizes : ndarray of shape (n_clusters,)
        The sum of the weights in each cluster.
    separations : ndarray of shape (n_clusters,)
        The minimum over other clusters of the distance between the two centers, divided by the sum of the two standard
        deviations along the line between them.
    closest_clusters : ndarray of shape (n_clusters,)
        The other cluster that gives each separation.
    """

    sizes: Floats
    separations: Floats
    closest_clusters: Ints

    @property
    def has_split_cluster(self) -> bool:
        """Whether two centers share one cluster."""
        return bool(self.separations.min() < SPLIT_SEPARATION)

    @property
    def is_well_separated(self) -> bool:
        """Whether every cluster is distinct from the others and has at least `MIN_CLUSTER_ROWS` rows."""
        return bool(self.separations.min() >= WELL_SEPARATED and self.sizes.min() >= MIN_CLUSTER_ROWS)


def compute_cluster_statistics(
    points: Floats, weights: Floats, result: LloydResult, quantization_error: float
) -> ClusterStatistics:
    """Compute the size and the separation of each cluster.

    Parameters
    ----------
    points : ndarray of shape (n_points, n_features)
        The points of `result`.
    weights : ndarray of shape (n_points,)
    result : LloydResult
    quantization_error : float
        The mean squared distance from a row to the point that represents it.

    Returns
    -------
    ClusterStatistics
    """
    centers = result.centers
    n_clusters, n_features = centers.shape
    sizes = np.bincount(result.labels, weights, n_clusters)
    if n_clusters == 1:
        return ClusterStatistics(sizes, np.full(1, np.inf), np.zeros(1, np.int64))
    clusters, neighbors = _list_neighbor_pairs(centers)
    pair_starts = np.searchsorted(clusters, np.arange(n_clusters + 1))
    order, starts = result.group_points()
    points = as_kernel_rows(points)
    squared_gaps, scatter = np.zeros((2, len(neighbors)))

    def measure_clusters(first: int, stop: int) -> None:
        directions = np.zeros((n_features + 1, -(-np.diff(pair_starts).max() // QUAD_WIDTH) * QUAD_WIDTH))
        pairs = pair_starts, neighbors, directions, np.empty((QUAD_WIDTH, n_features + 1)), squared_gaps, scatter
        _sum_scatter(points, weights, order, starts, centers, first, stop, *pairs)

    operation_count = len(points) * len(neighbors) // n_clusters**2 * (n_features + _OPERATIONS_PER_PRODUCT)
    map_row_ranges(measure_clusters, n_clusters, operation_count // _OPERATIONS_PER_COST_UNIT)
    with np.errstate(divide="ignore", invalid="ignore"):  # An empty or single-point cluster gives NaN or infinity.
        deviations = np.sqrt(scatter / sizes[clusters] + quantization_error / n_features)
        reversed_pairs = np.argsort(neighbors, kind="stable")
        # With many features, the sampling error of a small cell's mean would by itself separate it from all others.
        sampling_errors = quantization_error / sizes[clusters] + quantization_error / sizes[neighbors]
        unbiased_gaps = np.sqrt(np.maximum(squared_gaps - sampling_errors, 0))
        separations = np.fmin(unbiased_gaps / (deviations + deviations[reversed_pairs]), np.inf)
    min_separations = np.minimum.reduceat(separations, pair_starts[:-1])
    is_closest = separations == min_separations[clusters]
    closest_clusters = np.empty(n_clusters, np.int64)
    closest_clusters[clusters[is_closest]] = neighbors[is_closest]
    return ClusterStatistics(sizes, min_separations, closest_clusters)


def _list_neighbor_pairs(centers: Floats) -> tuple[Ints, Ints]:
    """List the pairs whose separation is measured, in both orders."""
    n_clusters, n_features = centers.shape
    if n_clusters > max(min(_MAX_EXHAUSTIVE_CLUSTERS, _MAX_EXHAUSTIVE_VALUES // n_features), _NEIGHBOR_COUNT):
        own = np.arange(n_clusters)[:, None]
        nearest_centers = _find_nearest_centers(centers, _NEIGHBOR_COUNT + 1)
        pairs = np.sort([own * n_clusters + nearest_centers, nearest_centers * n_clusters + own], axis=None)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    else:
        pairs = np.arange(n_clusters**2)
    return np.divmod(pairs[pairs % (n_clusters + 1) > 0], n_clusters)  # No center pairs with itself.


def _find_nearest_centers(centers: Floats, count: int) -> Ints:
    if centers.shape[1] <= _MAX_TREE_FEATURES:
        return np.asarray(KDTree(centers).query(centers, count)[1])
    batches = map_row_batches(
        lambda rows: np.argpartition(compute_squared_distances(centers[rows], centers), count - 1)[:, :count].copy(),
        len(centers),
        len(centers),
    )
    return np.concatenate(batches)


@block_kernel
def _sum_scatter(
    points: Floats,
    weights: Floats,
    order: Ints,
    starts: Ints,
    centers: Floats,
    first_cluster: int,
    stop_cluster: int,
    pair_starts: Ints,
    neighbors: Ints,
    directions: Floats,
    offsets: Floats,
    squared_gaps: Floats,
    scatter: Floats,
) -> None:
    """Write `squared_gaps`, and to `scatter` the weighted squared offsets of a cluster's points along each gap.

    Cluster k has the pairs from `pair_starts[k]` to `pair_starts[k + 1]`. In the buffer `directions`, each pair has a
    column, which ends with its scatter. In `offsets`, each of four points has a row, which ends with its weight.
    """
    n_features = centers.shape[1]
    zeros = broadcast_scalar(0.0)
    for k in range(first_cluster, stop_cluster):
        first_pair, n_pairs = pair_starts[k], pair_starts[k + 1] - pair_starts[k]
        for pair in range(n_pairs):
            neighbor = neighbors[first_pair + pair]
            squared_gap = 0.0
            for j in range(n_features):
                squared_gap += (centers[neighbor, j] - centers[k, j]) * (centers[neighbor, j] - centers[k, j])
            squared_gaps[first_pair + pair] = squared_gap
            inverse_gap = 1 / np.sqrt(squared_gap) if squared_gap else 0.0
            for j in range(n_features):
                directions[j, pair] = (centers[neighbor, j] - centers[k, j]) * inverse_gap
            directions[n_features, pair] = 0.0
        for first in range(starts[k], starts[k + 1], QUAD_WIDTH):
            for i in range(QUAD_WIDTH):
                row = np.uint64(order[min(first + i, starts[k + 1] - 1)])
                offsets[i, n_features] = weights[row] if first + i < starts[k + 1] else 0.0
                for j in range(n_features):
                    offsets[i, j] = points[row, j] - centers[k, j]
            for pair in range(0, n_pairs, QUAD_WIDTH):
                sum0 = sum1 = sum2 = sum3 = zeros
                for j in range(n_features):
                    direction = load_quad(directions, j, pair)
                    sum0 = sum0 + direction * broadcast_scalar(offsets[0, j])
                    sum1 = sum1 + direction * broadcast_scalar(offsets[1, j])
                    sum2 = sum2 + direction * broadcast_scalar(offsets[2, j])
                    sum3 = sum3 + direction * broadcast_scalar(offsets[3, j])
                totals = load_quad(directions, n_features, pair)
                for i, projections in enumerate((sum0, sum1, sum2, sum3)):
                    totals = totals + broadcast_scalar(offsets[i, n_features]) * projections * projections
                store_vector(directions, n_features, pair, totals)
        for pair in range(n_pairs):
            scatter[first_pair + pair] = directions[n_features, pair]
