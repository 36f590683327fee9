"""A source for Dask collections. Workers read and bin the rows; only the sample and the cells are transferred."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any, Protocol, Self

import numpy as np
lazy from dask.delayed import delayed  # An optional dependency.

from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints

_MERGE_FAN_IN = 8


class _Predictor(Protocol):
    def decide(self, X: Floats) -> tuple[Ints, Ints]: ...


def is_dask_collection(X: object) -> bool:
    """Return whether `X` is a Dask collection, without importing Dask."""
    return hasattr(X, "__dask_graph__")


@dataclass(frozen=True, eq=False)
class DaskSource:
    """A source whose chunks are the blocks of a Dask array.

    Attributes
    ----------
    array : dask.array.Array of shape (n_samples, n_features)
        Float32 or float64, chunked along the rows only.
    """

    array: Any

    @classmethod
    def from_collection(cls, X: Any) -> Self:
        """Create a source from a Dask array or data frame.

        Raises
        ------
        InputError
            If `X` is not 2-D.
        """
        array = X.to_dask_array() if hasattr(X, "to_dask_array") else X
        if array.ndim != 2:
            raise InputError(f"X must be 2-D, with shape (n_samples, n_features); got ndim={array.ndim}.")
        if array.dtype not in (np.float32, np.float64):
            array = array.astype(np.float64)
        if array.numblocks[1] != 1:
            array = array.rechunk({1: -1})
        return cls(array)

    def map_reduce[T](self, map_chunk: Callable[[Floats], T], merge: Callable[[Sequence[T]], T]) -> T:
        """Make one pass on the workers, with a tree reduction. See `Source.map_reduce`."""
        tasks = [delayed(map_chunk)(block) for block in self.array.to_delayed().ravel()]
        while len(tasks) > 1:
            tasks = [delayed(merge)(list(group)) for group in batched(tasks, _MERGE_FAN_IN, strict=False)]
        result: T = tasks[0].compute()
        return result

    def decide(self, rule: _Predictor) -> tuple[Any, Any]:
        """Apply a fitted predictor lazily.

        Returns
        -------
        labels, region_codes : dask.array.Array of shape (n_samples,)
        """
        decisions = self.array.map_blocks(
            _BlockPredictor(rule), chunks=(self.array.chunks[0], (2,)), meta=np.empty((0, 0), np.int32)
        )
        return decisions[:, 0], decisions[:, 1].astype(np.int8)


class _BlockPredictor:
    # Not a dataclass or a tuple, because Dask traverses those in search of tasks.
    def __init__(self, rule: _Predictor) -> None:
        self.rule = rule

    def __call__(self, X: Floats) -> Any:
        return np.column_stack(self.rule.decide(X))
