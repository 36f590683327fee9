"""Batching and lossless number conversion, shared by the writers."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from twk.kernels.arrays import Floats
from twk.tables.schema.byte_scan import DIGITS, has_byte_at, remove_digits
from twk.tables.schema.column_roles import Column, Role
from twk.tables.schema.number_parsing import NUMBER_PATTERNS, parse_numbers
from twk.tables.schema.table import Table
from twk.tables.schema.values import ColumnValues

type ChunkFactory = Callable[[], Iterable[Table]]
"""Returns a new iterable of a table's chunks on each call, so that a writer can restart."""

_VALUES_PER_BATCH = 500_000
_MIN_BATCH_ROWS = 2048
"""With fewer rows, the fixed cost of each column would dominate on a wide table."""
_MAX_BATCH_VALUES = 2_000_000
"""This takes precedence over `_MIN_BATCH_ROWS`. Each value of a batch in progress needs up to 50 bytes."""
_MAX_EXACT_DIGITS = 15
"""The number of decimal digits that float64 always preserves."""


def iter_batches(table: Table) -> Iterator[Table]:
    """Yield consecutive row slices of `table`, each with at most `_MAX_BATCH_VALUES` values."""
    column_count = len(table.columns)
    batch_size = min(max(_MIN_BATCH_ROWS, _VALUES_PER_BATCH // column_count), _MAX_BATCH_VALUES // column_count)
    return (table.replace_rows(table.data.slice(start, batch_size)) for start in range(0, table.n_rows, batch_size))


def is_quantity(column: Column) -> bool:
    """Return whether `column` is numeric and not an identifier."""
    return column.is_numeric and column.role is not Role.ID


def parse_lossless_numbers(text: ColumnValues, column: Column) -> Floats:
    """Parse `text`, with NaN where a float would lose a currency symbol, a leading zero or a 16th integer digit."""
    numbers = parse_numbers(text, column.decimal)
    is_lossy = has_byte_at(text, 0, b"0") & has_byte_at(text, 1, DIGITS)
    if remove_digits(text, b".,-+eE") or (np.abs(numbers) >= 10.0**_MAX_EXACT_DIGITS).any():
        text = pc.ascii_trim_whitespace(text)
        is_lossy |= ~pc.match_substring_regex(text, NUMBER_PATTERNS[column.decimal]).to_numpy()
        is_lossy |= pc.match_substring_regex(text, f"^[-+]?[0-9]{{{_MAX_EXACT_DIGITS + 1}}}").to_numpy()
    return np.where(is_lossy, np.nan, numbers)
