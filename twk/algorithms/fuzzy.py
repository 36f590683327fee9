"""Fuzzy c-means: every row has a degree of membership in every cluster."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from twk.algorithms.card import Card, Parameter
from twk.algorithms.row_base import MAX_ITER, TOL, IterationSnapshot, NearestCentre, Round, RowClusterer
from twk.algorithms.row_starts import N_INIT, RANDOM_STATE, init_kmeans_plusplus
from twk.kernels.arrays import Floats
from twk.stages.rows.matrix import measure_squared_distances
from twk.stages.rows.soft_assignment import compute_weighted_centers
from twk.stages.rows.training_rows import TrainingRows
from twk.stages.starts import usual_spins
from twk.steps.row_events import MembershipOutcome

_SMALLEST_NORMAL = np.finfo(np.float64).smallest_normal


class FuzzyCMeans(RowClusterer):
    """Fuzzy c-means with k-means++ initialization.

    A row's label is the cluster of its greatest membership, which is that of its nearest center.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    fuzzifier : float, default=2.0
        The exponent of the memberships. Near 1 the algorithm is K-means; greater values even the memberships out.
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
        Each row's region, which is always "core".
    inertia_ : float
        The weighted sum of squared distances from each row to the center of its cluster.
    n_clusters_ : int
        The number of clusters.
    n_iter_ : int
        The number of iterations of the selected run.
    steps_ : list of Step
        The run, step by step. Empty unless `keep_steps` is true.
    rule_ : NearestCentre
        The fitted predictor, which `predict` and `decide` apply and a saved model stores.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names seen in `fit`. Present only if they are all strings.
    """

    card = Card(
        "Fuzzy c-means",
        "Every row pulls every centre, the nearer ones more, and at the end joins the cluster that it belongs to most.",
        "J. C. Bezdek, Pattern Recognition with Fuzzy Objective Function Algorithms, Plenum Press, 1981.",
        (
            Parameter(
                "fuzzifier",
                "Fuzzifier",
                "Near 1 it is K-means; the greater it is, the more evenly a row is shared between clusters.",
                bounds=(1.05, 5.0),
                limits=(1.000001, math.inf),
            ),
            replace(N_INIT, advanced=True),
            RANDOM_STATE,
            TOL,
            MAX_ITER,
        ),
    )

    rule_: NearestCentre

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        fuzzifier: float = 2.0,
        n_init: int = 10,
        init: Any = None,
        tol: float = 1e-3,
        max_iter: int = 100,
        random_state: Any = 0,
        keep_steps: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzzifier = fuzzifier
        self.n_init = n_init
        self.init = init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.keep_steps = keep_steps

    def memberships(self, X: Any) -> Floats:
        """Compute each row's degree of membership in each cluster.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            Each row sums to 1.
        """
        check_is_fitted(self, "rule_")
        self.check_settings()
        return self._compute_memberships(measure_squared_distances(self.rule_.centres, self._validate_new_rows(X))).T

    def _compute_memberships(self, squared_distances: Floats) -> Floats:
        # Ratios to the nearest center cannot overflow, and give a row on a center a membership of exactly 1.
        memberships = squared_distances + _SMALLEST_NORMAL
        np.divide(memberships.min(axis=0), memberships, out=memberships)
        memberships **= 1 / (self.fuzzifier - 1)
        memberships /= memberships.sum(axis=0)
        return memberships

    def _compute_weights(self, squared_distances: Floats) -> Floats:
        return self._compute_memberships(squared_distances) ** self.fuzzifier

    def _initialize_centers(self, rows: TrainingRows) -> Iterator[IterationSnapshot]:
        return init_kmeans_plusplus(rows, self.n_init, usual_spins(self.n_clusters), self.random_state)

    def _iter_rounds(self, rows: TrainingRows, centers: Floats) -> Iterator[Round]:
        while True:
            updated_centers, objective, _ = compute_weighted_centers(rows, centers, self._compute_weights)
            max_shift = float(np.linalg.norm(updated_centers - centers, axis=1).max())
            yield Round(NearestCentre(centers), updated_centers, objective, MembershipOutcome(max_shift))
            centers = updated_centers
