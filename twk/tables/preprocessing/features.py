"""Fitted encoders. Each reads its columns from a table, and writes its part of the feature matrix row by row."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.tables.preprocessing.feature_types import OutputFeature, SourceValues
from twk.tables.preprocessing.scaling import ColumnScaler
from twk.tables.schema.table import Table
from twk.tables.schema.values import normalize_category

MAX_LATITUDE = 90
MAX_LONGITUDE = 360
"""Longitudes run from -180 to 180, or from 0 to 360."""

type NumericTransform = Literal["linear", "log", "shared", "none", "ordered"]

_MISSING = -1
_UNKNOWN = -2


@dataclass(frozen=True, kw_only=True)
class _WeightedFeature:
    weight: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.weight < np.inf:
            raise ValueError(f"weight must be positive and finite; got {self.weight}")


@dataclass(frozen=True, kw_only=True)
class _ColumnFeature(_WeightedFeature):
    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the source columns."""
        return (self.column,)


@dataclass(frozen=True, kw_only=True)
class NumericFeature(_ColumnFeature):
    """One numeric column, scaled and multiplied by `weight`.

    Attributes
    ----------
    transform : str
        The key of `TRANSFORMS` that `scaler` implements.
    scaler : ColumnScaler
        The fitted scaling.
    fill_value : float or None
        The replacement for a missing value, before scaling. None leaves it to the preprocessor's imputer.
    missing_codes : tuple of float
        Numbers that denote a missing value.
    unit, decimal : str or None
        The column's unit and decimal mark in the fitted table. None if they were not recorded.
    """

    transform: NumericTransform
    scaler: ColumnScaler
    fill_value: float | None = None
    missing_codes: tuple[float, ...] = ()
    unit: str | None = None
    decimal: str | None = None

    @property
    def outputs(self) -> tuple[OutputFeature, ...]:
        """Its one output column."""
        return (OutputFeature(self.column, self.column, self.transform, _apply_weight(self.scaler, self.weight)),)

    def read_values(self, table: Table) -> SourceValues:
        """Read the column's numbers."""
        values = mask_missing_codes(table.get_numbers(self.column), self.missing_codes)
        is_missing = np.isnan(values)
        if self.fill_value is not None and is_missing.any():
            values = np.where(is_missing, self.fill_value, values)
        return SourceValues(values, is_missing)

    def encode_values(self, values: Floats, out: Floats) -> None:
        """Write the feature to `out`, with NaN for a missing value."""
        np.multiply(self.scaler.transform(values), self.weight, out=out[:, 0])


@dataclass(frozen=True, kw_only=True)
class CategoricalFeature(_ColumnFeature):
    """One column as an indicator for each category, multiplied by `weight`.

    Attributes
    ----------
    categories : tuple of str
        The known categories.
    fill_value : str or None
        The replacement for a missing value; an unknown category then has no indicator set. None leaves both to the
        preprocessor's imputer.
    is_binary : bool
        Whether the indicator of the first of two categories is omitted. The other is scaled to preserve distances.
    missing_codes : tuple of float
        Numbers that denote a missing value.
    """

    transform: Literal["categories"] = "categories"
    categories: tuple[str, ...]
    fill_value: str | None = None
    is_binary: bool = False
    missing_codes: tuple[float, ...] = ()

    @property
    def outputs(self) -> tuple[OutputFeature, ...]:
        """One output column for each indicator."""
        return tuple(
            OutputFeature(f"{self.column} = {category}", self.column, self.transform, category=category)
            for category in self.categories[self.is_binary :]
        )

    def read_values(self, table: Table) -> SourceValues:
        """Read each row's index into `categories`."""
        missing_categories = tuple(map(format_code, self.missing_codes))
        source = _read_category_indices(table, self.column, self.categories, missing_categories)
        if self.fill_value is not None:
            source.values[source.is_missing] = self.categories.index(self.fill_value)
        return source

    def encode_values(self, values: Ints, out: Floats) -> None:
        """Write the indicators to `out`, with NaN for a value that the imputer must supply."""
        height = self.weight * np.sqrt(2) if self.is_binary else self.weight
        for output_index in range(out.shape[1]):
            np.multiply(values == output_index + self.is_binary, height, out=out[:, output_index])
        if self.fill_value is None:
            out[np.flatnonzero(values < 0)] = np.nan


@dataclass(frozen=True, kw_only=True)
class OrdinalFeature(_ColumnFeature):
    """One column of ordered text answers as their ranks, scaled and multiplied by `weight`.

    Attributes
    ----------
    levels : tuple of str
        The answers, from low to high.
    scaler : ColumnScaler
        The scaling of an index into `levels`.
    non_answers : tuple of str
        Answers that denote a missing value, such as "Don't know".
    """

    transform: Literal["ordered"] = "ordered"
    levels: tuple[str, ...]
    scaler: ColumnScaler
    non_answers: tuple[str, ...] = ()

    @property
    def outputs(self) -> tuple[OutputFeature, ...]:
        """Its one output column."""
        scaler = _apply_weight(self.scaler, self.weight)
        return (OutputFeature(self.column, self.column, self.transform, scaler, levels=self.levels),)

    def read_values(self, table: Table) -> SourceValues:
        """Read each row's index into `levels`."""
        return _read_category_indices(table, self.column, self.levels, self.non_answers)

    def encode_values(self, values: Ints, out: Floats) -> None:
        """Write the feature to `out`, with NaN for a missing or unknown answer."""
        out[:, 0] = np.where(values < 0, np.nan, self.scaler.transform(values.astype(float)) * self.weight)


