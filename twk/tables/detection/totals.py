"""Comparison of a record's label and numbers with the statistics of other records."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from twk.kernels.arrays import Floats
from twk.tables.detection.header_candidates import FieldType, classify_field
from twk.tables.detection.records import Record
from twk.tables.schema.number_parsing import parse_numbers

SUBTOTAL_LABEL_PATTERN = r"(?i)^\s*(?:sub[- ]?total|zwischensumme|小计):?\s*$"
SUM_RELATIVE_TOLERANCE = 1e-3
"""Allows for addends that were rounded after they were summed."""

_SUM_LABEL = r"(?:grand |sub[- ]?)?totals?|totale|totaal|sum|summe|gesamt(?:summe)?|итого|合计|总计|小计|合計"
_SUMMARY_LABEL = re.compile(
    rf"(?:{_SUM_LABEL}|mean|average|avg|median|min|max|count|std|sd|mittelwert|moyenne|平均值?)\.?:?(?: ?\(.*\))?"
    r"|(?:grand )?total (?:all|for|of|général|general|rows|records)\b.*",
    re.IGNORECASE,
)
_MAX_VERIFIED_COLUMNS = 10
_MIN_COMPARED_ROWS = 5
_MIN_SUMMED_COLUMNS = 2
_MIN_ROWS_FOR_ONE_COLUMN = 10
"""With this many addends, a match in a table's only numeric column is not a coincidence."""
_EXTRAPOLATED_SUM_TOLERANCE = 0.25
_STATISTIC_TOLERANCE_DIVISOR = 10
"""A mean, median or count must match to within the column's standard deviation divided by this."""


def find_summary_label(record: Record, preceding: Sequence[Record]) -> tuple[int, str] | None:
    """Return the index and text of the record's only label, if it names a statistic and no earlier record has it."""
    labels = {
        index: field.strip() for index, field in enumerate(record.fields) if classify_field(field) is FieldType.TEXT
    }
    if len(set(labels.values())) != 1:
        return None
    index, label = next(iter(labels.items()))
    is_summary = _SUMMARY_LABEL.fullmatch(label) and not any(other.get_field(index) == label for other in preceding)
    return (index, label) if is_summary else None


def is_plausible_statistic(
    record: Record, label: str, others: Sequence[Record], numeric_columns: Sequence[int]
) -> bool:
    """Return whether the numbers of `record` are plausible as the statistic `label` of `others`."""
    columns = _parse_columns(record, others, numeric_columns)
    if re.match(rf"(?:{_SUM_LABEL})\b", label, re.IGNORECASE):
        return any(abs(value) > np.abs(column).max() for value, column in columns)
    return all(
        np.abs(np.array([column.mean(), np.median(column), len(column)]) - value).min()
        <= column.std() / _STATISTIC_TOLERANCE_DIVISOR
        for value, column in columns
    )


def is_sum_row(
    record: Record, others: Sequence[Record], numeric_columns: Sequence[int], estimated_row_count: int
) -> bool:
    """Return whether `record` holds the sums of `others` in at least half of its numeric columns.

    The other columns may be IDs or rates. If `estimated_row_count` is not 0, `others` is a part of that many rows,
    and its sums are extrapolated.
    """
    if len(others) < _MIN_COMPARED_ROWS:
        return False
    scale = estimated_row_count / len(others) or 1
    tolerance = _EXTRAPOLATED_SUM_TOLERANCE if estimated_row_count else SUM_RELATIVE_TOLERANCE
    columns = _parse_columns(record, others, numeric_columns)
    match_count = sum(
        bool(abs(value) > np.abs(column).max() and abs(value - scale * column.sum()) <= tolerance * abs(value))
        for value, column in columns
    )
    is_one_column_enough = len(columns) == 1 and len(others) >= _MIN_ROWS_FOR_ONE_COLUMN and not estimated_row_count
    return match_count >= max(1 if is_one_column_enough else _MIN_SUMMED_COLUMNS, len(columns) / 2)


def are_ranges_disjoint(upper: Sequence[Record], lower: Sequence[Record], numeric_columns: Sequence[int]) -> bool:
    """Return whether the values of `upper` and `lower` have no overlap in any of several numeric columns."""
    if min(len(upper), len(lower)) < _MIN_COMPARED_ROWS or len(numeric_columns) < _MIN_SUMMED_COLUMNS:
        return False
    for index in numeric_columns[:_MAX_VERIFIED_COLUMNS]:
        first, second = (
            numbers[~np.isnan(numbers)] for numbers in (_parse_column(upper, index), _parse_column(lower, index))
        )
        if len(first) and len(second) and first.min() <= second.max() and second.min() <= first.max():
            return False
    return True


def _parse_column(records: Sequence[Record], column_index: int) -> Floats:
    return parse_numbers(pa.chunked_array([[record.get_field(column_index) for record in records]], pa.string()))


def _parse_columns(
    record: Record, others: Sequence[Record], numeric_columns: Sequence[int]
) -> list[tuple[float, Floats]]:
    """Return the number in `record` and those in `others`, for each verified column that has both."""
    columns = []
    for index in numeric_columns[:_MAX_VERIFIED_COLUMNS]:
        numbers = _parse_column([*others, record], index)
        other_numbers = numbers[:-1][~np.isnan(numbers[:-1])]
        if len(other_numbers) and not np.isnan(numbers[-1]):
            columns.append((numbers[-1], other_numbers))
    return columns
