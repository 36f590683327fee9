"""The properties of a record and its neighbors that `classify_row` scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise

from twk.tables.detection import totals
from twk.tables.detection.header_candidates import (
    KEY_SUFFIXES,
    KEY_VALUE_FIELD_COUNT,
    FieldType,
    are_units,
    classify_field,
)
from twk.tables.detection.records import Record

COMMENT_PATTERN = r"^(?:#+ |#$|```)"
NEIGHBOR_COUNT = 20
"""Records on each side that a record is compared with."""

_NOTE_SYMBOL = re.compile(r"[*†‡©(\[]")
_NOTE_KEYWORD = re.compile(
    r"(?:(?:data )?sources?|(?:foot)?notes?|quellen?|fuente|fonte|anmerkung(?:en)?|legend|key|注|资料来源|来源"
    r"|(?:last )?(?:updated?|generated|exported|downloaded|extracted|created|printed)(?: on| at| by| from)?)"
    r"(?: ?[:：]|$|(?<= on) |(?<= at) |(?<= by) )",
    re.IGNORECASE,
)
_NUMBERED_NOTE = re.compile(r"[(\[]?(\d{1,2}|[a-z])[.)\]/]? +(?:\S+ ){2}.*")
_SURVEY_SUBHEADER = re.compile(r'\{"ImportId".*|(?:Open-Ended )?Response')
_MIN_PROSE_WORDS = 4
_MAX_SEARCH_LENGTH = 200
_SEPARATOR_LOOKBACK_RECORDS = 6
"""A blank line or a rule separates this many of the following records from the data."""


class Position(Enum):
    """Where a record is, relative to the header and the data."""

    BEFORE_HEADER_SELECTION = auto()
    TOP = auto()
    BELOW_HEADER = auto()
    BODY = auto()
    END = auto()


@dataclass(frozen=True, eq=False)
class RowEvidence:
    """A record in its context. Each public method is one piece of evidence.

    Attributes
    ----------
    record : Record
        A record that is not blank.
    position : Position
        Its position in the file.
    headings : sequence of str
        The header text of each column. All are empty if the file has no header.
    numeric_columns : sequence of int
        Indices of the columns that contain numbers.
    preceding, following : sequence of Record
        The non-blank records before and after it, without the header.
    estimated_row_count : int
        The number of rows in the file, if `preceding` is only the last part of them. Otherwise 0.
    """

    record: Record
    position: Position
    headings: Sequence[str]
    numeric_columns: Sequence[int]
    preceding: Sequence[Record] = ()
    following: Sequence[Record] = ()
    estimated_row_count: int = 0

    @cached_property
    def _values(self) -> list[str]:
        return self.record.non_blank_fields

    @cached_property
    def _text(self) -> str:
        return " ".join(self._values)[:_MAX_SEARCH_LENGTH]

    @cached_property
    def _numeric_types(self) -> list[FieldType]:
        return self._classify_numeric_fields(self.record)

    @cached_property
    def _summary_label(self) -> tuple[int, str] | None:
        return totals.find_summary_label(self.record, self.preceding)

    def has_any_number(self) -> bool:
        """Test for a number in a numeric column."""
        return FieldType.NUMBER in self._numeric_types

    def has_figures(self) -> bool:
        """Test for more numbers than text in the numeric columns."""
        return self._numeric_types.count(FieldType.NUMBER) > self._numeric_types.count(FieldType.TEXT)

    def has_text_in_numeric_column(self) -> bool:
        """Test for text, other than a missing marker, in a numeric column."""
        return FieldType.TEXT in self._numeric_types

    def is_mostly_empty(self) -> bool:
        """Test that at most half of the columns have a value."""
        return len(self._values) <= len(self.headings) / 2

    def has_irregular_length(self) -> bool:
        """Test for a field count that neither the header nor the distant records have."""
        distant_records = self.preceding[: len(self.preceding) // 2][:NEIGHBOR_COUNT]
        return len(self.record.fields) not in {len(self.headings), *(len(other.fields) for other in distant_records)}

    def is_separated(self) -> bool:
        """Test for a blank line between the record and the data, in a file that is not double-spaced."""
        if self.position is Position.TOP:
            return bool(self.following) and _has_gap(self.record, self.following[0])
        gaps = [_has_gap(*pair) for pair in pairwise([*self.preceding[-NEIGHBOR_COUNT:], self.record])]
        lookback_count = _SEPARATOR_LOOKBACK_RECORDS if self.position is Position.END else 1
        return any(gaps[-lookback_count:]) and sum(gaps) <= len(gaps) / 2

    def is_prose(self) -> bool:
        """Test for a value of several words that are not all capitalized, as those of a name are."""
        word_lists = (value[:_MAX_SEARCH_LENGTH].split() for value in self._values)
        return any(len(words) >= _MIN_PROSE_WORDS and any(map(str.islower, words)) for words in word_lists)

    def is_sentence(self) -> bool:
        """Test for prose that ends in a period."""
        return self.is_prose() and self._values[-1].endswith((".", "。"))

    def is_comment(self) -> bool:
        """Test for a comment marker, other than the number sign of a name such as "# 1 Nails"."""
        return not self.has_no_comment_marker() and not re.match(r"# \d+ [A-Z]", self._text)

    def has_no_comment_marker(self) -> bool:
        """Test that the record cannot be a comment."""
        return not re.match(COMMENT_PATTERN, self.record.fields[0])

    def has_note_symbol(self) -> bool:
        """Test for a leading symbol such as an asterisk."""
        return bool(_NOTE_SYMBOL.match(self._text)) or (self._text.startswith("#") and self.is_prose())

    def has_note_keyword(self) -> bool:
        """Test for a leading word such as "Source:"."""
        return bool(_NOTE_KEYWORD.match(self._values[0]))

    def is_key_value(self) -> bool:
        """Test for a key and at most one value, such as "Rows:,150"."""
        return self._values[0].endswith(KEY_SUFFIXES) and len(self._values) <= KEY_VALUE_FIELD_COUNT

    def is_numbered_note(self) -> bool:
        """Test for a marker and prose, in a list that restarts at 1 and therefore does not continue a row counter."""
        if len(self._values) > KEY_VALUE_FIELD_COUNT or not (self.is_prose() and _NUMBERED_NOTE.match(self._text)):
            return False
        first_marker = None
        for record in reversed([*self.preceding[-NEIGHBOR_COUNT:], self.record]):
            values = record.non_blank_fields
            match = _NUMBERED_NOTE.match(" ".join(values)[:_MAX_SEARCH_LENGTH])
            if not match or len(values) > KEY_VALUE_FIELD_COUNT or match[1] == first_marker:
                break
            first_marker = match[1]
        return first_marker in ("1", "a") and len(self.headings) > len(self._values)

    def is_below_note_heading(self) -> bool:
        """Test for a line such as "Notes:" shortly before the record."""
        value_lists = (other.non_blank_fields for other in self.preceding[-NEIGHBOR_COUNT:])
        return any(len(values) == 1 and _NOTE_KEYWORD.match(values[0]) for values in value_lists)

    def has_units(self) -> bool:
        """Test that most values are units or type names."""
        return are_units(self._values)

    def has_only_dashes(self) -> bool:
        """Test for a row of dashes, in a file where dashes do not mark missing values."""
        return set(self._values) == {"-"} and not any("-" in other.fields for other in self.following)

    def has_unique_values(self) -> bool:
        """Test that no following record has any of the values."""
        values = set(self._values)
        return not any(values.intersection(other.non_blank_fields) for other in self.following)

    def has_descriptions(self) -> bool:
        """Test for prose in a numeric column, or for different text in several."""
        texts = {self.record.get_field(index).strip() for index in self.numeric_columns} - {""}
        return len(texts) > 1 or any(len(text.split()) >= _MIN_PROSE_WORDS for text in texts)

    def has_questions(self) -> bool:
        """Test that at least half of the values are questions."""
        return sum(len(value) > 1 and value.endswith(("?", "？")) for value in self._values) >= len(self._values) / 2

    def is_survey_subheader(self) -> bool:
        """Test for the markers in the extra header rows of Qualtrics and SurveyMonkey."""
        markers = {
            value
            for record in (self.record, *self.following[:1])
            for value in record.non_blank_fields
            if _SURVEY_SUBHEADER.fullmatch(value)
        }
        return bool(markers) and not any(markers.intersection(other.fields) for other in self.following[1:])

    def is_repeated_header(self) -> bool:
        """Test that the fields are the column names."""
        names = [heading.strip() for heading in self.headings if heading.strip()]
        return [value.strip("\ufeff") for value in self._values] == names and len(names) + len(self.numeric_columns) > 1

    def is_shaped_like_header(self) -> bool:
        """Test for distinct names, with no number or missing marker, directly above a record with numbers."""
        return (
            self.has_text_in_numeric_column()
            and all(classify_field(value) is FieldType.TEXT for value in self._values)
            and len(set(self._values)) == len(self._values) >= min(len(self.headings), KEY_VALUE_FIELD_COUNT)
            and any(FieldType.NUMBER in map(classify_field, other.fields) for other in self.following[:1])
        )

    def is_section_start(self) -> bool:
        """Test for a blank line before the record, a column name in it, or unlike records on its two sides."""
        if not (self.preceding and self.is_shaped_like_header()):
            return False
        return (
            self.is_separated()
            or not set(self.headings).isdisjoint(self._values)
            or len(self.following[0].fields) == len(self.record.fields) != len(self.preceding[-1].fields)
            or totals.are_ranges_disjoint(self.preceding, self.following, self.numeric_columns)
        )

    def has_summary_label(self) -> bool:
        """Test for a label such as "Total" or "Mean", which may also name a company or a person."""
        return self._summary_label is not None

    def has_subtotal_label(self) -> bool:
        """Test for a label that no record has as its name."""
        return bool(re.match(totals.SUBTOTAL_LABEL_PATTERN, self.record.fields[0]))

    def is_confirmed_summary(self) -> bool:
        """Test that the layout or the values of a final record agree with its summary label."""
        if self._summary_label is None or self.position is not Position.END:
            return False
        label_index, label = self._summary_label
        return (
            self.is_separated()
            or label_index in self.numeric_columns
            or len(self._values) < min(len(other.non_blank_fields) for other in self.preceding[:NEIGHBOR_COUNT])
            or totals.find_summary_label(self.preceding[-1], ()) is not None
            or totals.is_plausible_statistic(self.record, label, self.preceding, self.numeric_columns)
        )

    def has_column_sums(self) -> bool:
        """Test that the numbers are the sums of the preceding records, or of the following ones."""
        return self.has_any_number() and any(
            totals.is_sum_row(self.record, records, self.numeric_columns, self.estimated_row_count)
            for records in (self.preceding, self.following)
        )

    def _classify_numeric_fields(self, record: Record) -> list[FieldType]:
        return [classify_field(record.get_field(index)) for index in self.numeric_columns]


def _has_gap(upper: Record, lower: Record) -> bool:
    return lower.line_number > upper.next_line_number