@dataclass(frozen=True, kw_only=True)
class SphereFeature(_WeightedFeature):
    """A latitude and a longitude as a point on a sphere, on axes that point east, north and up at a center.

    Attributes
    ----------
    latitude, longitude : str
        The names of the source columns, which are in degrees.
    center : tuple of float
        The latitude and longitude of the origin.
    scale : float
        The distance on the unit sphere that maps to `weight`.
    """

    transform: Literal["sphere"] = "sphere"
    latitude: str
    longitude: str
    center: tuple[float, float]
    scale: float

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the source columns."""
        return (self.latitude, self.longitude)

    @property
    def outputs(self) -> tuple[OutputFeature, ...]:
        """Its three output columns."""
        axes = (("east", self.longitude), ("north", self.latitude), ("up", self.latitude))
        return tuple(OutputFeature(f"{column} ({axis})", column, self.transform) for axis, column in axes)

    def read_values(self, table: Table) -> SourceValues:
        """Read the latitudes and longitudes. A pair that is incomplete or out of range is missing."""
        degrees = np.column_stack([table.get_numbers(self.latitude), table.get_numbers(self.longitude)])
        is_missing = ~((np.abs(degrees[:, 0]) <= MAX_LATITUDE) & (np.abs(degrees[:, 1]) <= MAX_LONGITUDE))
        degrees[is_missing] = np.nan
        return SourceValues(degrees, is_missing)

    def encode_values(self, values: Floats, out: Floats) -> None:
        """Write the points to `out`, with NaN for a missing pair."""
        x, y, z = to_unit_vectors(values[:, 0], values[:, 1] - self.center[1])
        cosine, _, sine = to_unit_vectors(self.center[0], 0.0)
        factor = self.weight / self.scale
        out[:, 0] = y * factor
        out[:, 1] = (z * cosine - x * sine) * factor
        out[:, 2] = (x * cosine + z * sine - 1) * factor

    def to_degrees(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the latitudes and longitudes of `points`, of shape (n, 3), projected onto the sphere."""
        east, north, up = points.T * (self.scale / self.weight)
        cosine, _, sine = to_unit_vectors(self.center[0], 0.0)
        x = (up + 1) * cosine - north * sine
        z = (up + 1) * sine + north * cosine
        longitudes = np.degrees(np.arctan2(east, x)) + self.center[1]
        return np.degrees(np.arctan2(z, np.hypot(x, east))), (longitudes + 180) % 360 - 180


@dataclass(frozen=True, kw_only=True)
class VectorFeature(_ColumnFeature):
    """A list column as one block of features with one scale.

    Attributes
    ----------
    size : int
        The length of each list.
    scale : float
        The distance that maps to `weight`.
    """

    transform: Literal["vector"] = "vector"
    size: int
    scale: float

    @property
    def outputs(self) -> tuple[OutputFeature, ...]:
        """One output column for each element."""
        scaler = ColumnScaler(0.0, self.scale / self.weight)
        return tuple(
            OutputFeature(f"{self.column}[{index}]", self.column, self.transform, scaler) for index in range(self.size)
        )

    def read_values(self, table: Table) -> SourceValues:
        """Read the lists."""
        vectors = table.get_vectors(self.column)
        return SourceValues(vectors, np.isnan(vectors).all(axis=1))

    def encode_values(self, values: Floats, out: Floats) -> None:
        """Write the block to `out`, with NaN for a missing element."""
        np.multiply(values, self.weight / self.scale, out=out)


type Feature = NumericFeature | CategoricalFeature | OrdinalFeature | SphereFeature | VectorFeature


def mask_missing_codes(numbers: Floats, missing_codes: tuple[float, ...]) -> Floats:
    """Return `numbers` with NaN for each of `missing_codes`. The input is not modified."""
    return np.where(np.isin(numbers, missing_codes), np.nan, numbers) if missing_codes else numbers


def format_code(number: float) -> str:
    """Return the category name that `Table.encode_categories` gives to `number`."""
    return f"{number:.15g}"


def to_unit_vectors(latitudes: Floats | float, longitudes: Floats | float) -> tuple[Floats, Floats, Floats]:
    """Convert degrees to the x, y and z of points on the unit sphere."""
    latitude_radians = np.radians(latitudes)
    longitude_radians = np.radians(longitudes)
    radii = np.cos(latitude_radians)
    return radii * np.cos(longitude_radians), radii * np.sin(longitude_radians), np.sin(latitude_radians)


def _apply_weight(scaler: ColumnScaler, weight: float) -> ColumnScaler:
    return scaler if weight == 1 else replace(scaler, scale=scaler.scale / weight)


def _read_category_indices(
    table: Table, column: str, categories: tuple[str, ...], missing_categories: tuple[str, ...]
) -> SourceValues:
    codes, table_categories = table.encode_categories(column)
    index_by_key = {normalize_category(category): index for index, category in enumerate(categories)}
    index_by_key |= dict.fromkeys(map(normalize_category, missing_categories), _MISSING)
    index_by_code = [index_by_key.get(normalize_category(category), _UNKNOWN) for category in table_categories]
    indices = np.array([*index_by_code, _MISSING], np.int16)[codes]  # The code of a missing value is -1.
    return SourceValues(indices, indices == _MISSING, int(np.count_nonzero(indices == _UNKNOWN)))
