"""K-medoids: every center is a row of the data."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from twk.algorithms.card import Card
from twk.algorithms.row_base import MAX_ITER, IterationSnapshot, NearestCentre, Round, RowClusterer
from twk.algorithms.row_starts import RANDOM_STATE, init_random_centers
from twk.kernels.arrays import Floats
from twk.stages.rows.matrix import extract_dense_rows, find_nearest, measure_squared_distances
from twk.stages.rows.medoids import APPROXIMATE_CANDIDATE_COUNT, MAX_EXACT_ROWS, update_medoid
from twk.stages.rows.training_rows import TrainingRows
from twk.steps.row_events import CentersMovedToRows, MedoidOutcome
from twk.steps.step import Stage


class KMedoids(RowClusterer):
    """K-medoids by the alternating algorithm, from uniformly sampled rows.

    On a large `X`, each medoid is selected among the members nearest to the middle of its cluster.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : array-like of shape (n_clusters, n_features), default=None
        Initial centers. Each is replaced by its nearest row that differs from the earlier medoids.
    max_iter : int, default=100
        The maximum number of iterations.
    random_state : int, RandomState or None, default=0
        The seed of the initialization. None gives a different result on each fit.
    keep_steps : bool, default=False
        Record the run in `steps_`.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The medoids, each of which is a row of `X`.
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
        "K-medoids",
        "Like K-means, but each centre is the member with the least total distance to the others. One random start.",
        "H.-S. Park and C.-H. Jun, A simple and fast algorithm for K-medoids clustering, Expert Systems with "
        "Applications 36(2), 2009.",
        (RANDOM_STATE, MAX_ITER),
    )
    tol = 0.0

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = None,
        max_iter: int = 100,
        random_state: Any = 0,
        keep_steps: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state
        self.keep_steps = keep_steps

    def _initialize_centers(self, rows: TrainingRows) -> Iterator[IterationSnapshot]:
        return init_random_centers(rows, self.random_state)

    def _start_from_centers(self, rows: TrainingRows, centers: Floats) -> Iterator[IterationSnapshot]:
        yield from super()._start_from_centers(rows, centers)
        medoids = np.empty_like(centers)
        is_medoid = np.zeros(rows.n_samples, bool)
        for cluster, center in enumerate(centers):
            squared_distances = measure_squared_distances(center[None], rows.X)[0]
            row = np.where(is_medoid, np.inf, squared_distances).argmin(keepdims=True)
            medoids[cluster] = extract_dense_rows(rows.X, row)[0]
            is_medoid |= rows.keys == rows.keys[row]
        yield IterationSnapshot(Stage.SEED, CentersMovedToRows(), medoids)

    def _iter_rounds(self, rows: TrainingRows, centers: Floats) -> Iterator[Round]:
        return iter_medoid_rounds(rows, centers)


def iter_medoid_rounds(rows: TrainingRows, medoids: Floats) -> Iterator[Round]:
    """Yield iterations of the alternating algorithm on `rows` from `medoids`, indefinitely."""
    weights = np.ones(rows.n_samples) if rows.weights is None else rows.weights
    is_exact = rows.sample.is_complete and len(rows.sample.rows) <= MAX_EXACT_ROWS
    max_candidates = MAX_EXACT_ROWS if is_exact else APPROXIMATE_CANDIDATE_COUNT
    # The exact update takes quadratic time, so it visits each distinct row once.
    X, weights = (rows.sample.rows, rows.sample.weights) if is_exact else (rows.X, weights)
    previous_members = None
    while True:
        labels, squared_distances = find_nearest(X, medoids)
        cluster_sizes = np.bincount(labels, minlength=len(medoids))
        order = np.argsort(labels.astype(np.min_scalar_type(len(medoids))), kind="stable")
        members = np.split(order, cluster_sizes.cumsum()[:-1])

        updated_medoids = medoids.copy()
        for cluster, row_indices in enumerate(members):
            # A cluster whose members are unchanged keeps its medoid.
            if previous_members is None or not np.array_equal(row_indices, previous_members[cluster]):
                updated_medoids[cluster] = update_medoid(
                    X[row_indices], weights[row_indices], medoids[cluster], max_candidates
                )

        outcome = MedoidOutcome(
            moved_count=int((updated_medoids != medoids).any(axis=1).sum()),
            candidate_limit=max_candidates if cluster_sizes.max() > max_candidates else None,
        )
        yield Round(
            NearestCentre(medoids), updated_medoids, float((weights * np.sqrt(squared_distances)).sum()), outcome
        )
        medoids = updated_medoids
        previous_members = members
