"""The table preprocessing as a scikit-learn transformer, and the conversion of pipelines to and from model files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data
lazy import pandas as pd

from twk.catalog import ALGORITHMS
from twk.errors import InputError
from twk.kernels.arrays import Floats
from twk.tables.preprocessing.fitting import fit_preprocessor
from twk.tables.preprocessing.preprocessor import Preprocessor
from twk.tables.preprocessing.recipe import Recipe, complete_recipe
from twk.tables.readers.input_file import translate_read_errors
from twk.tables.saved import SavedModel, load_model, to_json
from twk.tables.schema.dialect import Dialect
from twk.tables.schema.row_sample import sample_rows
from twk.tables.schema.table import Table, attach_rows, build_table, infer_schema, normalize_types
from twk.tables.writers.atomic import open_atomic

_TABLE_NAME = "X"


class TablePreprocessor(TransformerMixin, BaseEstimator):
    """The preprocessing of the app and of ``twk cluster``, as a transformer.

    It takes a pandas or polars data frame, an Arrow table, a `twk.tables.Table` or a numeric array. The columns of a
    frame are matched by name, so `transform` needs only those that are clustered on. No row is dropped.

    Parameters
    ----------
    columns : sequence of str, optional
        The columns to cluster on. The default is all numbers and categories, without IDs, dates and labels.
    scaling : {"auto", "standard", "none", "range", "robust", "log"}, default="auto"
        "auto" selects a transform and a weight for each column.
    exclude : sequence of str, default=()
        Columns to omit.
    as_categories : sequence of str, default=()
        Columns to encode as categories, at a weight of 1.
    transforms : mapping of str to str, optional
        For a column, "linear", "log", "shared", "none", "ordered" or "categories".
    weights : mapping of str to float, optional
        For a column, the factor by which its features are multiplied.
    missing_codes : mapping of str to sequence of float, optional
        For a column, the numbers that denote a missing value.

    Attributes
    ----------
    recipe_ : Recipe
        The options, with the selected columns.
    preprocessor_ : Preprocessor
        The fitted transform.
    decisions_ : dict of str to ColumnDecision
        The transform and weight of each selected column, with the reason. `load_pipeline` does not restore it.
    n_features_in_ : int
        The number of columns in the fit.
    feature_names_in_ : ndarray of str
        Their names, if the input had any.
    """

    recipe_: Recipe
    preprocessor_: Preprocessor

    def __init__(
        self,
        columns: Sequence[str] | None = None,
        *,
        scaling: str = "auto",
        exclude: Sequence[str] = (),
        as_categories: Sequence[str] = (),
        transforms: Mapping[str, str] | None = None,
        weights: Mapping[str, float] | None = None,
        missing_codes: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        self.columns = columns
        self.scaling = scaling
        self.exclude = exclude
        self.as_categories = as_categories
        self.transforms = transforms
        self.weights = weights
        self.missing_codes = missing_codes

    def fit(self, X: Any, y: object = None) -> Self:
        """Select and fit the transform of each column.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_columns)
            The table.
        y : object, default=None
            Ignored.

        Returns
        -------
        self
        """
        self._fit_table(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        """Like `fit` followed by `transform`, but infer the schema of `X` once."""
        table = self._fit_table(X)
        return self.preprocessor_.transform_all_rows(table)

    def transform(self, X: Any) -> Floats:
        """Encode each row, independently of the others.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_columns)
            A table that has the columns that are clustered on.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Finite values. A row with missing values or unknown categories is completed from its other columns.
        """
        check_is_fitted(self, "preprocessor_")
        return self.preprocessor_.transform_all_rows(self._convert_to_table(X, reset=False))

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """Return the name of each output column. `input_features` must be None or match the columns of the fit."""
        check_is_fitted(self, "preprocessor_")
        if input_features is not None and len(input_features) != getattr(self, "n_features_in_", len(input_features)):
            raise InputError(f"input_features should have length equal to {self.n_features_in_}.")
        if input_features is not None and list(input_features) != list(
            getattr(self, "feature_names_in_", input_features)
        ):
            raise InputError("input_features is not equal to feature_names_in_.")
        return np.array(self.preprocessor_.feature_names, dtype=object)

    def convert_to_table(self, X: Any) -> Table:
        """Return `X` as the table that `transform` encodes."""
        return self._convert_to_table(X, reset=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit_table(self, X: Any) -> Table:
        options = Recipe(
            _convert_names("columns", () if self.columns is None else self.columns),
            scaling=self.scaling,
            as_categories=_convert_names("as_categories", self.as_categories),
            transforms=self.transforms or {},
            weights=self.weights or {},
            missing_codes={name: tuple(codes) for name, codes in (self.missing_codes or {}).items()},
        )
        table = self._convert_to_table(X, reset=True)
        recipe = complete_recipe(table, options, _convert_names("exclude", self.exclude))
        self.preprocessor_, self.decisions_ = fit_preprocessor(table, recipe)
        self.recipe_ = recipe
        return table

    def _convert_to_table(self, X: Any, reset: bool) -> Table:
        if not (isinstance(X, Table) or hasattr(X, "columns")):
            array = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
            names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(array.shape[1])])
            return _wrap_arrow_table(pa.table(list(np.ascontiguousarray(array.T)), list(names)))
        if isinstance(X, Table):
            table = X
        elif isinstance(X, pd.DataFrame):
            has_names = any(isinstance(name, str) for name in X.columns)
            table = build_table(X if has_names else X.add_prefix("x"), _TABLE_NAME)
        else:
            table = _wrap_arrow_table(normalize_types(pa.table(X)))
        if reset:
            self.n_features_in_ = len(table.columns)
            is_pandas = isinstance(X, pd.DataFrame) and has_names
            self.feature_names_in_ = np.array(
                list(map(str, X.columns)) if is_pandas else table.data.column_names, object
            )
        return table


def save_pipeline(pipeline: Pipeline, path: str | Path, names: Sequence[str] = ()) -> None:
    """Save a fitted pipeline as a model file, which the app and ``twk predict`` open.

    Parameters
    ----------
    pipeline : sklearn.pipeline.Pipeline
        A `TablePreprocessor` followed by a twk estimator.
    path : str or Path
        The destination, which is replaced atomically.
    names : sequence of str, default=()
        One name for each cluster, or none.

    Raises
    ------
    InputError
        If the pipeline has other steps, or `names` has the wrong length.
    """
    steps = [step for _, step in pipeline.steps] if isinstance(pipeline, Pipeline) else [pipeline]
    algorithm = next((name for name, estimator_type in ALGORITHMS.items() if type(steps[-1]) is estimator_type), None)
    if len(steps) != 2 or not isinstance(steps[0], TablePreprocessor) or algorithm is None:
        step_types = ", ".join(type(step).__name__ for step in steps)
        raise InputError(f"pipeline must be a TablePreprocessor followed by a twk estimator; got {step_types}.")
    transformer, estimator = steps
    check_is_fitted(transformer, "preprocessor_")
    check_is_fitted(estimator, "rule_")
    cluster_names = _convert_names("names", names)
    if len(cluster_names) not in (0, estimator.n_clusters_):
        raise InputError(f"names must have one name for each of {estimator.n_clusters_} clusters; got {len(names)}.")
    model = SavedModel.from_estimator(
        algorithm, estimator, transformer.recipe_, transformer.preprocessor_, cluster_names
    )
    with open_atomic(path) as file:
        file.write(to_json(model))


def load_pipeline(path: str | Path) -> Pipeline:
    """Open a model file as a fitted pipeline of a `TablePreprocessor` and an estimator.

    Parameters
    ----------
    path : str or Path
        A file from `save_pipeline`, ``twk cluster --model`` or the app.

    Returns
    -------
    sklearn.pipeline.Pipeline
        It can predict, and `fit` repeats the saved settings. It has no attributes of the training rows.

    Raises
    ------
    InputError
        If the file is not a valid model.
    """
    with translate_read_errors(str(path)):
        model = load_model(path)
    recipe = model.recipe
    transformer = TablePreprocessor(
        recipe.columns,
        scaling=recipe.scaling,
        as_categories=recipe.as_categories,
        transforms=dict(recipe.transforms),
        weights=dict(recipe.weights),
        missing_codes=dict(recipe.missing_codes),
    )
    transformer.recipe_ = recipe
    transformer.preprocessor_ = model.preprocessor
    estimator = ALGORITHMS[model.algorithm]().set_params(**model.settings)
    estimator.restore_fit(model.rule, len(model.preprocessor.outputs))
    return make_pipeline(transformer, estimator)


def _wrap_arrow_table(data: pa.Table) -> Table:
    return attach_rows(infer_schema(_TABLE_NAME, sample_rows(data), Dialect(), Dialect()), data)


def _convert_names(parameter_name: str, names: Sequence[str]) -> tuple[str, ...]:
    if isinstance(names, str):
        raise InputError(f"{parameter_name} must be a sequence of names; got the string {names!r}.")
    return tuple(map(str, names))
