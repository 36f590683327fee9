"""Assembly of formatted columns into delimited lines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from twk.kernels.arrays import Ints
from twk.kernels.blocks import as_read_only
from twk.kernels.delimited_lines import add_field_lengths, append_fields
from twk.tables.schema.byte_scan import iter_buffers
from twk.tables.schema.values import ColumnValues


class FormattedFields(NamedTuple):
    """The escaped and quoted values of one column.

    Attributes
    ----------
    text : pyarrow.ChunkedArray
        Each row's value, or each distinct value if there are `codes`.
    codes : ndarray of shape (n_rows,) or None
        Each row's index into `text`.
    escaped_count : int
        The number of rows whose value was escaped.
    """

    text: ColumnValues
    codes: Ints | None
    escaped_count: int


def join_fields(fields: Sequence[FormattedFields], delimiter: str, n_rows: int) -> pa.Buffer:
    """Return the UTF-8 lines of `n_rows` rows, each with a terminator."""
    row_indices = np.arange(n_rows, dtype=np.int32)
    columns = [list(_iter_segments(field, row_indices)) for field in fields]
    line_lengths = np.zeros(n_rows, np.int64)
    for segments in columns:
        for rows, _, offsets, indices in segments:
            add_field_lengths(offsets, indices, line_lengths[rows])
    lines = pa.allocate_buffer(int(line_lengths.sum()))
    output = np.frombuffer(lines, np.uint8)
    line_ends = np.cumsum(line_lengths) - line_lengths
    separators = (delimiter * (len(fields) - 1) + "\n").encode("ascii")
    for segments, separator in zip(columns, separators, strict=True):
        for rows, data, offsets, indices in segments:
            append_fields(data, offsets, indices, separator, output, line_ends[rows])
    return lines


def _iter_segments(field: FormattedFields, row_indices: Ints) -> Iterator[tuple[slice, Ints, Ints, Ints]]:
    """Yield the rows, bytes, offsets and string indices of each contiguous part of `field`."""
    text = field.text if field.codes is None else pa.chunked_array([field.text.combine_chunks()])
    start = 0
    for offsets, data in iter_buffers(text):
        indices = row_indices[: len(offsets) - 1] if field.codes is None else field.codes.astype(np.int32, copy=False)
        yield (
            slice(start, start + len(indices)),
            as_read_only(np.frombuffer(data, np.uint8)),
            as_read_only(offsets),
            as_read_only(indices),
        )
        start += len(indices)
