"""The `Table` type: unmodified values together with the inferred schema of each column."""

import difflib
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints
from twk.tables.prefetch import map_table_parts
from twk.tables.schema.column_roles import (
    Column,
    Role,
    apply_declared_role,
    infer_column_role,
    make_column_names,
    mark_na_as_missing,
    parse_if_numeric,
)
from twk.tables.schema.decimal_marks import DecimalMark, infer_decimal_marks
from twk.tables.schema.dialect import Dialect
from twk.tables.schema.number_parsing import MAX_COMBINED_ROWS, OPPOSITE_MARK, detect_unit, parse_numbers, strip_unit
from twk.tables.schema.role_evidence import TableContext
from twk.tables.schema.row_sample import RowSample, sample_rows
from twk.tables.schema.spellings import describe_text_values
from twk.tables.schema.values import (
    ColumnValues,
    as_text,
    cast_values,
    count_missing_values,
    encode_text_categories,
    has_string_type,
    sample_values,
)
from twk.tables.schema.vectors import parse_vectors

_MAX_TEXT_NOTES = 8


@dataclass(frozen=True, eq=False)
class Table:
    """An input table and its inferred schema, as returned by `read_table` and `build_table`.

    Attributes
    ----------
    name : str
        The name used in messages, usually the file name.
    data : pyarrow.Table
        The values: strings for a text file, and the source's types for a workbook, Parquet or a DataFrame.
    columns : tuple of Column
        The schema of each column of `data`.
    sample : pyarrow.Table
        The rows that roles and scales are inferred from: all rows, unless the table is large.
    dialect : Dialect
        The format options that the file was read with.
    dialect_overrides : Dialect
        The options that the caller set; its other fields are None.
    sheets : tuple of str
        The worksheet names, for a workbook.
    notes : tuple of str
        Sentences for users on what the reader skipped or assumed.
    """

    name: str
    data: pa.Table
    columns: tuple[Column, ...]
    sample: pa.Table
    dialect: Dialect = field(default_factory=Dialect)
    dialect_overrides: Dialect = field(default_factory=Dialect)
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    _number_cache: dict[str, Floats] = field(default_factory=dict, repr=False)

    @property
    def n_rows(self) -> int:
        """Number of rows in `data`."""
        return len(self.data)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the schema, the dialect and every value, for use as a cache key."""
        hasher = hashlib.sha256(repr((self.columns, self.dialect, self.dialect_overrides)).encode())
        for batch in self.data.to_batches():
            hasher.update(batch.serialize())
        return hasher.hexdigest()

    @cached_property
    def _columns_by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def get_column(self, name: str) -> Column:
        """Look up a column by name.

        Parameters
        ----------
        name : str
            The exact name, or one that matches a single column when case, spaces and underscores are ignored.

        Returns
        -------
        Column
            The column's schema.

        Raises
        ------
        InputError
            If no single column matches.
        """
        if name in self._columns_by_name:
            return self._columns_by_name[name]
        matches = [column for column in self.columns if _make_lookup_key(column.name) == _make_lookup_key(name)]
        if len(matches) == 1:
            return matches[0]
        names = self.data.column_names
        suggestions = difflib.get_close_matches(name, names, n=1)
        hint = f"did you mean “{suggestions[0]}”?" if suggestions else f"it has {format_names(names)}."
        raise InputError(f"{self.name} has no column called “{name}”; {hint}")

    def get_numbers(self, name: str) -> Floats:
        """Return a column as floats, parsing it on first use.

        Parameters
        ----------
        name : str
            Column name; see `get_column`.

        Returns
        -------
        ndarray of shape (n_rows,)
            NaN where a value is missing or not a number. The array is cached and must not be modified.
        """
        column = self.get_column(name)
        if column.name not in self._number_cache:
            values = strip_unit(self.data[column.name], column.unit)
            self._number_cache[column.name] = parse_numbers(values, column.decimal)
        return self._number_cache[column.name]

    def get_vectors(self, name: str) -> Floats:
        """Return a column of lists of numbers as a matrix.

        Parameters
        ----------
        name : str
            Column name; see `get_column`.

        Returns
        -------
        ndarray of shape (n_rows, vector_size)
            A row is NaN if its list is missing, has another length or has a missing element.
        """
        column = self.get_column(name)
        return parse_vectors(self.data[column.name], column.vector_size)

    def encode_categories(self, name: str) -> tuple[Ints, tuple[str, ...]]:
        """Encode a column as categories.

        Parameters
        ----------
        name : str
            Column name; see `get_column`.

        Returns
        -------
        codes : ndarray of shape (n_rows,)
            Index into `names`, or -1 for a missing value.
        names : tuple of str
            Sorted category names.
        """
        column = self.get_column(name)
        if not column.is_numeric:
            return encode_text_categories(self.data[column.name], column.missing_markers)
        # Compare numerically, so that 1 and 1.0 are one category and 10 sorts after 9.
        numbers = self.get_numbers(name)
        is_missing = np.isnan(numbers)
        distinct_numbers = np.unique(numbers[~is_missing])
        codes = np.where(is_missing, -1, np.searchsorted(distinct_numbers, numbers)).astype(np.int32)
        return codes, tuple(f"{number:.15g}" for number in distinct_numbers)

    def to_frame(self, rows: Sequence[int] | Ints | None = None, max_columns: int | None = None) -> pd.DataFrame:
        """Convert rows to a DataFrame of strings.

        Parameters
        ----------
        rows : array-like of int, optional
            Row indices. The default is all rows.
        max_columns : int, optional
            Convert only this many leading columns.

        Returns
        -------
        pandas.DataFrame
            Indexed by row index.
        """
        row_indices = np.arange(self.n_rows) if rows is None else np.asarray(rows, np.int64)
        data = self.data.select(range(self.data.num_columns)[:max_columns])
        text_columns = [as_text(values) for values in data.take(row_indices).columns]
        return pa.table(text_columns, data.column_names).to_pandas().set_axis(row_indices)

    def replace_rows(self, data: pa.Table) -> Self:
        """Return a table with the same schema and different rows.

        Parameters
        ----------
        data : pyarrow.Table
            Rows of the same file, such as one chunk. Columns are matched by position.

        Returns
        -------
        Table
            Its `columns`, including their missing counts, are those of this table.
        """
        return replace(self, data=data.rename_columns(self.data.column_names), _number_cache={})

    def slice_rows(self, start: int, stop: int) -> Self:
        """Like `replace_rows` with the rows from `start` to `stop`, but parse no column again."""
        number_cache = {name: numbers[start:stop] for name, numbers in self._number_cache.copy().items()}
        return replace(self, data=self.data[start:stop], _number_cache=number_cache)


def build_table(frame: pd.DataFrame, name: str = "The table") -> Table:
    """Build a table from a DataFrame.

    Parameters
    ----------
    frame : pandas.DataFrame
        The values. Its index is ignored.
    name : str, default="The table"
        The name used in messages.

    Returns
    -------
    Table
        The values and their inferred schema.
    """
    arrays = []
    for _, series in frame.items():
        try:
            arrays.append(pa.array(series, from_pandas=True))
        except pa.ArrowException, OverflowError:  # Python objects of mixed types.
            arrays.append(pa.array(series.astype("string"), from_pandas=True))
    data = normalize_types(pa.table(arrays, [str(heading) for heading in frame.columns]))
    return attach_rows(infer_schema(name, sample_rows(data), Dialect(), Dialect()), data)


def normalize_types(data: pa.Table) -> pa.Table:
    """Decode dictionaries and pandas periods, and replace the view and float16 types that few kernels support."""
    return pa.table(list(map(_normalize_column, data.columns, data.schema, strict=True)), data.column_names)


def infer_schema(
    name: str,
    sample: RowSample,
    dialect: Dialect,
    dialect_overrides: Dialect,
    declared_roles: Sequence[Role | None] = (),
) -> Table:
    """Infer the name, unit, decimal mark and role of each column from a row sample.

    Parameters
    ----------
    name : str
        The table's name.
    sample : RowSample
        The sample of the whole table.
    dialect : Dialect
        The options that the file was read with. The result's dialect also has the inferred decimal mark.
    dialect_overrides : Dialect
        The options that the caller set.
    declared_roles : sequence of Role or None, optional
        For each column, the role that the file's format declares.

    Returns
    -------
    Table
        The schema of the whole table, with only the sampled rows as `data`.

    Raises
    ------
    InputError
        If the table has no rows or no columns.
    """
    if sample.data.num_columns == 0:
        raise InputError(f"{name} is empty.")
    if sample.n_rows == 0:
        raise InputError(f"{name} has column names but no rows.")
    names = make_column_names(sample.data.column_names)
    headings = names if dialect.header == 0 else sample.data.column_names
    data = sample.data.rename_columns(names)
    if len(data) <= MAX_COMBINED_ROWS:
        data = data.combine_chunks()
    units = [detect_unit(sample_values(values)) if has_string_type(values) else "" for values in data.columns]
    unitless_values = list(map(strip_unit, data.columns, units, strict=True))
    if dialect_overrides.decimal:
        marks = [DecimalMark(dialect_overrides.decimal)] * len(names)
    else:
        marks = infer_decimal_marks(unitless_values, default_mark=None if dialect.delimiter == ";" else ".")

    context = TableContext(names, sample.n_rows, has_header=dialect.header != 0)

    number_cache: dict[str, Floats] = {}

    def infer_column(index: int) -> Column:
        values, decimal = unitless_values[index], marks[index].mark
        numbers = parse_if_numeric(values, decimal)
        if numbers is not None:
            number_cache[names[index]] = numbers
        column = infer_column_role(names[index], headings[index], values, numbers, decimal, units[index], context)
        return apply_declared_role(column, declared_roles[index] if declared_roles else None)

    columns = mark_na_as_missing(map_table_parts(infer_column, range(len(names)), len(data)), data)
    if dialect.header is not None:  # Parquet files and DataFrames have no header line and report no decimal mark.
        has_decimal_comma = any(column.is_numeric and column.decimal == "," for column in columns)
        inferred_mark = "," if has_decimal_comma else "."
        dialect = replace(dialect, decimal=dialect_overrides.decimal or inferred_mark)
    table = Table(name, data, columns, data, dialect, dialect_overrides, _number_cache=number_cache)
    return replace(table, notes=_describe_first_ambiguity(columns, marks) + _describe_spellings(table))


def attach_rows(schema_table: Table, data: pa.Table) -> Table:
    """Return the result of `infer_schema` with all rows of `data`, and with each column's missing values counted."""
    # A sample of every row has already been parsed.
    table = schema_table if schema_table.n_rows == len(data) else schema_table.replace_rows(data)

    def with_missing_count(column: Column) -> Column:
        if column.is_numeric:
            missing_count = int(np.count_nonzero(np.isnan(table.get_numbers(column.name))))
        elif column.vector_size:
            missing_count = int(np.isnan(table.get_vectors(column.name)[:, 0]).sum())
        else:
            missing_count = count_missing_values(table.data[column.name], column.missing_markers)
        return replace(column, missing_count=missing_count)

    return replace(table, columns=tuple(map_table_parts(with_missing_count, table.columns, table.n_rows)))


