"""Tolerance K-means: several metrics vote on a row that is nearly as close to a second center."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twk.algorithms.card import Card, Parameter
from twk.algorithms.row_base import MAX_ITER, TOL, IterationSnapshot, NearestCentre, Round, RowClusterer
from twk.algorithms.row_starts import N_INIT, RANDOM_STATE, init_kmeans_plusplus
from twk.errors import InputError
from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.metrics import METRICS, compute_whitening_matrix
from twk.stages.rows.matrix import Matrix, extract_dense_rows
from twk.stages.rows.stratified_sampling import sample_stratified_indices
from twk.stages.rows.training_rows import RowSample, TrainingRows
from twk.stages.rows.voting import AssignmentResult, VotingParams, assign_by_tolerance, measure_primary_distances
from twk.stages.starts import usual_spins
from twk.steps.regions import CORE, EDGE
from twk.steps.row_events import DeferredRowsAssigned, FinalVoteHeld, VoteOutcome
from twk.steps.step import UNASSIGNED, Stage, Votes

MAX_ANCHORS = 1_000
"""The size of the stratified sample of accepted rows that a deferring predictor stores."""
MAX_POWER = 20.0

_NO_VOTE_BETA = -1.0
"""Below every tolerance, so that no row is voted on."""


@dataclass(frozen=True, eq=False)
class ToleranceRule(NearestCentre):
    """The predictor of `ToleranceKMeans`.

    Attributes
    ----------
    centres : ndarray of shape (n_clusters, n_features)
    beta, alpha, metric, metrics, power
        As in `ToleranceKMeans`.
    whitening : ndarray of shape (n_components, n_features)
        Maps Mahalanobis distance to Euclidean distance. It has no rows if that metric is unused.
    defer : bool
        An uncertain row takes the label of its nearest anchor.
    anchors : ndarray of shape (n_anchors, n_features) or None
        Accepted rows. Until they are selected, a deferred row is `UNASSIGNED`.
    anchor_labels : ndarray of shape (n_anchors,) or None
    """

    beta: float
    alpha: float
    metric: str
    metrics: tuple[str, ...]
    power: float
    whitening: Floats
    defer: bool
    anchors: Floats | None = None
    anchor_labels: Ints | None = None

    @property
    def voting_params(self) -> VotingParams:
        """The fields in the form that the voting kernel takes."""
        return VotingParams(
            beta=self.beta,
            alpha=self.alpha,
            primary_metric=METRICS.index(self.metric),
            voting_metrics=np.array([METRICS.index(name) for name in self.metrics], np.int64),
            power=self.power,
            whitening=np.array(self.whitening, dtype=np.float64, order="C"),
            defer=self.defer,
        )

    def decide(self, X: Floats) -> tuple[Ints, Ints]:
        """Return each row's cluster and region code."""
        self._check_shape(X)
        assignment = assign_by_tolerance(X, self.centres, self.voting_params)
        labels = assignment.labels
        is_accepted = assignment.tolerances >= self.alpha
        if self.defer:
            is_deferred = ~is_accepted & (assignment.tolerances > self.beta)
            labels[is_deferred] = self._label_deferred_rows(X[is_deferred])
        return labels, np.where(is_accepted, np.int8(CORE), np.int8(EDGE))

    def measure_distances(self, X: Floats) -> Floats:
        """Return squared distances in the primary metric, of shape (n_clusters, n_samples)."""
        self._check_shape(X)
        return measure_primary_distances(X, self.centres, self.voting_params)

    def find_ambiguous(self, X: Floats, confidence: Floats) -> Bools:
        """Return True for each row, since a row is edge only when another center is nearly as close."""
        return np.ones(len(X), np.bool_)

    def has_valid_shapes(self, n_features: int, n_clusters: int) -> bool:
        """Return whether the fields are in range and consistent with `n_features` and `n_clusters`."""
        return (
            super().has_valid_shapes(n_features, n_clusters)
            and {self.metric, *self.metrics} <= set(METRICS)
            and self.whitening.shape[1:] == (n_features,)
            and 0 <= self.beta < self.alpha <= 1
            and 1 <= self.power <= MAX_POWER
            and self._has_valid_anchors(n_features, n_clusters)
        )

    def compute_tolerances(self, X: Floats) -> Floats:
        """Return each row's tolerance for its second nearest center."""
        self._check_shape(X)
        return self._assign_without_votes(X, self.centres).tolerances

    def _has_valid_anchors(self, n_features: int, n_clusters: int) -> bool:
        if self.anchors is None or self.anchor_labels is None:
            return not self.defer
        return (
            self.anchor_labels.ndim == 1
            and len(self.anchor_labels) > 0
            and bool(np.isin(self.anchor_labels, range(n_clusters)).all())
            and self.anchors.shape == (len(self.anchor_labels), n_features)
        )

    def _assign_without_votes(self, X: Floats, points: Floats) -> AssignmentResult:
        return assign_by_tolerance(X, points, self.voting_params._replace(beta=_NO_VOTE_BETA))

    def _label_deferred_rows(self, X: Floats) -> Ints:
        if self.anchors is None or self.anchor_labels is None:
            return np.full(len(X), UNASSIGNED)
        return self.anchor_labels[self._assign_without_votes(X, self.anchors).labels]


