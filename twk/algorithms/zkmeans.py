"""ZK-means: K-means with a deterministic initialization from density peaks."""

import math
from collections.abc import Iterator

import numpy as np

from twk.algorithms.card import Card, Parameter
from twk.algorithms.kmeans import iter_lloyd_rounds
from twk.algorithms.row_base import MAX_ITER, TOL, IterationSnapshot, Round, RowClusterer
from twk.algorithms.row_starts import mask_unchosen_centers
from twk.kernels.arrays import Floats
from twk.stages.rows.density_peaks import compute_mean_distance, count_neighbors, iter_density_peaks
from twk.stages.rows.training_rows import TrainingRows
from twk.steps.row_events import DenseRowSelected
from twk.steps.step import Stage

MAX_DENSITY_ROWS = 7_000
"""Counting neighbors takes quadratic time, so beyond this many distinct rows they are counted in a sample."""

CITATION = (
    "E. Zhu and R. Ma, An effective partitional clustering algorithm based on new clustering validity index, "
    "Applied Soft Computing 71, 2018. The radius is rebuilt."
)
RADIUS = Parameter(
    "radius",
    "Neighbourhood radius",
    "Rows this close are neighbours. It is a multiple of the mean distance between rows, divided by K.",
    bounds=(0.05, 10.0),
    limits=(0.0, math.inf),
)


class ZKMeans(RowClusterer):
    """K-means from the rows with the most neighbors that are more than a radius apart.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    radius : float, default=1.0
        The neighborhood radius, as a multiple of the mean distance between rows divided by `n_clusters`.
    tol : float, default=1e-3
        Stop when no center moves by more than this fraction of the mean distance from a row to its center.
    max_iter : int, default=300
        The maximum number of iterations.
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
        "ZK-means",
        "K-means that starts from the rows with the most neighbours, kept a radius apart.",
        CITATION,
        (RADIUS, TOL, MAX_ITER),
    )

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        radius: float = 1.0,
        tol: float = 1e-3,
        max_iter: int = 300,
        keep_steps: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.radius = radius
        self.tol = tol
        self.max_iter = max_iter
        self.keep_steps = keep_steps

    def _initialize_centers(self, rows: TrainingRows) -> Iterator[IterationSnapshot]:
        return init_density_peaks(rows, self.radius)

    def _iter_rounds(self, rows: TrainingRows, centers: Floats) -> Iterator[Round]:
        return iter_lloyd_rounds(rows, centers)


def init_density_peaks(rows: TrainingRows, relative_radius: float) -> Iterator[IterationSnapshot]:
    """Yield a snapshot for each center: the densest row that is not a neighbor of an earlier center.

    The neighborhood radius is `relative_radius` times the mean distance between rows, divided by `n_clusters`.
    """
    n_clusters = rows.n_clusters
    sample = rows.sample.select_rows(slice(max(MAX_DENSITY_ROWS, n_clusters)))
    order = np.lexsort(sample.rows.T[::-1])  # Makes tie-breaking independent of row order and units.
    points = sample.rows[order]
    weights = sample.weights[order]
    radius = relative_radius * compute_mean_distance(points, weights) / n_clusters
    densities = count_neighbors(points, weights, radius)
    peaks = list(iter_density_peaks(points, densities, radius, n_clusters))
    centers = points[[peak.index for peak in peaks]]
    for cluster, peak in enumerate(peaks):
        event = DenseRowSelected(
            cluster,
            is_first=cluster == 0,
            is_fallback=peak.is_fallback,
            radius=radius,
            neighbor_count=max(round(densities[peak.index]) - 1, 0),
            sample_size=None if sample.is_complete else round(weights.sum()),
        )
        yield IterationSnapshot(Stage.SEED, event, mask_unchosen_centers(centers, cluster + 1))
