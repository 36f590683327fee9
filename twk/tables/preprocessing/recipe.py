"""Preprocessing options."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

from twk.errors import InputError
from twk.tables.preprocessing.features import format_code
from twk.tables.preprocessing.scaling import SCALINGS
from twk.tables.schema.column_roles import MAX_CATEGORIES, MAX_CLASSES, Column, Role
from twk.tables.schema.table import Table, format_names

MISSING_STRATEGIES = {
    "fill": "A row is assigned on the columns that it has. With a scaling other than auto, a missing value gets the "
    "column's median, or its commonest category.",
    "drop": "A row with a missing value is left out. It stays in the export, without a cluster.",
}
"""The help text for each value of `Recipe.missing`."""

TRANSFORMS = {
    "linear": "Numbers are measured in standard deviations.",
    "log": "Logarithms are measured in standard deviations, so that ratios count. It suits skewed amounts.",
    "shared": "All columns with this transform are divided by one number. It suits columns in one unit.",
    "none": "Numbers stay as they are.",
    "ordered": "Values are steps on a scale, such as ratings.",
    "categories": "All different values are equally far apart.",
}
"""The help text for each value of `Recipe.transforms`."""
MAX_WEIGHT = 1000

_MAX_COLUMNS_IN_MESSAGE = 5


@dataclass(frozen=True)
class Recipe:
    """The options that determine how a table is preprocessed.

    Attributes
    ----------
    columns : tuple of str
        The columns to cluster on.
    label : str or None, default=None
        The column of ground-truth classes. It is used only for scoring.
    scaling : {"standard", "auto", "none", "range", "robust", "log"}, default="standard"
        The scaling of numeric columns. "auto", which `default_recipe` selects, decides for each column.
    missing : {"fill", "drop"}, default="fill"
        Whether to impute missing values or to drop their rows.
    as_categories : tuple of str, default=()
        The members of `columns` to encode as categories, at a weight of 1 unless `weights` has another.
    transforms : mapping of str to str, optional
        For a column, the key of `TRANSFORMS` that replaces the choice of `scaling`.
    weights : mapping of str to float, optional
        For a column, the factor by which its features are multiplied. 0 omits the column.
    missing_codes : mapping of str to tuple of float, optional
        For a column, the numbers that denote a missing value. An empty tuple turns off their detection.
    """

    columns: tuple[str, ...]
    label: str | None = None
    scaling: str = "standard"
    missing: str = "fill"
    as_categories: tuple[str, ...] = ()
    transforms: Mapping[str, str] = frozendict()
    weights: Mapping[str, float] = frozendict()
    missing_codes: Mapping[str, tuple[float, ...]] = frozendict()

    def __post_init__(self) -> None:
        # Immutable and sorted, so that equal recipes have one hash and one cache key.
        for field_name in ("transforms", "weights", "missing_codes"):
            object.__setattr__(self, field_name, frozendict(sorted(getattr(self, field_name).items())))

    def resolve_names(self, table: Table) -> Self:
        """Return the recipe with each column name as `table` spells it; see `Table.get_column`."""

        def resolve_keys[T](overrides: Mapping[str, T]) -> dict[str, T]:
            return {table.get_column(name).name: value for name, value in overrides.items()}

        return replace(
            self,
            columns=tuple(resolve_keys(dict.fromkeys(self.columns))),
            as_categories=tuple(resolve_keys(dict.fromkeys(self.as_categories))),
            transforms=resolve_keys(self.transforms),
            weights=resolve_keys(self.weights),
            missing_codes=resolve_keys(self.missing_codes),
        )

    def select_columns(self, names: Sequence[str]) -> Self:
        """Return the recipe with `names` as its columns, without the options of any other column."""
        kept_names = set(names)

        def filter_keys[T](overrides: Mapping[str, T]) -> dict[str, T]:
            return {name: value for name, value in overrides.items() if name in kept_names}

        return replace(
            self,
            columns=tuple(names),
            as_categories=tuple(name for name in self.as_categories if name in kept_names),
            transforms=filter_keys(self.transforms),
            weights=filter_keys(self.weights),
            missing_codes=filter_keys(self.missing_codes),
        )

    def format_override_flags(self) -> list[tuple[str, str]]:
        """Return the flags of `twk cluster`, with their values, for `transforms`, `weights` and `missing_codes`."""
        return [
            *(("--transform", f"{name}={transform}") for name, transform in self.transforms.items()),
            *(("--weight", f"{name}={weight}") for name, weight in self.weights.items()),
            *(
                ("--missing-code", f"{name}={','.join(map(format_code, codes))}")
                for name, codes in self.missing_codes.items()
            ),
        ]


def default_recipe(table: Table, scaling: str = "auto") -> Recipe:
    """Select the default columns and label of a table.

    Parameters
    ----------
    table : Table
        The table to preprocess.
    scaling : str, default="auto"
        A key of `SCALINGS`.

    Returns
    -------
    Recipe
        It clusters on the columns of numbers and, if `scaling` is "auto", on those of categories and vectors. It
        scores against the first label column.
    """
    if len(table.columns) == 1 and table.columns[0].is_numeric and table.columns[0].role is not Role.MIXED:
        return Recipe((table.columns[0].name,), scaling=scaling)
    roles = (Role.NUMBER, Role.CATEGORY, Role.VECTOR) if scaling == "auto" else (Role.NUMBER,)
    names = tuple(column.name for column in table.columns if column.role in roles)
    label_names = (
        column.name for column in table.columns if column.role is Role.LABEL and column.n_distinct <= MAX_CLASSES
    )
    return Recipe(names, next(label_names, None), scaling)


def complete_recipe(table: Table, options: Recipe, excluded: Collection[str] = ()) -> Recipe:
    """Add the defaults of a table to the options that a user gave.

    Parameters
    ----------
    table : Table
        The table to preprocess.
    options : Recipe
        Empty `columns` and a `label` of None stand for those of `default_recipe`.
    excluded : collection of str, default=()
        Columns to omit.

    Returns
    -------
    Recipe
        With resolved names. Its columns include each that `options` gives a transform, weight or missing code.
    """
    options = options.resolve_names(table)
    default = default_recipe(table, options.scaling)
    label = table.get_column(options.label).name if options.label else None
    names = options.columns or tuple(name for name in default.columns if name != label)
    names += (*options.as_categories, *options.transforms, *options.weights, *options.missing_codes)
    excluded_names = {table.get_column(name).name for name in excluded}
    names = tuple(name for name in dict.fromkeys(names) if name not in excluded_names)
    return replace(options.select_columns(names), label=label or (None if default.label in names else default.label))


def list_transforms(column: Column) -> tuple[str, ...]:
    """Return the keys of `TRANSFORMS` that can be applied to `column`."""
    if column.vector_size:
        return ()
    if not column.is_numeric:
        return ("ordered", "categories")
    return tuple(name for name in TRANSFORMS if name != "categories" or column.n_distinct <= MAX_CATEGORIES)


def validate_recipe(table: Table, recipe: Recipe) -> None:
    """Raise `InputError` if an option of `recipe`, whose names are resolved, is invalid for `table`."""
    _validate_choice("scaling", recipe.scaling, SCALINGS)
    _validate_choice("missing", recipe.missing, MISSING_STRATEGIES)
    if not recipe.columns:
        if default_recipe(table, recipe.scaling).columns:
            raise InputError("Choose at least one column to cluster on.")
        roles = format_names([f"“{column.name}” ({column.role})" for column in table.columns], _MAX_COLUMNS_IN_MESSAGE)
        kind = "column of numbers or categories" if recipe.scaling == "auto" else "numeric column"
        raise InputError(f"{table.name} has no {kind} to cluster on, only {roles}.")
    if recipe.label is not None and table.get_column(recipe.label).n_distinct > MAX_CLASSES:
        raise InputError(f"“{recipe.label}” has over {MAX_CLASSES:,} different values, too many for a known label.")
    if unused_names := {*recipe.transforms, *recipe.weights, *recipe.missing_codes} - {*recipe.columns}:
        raise InputError(f"“{min(unused_names)}” has a transform, weight or missing code, but is not clustered on.")
    for name, transform in recipe.transforms.items():
        _validate_choice(f"The transform of “{name}”", transform, list_transforms(table.get_column(name)))
    for name, weight in recipe.weights.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) <= MAX_WEIGHT):
            raise InputError(f"The weight of “{name}” must be a number from 0 to {MAX_WEIGHT:,}; got {weight!r}.")
    for name, codes in recipe.missing_codes.items():
        if not (isinstance(codes, tuple) and all(isinstance(code, Real) and math.isfinite(code) for code in codes)):
            raise InputError(f"The missing codes of “{name}” must be a tuple of finite numbers; got {codes!r}.")


def _validate_choice(parameter_name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{parameter_name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
