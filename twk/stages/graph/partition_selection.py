"""Unsupervised model selection among the candidate partitions.

The criterion is the normalized cut, with a handicap for the tree that depends on how well a mixture explains the data.
"""

from dataclasses import dataclass

import numpy as np

from twk.kernels.arrays import Floats
from twk.stages.graph.candidates import (
    CandidatePartition,
    MixturePartition,
    MSTPartition,
    build_center_partition,
    build_mixture_partition,
    build_mst_partition,
    compute_disagreement,
    compute_min_disagreement,
)
from twk.stages.graph.categorical_split import is_categorical_split
from twk.stages.graph.cell_graph import CellGraph
from twk.stages.graph.knn_graph import KNNGraph
from twk.stages.grid.grid import Grid
from twk.steps.graph_events import RejectionReason

_MIN_CUT_RATIO = 0.3
_MAX_CUT_RATIO = 0.75
_MAX_MISFIT = 0.15
"""The tree is selected below a fraction of the baseline's cut, which grows from `_MIN_CUT_RATIO` to `_MAX_CUT_RATIO`
as the mixture's misfit grows from 0 to this value."""
_GAIN_CREDIT = 0.15
"""The misfit is the mixture's likelihood deficit, less this fraction of its likelihood gain."""
_DECISIVE_CUT_RATIO = 0.02
"""Below this fraction of the centers' cut the tree is selected whatever the mixture, so none is fitted."""
_MIN_LIKELIHOOD_GAIN = 0.02
_MAX_VERIFIABLE_AXES = 5
"""Along more axes the k-NN density estimate is biased low."""
_MAX_VERIFIED_DEFICIT = 0.25
_MAX_UNVERIFIED_CUT_RATIO = 1.25
"""A mixture whose likelihood matches the k-NN estimate may overlap freely. Any other may cut only this many times as
much as the centers. The cuts are not normalized, since that would count against clusters of unequal size."""
_MIN_CLUSTER_SIZE_RATIO = 0.02
"""Where the mixture fits, a component under this fraction of the mean cluster size is a group of outliers."""


@dataclass(frozen=True, eq=False)
class ModelSelection:
    """The candidate partitions of a grid's core cells, and the choice among them.

    Attributes
    ----------
    cell_graph : CellGraph
    centers : ndarray of shape (n_clusters, n_features)
        In the units of X.
    center_partition : CandidatePartition
    baseline : CandidatePartition
        `center_partition`, or the mixture's partition where that is more likely.
    mst_partition : MSTPartition
    cut_threshold : float
        The tree is selected below this normalized cut. It is lower than the baseline's, since a tree is cut where few
        edges cross, even in Gaussian blobs.
    rejection_reason : RejectionReason or None
    misfit : float
        How badly the mixture explains the data, in mean log density per row. 0 if none was fitted.
    """

    cell_graph: CellGraph
    centers: Floats
    center_partition: CandidatePartition
    baseline: CandidatePartition
    mst_partition: MSTPartition
    cut_threshold: float
    rejection_reason: RejectionReason | None
    misfit: float

    @property
    def is_convex(self) -> bool:
        """Whether a baseline is selected, and a mixture of that many components explains the data."""
        return self.selected is not self.mst_partition and self.misfit < _MAX_MISFIT

    @property
    def selected(self) -> CandidatePartition:
        """The partition that the estimator returns."""
        has_empty_cluster = len(np.unique(self.baseline.labels)) < len(self.centers)
        if has_empty_cluster or self.mst_partition.normalized_cut < self.cut_threshold:
            return self.mst_partition
        return self.baseline


def select_partition(grid: Grid, cell_graph: CellGraph, centers: Floats) -> ModelSelection:
    """Compare `centers` with the other partitions of `cell_graph`, which has at least `len(centers)` vertices."""
    graph = cell_graph.graph
    cells = cell_graph.vertex_cells
    center_partition = build_center_partition(graph, grid.means[cells], centers)
    mst_partition = build_mst_partition(cell_graph, len(centers))
    min_disagreement = compute_min_disagreement(grid, cell_graph, centers)

    def find_artifact(partition: CandidatePartition) -> RejectionReason | None:
        if compute_disagreement(graph.weights, center_partition.labels, partition.labels) <= min_disagreement:
            return RejectionReason.BELOW_GRID_RESOLUTION
        if is_categorical_split(grid, cells, partition.labels, center_partition.labels):
            return RejectionReason.CATEGORICAL_SPLIT
        return None

    rejection_reason = find_artifact(mst_partition)
    sizes = np.bincount(mst_partition.labels, graph.weights)
    has_tiny_cluster = sizes.min() < _MIN_CLUSTER_SIZE_RATIO * sizes.mean()
    is_decisive = mst_partition.normalized_cut < _DECISIVE_CUT_RATIO * center_partition.normalized_cut
    mixture = None
    if rejection_reason or has_tiny_cluster or not is_decisive:
        mixture = build_mixture_partition(graph, len(centers), center_partition.labels, mst_partition.labels)

    baseline = center_partition
    misfit = 0.0
    if mixture:
        misfit = mixture.likelihood_deficit - _GAIN_CREDIT * max(mixture.likelihood_gain, 0)
        if _is_mixture_preferred(graph, mixture, center_partition) and not find_artifact(mixture):
            baseline = mixture
        if has_tiny_cluster and misfit < _MAX_MISFIT / 2:
            rejection_reason = rejection_reason or RejectionReason.OUTLIER_CLUSTER
    cut_ratio = float(np.interp(misfit, (0, _MAX_MISFIT), (_MIN_CUT_RATIO, _MAX_CUT_RATIO)))
    threshold = 0.0 if rejection_reason else cut_ratio * min(center_partition.normalized_cut, baseline.normalized_cut)
    return ModelSelection(
        cell_graph, centers, center_partition, baseline, mst_partition, threshold, rejection_reason, misfit
    )


def _is_mixture_preferred(graph: KNNGraph, mixture: MixturePartition, center_partition: CandidatePartition) -> bool:
    n_clusters, axis_count = mixture.components.means.shape
    mixture_cut = graph.compute_cuts(mixture.labels, n_clusters)[0].sum()
    center_cut = graph.compute_cuts(center_partition.labels, n_clusters)[0].sum()
    is_verified = axis_count <= _MAX_VERIFIABLE_AXES and mixture.likelihood_deficit < _MAX_VERIFIED_DEFICIT
    return bool(
        mixture.likelihood_gain > _MIN_LIKELIHOOD_GAIN
        and len(np.unique(mixture.labels)) == n_clusters
        and (is_verified or mixture_cut < _MAX_UNVERIFIED_CUT_RATIO * center_cut)
    )
