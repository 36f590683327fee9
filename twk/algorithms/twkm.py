"""TWKM: K-means in which a row between clusters contributes to each of their centers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from twk.algorithms.card import Card, Parameter
from twk.algorithms.row_base import MAX_ITER, TOL, IterationSnapshot, NearestCentre, Round, RowClusterer
from twk.algorithms.row_starts import RANDOM_STATE, init_random_centers
from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.distances import compute_squared_distances
from twk.kernels.thread_pool import map_row_batches
from twk.stages.lloyd import nearest
from twk.stages.rows.matrix import extract_dense_rows, find_nearest, measure_squared_distances
from twk.stages.rows.soft_assignment import compute_weighted_centers
from twk.stages.rows.training_rows import TrainingRows
from twk.steps.regions import CORE, EDGE
from twk.steps.row_events import SupportOutcome

_DUPLICATE_CENTER_RATIO = 1e-6
"""Two centers coincide when their distance is at most this fraction of the mean distance from a row to its center."""


@dataclass(frozen=True, eq=False)
class SupportRule(NearestCentre):
    """The predictor of `TWKM`: each row joins its nearest center, and is edge if it also supports another.

    Attributes
    ----------
    centres : ndarray of shape (n_clusters, n_features)
    margin : float
        A row supports every center that is at most this much farther than its nearest.
    core_radius : float
        A row that supports one center is core within this distance of it.
    """

    margin: float
    core_radius: float

    def compute_supports(self, squared_distances: Floats) -> Bools:
        """Return whether each row supports each center. Both arrays have shape (n_clusters, n_samples)."""
        minima = squared_distances.min(axis=0)
        return squared_distances <= np.maximum((np.sqrt(minima) + self.margin) ** 2, minima)

    def decide(self, X: Floats) -> tuple[Ints, Ints]:
        """Return each row's cluster and region code."""
        self._check_shape(X)
        labels, squared_distances = nearest(X, self.centres)
        regions = np.where(squared_distances <= self.core_radius**2, np.int8(CORE), np.int8(EDGE))

        def mark_shared_rows(rows: slice) -> None:
            regions[rows][self._find_shared_rows(X[rows])] = EDGE

        map_row_batches(mark_shared_rows, len(X), len(self.centres))
        return labels, regions

    def find_ambiguous(self, X: Floats, confidence: Floats) -> Bools:
        """Return whether each of these edge rows supports several centers."""
        batches = map_row_batches(lambda rows: self._find_shared_rows(X[rows]), len(X), len(self.centres))
        return np.concatenate([np.empty(0, np.bool_), *batches])

    def _find_shared_rows(self, X: Floats) -> Bools:
        is_shared: Bools = self.compute_supports(compute_squared_distances(self.centres, X)).sum(axis=0) > 1
        return is_shared


class TWKM(RowClusterer):
    """Three-way K-means on rows, from uniformly sampled rows.

    `eps1` and `eps2` are fractions of the mean distance from a row to its nearest center, measured in each iteration.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    eps1 : float, default=0.2
        A row supports every center that is at most this much farther than its nearest. With several, it is edge.
    eps2 : float, default=1.0
        A row that supports one center is core within twice this distance of it.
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
    rule_ : SupportRule
        The fitted predictor, which `predict` and `decide` apply and a saved model stores.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names seen in `fit`. Present only if they are all strings.
    """

    card = Card(
        "TWKM",
        "Three-way K-means on rows: a row about as near to two centres pulls both, and is edge. One random start.",
        "P. Wang, H. Shi, X. Yang and J. Mi, Three-way k-means: integrating k-means and three-way decision, "
        "International Journal of Machine Learning and Cybernetics 10, 2019. Rebuilt from secondary accounts.",
        (
            Parameter(
                "eps1",
                "Overlap (eps1)",
                "A row supports every centre this much farther than its nearest, as a share of the mean distance.",
                bounds=(0.0, 2.0),
                limits=(0.0, math.inf),
            ),
            Parameter(
                "eps2",
                "Core reach (eps2)",
                "A row that supports one centre is core within twice this share of the mean distance to a centre.",
                bounds=(0.0, 5.0),
                limits=(0.0, math.inf),
            ),
            RANDOM_STATE,
            TOL,
            MAX_ITER,
        ),
    )
    rule_type = SupportRule

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        eps1: float = 0.2,
        eps2: float = 1.0,
        init: Any = None,
        tol: float = 1e-3,
        max_iter: int = 100,
        random_state: Any = 0,
        keep_steps: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.eps1 = eps1
        self.eps2 = eps2
        self.init = init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.keep_steps = keep_steps

    def _initialize_centers(self, rows: TrainingRows) -> Iterator[IterationSnapshot]:
        return init_random_centers(rows, self.random_state)

    def _iter_rounds(self, rows: TrainingRows, centers: Floats) -> Iterator[Round]:
        X = rows.X
        total_weight = rows.n_samples if rows.weights is None else rows.weights.sum()
        _, squared_distances = find_nearest(X, centers)
        while True:
            mean_distance = float(np.average(np.sqrt(squared_distances), weights=rows.weights))
            # Adding as many copies of a row as its cluster has members moves the center halfway to it: hence the 2.
            rule = SupportRule(centers, margin=self.eps1 * mean_distance, core_radius=2 * self.eps2 * mean_distance)
            centers, objective, support_count = compute_weighted_centers(rows, centers, rule.compute_supports)
            labels, squared_distances = find_nearest(X, centers)

            restarted_clusters = _find_degenerate_clusters(centers, labels, mean_distance)
            for cluster in restarted_clusters:
                centers[cluster] = extract_dense_rows(X, squared_distances.argmax(keepdims=True))[0]
                squared_distances = np.minimum(squared_distances, measure_squared_distances(centers[[cluster]], X)[0])

            outcome = SupportOutcome(rule.margin, round(support_count - total_weight), restarted_clusters)
            yield Round(rule, centers, objective, outcome)


def _find_degenerate_clusters(centers: Floats, labels: Ints, mean_distance: float) -> tuple[int, ...]:
    """Return the clusters that are empty, or whose center coincides with an earlier one."""
    # Centers with the same supporting rows coincide, and no later update would separate them.
    are_coincident = compute_squared_distances(centers, centers) <= (_DUPLICATE_CENTER_RATIO * mean_distance) ** 2
    is_duplicate = np.tril(are_coincident, -1).any(axis=1)
    is_empty = np.bincount(labels, minlength=len(centers)) == 0
    return tuple(np.flatnonzero(is_duplicate | is_empty).tolist())
