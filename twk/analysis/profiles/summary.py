"""Summaries of a run for display: cluster sizes, profiles, descriptions, rows and class scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from twk.analysis.evaluation.scores import compute_class_scores
from twk.analysis.profiles.cluster_rules import ClusterRule, find_cluster_rules
from twk.analysis.profiles.cluster_texts import ClusterTexts, summarize_texts
from twk.analysis.profiles.column_profiles import ColumnProfile, count_regions, profile_columns
from twk.analysis.profiles.column_values import ColumnValues, read_prepared_columns
from twk.analysis.profiles.descriptions import describe_cluster
from twk.analysis.run import Run
from twk.formatting import format_count, format_percent
from twk.kernels.arrays import Ints
from twk.steps.regions import EDGE, MISSING_VALUES, NO_REASON, REASON_NAMES, REGION_NAMES
from twk.tables import Labels, export_bytes
from twk.tables.schema.column_roles import make_unique_name

DESCRIPTION_CAPTION = (
    "In brackets: the cluster's median or share, against the whole table's. A rule's precision is the share of the "
    "rows that meet it that are in the cluster, and its recall the share of the cluster that meets it."
)


@dataclass(frozen=True, eq=False)
class RunSummary:
    """The sizes, profiles and descriptions of a run's clusters.

    Attributes
    ----------
    region_counts : ndarray of shape (n_clusters, n_regions)
    profiles : list of ColumnProfile
    descriptions : tuple of str
        One for each cluster. Empty for an empty cluster.
    rules : list of ClusterRule or None
        One for each cluster.
    texts : sequence of ClusterTexts
        One for each cluster, or none if the table has no free text.
    """

    region_counts: Ints
    profiles: list[ColumnProfile]
    descriptions: tuple[str, ...]
    rules: list[ClusterRule | None]
    texts: Sequence[ClusterTexts] = ()

    def format_size(self, cluster: int) -> str:
        """Format the size of `cluster`, such as "50 rows (33%)"."""
        n_rows = self.region_counts[cluster].sum()
        return f"{format_count(n_rows, 'row')} ({format_percent(n_rows / self.region_counts.sum())})"

    def format_regions(self, cluster: int) -> str:
        """Format the region counts of `cluster`, such as "40 core, 9 edge, 1 outlier"."""
        n_core, n_edge, n_outliers = self.region_counts[cluster]
        return f"{n_core:,} core, {n_edge:,} edge, {format_count(n_outliers, 'outlier')}"


def summarize_run(run: Run) -> RunSummary:
    """Count, profile and describe the clusters of `run`."""
    labels = run.model.labels_
    n_clusters = run.model.n_clusters_
    summary = summarize_clusters(read_prepared_columns(run.prepared), labels, run.regions, n_clusters)
    return replace(summary, texts=summarize_texts(run.prepared, labels, n_clusters))


def summarize_clusters(columns: Sequence[ColumnValues], labels: Ints, regions: Ints, n_clusters: int) -> RunSummary:
    """Count, profile and describe clusters by `columns`, given each row's label and region code."""
    region_counts = count_regions(labels, regions, n_clusters)
    profiles = profile_columns(columns, labels, n_clusters)
    descriptions = tuple(
        describe_cluster(profiles, cluster) if region_counts[cluster].any() else "" for cluster in range(n_clusters)
    )
    return RunSummary(region_counts, profiles, descriptions, find_cluster_rules(columns, profiles, labels, n_clusters))


def describe_edge_reasons(run: Run) -> str:
    """Count the edge rows by reason, as in "30 ambiguous, 4 sparse". Empty without edge rows."""
    labels = run.get_labels()
    assert labels.reasons is not None
    counts = np.bincount(labels.reasons[labels.regions == EDGE], minlength=len(REASON_NAMES))
    return ", ".join(
        f"{count:,} {'with ' if reason == MISSING_VALUES else ''}{REASON_NAMES[reason]}"
        for reason, count in enumerate(counts)
        if count and reason != NO_REASON
    )


def build_rows_frame(run: Run, row_indices: Ints, **leading_columns: Sequence[str]) -> pd.DataFrame:
    """Tabulate the original values of some rows.

    Parameters
    ----------
    run : Run
    row_indices : ndarray of int
        Indices into `run.prepared.X`.
    **leading_columns : sequence of str
        Columns to insert first. The region and the confidence follow them.

    Returns
    -------
    DataFrame
        Indexed by the one-based row number in the table.
    """
    frame = run.prepared.table.to_frame(run.prepared.rows[row_indices])
    labels = _select_labels(run, row_indices)
    assert labels.reasons is not None
    assert labels.confidence is not None
    regions = [
        f"{REGION_NAMES[region]}: {REASON_NAMES[reason]}" if region == EDGE and reason else REGION_NAMES[region]
        for region, reason in zip(labels.regions, labels.reasons, strict=True)
    ]
    result_columns = {"region": regions, "confidence": [format_percent(value) for value in labels.confidence]}
    for index, (name, values) in enumerate((leading_columns | result_columns).items()):
        frame.insert(index, make_unique_name(name, frame.columns), list(values))
    return frame.set_axis(pd.Index(frame.index + 1, name=make_unique_name("row", frame.columns)))


def export_rows_csv(run: Run, row_indices: Ints, names: tuple[str, ...]) -> bytes:
    """Export some rows as CSV, in the format of the full export.

    Parameters
    ----------
    run : Run
    row_indices : ndarray of int
        Indices into `run.prepared.X`.
    names : tuple of str
        One name for each cluster, or none.

    Returns
    -------
    bytes
    """
    table = run.prepared.table
    subset = table.replace_rows(table.data.take(run.prepared.rows[row_indices]))
    return export_bytes(subset, replace(_select_labels(run, row_indices), names=names), ".csv")


def build_class_frame(run: Run, cluster_titles: Sequence[str]) -> pd.DataFrame:
    """Tabulate the matched cluster, size, precision, recall and F1 of each class.

    Parameters
    ----------
    run : Run
        Its data must have true labels.
    cluster_titles : sequence of str

    Returns
    -------
    DataFrame
        Indexed by class name.
    """
    assert run.prepared.true_labels is not None
    scores = compute_class_scores(run.prepared.true_labels, run.model.labels_)
    columns = {
        "Cluster": np.array([*cluster_titles, "none"])[scores.matched_clusters],
        "Rows": scores.support,
        "Precision": scores.precision,
        "Recall": scores.recall,
        "F1": scores.f1,
    }
    return pd.DataFrame(columns, pd.Index(run.prepared.class_names[: len(scores.f1)], name="Class")).round(3)


def _select_labels(run: Run, row_indices: Ints) -> Labels:
    """Return the labels of a table that has only the rows `row_indices`."""
    labels = run.get_labels()
    return Labels(
        clusters=labels.clusters[row_indices],
        regions=labels.regions[row_indices],
        rows=np.arange(len(row_indices)),
        confidence=None if labels.confidence is None else labels.confidence[row_indices],
        second_cluster=None if labels.second_cluster is None else labels.second_cluster[row_indices],
        reasons=None if labels.reasons is None else labels.reasons[row_indices],
    )
