"""The k-NN graph of a grid's core cells, with its spanning trees. None of it depends on `n_clusters`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.outliers import clip_row_norms
from twk.kernels.pca import compute_principal_axes
from twk.stages.graph.knn_graph import (
    BROAD_NEIGHBOR_COUNT,
    FINE_NEIGHBOR_COUNT,
    KNNGraph,
    build_knn_graph,
    subsample_cells,
)
from twk.stages.graph.spanning_tree import SpanningTree, build_mst, list_candidate_edges
from twk.stages.grid.cache import cache_per_grid
from twk.stages.grid.grid import Grid
from twk.stages.grid.partition import find_nearest_core

MAX_GRAPH_VERTICES = 3000
"""The size of the sample of cells, which bounds the work however fine the grid."""

_MIN_VERTICES_PER_CLUSTER = 4
_MAX_DISTANT_VERTICES = 100
_DISTANT_RATIO = 5
_TYPICAL_DISTANCE_QUANTILE = 0.9
_MAX_GRAPH_AXES = 24
_MAX_COORDINATE = 1e30
_MEDIAN_SAMPLE_SIZE = 200
_PCA_SAMPLE_SIZE = 1000


@dataclass(frozen=True, eq=False)
class GraphEmbedding:
    """The affine map from feature space to the coordinates of the graph, which are in cell widths.

    Attributes
    ----------
    origin : ndarray of shape (n_features,)
    axes : ndarray of shape (n_axes, n_features)
    """

    origin: Floats
    axes: Floats

    def transform(self, X: Floats) -> Floats:
        """Map rows to graph coordinates, each independently of the others."""
        coordinates = np.einsum("ij,kj->ik", np.subtract(X, self.origin, order="C"), self.axes)
        return np.clip(coordinates, -_MAX_COORDINATE, _MAX_COORDINATE)


@dataclass(frozen=True, eq=False)
class CellGraph:
    """A bounded, weighted sample of the core cells, as a graph.

    Attributes
    ----------
    vertex_cells : ndarray of shape (n_vertices,)
        The cell of each vertex.
    vertex_indices : ndarray of shape (n_core_cells,)
        The vertex that represents each core cell.
    embedding : GraphEmbedding
    graph : KNNGraph
    """

    vertex_cells: Ints
    vertex_indices: Ints
    embedding: GraphEmbedding
    graph: KNNGraph

    @cached_property
    def trees(self) -> tuple[SpanningTree, SpanningTree]:
        """The spanning trees under a fine and under a broad density estimate."""
        edges = list_candidate_edges(self.graph)
        return build_mst(self.graph, edges, FINE_NEIGHBOR_COUNT), build_mst(self.graph, edges, BROAD_NEIGHBOR_COUNT)


def get_cell_graph(grid: Grid, density: int, n_clusters: int) -> CellGraph:
    """Return the graph of the cells with at least `density` rows, of which there must be two or more."""
    return _build_cell_graph(grid, density, max(MAX_GRAPH_VERTICES, _MIN_VERTICES_PER_CLUSTER * n_clusters))


@cache_per_grid
def _build_cell_graph(grid: Grid, density: int, max_vertex_count: int, /) -> CellGraph:
    core_cells = np.flatnonzero(grid.counts >= density)
    sampled_indices, weights = subsample_cells(grid.counts[core_cells], max_vertex_count)
    embedding = _fit_embedding(grid.means[core_cells[sampled_indices]], grid.cell_width)
    points = embedding.transform(grid.means[core_cells])
    vertex_indices, squared_distances = _map_to_vertices(points, sampled_indices)
    if len(distant_indices := _find_distant_points(squared_distances)):
        sampled_indices = np.concatenate([sampled_indices, distant_indices])
        weights = np.concatenate([weights, grid.counts[core_cells[distant_indices]]])
        vertex_indices, _ = _map_to_vertices(points, sampled_indices)
    row_counts = np.bincount(vertex_indices, grid.counts[core_cells]) / grid.counts.min()
    graph = build_knn_graph(points[sampled_indices], weights, row_counts)
    return CellGraph(core_cells[sampled_indices], vertex_indices, embedding, graph)


def _map_to_vertices(points: Floats, sampled_indices: Ints) -> tuple[Ints, Floats]:
    """Return each point's nearest sampled point, as an index into `sampled_indices`, and its squared distance."""
    vertex_indices = np.empty(len(points), np.int64)
    squared_distances = np.zeros(len(points))
    omitted = np.delete(np.arange(len(points)), sampled_indices)
    vertex_indices[sampled_indices] = np.arange(len(sampled_indices))
    vertex_indices[omitted], squared_distances[omitted] = find_nearest_core(points[omitted], points[sampled_indices])
    return vertex_indices, squared_distances


def _find_distant_points(squared_distances: Floats) -> Ints:
    """Return the omitted points that no vertex represents, such as a small cluster far from all others."""
    if not squared_distances.any():
        return np.empty(0, np.int64)
    typical_square = np.quantile(squared_distances[squared_distances > 0], _TYPICAL_DISTANCE_QUANTILE)
    farthest = np.argsort(-squared_distances, kind="stable")[:_MAX_DISTANT_VERTICES]
    return np.sort(farthest[squared_distances[farthest] > _DISTANT_RATIO**2 * typical_square])


def _fit_embedding(means: Floats, cell_width: float) -> GraphEmbedding:
    """Keep the varying features or, beyond `_MAX_GRAPH_AXES` of them, that many principal axes."""
    origin = np.median(means[:: len(means) // _MEDIAN_SAMPLE_SIZE + 1], axis=0)
    varying_features = np.flatnonzero(np.ptp(means, axis=0) > 0)
    if len(varying_features) <= _MAX_GRAPH_AXES:
        axes = (varying_features[:, None] == np.arange(means.shape[1])).astype(np.float64)
    else:
        sample = (means[:: len(means) // _PCA_SAMPLE_SIZE + 1] - origin) / cell_width
        axes = compute_principal_axes(clip_row_norms(sample), _MAX_GRAPH_AXES)[1]
    return GraphEmbedding(origin, np.ascontiguousarray(axes / cell_width))
