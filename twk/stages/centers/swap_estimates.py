"""The change in inertia from removing a center, and from splitting a cluster, which together guide a swap."""

import numpy as np

from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.blocks import as_kernel_rows
from twk.kernels.jit import inner_reduction_kernel, reduction_kernel
from twk.kernels.thread_pool import map_row_ranges
from twk.stages.lloyd import LloydResult

_SPLIT_ITERATIONS = 3
_HIGH_DIMENSION_SPLIT_ITERATIONS = 5
_HIGH_DIMENSION = 8
"""From this many features, 2-means needs more iterations to find the best direction."""


def compute_removal_costs(weights: Floats, result: LloydResult) -> Floats:
    """Compute the increase in inertia if each center of `result` is removed and the others stay fixed."""
    point_costs = weights * (result.second_distances - result.squared_distances)
    return np.bincount(result.labels, point_costs, len(result.centers))


def compute_best_splits(
    points: Floats, weights: Floats, result: LloydResult, previous: tuple[LloydResult, Floats, Floats] | None = None
) -> tuple[Floats, Floats]:
    """Split each cluster by a few iterations of 2-means.

    Parameters
    ----------
    points : ndarray of shape (n_points, n_features)
        The points of `result`.
    weights : ndarray of shape (n_points,)
    result : LloydResult
    previous : tuple, optional
        Another result with as many clusters on these points, and its splits. Those of unchanged clusters are reused.

    Returns
    -------
    gains : ndarray of shape (n_clusters,)
        The decrease in inertia if the cluster is split.
    split_centers : ndarray of shape (n_clusters, 2, n_features)
    """
    n_clusters, n_features = result.centers.shape
    points = as_kernel_rows(points)
    order, starts = result.group_points()
    point_inertias = weights * result.squared_distances
    max_iterations = _SPLIT_ITERATIONS if n_features < _HIGH_DIMENSION else _HIGH_DIMENSION_SPLIT_ITERATIONS
    gains, split_centers = np.empty(n_clusters), np.empty((n_clusters, 2, n_features))
    clusters = np.arange(n_clusters) if previous is None else result.find_changed_clusters(previous[0])
    if previous is not None:
        _, gains[:], split_centers[:] = previous

    def split_range(first: int, stop: int) -> None:
        buffers = np.empty((3, n_features)), np.empty(len(points), np.bool_)
        inputs = points, weights, point_inertias, order, starts, result.centers, clusters[first:stop]
        _split_clusters(*inputs, max_iterations, *buffers, gains, split_centers)

    map_row_ranges(split_range, len(clusters), len(points) * (n_features + _HIGH_DIMENSION) // (2 * n_clusters))
    return gains, split_centers


@reduction_kernel
def _split_clusters(
    points: Floats,
    weights: Floats,
    point_inertias: Floats,
    order: Ints,
    starts: Ints,
    centers: Floats,
    clusters: Ints,
    max_iterations: int,
    vectors: Floats,
    sides: Bools,
    gains: Floats,
    split_centers: Floats,
) -> None:
    """Write the `gains` and `split_centers` of `clusters`. `vectors` and `sides` are buffers."""
    n_features = centers.shape[1]
    totals, front_sums, normal = vectors[0], vectors[1], vectors[2]
    for k in clusters:
        rows = order[starts[k] : starts[k + 1]]
        center = centers[k]
        for j in range(n_features):
            totals[j] = front_sums[j] = 0.0
            split_centers[k, 0, j] = split_centers[k, 1, j] = center[j]
        total_weight = front_weight = threshold = gains[k] = 0.0
        weighted_count = front_count = 0
        farthest = rows[0] if len(rows) else 0
        for i in range(len(rows)):
            sides[i] = False
            total_weight += weights[rows[i]]
            weighted_count += weights[rows[i]] > 0
            farthest = rows[i] if point_inertias[rows[i]] > point_inertias[farthest] else farthest
            _add_offset(points, np.uint64(rows[i]), center, weights[rows[i]], totals)
        # The first hyperplane passes through the center, and faces the point that adds most inertia.
        for j in range(n_features):
            normal[j] = points[farthest, j] - center[j]

        for _ in range(max_iterations):
            moved_count = 0
            for i in range(len(rows)):
                row = np.uint64(rows[i])
                projection = 0.0
                for j in range(n_features):
                    projection += (points[row, j] - center[j]) * normal[j]
                if (projection > threshold) != sides[i] and weights[row] > 0:
                    sides[i] = not sides[i]
                    sign = 1 if sides[i] else -1
                    moved_count += 1
                    front_count += sign
                    front_weight += sign * weights[row]
                    _add_offset(points, row, center, sign * weights[row], front_sums)
            if not (moved_count and 0 < front_count < weighted_count and 0 < front_weight < total_weight):
                break
            back_weight = total_weight - front_weight
            back_norm = front_norm = 0.0
            for j in range(n_features):
                back, front = (totals[j] - front_sums[j]) / back_weight, front_sums[j] / front_weight
                back_norm += back * back
                front_norm += front * front
                normal[j] = front - back
                split_centers[k, 0, j] = center[j] + back
                split_centers[k, 1, j] = center[j] + front
            threshold = (front_norm - back_norm) / 2
            gains[k] = back_norm * back_weight + front_norm * front_weight


@inner_reduction_kernel
def _add_offset(points: Floats, row: np.uint64, center: Floats, weight: float, sums: Floats) -> None:
    for j in range(len(center)):
        sums[j] += weight * (points[row, j] - center[j])
