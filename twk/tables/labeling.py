"""The labels of preprocessed rows, with the doubt that their missing values add."""

import numpy as np

from twk.kernels.arrays import Floats
from twk.stages.confidence import RowAssignment, assign_rows, predict_proba
from twk.steps.regions import EDGE, MISSING_VALUES, OUTLIER
from twk.steps.step import Rule
from twk.tables.preprocessing.imputer import IncompleteRows, MixtureImputer
from twk.tables.preprocessing.prepared import PreparedData
from twk.tables.preprocessing.preprocessor import EncodedRows, Preprocessor
from twk.tables.writers.export import Labels

_MAX_DISAGREEMENT = 0.1
"""The probability of another cluster, over a row's possible completions, above which the row is edge."""
_MIN_COMPLETION_PROBABILITY = 0.01
_BATCH_ROWS = 50_000


def label_prepared(
    prepared: PreparedData, rule: Rule, names: tuple[str, ...] = (), table_rows: range | None = None
) -> Labels:
    """Label the rows of `prepared` with a rule that was fitted on its feature matrix.

    Parameters
    ----------
    prepared : PreparedData
        The rows to label.
    rule : Rule
        An estimator's ``rule_``.
    names : tuple of str, default=()
        One name for each cluster, or empty.
    table_rows : range, optional
        Label only these consecutive rows of the table. The result's `rows` then count from the first of them.

    Returns
    -------
    Labels
        With each row's confidence, second cluster and region reason.
    """
    table_rows = range(prepared.table.n_rows) if table_rows is None else table_rows
    start, stop = prepared.rows.searchsorted([table_rows.start, table_rows.stop])
    indices, is_imputed = prepared.incomplete
    selected = slice(*indices.searchsorted([start, stop]))
    incomplete = IncompleteRows(indices[selected] - start, is_imputed[selected])
    rows = prepared.rows[start:stop] - table_rows.start
    encoded = EncodedRows(prepared.X[start:stop], rows, prepared.imputation_report, incomplete)
    return label_encoded_rows(rule, prepared.preprocessor, encoded, names)


def label_encoded_rows(rule: Rule, preprocessor: Preprocessor, encoded: EncodedRows, names: tuple[str, ...]) -> Labels:
    """Like `label_prepared`, for the result of `Preprocessor.transform`."""
    assignment = assign_encoded_rows(rule, preprocessor, encoded.X, encoded.incomplete)
    return Labels(
        assignment.labels,
        assignment.regions,
        encoded.rows,
        names,
        confidence=assignment.confidence,
        second_cluster=assignment.second_cluster,
        reasons=assignment.reasons,
    )


def assign_encoded_rows(rule: Rule, preprocessor: Preprocessor, X: Floats, incomplete: IncompleteRows) -> RowAssignment:
    """Assign rows with `assign_rows`, then average each incomplete row's evidence over its possible completions.

    Parameters
    ----------
    rule : Rule
        An estimator's ``rule_``.
    preprocessor : Preprocessor
        The transform that produced `X` and `incomplete`.
    X : ndarray of shape (n_samples, n_features)
        The feature matrix.
    incomplete : IncompleteRows
        The rows of `X` that were completed.

    Returns
    -------
    RowAssignment
        A row whose completions disagree keeps its label, and is edge with the reason "missing values".
    """
    if len(X) == 0:
        return RowAssignment(*(np.empty(0, dtype) for dtype in (np.int32, np.int8, float, np.int32, np.int8)))
    assignment = assign_rows(rule, X)
    if preprocessor.imputer is not None and rule.n_clusters > 1:
        for start in range(0, len(incomplete.indices), _BATCH_ROWS):
            rows = slice(start, start + _BATCH_ROWS)
            batch = IncompleteRows(incomplete.indices[rows], incomplete.is_imputed[rows])
            _update_incomplete_rows(assignment, rule, preprocessor.imputer, X, batch)
    return assignment


def _update_incomplete_rows(
    assignment: RowAssignment, rule: Rule, imputer: MixtureImputer, X: Floats, incomplete: IncompleteRows
) -> None:
    indices, is_imputed = incomplete
    rows = X[indices]
    labels = assignment.labels[indices]
    weights = imputer.compute_posteriors(rows, is_imputed)
    weights[weights < _MIN_COMPLETION_PROBABILITY] = 0
    weights /= weights.sum(axis=1, keepdims=True)
    probabilities = np.zeros((len(rows), rule.n_clusters))
    disagreements = np.zeros(len(rows))
    for component_weights, mean in zip(weights.T, imputer.means, strict=True):
        selected = np.flatnonzero(component_weights)
        if len(selected):
            completion_probabilities = predict_proba(rule, np.where(is_imputed[selected], mean, rows[selected]))
            probabilities[selected] += component_weights[selected, None] * completion_probabilities
            is_other_cluster = completion_probabilities.argmax(axis=1) != labels[selected]
            disagreements[selected] += component_weights[selected] * is_other_cluster
    own_entries = np.arange(len(rows)), labels
    assignment.confidence[indices] = np.minimum(assignment.confidence[indices], probabilities[own_entries])
    probabilities[own_entries] = -1
    assignment.second_cluster[indices] = probabilities.argmax(axis=1)
    doubtful_indices = indices[(disagreements > _MAX_DISAGREEMENT) & (assignment.regions[indices] != OUTLIER)]
    assignment.regions[doubtful_indices] = EDGE
    assignment.reasons[doubtful_indices] = MISSING_VALUES
