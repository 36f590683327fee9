"""From the selected partition to the three regions and the predictor."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.hash_table import HashTable, build_point_table
from twk.stages.confidence.assignment import compute_confidence
from twk.stages.graph.candidates import MixturePartition
from twk.stages.graph.knn_graph import BROAD_NEIGHBOR_COUNT, compute_group_quantiles
from twk.stages.graph.partition_selection import ModelSelection
from twk.stages.graph.posterior import MixturePosterior, NeighborPosterior, build_neighbor_posterior
from twk.stages.grid.cell_lookup import find_cell_indices
from twk.stages.grid.grid import Grid
from twk.stages.grid.partition import CellPartition, find_nearest_core
from twk.stages.grid.predictor import PER_ROW_LABEL, AdaptiveGridPredictor, GridPredictor, label_cells
from twk.stages.lloyd import nearest
from twk.steps.regions import CORE

_MAX_SPACING_RATIO = 2.5
_REFERENCE_SPACING_QUANTILE = 0.25
"""A cell is edge where the row spacing exceeds `_MAX_SPACING_RATIO` times this quantile of its cluster's."""
_MAX_RADIUS_IN_NEIGHBORHOODS = 3
"""Caps the radius of a spanning-tree cluster, since a ring's radius says nothing of its thickness."""
_CORE_RADIUS_QUANTILE = 0.9


@dataclass(frozen=True, eq=False)
class GraphPredictor(AdaptiveGridPredictor):
    """A predictor for cells so fine that most new rows fall between them. Those close to a core cell are core."""

    core_squared_radii: Floats
    """For each cluster, the squared distance from a core cell within which a row of an unseen cell is core."""
    is_center_based: bool = field(default=False, kw_only=True)
    """Whether the centers were selected, whose posterior then applies."""
    mixture: MixturePosterior | None = field(default=None, kw_only=True)
    """The mixture, if it was selected."""

    @property
    def uses_center_posterior(self) -> bool:
        """Whether the centers were selected."""
        return self.is_center_based

    def compute_log_scores(self, X: Floats) -> Floats:
        """Return log scores of shape (n_clusters, n_samples). The rows of a core cell share the scores of its mean."""
        if self.is_center_based:
            return super().compute_log_scores(X)
        core_indices = find_cell_indices(X, self.geometry.kernel_params, self._core_table)
        scores = self._core_scores[:, core_indices]
        other_rows = np.flatnonzero(core_indices < 0)
        scores[:, other_rows] = self._graph_posterior.compute_log_scores(X[other_rows].astype(np.float64))
        return scores

    def has_valid_shapes(self, n_features: int, n_clusters: int) -> bool:
        """Return whether the arrays are consistent with `n_features` and `n_clusters`."""
        return (
            super().has_valid_shapes(n_features, n_clusters)
            and self.core_squared_radii.shape == (n_clusters,)
            and (self.mixture is None or self.mixture.has_valid_shapes(n_features, n_clusters))
        )

    @cached_property
    def _core_labels(self) -> Ints:
        labels = self.labels[self.regions == CORE]
        return np.where(labels == PER_ROW_LABEL, nearest(self.core_means, self.centers)[0], labels)

    @cached_property
    def _core_table(self) -> HashTable:
        return build_point_table(self.cell_coordinates[self.regions == CORE])

    @cached_property
    def _graph_posterior(self) -> MixturePosterior | NeighborPosterior:
        return self.mixture or build_neighbor_posterior(self.core_means, self._core_labels, self.n_clusters)

    @cached_property
    def _core_scores(self) -> Floats:
        return self._graph_posterior.compute_log_scores(self.core_means)

    def _find_clear_cells(self) -> Bools:
        if self.is_center_based:
            return super()._find_clear_cells()
        is_clear = np.zeros(len(self.labels), np.bool_)
        confidence, _ = compute_confidence(self, self.core_means, self._core_labels)
        is_clear[self.regions == CORE] = confidence >= self.min_confidence
        return is_clear

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def _decide_unseen(self, X: Floats) -> tuple[Ints, Ints]:
        labels, regions = super()._decide_unseen(X)
        is_core = find_nearest_core(X, self.core_means)[1] < self.core_squared_radii[labels]
        return labels, np.where(is_core, CORE, regions)


