"""The deterministic row sample that column roles and scales are inferred from.

The same rows are selected whether a table is loaded whole or read in chunks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from twk.kernels.arrays import Ints
from twk.tables.schema.values import ColumnValues, has_numeric_type, has_string_type

MAX_SAMPLE_ROWS = 100_000
MAX_SAMPLE_VALUES = 4_000_000

_DISTINCT_VALUE_COUNT = 4
"""Distinct values kept per column, so that a column that varies only rarely does not appear constant."""
_PREFIX_ROWS = 100
"""Rows searched for distinct values before the whole column is."""
_FIBONACCI_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""2**64 / golden ratio. Its multiples are evenly distributed over any row range and share no period with the data."""


@dataclass(frozen=True, eq=False)
class RowSample:
    """A sample of the rows of a table or of a chunk.

    Attributes
    ----------
    data : pyarrow.Table
        The sampled rows.
    row_indices : ndarray of shape (len(data),)
        Index of each sampled row in the whole table.
    n_rows : int
        Number of rows that the sample was drawn from.
    """

    data: pa.Table
    row_indices: Ints
    n_rows: int


def sample_rows(data: pa.Table, first_row_index: int = 0) -> RowSample:
    """Sample a table, or one chunk of it.

    Parameters
    ----------
    data : pyarrow.Table
        Consecutive rows.
    first_row_index : int, default=0
        Index of the first row of `data` in the whole table.

    Returns
    -------
    RowSample
        For a chunk, a superset of its rows in the final sample; see `merge_samples`.
    """
    stop = first_row_index + len(data)
    return _subsample_rows(data, np.arange(first_row_index, stop), len(data), stop)


def merge_samples(samples: Sequence[RowSample]) -> RowSample:
    """Merge the samples of a table's leading chunks.

    Parameters
    ----------
    samples : sequence of RowSample
        In row order, starting at the table's first row.

    Returns
    -------
    RowSample
        The sample that `sample_rows` returns for the concatenated chunks.
    """
    data = pa.concat_tables(sample.data for sample in samples)
    row_indices = np.concatenate([sample.row_indices for sample in samples])
    n_rows = sum(sample.n_rows for sample in samples)
    return _subsample_rows(data, row_indices, n_rows, n_rows)


def _subsample_rows(data: pa.Table, row_indices: Ints, n_rows: int, cumulative_row_count: int) -> RowSample:
    sample_size = min(MAX_SAMPLE_ROWS, MAX_SAMPLE_VALUES // max(1, data.num_columns))
    if cumulative_row_count <= sample_size:
        return RowSample(data, row_indices, n_rows)
    hashes = row_indices.astype(np.uint64) * _FIBONACCI_HASH_MULTIPLIER
    is_selected = hashes < np.uint64(2**64 * sample_size // cumulative_row_count)
    for values in data.columns:
        if has_numeric_type(values) or has_string_type(values):
            first_occurrences = _find_first_occurrences(values[:_PREFIX_ROWS])
            if len(first_occurrences) < _DISTINCT_VALUE_COUNT:
                first_occurrences = _find_first_occurrences(values)
            is_selected[first_occurrences] = True
    return RowSample(data.filter(pa.array(is_selected)).combine_chunks(), row_indices[is_selected], n_rows)


def _find_first_occurrences(values: ColumnValues) -> Ints:
    """Return the row index at which each of the first `_DISTINCT_VALUE_COUNT` distinct values first occurs."""
    chunks = values.dictionary_encode("encode").chunks
    codes = np.concatenate([np.empty(0, np.int32), *(chunk.indices.to_numpy() for chunk in chunks)])
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[:_DISTINCT_VALUE_COUNT]
