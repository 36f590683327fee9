"""A source for rows that do not fit in memory."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from twk.errors import InputError
from twk.kernels.arrays import Floats

_NO_ROWS_MESSAGE = "There are no rows to cluster."


@dataclass(frozen=True)
class StreamSchema:
    """The columns of a stream.

    Attributes
    ----------
    n_features : int
    feature_names : tuple of str or None
        None unless the chunks have column names that are all strings, as in scikit-learn.
    """

    n_features: int
    feature_names: tuple[str, ...] | None


class Stream:
    """Rows that are read in chunks, once per pass.

    Parameters
    ----------
    open_chunks : callable
        Called without arguments at the start of each pass. It returns an iterable of 2-D numeric arrays or data
        frames, with the same rows on every call. All chunks must have the same columns, in the same order.

    Attributes
    ----------
    open_chunks : callable
    """

    def __init__(self, open_chunks: Callable[[], Iterable[Any]]) -> None:
        self.open_chunks = open_chunks
        self._n_rows: int | None = None
        self._schema: StreamSchema | None = None

    def get_schema(self) -> StreamSchema:
        """Return the stream's columns. Before the first pass, this reads the first chunk.

        Raises
        ------
        InputError
            If there is no chunk, or the first chunk is invalid.
        """
        if self._schema is None:
            next(map(self._validate_chunk, self.open_chunks()), None)
        if self._schema is None:
            raise InputError(_NO_ROWS_MESSAGE)
        return self._schema

    def map_reduce[T](self, map_chunk: Callable[[Floats], T], merge: Callable[[Sequence[T]], T]) -> T:
        """Make one pass, merging after each chunk. See `Source.map_reduce`.

        Raises
        ------
        InputError
            If there are no rows, if chunks have different columns, or if the row count differs between passes.
        """
        merged: list[T] = []
        n_rows = 0
        for rows in map(self._validate_chunk, self.open_chunks()):
            merged = [merge([*merged, map_chunk(rows)])]
            n_rows += len(rows)
        if self._n_rows not in (None, n_rows):
            raise InputError(f"The data changed between passes, from {self._n_rows:,} rows to {n_rows:,}.")
        if not n_rows:
            raise InputError(_NO_ROWS_MESSAGE)
        self._n_rows = n_rows
        return merged[0]

    def _validate_chunk(self, chunk: Any) -> Floats:
        rows = np.asarray(chunk)
        if rows.ndim != 2 or not rows.shape[1]:
            raise InputError(f"Every chunk must be 2-D and have the same columns; got shape {rows.shape}.")
        self._check_schema(StreamSchema(rows.shape[1], _get_feature_names(chunk)))
        return rows if rows.dtype in (np.float32, np.float64) else rows.astype(np.float64)

    def _check_schema(self, actual: StreamSchema) -> None:
        expected = self._schema = self._schema or actual
        if actual == expected:
            return
        if actual.n_features != expected.n_features:
            raise InputError(
                f"Every chunk must have the same columns; expected n_features={expected.n_features}, "
                f"got {actual.n_features}."
            )
        if actual.feature_names and expected.feature_names:
            raise InputError(
                "Every chunk must have the same columns in the same order; "
                f"expected feature names {list(expected.feature_names)}, got {list(actual.feature_names)}."
            )
        warnings.warn(
            "Only some chunks have feature names; the others are matched by column position.", UserWarning, stacklevel=2
        )
        if actual.feature_names:
            self._schema = actual


def _get_feature_names(chunk: Any) -> tuple[str, ...] | None:
    # In an Arrow table, `columns` holds the values.
    names = tuple(chunk.column_names if hasattr(type(chunk), "column_names") else getattr(chunk, "columns", ()))
    is_string = [isinstance(name, str) for name in names]
    if not any(is_string):
        return None
    if not all(is_string):
        raise InputError(f"A chunk's column names must be all strings or all non-strings; got {list(names)}.")
    return names
