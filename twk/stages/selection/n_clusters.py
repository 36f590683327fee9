"""Selection of `n_clusters` from the grid alone, by density valleys and the Calinski-Harabasz index."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from twk.kernels.arrays import Floats, Ints
from twk.kernels.distances import compute_squared_distances
from twk.kernels.outliers import clip_row_norms
from twk.kernels.pca import compute_principal_axes
from twk.kernels.thread_pool import limit_blas_threads
from twk.stages.centers.cluster_statistics import MIN_CLUSTER_ROWS, ClusterStatistics
from twk.stages.centers.core_centers import compute_exclusion_radius
from twk.stages.centers.local_search import WeightedPoints, search_centers
from twk.stages.centers.swap_estimates import compute_best_splits
from twk.stages.grid.cache import cache_per_grid
from twk.stages.grid.grid import Grid
from twk.stages.grid.k_evidence import MAX_CANDIDATE_COUNT, KEvidence
from twk.stages.grid.noise_threshold import compute_noise_threshold
from twk.stages.grid.partition import partition_cells
from twk.stages.lloyd import LloydResult, nearest, run_lloyd
from twk.stages.selection.density_valleys import (
    ValleySample,
    compute_valley_scores,
    draw_null_sample,
    draw_valley_sample,
)

_MIN_K = 2
_MAX_K = 120
_MAX_EXHAUSTIVE_K = 24
"""Every K up to this is evaluated. A larger K is only while some K has `_CONTINUE_RATIO` times as many modes."""
_CONTINUE_RATIO = 0.7
_SCREENING_TOLERANCE = 0.01
"""An incremental Lloyd run stops when at most this fraction of the points change cluster."""
_SEARCH_RADIUS = 1
"""Each K within this distance of the selected K gets the full search."""
_MAX_SEGMENT_COUNT = 8
"""Without density valleys, the best scoring K up to this is selected."""
_MIN_ROWS_PER_CLUSTER = 8
_SMALL_DATA_MAX_K = 4
_SMALL_DATA_ROWS_PER_CLUSTER = 3
_MIN_WITHIN_DISPERSION_RATIO = 1e-12
_MAX_SEPARATION = 1e6

_WEAK_Z_SCORE = 1.0
_SEPARATED_Z_SCORE = 2.0
_SEPARATED_MEDIAN_Z_SCORE = 2.5
_CLEAR_Z_SCORE = 3.0
_NULL_Z_MARGIN = 0.75
_NULL_LLOYD_TOLERANCE = 0.005
_COMPACT_Z_SCORE = 1.5
_COMPACT_SEPARATION = 2.2
_SMALL_CLUSTER_PENALTY = 7
"""Divided by a cluster's row count and added to `_COMPACT_SEPARATION`: small clusters separate by chance."""
_MIN_COMPACT_ROWS = 4
_MIN_MODE_FRACTION = 0.6
"""The best scoring K needs this many modes per cluster at `_WEAK_Z_SCORE`."""

_MAX_AXES = 32
_PCA_SAMPLE_SIZE = 1000
_MAX_SMALL_DATA_ROWS = 1000
_MIN_SCORING_ROWS = 500
_MAX_SCORING_ROWS = 3000
_MAX_SCORING_VALUES = 60_000

_MIN_CORE_FRACTION = 0.15
"""With a smaller fraction of the rows in core cells, every cell is scored."""
_NEIGHBORHOOD_CELL_WIDTHS = 3
_LOW_COUNT_DENSITY_FACTOR = 1.5
_ISOLATION_NEIGHBOR_RANK = 3
"""The nearest neighbor of a cell is the cell itself, so a cell is isolated with under two others nearby."""
_MAX_ISOLATED_ROW_FRACTION = 0.05
_DISTANT_EXTENTS = 1
_MIN_DISTANT_ROWS = 12
_MAX_DISTANT_CELLS = 500
_GROUP_RADIUS_FRACTION = 0.5


