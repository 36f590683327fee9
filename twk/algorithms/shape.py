"""Shape TK-means, this project's extension: core cells are clustered as a graph where that fits the data better."""

from collections.abc import Iterator
from dataclasses import replace

from twk.algorithms.card import AUTO, Card
from twk.algorithms.grid_base import DENSITY, GRID_SIZE, MIN_CONFIDENCE, GridClusterer
from twk.errors import InputError
from twk.kernels.arrays import Floats
from twk.kernels.thread_pool import limit_blas_threads
from twk.sources.base import Source
from twk.sources.in_memory import create_matrix_source
from twk.stages.confidence import DEFAULT_MIN_CONFIDENCE
from twk.stages.graph.cell_graph import get_cell_graph
from twk.stages.graph.graph_steps import iter_graph_steps
from twk.stages.graph.n_clusters import select_graph_k
from twk.stages.graph.partition_selection import ModelSelection, select_partition
from twk.stages.graph.predictor import GraphPredictor, assign_cells, assign_single_core_cell
from twk.stages.graph.resolution import select_graph_grid_size
from twk.stages.grid.bounds import RobustBounds
from twk.stages.grid.cache import cache_per_grid
from twk.stages.grid.grid import AdaptiveGrid, Grid
from twk.stages.grid.partition import CellPartition
from twk.stages.grid.sampling import DistinctSample
from twk.stages.grid_steps import build_edge_step
from twk.stages.selection.grid_size import (
    build_adaptive_grid,
    build_automatic_grid,
    fit_default_centers,
    sample_for_grid,
)
from twk.stages.selection.n_clusters import get_k_evidence
from twk.steps.step import Step


