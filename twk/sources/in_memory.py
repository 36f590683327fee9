"""Sources for rows in memory: a dense array or a sparse matrix, with optional sample weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from twk.kernels.arrays import Floats
from twk.sources.base import ChunkMapper, Source

_VALUES_PER_DENSE_BLOCK = 2**21


@dataclass(frozen=True, eq=False)
class InMemorySource:
    """A source with a single chunk.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
    weights : ndarray of shape (n_samples,) or None
        Positive float64.
    """

    X: Floats
    weights: Floats | None = None

    def map_reduce[T](self, map_chunk: ChunkMapper[T], merge: Callable[[Sequence[T]], T]) -> T:
        """Apply `map_chunk` to all rows. See `Source.map_reduce`."""
        return map_chunk(self.X) if self.weights is None else map_chunk(self.X, self.weights)


@dataclass(frozen=True, eq=False)
class SparseSource:
    """A source that densifies one block of rows at a time.

    Attributes
    ----------
    X : scipy.sparse CSR matrix or array of shape (n_samples, n_features)
        Float32 or float64.
    weights : ndarray of shape (n_samples,) or None
        Positive float64.
    """

    X: Any
    weights: Floats | None = None

    def map_reduce[T](self, map_chunk: ChunkMapper[T], merge: Callable[[Sequence[T]], T]) -> T:
        """Make one pass, merging after each block. See `Source.map_reduce`."""
        n_rows, n_features = self.X.shape
        block_rows = max(_VALUES_PER_DENSE_BLOCK // n_features, 1)
        merged: list[T] = []
        for start in range(0, max(n_rows, 1), block_rows):
            rows = slice(start, start + block_rows)
            block = InMemorySource(self.X[rows].toarray(), None if self.weights is None else self.weights[rows])
            merged = [merge([*merged, block.map_reduce(map_chunk, merge)])]
        return merged[0]


def create_matrix_source(X: Any, weights: Floats | None = None) -> Source:
    """Create the source for a dense array or a CSR matrix.

    Parameters
    ----------
    X : ndarray or scipy.sparse CSR matrix of shape (n_samples, n_features)
        Float32 or float64.
    weights : ndarray of shape (n_samples,), optional
        Non-negative and finite, and not all 0. Whole numbers count as that many copies of the row. Other weights are
        relative, and are scaled to a mean of 1. A row of weight 0 is omitted.

    Returns
    -------
    Source
    """
    if weights is not None:
        weights = np.array(weights, dtype=np.float64)
        if weights.shape != (X.shape[0],):
            raise ValueError(f"weights must have shape (n_samples,) = ({X.shape[0]},); got {weights.shape}.")
        if not weights.all():
            X = X[np.flatnonzero(weights)]
            weights = weights[weights > 0]
        if (weights != np.rint(weights)).any() or weights.max() > 2**53 / len(weights):
            weights /= weights.max()
            weights = np.maximum(weights / weights.mean(), np.finfo(np.float32).tiny)
    return InMemorySource(X, weights) if isinstance(X, np.ndarray) else SparseSource(X, weights)
