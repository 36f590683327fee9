"""Probabilities, confidence, second cluster and region reason of each row, for any fitted rule."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.thread_pool import map_row_batches
from twk.stages.confidence.center_odds import MIN_LOG_ODDS, compute_center_odds
from twk.stages.confidence.posterior import DistanceTerms
from twk.steps.regions import AMBIGUOUS, CORE, EDGE, NO_REASON, SPARSE
from twk.steps.step import Rule

DEFAULT_MIN_CONFIDENCE = 0.9
NO_SECOND_CLUSTER = -1
"""The second cluster of a model with one cluster."""

_MIN_LEAD = 1e-6
"""The log odds by which a label leads a cluster of equal or higher score."""


@runtime_checkable
class CenterRule(Rule, Protocol):
    """A rule whose scores may be those of a `CenterPosterior`, which has a faster form."""

    @property
    def center_terms(self) -> DistanceTerms | None:
        """The terms that give `compute_log_scores` from the squared distances to `centers`, or None."""
        ...


class RowAssignment(NamedTuple):
    """The three-way decision on each row, with its evidence. Each array has shape (n_samples,).

    Attributes
    ----------
    labels : ndarray of int32
    regions : ndarray of int8
        Indices into `twk.steps.regions.REGION_NAMES`.
    confidence : ndarray of float64
        The probability of the label.
    second_cluster : ndarray of int32
        The next most probable cluster, or `NO_SECOND_CLUSTER`.
    reasons : ndarray of int8
        Why the row is not core, as indices into `twk.steps.regions.REASON_NAMES`.
    """

    labels: Ints
    regions: Ints
    confidence: Floats
    second_cluster: Ints
    reasons: Ints


def predict_proba(rule: Rule, X: Floats) -> Floats:
    """Compute each row's probability of belonging to each cluster, independently of the other rows.

    Parameters
    ----------
    rule : Rule
    X : ndarray of shape (n_samples, n_features)

    Returns
    -------
    ndarray of shape (n_samples, n_clusters)
        Each row sums to 1, and its largest entry is the label that `rule.decide` gives.
    """
    labels, _ = rule.decide(X)
    probabilities = np.empty((len(X), rule.n_clusters))

    def fill_batch(rows: slice) -> None:
        odds, _ = _compute_odds(rule, X[rows], labels[rows])
        probabilities[rows] = (odds / _sum_clusters(odds)).T

    map_row_batches(fill_batch, len(X), rule.n_clusters)
    return probabilities


def assign_rows(rule: Rule, X: Floats) -> RowAssignment:
    """Assign each row a cluster and a region, with the evidence for both, independently of the other rows.

    Parameters
    ----------
    rule : Rule
    X : ndarray of shape (n_samples, n_features)

    Returns
    -------
    RowAssignment
    """
    labels, regions = rule.decide(X)
    confidence, second_cluster = compute_confidence(rule, X, labels)
    reasons = np.where(regions == CORE, np.int8(NO_REASON), np.int8(SPARSE))
    edge_rows = np.flatnonzero(regions == EDGE)
    reasons[edge_rows[rule.find_ambiguous(X[edge_rows], confidence[edge_rows])]] = AMBIGUOUS
    return RowAssignment(labels, regions, confidence, second_cluster, reasons)


def compute_confidence(rule: Rule, X: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """Return the probability of each row's label, and its next most probable cluster."""
    confidence = np.ones(len(X))
    second_cluster = np.full(len(X), NO_SECOND_CLUSTER, np.int32)

    def fill_batch(rows: slice) -> None:
        odds, second_cluster[rows] = _compute_odds(rule, X[rows], labels[rows])
        confidence[rows] = 1 / _sum_clusters(odds)

    if rule.n_clusters > 1:
        map_row_batches(fill_batch, len(X), rule.n_clusters)
    return confidence, second_cluster


def _compute_odds(rule: Rule, X: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """Return the odds of each cluster against each row's label, and the next most probable cluster."""
    if not isinstance(rule, CenterRule) or (terms := rule.center_terms) is None:
        return _compute_odds_from_scores(rule, X, labels)
    odds, second_cluster, second_ratios = compute_center_odds(rule.centers, terms, X, labels)
    has_lead = (second_ratios > 0) & (second_ratios < np.exp(-_MIN_LEAD / terms.exponent))
    if len(others := np.flatnonzero(~has_lead)):
        odds[:, others], second_cluster[others] = _compute_odds_from_scores(rule, X[others], labels[others])
    return odds, second_cluster


def _compute_odds_from_scores(rule: Rule, X: Floats, labels: Ints) -> tuple[Floats, Ints]:
    log_odds = _compute_log_odds(rule, X, labels)
    second_cluster = log_odds.argmax(axis=0)
    return _convert_to_odds(log_odds, labels), second_cluster


def _compute_log_odds(rule: Rule, X: Floats, labels: Ints) -> Floats:
    """Return the log odds of each cluster against each row's label, with -inf for the label itself."""
    # Finite scores keep the differences defined, and every other cluster above the label's -inf.
    scores = np.maximum(rule.compute_log_scores(X), np.finfo(np.float64).min / 2)
    own = labels, np.arange(len(X))
    scores -= scores[own]
    scores[own] = -np.inf
    return scores


def _convert_to_odds(log_odds: Floats, labels: Ints) -> Floats:
    """Overwrite `log_odds` with odds, which are 1 for the label and less for every other cluster."""
    # A rule may overrule its scores, as when an edge cell follows its nearest core cell. The clusters that score
    # higher then nearly tie with the label, in their own order.
    is_overruled = log_odds > -_MIN_LEAD
    log_odds[is_overruled] = -_MIN_LEAD / (1 + np.log1p(np.log1p(log_odds[is_overruled] + _MIN_LEAD)))
    odds = np.exp(np.maximum(log_odds, MIN_LOG_ODDS, out=log_odds), out=log_odds)
    odds[labels, np.arange(len(labels))] = 1
    return odds


def _sum_clusters(odds: Floats) -> Floats:
    """Sum in cluster order. `ndarray.sum` uses another order for a single row, which changes the rounding."""
    total = odds[0].copy()
    for cluster_odds in odds[1:]:
        total += cluster_odds
    return total
