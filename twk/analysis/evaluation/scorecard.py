"""Every score of a run, on all rows, on core rows and on the remaining rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from twk.analysis.evaluation import scores
from twk.formatting import format_count, format_percent
from twk.kernels.arrays import Bools, Floats, Ints
from twk.steps.regions import CORE

type Scorecard = dict[str, dict[str, float]]
"""Scores by name, for each of "All", "Core" and "Edge". A run with only core rows has only "All"."""

_EXTERNAL_SCORES = {
    "ARI": scores.compute_ari,
    "Purity": scores.compute_purity,
    "Matched accuracy": scores.compute_matched_accuracy,
}
_ROW_FRACTION_NAME = "Share of rows"
_PERCENT_SCORE_NAMES = (_ROW_FRACTION_NAME, "Purity", "Matched accuracy")
_MIN_INTEGER_INERTIA = 1e3
_MAX_INTEGER_INERTIA = 1e10
"""Inertia between these limits is formatted as an integer, and otherwise with four significant digits."""


def compute_scorecard(
    X: Floats, labels: Ints, regions: Ints, true_labels: Ints | None, strata: Ints | None = None
) -> Scorecard:
    """Compute every score for all rows and for each region.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
    labels : ndarray of shape (n_samples,)
    regions : ndarray of shape (n_samples,)
        Region codes. Outliers count as edge rows, since they are the edge rows that no core accepted.
    true_labels : ndarray of shape (n_samples,) or None
        Required for the external scores.
    strata : ndarray of shape (n_samples,), optional
        See `compute_silhouette`. Pass the same array for clusterings that will be compared.

    Returns
    -------
    Scorecard
    """
    is_core = regions == CORE
    scorecard = {"All": _score_subset(X, labels, true_labels, strata, None)}
    if not is_core.all():
        scorecard["Core"] = _score_subset(X, labels, true_labels, strata, is_core)
        scorecard["Edge"] = _score_subset(X, labels, true_labels, strata, ~is_core)
    return scorecard


def build_score_table(scorecards: Mapping[str, Scorecard], fit_costs: Mapping[str, tuple[int, float]]) -> pd.DataFrame:
    """Format scorecards as a table of strings.

    Parameters
    ----------
    scorecards : mapping of str to Scorecard
        By method name.
    fit_costs : mapping of str to (int, float)
        The iteration count and seconds, for the methods that should show them.

    Returns
    -------
    DataFrame
        One row for each subset of rows and method.
    """
    records = []
    for subset in ("All", "Core", "Edge"):
        for method_name, scorecard in scorecards.items():
            if subset not in scorecard:
                continue
            record: dict[str, str] = {"Rows": subset}
            if len(scorecards) > 1:
                record["Method"] = method_name
            record |= {name: _format_score(name, value) for name, value in scorecard[subset].items()}
            if subset == "All" and method_name in fit_costs:
                iteration_count, seconds = fit_costs[method_name]
                record["Iterations"] = f"{iteration_count:,}"
                record["Time"] = f"{1000 * seconds:,.1f} ms"
            records.append(record)
    return pd.DataFrame(records).fillna("")


def format_score_notes(n_rows: int, true_labels: Ints | None) -> str:
    """Format a caption on which scores are unavailable, and which rows they exclude."""
    notes = []
    if true_labels is None:
        notes.append("With a known label there would also be ARI, purity and matched accuracy.")
    elif n_unlabeled := int((true_labels < 0).sum()):
        row_count = format_count(n_unlabeled, "row")
        notes.append(f"Scores against the label leave out {row_count} without one, such as noise.")
    if n_rows > scores.MAX_EXACT_SILHOUETTE_ROWS:
        notes.append(
            f"The silhouette uses one sample of {scores.MAX_SILHOUETTE_ROWS:,} rows that covers every cluster."
        )
    return " ".join(notes)


def _score_subset(
    X: Floats, labels: Ints, true_labels: Ints | None, strata: Ints | None, mask: Bools | None
) -> dict[str, float]:
    weights = None if mask is None else mask.view(np.int8)  # Weights of 0 and 1 avoid copying the rows.
    values = {_ROW_FRACTION_NAME: 1.0 if mask is None else np.count_nonzero(mask) / len(labels)}
    if true_labels is not None:
        values |= {name: scorer(true_labels, labels, weights) for name, scorer in _EXTERNAL_SCORES.items()}
    values["Silhouette"] = scores.compute_silhouette(X, labels, mask=mask, strata=strata)
    values["Davies-Bouldin"], values["Inertia"] = scores.compute_compactness(X, labels, weights)
    return values


def _format_score(name: str, value: float) -> str:
    if np.isnan(value):
        return "–"
    if name == "Inertia":
        return f"{value:,.0f}" if _MIN_INTEGER_INERTIA <= value < _MAX_INTEGER_INERTIA else f"{value:.4g}"
    if name in _PERCENT_SCORE_NAMES:
        return format_percent(value, decimals=1, clamp=False)
    return f"{value:.3f}"
