"""Detection of a text file's delimiter."""

from collections.abc import Callable
from functools import cache
from itertools import dropwhile

from twk.tables.detection.records import create_splitter, infer_field_count
from twk.tables.schema.dialect import DELIMITERS, SPACE_DELIMITER
from twk.tables.schema.number_parsing import detect_unit, is_number_text

_MAX_SPLIT_LINES = 400
_MIN_SCORED_ROWS = 5
_MAX_SCORED_ROWS = 200
_MAX_SCORED_FIELDS = 5_000
_MAX_HEADER_SEARCH_ROWS = 50
_MAX_NUMBER_SEARCH_FIELDS = 9

# A split into several columns scores up to 1 for consistent field counts, and up to 1 for numeric content.
_HEADER_BONUS = 0.3
_EMBEDDED_TAB_PENALTY = 1.0
"""Commas and spaces occur inside values, but tabs hardly ever do."""
_SPACE_PENALTY = 0.04
_SPACE_TEXT_PENALTY = 0.6
"""Times the fraction of non-numeric characters, since spaces also occur inside text values."""
_SINGLE_NUMERIC_COLUMN_SCORE = 0.95
_SINGLE_TEXT_COLUMN_SCORE = 0.6
_SINGLE_COLUMN_MIN_NUMERIC_FRACTION = 0.5
_UNUSED_DELIMITER_PENALTY = 0.01
"""For a single column, prefer a delimiter that does not occur in the text."""

type _Rows = list[list[str]]
type _NumberPredicate = Callable[[str], bool]


def detect_delimiter(head: str) -> str:
    """Select the delimiter that gives consistent field counts, parsable numbers and a name for every column.

    Parameters
    ----------
    head : str
        The first lines of the file.

    Returns
    -------
    str
        A value of `DELIMITERS`. Ties go to the more common delimiter.
    """
    head = "\n".join(head.split("\n", _MAX_SPLIT_LINES)[:_MAX_SPLIT_LINES])
    is_number = cache(is_number_text)
    present_delimiters = [delimiter for delimiter in DELIMITERS.values() if delimiter in head]
    absent_delimiters = [delimiter for delimiter in DELIMITERS.values() if delimiter not in head]

    @cache
    def split_rows(delimiter: str) -> _Rows:
        records = create_splitter(head, delimiter).split_records(head)
        return [fields for _, fields in records if "".join(fields).strip()]

    def score_delimiter(delimiter: str) -> float:
        return _score_rows(split_rows(delimiter), delimiter, delimiter in present_delimiters, is_number)

    def has_constant_field_count(delimiter: str) -> bool:
        rows = split_rows(delimiter)
        return len({len(fields) for fields in rows if any(map(is_number, fields[:_MAX_NUMBER_SEARCH_FIELDS]))}) == 1

    # One absent delimiter represents the hypothesis of a single column.
    best_delimiter = max([*present_delimiters, *absent_delimiters[:1]], key=score_delimiter)
    if best_delimiter == "\t" and not has_constant_field_count("\t") and has_constant_field_count(SPACE_DELIMITER):
        return SPACE_DELIMITER  # The columns are aligned with runs of tabs.
    return best_delimiter


def _score_rows(rows: _Rows, delimiter: str, is_delimiter_present: bool, is_number: _NumberPredicate) -> float:
    row_limit = min(_MAX_SCORED_ROWS, _MAX_SCORED_FIELDS // max(map(len, rows), default=1))
    rows = rows[: max(_MIN_SCORED_ROWS, row_limit)] or [[""]]
    body_rows = rows[(len(rows) + 2) // 4 :]  # The first quarter may be a preamble.
    body_rows = list(dropwhile(_has_no_digits, body_rows)) or body_rows  # Further header rows.
    field_count = infer_field_count([(len(fields), sum(map(is_number, fields))) for fields in body_rows])
    regular_rows = [fields for fields in body_rows if len(fields) == field_count]
    if field_count == 1:
        numeric_fraction = sum(is_number(fields[0]) for fields in regular_rows) / len(body_rows)
        if detect_unit([fields[0].strip() for fields in regular_rows]):
            numeric_fraction = 1.0
        score = _score_single_column(rows[0], numeric_fraction, is_number)
        return score - _UNUSED_DELIMITER_PENALTY * is_delimiter_present

    values = [field.strip() for fields in regular_rows for field in fields]
    text_fraction = sum(len(value) for value in values if not is_number(value)) / max(1, sum(map(len, values)))
    has_trailing_delimiter = not regular_rows[-1][-1].strip()
    min_header_length = max(2, field_count - has_trailing_delimiter)
    has_header = any(
        min_header_length <= len(fields) <= field_count and not any(map(is_number, fields))
        for fields in rows[:_MAX_HEADER_SEARCH_ROWS]
    )
    score = len(regular_rows) / len(body_rows) + 1 - text_fraction + _HEADER_BONUS * has_header
    if any("\t" in value for value in values[:field_count]):
        score -= _EMBEDDED_TAB_PENALTY
    if delimiter == SPACE_DELIMITER:
        score -= _SPACE_PENALTY + _SPACE_TEXT_PENALTY * text_fraction
    return score


def _has_no_digits(fields: list[str]) -> bool:
    return not any(map(str.isdigit, "".join(fields)))


def _score_single_column(first_row: list[str], numeric_fraction: float, is_number: _NumberPredicate) -> float:
    if numeric_fraction <= _SINGLE_COLUMN_MIN_NUMERIC_FRACTION:
        return _SINGLE_TEXT_COLUMN_SCORE
    has_header = len(first_row) == 1 and not is_number(first_row[0]) and "," not in first_row[0]
    return _SINGLE_NUMERIC_COLUMN_SCORE + numeric_fraction + _HEADER_BONUS * has_header
