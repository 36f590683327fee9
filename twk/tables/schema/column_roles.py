"""Inference of each column's role from its name and a sample of its values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twk.kernels.arrays import Floats
from twk.tables.schema.number_parsing import MISSING_NUMBER_PATTERN, is_number_text, parse_numbers
from twk.tables.schema.role_evidence import RoleEvidence, TableContext
from twk.tables.schema.role_evidence import is_constant as is_constant
from twk.tables.schema.role_rules import MAX_CATEGORIES as MAX_CATEGORIES
from twk.tables.schema.role_rules import Role as Role
from twk.tables.schema.role_rules import select_role
from twk.tables.schema.spellings import find_symbols
from twk.tables.schema.values import (
    MISSING_TEXT_MARKERS,
    ColumnValues,
    as_text,
    encode_text_categories,
    has_numeric_type,
    has_string_type,
    sample_values,
)
from twk.tables.schema.vectors import detect_vector_size

MAX_CLASSES = 1000
"""Distinct values in a label column."""

_MAX_NORMALIZED_VALUES = 2 * MAX_CLASSES
"""Above this many distinct strings, spellings of one category are not merged before counting."""
_TEXT_SAMPLE_THRESHOLD = 20
"""A column with more sampled values than this, none of them a number, is not parsed."""
_MAX_PLACEHOLDERS = 3
"""Distinct digit-free strings, such as "refused" but not "5+", that may fill up to half of a numeric column."""
_MIN_NUMBERS_PER_INVALID_VALUE = 5


@dataclass(frozen=True)
class Column:
    """The inferred schema of one column.

    Attributes
    ----------
    name : str
        Unique, non-empty name.
    heading : str
        The header text in the file, which may be empty or repeated.
    role : Role
        The inferred purpose.
    reason : str
        A sentence for users that explains `role`.
    is_numeric : bool
        Whether the values are parsed as numbers.
    n_distinct : int
        Number of distinct non-missing values in the table's sample.
    decimal : {".", ","}
        Decimal mark.
    unit : str
        The unit, currency or percent sign on its numbers, such as "kg" or "$", or the empty string.
    missing_markers : tuple of str
        Normalized strings that denote a missing value, if the column is not numeric.
    missing_count : int
        Number of missing values.
    vector_size : int
        Length of each list in a column of lists of numbers, and 0 in any other.
    """

    name: str
    heading: str
    role: Role
    reason: str
    is_numeric: bool
    n_distinct: int
    decimal: str = "."
    unit: str = ""
    missing_markers: tuple[str, ...] = MISSING_TEXT_MARKERS
    missing_count: int = 0
    vector_size: int = 0

    @property
    def is_usable(self) -> bool:
        """Whether the column can be a numeric or categorical feature."""
        return self.is_numeric or self.vector_size > 0 or 0 < self.n_distinct <= MAX_CATEGORIES


def make_column_names(headings: Sequence[str]) -> list[str]:
    """Derive a unique, non-empty name from each heading, collapsing whitespace."""
    normalized_headings = [" ".join(heading.split()) for heading in headings]
    names: dict[str, None] = {}
    for index, name in enumerate(normalized_headings):
        if not name or name in names:
            name = make_unique_name(name or f"column {index + 1}", [*names, *normalized_headings])
        names[name] = None
    return list(names)


def make_unique_name(name: str, existing_names: Iterable[str]) -> str:
    """Return the first of `name`, `name_2`, `name_3`, ... that is not in `existing_names`, ignoring case."""
    existing_keys = {existing.casefold() for existing in existing_names}
    candidate = name
    suffix = 1
    while candidate.casefold() in existing_keys:
        suffix += 1
        candidate = f"{name}_{suffix}"
    return candidate


def infer_column_role(
    name: str,
    heading: str,
    values: ColumnValues,
    numbers: Floats | None,
    decimal: str,
    unit: str,
    context: TableContext,
) -> Column:
    """Infer the role of a column.

    Parameters
    ----------
    name, heading, decimal, unit : str
        Stored in the result; see `Column`.
    values : pyarrow.ChunkedArray
        The column's values in the row sample, without `unit`.
    numbers : ndarray of shape (len(values),) or None
        The result of `parse_if_numeric`.
    context : TableContext
        The table that the column belongs to.

    Returns
    -------
    Column
        Its `missing_count` is 0 until the table's rows are attached.
    """
    if vector_size := detect_vector_size(values):
        reason = f"Each value is a list of {vector_size:,} numbers."
        return Column(name, heading, Role.VECTOR, reason, False, len(values), vector_size=vector_size)
    if numbers is not None:
        numbers = numbers[~np.isnan(numbers)]
    n_distinct = _count_distinct_strings(as_text(values)) if numbers is None else len(np.unique(numbers))
    role, reason = select_role(RoleEvidence(name, heading, values, numbers, n_distinct, context))
    symbols = {} if numbers is None else find_symbols(values, decimal)
    if len(symbols) == 1:
        unit = unit or next(iter(symbols))
    elif symbols and role is Role.NUMBER:
        first_example, second_example, *_ = symbols.values()
        role = Role.MIXED
        reason = f"It mixes values such as “{first_example}” and “{second_example}”, which are not comparable."
    return Column(name, heading, role, reason, numbers is not None, n_distinct, decimal, unit)


def apply_declared_role(column: Column, role: Role | None) -> Column:
    """Give `column` the role that its file declares, unless the inferred role is more specific."""
    if role is None or column.role in (role, Role.LABEL, Role.DATE, Role.EMPTY):
        return column
    if role in (Role.CATEGORY, Role.TEXT) and column.role is not Role.NUMBER:
        return column
    if role is Role.CATEGORY and column.n_distinct > MAX_CATEGORIES:
        role = Role.TEXT
    is_numeric = column.is_numeric and role is Role.ID
    return replace(column, role=role, reason=f"The file declares its type as {role}.", is_numeric=is_numeric)


def mark_na_as_missing(columns: Sequence[Column], data: pa.Table) -> tuple[Column, ...]:
    """Add "NA" to the missing markers of text columns, if a numeric column of `data` also contains it.

    Columns of uppercase codes, such as EMEA and NA, are left unchanged.
    """
    columns_with_na = [
        column
        for column in columns
        if has_string_type(data[column.name])
        and pc.index(pc.ascii_trim_whitespace(data[column.name]), "NA").as_py() >= 0
    ]
    if not any(column.is_numeric for column in columns_with_na):
        return tuple(columns)
    affected_names = {
        column.name
        for column in columns_with_na
        if not column.is_numeric and not "".join(sample_values(data[column.name])).isupper()
    }
    return tuple(_add_na_marker(column) if column.name in affected_names else column for column in columns)


def _add_na_marker(column: Column) -> Column:
    return replace(column, n_distinct=column.n_distinct - 1, missing_markers=(*MISSING_TEXT_MARKERS, "na"))


def parse_if_numeric(values: ColumnValues, decimal: str) -> Floats | None:
    """Return the result of `parse_numbers`, or None if it is not a numeric column."""
    if not has_numeric_type(values):
        if not has_string_type(values):
            return None
        sample = sample_values(values)
        if not any(map(is_number_text, sample)):
            word_count = sum(not MISSING_NUMBER_PATTERN.fullmatch(text) for text in sample)
            if word_count > _TEXT_SAMPLE_THRESHOLD:
                return None
    numbers = parse_numbers(values, decimal)
    is_parsed = ~np.isnan(numbers)
    if has_string_type(values) and not is_parsed.all():
        unparsed = pc.utf8_trim_whitespace(as_text(values.filter(~is_parsed)))
        invalid_counts = {
            item["values"]: item["counts"]
            for item in pc.value_counts(unparsed).to_pylist()
            if not MISSING_NUMBER_PATTERN.fullmatch(item["values"])
        }
        are_placeholders = len(invalid_counts) <= _MAX_PLACEHOLDERS and not re.search(r"\d", "".join(invalid_counts))
        max_invalid_count = is_parsed.sum() / (1 if are_placeholders else _MIN_NUMBERS_PER_INVALID_VALUE)
        if sum(invalid_counts.values()) > max_invalid_count:
            return None
    return numbers if is_parsed.any() else None


def _count_distinct_strings(text: ColumnValues) -> int:
    n_distinct = int(pc.count_distinct(text).as_py())
    if n_distinct > _MAX_NORMALIZED_VALUES:
        return n_distinct
    _, category_names = encode_text_categories(text)
    return len(category_names)
