"""The medoid update. A medoid is the member of a cluster with the lowest total distance to the other members."""

import numpy as np

from twk.kernels.arrays import Floats
from twk.kernels.thread_pool import map_row_batches
from twk.stages.rows.matrix import Matrix, extract_dense_rows, measure_squared_distances

MAX_EXACT_ROWS = 7_000
"""Up to this many distinct rows in the data, every member of a cluster is a medoid candidate."""
APPROXIMATE_CANDIDATE_COUNT = 32
"""Candidates per cluster above `MAX_EXACT_ROWS`."""

_COST_RELATIVE_TOLERANCE = 1e-12
"""Costs that differ only by rounding count as tied, so that a medoid changes only for a real improvement."""
_WEISZFELD_ITERATIONS = 5
_WEISZFELD_SAMPLE_SIZE = 4096
_MIN_DISTANCE_RATIO = 1e-3
"""The lower bound of a distance, relative to the median distance. It keeps Weiszfeld's weights finite."""


def update_medoid(members: Matrix, weights: Floats, medoid: Floats, max_candidates: int) -> Floats:
    """Select the candidate with the lowest weighted total distance to `members`.

    Parameters
    ----------
    members : ndarray or csr_array of shape (n_members, n_features)
    weights : ndarray of shape (n_members,)
    medoid : ndarray of shape (n_features,)
        The current medoid, which is kept on a tie.
    max_candidates : int
        With more members than this, only those nearest to the geometric median are candidates.

    Returns
    -------
    ndarray of shape (n_features,)
    """
    n_members = members.shape[0]
    if not n_members:
        return medoid
    indices = np.arange(n_members)
    if n_members > max_candidates:
        squared_distances = measure_squared_distances(_estimate_geometric_median(members, weights)[None], members)[0]
        indices = np.argpartition(squared_distances, max_candidates)[:max_candidates]
    candidates = np.vstack([medoid, extract_dense_rows(members, indices)])

    def sum_distances(batch: slice) -> Floats:
        return np.einsum("ki,i->k", np.sqrt(measure_squared_distances(candidates, members[batch])), weights[batch])

    costs = np.sum(map_row_batches(sum_distances, n_members, len(candidates)), axis=0)
    is_best = costs <= costs.min() * (1 + _COST_RELATIVE_TOLERANCE)
    # Other ties go to the lexicographically first row, which depends on neither the order nor the units of the rows.
    return medoid if is_best[0] else np.array(min(candidates[is_best].tolist()))


def _estimate_geometric_median(members: Matrix, weights: Floats) -> Floats:
    """Run Weiszfeld's algorithm on a strided sample."""
    stride = 1 + members.shape[0] // _WEISZFELD_SAMPLE_SIZE
    sample = members[::stride]
    weights = weights[::stride]
    median: Floats = np.median(sample, axis=0) if isinstance(sample, np.ndarray) else weights @ sample / weights.sum()
    for _ in range(_WEISZFELD_ITERATIONS):
        distances = np.sqrt(measure_squared_distances(median[None], sample)[0])
        min_distance = _MIN_DISTANCE_RATIO * np.median(distances) or 1.0
        coefficients = weights / np.maximum(distances, min_distance)
        median = coefficients / coefficients.sum() @ sample
    return median
