"""The valley test around a cut of the spanning tree."""

import numpy as np

from twk.kernels.arrays import Ints
from twk.stages.graph.knn_graph import KNNGraph
from twk.stages.selection.density_valleys import ValleySample, compute_valley_scores

_NEIGHBORHOOD_SIZES = (16, 32, 64, 128, 256, 512)
"""The numbers of vertices that are taken on each side of a cut. The width of a valley is not known in advance."""


def score_cut_valley(graph: KNNGraph, labels: Ints, endpoints: tuple[int, int]) -> float:
    """Return the highest z-score of a density valley between the neighborhoods of two vertices of different clusters.

    Each neighborhood is restricted to its vertex's cluster, and is small enough for a curved shape to be straight.
    """
    sides = []
    for vertex in endpoints:
        members = np.flatnonzero(labels == labels[vertex])
        squared_distances = np.square(graph.points[members] - graph.points[vertex]).sum(axis=1)
        sides.append(members[np.argsort(squared_distances, kind="stable")])
    no_steps = np.empty((0, graph.points.shape[1]))

    def score_neighborhoods(size: int) -> float:
        neighborhoods = [side[:size] for side in sides]
        centers = np.array([np.average(graph.points[side], 0, graph.weights[side]) for side in neighborhoods])
        vertices = np.concatenate(neighborhoods)
        weights = graph.weights[vertices]
        return float(
            compute_valley_scores(ValleySample(graph.points[vertices], weights, weights, no_steps), centers)[0]
        )

    return max(map(score_neighborhoods, _NEIGHBORHOOD_SIZES))
