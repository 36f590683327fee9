"""Find the clusters of one result in another result on the same table."""

import numpy as np

from twk.tables import Labels

MIN_JACCARD_INDEX = 0.7
"""Two clusters count as the same from this overlap. It exceeds 0.5, so no cluster can have two matches."""


def match_clusters(source: Labels, target: Labels) -> dict[int, int]:
    """Map each cluster of `target` that `source` has too to its number in `source`.

    Parameters
    ----------
    source, target : Labels
        Only the table rows that both label are compared.

    Returns
    -------
    dict of int to int
    """
    _, source_indices, target_indices = np.intersect1d(
        source.rows, target.rows, assume_unique=True, return_indices=True
    )
    counts = np.zeros((target.clusters.max() + 1, source.clusters.max() + 1))
    np.add.at(counts, (target.clusters[target_indices], source.clusters[source_indices]), 1)
    union_counts = counts.sum(axis=1, keepdims=True) + counts.sum(axis=0) - counts
    is_match = counts >= MIN_JACCARD_INDEX * np.maximum(union_counts, 1)
    return {int(cluster): int(source_cluster) for cluster, source_cluster in np.argwhere(is_match)}
