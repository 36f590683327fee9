"""A search along the principal axes, for clusters that have few rows relative to their number of features.

There, each row pulls its own center so far that it stays nearest to it, and Lloyd's algorithm stops at once in any
partition. Along the few axes that separate the centers, that pull is negligible.
"""

from dataclasses import replace

import numpy as np

from twk.kernels.outliers import clip_row_norms
from twk.kernels.pca import compute_principal_axes
from twk.kernels.thread_pool import limit_blas_threads
from twk.stages.centers.local_search import (
    SearchSegment,
    SearchTrace,
    WeightedPoints,
    run_from_centers,
    run_swap_search,
)

_MIN_FEATURES_PER_AXIS = 4
_MAX_ROWS_PER_FEATURE = 8
"""More rows hardly improve the axes."""
_POWER_ITERATIONS = 6
"""The variance between such clusters is hardly above that of the noise, so the axes converge slowly."""


def search_principal_subspace(points: WeightedPoints, trace: SearchTrace) -> SearchTrace:
    """Continue `trace`, a search on `points`, from the best centers in a subspace, if that lowers its inertia."""
    centers = trace.result.centers
    n_clusters, n_features = centers.shape
    if n_features < _MIN_FEATURES_PER_AXIS * n_clusters:
        return trace
    origin = np.average(centers, 0, np.bincount(trace.result.labels, points.weights, n_clusters))
    rows = np.flatnonzero(points.weights)[: _MAX_ROWS_PER_FEATURE * n_features]
    clipped_offsets = clip_row_norms(points.coordinates[rows] - origin).astype(np.float32)
    axes = compute_principal_axes(clipped_offsets, n_clusters, _POWER_ITERATIONS)[1].astype(np.float64)
    with limit_blas_threads():
        coordinates, projected_centers = (values @ axes.T - axes @ origin for values in (points.coordinates, centers))
    projected_points = replace(points, coordinates=coordinates)
    projected_trace, _ = run_swap_search(projected_points, run_from_centers(projected_points, projected_centers))
    result = points.run_lloyd(origin + np.einsum("ka,aj->kj", projected_trace.result.centers, axes))
    return trace.with_segment(SearchSegment(result)) if result.inertia < trace.result.inertia else trace
