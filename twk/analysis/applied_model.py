"""A saved model's labels for a table, in the form of a run, so that every figure and export can show them."""

import hashlib
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from twk.analysis.run import Method, Run
from twk.errors import InputError
from twk.formatting import format_count
from twk.stages.grid.predictor import GridPredictor
from twk.stages.rows.matrix import compute_inertia
from twk.steps.events import Event
from twk.steps.regions import Regions
from twk.steps.step import Stage, Step
from twk.tables import PreparedData, Recipe, Table
from twk.tables.preprocessing.decisions import ColumnDecision
from twk.tables.saved import SavedModel, to_json

_DECISION = ColumnDecision("none", "The saved model determines how this column is prepared.")


@dataclass(frozen=True, eq=False)
class ModelPreparedData(PreparedData):
    """A table transformed by a saved model's preprocessor. `model_digest` is the SHA-256 of the model's JSON."""

    model_digest: str

    @cached_property
    def cache_key(self) -> str:
        """A SHA-256 digest of the table's contents, the recipe and the model."""
        return hashlib.sha256(f"{self.table.digest} {self.recipe} {self.model_digest}".encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class AppliedRun(Run):
    """The labels of `saved_model`. Nothing was fitted, so `model` has no grid and `steps` has one step."""

    saved_model: SavedModel

    @cached_property
    def key(self) -> str:
        """A cache key that differs from that of a fit with the same method."""
        return f"{self.prepared.cache_key} applied"


@dataclass(frozen=True, eq=False)
class _AppliedStep(Step):
    @property
    def note(self) -> str:
        """One sentence that describes the result."""
        counts = self.count_rows()
        rows = format_count(int(counts.sum()), "row")
        return f"The saved model assigns {rows} to its {format_count(len(counts), 'cluster')}, without a new fit."


def prepare_with_model(saved_model: SavedModel, table: Table, recipe: Recipe) -> ModelPreparedData:
    """Transform `table` with the preprocessor of `saved_model`, which is not refitted.

    Parameters
    ----------
    saved_model : SavedModel
    table : Table
    recipe : Recipe
        The model's recipe for `table`, from `twk.analysis.repeat.restore_recipe_and_method`.

    Returns
    -------
    ModelPreparedData

    Raises
    ------
    InputError
        If `table` lacks a column of the model, or no row remains.
    """
    encoded = saved_model.preprocessor.transform(table)
    if len(encoded.X) == 0:
        raise InputError("Every row has a missing value, and the model leaves such rows out.")
    class_codes, class_names = table.encode_categories(recipe.label) if recipe.label else (None, ())
    return ModelPreparedData(
        table=table,
        recipe=recipe,
        preprocessor=saved_model.preprocessor,
        decisions=dict.fromkeys(recipe.columns, _DECISION),
        X=encoded.X,
        rows=encoded.rows,
        true_labels=None if class_codes is None else class_codes[encoded.rows],
        class_names=class_names,
        imputation_report=encoded.imputation_report,
        incomplete=encoded.incomplete,
        model_digest=hashlib.sha256(to_json(saved_model)).hexdigest(),
    )


def apply_saved_model(saved_model: SavedModel, prepared: PreparedData, method: Method) -> AppliedRun:
    """Label the rows of `prepared` with the rule of `saved_model`.

    Parameters
    ----------
    saved_model : SavedModel
    prepared : PreparedData
        The result of `prepare_with_model`.
    method : Method
        The model's algorithm and settings.

    Returns
    -------
    AppliedRun
    """
    start_time = time.perf_counter()
    rule: Any = saved_model.rule
    labels, regions = rule.decide(prepared.X)
    centers = rule.centers if isinstance(rule, GridPredictor) else rule.centres
    step = _AppliedStep(Stage.RESULT, Event(), labels, regions, centers, rule=rule)
    model = method.build_estimator()
    model.rule_ = rule
    model.labels_ = labels
    model.regions_ = Regions(regions)
    model.cluster_centers_ = centers
    model.n_clusters_ = saved_model.n_clusters
    model.n_features_in_ = prepared.X.shape[1]
    model.inertia_ = compute_inertia(prepared.X, centers, labels, None)
    model.n_iter_ = 0
    model.steps_ = [step]
    return AppliedRun(prepared, method, model, (step,), time.perf_counter() - start_time, saved_model)
