"""A table together with its feature matrix."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints
from twk.tables.preprocessing.decisions import ColumnDecision
from twk.tables.preprocessing.features import mask_missing_codes
from twk.tables.preprocessing.fitting import describe_missing_codes, fit_preprocessor
from twk.tables.preprocessing.imputation_report import ImputationReport
from twk.tables.preprocessing.imputer import IncompleteRows
from twk.tables.preprocessing.preprocessor import Preprocessor
from twk.tables.preprocessing.recipe import Recipe
from twk.tables.schema.limits import MAX_VALUES
from twk.tables.schema.table import Table


@dataclass(frozen=True, eq=False)
class PreparedData:
    """A table with its feature matrix: the result of `prepare`.

    Attributes
    ----------
    table : Table
        The input table.
    recipe : Recipe
        The options that were applied.
    preprocessor : Preprocessor
        The fitted transform.
    decisions : mapping of str to ColumnDecision
        The transform and weight of each of `recipe.columns`, with the reason.
    X : ndarray of shape (n_samples, n_features)
        The feature matrix.
    rows : ndarray of shape (n_samples,)
        The table's row index for each row of `X`.
    true_labels : ndarray of shape (n_samples,) or None
        Indices into `class_names`, with -1 for a missing class. None if `recipe.label` is None.
    class_names : tuple of str
        The distinct values of the `recipe.label` column.
    imputation_report : ImputationReport
        What was imputed or dropped.
    incomplete : IncompleteRows
        The rows of `X` that the imputer completed.
    """

    table: Table
    recipe: Recipe
    preprocessor: Preprocessor
    decisions: Mapping[str, ColumnDecision]
    X: Floats
    rows: Ints
    true_labels: Ints | None
    class_names: tuple[str, ...]
    imputation_report: ImputationReport
    incomplete: IncompleteRows

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on missing-value codes, missing values and unknown categories."""
        return (*describe_missing_codes(self.decisions), *self.imputation_report.notes)

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The name of each column of `X`."""
        return self.preprocessor.feature_names

    @cached_property
    def cache_key(self) -> str:
        """A SHA-256 digest of the table's contents and the recipe."""
        return hashlib.sha256(f"{self.table.digest} {self.recipe}".encode()).hexdigest()

    def get_numbers(self, name: str) -> Floats:
        """Return `Table.get_numbers` of the column `name`, with NaN for its missing-value codes."""
        decision = self.decisions.get(self.table.get_column(name).name)
        return mask_missing_codes(self.table.get_numbers(name), decision.missing_codes if decision else ())


def prepare(table: Table, recipe: Recipe) -> PreparedData:
    """Fit a preprocessor to a table, and transform the table with it.

    Parameters
    ----------
    table : Table
        The table to preprocess.
    recipe : Recipe
        The preprocessing options.

    Returns
    -------
    PreparedData

    Raises
    ------
    InputError
        If `recipe` is invalid for `table`, exceeds a size limit, or drops every row.
    """
    preprocessor, decisions = fit_preprocessor(table, recipe)
    if table.n_rows * len(preprocessor.feature_names) > MAX_VALUES:
        raise InputError(f"These columns make more than {MAX_VALUES:,} values, which is the limit; choose fewer.")
    prepared = apply_preprocessor(table, recipe, preprocessor, decisions)
    if len(prepared.X) == 0:
        raise InputError("Every row has a missing value, so none is left; fill them, or choose fewer columns.")
    return prepared


def apply_preprocessor(
    table: Table, recipe: Recipe, preprocessor: Preprocessor, decisions: Mapping[str, ColumnDecision]
) -> PreparedData:
    """Like `prepare`, with the results of an earlier `fit_preprocessor`. The result has no rows if all are dropped."""
    X, rows, report, incomplete = preprocessor.transform(table)
    true_labels = None
    class_names: tuple[str, ...] = ()
    if recipe.label is not None:
        class_codes, class_names = table.encode_categories(recipe.label)
        true_labels = class_codes[rows]
    return PreparedData(table, recipe, preprocessor, decisions, X, rows, true_labels, class_names, report, incomplete)
