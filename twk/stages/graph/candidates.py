"""The candidate partitions: cuts of a spanning tree, nearest centers, and a mixture."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.outliers import compute_robust_range
from twk.stages.graph.cell_graph import CellGraph
from twk.stages.graph.knn_graph import KNNGraph
from twk.stages.graph.mixture import (
    CovarianceType,
    MixtureComponents,
    MixtureFit,
    compute_monomials,
    estimate_knn_log_likelihood,
    fit_mixture,
)
from twk.stages.graph.spanning_tree import SpanningTree
from twk.stages.grid.grid import Grid
from twk.stages.lloyd import nearest
from twk.steps.graph_events import PartitionKind

_MAX_COMPONENT_COUNT = 200
_MIN_VERTICES_PER_COMPONENT = 6
_SECOND_START_DISAGREEMENT = 0.08
"""A tree partition that disagrees this much with the centers gives the mixture a second initialization."""
_MIN_SECOND_START_GAIN = 0.02
"""The mean log density by which that initialization must lead. Likelihood does not rank closer optima reliably."""
_BALANCED_SIZE_DIVISOR = 4
"""A balanced cut leaves at least the mean cluster weight, divided by this, on both sides."""
_CLIP_EXTENTS = 100
"""Coordinates are clipped at this multiple of the longest robust extent."""
_BACKGROUND_PADDING = 1.04
"""The side of the uniform background, relative to the robust range."""
_RESOLUTION_SAMPLE_SIZE = 2048
_RESOLUTION_MARGIN = 2


@dataclass(frozen=True, eq=False)
class CandidatePartition:
    """A partition of the graph. Its arrays have one value for each vertex."""

    kind: PartitionKind
    labels: Ints
    normalized_cut: float
    is_supported: Bools
    """Where the partition's own model is evidence of membership, even in a sparse cell."""


@dataclass(frozen=True, eq=False)
class MSTPartition(CandidatePartition):
    """The components of `tree` without the edges `cuts`."""

    tree: SpanningTree
    cuts: Ints


@dataclass(frozen=True, eq=False)
class MixturePartition(CandidatePartition):
    """The most probable component of each vertex. Both measures are in mean log density per row."""

    components: MixtureComponents
    likelihood_gain: float
    """Over a tied spherical mixture, less Akaike's penalty for the added parameters."""
    likelihood_deficit: float
    """Against the nonparametric k-NN density estimate."""


def build_center_partition(graph: KNNGraph, means: Floats, centers: Floats) -> CandidatePartition:
    """Assign each vertex, located at `means`, to its nearest center."""
    labels = nearest(means, centers)[0]
    normalized_cut = graph.compute_normalized_cut(labels, len(centers))
    return CandidatePartition(PartitionKind.CENTERS, labels, normalized_cut, np.zeros(len(labels), bool))


def iter_cut_sets(cell_graph: CellGraph, n_clusters: int) -> Iterator[tuple[SpanningTree, Ints]]:
    """Yield three ways to cut a tree into `n_clusters` parts: for thin shapes, for noise, and for balanced sizes."""
    fine_tree, broad_tree = cell_graph.trees
    cut_count = n_clusters - 1
    yield fine_tree, fine_tree.select_persistent_edges(cut_count)
    yield broad_tree, broad_tree.select_persistent_edges(cut_count)
    min_weight = float(cell_graph.graph.weights.sum()) / (_BALANCED_SIZE_DIVISOR * n_clusters)
    yield fine_tree, fine_tree.select_longest_edges(cut_count, min_weight)


def build_mst_partition(cell_graph: CellGraph, n_clusters: int) -> MSTPartition:
    """Return the cut set with the lowest normalized cut."""
    graph = cell_graph.graph
    partitions = []
    for tree, cuts in iter_cut_sets(cell_graph, n_clusters):
        labels = tree.label_components(cuts)
        is_supported = graph.fine_spacing < tree.lengths[cuts].min(initial=np.inf)
        normalized_cut = graph.compute_normalized_cut(labels, n_clusters)
        partitions.append(MSTPartition(PartitionKind.SPANNING_TREE, labels, normalized_cut, is_supported, tree, cuts))
    return min(partitions, key=lambda partition: partition.normalized_cut)


def build_mixture_partition(
    graph: KNNGraph, n_clusters: int, center_labels: Ints, tree_labels: Ints
) -> MixturePartition | None:
    """Fit a mixture, initialized from the other two partitions. None if there are too few vertices per cluster."""
    vertex_count, axis_count = graph.points.shape
    if n_clusters > min(_MAX_COMPONENT_COUNT, vertex_count / _MIN_VERTICES_PER_COMPONENT):
        return None
    low, high = compute_robust_range(np.sort(graph.points, axis=0))
    sides = np.maximum(high - low, 1)
    log_volume = float(np.log(_BACKGROUND_PADDING * sides).sum())
    monomials = compute_monomials(np.clip(graph.points, -_CLIP_EXTENTS * sides.max(), _CLIP_EXTENTS * sides.max()))

    def fit_from(labels: Ints, covariance_type: CovarianceType = "full") -> MixtureFit:
        responsibilities = (np.arange(n_clusters)[:, None] == labels) * (graph.weights * graph.relative_density**2)
        return fit_mixture(monomials, graph.weights, responsibilities, log_volume, covariance_type)

    fit = fit_from(center_labels)
    if compute_disagreement(graph.weights, center_labels, tree_labels) > _SECOND_START_DISAGREEMENT:
        tree_fit = fit_from(tree_labels)
        if tree_fit.log_likelihood > fit.log_likelihood + _MIN_SECOND_START_GAIN:
            fit = tree_fit
    penalty = n_clusters * axis_count * (axis_count + 1) / 2 / float(graph.weights.sum())
    return MixturePartition(
        kind=PartitionKind.MIXTURE,
        labels=fit.labels,
        normalized_cut=graph.compute_normalized_cut(fit.labels, n_clusters),
        is_supported=fit.is_inlier,
        components=fit.components,
        likelihood_gain=fit.log_likelihood - fit_from(center_labels, "tied_spherical").log_likelihood - penalty,
        likelihood_deficit=estimate_knn_log_likelihood(graph) - fit.log_likelihood,
    )


def compute_min_disagreement(grid: Grid, cell_graph: CellGraph, centers: Floats) -> float:
    """Return the smallest disagreement with the centers that is not an artifact of the graph's resolution.

    Centers label rows, while the other partitions label whole cells, in graph coordinates. The result is twice the
    fraction of rows that this difference alone relabels.
    """
    cells = grid.sample_cells[:_RESOLUTION_SAMPLE_SIZE]
    rows = grid.sample.rows[: len(cells)]
    transform = cell_graph.embedding.transform
    cell_labels = nearest(transform(grid.means[cells]), transform(centers))[0]
    return _RESOLUTION_MARGIN * float(np.mean(cell_labels != nearest(rows, centers)[0]))


def compute_disagreement(weights: Floats, labels: Ints, other_labels: Ints) -> float:
    """Return the fraction of the weight on which two partitions disagree, regardless of cluster numbering."""
    shape = (labels.max() + 1, other_labels.max() + 1)
    pairs = np.ravel_multi_index((labels, other_labels), shape)
    contingency = np.bincount(pairs, weights, shape[0] * shape[1]).reshape(shape)
    return float(1 - min(contingency.max(axis=0).sum(), contingency.max(axis=1).sum()) / weights.sum())