@dataclass(frozen=True, eq=False)
class GraphAssignment:
    """The label and region of every cell."""

    partition: CellPartition
    """Edge cells are those under the threshold, and those that are sparse relative to their cluster."""
    labels: Ints
    predictor: GraphPredictor


def assign_cells(grid: Grid, partition: CellPartition, selection: ModelSelection) -> GraphAssignment:
    """Label every cell by the selected partition of the core cells of `partition`."""
    graph = selection.cell_graph.graph
    vertex_labels = selection.selected.labels
    centers = selection.centers
    n_clusters = len(centers)
    is_center_based = selection.selected is selection.center_partition
    is_core_vertex = _find_core_vertices(selection)
    remains_core = is_core_vertex[selection.cell_graph.vertex_indices]
    core = partition.core_indices[remains_core]
    edge = np.delete(np.arange(grid.n_cells), core)
    means = grid.means[core]
    weights = grid.counts[core]
    partition = CellPartition(
        partition.density, core, edge, *find_nearest_core(grid.means[edge], means, grid.geometry.axes)
    )

    labels = (
        nearest(means, centers)[0]
        if is_center_based
        else vertex_labels[selection.cell_graph.vertex_indices[remains_core]]
    )
    sizes = np.bincount(labels, weights, n_clusters)
    if not is_center_based:
        offsets = [np.bincount(labels, weights * column, n_clusters) / sizes for column in (means - means[0]).T]
        centers = means[0] + np.array(offsets).T
    squared_radii = np.bincount(labels, weights * ((means - centers[labels]) ** 2).sum(axis=1), n_clusters) / sizes
    if selection.selected is selection.mst_partition:
        neighborhood_radii = compute_group_quantiles(graph.distances[:, -1], graph.weights, vertex_labels, 0.5)
        max_radii = _MAX_RADIUS_IN_NEIGHBORHOODS * (neighborhood_radii * grid.cell_width)
        squared_radii = np.minimum(squared_radii, max_radii**2)

    vertex_means = grid.means[selection.cell_graph.vertex_cells]
    squared_spacings = ((vertex_means - vertex_means[graph.neighbors[:, 0]]) ** 2).sum(axis=1)
    squared_spacings /= grid.counts[selection.cell_graph.vertex_cells]
    core_squared_radii = compute_group_quantiles(
        squared_spacings[is_core_vertex],
        graph.weights[is_core_vertex],
        vertex_labels[is_core_vertex],
        _CORE_RADIUS_QUANTILE,
    )
    cell_labels, predictor = label_cells(grid, partition, labels, centers, squared_radii, is_center_based)
    mixture = None
    if isinstance(selection.selected, MixturePartition):
        mixture = MixturePosterior(selection.cell_graph.embedding, selection.selected.components)
    graph_predictor = replace(
        _extend_predictor(predictor, core_squared_radii), is_center_based=is_center_based, mixture=mixture
    )
    return GraphAssignment(partition, cell_labels, graph_predictor)


def assign_single_core_cell(grid: Grid, partition: CellPartition) -> GraphAssignment:
    """Label every cell as cluster 0, for a `partition` with one core cell and hence no graph."""
    centers = grid.means[partition.core_indices]
    labels, predictor = label_cells(grid, partition, np.zeros(1, np.int32), centers, np.zeros(1), per_row=False)
    return GraphAssignment(partition, labels, _extend_predictor(predictor, np.zeros(1)))


def _find_core_vertices(selection: ModelSelection) -> Bools:
    graph = selection.cell_graph.graph
    labels = selection.selected.labels
    spacing = graph.estimate_spacing(BROAD_NEIGHBOR_COUNT)
    reference_spacing = compute_group_quantiles(spacing, graph.weights, labels, _REFERENCE_SPACING_QUANTILE)
    is_core = spacing <= _MAX_SPACING_RATIO * reference_spacing[labels]
    # The sparse tail of a shape stays core where its nearest core vertex belongs to another cluster.
    tails = np.flatnonzero(~is_core & selection.selected.is_supported)
    nearest_labels = labels[is_core][find_nearest_core(graph.points[tails], graph.points[is_core])[0]]
    is_core[tails] = nearest_labels != labels[tails]
    return is_core


def _extend_predictor(predictor: GridPredictor, core_squared_radii: Floats) -> GraphPredictor:
    inherited = {item.name: getattr(predictor, item.name) for item in fields(predictor)}
    return GraphPredictor(**inherited, core_squared_radii=core_squared_radii)
