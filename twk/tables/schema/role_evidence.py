"""The properties of a column's name and values that the role rules test."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twk.kernels.arrays import Floats
from twk.tables.schema.values import ColumnValues, as_text, has_string_type, sample_values

_CONSTANT_TOLERANCE_ULPS = 4
_MIN_SORTED_COUNTER_ROWS = 5
_MIN_SHUFFLED_COUNTER_ROWS = 20
_MAX_COUNTER_RANGE_PER_ROW = 1.2
"""Allows for a row counter from which some rows were deleted."""
_MIN_DATE_FRACTION = 0.8
_MIN_UNIFORM_ROWS = 20
_KOLMOGOROV_CRITICAL_VALUE = 1.95
"""At a significance level of 0.001."""
_MIN_CODE_SPACE_COVERAGE = 0.25
_YEAR_RANGE = (1800, 2100)
_MIN_SURVEY_FIELDS = 3

_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?\d*)?"
_DATE_VALUE = re.compile(
    rf"(?:[a-z]{{3,9}}, )?(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{{4}})|\d{{4}}[-/](?:\d\d|q\d)"
    rf"|\d{{4}}年\d\d?月(?:\d\d?日)?|(?:{_DAY}\.?[- ])?{_MONTH}[- ](?:{_DAY},? )?\d{{2,4}})(?:[ t,]+{_TIME})?|{_TIME}",
    re.IGNORECASE,
)
_LEADING_ZEROS = '^[ \'="]*0[0-9]{2,}"? *$'
SURVEY_FIELD_NAME = re.compile(
    r"(?:start|end|recorded) date|status|ip address|progress|duration in seconds|finished|response id"
    r"|recipient (?:last name|first name|email)|external (?:data )?reference|location (?:latitude|longitude|accuracy)"
    r"|distribution channel|user language|q (?:recaptcha|relevant|ballot|total duration).*"
    r"|(?:respondent|collector) id|submitdate|lastpage|startlanguage|seed|interviewtime"
)
"""The fields that Qualtrics, SurveyMonkey and LimeSurvey add to an export."""
_SURVEY_MARKER_NAME = re.compile(r"duration in seconds|response id|collector id|distribution channel|lastpage")


def normalize_name(name: str) -> str:
    """Split `name` at punctuation and camel-case boundaries into lowercase, space-separated words."""
    spaced_name = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced_name)).lower()


def is_constant(low: float, high: float) -> bool:
    """Return whether `low` and `high` differ by no more than rounding error, as 0.3 and 0.1 + 0.2 do."""
    return bool(high - low <= _CONSTANT_TOLERANCE_ULPS * np.spacing(max(abs(low), abs(high))))


@dataclass(frozen=True)
class TableContext:
    """What a column's role depends on beyond the column itself.

    Attributes
    ----------
    names : sequence of str
        The names of all columns.
    n_rows : int
        The number of rows in the whole table.
    has_header : bool
        Whether the names come from the file.
    """

    names: Sequence[str]
    n_rows: int
    has_header: bool = True

    @cached_property
    def is_survey_export(self) -> bool:
        """Whether several columns have the names of a survey tool's own fields."""
        fields = [words for words in map(normalize_name, self.names) if SURVEY_FIELD_NAME.fullmatch(words)]
        return len(fields) >= _MIN_SURVEY_FIELDS and any(map(_SURVEY_MARKER_NAME.fullmatch, fields))

    @cached_property
    def has_cluster_output(self) -> bool:
        """Whether the table has the columns that an export adds."""
        return any(re.fullmatch(r"second_cluster(?:_\d+)?", name) for name in self.names)


