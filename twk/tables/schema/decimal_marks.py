"""Inference of each column's decimal mark."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow.compute as pc

from twk.tables.schema.byte_scan import contains_any_byte, has_byte_at, remove_digits
from twk.tables.schema.number_parsing import NUMBER_PATTERNS, TRIMMED_CHARACTERS, strip_symbols
from twk.tables.schema.values import ColumnValues, as_text, has_string_type, select_evenly_spaced

_SAMPLE_SIZE = 500
_MAX_VALUES_PER_NUMBER = 10
"""A column in which under one value in this many is a number gives no evidence."""
_MIN_AMBIGUOUS_VALUES = 10
_MIN_SHORT_INTEGERS = 4
"""With `_MIN_AMBIGUOUS_VALUES`, the evidence needed to infer a thousands separator from integers under 1,000."""
_PLAIN_POINT_NUMBER = r"^-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})$"
"""Its point cannot separate thousands. A majority of these spares a column the slower `NUMBER_PATTERNS`."""


class DecimalMark(NamedTuple):
    """The decimal mark of one column.

    Attributes
    ----------
    mark : {".", ","}
        The mark to parse the column with.
    ambiguous_value : str or None
        A value such as 1,234 to report, if `mark` is only an assumption.
    """

    mark: str
    ambiguous_value: str | None = None


class _Evidence(NamedTuple):
    """The mark that a column's values prove, or else one of its ambiguous values."""

    proven_mark: str | None = None
    ambiguous_value: str | None = None


def infer_decimal_marks(columns: Sequence[ColumnValues], default_mark: str | None) -> list[DecimalMark]:
    """Infer each column's decimal mark from its own values, then from the other columns.

    Parameters
    ----------
    columns : sequence of pyarrow.ChunkedArray
        The columns of one table, without unit suffixes.
    default_mark : str or None
        The mark that the file's format suggests, if any.

    Returns
    -------
    list of DecimalMark
        One per column.
    """
    evidence = [_collect_evidence(values) for values in columns]
    proven_marks = {mark for mark, _ in evidence if mark}
    shared_mark = proven_marks.pop() if len(proven_marks) == 1 else None
    marks = []
    for values, (proven_mark, ambiguous_value) in zip(columns, evidence, strict=True):
        if not has_string_type(values):
            marks.append(DecimalMark("."))
        elif proven_mark or shared_mark or ambiguous_value is None:
            marks.append(DecimalMark(proven_mark or shared_mark or "."))
        elif default_mark == "." and "." in ambiguous_value:
            marks.append(DecimalMark("."))
        else:
            mark_in_value = "," if "," in ambiguous_value else "."
            marks.append(DecimalMark(default_mark or mark_in_value, ambiguous_value))
    return marks


def _collect_evidence(values: ColumnValues) -> _Evidence:
    if not has_string_type(values):
        return _Evidence()
    text = as_text(select_evenly_spaced(values, _SAMPLE_SIZE))
    if not contains_any_byte(text, b".,"):
        return _Evidence()
    if 2 * pc.match_substring_regex(text, _PLAIN_POINT_NUMBER).to_numpy().sum() > len(text):
        return _Evidence(".")
    text = pc.utf8_trim(text, TRIMMED_CHARACTERS)
    if remove_digits(text, b".,-eE") or has_byte_at(text, -1, b"-").any():
        text = strip_symbols(text)
    matches_point = pc.match_substring_regex(text, NUMBER_PATTERNS["."]).to_numpy()
    matches_comma = pc.match_substring_regex(text, NUMBER_PATTERNS[","]).to_numpy()
    if (matches_point | matches_comma).sum() < len(text) / _MAX_VALUES_PER_NUMBER:
        return _Evidence()
    if (matches_point != matches_comma).any():
        return _Evidence("." if matches_point.sum() >= matches_comma.sum() else ",")
    ambiguous_values = text.filter(matches_point & pc.match_substring_regex(text, "[.,]").to_numpy()).to_pylist()
    short_integers = pc.unique(text.filter(pc.match_substring_regex(text, "^-?[1-9][0-9]{1,2}$")))
    if (
        len(ambiguous_values) >= _MIN_AMBIGUOUS_VALUES
        and len(short_integers) >= _MIN_SHORT_INTEGERS
        and any(value.endswith("0") for value in ambiguous_values)
    ):
        # A format that writes the decimal 1.230 would write 987.000, not 987, so this mark separates thousands.
        return _Evidence("." if "," in ambiguous_values[0] else ",")
    return _Evidence(ambiguous_value=ambiguous_values[0] if ambiguous_values else None)
