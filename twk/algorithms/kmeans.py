"""K-means: Lloyd's algorithm from random rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from twk.algorithms.card import Card
from twk.algorithms.row_base import MAX_ITER, TOL, IterationSnapshot, NearestCentre, Round, RowClusterer
from twk.algorithms.row_starts import RANDOM_STATE, init_random_centers
from twk.kernels.arrays import Floats
from twk.stages.lloyd import iter_lloyd
from twk.stages.rows.sparse_lloyd import iter_sparse_lloyd
from twk.stages.rows.training_rows import TrainingRows
from twk.steps.row_events import LloydOutcome


class KMeans(RowClusterer):
    """K-means with one run of Lloyd's algorithm, from uniformly sampled rows.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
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
        "K-means, one random start",
        "Rows join the nearest centre, and centres move to the mean of their rows. One start, from random rows.",
        "S. Lloyd, Least squares quantization in PCM, IEEE Transactions on Information Theory 28(2), 1982.",
        (RANDOM_STATE, TOL, MAX_ITER),
    )

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = None,
        tol: float = 1e-3,
        max_iter: int = 300,
        random_state: Any = 0,
        keep_steps: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.keep_steps = keep_steps

    def _initialize_centers(self, rows: TrainingRows) -> Iterator[IterationSnapshot]:
        return init_random_centers(rows, self.random_state)

    def _iter_rounds(self, rows: TrainingRows, centers: Floats) -> Iterator[Round]:
        return iter_lloyd_rounds(rows, centers)


def iter_lloyd_rounds(rows: TrainingRows, centers: Floats) -> Iterator[Round]:
    """Yield Lloyd iterations on `rows` from `centers`, until no label changes."""
    iter_iterations = iter_lloyd if isinstance(rows.X, np.ndarray) else iter_sparse_lloyd
    for index, iteration in enumerate(iter_iterations(rows.X, rows.weights, centers)):
        outcome = LloydOutcome("row", rows.n_samples, iteration.changed_count, is_first=index == 0)
        yield Round(NearestCentre(iteration.centers), iteration.updated_centers, iteration.inertia, outcome)
