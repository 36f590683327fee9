"""Cluster titles for display."""

from collections.abc import Sequence


def get_cluster_titles(names: Sequence[str], n_clusters: int) -> tuple[str, ...]:
    """Return each cluster's entry in `names`, or "Cluster <number>" where `names` or the entry is empty."""
    names = names or [""] * n_clusters
    return tuple(names[cluster] or f"Cluster {cluster}" for cluster in range(n_clusters))