@dataclass(frozen=True, eq=False)
class _Candidate:
    """The scores of the centers that were fitted for one K."""

    k: int
    score: float
    separation: float
    valley_scores: Floats
    are_compact: bool
    """Whether every cluster is far from its neighbors relative to its spread, by more than chance explains."""

    def count_modes(self, min_z_score: float) -> int:
        """Count the groups of clusters that valleys of at least `min_z_score` separate."""
        return 1 + int((self.valley_scores > min_z_score).sum())

    @cached_property
    def median_z_score(self) -> float:
        """The z-score of a typical valley."""
        return float(np.median(self.valley_scores))

    @property
    def has_small_sample_evidence(self) -> bool:
        """Whether the clusters are compact, with empty valleys. Counts alone cannot prove that for a few rows."""
        return self.are_compact and self.count_modes(_COMPACT_Z_SCORE) == self.k

    @cached_property
    def is_separated(self) -> bool:
        """Whether a valley separates every cluster from all others."""
        if self.has_small_sample_evidence:
            return True
        return self.median_z_score > _SEPARATED_MEDIAN_Z_SCORE and self.count_modes(_SEPARATED_Z_SCORE) == self.k


def get_k_evidence(grid: Grid) -> KEvidence:
    """Return the selection of K for which `grid` was built, or else select K at its default threshold."""
    return grid.k_evidence or select_n_clusters(grid, grid.default_density)


@cache_per_grid
def select_n_clusters(grid: Grid, density: int, /) -> KEvidence:
    """Fit centers for each candidate K, and select the best.

    Parameters
    ----------
    grid : Grid
    density : int
        The minimum row count of a core cell.

    Returns
    -------
    KEvidence
    """
    with limit_blas_threads():
        has_core = grid.counts[grid.counts >= density].sum() >= _MIN_CORE_FRACTION * grid.counts.sum()
        points = _select_scoring_points(grid, density if has_core else 1)
        points, sample = _reduce_dimension(points, draw_valley_sample(grid))
        candidates = _evaluate_candidates(_CandidateFitter(grid, points, sample))
        if not candidates:
            return KEvidence(np.arange(0), np.empty(0), np.empty(0), best=1, clear=False, candidates=(1,))
        best = _select_modal_candidate(candidates)
        null_z_score = _compute_null_z_score(sample, best.k) if best else np.inf
    is_clear = best is not None and best.median_z_score > max(_CLEAR_Z_SCORE, null_z_score + _NULL_Z_MARGIN)
    is_clear |= best is not None and best.has_small_sample_evidence
    if best is None or (not is_clear and best.median_z_score < null_z_score):
        best = _select_segment_candidate(candidates)
    return KEvidence(
        ks=np.array([candidate.k for candidate in candidates]),
        scores=np.array([candidate.score for candidate in candidates]),
        separations=np.array([candidate.separation for candidate in candidates]),
        best=best.k,
        clear=is_clear,
        candidates=(best.k, *_rank_alternatives(candidates, best))[:MAX_CANDIDATE_COUNT],
    )


class _CandidateFitter:
    """Fits centers to `points` for any K, and scores them."""

    def __init__(self, grid: Grid, points: WeightedPoints, sample: ValleySample) -> None:
        self._grid = grid
        self._points = points
        self._sample = sample
        self._n_rows = float(points.weights.sum())
        self._mean = np.average(points.coordinates, 0, points.weights)
        self._total_dispersion = float(points.weights @ np.square(points.coordinates - self._mean).sum(1))
        # With one feature, dividing uniform data into K intervals already reduces its dispersion by K².
        self._exponent = 2 if np.count_nonzero(np.ptp(points.coordinates, axis=0)) == 1 else 1

    def iter_incremental_candidates(self) -> Iterator[_Candidate]:
        """Yield each K from 2, initialized by splitting the cluster of K - 1 that gains most."""
        points = replace(self._points, convergence_tolerance=_SCREENING_TOLERANCE)
        result = points.run_lloyd(self._mean[None])
        for _ in range(_MIN_K, _compute_max_k(len(points.coordinates), int(self._n_rows)) + 1):
            gains, split_centers = compute_best_splits(points.coordinates, points.weights, result)
            cluster = gains.argmax()
            result = points.run_lloyd(np.vstack([np.delete(result.centers, cluster, axis=0), split_centers[cluster]]))
            yield self._score_result(result, points.compute_statistics(result))

    def search_candidate(self, k: int) -> _Candidate:
        """Fit `k` centers with the full search of `TKMeans`."""
        radius = float(self._grid.scale_length(compute_exclusion_radius(self._grid, k)).max())
        trace, statistics = search_centers(self._points, k, radius, np.random.default_rng(0))
        return self._score_result(trace.result, statistics)

    def _score_result(self, result: LloydResult, statistics: ClusterStatistics) -> _Candidate:
        k = len(result.centers)
        within = result.inertia + self._n_rows * self._points.quantization_error
        within = max(within, _MIN_WITHIN_DISPERSION_RATIO * self._total_dispersion)
        between = self._total_dispersion - result.inertia
        return _Candidate(
            k=k,
            score=between / (k**self._exponent - 1) / (within / (self._n_rows - k)),
            separation=min(float(np.median(statistics.separations)), _MAX_SEPARATION),
            are_compact=_are_compact(statistics),
            valley_scores=compute_valley_scores(self._sample, result.centers),
        )


