"""The nearest two centers of each row of a block, from float32 scores with an exact fallback.

A score is ``|x|² - 2 x·c + |c|²``: a squared distance times the square of the panel's scale. A row whose two lowest
scores are within their error bound is decided again in float64, so labels are exact.
"""

from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.jit import block_kernel, inner_kernel
from twk.kernels.panels import allocate_buffer, compute_relative_error, select_scale
from twk.kernels.simd import (
    QUAD_WIDTH,
    VECTOR_WIDTH,
    broadcast_scalar,
    load_quad,
    load_vector,
    select_where_less,
    store_vector,
    sum_elements,
)

# The rows of `Ranking.results`.
LABEL = 0
NEAREST_SCORE = 1
SECOND_SCORE = 2
ERROR_BOUND = 3

_ROW_NORM_FACTOR = 4
"""A score's terms are as large as this multiple of the row's squared norm, plus the score."""
_MIN_ERROR = 1e-30
_MAX_SECOND_SCORE_ERROR = 0.02
"""A second score with a larger relative error bound is computed again."""
_SELECTION_OPERATIONS = 5
_OPERATIONS_PER_COST_UNIT = 48


class PanelCenters(NamedTuple):
    """Centers, and the coefficients with which `multiply_rows` gives their scores.

    Attributes
    ----------
    points : ndarray of shape (n_clusters, n_features)
    coefficients : float32 ndarray of shape (n_clusters, n_features + 2)
    indices : ndarray of shape (n_clusters,)
        0, 1, ...
    scale : float
        That of the panels.
    """

    points: Floats
    coefficients: Floats
    indices: Ints
    scale: float


class Ranking(NamedTuple):
    """One thread's output buffers for `rank_centers`.

    Attributes
    ----------
    results : float32 ndarray of shape (4, buffer_length)
        Indexed by `LABEL`, `NEAREST_SCORE`, `SECOND_SCORE` and `ERROR_BOUND`.
    second_distances : ndarray of shape (buffer_length,)
        Squared, in the units of X, and approximate.
    """

    results: Floats
    second_distances: Floats


def estimate_row_cost(centers: Floats) -> int:
    """Estimate the thread pool's cost of assigning one row to `centers`."""
    n_clusters, n_features = centers.shape
    return n_features // 2 + n_clusters * (n_features + _SELECTION_OPERATIONS) // _OPERATIONS_PER_COST_UNIT + 1


