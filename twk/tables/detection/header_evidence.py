"""The properties of a file's first records that `select_header_row` scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

from twk.tables.detection.header_candidates import KEY_VALUE_FIELD_COUNT, FieldType, HeaderCandidates, are_units
from twk.tables.detection.row_evidence import Position
from twk.tables.schema.number_parsing import MISSING_NUMBER_PATTERN, is_number_text

_MAX_KEY_VALUE_PREAMBLE_ROWS = 12
"""In a two-column file, a header is not searched for below this many rows that resemble data."""
_DESCRIPTION = re.compile(r"\w ?[?？]$|(?:\S++ ){3}\S")
"""A question, or at least four words."""


@dataclass(frozen=True, eq=False)
class HeaderEvidence:
    """A record that may hold the column names. Each public method is one piece of evidence.

    Attributes
    ----------
    candidates : HeaderCandidates
        The first records of the file.
    row : int
        The record's index in `candidates`.
    earlier_rows : sequence of int
        The indices of the preceding records that were classified as column names.
    """

    position: ClassVar[Position] = Position.BEFORE_HEADER_SELECTION
    candidates: HeaderCandidates
    row: int
    earlier_rows: Sequence[int]

    def is_first_full_text_row(self) -> bool:
        """Test for the first record with the typical number of values, in a table with no numeric column."""
        candidates = self.candidates
        if candidates.numeric_columns or self.earlier_rows:
            return False
        return candidates.count_non_blank(self.row) >= candidates.median_non_blank_count

    def is_text_above_data(self) -> bool:
        """Test for non-numeric names above the first data row of a table with a numeric column."""
        candidates = self.candidates
        is_above_data = bool(candidates.numeric_columns) and self.row < candidates.first_data_row
        return is_above_data and candidates.is_text_header(self.row)

    def is_numeric_header(self) -> bool:
        """Test for names such as years, at the start of the data, unless the preceding record has such names too."""
        candidates = self.candidates
        rows = range(max(0, candidates.first_data_row - 1), min(self.row, candidates.first_data_row) + 1)
        matches = (row for row in rows if candidates.has_numbers(row) and candidates.is_numeric_header(row))
        return self.row in rows and next(matches, None) == self.row

    def is_below_metadata(self) -> bool:
        """Test for names below export metadata, such as "Rows,150", that resembles data."""
        candidates, row = self.candidates, self.row
        non_blank_count = candidates.count_non_blank(row)
        if (
            not candidates.first_data_row < row < len(candidates.records) - 1
            or candidates.count_type(row, FieldType.TEXT) != len(candidates.numeric_columns)
            or non_blank_count < candidates.median_non_blank_count
            or not candidates.is_data(row + 1)
        ):
            return False
        if all(candidates.count_non_blank(earlier_row) < non_blank_count for earlier_row in range(row)):
            return True
        return (
            candidates.median_non_blank_count <= KEY_VALUE_FIELD_COUNT
            and row < _MAX_KEY_VALUE_PREAMBLE_ROWS
            and candidates.records[row].line_number > candidates.records[row - 1].line_number + 1
            and all(self._values != candidates.get_values(earlier_row) for earlier_row in self.earlier_rows)
        )

    def has_enough_fields(self) -> bool:
        """Test for a field for each column, except possibly an index."""
        return len(self.candidates.records[self.row].fields) >= self.candidates.column_count - 1

    def is_unit_row(self) -> bool:
        """Test for units or type names directly below other names."""
        return self._is_directly_below_names() and are_units(self._values)

    def is_description_row(self) -> bool:
        """Test for a question or prose directly below other names."""
        return self._is_directly_below_names() and any(map(_DESCRIPTION.search, self._values))

    def has_numeric_word(self) -> bool:
        """Test for a number among the words, as in a title with a year."""
        return any(map(is_number_text, " ".join(self._values).split()))

    def is_in_later_block(self, other: HeaderEvidence) -> bool:
        """Test that the record is below `other`, and that a line without names separates them."""
        rows = [row for row in (*self.earlier_rows, self.row) if row >= other.row]
        return not all(self.candidates.are_adjacent(*pair) for pair in pairwise(rows))

    def has_fewer_blanks(self, other: HeaderEvidence) -> bool:
        """Test that fewer numeric columns lack a name than in `other`."""
        return self._count_blanks() < other._count_blanks()

    def has_more_distinct_names(self, other: HeaderEvidence) -> bool:
        """Test that more columns have a name of their own than in `other`."""
        return self._count_distinct_names() > other._count_distinct_names()

    def has_preferred_position(self, other: HeaderEvidence) -> bool:
        """Test that the record is above `other`; in a narrow file, where a title resembles names, below it."""
        return (self.row < other.row) == (self.candidates.column_count > KEY_VALUE_FIELD_COUNT)

    @property
    def _values(self) -> list[str]:
        return self.candidates.get_values(self.row)

    def _is_directly_below_names(self) -> bool:
        return bool(self.earlier_rows) and self.candidates.are_adjacent(self.earlier_rows[-1], self.row)

    def _count_blanks(self) -> int:
        return self.candidates.count_type(self.row, FieldType.BLANK)

    def _count_distinct_names(self) -> int:
        names = {value for value in self._values if not MISSING_NUMBER_PATTERN.fullmatch(value) or value.isalpha()}
        return min(len(names), self.candidates.column_count)
