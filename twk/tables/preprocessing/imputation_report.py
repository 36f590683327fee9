"""Counts of the missing values and unknown categories that a transform met."""

from collections import Counter
from dataclasses import dataclass, field, replace

from twk.tables.schema.table import format_names


@dataclass(frozen=True)
class ImputationReport:
    """Counts of missing values and unknown categories. Reports of chunks are combined with ``+``.

    Attributes
    ----------
    imputes_missing : bool
        As in `Preprocessor`.
    has_imputer : bool
        Whether rows were completed from their other columns, instead of with a constant.
    missing_counts, unknown_category_counts : Counter of str
        The counts, by column name.
    dropped_row_count : int
        The number of rows that were omitted from the feature matrix.
    """

    imputes_missing: bool
    has_imputer: bool
    missing_counts: Counter[str] = field(default_factory=Counter)
    unknown_category_counts: Counter[str] = field(default_factory=Counter)
    dropped_row_count: int = 0

    def __add__(self, other: ImputationReport) -> ImputationReport:
        return replace(
            self,
            missing_counts=self.missing_counts + other.missing_counts,
            unknown_category_counts=self.unknown_category_counts + other.unknown_category_counts,
            dropped_row_count=self.dropped_row_count + other.dropped_row_count,
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """One sentence for each kind of count that is not zero."""
        notes = []
        missing_treatment = ", filled with the column's median or commonest category"
        unknown_treatment = ", which count as none of the known"
        if self.has_imputer:
            missing_treatment = unknown_treatment = ", whose rows are assigned on their other columns"
        if self.missing_counts:
            treatment = missing_treatment if self.imputes_missing else ""
            notes.append(f"Missing values{treatment}: {_format_column_counts(self.missing_counts)}.")
        if self.dropped_row_count:
            reason = "no values at all" if self.imputes_missing else "missing values"
            notes.append(f"Rows left out, without a cluster, for having {reason}: {self.dropped_row_count:,}.")
        if self.unknown_category_counts:
            counts = _format_column_counts(self.unknown_category_counts)
            notes.append(f"Values of an unknown category{unknown_treatment}: {counts}.")
        return tuple(notes)


def _format_column_counts(counts: Counter[str]) -> str:
    return format_names([f"{count:,} in “{name}”" for name, count in counts.items()])
