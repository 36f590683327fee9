"""Three-way assignment by tolerance: accept the nearest center, hold a vote among metrics, or remain uncertain.

The tolerance of a row is ``(d2 - d1) / (d2 + d1)``, for the distances to its nearest and second nearest centers.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import MAX_BLOCK_ROWS, as_kernel_rows, load_block
from twk.kernels.distances import check_point_shape, compute_block_distances, compute_squared_distances
from twk.kernels.jit import kernel
from twk.kernels.metrics import EUCLIDEAN, compute_pair_distances
from twk.kernels.thread_pool import map_row_ranges
from twk.stages.rows.matrix import Matrix, iter_dense_batches
from twk.steps.step import UNASSIGNED

# Numba promotes the sum of an unsigned and a signed integer, so unsigned indices need unsigned constants.
_ONE = np.uint64(1)
_TWO = np.uint64(2)
_COORDINATES_PER_COST_UNIT = 4


class VotingParams(NamedTuple):
    """The parameters of the decision, in the form that kernels accept.

    Attributes
    ----------
    beta : float
        A row with a tolerance of at most `beta` is decided by vote.
    alpha : float
        A row with a tolerance of at least `alpha` is accepted by its nearest center.
    primary_metric : int
        The index in `METRICS` of the metric that defines tolerances.
    voting_metrics : ndarray of shape (n_metrics,)
        Indices in `METRICS`.
    power : float
        The Minkowski exponent.
    whitening : ndarray of shape (n_axes, n_features)
        The whitening matrix of the Mahalanobis metric.
    defer : bool
        Whether rows with a tolerance between `beta` and `alpha` are excluded from the center update.
    """

    beta: float
    alpha: float
    primary_metric: int
    voting_metrics: Ints
    power: float
    whitening: Floats
    defer: bool


@dataclass(frozen=True, eq=False)
class AssignmentResult:
    """The result of one assignment pass.

    Attributes
    ----------
    labels : ndarray of shape (n_samples,)
    tolerances : ndarray of shape (n_samples,)
        0 for a tie, and 1 if there is only one center.
    votes : ndarray of shape (n_samples, n_metrics)
        The center that each metric voted for, or `UNASSIGNED`. It has no rows unless `record_votes` was set.
    means : ndarray of shape (n_clusters, n_features)
        The mean of the rows that update each center, or the center itself if there are none.
    counts : ndarray of shape (n_clusters,)
        The number of those rows.
    objective : float
        The sum of squared primary distances to the assigned centers.
    reassigned_count : int
        The number of rows that the vote assigned to a center other than the nearest.
    """

    labels: Ints
    tolerances: Floats
    votes: Ints
    means: Floats
    counts: Floats
    objective: float
    reassigned_count: int


def assign_by_tolerance(
    X: Matrix,
    centers: Floats,
    params: VotingParams,
    center_weights: Floats | None = None,
    previous_labels: Ints | None = None,
    record_votes: bool = False,
    sample_weight: Floats | None = None,
) -> AssignmentResult:
    """Assign every row to a center.

    Parameters
    ----------
    X : ndarray or csr_array of shape (n_samples, n_features)
    centers : ndarray of shape (n_clusters, n_features)
    params : VotingParams
    center_weights : ndarray of shape (n_clusters,), optional
        The running row counts of an online update. If given, each row updates its center immediately, and `centers`
        and `center_weights` are modified in place.
    previous_labels : ndarray of shape (n_samples,), optional
        Labels whose cluster means are `centers`. If given, only rows that change label are summed.
    record_votes : bool, default=False
        Whether to fill `AssignmentResult.votes`.
    sample_weight : ndarray of shape (n_samples,), optional
        The weight of each row in the means, the counts and the objective.

    Returns
    -------
    AssignmentResult
    """
    n_samples, n_features = X.shape
    origins = np.array(centers, dtype=np.float64, order="C")
    labels = np.full(n_samples, UNASSIGNED, np.int32) if previous_labels is None else previous_labels.copy()
    tolerances = np.empty(n_samples)
    votes = np.full((n_samples if record_votes else 0, len(params.voting_metrics)), UNASSIGNED, np.int32)
    current_centers = origins if center_weights is None else centers
    online_weights = np.empty(0) if center_weights is None else center_weights
    row_weights = np.empty(0) if sample_weight is None else sample_weight

    def assign_range(batch: Floats, first_row: int, start: int, stop: int) -> tuple[float, int, Floats]:
        rows = slice(first_row + start, first_row + stop)
        sums = np.zeros((len(centers), n_features + 1))
        outputs = labels[rows], tolerances[rows], votes[rows], sums
        objective, reassigned_count = _assign_rows(
            batch[start:stop], row_weights[rows], current_centers, origins, online_weights, params, *outputs
        )
        return objective, reassigned_count, sums

    results = []
    for rows, batch in iter_dense_batches(X):
        check_point_shape("centers", origins, batch)
        assign_batch = partial(assign_range, as_kernel_rows(batch), rows.start)
        if center_weights is None:
            results += map_row_ranges(assign_batch, len(batch), centers.size // _COORDINATES_PER_COST_UNIT + 1)
        else:
            results.append(assign_batch(0, len(batch)))
    objectives, reassigned_counts, range_sums = zip(*results, strict=True)
    sums = np.sum(range_sums, axis=0)
    counts = sums[:, -1]
    means = origins + sums[:, :-1] / np.where(counts > 0, counts, np.inf)[:, None]
    return AssignmentResult(labels, tolerances, votes, means, counts, sum(objectives), sum(reassigned_counts))


def measure_primary_distances(X: Floats, centers: Floats, params: VotingParams) -> Floats:
    """Return the squared primary distance from each center to each row, of shape (n_clusters, n_samples)."""
    if params.primary_metric == EUCLIDEAN:
        return compute_squared_distances(centers, X)
    X = as_kernel_rows(X)
    centers = np.array(centers, dtype=np.float64, order="C")
    check_point_shape("centers", centers, X)
    distances = np.empty((len(centers), len(X)))
    pairs = np.empty((distances.size, 2), np.uint32)
    _compute_primary_distances(X, len(X), centers, params, pairs, np.empty(distances.size), distances)
    return distances


@kernel
def _assign_rows(
    X: Floats,
    row_weights: Floats,
    centers: Floats,
    origins: Floats,
    center_weights: Floats,
    params: VotingParams,
    labels: Ints,
    tolerances: Floats,
    votes: Ints,
    sums: Floats,
) -> tuple[float, int]:
    """`sums` accumulates offsets from `origins`, which keep their precision for large values, followed by a count."""
    n_clusters, n_features = centers.shape
    is_online = len(center_weights) > 0
    block = np.empty((n_features, MAX_BLOCK_ROWS))
    zero_origin = np.zeros(n_features)
    distances = np.empty((n_clusters, MAX_BLOCK_ROWS))  # Squared, as are the minimums below.
    pairs = np.empty((distances.size + 1, 2), np.uint32)
    workspace = np.empty((3, distances.size + 1))
    new_labels = np.empty(MAX_BLOCK_ROWS, np.uint64)
    minimums = np.empty(MAX_BLOCK_ROWS)
    second_minimums = np.empty(MAX_BLOCK_ROWS)
    contested_rows = np.empty(MAX_BLOCK_ROWS + 1, np.uint64)
    group_ends = np.empty(MAX_BLOCK_ROWS, np.uint64)
    max_distance_ratio = ((1 + params.beta) / (1 - params.beta)) ** 2
    block_rows = 1 if is_online else MAX_BLOCK_ROWS
    objective = 0.0
    reassigned_count = 0
    for start in range(0, len(X), block_rows):
        n_rows = min(block_rows, len(X) - start)
        rows = X[start:]
        block_labels = labels[start:]
        block_tolerances = tolerances[start:]
        if params.primary_metric == EUCLIDEAN:
            load_block(X, start, n_rows, zero_origin, block)
            for k in range(n_clusters):
                compute_block_distances(block, n_rows, centers[k], distances[k])
        else:
            _compute_primary_distances(rows, n_rows, centers, params, pairs, workspace[0], distances)
        _find_two_smallest(distances, n_rows, new_labels, minimums, second_minimums)
        for i in range(n_rows):
            block_tolerances[i] = _compute_tolerance(np.sqrt(second_minimums[i]), np.sqrt(minimums[i]))

        n_contested = np.uint64(0)
        for i in range(n_rows):
            contested_rows[n_contested] = i
            n_contested += np.uint64(block_tolerances[i] <= params.beta)
        n_pairs = np.uint64(0)
        n_groups = np.uint64(0)
        for index in range(n_contested):
            i = contested_rows[index]
            max_distance = max(minimums[i] * max_distance_ratio, second_minimums[i])
            group_start = n_pairs
            for k in range(n_clusters):  # Branchless: every pair is written, and only candidates advance `n_pairs`.
                distance = distances[k, i]
                pairs[n_pairs, 0] = i
                pairs[n_pairs, 1] = k
                workspace[0, n_pairs] = distance
                n_pairs += np.uint64(distance <= max_distance)
            if n_pairs - group_start < _TWO:  # Possible only if a distance overflowed.
                n_pairs = group_start
            else:
                group_ends[n_groups] = n_pairs
                n_groups += _ONE
        if n_groups:
            reassigned_count += _resolve_votes(
                rows, centers, params, pairs, group_ends[:n_groups], workspace, new_labels, votes[start:]
            )

        for i in range(n_rows):
            k = new_labels[i]
            previous_label = block_labels[i]
            block_labels[i] = k
            weight = row_weights[start + i] if len(row_weights) else 1.0
            objective += weight * distances[k, i]
            if params.defer and params.beta < block_tolerances[i] < params.alpha:
                continue
            sums[k, n_features] += weight
            if previous_label == block_labels[i]:
                continue
            for j in range(n_features):
                sums[k, j] += weight * (rows[i, j] - origins[k, j])
                if previous_label >= 0:  # Not `UNASSIGNED`, whose module is outside the kernel cache key.
                    sums[previous_label, j] -= weight * (rows[i, j] - origins[previous_label, j])
            if is_online:
                center_weights[k] += weight
                for j in range(n_features):
                    centers[k, j] += weight * (rows[i, j] - centers[k, j]) / center_weights[k]
    return objective, reassigned_count


@kernel
def _compute_primary_distances(
    X: Floats, n_rows: int, centers: Floats, params: VotingParams, pairs: Ints, buffer: Floats, out: Floats
) -> None:
    """Write the squared primary distance between center `k` and row `i` to `out[k, i]`."""
    n_clusters = len(centers)
    for i in range(n_rows):
        for k in range(n_clusters):
            pairs[i * n_clusters + k, 0] = i
            pairs[i * n_clusters + k, 1] = k
    n_pairs = n_rows * n_clusters
    compute_pair_distances(params.primary_metric, X, centers, pairs, n_pairs, params.power, params.whitening, buffer)
    for i in range(n_rows):
        for k in range(n_clusters):
            out[k, i] = buffer[i * n_clusters + k] ** 2


@kernel
def _resolve_votes(
    X: Floats,
    centers: Floats,
    params: VotingParams,
    pairs: Ints,
    group_ends: Ints,
    workspace: Floats,
    labels: Ints,
    votes: Ints,
) -> int:
    """Relabel the contested rows, and return how many changed. Each row has a group of `pairs`, one per candidate."""
    primary_distances = workspace[0]
    metric_distances = workspace[1]
    vote_counts = workspace[2]
    n_pairs = np.int64(group_ends[-1])
    for pair in range(n_pairs):
        vote_counts[pair] = 0.0
    for metric_index in range(len(params.voting_metrics)):
        metric = params.voting_metrics[metric_index]
        distances = primary_distances
        if metric != params.primary_metric:
            compute_pair_distances(metric, X, centers, pairs, n_pairs, params.power, params.whitening, metric_distances)
            distances = metric_distances
        start = np.uint64(0)
        for end in group_ends:
            # Every group has at least two pairs, and usually exactly two.
            first = distances[start]
            second = distances[start + _ONE]
            best = start + np.uint64(second < first)
            minimum = min(first, second)
            second_minimum = max(first, second)
            for pair in range(start + _TWO, end):
                distance = distances[pair]
                best = np.uint64(pair) if distance < minimum else best
                second_minimum = min(second_minimum, max(distance, minimum))
                minimum = min(distance, minimum)
            vote_counts[best] += minimum < second_minimum
            if len(votes) and minimum < second_minimum:
                votes[pairs[best, 0], metric_index] = pairs[best, 1]
            start = end
    reassigned_count = 0
    start = np.uint64(0)
    for end in group_ends:
        best = start
        for pair in range(start + _ONE, end):
            has_more_votes = vote_counts[pair] > vote_counts[best]
            wins_tie = (vote_counts[pair] == vote_counts[best]) & (primary_distances[pair] < primary_distances[best])
            best = np.uint64(pair) if has_more_votes | wins_tie else best
        reassigned_count += labels[pairs[best, 0]] != pairs[best, 1]
        labels[pairs[best, 0]] = pairs[best, 1]
        start = end
    return reassigned_count


@kernel
def _compute_tolerance(distance: float, min_distance: float) -> float:
    ratio = (distance - min_distance) / (distance + min_distance)
    tolerance = 1.0 if distance == np.inf else ratio
    return 0.0 if distance == min_distance else tolerance


@kernel
def _find_two_smallest(
    values: Floats, n_columns: int, argmins: Ints, minimums: Floats, second_minimums: Floats
) -> None:
    """Write the argmin, the minimum and the second smallest value of each of the first `n_columns` columns."""
    for i in range(n_columns):
        argmins[i] = 0
        minimums[i] = values[0, i]
        second_minimums[i] = np.inf
    for k in range(1, len(values), 2):  # Two rows per iteration halve the loads and stores.
        has_next = k + 1 < len(values)
        next_k = k + 1 if has_next else k
        penalty = 0.0 if has_next else np.inf
        for i in range(n_columns):
            # Loading first and selecting without branches lets the loop vectorize.
            value = values[k, i]
            next_value = values[next_k, i] + penalty
            argmin = argmins[i]
            minimum = minimums[i]
            second_minimum = second_minimums[i]
            argmin = np.uint64(k) if value < minimum else argmin
            second_minimum = min(second_minimum, max(value, minimum))
            minimum = min(value, minimum)
            argmins[i] = np.uint64(next_k) if next_value < minimum else argmin
            second_minimums[i] = min(second_minimum, max(next_value, minimum))
            minimums[i] = min(next_value, minimum)
