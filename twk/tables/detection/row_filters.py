"""Removal of non-data rows within the data. Vectorized tests select the few rows that `classify_row` examines."""

import string
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twk.kernels.arrays import Ints
from twk.tables.detection.header import Header, create_second_table_error
from twk.tables.detection.records import Record
from twk.tables.detection.row_classifier import RowKind, classify_row, describe_skipped_records
from twk.tables.detection.row_evidence import COMMENT_PATTERN, NEIGHBOR_COUNT, Position, RowEvidence
from twk.tables.detection.totals import SUBTOTAL_LABEL_PATTERN, SUM_RELATIVE_TOLERANCE
from twk.tables.schema.byte_scan import has_byte_at
from twk.tables.schema.number_parsing import MISSING_NUMBER_PATTERN, parse_numbers
from twk.tables.schema.values import ColumnValues, as_text, has_string_type

REORDERED_COLUMNS_NOTE = "A repeated header has the columns in another order; they were matched by name."

_BLANK_OR_RULE = r"^[\s\x00\x1a\xa0]*(?:[-=+:_|]{3}[-=+:_| ]*)?$"
_TOTAL_LABEL = "(?i)^(?:totals?|summe|合计) *:?$"
_LABEL_INITIALS = b"sStTzZ"
"""The ASCII first letters of `SUBTOTAL_LABEL_PATTERN` and `_TOTAL_LABEL`."""
_ALPHANUMERIC_BYTES = (string.ascii_letters + string.digits).encode()
_LETTER_BYTES = string.ascii_letters.encode() + bytes(range(0xC3, 0x100))
_SCREENED_COLUMN_COUNT = 2
_MAX_HEADER_CANDIDATES = 200
_MAX_NAME_OCCURRENCES = 3
"""Text that occurs more often in a numeric column is a placeholder, not the name of another table's column."""


class FilteredRows(NamedTuple):
    """The result of `drop_non_data_rows`.

    Attributes
    ----------
    data : pyarrow.Table
        The remaining rows.
    dropped_indices : ndarray of int
        Input indices of the removed rows.
    notes : tuple of str
        Sentences for users on the removed rows. Blank rows and rules are not reported.
    """

    data: pa.Table
    dropped_indices: Ints
    notes: tuple[str, ...]


def drop_non_data_rows(
    file_name: str, data: pa.Table, header: Header, get_record: Callable[[int], Record], is_whole_table: bool
) -> FilteredRows:
    """Remove blank rows, horizontal rules, comments, totals and repetitions of the header.

    Parameters
    ----------
    file_name : str
        The name used in error messages.
    data : pyarrow.Table
        Consecutive rows.
    header : Header
        The file's header.
    get_record : callable
        Returns the record of a row of `data`.
    is_whole_table : bool
        Whether `data` has all rows, so that a row can be compared with the column sums.

    Returns
    -------
    FilteredRows
        The remaining rows, and notes on the others.

    Raises
    ------
    InputError
        If a row is the header of a table with other columns.
    """
    get_record = cache(get_record)
    first_column = as_text(data[0])
    # Only rows that pass a test of their first two bytes are matched against regular expressions.
    is_alphanumeric = has_byte_at(first_column, 0, _ALPHANUMERIC_BYTES)
    is_alphanumeric |= has_byte_at(first_column, 1, _ALPHANUMERIC_BYTES)
    has_label_initial = has_byte_at(first_column, 0, _LABEL_INITIALS + header.headings[0].encode()[:1])
    screened_indices = np.flatnonzero(~is_alphanumeric | has_label_initial)
    blank_indices: Ints = screened_indices
    for values in data.columns:
        blank_indices = _select_matches(values, blank_indices, _BLANK_OR_RULE)
    total_indices = _select_matches(first_column, screened_indices, _TOTAL_LABEL)
    sum_indices = _find_sum_candidates(data, header) if is_whole_table else []
    candidate_indices = {
        *_select_matches(first_column, screened_indices, f"{COMMENT_PATTERN}|{SUBTOTAL_LABEL_PATTERN}").tolist(),
        *_find_repeated_headers(data, header, screened_indices).tolist(),
        *_find_header_candidates(data, header),
        *sum_indices,
    }

    def get_content_records(start: int, stop: int) -> list[Record]:
        records = map(get_record, range(max(0, start), min(stop, len(data))))
        return [record for record in records if record.has_content]

    skipped_indices = []
    for index in sorted(candidate_indices - set(blank_indices.tolist())):
        record = get_record(index)
        radius = len(data) if index in sum_indices else NEIGHBOR_COUNT
        preceding = get_content_records(index - radius, index)
        following = get_content_records(index + 1, index + 1 + radius)
        kind = classify_row(
            RowEvidence(record, Position.BODY, header.headings, header.numeric_columns, preceding, following)
        )
        if kind is RowKind.OTHER_HEADER:
            raise create_second_table_error(file_name, record.line_number)
        if kind is not RowKind.DATA:
            skipped_indices.append(index)
    notes = describe_skipped_records("Among the data", list(map(get_record, skipped_indices)))
    if len(np.setdiff1d(total_indices, skipped_indices)):
        notes += ("Rows called “Total” among the data were kept; if they are sums, remove them first.",)
    dropped_indices = np.concatenate([blank_indices, np.array(skipped_indices, np.intp)])
    if len(dropped_indices):
        data = data.filter(~np.isin(np.arange(len(data)), dropped_indices))
    return FilteredRows(data, dropped_indices, notes)


