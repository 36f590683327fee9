"""The nearest rows, by Euclidean distance over all clustered columns."""

import numpy as np
lazy from sklearn.neighbors import NearestNeighbors

from twk.kernels.arrays import Floats, Ints
from twk.stages.lloyd import nearest

NEIGHBOR_COUNT = 5


def find_neighbors(X: Floats, index: int) -> Ints:
    """Return the indices of the `NEIGHBOR_COUNT` other rows nearest to ``X[index]``, nearest first, by one scan."""
    distances = nearest(X, X[[index]])[1]
    distances[index] = np.inf
    count = min(NEIGHBOR_COUNT, len(X) - 1)
    candidates = np.argpartition(distances, count)[:count]
    return candidates[np.lexsort((candidates, distances[candidates]))]


def find_all_neighbors(X: Floats) -> Ints:
    """Return `find_neighbors` of every row, as an array of shape (n_samples, n_neighbors)."""
    if len(X) == 1:
        return np.empty((1, 0), int)
    search = NearestNeighbors(n_neighbors=min(NEIGHBOR_COUNT, len(X) - 1), algorithm="brute")
    neighbors: Ints = search.fit(X - np.median(X, axis=0)).kneighbors(return_distance=False)
    return neighbors
