"""The third pass: each row takes the label and the region of its cell, unless its confidence is low."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.distances import compute_squared_distances
from twk.kernels.hash_table import build_point_table
from twk.kernels.nearest_centers import pack_centers
from twk.stages.confidence.assignment import compute_confidence
from twk.stages.confidence.doubt import convert_to_score_terms
from twk.stages.confidence.posterior import (
    POSTERIOR_SAMPLE_SIZE,
    CenterPosterior,
    DistanceTerms,
    fit_posterior,
    infer_posterior,
)
from twk.stages.grid.cell_bounds import find_boundary_cells, find_clear_cells
from twk.stages.grid.geometry import GridGeometry
from twk.stages.grid.grid import Grid, PublishedGrid
from twk.stages.grid.labeling import (
    PENDING_REGION,
    PER_ROW_LABEL,
    UNSEEN_LABEL,
    LabeledRows,
    LookupTables,
    add_center_outputs,
    encode_cells,
    label_rows,
)
from twk.stages.grid.partition import CellPartition, compute_outlier_squared_radii, find_nearest_core
from twk.stages.grid.sampling import get_bounded_prefix
from twk.stages.grid.subcells import subdivide_cells
from twk.stages.grid.validation import check_matrix_shape, check_value_range
from twk.stages.lloyd import nearest
from twk.stages.rows.matrix import compute_inertia
from twk.steps.regions import CORE, EDGE, OUTLIER

__all__ = ["PER_ROW_LABEL", "AdaptiveGridPredictor", "GridPredictor", "PublishedGridPredictor", "label_cells"]

_POSTERIOR_ROWS_PER_CLUSTER = 24


@dataclass(frozen=True, eq=False)
class GridPredictor(ABC):
    """Labels rows by their cells. A row in a cell that the fit did not see is treated as an edge cell of one row.

    Attributes
    ----------
    geometry : GridGeometry
    cell_coordinates : ndarray of shape (n_cells, n_coordinates)
    labels : ndarray of shape (n_cells,)
        Each cell's cluster, or `PER_ROW_LABEL`.
    regions : ndarray of shape (n_cells,)
    centers : ndarray of shape (n_clusters, n_features)
    outlier_squared_radii : ndarray of shape (n_clusters,)
        For each cluster, the squared distance from its core cells beyond which a row is an outlier.
    posterior : CenterPosterior or None
        None infers one from the centers.
    min_confidence : float
        A row of a core cell is edge if the probability of its label is lower.
    """

    geometry: GridGeometry
    cell_coordinates: Floats
    labels: Ints
    regions: Ints
    centers: Floats
    outlier_squared_radii: Floats
    posterior: CenterPosterior | None = field(default=None, kw_only=True)
    min_confidence: float = field(default=0.0, kw_only=True)

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.centers)

    @property
    def uses_center_posterior(self) -> bool:
        """Whether core rows join their nearest center in feature space, and `posterior` gives their scores.

        The labeling kernel then finds the ambiguous rows itself, without calling `compute_log_scores`.
        """
        return False

    @property
    def center_terms(self) -> DistanceTerms | None:
        """The terms of the posterior if `uses_center_posterior`, and otherwise None."""
        return self._center_posterior.terms if self.uses_center_posterior else None

    def with_min_confidence(self, min_confidence: float) -> Self:
        """Return a predictor with this `min_confidence`. Labels and probabilities do not depend on it."""
        return replace(self, min_confidence=min_confidence)

    def decide(self, X: Floats) -> tuple[Ints, Ints]:
        """Assign each row a cluster and a region.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)

        Returns
        -------
        labels : ndarray of shape (n_samples,)
        regions : ndarray of shape (n_samples,)

        Raises
        ------
        InputError
            If `X` has another shape, or contains a value that is NaN, infinite or too large to square.
        """
        return self._decide_rows(X, measure_inertia=False)[:2]

    def decide_with_inertia(self, X: Floats) -> tuple[Ints, Ints, float]:
        """Return what `decide` does and, from the same pass, the sum of squared distances to the labels' centers."""
        labels, regions, _, inertia = self._decide_rows(X, measure_inertia=True)
        return labels, regions, compute_inertia(X, self.centers, labels) if np.isnan(inertia) else inertia

    def compute_log_scores(self, X: Floats) -> Floats:
        """Return log probabilities of shape (n_clusters, n_samples), up to a term for each row."""
        return self._center_posterior.compute_log_scores(compute_squared_distances(self.centers, X))

    def find_ambiguous(self, X: Floats, confidence: Floats) -> Bools:
        """Return whether each of these edge rows is ambiguous, as opposed to sparse."""
        return confidence < self.min_confidence

    def has_valid_shapes(self, n_features: int, n_clusters: int) -> bool:
        """Return whether the arrays are consistent with each other, and with `n_features` and `n_clusters`."""
        return bool(
            self.geometry.n_features == n_features
            and self.labels.ndim == 1
            and self.cell_coordinates.shape == (len(self.labels), self.geometry.n_coordinates)
            and self.regions.shape == self.labels.shape
            and self.centers.shape == (n_clusters, n_features)
            and self.outlier_squared_radii.shape == (n_clusters,)
            and (self.regions == CORE).any()
            and PER_ROW_LABEL <= self.labels.min() <= self.labels.max() < n_clusters
            and CORE <= self.regions.min() <= self.regions.max() <= OUTLIER
            and (self.posterior is None or self.posterior.has_valid_shapes(n_clusters))
            and 0 <= self.min_confidence <= 1
        )

    @property
    def _has_doubt(self) -> bool:
        """Whether any row can be ambiguous. The largest of the probabilities is at least their mean."""
        return self.min_confidence * self.n_clusters > 1

    @cached_property
    def _center_posterior(self) -> CenterPosterior:
        return self.posterior or infer_posterior(self.centers)

    def _find_clear_cells(self) -> Bools:
        """Return whether each cell is known to contain no ambiguous point, so that its rows need no test."""
        if (terms := self.center_terms) is None:
            return np.zeros(len(self.labels), np.bool_)
        return find_clear_cells(
            self.geometry, self.cell_coordinates, self.labels, self.centers, terms, self.min_confidence
        )

    @abstractmethod
    def _find_nearest_core(self, X: Floats) -> tuple[Ints, Floats]:
        """Return each row's nearest core cell, as an index among the core cells, and its squared distance."""

    def _decide_rows(self, X: Floats, measure_inertia: bool) -> LabeledRows:
        check_matrix_shape(X, self.geometry.n_features)
        params = add_center_outputs(self.geometry.kernel_params, self._lookup_tables)
        params, tables = subdivide_cells(params, self._lookup_tables, self.cell_coordinates, len(X))
        result = label_rows(X, params, tables, measure_inertia)
        labels, regions, undecided, _ = result
        if len(unseen := undecided[labels[undecided] == UNSEEN_LABEL]):
            labels[unseen], regions[unseen] = self._decide_unseen(X[unseen].astype(np.float64))
        if self._has_doubt and len(pending := undecided[np.isin(regions[undecided], (CORE, PENDING_REGION))]):
            confidence, _ = compute_confidence(self, X[pending], labels[pending])
            regions[pending] = np.where(confidence < self.min_confidence, EDGE, CORE)
        return result

    def _decide_unseen(self, X: Floats) -> tuple[Ints, Ints]:
        check_value_range(X)  # No cell contains NaN or infinity, so every such row is unseen.
        core_indices, squared_distances = self._find_nearest_core(X)
        labels = self.labels[self.regions == CORE][core_indices]
        labels = np.where(labels == PER_ROW_LABEL, nearest(X, self.centers)[0], labels)
        return labels, np.where(squared_distances > self.outlier_squared_radii[labels], OUTLIER, EDGE)

    @cached_property
    def _lookup_tables(self) -> LookupTables:
        check_matrix_shape(self.centers, self.geometry.n_features, "centers")
        labels = self.labels.astype(np.int32)
        regions = self.regions.astype(np.int32)
        resolves_doubt = self._has_doubt and self.uses_center_posterior
        if self._has_doubt:
            regions[(regions == CORE) & ~self._find_clear_cells()] = PENDING_REGION
        if resolves_doubt:
            labels[regions == PENDING_REGION] = PER_ROW_LABEL
        params = self.geometry.kernel_params
        return LookupTables(
            build_point_table(self.cell_coordinates),
            encode_cells(labels, regions),
            np.empty(0, np.uint32),
            pack_centers(self.centers, params.origin, params.panel_scale),
            convert_to_score_terms(self._center_posterior.terms, params.panel_scale),
            1 / self.min_confidence if resolves_doubt else 0.0,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lookup_tables"}


@dataclass(frozen=True, eq=False)
class AdaptiveGridPredictor(GridPredictor):
    """The predictor of an `AdaptiveGrid`, which measures distances from rows to the means of core cells.

    Attributes
    ----------
    core_means : ndarray of shape (n_core_cells, n_features)
    """

    core_means: Floats

    @property
    def uses_center_posterior(self) -> bool:
        """True, except in a subclass, which may label or score rows differently."""
        return type(self) is AdaptiveGridPredictor

    def has_valid_shapes(self, n_features: int, n_clusters: int) -> bool:
        """Return whether the arrays are consistent with each other, and with `n_features` and `n_clusters`."""
        n_core_cells = int((self.regions == CORE).sum())
        return super().has_valid_shapes(n_features, n_clusters) and self.core_means.shape == (n_core_cells, n_features)

    def _find_nearest_core(self, X: Floats) -> tuple[Ints, Floats]:
        return find_nearest_core(X, self.core_means, self.geometry.axes)


@dataclass(frozen=True, eq=False)
class PublishedGridPredictor(GridPredictor):
    """The predictor of a `PublishedGrid`, which measures distances between cell coordinates."""

    def compute_log_scores(self, X: Floats) -> Floats:
        """Return log probabilities of shape (n_clusters, n_samples), from distances in cell units."""
        to_cell_units = self.geometry.to_cell_units
        squared_distances = compute_squared_distances(to_cell_units(self.centers), to_cell_units(X))
        return self._center_posterior.compute_log_scores(squared_distances)

    @cached_property
    def _center_posterior(self) -> CenterPosterior:
        return self.posterior or infer_posterior(self.geometry.to_cell_units(self.centers))

    def _find_nearest_core(self, X: Floats) -> tuple[Ints, Floats]:
        return find_nearest_core(self.geometry.compute_cell_coordinates(X), self.cell_coordinates[self.regions == CORE])


def label_cells(
    grid: Grid, partition: CellPartition, core_labels: Ints, centers: Floats, mean_squared_radii: Floats, per_row: bool
) -> tuple[Ints, GridPredictor]:
    """Give each edge cell the label of its nearest core cell, and build the predictor.

    Parameters
    ----------
    grid : Grid
    partition : CellPartition
    core_labels : ndarray of shape (n_core_cells,)
    centers : ndarray of shape (n_clusters, n_features)
        In feature space.
    mean_squared_radii : ndarray of shape (n_clusters,)
        The mean squared distance from each cluster's core cells to its center. It scales the outlier distance.
    per_row : bool
        Whether the predictor labels rows individually in cells that a boundary between centers may cross.

    Returns
    -------
    labels : ndarray of shape (n_cells,)
    predictor : GridPredictor
        A `PublishedGridPredictor`, which finds no outliers, for a `PublishedGrid`; else an `AdaptiveGridPredictor`.
    """
    check_matrix_shape(centers, grid.n_features, "centers")
    edge_indices = partition.edge_indices
    labels = np.empty(grid.n_cells, np.int32)
    labels[partition.core_indices] = core_labels
    labels[edge_indices] = core_labels[partition.nearest_core_indices]

    squared_radii = compute_outlier_squared_radii(grid, mean_squared_radii)
    regions = np.full(grid.n_cells, CORE, np.int8)
    regions[edge_indices] = np.where(partition.squared_distances > squared_radii[labels[edge_indices]], OUTLIER, EDGE)

    predictor_labels = labels
    if per_row:
        is_boundary = find_boundary_cells(grid.geometry, grid.cell_coordinates, labels, centers)
        has_boundary_core = is_boundary[partition.core_indices][partition.nearest_core_indices]
        is_boundary[edge_indices] &= has_boundary_core | (grid.counts[edge_indices] > 1)
        predictor_labels = np.where(is_boundary, PER_ROW_LABEL, labels)

    common_fields = (grid.geometry, grid.cell_coordinates, predictor_labels, regions, centers, squared_radii)
    rows = get_bounded_prefix(grid.sample.rows[:POSTERIOR_SAMPLE_SIZE], _POSTERIOR_ROWS_PER_CLUSTER * len(centers))
    posterior = fit_posterior(
        grid.to_positions(rows), grid.sample.multiplicities[: len(rows)], grid.to_positions(centers)
    )
    if isinstance(grid, PublishedGrid):
        return labels, PublishedGridPredictor(*common_fields, posterior=posterior)
    return labels, AdaptiveGridPredictor(*common_fields, grid.means[partition.core_indices], posterior=posterior)
