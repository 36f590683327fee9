"""Classification of a file's first records as data, column names, units or metadata."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from twk.tables.detection.records import Record, infer_field_count
from twk.tables.schema.number_parsing import MISSING_NUMBER_PATTERN, is_number_text

KEY_SUFFIXES = (":", "：")
"""Endings of the key in a metadata row such as "Rows:,150"."""
KEY_VALUE_FIELD_COUNT = 2

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-–%‰°$€£¥]|°.|.*[²³/].*|(?:in )?(?:[kcmnµμ]?(?:m|g|s|l|pa|hz|w|wh|j|mol)|mmhg|ppm|bpm|bar|deg.?|min"
    r"|sec|ft|lbs?|oz|mph|usd|eur|gbp|pcs|pct|percent|count|units?|(?:year|month|day|hour|second|point)s?|yrs?"
    r"|string|text|int(?:eger)?|float|double|number|numeric|continuous|discrete|元|岁|年|米|厘米|千克|公斤)",
    re.IGNORECASE,
)
_INDEX_HEADING = re.compile(r"(?:\w+[ _])?(?:id|name)|sample|label|class|date|country|region|wavelength", re.IGNORECASE)
"""A first field that identifies a row of numbers as the header."""

_COMPARISON_WINDOW_ROWS = 20
"""A numeric header candidate is compared with the following rows in a window of this size."""
_HEADER_YEARS = range(1900, 2101)
_DATA_YEARS = range(1800, 2201)
_MIN_SEQUENCE_LENGTH = 5
"""An arithmetic sequence of this length may be a header, whatever its start and step."""
_MIN_UNAMBIGUOUS_SEQUENCE_LENGTH = 8
_MIN_COMPARED_COLUMNS = 3
_MIN_COMPARED_ROWS = 5


class FieldType(Enum):
    """The lexical class of a field."""

    BLANK = auto()
    NUMBER = auto()
    MISSING_MARKER = auto()
    TEXT = auto()


class HeaderCandidates:
    """The first non-blank records of a file, and the type of each field.

    Each method's `row` is an index into `records`.

    Parameters
    ----------
    records : sequence of Record
        At least one record.

    Attributes
    ----------
    field_types : list of list of FieldType
        The types of each record's fields, padded with `BLANK` to `column_count`.
    column_count : int
        The typical number of fields in a data row.
    numeric_columns : tuple of int
        Indices of the columns that contain more numbers than text.
    median_non_blank_count : int
        The median number of non-blank fields in a data row.
    first_data_row : int
        The index of the first record that resembles data, or the number of records if there is none.
    """

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        field_types = [[classify_field(field) for field in fields] for _, fields in records]
        # The first third of the records may be a preamble. Of two records, the first may be the header.
        body_start = len(records) // 3 if len(records) > 2 else len(records) - 1
        body_rows = range(body_start, len(records))
        self.column_count = infer_field_count(
            [(len(field_types[row]), field_types[row].count(FieldType.NUMBER)) for row in body_rows]
        )
        regular_rows = [row for row in body_rows if len(field_types[row]) == self.column_count]
        self.field_types = [types + [FieldType.BLANK] * (self.column_count - len(types)) for types in field_types]
        type_counts = [Counter(field_types[row][column] for row in regular_rows) for column in range(self.column_count)]
        self.numeric_columns = tuple(
            column for column, counts in enumerate(type_counts) if counts[FieldType.NUMBER] > counts[FieldType.TEXT]
        )
        self.median_non_blank_count = sorted(map(self.count_non_blank, regular_rows))[len(regular_rows) // 2]
        self.first_data_row = next(filter(self.is_data, range(len(records))), len(records))

    def are_adjacent(self, upper_row: int, lower_row: int) -> bool:
        """Return whether `lower_row` starts on the line after the end of `upper_row`."""
        return self.records[upper_row].next_line_number == self.records[lower_row].line_number

    def count_non_blank(self, row: int) -> int:
        """Count the non-blank fields of `row`."""
        return len(self.field_types[row]) - self.field_types[row].count(FieldType.BLANK)

    def count_type(self, row: int, field_type: FieldType) -> int:
        """Count the fields of `row` that have `field_type`, in the numeric columns only."""
        return sum(self.field_types[row][column] is field_type for column in self.numeric_columns)

    def get_values(self, row: int) -> list[str]:
        """Return the stripped, non-blank fields of `row`."""
        return self.records[row].non_blank_fields

    def is_metadata(self, row: int) -> bool:
        """Return whether `row` is a key and value, such as "Rows:,150", or a comment that is not a header."""
        values = self.get_values(row)
        if values[0].endswith(KEY_SUFFIXES):
            are_all_keys = all(value.endswith(KEY_SUFFIXES) for value in values)
            return not are_all_keys or len(values) < self.median_non_blank_count
        if not values[0].startswith(("# ", "//")):
            return False
        return len(values) != self.column_count or self.count_type(row, FieldType.NUMBER) > 0

    def has_numbers(self, row: int) -> bool:
        """Return whether `row` has more numbers than text in the numeric columns, and is not metadata."""
        is_numeric = self.count_type(row, FieldType.NUMBER) > self.count_type(row, FieldType.TEXT)
        return is_numeric and not self.is_metadata(row)

    def is_data(self, row: int) -> bool:
        """Return whether `row` has numbers, and has the typical number of values or more than a key and value."""
        threshold = min(KEY_VALUE_FIELD_COUNT, self.median_non_blank_count - 1)
        return self.has_numbers(row) and self.count_non_blank(row) > threshold

    def is_text_header(self, row: int) -> bool:
        """Return whether `row` could be a header of non-numeric names."""
        non_blank_count = self.count_non_blank(row)
        threshold = self.median_non_blank_count / 2
        if self.column_count > KEY_VALUE_FIELD_COUNT and non_blank_count > 1:
            threshold -= 1
        if self.column_count > 1 and non_blank_count == self.column_count - 1 and self._is_index_name_omitted(row):
            threshold = 0
        if self.has_numbers(row) or non_blank_count <= threshold or self.is_metadata(row):
            return False
        # A one-letter name such as `N` is classified as a missing marker.
        has_one_letter_name = any(value.isalpha() and len(value) == 1 for value in self.get_values(row))
        return self.count_type(row, FieldType.TEXT) > 0 or has_one_letter_name

    def is_numeric_header(self, row: int) -> bool:
        """Return whether `row` is a sequence such as 0, 1, 2 or 2019, 2020, 2021, unlike the rows that follow it."""
        following_records = self.records[row + 1 :]
        first_field = self.records[row].fields[0]
        if (
            following_records
            and _INDEX_HEADING.fullmatch(first_field.strip())
            and all(fields[0] != first_field for _, fields in following_records)
        ):
            return True
        integers = self._parse_integers(row)
        window_stop = min(row + _COMPARISON_WINDOW_ROWS, len(self.records))
        following_rows = [self._parse_integers(other_row) for other_row in range(row + 1, window_stop)]
        differences = {current - previous for previous, current in pairwise(integers)}
        if not following_rows or not differences or 0 in differences:
            return False
        if all(integer in _HEADER_YEARS for integer in integers):
            return not any(other[0] in _DATA_YEARS for other in following_rows if other)
        # Integers above integers may be data, unless the row is long, incomplete or less than every following row.
        differs_from_data = (
            not any(following_rows)
            or len(integers) >= _MIN_UNAMBIGUOUS_SEQUENCE_LENGTH
            or self.count_type(row, FieldType.NUMBER) < len(self.numeric_columns)
            or _is_columnwise_minimum(integers, following_rows)
        )
        is_long_sequence = len(differences) == 1 and len(integers) >= _MIN_SEQUENCE_LENGTH
        is_counter = differences == {1} and (integers[0] == 0 or self.count_type(row, FieldType.TEXT) > 0)
        return differs_from_data and (is_counter or is_long_sequence)

    def _is_index_name_omitted(self, row: int) -> bool:
        """pandas leaves the first name empty, and R omits it above row names or the numbers from 1."""
        if row > 0 or len(self.records[row].fields) != self.column_count - 1:
            return self.field_types[row][0] is FieldType.BLANK
        first_fields = [fields[0] for _, fields in self.records[1:]]
        are_row_names = 0 not in self.numeric_columns and len(set(first_fields)) == len(first_fields)
        return are_row_names or first_fields == [str(number) for number in range(1, len(self.records))]

    def _parse_integers(self, row: int) -> list[int]:
        """Return the numbers in the numeric columns of `row` if all are short unsigned integers, else []."""
        fields = [
            self.records[row].fields[column].strip()
            for column in self.numeric_columns
            if self.field_types[row][column] is FieldType.NUMBER
        ]
        if all(re.fullmatch("[0-9]{1,6}", field) for field in fields):
            return [int(field) for field in fields]
        return []


def _is_columnwise_minimum(integers: list[int], other_rows: list[list[int]]) -> bool:
    if len(integers) < _MIN_COMPARED_COLUMNS or len(other_rows) < _MIN_COMPARED_ROWS:
        return False
    if any(len(other) != len(integers) for other in other_rows):
        return False
    return all(integer < min(column) for integer, *column in zip(integers, *other_rows, strict=True))


def are_units(values: Sequence[str]) -> bool:
    """Return whether the majority of `values` are units or type names."""
    return sum(bool(_UNIT.fullmatch(value)) for value in values) > len(values) / 2


def classify_field(field: str) -> FieldType:
    """Return the lexical class of `field`."""
    text = field.strip()
    if not text:
        return FieldType.BLANK
    if is_number_text(text):
        return FieldType.NUMBER
    return FieldType.MISSING_MARKER if MISSING_NUMBER_PATTERN.fullmatch(text) else FieldType.TEXT