@dataclass(frozen=True, eq=False)
class RoleEvidence:
    """A column's sampled values, with the tests that the role rules apply to them.

    Attributes
    ----------
    name, heading : str
        As in `Column`.
    values : pyarrow.ChunkedArray
        The values, without their unit.
    numbers : ndarray or None
        The values that are numbers, in row order. None for a text column.
    n_distinct : int
        The number of distinct values that are not missing.
    context : TableContext
        The table that the column belongs to.
    """

    name: str
    heading: str
    values: ColumnValues
    numbers: Floats | None
    n_distinct: int
    context: TableContext

    @cached_property
    def words(self) -> str:
        """The result of `normalize_name`."""
        return normalize_name(self.name)

    @cached_property
    def integers(self) -> Floats:
        """The numbers in row order, if all are whole. Otherwise empty."""
        is_whole = self.numbers is not None and bool((self.numbers == np.floor(self.numbers)).all())
        return self.numbers if self.numbers is not None and is_whole else np.empty(0)

    @cached_property
    def digit_count(self) -> int:
        """The number of digits, if all values are positive whole numbers of one length. Otherwise 0."""
        if not self.is_within(1, np.inf):
            return 0
        lengths = {len(str(int(bound))) for bound in (self.integers.min(), self.integers.max())}
        return lengths.pop() if len(lengths) == 1 else 0

    @property
    def is_text(self) -> bool:
        """Whether the column is not numeric."""
        return self.numbers is None

    @property
    def is_first(self) -> bool:
        """Whether it is the first of several columns."""
        return self.name == self.context.names[0] and len(self.context.names) > 1

    @property
    def is_unique(self) -> bool:
        """Whether no value is repeated."""
        return self.n_distinct == len(self.values if self.numbers is None else self.numbers)

    def has_name(self, pattern: re.Pattern[str]) -> bool:
        """Return whether `pattern` matches all of `words`."""
        return pattern.fullmatch(self.words) is not None

    def is_within(self, low: float, high: float) -> bool:
        """Return whether all values are whole numbers from `low` to `high`."""
        return bool(len(self.integers) and low <= self.integers.min() and self.integers.max() <= high)

    def has_one_value(self) -> bool:
        """Return whether all of several rows have the same value."""
        if self.numbers is None:
            return self.n_distinct == 1 and len(self.values) > 1
        return is_constant(float(self.numbers.min()), float(self.numbers.max())) and self.context.n_rows > 1

    def has_leading_zeros(self) -> bool:
        """Return whether some whole number is padded with zeros."""
        if not (len(self.integers) and has_string_type(self.values)):
            return False
        return bool(pc.any(pc.match_substring_regex(self.values, _LEADING_ZEROS)).as_py())

    def has_date_text(self) -> bool:
        """Return whether the column has a temporal type, or mostly text in a date or time format."""
        if not self.is_text:
            return False
        sample = sample_values(as_text(self.values))
        date_count = sum(bool(_DATE_VALUE.fullmatch(value)) for value in sample)
        return pa.types.is_temporal(self.values.type) or date_count > _MIN_DATE_FRACTION * len(sample)

    def has_years(self) -> bool:
        """Return whether all values could be years."""
        return self.is_within(*_YEAR_RANGE)

    def has_packed_dates(self, digit_count: int) -> bool:
        """Return whether all values are valid dates of the form YYYYMM (6 digits) or YYYYMMDD (8 digits)."""
        if self.digit_count != digit_count:
            return False
        years, month_and_day = np.divmod(self.integers, 10 ** (digit_count - 4))
        months, days = np.divmod(month_and_day, 100) if digit_count == 8 else (month_and_day, 1)
        is_valid = (years >= _YEAR_RANGE[0]) & (years <= _YEAR_RANGE[1]) & (months >= 1) & (months <= 12)
        return bool((is_valid & (days >= 1) & (days <= 31)).all())

    def is_row_counter(self) -> bool:
        """Return whether the values are distinct whole numbers that fill most of their range."""
        if not (len(self.integers) and self.is_unique):
            return False
        if np.ptp(self.integers) >= _MAX_COUNTER_RANGE_PER_ROW * self.context.n_rows:
            return False
        is_consecutive = len(self.integers) >= _MIN_SORTED_COUNTER_ROWS and bool((np.diff(self.integers) == 1).all())
        return is_consecutive or len(self.integers) >= _MIN_SHUFFLED_COUNTER_ROWS

    def is_uniform_code(self) -> bool:
        """Return whether the values are spread evenly over much of the numbers of their length, as random IDs are."""
        row_count = len(self.integers)
        if not self.digit_count or row_count < _MIN_UNIFORM_ROWS:
            return False
        offsets = np.sort(self.integers) - self.integers.min()
        if offsets[-1] < _MIN_CODE_SPACE_COVERAGE * 9 * 10.0 ** (self.digit_count - 1):
            return False
        deviation = np.abs(offsets / offsets[-1] - np.linspace(0, 1, row_count)).max()
        return bool(deviation * np.sqrt(row_count) < _KOLMOGOROV_CRITICAL_VALUE)
