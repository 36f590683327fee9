"""Cluster probabilities for the partitions that are not defined by centers."""

from dataclasses import dataclass

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.distances import compute_squared_distances
from twk.stages.graph.cell_graph import GraphEmbedding
from twk.stages.graph.mixture import MixtureComponents
from twk.stages.lloyd import nearest

_MAX_SUPPORT_SIZE = 2000
_MIN_CLUSTER_SUPPORT_SIZE = 50
_BANDWIDTH_PROBE_COUNT = 64
_BANDWIDTH_NEIGHBOR_RANK = 4
_TAIL_EXPONENT = 3
"""One bandwidth from the next cluster, the odds are 2 to this power."""
_MIN_SQUARED_BANDWIDTH = 1e-300


@dataclass(frozen=True, eq=False)
class MixturePosterior:
    """The posterior of a mixture that was fitted in graph coordinates."""

    embedding: GraphEmbedding
    components: MixtureComponents

    def compute_log_scores(self, X: Floats) -> Floats:
        """Return log probabilities of shape (n_clusters, n_samples), up to a term for each row."""
        return self.components.compute_log_densities(self.embedding.transform(X))

    def has_valid_shapes(self, n_features: int, n_clusters: int) -> bool:
        """Return whether the arrays are consistent with `n_features` and `n_clusters`."""
        axis_count = len(self.embedding.axes)
        return (
            self.embedding.origin.shape == (n_features,)
            and self.embedding.axes.shape == (axis_count, n_features)
            and self.components.means.shape == (n_clusters, axis_count)
            and self.components.precisions.shape == (n_clusters, axis_count, axis_count)
            and self.components.log_peaks.shape == (n_clusters,)
        )


@dataclass(frozen=True, eq=False)
class NeighborPosterior:
    """Scores that fall with the distance to each cluster's nearest core cell, whatever the cluster's shape.

    Attributes
    ----------
    supports : tuple of ndarray
        For each cluster, an even sample of its core cells' means.
    squared_bandwidth : float
        The squared distance to a near neighbor within a cluster.
    """

    supports: tuple[Floats, ...]
    squared_bandwidth: float

    def compute_log_scores(self, X: Floats) -> Floats:
        """Return log probabilities of shape (n_clusters, n_samples), up to a term for each row."""
        squared_distances = np.array([nearest(X, support)[1] for support in self.supports])
        return -_TAIL_EXPONENT * np.log(squared_distances + self.squared_bandwidth)


def build_neighbor_posterior(core_means: Floats, labels: Ints, n_clusters: int) -> NeighborPosterior:
    """Build the posterior of the core cells at `core_means`, which have these `labels`."""
    stride = -(-len(core_means) // _MAX_SUPPORT_SIZE)
    supports = []
    neighbor_squares = []
    for cluster in range(n_clusters):
        members = core_means[labels == cluster] if (labels == cluster).any() else core_means[:1]
        support = np.ascontiguousarray(members[:: max(1, min(stride, len(members) // _MIN_CLUSTER_SUPPORT_SIZE))])
        supports.append(support)
        probes = support[:: -(-len(core_means) // (stride * _BANDWIDTH_PROBE_COUNT))]
        rank = min(_BANDWIDTH_NEIGHBOR_RANK, len(support) - 1)
        neighbor_squares.append(np.partition(compute_squared_distances(probes, support), rank)[:, rank])
    squared_bandwidth = max(float(np.median(np.concatenate(neighbor_squares))), _MIN_SQUARED_BANDWIDTH)
    return NeighborPosterior(tuple(supports), squared_bandwidth)