class ShapeTKMeans(GridClusterer):
    """Three-way clustering of rings, bands and other non-convex shapes, as well as blobs.

    The core cells are partitioned by the centers of `TKMeans`, by a mixture model and by cutting a minimum spanning
    tree. The candidates are compared by their normalized cut on a nearest-neighbor graph.

    Parameters
    ----------
    n_clusters : int or "auto", default=8
        The number of clusters. "auto" selects it together with the kind of partition.
    density : int or "auto", default="auto"
        Only cells with at least this many rows are graph vertices. "auto" includes every cell. In either case, a cell
        of low density relative to its cluster is edge.
    grid_size : int or "auto", default="auto"
        The number of cells along the longest side of the data.
    min_confidence : float, default=0.9
        A row is core only if the probability of its cluster is at least this.
    keep_steps : bool, default=False
        Record the run in `steps_`.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centers, in the units of `X`. The center of a non-convex cluster may lie outside it.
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
    n_clusters_ : int
        The number of clusters.
    k_evidence_ : KEvidence or None
        With ``n_clusters="auto"``, the selected K, the alternatives, and whether the data has cluster structure.
    inertia_ : float
        The sum of squared distances from the rows to `cluster_centers_`.
    n_iter_ : int
        The number of iterations of the selected run.
    steps_ : list of Step
        The run, step by step. Empty unless `keep_steps` is true.
    rule_ : GraphPredictor
        The fitted predictor, which `predict` and `decide` apply and a saved model stores.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names seen in `fit`. Present only if they are all strings.
    """

    card = Card(
        "Shape TK-means",
        "This project's extension of TK-means: it links dense neighbouring cells, so it follows rings, bands and "
        "spirals, and it keeps to centres where they fit as well.",
        "This project's own, not the paper's. It builds on mutual reachability (Campello, Moulavi and Sander), runt "
        "pruning (Stuetzle), Lumbermark (Gagolewski) and the normalised cut (Shi and Malik).",
        (
            replace(DENSITY, help="Only cells with at least this many rows are linked. The others wait."),
            GRID_SIZE,
            MIN_CONFIDENCE,
        ),
        chooses_k=True,
    )
    rule_type = GraphPredictor

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        density: int | str = "auto",
        grid_size: int | str = "auto",
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        keep_steps: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.density = density
        self.grid_size = grid_size
        self.min_confidence = min_confidence
        self.keep_steps = keep_steps

    def select_partition(self, grid: Grid) -> ModelSelection | None:
        """Compare the candidate partitions of the core cells of `grid`, without changing the estimator.

        Parameters
        ----------
        grid : Grid
            From `make_grid` or `grid_`.

        Returns
        -------
        ModelSelection or None
            The candidates and the selected one. None if only one cell is core.
        """
        estimator = self._create_working_copy()
        grid = _require_adaptive_grid(grid)
        return _select_core_partition(
            grid, estimator._partition_cells(grid).density, estimator._resolve_n_clusters(grid)
        )

    def refine_grid(self, X: Floats, center_grid: Grid) -> Grid:
        """Like `make_grid`, but take the selection of K by centers and the coarse grid from `center_grid`.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
        center_grid : Grid
            The grid of `X` from a `TKMeans` with the same `n_clusters` and otherwise default parameters.

        Returns
        -------
        Grid
        """
        estimator = self._create_working_copy()
        source = create_matrix_source(estimator._validate_array(X, reset=True), None)
        center_grid.check_feature_count(estimator.n_features_in_)
        n_clusters = estimator._resolve_n_clusters(center_grid)
        sample = sample_for_grid(source, n_clusters, center_grid.sample)
        grid = estimator._build_fine_grid(source, sample, n_clusters, _require_adaptive_grid(center_grid))
        if self.n_clusters != AUTO:
            return grid
        return estimator._revise_n_clusters(source, grid.with_k_evidence(get_k_evidence(center_grid)))

    def _sample_and_bin(self, source: Source) -> Grid:
        return self._revise_n_clusters(source, _require_adaptive_grid(super()._sample_and_bin(source)))

    def _revise_n_clusters(self, source: Source, grid: AdaptiveGrid) -> Grid:
        """If centers selected the K of `grid`, return the grid for the K that the graph selects."""
        center_evidence = grid.k_evidence
        if center_evidence is None or center_evidence.best < 2:
            return grid
        density = self._partition_cells(grid).density
        selection = _select_core_partition(grid, density, center_evidence.best)
        if selection is None:
            return grid
        evidence = select_graph_k(grid, center_evidence, selection)
        if evidence.best == center_evidence.best:
            return grid.with_k_evidence(evidence)
        # Rebuilt for the selected K, so that passing that K as `n_clusters` gives the same clusters.
        sample = sample_for_grid(source, evidence.best, grid.sample)
        return self._build_grid(source, sample, evidence.best).with_k_evidence(evidence)

    def _build_grid(self, source: Source, sample: DistinctSample, n_clusters: int) -> Grid:
        return self._build_fine_grid(source, sample, n_clusters, build_automatic_grid(source, sample, n_clusters))

    def _build_fine_grid(
        self, source: Source, sample: DistinctSample, n_clusters: int, coarse_grid: AdaptiveGrid
    ) -> AdaptiveGrid:
        def select_size(bounds: RobustBounds) -> int:
            if self.grid_size == AUTO:
                return select_graph_grid_size(bounds, sample, n_clusters)
            return int(self.grid_size)

        grid = build_adaptive_grid(source, sample, n_clusters, select_size)
        # Cells small enough to resolve a shape are too small for the threshold of TKMeans, so centers use its grid.
        return grid.with_default_density(1, grid.note).with_coarse_grid(coarse_grid)

    def _iter_core_steps(
        self, grid: Grid, partition: CellPartition, n_clusters: int, record_steps: bool
    ) -> Iterator[Step]:
        grid = _require_adaptive_grid(grid)
        selection = _select_core_partition(grid, partition.density, n_clusters)
        if selection is None:
            assignment = assign_single_core_cell(grid, partition)
        else:
            assignment = assign_cells(grid, partition, selection)
            if record_steps:
                yield from iter_graph_steps(grid, partition, selection, assignment)
        step = build_edge_step(grid, assignment.partition, assignment.labels, assignment.predictor)
        yield replace(step, iteration_count=fit_default_centers(grid, n_clusters).iteration_count)


def _require_adaptive_grid(grid: Grid) -> AdaptiveGrid:
    if not isinstance(grid, AdaptiveGrid):
        raise InputError(f"grid must be an AdaptiveGrid for ShapeTKMeans; got an object of type {type(grid).__name__}.")
    return grid


@cache_per_grid
def _select_core_partition(grid: AdaptiveGrid, density: int, n_clusters: int) -> ModelSelection | None:
    if (grid.counts >= density).sum() < 2:
        return None
    centers = fit_default_centers(grid, n_clusters).centers
    with limit_blas_threads():
        return select_partition(grid, get_cell_graph(grid, density, n_clusters), centers)
