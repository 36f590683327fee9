"""The assignment of points to their nearest centers, updated only where the centers have moved."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.blocks import as_read_only
from twk.kernels.jit import block_kernel, inner_kernel
from twk.kernels.nearest_centers import (
    LABEL,
    PanelCenters,
    Ranking,
    create_ranking,
    estimate_row_cost,
    pack_centers,
    rank_centers,
    replace_centers,
    select_normalization,
)
from twk.kernels.panels import allocate_buffer, build_frame, compute_panel_shape, compute_product_shape, multiply_rows
from twk.kernels.simd import QUAD_WIDTH, broadcast_scalar, load_quad, store_vector, sum_elements
from twk.kernels.thread_pool import map_row_ranges

_MAX_CACHED_VALUES = 2**23
_MIN_RELATIVE_SHIFT = 1e-26
"""A squared shift below this fraction of the cluster's mean squared distance is rounding error."""

# The last columns of the sums, after the weighted offsets from the center.
_WEIGHT = -2
_INERTIA = -1


class _RangeState(NamedTuple):
    """The buffers of one range of blocks. Unless they are cached, `panels` and `scores` have room for one."""

    panels: Floats
    scores: Floats
    ranking: Ranking
    sums: Floats
    is_moved: Bools
    is_changed: Bools


