"""Detection of the header row, the preamble above it and the unit rows below it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from twk.errors import InputError
from twk.tables.detection.header_candidates import FieldType, HeaderCandidates
from twk.tables.detection.records import Record
from twk.tables.detection.row_classifier import RowKind, classify_row, describe_skipped_records, select_header_row
from twk.tables.detection.row_evidence import Position, RowEvidence

_MIN_CANDIDATE_RECORDS = 10
_MAX_CANDIDATE_RECORDS = 300
_MAX_CANDIDATE_FIELDS = 20_000
_MAX_ANNOTATION_ROWS = 3
"""Rows of units or descriptions below the header."""
_MIN_TABLE_ROWS = 8
"""This many rows of numbers above a header are another table, not metadata."""
_UNREACHABLE_LINE_NUMBER = 2**62

_ABOVE_TABLE = "Above the table"
_BELOW_HEADER = "Under the column names"


@dataclass(frozen=True)
class Header:
    """The layout of a file's first lines.

    Attributes
    ----------
    line_number : int
        1-based line number of the column names, or 0 if there are none.
    headings : tuple of str
        The header text of each column.
    first_data_line : int
        1-based line number at which the data starts; beyond the end of the file if there is no data.
    numeric_columns : tuple of int
        Indices of the columns that contain numbers.
    notes : tuple of str
        Sentences for users on the skipped lines.
    """

    line_number: int
    headings: tuple[str, ...]
    first_data_line: int
    numeric_columns: tuple[int, ...]
    notes: tuple[str, ...]


def find_header(file_name: str, records: Sequence[Record], header_override: int | None) -> Header:
    """Locate the column names and the first data row.

    Parameters
    ----------
    file_name : str
        The name used in error messages.
    records : sequence of Record
        The first records of the file.
    header_override : int or None
        The caller's `Dialect.header`.

    Returns
    -------
    Header
        The layout.

    Raises
    ------
    InputError
        If the file is empty or starts with another table, or line `header_override` is blank.
    """
    content_records = [record for record in records if record.has_content]
    if not content_records:
        raise InputError(f"{file_name} is empty.")
    start = sum(record.line_number < (header_override or 0) for record in content_records)
    max_field_count = max(len(record.fields) for record in content_records)
    record_count = max(_MIN_CANDIDATE_RECORDS, min(_MAX_CANDIDATE_RECORDS, _MAX_CANDIDATE_FIELDS // max_field_count))
    candidates = HeaderCandidates(content_records[start : start + record_count] or content_records[-1:])

    if header_override is None:
        header_row = select_header_row(candidates)
        if header_row and _has_table_above(candidates, header_row):
            raise create_second_table_error(file_name, candidates.records[header_row].line_number)
    elif header_override == 0:
        header_row = None
    elif candidates.records[0].line_number == header_override:
        header_row = 0
    else:
        raise InputError(f"Line {header_override} of {file_name} holds no column names.")
    if header_row is None:
        return _build_unnamed_header(candidates)

    headings = _merge_headings(candidates, header_row)
    header_line = candidates.records[header_row].line_number
    following = [record for record in records if record.line_number > header_line and record.non_blank_fields]
    annotations = _select_leading_rows(
        following, _MAX_ANNOTATION_ROWS, Position.BELOW_HEADER, headings, candidates.numeric_columns
    )
    last_header_line = annotations[-1].line_number if annotations else header_line
    data_lines = (record.line_number for record in records if record.line_number > last_header_line)
    return Header(
        line_number=header_line,
        headings=headings,
        first_data_line=next(data_lines, _UNREACHABLE_LINE_NUMBER),
        numeric_columns=candidates.numeric_columns,
        notes=describe_skipped_records(_ABOVE_TABLE, content_records[: start + header_row])
        + describe_skipped_records(_BELOW_HEADER, annotations),
    )


def create_second_table_error(file_name: str, line_number: int) -> InputError:
    """Create the error for a header at `line_number` that has other names than the table above it."""
    return InputError(
        f"Line {line_number:,} of {file_name} starts a second table with other columns; "
        "save each table in a file of its own, or choose this line as the header."
    )


def _select_leading_rows(
    records: Sequence[Record],
    max_count: int,
    position: Position,
    headings: Sequence[str],
    numeric_columns: Sequence[int],
) -> Sequence[Record]:
    """Return up to `max_count` leading records that are not data. Horizontal rules are omitted."""
    leading_records: list[Record] = []
    for row, record in enumerate(records[:max_count]):
        following = records[row + 1 : row + _MAX_CANDIDATE_RECORDS]
        if classify_row(RowEvidence(record, position, headings, numeric_columns, (), following)) is not RowKind.DATA:
            leading_records.append(record)
        elif record.has_content:
            break
    return leading_records


def _build_unnamed_header(candidates: HeaderCandidates) -> Header:
    records = candidates.records
    first_row = next((row for row in range(len(records)) if _can_start_data(candidates, row)), 0)
    column_count = candidates.column_count
    if column_count < len(records[first_row].fields):
        column_count = max(len(fields) for _, fields in records[first_row:])
    headings = ("",) * column_count
    titles = _select_leading_rows(records, first_row, Position.TOP, headings, candidates.numeric_columns)
    notes = describe_skipped_records(_ABOVE_TABLE, titles)
    return Header(0, headings, records[len(titles)].line_number, candidates.numeric_columns, notes)


def _merge_headings(candidates: HeaderCandidates, row: int) -> tuple[str, ...]:
    """Fill empty headings from the preceding line, where cells merged over two rows store their text."""
    headings = candidates.records[row].fields
    if row == 0 or not candidates.are_adjacent(row - 1, row) or candidates.count_non_blank(row - 1) <= 1:
        return tuple(headings)
    previous_record = candidates.records[row - 1]
    return tuple(heading or previous_record.get_field(index) for index, heading in enumerate(headings))


def _can_start_data(candidates: HeaderCandidates, row: int) -> bool:
    missing_count = candidates.count_type(row, FieldType.MISSING_MARKER)
    has_values = candidates.has_numbers(row) or missing_count > candidates.count_type(row, FieldType.TEXT)
    return candidates.is_data(row) or (has_values and len(candidates.records[row].fields) == candidates.column_count)


def _has_table_above(candidates: HeaderCandidates, header_row: int) -> bool:
    """Detect a run of equally long rows with several numbers. The keys and values of metadata have at most one."""
    shapes = [
        len(candidates.records[row].fields) if candidates.field_types[row].count(FieldType.NUMBER) > 1 else None
        for row in range(header_row)
    ]
    return any(length and len(list(run)) >= _MIN_TABLE_ROWS for length, run in groupby(shapes))
