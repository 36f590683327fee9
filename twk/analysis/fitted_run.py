"""A model that a user has fitted, in the form of a `Run`, so that every figure can show it."""

from copy import copy
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted
lazy import pandas as pd

from twk.algorithms.base import SteppedClusterer
from twk.analysis.applied_model import ModelPreparedData
from twk.analysis.run import Method, Run
from twk.catalog import ALGORITHMS
from twk.errors import InputError
from twk.steps.regions import Regions
from twk.steps.row_events import ThreeWayResult
from twk.steps.step import Stage, Step
from twk.tables import PreparedData, Recipe, prepare
from twk.tables.pipeline import TablePreprocessor
from twk.tables.schema.table import build_table


class FittedRun(NamedTuple):
    """The result of `build_fitted_run`. `is_replayed` tells whether `run.steps` lead to the model's clusters."""

    run: Run
    is_replayed: bool


def build_fitted_run(model: Any, X: Any, *, needs_steps: bool = False) -> FittedRun:
    """Label `X` with a fitted model, which is not modified.

    Parameters
    ----------
    model : fitted estimator, or pipeline that ends in one
    X : array-like or data frame
        In the form that ``model.predict`` takes.
    needs_steps : bool, default=False
        Take the model's recorded steps, or else repeat its fit on `X` to record them. If neither gives the model's
        centers and labels, the run has only the result step.

    Returns
    -------
    FittedRun

    Raises
    ------
    InputError
        If `model` is not a twk estimator, or `X` is sparse or does not match it.
    """
    estimator = model[-1] if isinstance(model, Pipeline) else model
    if not isinstance(estimator, SteppedClusterer):
        raise InputError(
            f"model must be a twk estimator, or a pipeline that ends in one; got a {type(estimator).__name__}."
        )
    check_is_fitted(estimator, "rule_")
    has_transformers = isinstance(model, Pipeline) and len(model) > 1
    features = model[:-1].transform(X) if has_transformers else X
    if issparse(features):
        raise InputError("X must be dense for figures; got a sparse matrix.")
    labels, regions = estimator.decide(features)
    if has_transformers and len(model) == 2 and isinstance(model[0], TablePreprocessor):
        prepared = _prepare_with_transformer(model[0], X)
    else:
        prepared = _prepare_unchanged(features)

    def matches_model(candidate: SteppedClusterer) -> bool:
        has_steps = bool(getattr(candidate, "steps_", None))
        return (
            has_steps
            and np.array_equal(getattr(candidate, "labels_", ()), labels)
            and np.array_equal(candidate.cluster_centers_, estimator.cluster_centers_)
        )

    method = _describe_method(estimator)
    if needs_steps:
        replay = estimator
        if not matches_model(replay) and len(np.unique(labels)) == estimator.n_clusters_:
            replay = clone(estimator).set_params(keep_steps=True).fit_quietly(features)
        if matches_model(replay):
            return FittedRun(Run(prepared, method, replay, tuple(replay.steps_), 0.0), is_replayed=True)

    applied = copy(estimator)
    applied.labels_ = labels
    applied.regions_ = Regions(regions.codes)
    event = ThreeWayResult(*regions.counts().values())
    step = Step(Stage.RESULT, event, labels, regions.codes, estimator.cluster_centers_, rule=estimator.rule_)
    return FittedRun(Run(prepared, method, applied, (step,), 0.0), is_replayed=False)


def _describe_method(estimator: SteppedClusterer) -> Method:
    """Return the catalog entry of `estimator` with its non-default parameters. An unlisted class has no name."""
    algorithm = next((name for name, item in ALGORITHMS.items() if type(estimator) is item), "")
    defaults: dict[str, Any] = ALGORITHMS[algorithm]().get_params() if algorithm else {}
    params = {
        name: value
        for name, value in estimator.get_params().items()
        if name != "keep_steps" and (name == "n_clusters" or not np.array_equal(value, defaults.get(name, ())))
    }
    return Method(algorithm, params)


def _prepare_with_transformer(transformer: TablePreprocessor, X: Any) -> PreparedData:
    table = transformer.convert_to_table(X)
    preprocessor = replace(transformer.preprocessor_, imputes_missing=True)
    encoded = preprocessor.transform(table)
    return ModelPreparedData(
        table=table,
        recipe=transformer.recipe_.select_columns(preprocessor.columns),
        preprocessor=preprocessor,
        decisions=getattr(transformer, "decisions_", {}),
        X=encoded.X,
        rows=encoded.rows,
        true_labels=None,
        class_names=(),
        imputation_report=encoded.imputation_report,
        incomplete=encoded.incomplete,
        model_digest=sha256(np.ascontiguousarray(encoded.X).data).hexdigest(),
    )


def _prepare_unchanged(features: Any) -> PreparedData:
    values = np.asarray(features, dtype=np.float64)
    names = [str(name) for name in getattr(features, "columns", [f"x{index}" for index in range(values.shape[1])])]
    table = build_table(pd.DataFrame(values, columns=names), "X")
    return prepare(table, Recipe(tuple(column.name for column in table.columns), scaling="none"))
