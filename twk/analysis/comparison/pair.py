"""Two runs on one prepared table, aligned for side-by-side display."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from twk.analysis.comparison.agreement import Agreement, compute_agreement
from twk.analysis.comparison.paired_scores import PairedScore, combine_labels, compare_aris, compare_silhouettes
from twk.analysis.comparison.verdict import ScoredMethod
from twk.analysis.evaluation.scores import compute_davies_bouldin
from twk.analysis.run import Method, Run
from twk.catalog import ALGORITHMS
from twk.formatting import format_count
from twk.kernels.arrays import Ints
from twk.steps.regions import REGION_NAMES
from twk.steps.step import UNASSIGNED
from twk.tables import Labels

MAX_LISTED_ROWS = 1_000
MAX_LISTED_COLUMNS = 100


@dataclass(frozen=True, eq=False)
class RunPair:
    """Two runs on the same prepared table.

    Attributes
    ----------
    left, right : Run
    """

    left: Run
    right: Run

    @property
    def runs(self) -> tuple[Run, Run]:
        """The left and the right run."""
        return self.left, self.right

    @property
    def key(self) -> tuple[str, str]:
        """A cache key that identifies both runs."""
        return self.left.key, self.right.key

    @property
    def runs_by_name(self) -> dict[str, Run]:
        """The runs by display name. The names are distinct even if the algorithms are the same."""
        left_name = self.left.model.card.label
        right_name = self.right.model.card.label
        if left_name == right_name:
            return {f"{left_name} (left)": self.left, f"{right_name} (right)": self.right}
        return {left_name: self.left, right_name: self.right}

    @cached_property
    def agreement(self) -> Agreement:
        """The agreement of the two results."""
        return compute_agreement(self.left.model.labels_, self.right.model.labels_, self.right.model.n_clusters_)

    @cached_property
    def strata(self) -> Ints:
        """The pair of clusters of each row, so that both runs are scored on one sample."""
        return combine_labels(self.left.model.labels_, self.right.model.labels_)

    @cached_property
    def score(self) -> PairedScore:
        """The ARI of both runs if there are true labels, and otherwise their silhouettes."""
        prepared = self.left.prepared
        labelings = self.left.model.labels_, self.right.model.labels_
        if prepared.true_labels is not None and prepared.true_labels.max() >= 0:
            return compare_aris(prepared.true_labels, *labelings, self.strata)
        return compare_silhouettes(prepared.X, *labelings, self.strata)

    @cached_property
    def scored_methods(self) -> tuple[ScoredMethod, ...]:
        """Both sides for `build_verdict`, without stability. Only the silhouette needs Davies-Bouldin."""
        return tuple(
            ScoredMethod(
                name,
                np.bincount(run.model.labels_),
                np.nan if self.score.name == "ARI" else compute_davies_bouldin(run.prepared.X, run.model.labels_),
            )
            for name, run in self.runs_by_name.items()
        )

    def get_right_labels(self) -> Labels:
        """Return the labels of the right run for export, with the cluster numbers of their left matches."""
        labels = self.right.get_labels()
        assert labels.second_cluster is not None
        numbers = np.append(self.agreement.cluster_mapping, UNASSIGNED)
        return replace(labels, clusters=numbers[labels.clusters], second_cluster=numbers[labels.second_cluster])

    @cached_property
    def differing_rows(self) -> pd.DataFrame:
        """The first differing rows, in the table's first columns, indexed by row number and both results."""
        prepared = self.left.prepared
        indices = np.flatnonzero(self.agreement.differs_mask)[:MAX_LISTED_ROWS]
        table_indices = prepared.rows[indices]
        index_frame = pd.DataFrame(
            {
                "Row": table_indices + 1,
                "Left cluster": self.left.model.labels_[indices],
                "Left region": np.take(REGION_NAMES, self.left.regions[indices]),
                "Right cluster": self.agreement.cluster_mapping[self.right.model.labels_[indices]],
                "Right region": np.take(REGION_NAMES, self.right.regions[indices]),
            }
        )
        return prepared.table.to_frame(table_indices, MAX_LISTED_COLUMNS).set_axis(
            pd.MultiIndex.from_frame(index_frame)
        )


def select_default_baseline(method: Method) -> Method:
    """Select K-means++ as the baseline, or TK-means if `method` is a K-means. The result has no `n_clusters`."""
    return Method("tkmeans" if method.algorithm in ("kmeans", "kmeans++") else "kmeans++")


def format_run_title(run: Run) -> str:
    """Format the algorithm's name with K, its tunable parameters and any explicitly set ones."""
    model = run.model
    parts = [f"{model.card.label}: K = {model.n_clusters_}"]
    for parameter in ALGORITHMS[run.method.algorithm].card.parameters:
        name = parameter.name
        is_shown = parameter.tunable or name in run.method.params or (name == "n_init" and not parameter.advanced)
        if not is_shown:
            continue
        value = getattr(model, name)
        if parameter.automatic:  # A saved model has no fitted value.
            value = getattr(model, f"{name}_", value)
        if name == "n_init":
            parts.append(format_count(value, "start"))
        else:
            text = "+".join(value) if parameter.multiple else value
            parts.append(f"{name.replace('_', ' ')} {text}")
    if "init" in run.method.params:
        parts.append("placed centres")
    return ", ".join(parts)
