"""The fitted mapping from a table's columns to a feature matrix. It transforms each row independently."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.tables.prefetch import map_table_parts
from twk.tables.preprocessing.compatibility import apply_decimal_marks, validate_columns
from twk.tables.preprocessing.feature_types import OutputFeature
from twk.tables.preprocessing.features import (
    CategoricalFeature,
    Feature,
    NumericFeature,
    SphereFeature,
)
from twk.tables.preprocessing.imputation_report import ImputationReport
from twk.tables.preprocessing.imputer import IncompleteRows, MixtureImputer
from twk.tables.schema.table import Table

_BLOCK_VALUES = 2**18
"""Rows are encoded in blocks of about this many values, which fit in the processor's cache."""
_MIN_BLOCK_ROWS = 2048


class EncodedRows(NamedTuple):
    """The result of `Preprocessor.transform`.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
        The feature matrix, in row-major order.
    rows : ndarray of shape (n_samples,)
        The table's row index for each row of `X`.
    imputation_report : ImputationReport
        What was imputed or dropped.
    incomplete : IncompleteRows
        The rows of `X` that the imputer completed.
    """

    X: Floats
    rows: Ints
    imputation_report: ImputationReport
    incomplete: IncompleteRows

    @property
    def notes(self) -> tuple[str, ...]:
        """The sentences of `imputation_report`."""
        return self.imputation_report.notes


@dataclass(frozen=True)
class Preprocessor:
    """A fitted transform from tables to feature matrices.

    Attributes
    ----------
    features : tuple of Feature
        The encoders, in output order.
    imputes_missing : bool
        If True, missing values are imputed and only rows with no value are dropped. If False, every row with a
        missing value is dropped.
    imputer : MixtureImputer or None
        Supplies the values that the encoders leave missing.
    """

    features: tuple[Feature, ...]
    imputes_missing: bool
    imputer: MixtureImputer | None = None

    def __post_init__(self) -> None:
        if self.imputer is not None and self.imputer.means.shape[1] != len(self.outputs):
            raise ValueError(f"imputer has {self.imputer.means.shape[1]} features; expected {len(self.outputs)}")

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the input columns."""
        return tuple(column for feature in self.features for column in feature.columns)

    @cached_property
    def outputs(self) -> tuple[OutputFeature, ...]:
        """The origin of each output column."""
        return tuple(output for feature in self.features for output in feature.outputs)

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the output columns."""
        return tuple(output.name for output in self.outputs)

    @property
    def sphere(self) -> SphereFeature | None:
        """The first pair of a latitude and a longitude, if there is one."""
        return next((feature for feature in self.features if isinstance(feature, SphereFeature)), None)

    @property
    def needs_imputer(self) -> bool:
        """Whether any encoder leaves its missing values as NaN."""
        return any(
            not isinstance(feature, NumericFeature | CategoricalFeature) or feature.fill_value is None
            for feature in self.features
        )

    def get_output_slice(self, feature: Feature) -> slice:
        """Return the output columns of a member of `features`."""
        return self._output_slices[self.features.index(feature)]

    def transform(self, table: Table) -> EncodedRows:
        """Encode the rows of a table.

        Parameters
        ----------
        table : Table
            Any table that has `columns`. They are matched by name.

        Returns
        -------
        EncodedRows
        """
        table = self.adapt_table(table)
        sources = map_table_parts(lambda feature: feature.read_values(table), self.features, table.n_rows)
        missing_per_row = np.zeros(table.n_rows, np.int16)
        missing_counts = Counter[str]()
        unknown_counts = Counter[str]()
        for feature, source in zip(self.features, sources, strict=True):
            unknown_counts[feature.columns[0]] = source.unknown_count
            if missing_count := int(np.count_nonzero(source.is_missing)):
                missing_counts[feature.columns[0]] = missing_count
                missing_per_row += source.is_missing
        drop_threshold = len(self.features) if self.imputes_missing else 1
        rows = np.flatnonzero(missing_per_row < drop_threshold)
        dropped_row_count = table.n_rows - len(rows)
        if self.imputes_missing:  # A row with no value is dropped, so none of its values was imputed.
            missing_counts.subtract(dict.fromkeys(missing_counts, dropped_row_count))
        X, incomplete = self.encode_values(
            [source.values[rows] if dropped_row_count else source.values for source in sources]
        )
        # Unary plus removes the zero counts.
        report = ImputationReport(
            self.imputes_missing, self.imputer is not None, +missing_counts, +unknown_counts, dropped_row_count
        )
        return EncodedRows(X, rows, report, incomplete)

    def transform_all_rows(self, table: Table) -> Floats:
        """Like `transform`, but drop no row: one without any value becomes a typical row."""
        table = self.adapt_table(table)
        return self.encode_values([feature.read_values(table).values for feature in self.features])[0]

    def encode_values(self, values: Sequence[np.ndarray]) -> tuple[Floats, IncompleteRows]:
        """Encode the `values` that each of `features` has read. Without an imputer, missing values remain NaN."""
        X = np.empty((len(values[0]), len(self.outputs)))
        block_rows = max(_MIN_BLOCK_ROWS, _BLOCK_VALUES // X.shape[1])
        output_slices = self._output_slices

        def encode_block(start: int) -> IncompleteRows:
            rows = X[start : start + block_rows]
            block = np.empty(rows.shape, order="F")
            for feature, feature_values, output_slice in zip(self.features, values, output_slices, strict=True):
                feature.encode_values(feature_values[start : start + block_rows], block[:, output_slice])
            rows[:] = block
            if self.imputer is None:
                return IncompleteRows(np.empty(0, np.intp), np.empty((0, X.shape[1]), bool))
            indices = np.flatnonzero(np.isnan(block).any(axis=1))
            is_missing = np.isnan(rows[indices])
            if len(indices):
                rows[indices] = self.imputer.complete_rows(rows[indices], is_missing)
            return IncompleteRows(indices + start, is_missing)

        blocks = map_table_parts(encode_block, range(0, max(1, len(X)), block_rows), len(X))
        return X, IncompleteRows(*map(np.concatenate, zip(*blocks, strict=True)))

    def validate_table(self, table: Table) -> None:
        """Raise `InputError` if `table` lacks one of `columns`, or has another type or unit in it."""
        for feature in self.features:
            validate_columns(table, feature)

    def adapt_table(self, table: Table) -> Table:
        """Validate `table`, and settle values such as 10,012 with the decimal mark of the fitted table."""
        self.validate_table(table)
        return apply_decimal_marks(table, self.features)

    @cached_property
    def _output_slices(self) -> tuple[slice, ...]:
        boundaries = accumulate((len(feature.outputs) for feature in self.features), initial=0)
        return tuple(slice(start, stop) for start, stop in pairwise(boundaries))
