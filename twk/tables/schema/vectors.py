"""Parsing of columns in which each value is a list of numbers, such as an embedding."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twk.kernels.arrays import Floats
from twk.tables.schema.number_parsing import parse_numbers
from twk.tables.schema.values import ColumnValues, has_string_type, sample_values, select_evenly_spaced

_SAMPLE_SIZE = 200
_MIN_VECTOR_SIZE = 2
_MIN_VECTOR_FRACTION = 0.9
"""Of the non-empty lists, the fraction that must be numeric and have the most common length."""


def detect_vector_size(values: ColumnValues) -> int:
    """Return the common length of the lists of numbers in `values`, or 0 if it is not such a column."""
    if has_string_type(values):
        if not any(text.startswith("[") for text in sample_values(values)):
            return 0
    elif not _has_list_type(values):
        return 0
    sample = select_evenly_spaced(values.drop_null(), _SAMPLE_SIZE)
    lengths = pc.list_value_length(_split_lists(sample)).fill_null(0).to_numpy()
    size = int(np.bincount(lengths[lengths > 0], minlength=1).argmax())
    if size < _MIN_VECTOR_SIZE:
        return 0
    vector_count = np.isfinite(parse_vectors(sample, size)[:, 0]).sum()
    return size if vector_count >= _MIN_VECTOR_FRACTION * np.count_nonzero(lengths) else 0


def parse_vectors(values: ColumnValues, size: int) -> Floats:
    """Convert typed lists, or text such as "[0.1, 0.2]", to rows. A row is NaN unless it has `size` numbers."""
    vectors = np.full((len(values), size), np.nan)
    if size and (has_string_type(values) or _has_list_type(values)):
        lists = _split_lists(values)
        has_size = pc.list_value_length(lists).fill_null(0).to_numpy() == size
        vectors[has_size] = parse_numbers(pc.list_flatten(lists.filter(has_size))).reshape(-1, size)
        vectors[np.isnan(vectors).any(axis=1)] = np.nan
    return vectors


def _has_list_type(values: ColumnValues) -> bool:
    return isinstance(values.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _split_lists(values: ColumnValues) -> ColumnValues:
    if not has_string_type(values):
        return values
    contents = pc.ascii_trim(values, "[] \t\r\n")
    contents = pc.if_else(pc.equal(contents, ""), None, contents)
    return pc.ascii_split_whitespace(pc.replace_substring(contents, ",", " "))
