"""TK-means: centers are fitted to the dense cells of a grid, and the decision on sparse cells is deferred."""

from collections.abc import Iterator
from typing import Any, Self

from twk.algorithms.card import AUTO, Card, Parameter
from twk.algorithms.grid_base import DENSITY, GRID_SIZE, MIN_CONFIDENCE, GridClusterer
from twk.sources.base import Source
from twk.stages.centers.core_centers import fit_centers
from twk.stages.confidence import DEFAULT_MIN_CONFIDENCE
from twk.stages.grid.grid import Grid
from twk.stages.grid.partition import CellPartition
from twk.stages.grid.sampling import DistinctSample
from twk.stages.grid_steps import build_center_edge_step, iter_center_steps
from twk.stages.selection.grid_size import build_published_grid
from twk.steps.step import Step


class TKMeans(GridClusterer):
    """Three-way K-means.

    Rows are binned into a grid. K-means runs on the core cells, and each other cell then joins its nearest core cell,
    as edge or as an outlier. A row of a core cell is edge too if its cluster is in doubt.

    Parameters
    ----------
    n_clusters : int or "auto", default=8
        The number of clusters. "auto" selects it from the data.
    density : int or "auto", default="auto"
        A cell with at least this many rows is core.
    grid_size : int or "auto", default="auto"
        The number of cells along the longest side of the data.
    min_confidence : float, default=0.9
        A row is core only if the probability of its label is at least this. It changes no label, and is ignored with
        `settings="published"`.
    settings : {"default", "published"}, default="default"
        "published" uses the paper's grid, distances between cell indices, one start, and one label and one region for
        each cell.
    roulette : {"best", "widest", "spin"}, default="best"
        The initialization. "best" searches over several starts and center swaps. The others run one start, in which
        "widest" takes the most probable cell for each center and "spin" samples it.
    init : array-like of shape (n_clusters, n_features), default=None
        Initial centers, which replace the algorithm's own initialization and keep their order.
    random_state : int, RandomState or None, default=0
        The seed of the initialization. None gives a different result on each fit.
    keep_steps : bool, default=False
        Record the run in `steps_`.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centers, in the units of `X`.
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, from 0. Lazy after a fit on Dask, and absent after a fit on a `Stream`.
    regions_ : Regions
        Each row's region: "core", "edge" or "outlier". Absent after a fit on a `Stream`.
    grid_ : Grid
        The occupied cells, which `fit` and `cluster_cells` can reuse.
    grid_size_ : int
        The grid size that was used.
    density_ : int
        The threshold that was used. It is lowered if fewer than `n_clusters` cells reach `density`.
    min_confidence_ : float
        The confidence threshold that was used, which is 0 with `settings="published"`.
    k_evidence_ : KEvidence or None
        With `n_clusters="auto"`, the score of each K and whether the choice is clear.
    inertia_ : float
        The weighted sum of squared distances from each row to the center of its cluster.
    n_clusters_ : int
        The number of clusters.
    n_iter_ : int
        The number of iterations of the selected run.
    steps_ : list of Step
        The run, step by step. Empty unless `keep_steps` is true.
    rule_ : GridPredictor
        The fitted predictor, which `predict` and `decide` apply and a saved model stores.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names seen in `fit`. Present only if they are all strings.

    Examples
    --------
    >>> from twk import TKMeans
    >>> TKMeans(2).fit([[0, 0], [0, 1], [9, 9], [9, 8]]).labels_.tolist()
    [0, 0, 1, 1]
    """

    card = Card(
        "TK-means",
        "Finds centres from the dense cells of a grid, and lets sparse cells wait until the clusters are known.",
        "Xia Yueyue and Zhang Yiwen, Improved K-means Algorithm Combining Three-way Decision Theory, "
        "Journal of Chinese Computer Systems, 2020(4), 724-731.",
        (
            DENSITY,
            GRID_SIZE,
            MIN_CONFIDENCE,
            Parameter(
                "settings",
                "Settings",
                "The default settings adapt to the data. The published ones are the paper's.",
                choices=("default", "published"),
            ),
            Parameter(
                "roulette",
                "Roulette",
                "Keep the best of several starts, take the widest slice each time, or spin the wheel once through.",
                choices=("best", "widest", "spin"),
                advanced=True,
            ),
            Parameter(
                "random_state",
                "Seed",
                "The same seed gives the same spins.",
                bounds=(0, 2**32 - 1),
                advanced=True,
                is_seed=True,
            ),
        ),
        chooses_k=True,
    )

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        density: int | str = "auto",
        grid_size: int | str = "auto",
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        settings: str = "default",
        roulette: str = "best",
        init: Any = None,
        random_state: Any = 0,
        keep_steps: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.density = density
        self.grid_size = grid_size
        self.min_confidence = min_confidence
        self.settings = settings
        self.roulette = roulette
        self.init = init
        self.random_state = random_state
        self.keep_steps = keep_steps

    @classmethod
    def published(cls, n_clusters: int | str = 8, density: int | str = "auto", **others: Any) -> Self:
        """Create TK-means as the paper defines it, with `settings="published"`.

        Parameters
        ----------
        n_clusters : int or "auto", default=8
        density : int or "auto", default="auto"
        **others
            Further parameters of `TKMeans`.

        Returns
        -------
        TKMeans
        """
        return cls(n_clusters, density=density, settings="published", **others)

    def _resolve_min_confidence(self) -> float:
        return 0.0 if self.settings == "published" else self.min_confidence

    def _build_grid(self, source: Source, sample: DistinctSample, n_clusters: int) -> Grid:
        if self.settings == "published":
            grid_size = None if self.grid_size == AUTO else int(self.grid_size)
            return build_published_grid(source, sample, n_clusters, grid_size)
        return super()._build_grid(source, sample, n_clusters)

    def _iter_core_steps(
        self, grid: Grid, partition: CellPartition, n_clusters: int, record_steps: bool
    ) -> Iterator[Step]:
        init: Any = self._validate_init(n_clusters, grid.n_features)
        if init is None:
            init = "widest" if self.settings == "published" and self.roulette == "best" else self.roulette
        center_fit = fit_centers(grid, partition, n_clusters, init, self.random_state)
        if record_steps:
            yield from iter_center_steps(center_fit)
        yield build_center_edge_step(center_fit)
