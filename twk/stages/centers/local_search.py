"""The search for centers: Lloyd runs from several roulette starts, then swaps that relocate one center at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from twk.kernels.arrays import Floats
from twk.kernels.d2_sampling import ARGMAX_SPIN, sample_d2_indices
from twk.kernels.distances import compute_squared_distances
from twk.stages.centers.cluster_statistics import WELL_SEPARATED, ClusterStatistics, compute_cluster_statistics
from twk.stages.centers.swap_estimates import compute_best_splits, compute_removal_costs
from twk.stages.lloyd import LloydResult, continue_lloyd
from twk.stages.point_assignment import PointAssignment

_MAX_RANDOM_STARTS = 9
_RANDOM_START_BUDGET = 60_000
"""Bounds starts x points x clusters x features. On larger problems, swaps achieve the same at a lower cost."""
_INERTIA_TIE_TOLERANCE = 1e-9
_MIN_RELATIVE_IMPROVEMENT = 1e-4
_DISTANCE_ONLY_WEIGHT_EXPONENT = 0.01

_SWAP_SHORTLIST_SIZE = 2
"""The number of cheapest removals, and of best splits, that are paired."""
_MAX_SWAP_TRIALS = 3
_EXPECTED_COST_DIVISOR = 2
"""A removal cost is an upper bound: neighboring centers move towards the removed one, which recovers about half."""
_MIN_COST_DIVISOR = 3
"""A swap is tried if its gain exceeds the removal cost divided by this."""
_HIGH_RESIDUAL_DIVISOR = 8
"""The 1/8 of the points that are farthest from their centers have a high residual."""


@dataclass(frozen=True, eq=False)
class WeightedPoints:
    """The cells or sampled rows to which centers are fitted.

    Consecutive calls reuse the distances and the splits of clusters that have not changed, so one thread at a time may
    call `run_lloyd` and `compute_splits`. `dataclasses.replace` returns a copy without those caches.

    Attributes
    ----------
    coordinates : ndarray of shape (n_points, n_features)
    weights : ndarray of shape (n_points,)
    quantization_error : float
        The mean squared distance from a row to the point that represents it.
    convergence_tolerance : float
        A Lloyd run stops when at most this fraction of the points change cluster.
    """

    coordinates: Floats
    weights: Floats
    quantization_error: float
    convergence_tolerance: float = 0.0
    _assignments: dict[int, PointAssignment] = field(default_factory=dict, init=False, repr=False)
    _splits: dict[int, tuple[LloydResult, Floats, Floats]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def columns(self) -> Floats:
        """The transposed coordinates, C-contiguous."""
        return np.array(self.coordinates.T, order="C")

    def run_lloyd(self, centers: Floats) -> LloydResult:
        """Run Lloyd's algorithm on these points, from `centers`."""
        if assignment := self._assignments.pop(len(centers), None):
            assignment.move_centers(centers)
        else:
            self._assignments.clear()
            assignment = PointAssignment(self.coordinates, self.weights, centers, cache_scores=True)
        result = continue_lloyd(assignment, self.convergence_tolerance)
        self._assignments[len(centers)] = assignment  # Only now, since a cancelled run leaves it inconsistent.
        return result

    def compute_splits(self, result: LloydResult) -> tuple[Floats, Floats]:
        """Return `compute_best_splits` of a `result` on these points."""
        previous = self._splits.get(len(result.centers))
        gains, split_centers = compute_best_splits(self.coordinates, self.weights, result, previous)
        self._splits.clear()
        self._splits[len(result.centers)] = result, gains, split_centers
        return gains, split_centers

    def compute_statistics(self, result: LloydResult) -> ClusterStatistics:
        """Compute the cluster statistics of a `result` on these points."""
        return compute_cluster_statistics(self.coordinates, self.weights, result, self.quantization_error)


class CenterSwap(NamedTuple):
    """The relocation of one center.

    Attributes
    ----------
    removed_center : int
    target_cluster : int or None
        The cluster that is split to receive the center. None if it moves to the mean of the high-residual points.
    """

    removed_center: int
    target_cluster: int | None


@dataclass(frozen=True, eq=False)
class SearchSegment:
    """One Lloyd run.

    Attributes
    ----------
    result : LloydResult
    swap : CenterSwap or None
        The swap that produced its initial centers, if any.
    earlier_swaps : tuple of (CenterSwap, ndarray of shape (n_clusters, n_features))
        Independent swaps that were made before `swap` with no iteration between, and the centers after each.
    """

    result: LloydResult
    swap: CenterSwap | None = None
    earlier_swaps: tuple[tuple[CenterSwap, Floats], ...] = ()


