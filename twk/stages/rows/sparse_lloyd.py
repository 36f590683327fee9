"""Lloyd's algorithm on a sparse matrix, in time proportional to its non-zero values."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from twk.kernels.arrays import Floats
from twk.stages.lloyd import LloydIteration
from twk.stages.rows.matrix import extract_dense_rows, find_nearest


def iter_sparse_lloyd(X: csr_array, weights: Floats | None, centers: Floats) -> Iterator[LloydIteration]:
    """Yield iterations as `iter_lloyd` does for dense points, up to the first in which no label changes."""
    n_samples = X.shape[0]
    weights = np.ones(n_samples) if weights is None else weights
    previous_labels = np.full(n_samples, -1)
    while True:
        labels, squared_distances = find_nearest(X, centers)
        memberships = csr_array((weights, (labels, np.arange(n_samples))), shape=(len(centers), n_samples))
        sizes = memberships.sum(axis=1)
        updated_centers = (memberships @ X).toarray() / np.where(sizes > 0, sizes, 1)[:, None]
        if len(empty_clusters := np.flatnonzero(sizes == 0)):
            farthest_rows = np.argsort(-squared_distances, kind="stable")[: len(empty_clusters)]
            updated_centers[empty_clusters] = extract_dense_rows(X, farthest_rows)
        changed_count = int(np.count_nonzero(labels != previous_labels))
        yield LloydIteration(
            centers, labels, changed_count, float((weights * squared_distances).sum()), updated_centers
        )
        if not changed_count:
            return
        centers = updated_centers
        previous_labels = labels
