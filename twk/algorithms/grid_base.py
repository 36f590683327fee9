"""The base class of the grid algorithms, which make three passes over rows in memory, in a stream or on Dask."""

from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from twk.algorithms.base import SteppedClusterer
from twk.algorithms.card import AUTO, Parameter
from twk.algorithms.validation import convert_sample_weight
from twk.errors import InputError
from twk.formatting import format_count
from twk.kernels.arrays import Floats, Ints
from twk.sources.base import Source
from twk.sources.dask_source import DaskSource, is_dask_collection
from twk.sources.in_memory import create_matrix_source
from twk.sources.stream import Stream, StreamSchema
from twk.stages.grid.bounds import MAX_GRID_SIZE
from twk.stages.grid.grid import Grid
from twk.stages.grid.k_evidence import KEvidence
from twk.stages.grid.partition import CellPartition, partition_cells
from twk.stages.grid.predictor import GridPredictor
from twk.stages.grid.sampling import DistinctSample, check_distinct_rows
from twk.stages.grid_steps import attach_cell_rows, build_doubt_step, build_grid_step, build_threshold_step
from twk.stages.rows.matrix import Matrix, compute_inertia, map_dense_batches
from twk.stages.selection.grid_size import build_adaptive_grid, build_automatic_grid, clamp_density, sample_for_grid
from twk.stages.selection.n_clusters import get_k_evidence, select_n_clusters
from twk.steps.regions import Regions
from twk.steps.row_events import GridInput, ThreeWayResult
from twk.steps.step import Stage, Step

type _Rows = Matrix | Stream | DaskSource

DENSITY = Parameter(
    "density",
    "Density",
    "A cell with at least this many rows is core. The others are edge, and wait.",
    bounds=(1, 10**12),
    automatic=True,
    tunable=True,
)
GRID_SIZE = Parameter(
    "grid_size",
    "Grid size",
    "How many cells lie along the longest side of the data.",
    bounds=(1, MAX_GRID_SIZE),
    automatic=True,
    tunable=True,
)
MIN_CONFIDENCE = Parameter(
    "min_confidence",
    "Minimum confidence",
    "A row is core only if its cluster is at least this probable. The others are ambiguous, and edge.",
    bounds=(0.0, 1.0),
)

_PILOT_N_CLUSTERS = 10
"""The number of clusters that the grid on which `n_clusters="auto"` is resolved is sized for."""


