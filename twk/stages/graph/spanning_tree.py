"""The mutual-reachability minimum spanning tree of a k-NN graph, and the selection of edges to cut."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.jit import kernel
from twk.stages.graph.knn_graph import FINE_NEIGHBOR_COUNT, KNNGraph
from twk.stages.lloyd import nearest

_TIE_BREAK_WEIGHT = 1e-3
"""This multiple of the direct distance orders edges of equal mutual reachability."""


class EdgeList(NamedTuple):
    """Undirected edges with their Euclidean lengths."""

    sources: Ints
    targets: Ints
    distances: Floats


@dataclass(frozen=True, eq=False)
class SpanningTree:
    """A minimum spanning tree, shortest edge first. Each edge merged two components when it was added.

    Attributes
    ----------
    sources, targets, lengths : ndarray of shape (n_vertices - 1,)
    runt_sizes : ndarray of shape (n_vertices - 1,)
        The weight of the lighter component.
    persistences : ndarray of shape (n_vertices - 1,)
        The smaller of the two components' excess masses: the sum over rows of density / edge density - 1.
    """

    sources: Ints
    targets: Ints
    lengths: Floats
    runt_sizes: Floats
    persistences: Floats

    def label_components(self, cuts: Ints) -> Ints:
        """Label the components that remain without the edges `cuts`, in the order of their first vertices."""
        return _label_components(len(self.lengths) + 1, np.delete(self.sources, cuts), np.delete(self.targets, cuts))

    def select_persistent_edges(self, cut_count: int) -> Ints:
        """Return the `cut_count` edges of highest persistence."""
        return self._persistence_order[:cut_count]

    def select_longest_edges(self, cut_count: int, min_runt_size: float) -> Ints:
        """Return the longest edges whose runt size reaches `min_runt_size`, then those of largest runt size."""
        order = self._length_order
        return order[np.argsort(-np.minimum(self.runt_sizes[order], min_runt_size), kind="stable")[:cut_count]]

    @cached_property
    def _persistence_order(self) -> Ints:
        return np.argsort(-self.persistences, kind="stable")

    @cached_property
    def _length_order(self) -> Ints:
        return np.argsort(-self.lengths, kind="stable")


def list_candidate_edges(graph: KNNGraph) -> EdgeList:
    """Return the graph's edges, and the shortest edges that connect its components (by Prim's algorithm)."""
    vertex_count = len(graph.neighbors)
    sources = np.broadcast_to(np.arange(vertex_count)[:, None], graph.neighbors.shape)
    # A mutual edge is listed only from its lower endpoint.
    is_listed = (sources < graph.neighbors) | (graph.distances >= graph.distances[graph.neighbors, -1])
    graph_edges = EdgeList(sources[is_listed], graph.neighbors[is_listed], graph.stretched_distances[is_listed])
    components = _label_components(vertex_count, graph_edges.sources, graph_edges.targets)
    edge_lists = [graph_edges]
    remaining = np.arange(vertex_count)
    component = np.bincount(components).argmax()
    best_squares = np.full(vertex_count, np.inf)
    best_targets = np.zeros(vertex_count, np.int64)
    for _ in range(components.max()):
        members = remaining[components[remaining] == component]
        remaining = remaining[components[remaining] != component]
        nearest_members, squares = nearest(graph.points[remaining], graph.points[members])
        is_closer = squares < best_squares[remaining]
        best_squares[remaining[is_closer]] = squares[is_closer]
        best_targets[remaining[is_closer]] = members[nearest_members[is_closer]]
        source = remaining[[best_squares[remaining].argmin()]]
        edge_lists.append(EdgeList(source, best_targets[source], np.sqrt(best_squares[source])))
        component = components[source[0]]
    return EdgeList(*(np.concatenate(field) for field in zip(*edge_lists, strict=True)))


def build_mst(graph: KNNGraph, edges: EdgeList, neighbor_count: int) -> SpanningTree:
    """Build the tree under mutual reachability: no edge is shorter than the row spacing at its endpoints."""
    sources, targets, distances = edges
    spacing = graph.estimate_spacing(neighbor_count)
    local_weights = graph.compute_mean_neighbor_weight(FINE_NEIGHBOR_COUNT)
    direct_lengths = distances / np.sqrt(np.minimum(local_weights[sources], local_weights[targets]))
    reachabilities = np.maximum(direct_lengths, np.maximum(spacing[sources], spacing[targets]))
    lengths = reachabilities + _TIE_BREAK_WEIGHT * direct_lengths
    vertex_count = len(spacing)
    tree_edges = np.empty(vertex_count - 1, np.int64)
    runt_sizes = np.empty(vertex_count - 1)
    persistences = np.empty(vertex_count - 1)
    union_find = (np.arange(vertex_count), graph.weights.copy(), graph.weights / spacing**2)
    _run_kruskal(np.argsort(lengths), sources, targets, lengths, *union_find, tree_edges, runt_sizes, persistences)
    return SpanningTree(sources[tree_edges], targets[tree_edges], lengths[tree_edges], runt_sizes, persistences)


def _label_components(vertex_count: int, sources: Ints, targets: Ints) -> Ints:
    parents = np.arange(vertex_count)
    _union_edges(sources, targets, parents)
    return (np.cumsum(parents == np.arange(vertex_count)) - 1)[parents]


@kernel
def _find_root(parents: Ints, vertex: int) -> int:
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex


@kernel
def _union_edges(sources: Ints, targets: Ints, parents: Ints) -> None:
    """Set each vertex's parent to the lowest vertex of its component."""
    for edge in range(len(sources)):
        source_root = _find_root(parents, sources[edge])
        target_root = _find_root(parents, targets[edge])
        parents[max(source_root, target_root)] = min(source_root, target_root)
    for vertex in range(len(parents)):
        parents[vertex] = parents[parents[vertex]]


@kernel
def _run_kruskal(
    order: Ints,
    sources: Ints,
    targets: Ints,
    lengths: Floats,
    parents: Ints,
    weights: Floats,
    density_sums: Floats,
    tree_edges: Ints,
    runt_sizes: Floats,
    persistences: Floats,
) -> None:
    """At each root, `weights` holds the component's total weight and `density_sums` its sum of weight x density."""
    edge_count = 0
    for edge in order:
        child = _find_root(parents, sources[edge])
        root = _find_root(parents, targets[edge])
        if child != root:
            square = lengths[edge] * lengths[edge]
            tree_edges[edge_count] = edge
            runt_sizes[edge_count] = min(weights[child], weights[root])
            persistences[edge_count] = min(
                density_sums[child] * square - weights[child], density_sums[root] * square - weights[root]
            )
            edge_count += 1
            if weights[child] > weights[root]:
                child, root = root, child
            parents[child] = root
            weights[root] += weights[child]
            density_sums[root] += density_sums[child]
