"""K-means++: Lloyd's algorithm from the best of several D²-sampled starts."""

import math
from collections.abc import Iterator
from typing import Any

from twk.algorithms.card import AUTO, Card, Parameter
from twk.algorithms.kmeans import iter_lloyd_rounds
from twk.algorithms.row_base import MAX_ITER, TOL, IterationSnapshot, Round, RowClusterer
from twk.algorithms.row_starts import N_INIT, RANDOM_STATE, init_kmeans_plusplus
from twk.kernels.arrays import Floats
from twk.stages.rows.training_rows import TrainingRows
from twk.stages.starts import usual_spins


class KMeansPlusPlus(RowClusterer):
    """K-means with greedy k-means++ initialization.

    The steps replay the selected start. `n_init=1, spins=1` is the algorithm as first published.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    n_init : int, default=10
        The number of k-means++ starts. The one from which K-means ends with the least inertia is kept.
    spins : int or "auto", default="auto"
        The number of candidate rows drawn for each center. "auto" is 2 + ln(`n_clusters`), rounded down.
    init : array-like of shape (n_clusters, n_features), default=None
        Initial centers, which replace the algorithm's own initialization and keep their order.
    tol : float, default=1e-3
        Stop when no center moves by more than this fraction of the mean distance from a row to its center.
    max_iter : int, default=300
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
    spins_ : int
        The value of `spins`, with "auto" resolved.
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
        "K-means++",
        "K-means from rows that are drawn far apart, keeping the best of several starts.",
        "D. Arthur and S. Vassilvitskii, k-means++: The advantages of careful seeding, SODA 2007.",
        (
            N_INIT,
            Parameter(
                "spins",
                "Spins for each centre",
                "Rows drawn for each centre, of which the most useful is kept. Automatic is 2 + ln K.",
                bounds=(1, 20),
                limits=(1, math.inf),
                automatic=True,
                advanced=True,
            ),
            RANDOM_STATE,
            TOL,
            MAX_ITER,
        ),
    )

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_init: int = 10,
        spins: int | str = "auto",
        init: Any = None,
        tol: float = 1e-3,
        max_iter: int = 300,
        random_state: Any = 0,
        keep_steps: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.spins = spins
        self.init = init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.keep_steps = keep_steps

    @property
    def spins_(self) -> int:
        """The value of `spins`, with "auto" resolved."""
        return usual_spins(self.n_clusters) if self.spins == AUTO else int(self.spins)

    def _initialize_centers(self, rows: TrainingRows) -> Iterator[IterationSnapshot]:
        return init_kmeans_plusplus(rows, self.n_init, self.spins_, self.random_state)

    def _iter_rounds(self, rows: TrainingRows, centers: Floats) -> Iterator[Round]:
        return iter_lloyd_rounds(rows, centers)