def select_normalization(centers: Floats) -> tuple[Floats, float]:
    """Return an origin and a scale that bring `centers` into the range and the precision of float32."""
    # A median of three, since the mean would follow one extreme center.
    first, middle, last = centers[0], centers[len(centers) // 2], centers[-1]
    origin = np.maximum(np.minimum(first, last), np.minimum(np.maximum(first, last), middle))
    return origin, select_scale(np.abs(centers - origin).max())


def pack_centers(centers: Floats, origin: Floats, scale: float) -> PanelCenters:
    """Prepare a copy of `centers` for panels with this `origin` and `scale`."""
    n_clusters, n_features = centers.shape
    coefficients = np.empty((n_clusters, n_features + 2), np.float32)
    packed = PanelCenters(np.full(centers.shape, np.nan), coefficients, np.arange(n_clusters), scale)
    replace_centers(packed, np.array(centers, np.float64, order="C"), origin, np.empty(n_clusters, np.int64))
    return packed


def create_ranking(buffer_length: int) -> Ranking:
    """Allocate the buffers for blocks of this `buffer_length`."""
    return Ranking(allocate_buffer(ERROR_BOUND + 1, buffer_length), np.empty(buffer_length))


@block_kernel
def replace_centers(packed: PanelCenters, centers: Floats, origin: Floats, moved_indices: Ints) -> int:
    """Copy `centers` into `packed`. Write the indices of those that differ to `moved_indices`, and return how many."""
    points, coefficients, _, scale = packed
    n_clusters, n_features = points.shape
    n_moved = 0
    for k in range(n_clusters):
        n_differences = 0
        for j in range(n_features):
            n_differences += points[k, j] != centers[k, j]
        if not n_differences:
            continue
        moved_indices[n_moved] = k
        n_moved += 1
        squared_norm = 0.0
        for j in range(n_features):
            points[k, j] = centers[k, j]
            coordinate = (centers[k, j] - origin[j]) * scale
            coefficients[k, j] = -2 * coordinate
            squared_norm += coordinate * coordinate
        coefficients[k, n_features] = 1
        coefficients[k, n_features + 1] = squared_norm
    return n_moved


@inner_kernel
def rank_centers(
    X: Floats, start: int, n_rows: int, offsets: Ints, centers: PanelCenters, scores: Floats, ranking: Ranking
) -> None:
    """Fill `ranking` from the `scores` that `multiply_rows` gave for these rows. A tie goes to the lowest index."""
    results, second_distances = ranking
    relative_error = broadcast_scalar(compute_relative_error(X.shape[1]))
    for lane in range(0, n_rows, VECTOR_WIDTH):
        labels = indices = broadcast_scalar(np.float32(0))
        lowest = runner_up = broadcast_scalar(np.float32(np.inf))
        for k in range(len(centers.points)):
            candidates = load_vector(scores, k, lane)
            larger = select_where_less(lowest, candidates, candidates, lowest)
            runner_up = select_where_less(larger, runner_up, larger, runner_up)
            labels = select_where_less(candidates, larger, indices, labels)
            lowest = select_where_less(candidates, lowest, candidates, lowest)
            indices = indices + broadcast_scalar(np.float32(1))
        squared_norms = load_vector(scores, len(scores) - 1, lane)
        magnitudes = squared_norms * broadcast_scalar(np.float32(_ROW_NORM_FACTOR)) + lowest
        store_vector(results, LABEL, lane, labels)
        store_vector(results, NEAREST_SCORE, lane, lowest)
        store_vector(results, SECOND_SCORE, lane, runner_up)
        store_vector(results, ERROR_BOUND, lane, magnitudes * relative_error + broadcast_scalar(np.float32(_MIN_ERROR)))

    unit = 1 / (centers.scale * centers.scale)
    n_uncertain = np.int32(0)
    for i in range(n_rows):
        second_score, error = results[SECOND_SCORE, i], results[ERROR_BOUND, i]
        # Comparisons with a score that overflowed to NaN are false.
        is_certain = (second_score > results[NEAREST_SCORE, i] + error + error) & (
            error < np.float32(_MAX_SECOND_SCORE_ERROR) * second_score
        )
        second_distances[i] = second_score * unit if is_certain else -1.0
        n_uncertain += not is_certain
    for i in range(n_rows if n_uncertain else 0):
        if second_distances[i] < 0:
            _rescore_row(X, start + (np.int64(offsets[i]) if len(offsets) else i), i, centers, scores, ranking)


@inner_kernel
def _measure_distance(X: Floats, row: int, centers: Floats, k: int) -> float:
    """Return the float64 squared distance from `X[row]` to `centers[k]`, summed in one order for every layout."""
    n_quad_features = X.shape[1] - X.shape[1] % QUAD_WIDTH
    sums = broadcast_scalar(0.0)
    for j in range(0, n_quad_features, QUAD_WIDTH):
        offsets = load_quad(centers, k, j) - load_quad(X, row, j)
        sums = sums + offsets * offsets
    distance: float = sum_elements(sums)
    for j in range(n_quad_features, X.shape[1]):
        offset = centers[k, j] - X[row, j]
        distance += offset * offset
    return distance


@inner_kernel
def _rescore_row(X: Floats, row: int, lane: int, centers: PanelCenters, scores: Floats, ranking: Ranking) -> None:
    """Compute in float64 the distances that may be the lowest two of one row, and update its results."""
    results = ranking.results
    limit = results[SECOND_SCORE, lane] + 2.0 * results[ERROR_BOUND, lane]
    min_distance = second_distance = np.inf
    for k in range(len(centers.points)):
        if scores[k, lane] > limit:
            continue
        distance = _measure_distance(X, row, centers.points, k)
        if distance < min_distance:
            results[LABEL, lane] = k
            second_distance = min_distance
            min_distance = distance
        elif distance < second_distance:
            second_distance = distance
    ranking.second_distances[lane] = second_distance