def _evaluate_candidates(fitter: _CandidateFitter) -> list[_Candidate]:
    """Screen every K incrementally, then repeat the full search around the selected K until that K is stable."""
    candidates: list[_Candidate] = []
    for candidate in fitter.iter_incremental_candidates():
        candidates.append(candidate)
        next_k = candidate.k + 1
        if next_k > _MAX_EXHAUSTIVE_K and _estimate_mode_count(candidates) < _CONTINUE_RATIO * next_k:
            break
    unsearched_ks = {candidate.k for candidate in candidates}
    while unsearched_ks:
        best = _select_modal_candidate(candidates) or _select_segment_candidate(candidates)
        k = min(unsearched_ks, key=lambda other_k: (abs(other_k - best.k), other_k))
        if abs(k - best.k) > _SEARCH_RADIUS:
            break
        unsearched_ks.remove(k)
        candidates[k - _MIN_K] = fitter.search_candidate(k)
    return candidates


def _are_compact(statistics: ClusterStatistics) -> bool:
    min_separations = _COMPACT_SEPARATION + _SMALL_CLUSTER_PENALTY / np.maximum(statistics.sizes, 1)
    return bool(statistics.sizes.min() >= _MIN_COMPACT_ROWS and (statistics.separations >= min_separations).all())


def _estimate_mode_count(candidates: list[_Candidate]) -> int:
    """Return the most modes at any K, or the best scoring K if most of its clusters are modes."""
    best_scoring = max(candidates, key=lambda candidate: candidate.score)
    mode_count = max(candidate.count_modes(_SEPARATED_Z_SCORE) for candidate in candidates)
    return max(mode_count, best_scoring.k if best_scoring.median_z_score > _SEPARATED_Z_SCORE else 1)


def _compute_null_z_score(sample: ValleySample, k: int) -> float:
    """Return the z-score of a typical valley between `k` centers fitted to uniform data."""
    null_sample = draw_null_sample(sample)
    points = null_sample.points
    centers = run_lloyd(points, null_sample.weights, points[:k], _NULL_LLOYD_TOLERANCE).centers
    return float(np.median(compute_valley_scores(null_sample, centers)))


def _select_modal_candidate(candidates: list[_Candidate]) -> _Candidate | None:
    """Return the largest separated K, or the best scoring K if that has more modes. None if there are no valleys."""
    separated = [candidate for candidate in candidates if candidate.is_separated]
    best_scoring = max(candidates, key=lambda candidate: candidate.score)
    min_mode_count = max(separated[-1].k if separated else 1, _MIN_MODE_FRACTION * best_scoring.k)
    if best_scoring.count_modes(_WEAK_Z_SCORE) > min_mode_count:
        return best_scoring
    return separated[-1] if separated else None


def _select_segment_candidate(candidates: list[_Candidate]) -> _Candidate:
    return max(candidates[: _MAX_SEGMENT_COUNT - _MIN_K + 1], key=lambda candidate: candidate.score)


def _rank_alternatives(candidates: list[_Candidate], best: _Candidate) -> list[int]:
    """Order the other K: separated ones first, then by how far the score peaks above that of the adjacent K."""
    scores = np.pad([candidate.score for candidate in candidates], 1, mode="edge")
    peak_ratios = scores[1:-1] / np.maximum((scores[:-2] + scores[2:]) / 2, np.finfo(float).tiny)
    max_k = max(_MAX_SEGMENT_COUNT, 2 * best.k)
    others = [candidate for candidate in candidates if candidate is not best and candidate.k <= max_k]
    others.sort(key=lambda candidate: (candidate.is_separated, peak_ratios[candidate.k - _MIN_K]), reverse=True)
    return [candidate.k for candidate in others]


def _reduce_dimension(points: WeightedPoints, sample: ValleySample) -> tuple[WeightedPoints, ValleySample]:
    """Project wide data on its principal axes, which keep the distances between up to `_MAX_AXES` centers."""
    if sample.points.shape[1] <= _MAX_AXES:
        return points, sample
    rows = sample.points[:_PCA_SAMPLE_SIZE]
    origin = np.median(rows, axis=0)
    axes = compute_principal_axes(clip_row_norms(rows - origin), _MAX_AXES)[1].T
    return (
        WeightedPoints((points.coordinates - origin) @ axes, points.weights, points.quantization_error),
        replace(sample, points=(sample.points - origin) @ axes, steps=sample.steps @ axes),
    )