def format_names(names: Sequence[str], max_count: int = 8) -> str:
    """Join the first `max_count` names with commas, and append the number of omitted ones."""
    suffix = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return ", ".join(names[:max_count]) + suffix


def _normalize_column(values: ColumnValues, column_field: pa.Field) -> ColumnValues:
    metadata = column_field.metadata or {}
    if isinstance(values.type, pa.ExtensionType) and values.type.extension_name == "pandas.period":
        return _convert_periods(values.cast(pa.int64()), values.type.freq)
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":  # pandas has not registered the type.
        return _convert_periods(values, json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return cast_values(values, _normalize_type(values.type))


def _convert_periods(ordinals: ColumnValues, frequency: str) -> ColumnValues:
    """Return the start of each pandas period."""
    periods = pd.PeriodIndex.from_ordinals(ordinals.fill_null(pd.NaT.value).to_numpy(), freq=frequency)
    return pa.chunked_array([pa.array(periods.to_timestamp(), from_pandas=True)])


def _normalize_type(data_type: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(data_type):
        return _normalize_type(data_type.value_type)
    if data_type == pa.string_view():
        return pa.string()
    if data_type == pa.binary_view():
        return pa.binary()
    if isinstance(data_type, pa.ListType | pa.LargeListType):
        create_list_type = pa.list_ if pa.types.is_list(data_type) else pa.large_list
        return create_list_type(data_type.value_field.with_type(_normalize_type(data_type.value_type)))
    if pa.types.is_struct(data_type):
        return pa.struct([child.with_type(_normalize_type(child.type)) for child in data_type])
    if data_type == pa.float16():
        return pa.float32()
    return data_type


def _describe_first_ambiguity(columns: Sequence[Column], marks: Sequence[DecimalMark]) -> tuple[str, ...]:
    for column, (mark, ambiguous_value) in zip(columns, marks, strict=True):
        if ambiguous_value and column.is_numeric:
            parsed_value = ambiguous_value.replace(OPPOSITE_MARK[mark], "").replace(",", ".")
            return (
                f"“{ambiguous_value}” in “{column.name}” can be read two ways, and was taken as {parsed_value}; "
                "set the decimal mark to change that.",
            )
    return ()


def _describe_spellings(table: Table) -> tuple[str, ...]:
    mixed_notes = [
        f"“{column.name}” is not clustered on by default. {column.reason}"
        for column in table.columns
        if column.role is Role.MIXED
    ]
    text_notes = (
        note
        for column in table.columns
        if column.role is Role.NUMBER
        for note in describe_text_values(column.name, table.data[column.name], table.get_numbers(column.name))
    )
    return (*mixed_notes, *islice(text_notes, _MAX_TEXT_NOTES))


def _make_lookup_key(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())