@dataclass(frozen=True, eq=False)
class SearchTrace:
    """The trajectory of a search, from which its steps can be replayed.

    Attributes
    ----------
    spins : ndarray of shape (n_clusters,) or None
        The roulette spins. None if the initial centers were given.
    segments : tuple of SearchSegment
    n_starts : int
        The number of starts from which this one was selected.
    is_distance_only : bool
        Whether the roulette almost ignored the weights.
    """

    spins: Floats | None
    segments: tuple[SearchSegment, ...]
    n_starts: int = 1
    is_distance_only: bool = False

    @property
    def result(self) -> LloydResult:
        """The last Lloyd run."""
        return self.segments[-1].result

    @property
    def iteration_count(self) -> int:
        """The number of Lloyd iterations in all segments."""
        return sum(len(segment.result.center_history) for segment in self.segments)

    def with_segment(self, segment: SearchSegment) -> Self:
        """Return this trace with `segment` appended."""
        return replace(self, segments=(*self.segments, segment))


def compute_roulette_weights(points: WeightedPoints, is_distance_only: bool) -> Floats:
    """Return the D² sampling weights. With `is_distance_only`, they are flattened and only break near-ties."""
    return points.weights**_DISTANCE_ONLY_WEIGHT_EXPONENT if is_distance_only else points.weights


def draw_random_spins(n_clusters: int, rng: np.random.Generator) -> Floats:
    """Draw uniform spins for all centers but the first, which is always the densest cell."""
    spins = rng.random(n_clusters)
    spins[0] = ARGMAX_SPIN
    return spins


def create_greedy_spins(n_clusters: int) -> Floats:
    """Create spins that select the most probable point at every draw."""
    return np.full(n_clusters, ARGMAX_SPIN)


def run_from_spins(points: WeightedPoints, radius: float, spins: Floats, is_distance_only: bool = False) -> SearchTrace:
    """Seed the centers by roulette with exclusion `radius`, and run Lloyd's algorithm."""
    indices = sample_d2_indices(points.columns.T, compute_roulette_weights(points, is_distance_only), radius, spins)
    segment = SearchSegment(points.run_lloyd(points.coordinates[indices]))
    return SearchTrace(spins, (segment,), is_distance_only=is_distance_only)


def run_from_centers(points: WeightedPoints, centers: Floats) -> SearchTrace:
    """Run Lloyd's algorithm from the given `centers`."""
    return SearchTrace(None, (SearchSegment(points.run_lloyd(centers)),))


