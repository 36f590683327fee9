"""Checks that another table can be read as the one that a preprocessor was fitted on."""

from collections.abc import Sequence
from dataclasses import replace

from twk.errors import InputError
from twk.tables.preprocessing.features import Feature, NumericFeature, SphereFeature, VectorFeature
from twk.tables.schema.decimal_marks import infer_decimal_marks
from twk.tables.schema.number_parsing import MISSING_NUMBER_PATTERN, strip_unit
from twk.tables.schema.role_rules import Role
from twk.tables.schema.table import Table
from twk.tables.schema.values import sample_values


def validate_columns(table: Table, feature: Feature) -> None:
    """Raise `InputError` if `table` lacks a column of `feature`, or has another type or unit in it."""
    for column in map(table.get_column, feature.columns):
        location = f"“{column.name}” in {table.name}"
        if isinstance(feature, NumericFeature | SphereFeature) and not column.is_numeric:
            if not all(map(MISSING_NUMBER_PATTERN.fullmatch, sample_values(table.data[column.name]))):
                raise InputError(f"{location} should hold numbers, but it holds text.")
        elif isinstance(feature, NumericFeature) and feature.unit and column.unit not in ("", feature.unit):
            raise InputError(f"{location} is in {column.unit}, but the model was fitted on {feature.unit}; convert it.")
        elif isinstance(feature, NumericFeature) and feature.unit and column.role is Role.MIXED:
            raise InputError(f"{location} has several units, but the model was fitted on {feature.unit}; convert it.")
        elif isinstance(feature, VectorFeature) and column.vector_size != feature.size:
            raise InputError(f"{location} should hold lists of {feature.size:,} numbers.")


def apply_decimal_marks(table: Table, features: Sequence[Feature]) -> Table:
    """Give a column the decimal mark of its feature, unless the caller set a mark or the table's values prove one."""
    fitted_marks = {
        column.name: feature.decimal
        for feature in features
        if isinstance(feature, NumericFeature)
        and feature.decimal not in (None, (column := table.get_column(feature.column)).decimal)
    }
    if not fitted_marks or table.dialect_overrides.decimal:
        return table
    unitless_values = [strip_unit(table.sample[column.name], column.unit) for column in table.columns]
    inferred_marks = infer_decimal_marks(unitless_values, default_mark=None)
    columns = list(table.columns)
    settled_values = []
    for index, (column, (_, ambiguous_value)) in enumerate(zip(table.columns, inferred_marks, strict=True)):
        if ambiguous_value and column.name in fitted_marks:
            columns[index] = replace(column, decimal=fitted_marks[column.name])
            settled_values.append((ambiguous_value, fitted_marks[column.name]))
    if not settled_values:
        return table
    # The reader's note on an ambiguous value starts with that value, and no longer holds.
    notes = [note for note in table.notes if not note.startswith(tuple(f"“{value}”" for value, _ in settled_values))]
    value, mark = settled_values[0]
    notes.append(f"“{value}” can be read two ways, and was read with the model's decimal mark, “{mark}”.")
    dialect = replace(table.dialect, decimal=table.dialect.decimal and mark)
    return replace(table.replace_rows(table.data), columns=tuple(columns), dialect=dialect, notes=tuple(notes))
