"""The input of a row algorithm, and samples of it that depend on neither row order nor how duplicates are written.

A row of weight 3 and three copies of that row give the same samples, and therefore the same initial centers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import as_kernel_rows, compute_block_shape, load_block
from twk.kernels.hash_table import hash_block
from twk.kernels.jit import kernel
from twk.kernels.thread_pool import map_row_ranges
from twk.stages.rows.matrix import Matrix, extract_dense_rows, find_nearest, map_dense_batches

MAX_SAMPLE_ROWS = 20_000
"""With more distinct rows, initial centers are selected from a sample."""

_MAX_SPARSE_SAMPLE_VALUES = 2**21
"""Limits the size of a dense sample of a sparse matrix."""
_MIN_SAMPLE_ROWS_PER_CLUSTER = 8
_KEY_COUNT = 2**64
_OVERSAMPLING = 1.1
_RETRY_GROWTH_FACTOR = 4


class RowSample(NamedTuple):
    """Distinct rows.

    Attributes
    ----------
    indices : ndarray of shape (sample_size,)
        The first occurrence of each row.
    rows : ndarray of shape (sample_size, n_features)
    weights : ndarray of shape (sample_size,)
        The weight that each row represents.
    is_complete : bool
        Whether these are all the distinct rows.
    """

    indices: Ints
    rows: Floats
    weights: Floats
    is_complete: bool

    def select_rows(self, positions: Ints | slice) -> RowSample:
        """Return the rows at `positions` of this sample."""
        indices = self.indices[positions]
        is_complete = self.is_complete and len(indices) == len(self.indices)
        return RowSample(indices, self.rows[positions], self.weights[positions], is_complete)

    def sort_by_position(self) -> RowSample:
        """Sort along a fixed oblique direction, so that a random draw does not depend on the units of the rows."""
        direction = np.random.default_rng(0).uniform(0.5, 1, self.rows.shape[1])
        return self.select_rows(np.argsort(np.einsum("ij,j->i", self.rows - self.rows[0], direction), kind="stable"))


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """The rows that a row algorithm fits.

    Attributes
    ----------
    X : ndarray or csr_array of shape (n_samples, n_features)
        float64, and C-contiguous if dense.
    weights : ndarray of shape (n_samples,) or None
        Positive. None gives each row the weight 1.
    n_clusters : int
    """

    X: Matrix
    weights: Floats | None
    n_clusters: int

    @property
    def n_samples(self) -> int:
        """The number of rows."""
        return int(self.X.shape[0])

    @cached_property
    def keys(self) -> Ints:
        """The hash of each row's values."""
        return map_dense_batches(lambda batch: (_compute_keys(batch),), self.X)[0]

    @cached_property
    def sample(self) -> RowSample:
        """The distinct rows with the lowest keys, in key order, so that every prefix is also a sample."""
        key_fraction = _OVERSAMPLING * self._sample_size / self.n_samples
        while True:
            max_key = np.uint64(min(int(key_fraction * _KEY_COUNT), _KEY_COUNT - 1))
            indices, weights = self.merge_duplicates(np.flatnonzero(self.keys <= max_key))
            if len(indices) > self._sample_size or key_fraction >= 1:
                break
            key_fraction *= _RETRY_GROWTH_FACTOR
        is_complete = len(indices) <= self._sample_size
        indices = indices[: self._sample_size]
        return RowSample(indices, extract_dense_rows(self.X, indices), weights[: self._sample_size], is_complete)

    def merge_duplicates(self, indices: Ints) -> tuple[Ints, Floats]:
        """Return the first occurrence and the total weight of each distinct row among `indices`, in key order."""
        _, first_positions, groups = np.unique(self.keys[indices], return_index=True, return_inverse=True)
        weights = np.bincount(groups, None if self.weights is None else self.weights[indices])
        return indices[first_positions], weights.astype(np.float64)

    def draw_distinct_rows(self, random_state: RandomState) -> RowSample:
        """Draw `n_clusters` distinct rows without replacement, with probabilities proportional to their weights."""
        sample = self.sample.sort_by_position()
        arrival_times = random_state.standard_exponential(len(sample.weights)) / sample.weights
        return sample.select_rows(np.argsort(arrival_times)[: self.n_clusters])

    def draw_candidates(self, random_state: RandomState) -> RowSample:
        """Return all distinct rows, or an importance sample of them with weights that undo the sampling.

        Rows far from a random set of centers are more likely to be drawn, so that a small distant cluster is present.
        """
        sample = self.sample
        if sample.is_complete:
            return sample.sort_by_position()
        centers = self.draw_distinct_rows(random_state)
        _, squared_distances = find_nearest(self.X, centers.rows)
        sampled_fraction = int(self.keys[sample.indices[-1]]) / _KEY_COUNT
        # The mean covers all rows, since a few far ones that the sample lacks can dominate it.
        mean_distance = np.average(squared_distances, weights=self.weights) or 1.0
        probabilities = np.minimum(sampled_fraction / 2 * (1 + squared_distances / mean_distance), 1.0)
        # Multiplying by a random odd number rehashes the keys, which gives the copies of a row one uniform variate.
        variates = (self.keys * (random_state.randint(_KEY_COUNT, dtype=np.uint64) | np.uint64(1))) / _KEY_COUNT
        is_center = np.isin(self.keys, self.keys[centers.indices])  # Guarantees `n_clusters` distinct rows.
        probabilities[is_center] = 1.0
        indices, weights = self.merge_duplicates(np.flatnonzero(variates <= probabilities))
        return RowSample(indices, extract_dense_rows(self.X, indices), weights / probabilities[indices], False)

    @property
    def _sample_size(self) -> int:
        size = MAX_SAMPLE_ROWS
        if not isinstance(self.X, np.ndarray):
            size = min(size, _MAX_SPARSE_SAMPLE_VALUES // self.X.shape[1])
        return max(size, _MIN_SAMPLE_ROWS_PER_CLUSTER * self.n_clusters)


def _compute_keys(X: Floats) -> Ints:
    X = as_kernel_rows(X)
    keys = np.empty(len(X), np.uint64)
    map_row_ranges(lambda start, stop: _hash_rows(X, start, stop, keys), *X.shape)
    return keys


@kernel
def _hash_rows(X: Floats, start: int, stop: int, keys: Ints) -> None:
    block_rows, buffer_length = compute_block_shape(X.shape[1])
    block = np.empty((X.shape[1], buffer_length))
    origin = np.zeros(X.shape[1])
    for block_start in range(start, stop, block_rows):
        n_rows = min(block_rows, stop - block_start)
        load_block(X, block_start, n_rows, origin, block)
        hash_block(block, n_rows, keys[block_start:])
