"""ZK-medoids: K-medoids with the initialization of ZK-means."""

from collections.abc import Iterator

from twk.algorithms.card import Card
from twk.algorithms.kmedoids import iter_medoid_rounds
from twk.algorithms.row_base import MAX_ITER, IterationSnapshot, Round, RowClusterer
from twk.algorithms.zkmeans import CITATION, RADIUS, init_density_peaks
from twk.kernels.arrays import Floats
from twk.stages.rows.training_rows import TrainingRows


class ZKMedoids(RowClusterer):
    """K-medoids from the rows with the most neighbors that are more than a radius apart.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    radius : float, default=1.0
        The neighborhood radius, as a multiple of the mean distance between rows divided by `n_clusters`.
    max_iter : int, default=100
        The maximum number of iterations.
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
        "ZK-medoids",
        "K-medoids that starts from the rows with the most neighbours, kept a radius apart.",
        f"Y. Xia and Y. Zhang, Journal of Chinese Computer Systems 2020(4), with the start of {CITATION}",
        (RADIUS, MAX_ITER),
    )
    tol = 0.0

    def __init__(
        self, n_clusters: int = 8, *, radius: float = 1.0, max_iter: int = 100, keep_steps: bool = False
    ) -> None:
        self.n_clusters = n_clusters
        self.radius = radius
        self.max_iter = max_iter
        self.keep_steps = keep_steps

    def _initialize_centers(self, rows: TrainingRows) -> Iterator[IterationSnapshot]:
        return init_density_peaks(rows, self.radius)

    def _iter_rounds(self, rows: TrainingRows, centers: Floats) -> Iterator[Round]:
        return iter_medoid_rounds(rows, centers)
