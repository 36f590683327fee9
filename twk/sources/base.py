"""The interface through which grid algorithms read rows."""

from collections.abc import Callable, Sequence
from typing import Protocol

from twk.kernels.arrays import Floats


class ChunkMapper[T](Protocol):
    """Computes a partial result from one chunk."""

    def __call__(self, X: Floats, weights: Floats | None = None, /) -> T:
        """Process float32 or float64 `X` of shape (n_rows, n_features). Only a weighted source passes `weights`."""
        ...


class Source(Protocol):
    """Rows that can be read repeatedly, in chunks."""

    def map_reduce[T](self, map_chunk: ChunkMapper[T], merge: Callable[[Sequence[T]], T]) -> T:
        """Make one pass over the rows.

        Parameters
        ----------
        map_chunk : ChunkMapper
        merge : callable
            Combines a sequence of partial results into one. It must be associative.

        Returns
        -------
        object
            The combined result of all chunks.
        """
        ...
