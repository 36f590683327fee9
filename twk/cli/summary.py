"""The summary that a command prints about its input file and the resulting clusters."""

from collections.abc import Mapping

import numpy as np

from twk.algorithms.base import SteppedClusterer
from twk.analysis.advice import shape_advice
from twk.analysis.run import Run
from twk.analysis.structure import assess_structure
from twk.cli.console import format_table
from twk.formatting import format_count
from twk.steps.regions import REGION_NAMES
from twk.tables import ColumnDecision, Labels, Recipe, Table
from twk.tables.preprocessing.fitting import describe_missing_codes
from twk.tables.preprocessing.imputation_report import ImputationReport
from twk.tables.saved import SavedModel
from twk.tables.schema.table import format_names
lazy from twk.analysis.evaluation.scores import compute_ari, compute_matched_accuracy

_MAX_LISTED_COLUMNS = 20


class LabelCounts:
    """Row counts by cluster and region, and the imputation report, accumulated over chunks.

    Parameters
    ----------
    model : SavedModel
        The model that labels the chunks.

    Attributes
    ----------
    export_notes : tuple of str
        The writer's sentences, which are printed with those of the imputation.
    """

    def __init__(self, model: SavedModel) -> None:
        self._model = model
        self.export_notes: tuple[str, ...] = ()
        self.reset_counts()

    def reset_counts(self) -> None:
        """Set all counts to zero."""
        self._counts = np.zeros((self._model.n_clusters, len(REGION_NAMES)), np.int64)
        preprocessor = self._model.preprocessor
        self._imputation_report = ImputationReport(preprocessor.imputes_missing, preprocessor.imputer is not None)

    def add_chunk(self, labels: Labels, imputation_report: ImputationReport | None) -> None:
        """Add the counts of one chunk."""
        flat_indices = labels.clusters * len(REGION_NAMES) + labels.regions
        self._counts += np.bincount(flat_indices, minlength=self._counts.size).reshape(self._counts.shape)
        if imputation_report is not None:
            self._imputation_report += imputation_report

    def format_lines(self) -> list[str]:
        """Format the imputation notes, and a table with one row for each cluster."""
        rows = [[cluster, sum(counts), *counts] for cluster, counts in enumerate(self._counts.tolist())]
        lines = format_table([["cluster", "rows", *REGION_NAMES], *rows])
        if self._model.names:
            lines = [f"{line}  {name}" for line, name in zip(lines, ("name", *self._model.names), strict=True)]
        return [*self._imputation_report.notes, *self.export_notes, "", *lines, ""]


def describe_table(table: Table, n_rows: int) -> list[str]:
    """Describe the file's shape and dialect. `n_rows` is separate because `table` may be a sample."""
    shape = f"{format_count(n_rows, 'row')}, {format_count(len(table.columns), 'column')}"
    dialect = f" ({table.dialect})" if str(table.dialect) else ""
    return [f"{table.name}: {shape}{dialect}.", *table.notes]


def describe_columns(table: Table, recipe: Recipe, decisions: Mapping[str, ColumnDecision]) -> list[str]:
    """List the columns that are clustered on with their treatment, and the role of each other column."""
    used_columns = [
        _describe_decision(name, decision, recipe) for name, decision in decisions.items() if decision.weight
    ]
    lines = [f"Clustered on {format_names(used_columns, _MAX_LISTED_COLUMNS)} (scaling: {recipe.scaling})."]
    unrelated_names = [name for name, decision in decisions.items() if not (decision.weight or name in recipe.weights)]
    if unrelated_names:
        names = format_names(unrelated_names, _MAX_LISTED_COLUMNS)
        lines.append(f"Given a weight of 0, as unrelated to the other columns: {names}. --weight NAME=1 includes one.")
    unused_columns = [
        f"{column.name} ({'label' if column.name == recipe.label else column.role})"
        for column in table.columns
        if column.name not in decisions or recipe.weights.get(column.name) == 0
    ]
    if unused_columns:
        lines.append(f"Not clustered on: {format_names(unused_columns, _MAX_LISTED_COLUMNS)}.")
    return [*lines, *describe_missing_codes(decisions)]


def describe_estimator(estimator: SteppedClusterer) -> list[str]:
    """Describe a fitted estimator: its algorithm, K, and the values of the parameters that can be automatic."""
    parts = [estimator.card.label, f"K = {estimator.n_clusters_}"]
    for parameter in estimator.card.parameters:
        if parameter.automatic:
            fitted_value = getattr(estimator, f"{parameter.name}_")
            parts.append(f"{parameter.label.lower()} {fitted_value:g}")
    lines = [f"{', '.join(parts)}."]
    if not getattr(estimator, "converged_", True):
        lines.append("The fit did not converge; raise its limit with --set max_iter=N.")
    return lines


def describe_structure(run: Run) -> list[str]:
    """State whether the clusters are natural groups, and whether Shape TK-means suits the data better."""
    if len(run.prepared.X) == 0:
        return []
    verdict = assess_structure(run)
    lines = [f"{verdict.headline} {verdict.reason}"]
    if advice := shape_advice(run):
        lines.append(f"{advice} Try --algorithm shape.")
    return lines


def describe_scores(run: Run) -> list[str]:
    """Give the scores against any ground-truth column."""
    lines = []
    true_labels = run.prepared.true_labels
    if true_labels is not None and (has_class := true_labels >= 0).any():
        labels_true = true_labels[has_class]
        labels_predicted = run.model.labels_[has_class]
        ari = compute_ari(labels_true, labels_predicted)
        accuracy = compute_matched_accuracy(labels_true, labels_predicted)
        lines.append(f"Against {run.prepared.recipe.label}: adjusted Rand index {ari:.3f}, accuracy {accuracy:.1%}.")
    return lines


def _describe_decision(name: str, decision: ColumnDecision, recipe: Recipe) -> str:
    details = [] if decision.transform in ("linear", recipe.scaling) else [decision.transform]
    if decision.weight != 1:
        details.append(f"weight {decision.weight:g}")
    return f"{name} ({', '.join(details)})" if details else name