class PointAssignment:
    """Points, centers and the labels that join them. Not thread-safe.

    Parameters
    ----------
    points : ndarray of shape (n_points, n_features)
    weights : ndarray of shape (n_points,) or None
        None computes only `labels` and `squared_distances`.
    centers : ndarray of shape (n_clusters, n_features)
    cache_scores : bool, default=False
        Keep every point's score for every center, if they are few enough. Moving one center then costs one column.

    Attributes
    ----------
    labels, squared_distances, second_distances : ndarray of shape (n_points,)
        As in `LloydResult`. `assign_points` overwrites them.
    """

    def __init__(self, points: Floats, weights: Floats | None, centers: Floats, cache_scores: bool = False) -> None:
        n_points, n_features = points.shape
        if weights is not None and (not n_points or weights.shape != (n_points,)):
            raise ValueError(
                f"weights must have shape (n_points,) = ({n_points},), n_points >= 1; got {weights.shape}."
            )
        self._points = as_read_only(points)
        self._weights = np.empty(0) if weights is None else weights
        self._origin, scale = select_normalization(centers)
        self._frame = build_frame(self._origin, scale, np.result_type(points.dtype, np.float32))
        self._centers = pack_centers(centers, self._origin, scale)
        self._moved_indices = np.arange(len(centers))
        self._moved_count = len(centers)
        self._block_rows, self._buffer_length = compute_product_shape(n_features, len(centers))
        self._block_count = -(-n_points // self._block_rows)
        self._block_cost = self._block_rows * estimate_row_cost(centers)
        self._is_cached = cache_scores and n_points * (n_features + len(centers)) <= _MAX_CACHED_VALUES
        self._range_states: dict[int, _RangeState] = {}
        self._sums = np.empty((0, 0))
        self.labels = np.full(n_points, -1, np.int32)
        self.squared_distances = np.empty(n_points)
        self.second_distances = np.empty(len(self._weights))

    @property
    def centers(self) -> Floats:
        """The current centers, which `move_centers` overwrites."""
        return self._centers.points

    @property
    def inertia(self) -> float:
        """The weighted sum of `squared_distances`."""
        return float(self._sums[:, _INERTIA].sum())

    def move_centers(self, centers: Floats) -> None:
        """Replace the centers by as many others. Calls must alternate with those of `assign_points`."""
        if centers.shape != self.centers.shape:
            raise ValueError(f"centers must have shape {self.centers.shape}; got {centers.shape}.")
        centers = np.ascontiguousarray(centers, np.float64)
        self._moved_count = replace_centers(self._centers, centers, self._origin, self._moved_indices)

    def assign_points(self) -> int:
        """Assign each point to its nearest center, and return the number of labels that changed."""
        results = map_row_ranges(self._assign_range, self._block_count, self._block_cost)
        changed_counts, sums = zip(*results, strict=True)
        self._sums = reduce(np.add, sums)
        return int(sum(changed_counts))

    def compute_means(self) -> Floats:
        """Return the mean of each cluster. An empty cluster takes the point that is farthest from its center."""
        means = np.empty_like(self.centers)
        if empty_count := _compute_means(self.centers, self._sums, means):
            farthest = np.argsort(-self.squared_distances, kind="stable")
            means[~(self._sums[:, _WEIGHT] > 0)] = self._points[np.resize(farthest, empty_count)]
        return means

    def _assign_range(self, first_block: int, stop_block: int) -> tuple[int, Floats]:
        state = self._range_states.get(first_block)
        is_loaded = self._is_cached and state is not None
        if state is None:
            state = self._range_states[first_block] = self._create_state(stop_block - first_block)
        changed_count = _assign_blocks(
            self._points,
            self._weights,
            first_block * self._block_rows,
            min(stop_block * self._block_rows, len(self.labels)),
            self._block_rows,
            is_loaded,
            self._frame,
            self._centers,
            self._moved_indices[: self._moved_count],
            state,
            self.labels,
            self.squared_distances,
            self.second_distances,
        )
        return changed_count, state.sums

    def _create_state(self, block_count: int) -> _RangeState:
        n_clusters, n_features = self.centers.shape
        panel_shape = compute_panel_shape(n_features, self._block_rows)
        slot_count, panel_count = (block_count, self._block_rows // panel_shape[1]) if self._is_cached else (1, 1)
        return _RangeState(
            allocate_buffer(slot_count, panel_count, *panel_shape),
            allocate_buffer(slot_count, n_clusters + 1, self._buffer_length),
            create_ranking(self._buffer_length),
            np.empty((n_clusters, n_features + 2)),
            np.empty(n_clusters, np.bool_),
            np.empty(n_clusters, np.bool_),
        )


@block_kernel
def _assign_blocks(
    X: Floats,
    weights: Floats,
    start: int,
    stop: int,
    block_rows: int,
    is_loaded: bool,
    frame: Floats,
    centers: PanelCenters,
    moved_indices: Ints,
    state: _RangeState,
    labels: Ints,
    distances: Floats,
    second_distances: Floats,
) -> int:
    """Update the outputs from `start` to `stop`, and the sums of `state`. Return the number of changed labels."""
    panels, scores, ranking, sums, is_moved, is_changed = state
    for k in range(len(sums)):
        is_moved[k] = is_changed[k] = False
    for k in moved_indices:
        is_moved[k] = True
    _clear_sums(is_moved, sums)
    no_offsets = moved_indices[:0]
    changed_count = 0
    for block_start in range(start, stop, block_rows):
        n_rows = min(block_rows, stop - block_start)
        slot = min((block_start - start) // block_rows, len(panels) - 1)
        outputs = moved_indices if is_loaded else centers.indices
        multiply_rows(
            X,
            block_start,
            n_rows,
            no_offsets,
            frame,
            panels[slot],
            is_loaded,
            centers.coefficients,
            outputs,
            scores[slot],
        )
        rank_centers(X, block_start, n_rows, no_offsets, centers, scores[slot], ranking)
        first_row = np.uint64(block_start)
        for i in range(n_rows if len(second_distances) else 0):
            second_distances[first_row + np.uint64(i)] = ranking.second_distances[i]
        for i in range(n_rows):
            label = np.int32(ranking.results[LABEL, i])
            previous_label = labels[first_row + np.uint64(i)]
            if label != previous_label:
                labels[first_row + np.uint64(i)] = label
                changed_count += 1
                is_changed[label] = is_changed[previous_label] = True  # It is -1 only if all centers moved.
        _accumulate_offsets(X, weights, block_start, n_rows, centers.points, labels, is_moved, distances, sums)

    # The sums of a center that stayed are still valid, unless it gained or lost points.
    n_outdated = 0
    for k in range(len(sums)):
        is_changed[k] &= not is_moved[k]
        n_outdated += is_changed[k]
    _clear_sums(is_changed, sums)
    if n_outdated:
        _accumulate_offsets(X, weights, start, stop - start, centers.points, labels, is_changed, distances, sums)
    return changed_count


@inner_kernel
def _clear_sums(is_selected: Bools, sums: Floats) -> None:
    for k in range(len(sums)):
        for j in range(sums.shape[1] if is_selected[k] else 0):
            sums[k, j] = 0.0


@inner_kernel
def _accumulate_offsets(
    X: Floats,
    weights: Floats,
    start: int,
    n_rows: int,
    centers: Floats,
    labels: Ints,
    is_selected: Bools,
    distances: Floats,
    sums: Floats,
) -> None:
    """For the rows of the selected clusters, write `distances` and add to `sums`. Empty `weights` are all 0."""
    n_features = X.shape[1]
    n_quad_features = n_features - n_features % QUAD_WIDTH
    for row in range(np.uint64(start), np.uint64(start + n_rows)):
        k = np.uint32(labels[row])
        if not is_selected[k]:
            continue
        weight = weights[row] if len(weights) else 0.0
        squares = broadcast_scalar(0.0)
        for j in range(0, n_quad_features, QUAD_WIDTH):
            offsets = load_quad(X, row, j) - load_quad(centers, k, j)
            squares = squares + offsets * offsets
            store_vector(sums, k, j, load_quad(sums, k, j) + broadcast_scalar(weight) * offsets)
        distance = sum_elements(squares)
        for j in range(np.uint64(n_quad_features), np.uint64(n_features)):
            offset = X[row, j] - centers[k, j]
            distance += offset * offset
            sums[k, j] += weight * offset
        distances[row] = distance
        sums[k, n_features] += weight
        sums[k, n_features + 1] += weight * distance


@block_kernel
def _compute_means(centers: Floats, sums: Floats, means: Floats) -> int:
    """Write `means`, in which a center that is already a mean stays exactly. Return the number of empty clusters."""
    n_features = centers.shape[1]
    empty_count = 0
    for k in range(len(centers)):
        empty_count += not sums[k, _WEIGHT] > 0
        inverse_weight = 1 / sums[k, _WEIGHT]
        min_squared_shift = _MIN_RELATIVE_SHIFT * sums[k, _INERTIA] * inverse_weight
        shifted_count = 0
        for j in range(n_features):
            shift = sums[k, j] * inverse_weight
            shifted_count += shift * shift > min_squared_shift
        for j in range(n_features):
            means[k, j] = centers[k, j] + (sums[k, j] / sums[k, _WEIGHT] if shifted_count else 0.0)
    return empty_count