def search_centers(
    points: WeightedPoints, n_clusters: int, radius: float, rng: np.random.Generator
) -> tuple[SearchTrace, ClusterStatistics]:
    """Search for centers over several starts and swaps.

    The run with the lowest inertia is selected, unless it splits a cluster and a distance-only start gives well
    separated clusters.

    Parameters
    ----------
    points : WeightedPoints
    n_clusters : int
    radius : float
        The roulette's exclusion radius.
    rng : numpy.random.Generator

    Returns
    -------
    trace : SearchTrace
    statistics : ClusterStatistics
        Those of `trace.result`.
    """
    starts = [run_from_spins(points, radius, create_greedy_spins(n_clusters))]
    if n_clusters > 1:
        n_random_starts = min(_MAX_RANDOM_STARTS, _RANDOM_START_BUDGET // (points.coordinates.size * n_clusters))
        starts += [run_from_spins(points, radius, draw_random_spins(n_clusters, rng)) for _ in range(n_random_starts)]
    min_inertia = min(start.result.inertia for start in starts)
    best_start = next(start for start in starts if start.result.inertia <= min_inertia * (1 + _INERTIA_TIE_TOLERANCE))
    trace, statistics = run_swap_search(points, best_start)
    if statistics.has_split_cluster:
        # Inertia favors splitting a large cluster over giving a center to a small one.
        distance_only_start = run_from_spins(points, radius, create_greedy_spins(n_clusters), is_distance_only=True)
        repaired_trace, repaired_statistics = _repair_split_clusters(points, distance_only_start)
        if repaired_statistics.is_well_separated:
            return replace(repaired_trace, n_starts=len(starts) + 1), repaired_statistics
    return replace(trace, n_starts=len(starts)), statistics


def run_swap_search(points: WeightedPoints, trace: SearchTrace) -> tuple[SearchTrace, ClusterStatistics]:
    """Move a center with a low removal cost into a cluster with a high split gain, while the inertia decreases.

    Returns
    -------
    trace : SearchTrace
        The given trace, with one segment appended per accepted swap.
    statistics : ClusterStatistics
        Those of `trace.result`.
    """
    if len(trace.result.centers) == 1:
        return trace, points.compute_statistics(trace.result)
    while True:
        result = trace.result
        max_inertia = result.inertia * (1 - _MIN_RELATIVE_IMPROVEMENT)
        costs = compute_removal_costs(points.weights, result)
        trials = _iter_swap_trials(points, result, costs)
        segment = next((trial for trial in trials if trial.result.inertia < max_inertia), None)
        if segment is None:
            statistics = points.compute_statistics(result)
            if not statistics.has_split_cluster or result.centers.shape[1] <= 2:
                return trace, statistics
            # With many features, a cluster without a center is divided among so many others that no split reveals it.
            segment = _move_to_high_residuals(points, result, int(costs.argmin()))
            if not segment.result.inertia < max_inertia:
                return trace, statistics
        trace = trace.with_segment(segment)


def _repair_split_clusters(points: WeightedPoints, trace: SearchTrace) -> tuple[SearchTrace, ClusterStatistics]:
    """Move centers from overlapping clusters into the clusters with the highest relative split gain."""
    statistics = points.compute_statistics(trace.result)
    n_clusters, n_features = trace.result.centers.shape
    while 0 < (is_overlapping := statistics.separations < WELL_SEPARATED).sum() < n_clusters:
        result = trace.result
        gains, split_centers = points.compute_splits(result)
        point_inertias = points.weights * (result.squared_distances + points.quantization_error / n_features)
        cluster_inertias = np.bincount(result.labels, point_inertias, n_clusters)
        relative_gains = gains / np.maximum(cluster_inertias, np.finfo(float).tiny)
        target_cluster = int(np.argmax(np.where(is_overlapping, -1, relative_gains)))
        removed_center = int(np.argmin(np.where(is_overlapping, compute_removal_costs(points.weights, result), np.inf)))
        segment = _run_swaps(points, result, [CenterSwap(removed_center, target_cluster)], split_centers)
        new_statistics = points.compute_statistics(segment.result)
        if (new_statistics.separations < WELL_SEPARATED).sum() >= is_overlapping.sum():
            break
        trace = trace.with_segment(segment)
        statistics = new_statistics
    return trace, statistics


def _run_swaps(
    points: WeightedPoints, result: LloydResult, swaps: list[CenterSwap], split_centers: Floats
) -> SearchSegment:
    history = []
    centers = result.centers
    for swap in swaps:
        centers = centers.copy()
        centers[np.array(swap[::-1])] = split_centers[swap.target_cluster]
        history.append((swap, centers))
    return SearchSegment(points.run_lloyd(centers), swaps[-1], tuple(history[:-1]))


def _select_independent_swaps(centers: Floats, gains: Floats, costs: Floats) -> list[CenterSwap]:
    """Pair the cheapest removals with the best splits, as long as they pay and involve different clusters."""
    swaps = []
    used_clusters: set[int] = set()
    targets = iter(np.argsort(-gains, kind="stable").tolist())
    removable = np.argsort(costs, kind="stable")[: np.count_nonzero(costs < gains.max())]
    # Two centers that share a cluster are both cheap to remove, but one must stay.
    squared_gaps = compute_squared_distances(centers[removable], centers)
    squared_gaps[np.arange(len(removable)), removable] = np.inf
    for removed, neighbor in zip(removable.tolist(), squared_gaps.argmin(axis=1).tolist(), strict=True):
        involved = {removed, neighbor}
        if involved & used_clusters:
            continue
        used_clusters |= involved
        target = next((cluster for cluster in targets if cluster not in used_clusters), None)
        if target is None or gains[target] <= costs[removed]:
            break
        used_clusters.add(target)
        swaps.append(CenterSwap(removed, target))
    return swaps


def _iter_swap_trials(points: WeightedPoints, result: LloydResult, costs: Floats) -> Iterator[SearchSegment]:
    """Yield the Lloyd runs of a few swaps, in descending order of their expected decrease in inertia."""
    gains, split_centers = points.compute_splits(result)
    if len(swaps := _select_independent_swaps(result.centers, gains, costs)) > 1:
        yield _run_swaps(points, result, swaps, split_centers)
    removable_centers = np.argsort(costs, kind="stable")[:_SWAP_SHORTLIST_SIZE].tolist()
    target_clusters = np.argsort(-gains, kind="stable")[:_SWAP_SHORTLIST_SIZE].tolist()
    candidates = [
        (gains[target] - costs[removed] / _EXPECTED_COST_DIVISOR, removed, target)
        for target in target_clusters
        for removed in removable_centers
        if removed != target and gains[target] > costs[removed] / _MIN_COST_DIVISOR
    ]
    for _, removed, target in sorted(candidates, reverse=True)[:_MAX_SWAP_TRIALS]:
        yield _run_swaps(points, result, [CenterSwap(removed, target)], split_centers)


def _move_to_high_residuals(points: WeightedPoints, result: LloydResult, removed_center: int) -> SearchSegment:
    residuals = np.where(points.weights > 0, result.squared_distances, -1)
    rank = -len(residuals) // _HIGH_RESIDUAL_DIVISOR
    rows = np.flatnonzero(residuals >= np.partition(residuals, rank)[rank])
    centers = result.centers.copy()
    centers[removed_center] = np.average(points.coordinates[rows], axis=0, weights=points.weights[rows])
    return SearchSegment(points.run_lloyd(centers), CenterSwap(removed_center, None))