class ToleranceKMeans(RowClusterer):
    """K-means with a three-way assignment: accept the nearest center, let several metrics vote, or stay uncertain.

    A center at distance d from a row has the tolerance (d - d_min) / (d + d_min), where d_min is the distance to the
    nearest center. Accepted rows are core. Voted and uncertain rows are edge.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    beta : float, default=0.02
        The metrics vote on a row when another center has at most this tolerance. Must be less than `alpha`.
    alpha : float, default=0.1
        A row is accepted when every other center has at least this tolerance.
    metric : str, default="euclidean"
        The metric that measures tolerances and breaks tied votes: one of `twk.kernels.metrics.METRICS`.
    metrics : list or tuple of str, default=("euclidean", "manhattan", "chebyshev")
        The metrics that vote. One abstains when its nearest center is not unique.
    power : float, default=3.0
        The exponent of the Minkowski metric.
    update : {"batch", "online", "both"}, default="batch"
        Update the centers after each pass, after each row, or both.
    uncertain : {"nearest", "defer"}, default="nearest"
        An uncertain row joins its nearest center, or updates no center and finally joins the nearest accepted row.
    n_init : int, default=10
        The number of k-means++ starts. The one from which K-means ends with the least inertia is kept.
    init : array-like of shape (n_clusters, n_features), default=None
        Initial centers, which replace the algorithm's own initialization and keep their order.
    tol : float, default=1e-3
        Stop when no center moves by more than this fraction of the mean distance from a row to its center.
    max_iter : int, default=100
        The maximum number of iterations.
    random_state : int, RandomState or None, default=0
        The seed of the initialization. None gives a different result on each fit.
    keep_steps : bool, default=False
        Record the run in `steps_`.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centers, in the units of `X`.
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, from 0.
    regions_ : Regions
        Each row's region: "core" or "edge".
    inertia_ : float
        The weighted sum of squared distances from each row to the center of its cluster.
    n_clusters_ : int
        The number of clusters.
    n_iter_ : int
        The number of iterations of the selected run.
    steps_ : list of Step
        The run, step by step. Empty unless `keep_steps` is true.
    rule_ : ToleranceRule
        The fitted predictor, which `predict` and `decide` apply and a saved model stores.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names seen in `fit`. Present only if they are all strings.
    """

    card = Card(
        "Tolerance K-means",
        "K-means that accepts a clear nearest centre, and lets several distance metrics vote on the close calls.",
        "GUIRR, K-means optimisation based on three-way decisions (in Chinese), CSDN blog, June 2023.",
        (
            Parameter(
                "beta",
                "Vote up to (beta)",
                "Metrics vote on a row whose tolerance is at most this. Tolerance is 0 halfway between two centres "
                "and 1 on a centre.",
                bounds=(0.0, 1.0),
                tunable=True,
            ),
            Parameter(
                "alpha",
                "Accept from (alpha)",
                "A row whose tolerance is at least this is core. Between beta and alpha it is uncertain.",
                bounds=(0.0, 1.0),
                tunable=True,
            ),
            Parameter(
                "uncertain",
                "Uncertain rows",
                "They join the nearest centre, or defer: they move no centre, and join the nearest accepted row last.",
                choices=("nearest", "defer"),
            ),
            Parameter(
                "metric", "Primary metric", "It measures the tolerance and breaks ties.", choices=METRICS, advanced=True
            ),
            Parameter(
                "metrics",
                "Voting metrics",
                "Each has one vote, and abstains when it cannot tell the close centres apart.",
                choices=METRICS,
                multiple=True,
                advanced=True,
            ),
            Parameter(
                "power", "Minkowski power", "Used only by the Minkowski metric.", bounds=(1.0, MAX_POWER), advanced=True
            ),
            Parameter(
                "update",
                "Centres move",
                "After each pass over the rows (batch), after each row (online), or both.",
                choices=("batch", "online", "both"),
                advanced=True,
            ),
            replace(N_INIT, advanced=True),
            RANDOM_STATE,
            TOL,
            MAX_ITER,
        ),
    )
    rule_type = ToleranceRule

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        beta: float = 0.02,
        alpha: float = 0.1,
        metric: str = "euclidean",
        metrics: Sequence[str] = ("euclidean", "manhattan", "chebyshev"),
        power: float = 3.0,
        update: str = "batch",
        uncertain: str = "nearest",
        n_init: int = 10,
        init: Any = None,
        tol: float = 1e-3,
        max_iter: int = 100,
        random_state: Any = 0,
        keep_steps: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.beta = beta
        self.alpha = alpha
        self.metric = metric
        self.metrics = metrics
        self.power = power
        self.update = update
        self.uncertain = uncertain
        self.n_init = n_init
        self.init = init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.keep_steps = keep_steps

    def _validate_settings(self) -> dict[str, Any]:
        settings = super()._validate_settings()
        beta = settings["beta"]
        alpha = settings["alpha"]
        if beta >= alpha:
            raise InputError(f"beta must be less than alpha; got beta={beta:g} and alpha={alpha:g}.")
        return settings

    def _initialize_centers(self, rows: TrainingRows) -> Iterator[IterationSnapshot]:
        return init_kmeans_plusplus(rows, self.n_init, usual_spins(self.n_clusters), self.random_state)

    def _iter_rounds(self, rows: TrainingRows, centers: Floats) -> Iterator[Round]:
        needs_whitening = "mahalanobis" in (self.metric, *self.metrics)
        rule = ToleranceRule(
            centers,
            beta=self.beta,
            alpha=self.alpha,
            metric=self.metric,
            metrics=tuple(self.metrics),
            power=self.power,
            whitening=_fit_whitening(rows.sample) if needs_whitening else np.empty((0, centers.shape[1])),
            defer=self.uncertain == "defer",
        )
        unit_weight = 1.0 if rows.weights is None else min(float(rows.weights.min()), 1.0)
        # Online updates weight a center by its row count in the previous pass, which limits the effect of one row.
        center_weights = None if self.update == "batch" else np.full(len(centers), unit_weight)
        previous_labels = None
        while True:
            online_centers = rule.centres.copy()  # Updated in place when `center_weights` is given.
            assignment = assign_by_tolerance(
                rows.X, online_centers, rule.voting_params, center_weights, previous_labels, sample_weight=rows.weights
            )
            updated_centers = online_centers if self.update == "online" else assignment.means
            yield Round(rule, updated_centers, assignment.objective, _summarize_assignment(assignment, rule))
            rule = replace(rule, centres=updated_centers)
            if center_weights is not None:
                center_weights = np.maximum(assignment.counts, unit_weight)
            elif not rule.defer:
                previous_labels = assignment.labels

    def _finalize_rule(self, rows: TrainingRows, rule: ToleranceRule) -> Iterator[IterationSnapshot]:
        assignment = assign_by_tolerance(rows.X, rule.centres, rule.voting_params, sample_weight=rows.weights)
        outcome = _summarize_assignment(assignment, rule)
        yield IterationSnapshot(Stage.EDGE, FinalVoteHeld(outcome), rule.centres, rule, assignment.objective)
        if not rule.defer:
            return

        accepted_indices = np.flatnonzero(assignment.tolerances >= rule.alpha)
        anchor_indices, _ = rows.merge_duplicates(accepted_indices)
        distinct_count = len(anchor_indices)
        if len(anchor_indices):
            anchor_indices = anchor_indices[sample_stratified_indices(assignment.labels[anchor_indices], MAX_ANCHORS)]
            rule = replace(
                rule,
                anchors=extract_dense_rows(rows.X, anchor_indices),
                anchor_labels=assignment.labels[anchor_indices],
            )
        else:
            rule = replace(rule, anchors=rule.centres, anchor_labels=np.arange(self.n_clusters, dtype=np.int32))
        anchor_count = len(anchor_indices) if len(anchor_indices) < distinct_count else outcome.accepted_count
        event = DeferredRowsAssigned(outcome.uncertain_count, outcome.accepted_count, anchor_count)
        yield IterationSnapshot(Stage.EDGE, event, rule.centres, rule, assignment.objective)

    def _compute_votes(self, rule: ToleranceRule, X: Matrix) -> Votes:
        assignment = assign_by_tolerance(X, rule.centres, rule.voting_params, record_votes=True)
        return Votes(
            rule.beta, rule.alpha, assignment.tolerances, rule.metrics, assignment.votes, rule.compute_tolerances
        )


def _fit_whitening(sample: RowSample) -> Floats:
    deviations = sample.rows - sample.rows[0]
    deviations -= np.average(deviations, axis=0, weights=sample.weights)
    deviations *= np.sqrt(sample.weights / sample.weights.mean())[:, None]
    # With their mirror images the scaled deviations have zero mean, so their covariance is the weighted one.
    return compute_whitening_matrix(np.vstack([deviations, -deviations]))


def _summarize_assignment(assignment: AssignmentResult, rule: ToleranceRule) -> VoteOutcome:
    accepted_count = int(np.count_nonzero(assignment.tolerances >= rule.alpha))
    voted_count = int(np.count_nonzero(assignment.tolerances <= rule.beta))
    return VoteOutcome(
        accepted_count=accepted_count,
        uncertain_count=len(assignment.labels) - accepted_count - voted_count,
        voted_count=voted_count,
        reassigned_count=assignment.reassigned_count,
        is_deferring=rule.defer,
    )
