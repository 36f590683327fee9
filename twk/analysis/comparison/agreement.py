"""Match the clusters of two runs, and find the rows on which they disagree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from twk.analysis.evaluation.scores import build_contingency_table, compute_ari, match_clusters
from twk.kernels.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Agreement:
    """The agreement of a left and a right clustering.

    Attributes
    ----------
    cluster_mapping : ndarray of shape (n_right_clusters,)
        The left cluster matched to each right cluster.
    differs_mask : ndarray of shape (n_samples,)
        Whether a row's two clusters are not matched to each other.
    contingency_table : ndarray
        Row counts by left cluster (rows) and renumbered right cluster (columns).
    ari : float
    """

    cluster_mapping: Ints
    differs_mask: Bools
    contingency_table: Ints
    ari: float

    @property
    def n_differing(self) -> int:
        """The number of rows on which the clusterings disagree."""
        return int(self.contingency_table.sum() - self.contingency_table.trace())

    def summarize_by_cluster(self) -> pd.DataFrame:
        """Tabulate each non-empty left cluster: its size, its differing rows, and their most frequent right cluster."""
        off_diagonal = self.contingency_table.copy()
        np.fill_diagonal(off_diagonal, 0)
        sizes = self.contingency_table.sum(axis=1)
        differing_counts = off_diagonal.sum(axis=1)
        destinations = pd.Series(off_diagonal.argmax(axis=1), dtype="Int64").where(differing_counts > 0)
        frame = pd.DataFrame(
            {"Cluster": range(len(sizes)), "Rows": sizes, "Disagree": differing_counts, "Mostly go to": destinations}
        )
        return frame[sizes > 0]


def compute_agreement(left_labels: Ints, right_labels: Ints, n_right_clusters: int) -> Agreement:
    """Match two clusterings one to one and compare them.

    Parameters
    ----------
    left_labels, right_labels : ndarray of shape (n_samples,)
    n_right_clusters : int
        The number of right clusters, including any that have a center but no rows.

    Returns
    -------
    Agreement
    """
    cluster_mapping = match_clusters(left_labels, right_labels, n_clusters=n_right_clusters)
    mapped_labels = cluster_mapping[right_labels]
    return Agreement(
        cluster_mapping=cluster_mapping,
        differs_mask=mapped_labels != left_labels,
        contingency_table=build_contingency_table(left_labels, mapped_labels).astype(int),
        ari=compute_ari(left_labels, right_labels),
    )
