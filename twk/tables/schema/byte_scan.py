"""Byte-level tests on a string column. They let most values skip a regular expression, which is 20 times slower."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from twk.kernels.arrays import Bools, Ints
from twk.tables.schema.values import ColumnValues, cast_values

DIGITS = b"0123456789"


def iter_buffers(text: ColumnValues) -> Iterator[tuple[Ints, pa.Buffer]]:
    """Yield the offsets and the data buffer of each non-empty chunk."""
    for chunk in cast_values(text, pa.string()).chunks:
        if len(chunk):
            _, offset_buffer, data = chunk.buffers()
            offsets = np.frombuffer(offset_buffer, np.int32, len(chunk) + 1, np.int32().itemsize * chunk.offset)
            yield offsets, data or pa.py_buffer(b"\0")


def concatenate_bytes(text: ColumnValues) -> bytes:
    """Return the UTF-8 bytes of all strings in `text`, without separators."""
    return b"".join(data[offsets[0] : offsets[-1]] for offsets, data in iter_buffers(text))


def contains_any_byte(text: ColumnValues, byte_set: bytes) -> bool:
    """Return whether any string in `text` contains a byte of `byte_set`."""
    data = concatenate_bytes(text)
    return any(byte in data for byte in byte_set)


def remove_digits(text: ColumnValues, extra_bytes: bytes = b"") -> bytes:
    """Return the concatenated bytes of `text` without ASCII digits and `extra_bytes`."""
    return concatenate_bytes(text).translate(None, DIGITS + extra_bytes)


def has_byte_at(text: ColumnValues, index: int, byte_set: bytes) -> Bools:
    """Test one byte of each string for membership in `byte_set`.

    Parameters
    ----------
    text : pyarrow.ChunkedArray
        A string column.
    index : int
        Byte offset within each string. A negative offset counts from the end.
    byte_set : bytes
        The bytes that match.

    Returns
    -------
    ndarray of shape (n_rows,)
        False where the byte does not match or the string is too short.
    """
    is_member = np.zeros(256, bool)
    is_member[list(byte_set)] = True
    masks = [np.empty(0, bool)]
    for offsets, data in iter_buffers(text):
        starts = offsets[:-1]
        ends = offsets[1:]
        if index >= 0:
            byte_indices = np.add(starts, index, dtype=np.intp)
            is_in_bounds = byte_indices < ends
        else:
            byte_indices = np.add(ends, index, dtype=np.intp)
            is_in_bounds = byte_indices >= starts
        masks.append(is_member.take(np.frombuffer(data, np.uint8).take(byte_indices, mode="clip")) & is_in_bounds)
    return np.concatenate(masks)