def match_column_order(fields: Sequence[object], headings: Sequence[str]) -> tuple[int, ...] | None:
    """Return the index in `fields` of each heading, if `fields` is a permutation of the distinct `headings`."""
    names = [str(field).strip() for field in fields[: len(headings)]]
    expected_names = [heading.strip() for heading in headings]
    if len(set(names)) != len(headings) or set(names) != set(expected_names):
        return None
    return tuple(map(names.index, expected_names))


def _select_matches(values: ColumnValues, indices: Ints, pattern: str) -> Ints:
    if not len(indices):
        return indices
    return indices[pc.match_substring_regex(as_text(values.take(indices)), pattern).to_numpy()]


def _find_repeated_headers(data: pa.Table, header: Header, indices: Ints) -> Ints:
    if not header.line_number:
        return indices[:0]
    for values, heading in zip(data.columns, header.headings, strict=True):
        if len(indices):
            names = pc.utf8_trim(as_text(values.take(indices)), " \ufeff")
            indices = indices[pc.equal(names, heading.strip()).to_numpy()]
    return indices


def _find_header_candidates(data: pa.Table, header: Header) -> list[int]:
    """Find the rows with a rare word in one of the first numeric columns."""
    candidate_indices = []
    for column_index in header.numeric_columns[:_SCREENED_COLUMN_COUNT]:
        if column_index >= data.num_columns or not has_string_type(data[column_index]):
            continue
        text = as_text(data[column_index])
        indices = np.flatnonzero(has_byte_at(text, 0, _LETTER_BYTES))
        codes = text.take(indices).combine_chunks().dictionary_encode().indices.to_numpy()
        indices = indices[np.bincount(codes)[codes] <= _MAX_NAME_OCCURRENCES]
        indices = indices[np.isnan(parse_numbers(text.take(indices)))]
        candidate_indices += [
            index
            for index in indices[:_MAX_HEADER_CANDIDATES].tolist()
            if not MISSING_NUMBER_PATTERN.fullmatch(text[index].as_py())
        ]
    return candidate_indices


def _find_sum_candidates(data: pa.Table, header: Header) -> list[int]:
    """Find the rows that hold half of a column's sum, as a total among its addends does."""
    candidate_indices = []
    for column_index in header.numeric_columns[:_SCREENED_COLUMN_COUNT]:
        if column_index < data.num_columns and len(data):
            numbers = np.nan_to_num(parse_numbers(data[column_index]))
            index = int(np.abs(numbers).argmax())
            if abs(numbers.sum() - 2 * numbers[index]) < SUM_RELATIVE_TOLERANCE * abs(numbers[index]):
                candidate_indices.append(index)
    return candidate_indices