def _compute_max_k(n_points: int, n_rows: int) -> int:
    small_data_max_k = min(n_rows // _SMALL_DATA_ROWS_PER_CLUSTER, _SMALL_DATA_MAX_K)
    return min(n_points, max(n_rows // _MIN_ROWS_PER_CLUSTER, small_data_max_k), _MAX_K)


def _select_scoring_points(grid: Grid, density: int) -> WeightedPoints:
    cells = _select_scoring_cells(grid, density)
    axis_count = min(grid.n_features, _MAX_AXES)
    sample_size = max(_MIN_SCORING_ROWS, min(_MAX_SCORING_ROWS, _MAX_SCORING_VALUES // axis_count))
    # Projected cells mix clusters, as do the large cells of small data, so sampled rows replace them.
    if grid.geometry.is_projected or grid.sample.n_rows <= min(sample_size, _MAX_SMALL_DATA_ROWS):
        rows = np.flatnonzero(np.isin(grid.sample_cells[:sample_size], cells))
        if len(rows):
            return WeightedPoints(grid.sample.rows[rows], grid.sample.multiplicities[rows].astype(np.float64), 0.0)
    return WeightedPoints(grid.means[cells], grid.counts[cells].astype(np.float64), grid.quantization_error)


def _select_scoring_cells(grid: Grid, density: int) -> Ints:
    """Select the core cells that are not isolated and, without background noise, the edge cells near them."""
    partition = partition_cells(grid, density)
    squared_radius = (_NEIGHBORHOOD_CELL_WIDTHS * grid.cell_width) ** 2 + 2 * grid.quantization_error
    counts = grid.counts[partition.core_indices]
    positions = grid.positions[partition.core_indices]

    # A few isolated low-count core cells arise by chance, and each would receive a center.
    is_isolated = counts < max(MIN_CLUSTER_ROWS, _LOW_COUNT_DENSITY_FACTOR * density)
    neighbor_distances, _ = KDTree(positions).query(positions[is_isolated], [_ISOLATION_NEIGHBOR_RANK])
    is_isolated[is_isolated] = neighbor_distances[:, 0] ** 2 > squared_radius
    is_isolated &= counts[is_isolated].sum() < _MAX_ISOLATED_ROW_FRACTION * counts.sum()

    # On small data, the core alone has many random holes.
    is_near_core = (partition.squared_distances <= squared_radius) & ~is_isolated[partition.nearest_core_indices]
    is_near_core &= compute_noise_threshold(grid) <= 2
    cells = np.concatenate([partition.core_indices[~is_isolated], partition.edge_indices[is_near_core]])
    return np.union1d(cells, _find_distant_groups(grid, cells))


def _find_distant_groups(grid: Grid, cells: Ints) -> Ints:
    """Return the other cells that form a group of their own, much nearer to each other than to any of `cells`."""
    others = np.delete(np.arange(grid.n_cells), cells)
    if not len(cells) or not len(others):
        return others[:0]
    noise_threshold = compute_noise_threshold(grid)
    positions = grid.positions[cells]
    min_row_count = _MIN_COMPACT_ROWS
    if grid.sample.n_rows > _MAX_SMALL_DATA_ROWS or noise_threshold > 2:
        # Tails and noise also have rows near each other, so a group must lie outside them and be larger.
        min_row_count = _MIN_DISTANT_ROWS * noise_threshold
        margin = _DISTANT_EXTENTS * max(float(np.ptp(positions, axis=0).max()), grid.cell_width)
        low = positions.min(axis=0) - margin
        high = positions.max(axis=0) + margin
        others = others[((grid.positions[others] < low) | (grid.positions[others] > high)).any(axis=1)]
    others = others[np.argsort(-grid.counts[others], kind="stable")[:_MAX_DISTANT_CELLS]]
    if not len(others):
        return others
    other_positions = grid.positions[others]
    squared_radii = _GROUP_RADIUS_FRACTION**2 * nearest(other_positions, positions)[1]
    is_near = compute_squared_distances(other_positions, other_positions) <= squared_radii[:, None]
    return others[is_near @ grid.counts[others] >= min_row_count]