class GridClusterer(SteppedClusterer):
    """Base class of the estimators that cluster the cells of a grid.

    One pass over the rows samples them, one bins them and one labels them. A subclass sets `card`, has the attributes
    `n_clusters`, `density`, `grid_size` and `keep_steps`, and implements `_iter_core_steps`. With a
    `min_confidence` parameter, its ambiguous rows are edge.
    """

    rule_type: ClassVar[type] = GridPredictor

    density: Any
    grid_size: Any
    min_confidence: float = 0.0

    grid_: Grid
    grid_size_: int
    density_: int
    min_confidence_: float
    k_evidence_: KEvidence | None

    def fit(self, X: Any, y: object = None, sample_weight: Any = None, *, grid: Grid | None = None) -> Self:
        """Cluster the rows of `X`.

        Parameters
        ----------
        X : array-like, sparse matrix, Dask array, Dask DataFrame or Stream, of shape (n_samples, n_features)
            Finite numbers, with at least `n_clusters` distinct rows. A fit on a `Stream` sets no `labels_`.
        y : object, default=None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative, for `X` in memory. A whole number has the effect of that many copies of the row.
        grid : Grid, default=None
            Skips two passes. It must come from `make_grid` or `grid_`, for the same rows and for parameters that
            differ at most in `density` and the initialization.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If a parameter, `X` or `grid` is invalid.

        Warns
        -----
        UserWarning
            If `density` is lowered because it leaves fewer than `n_clusters` core cells.
        """
        return self._fit_atomically(X, sample_weight, is_quiet=False, grid=grid)

    def make_grid(self, X: Any, sample_weight: Any = None) -> Grid:
        """Build the grid that `fit` would use, without changing the estimator. It does not depend on `density`.

        Parameters
        ----------
        X : array-like, sparse matrix, Dask array, Dask DataFrame or Stream, of shape (n_samples, n_features)
        sample_weight : array-like of shape (n_samples,), default=None

        Returns
        -------
        Grid
        """
        estimator = self._create_working_copy()
        rows = estimator._open_rows(X, reset=True)
        return estimator._sample_and_bin(_create_source(rows, _convert_weights(rows, sample_weight)))

    def cluster_cells(self, grid: Grid) -> Step:
        """Cluster the cells of `grid`, without reading rows or changing the estimator.

        Parameters
        ----------
        grid : Grid
            From `make_grid` or `grid_`.

        Returns
        -------
        Step
            The last step over cells, with their `labels` and `regions`, the `centres` and the `rule`.
        """
        estimator = self._create_working_copy()
        estimator._check_grid(grid)
        partition = estimator._partition_cells(grid)
        steps = estimator._iter_core_steps(grid, partition, estimator._resolve_n_clusters(grid), record_steps=False)
        return estimator._apply_min_confidence(deque(steps, maxlen=1)[0])

    def __getstate__(self) -> dict[str, Any]:
        """Omit the attributes that refer to training rows: lazy labels, and `grid_` unless the steps show it."""
        state = dict(super().__getstate__())
        if not state.get("steps_"):
            state.pop("grid_", None)
        if is_dask_collection(state.get("labels_")):
            del state["labels_"], state["regions_"]
        return state

    def __copy__(self) -> Self:
        """Copy every attribute, including those that a pickle omits."""
        estimator = object.__new__(type(self))
        estimator.__dict__.update(vars(self))
        return estimator

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copy every attribute recursively, including those that a pickle omits."""
        estimator = object.__new__(type(self))
        estimator.__dict__.update(deepcopy(vars(self), memo))
        return estimator

    def _iter_core_steps(
        self, grid: Grid, partition: CellPartition, n_clusters: int, record_steps: bool
    ) -> Iterator[Step]:
        """Yield the steps over cells. The last has the rule, and is the only one required unless `record_steps`."""
        raise NotImplementedError

    def _build_grid(self, source: Source, sample: DistinctSample, n_clusters: int) -> Grid:
        """Return a grid with its default density and at least `n_clusters` cells."""
        if self.grid_size == AUTO:
            return build_automatic_grid(source, sample, n_clusters)
        return build_adaptive_grid(source, sample, n_clusters, lambda _: self.grid_size, prefer_fewer_axes=True)

    def _check_grid(self, grid: Grid) -> None:
        if not isinstance(grid, Grid):
            raise InputError(f"grid must be the result of make_grid; got an object of type {type(grid).__name__}.")

    def _fit_rows(self, X: Any, sample_weight: Any, grid: Grid | None = None) -> None:
        rows = self._open_rows(X, reset=True)
        weights = _convert_weights(rows, sample_weight)
        if grid is None:
            grid = self._sample_and_bin(_create_source(rows, weights))
        self._check_grid(grid)
        if isinstance(rows, Stream):
            self._record_schema(rows.get_schema())
        grid.check_feature_count(self.n_features_in_)

        self.grid_ = grid
        self.grid_size_ = grid.size
        self.k_evidence_ = get_k_evidence(grid) if self.n_clusters == AUTO else None
        self.density_ = self._partition_cells(grid).density
        self.min_confidence_ = self._resolve_min_confidence()
        if not isinstance(rows, Stream | DaskSource):
            self._consume_steps(self._iter_grid_steps(rows, weights, grid))
            return

        self.inertia_ = _estimate_inertia(grid, self._consume_steps(self._iter_grid_steps(None, None, grid)))
        if isinstance(rows, DaskSource):
            self.labels_, regions = rows.decide(self.rule_)
            self.regions_ = Regions(regions)
        else:
            self.__dict__.pop("labels_", None)
            self.__dict__.pop("regions_", None)

    def _list_warnings(self) -> list[Warning]:
        if self.density == AUTO or self.density_ >= self.density:
            return []
        message = (
            f"density={self.density} leaves fewer than n_clusters={self.n_clusters_} core cells, "
            f"so it was lowered to {self.density_}."
        )
        return [UserWarning(message)]

    def _record_schema(self, schema: StreamSchema) -> None:
        self.n_features_in_ = schema.n_features
        if schema.feature_names is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.asarray(schema.feature_names, dtype=object)

    def _sample_and_bin(self, source: Source) -> Grid:
        n_clusters = _PILOT_N_CLUSTERS if self.n_clusters == AUTO else self.n_clusters
        sample = sample_for_grid(source, n_clusters)
        if not sample.n_rows:
            raise InputError("X has no rows to cluster.")
        if self.n_clusters != AUTO:
            check_distinct_rows(sample, n_clusters)
            return self._build_grid(source, sample, n_clusters)

        pilot_grid = build_automatic_grid(source, sample, min(n_clusters, len(sample.rows)))
        evidence = select_n_clusters(pilot_grid, pilot_grid.default_density)
        # Rebuilt for the selected K, so that passing that K as `n_clusters` gives the same clusters.
        grid = self._build_grid(source, sample_for_grid(source, evidence.best, sample), evidence.best)
        return grid.with_k_evidence(evidence)

    def _resolve_n_clusters(self, grid: Grid) -> int:
        n_clusters: int = get_k_evidence(grid).best if self.n_clusters == AUTO else self.n_clusters
        if n_clusters > grid.n_cells:
            raise InputError(f"n_clusters is {n_clusters:,}, but grid has only {format_count(grid.n_cells, 'cell')}.")
        return n_clusters

    def _resolve_density(self, grid: Grid) -> int:
        return grid.default_density if self.density == AUTO else int(self.density)

    def _resolve_min_confidence(self) -> float:
        return self.min_confidence

    def _apply_min_confidence(self, step: Step) -> Step:
        """Return `step` with the threshold set on its rule."""
        assert isinstance(step.rule, GridPredictor)
        return replace(step, rule=step.rule.with_min_confidence(self._resolve_min_confidence()))

    def _partition_cells(self, grid: Grid) -> CellPartition:
        density = clamp_density(grid, self._resolve_density(grid), self._resolve_n_clusters(grid))
        return partition_cells(grid, density)

    def _iter_grid_steps(self, X: Matrix | None, weights: Floats | None, grid: Grid) -> Iterator[Step]:
        """Yield the steps over cells. Unless `X` is None, also label it, and yield its steps if they are kept."""
        n_clusters = self._resolve_n_clusters(grid)
        partition = self._partition_cells(grid)
        if self.keep_steps:
            yield Step(Stage.ROWS, GridInput(grid.sample.n_rows, grid.n_features, n_clusters, self.k_evidence_))
            yield build_grid_step(grid)
            yield build_threshold_step(grid, partition.density, self._resolve_density(grid))
        steps = list(self._iter_core_steps(grid, partition, n_clusters, self.keep_steps))
        steps[-1] = last_step = self._apply_min_confidence(steps[-1])
        if X is None:
            yield from steps
            return

        rule = last_step.rule
        assert isinstance(rule, GridPredictor)
        if isinstance(X, np.ndarray) and weights is None:
            labels, regions, self.inertia_ = rule.decide_with_inertia(X)
        else:
            labels, regions = map_dense_batches(rule.decide, X)
            self.inertia_ = compute_inertia(X, rule.centers, labels, weights)
        self.labels_, self.regions_ = labels, Regions(regions)
        if not self.keep_steps:
            yield from steps
            return

        [row_cells] = map_dense_batches(lambda batch: (grid.locate_rows(batch),), X)
        yield from attach_cell_rows(steps, rule, row_cells, labels)
        if rule.min_confidence:
            yield build_doubt_step(last_step, rule, X, row_cells, labels, regions)
        yield Step(
            Stage.RESULT,
            ThreeWayResult(*self.regions_.counts().values()),
            labels,
            regions,
            last_step.centres,
            last_step.objective,
            density=partition.density,
            rule=rule,
        )

    def _apply_rule(self, X: Any) -> tuple[Ints, Ints]:
        rows = self._open_rows(X, reset=False)
        if isinstance(rows, Stream):
            raise InputError("X must not be a Stream; call predict or decide on one chunk at a time.")
        if isinstance(rows, DaskSource):
            return rows.decide(self.rule_)
        return map_dense_batches(self.rule_.decide, rows)

    def _open_rows(self, X: Any, reset: bool) -> _Rows:
        """Convert `X` to a matrix or source. Unless it is a stream, record its columns if `reset`, else check them."""
        if isinstance(X, Stream):
            return X
        if not is_dask_collection(X):
            return self._validate_array(X, reset)
        source = DaskSource.from_collection(X)
        placeholder_row = X._meta.reindex([0]).astype(float) if hasattr(X, "columns") else np.zeros((1, X.shape[1]))
        self._validate_array(placeholder_row, reset)
        return source


def _convert_weights(rows: _Rows, sample_weight: Any) -> Floats | None:
    if not isinstance(rows, Stream | DaskSource):
        return convert_sample_weight(sample_weight, rows.shape[0])
    if sample_weight is not None:
        raise InputError("sample_weight must be None when X is a Stream or a Dask collection.")
    return None


def _create_source(rows: _Rows, weights: Floats | None) -> Source:
    return rows if isinstance(rows, Stream | DaskSource) else create_matrix_source(rows, weights)


def _estimate_inertia(grid: Grid, step: Step) -> float:
    """Sum the inertia of the cell means, and add what it omits, which is measured on the sample of `grid`."""
    assert step.rule is not None and step.centres is not None and step.labels is not None
    cell_inertias = np.square(grid.means - step.centres[step.labels]).sum(axis=1)
    rows = grid.sample.rows
    row_inertias = np.square(rows - step.centres[step.rule.decide(rows)[0]]).sum(axis=1)
    mean_excess = np.average(row_inertias - cell_inertias[grid.locate_rows(rows)], weights=grid.sample.multiplicities)
    return max(float(np.dot(grid.counts, cell_inertias + mean_excess)), 0.0)
