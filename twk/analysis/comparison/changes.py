"""What changed between an earlier run and the current one, which may differ in preprocessing and in rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from twk.analysis.comparison.agreement import Agreement, compute_agreement
from twk.analysis.evaluation.scores import build_contingency_table
from twk.analysis.run import Run
from twk.formatting import format_count, format_percent
from twk.kernels.arrays import Floats


@dataclass(frozen=True, eq=False)
class RunChanges:
    """Two runs, compared on the table rows that both clustered.

    Attributes
    ----------
    agreement : Agreement
        With the current run on the left.
    counts : ndarray of shape (n_earlier_clusters, n_current_clusters)
        Row counts, in each run's own cluster numbers.
    """

    agreement: Agreement
    counts: Floats

    def format_summary(self) -> str:
        """State how many rows changed cluster, in one sentence."""
        row_count = int(self.counts.sum())
        moved_count = self.agreement.n_differing
        if not moved_count:
            return f"All {format_count(row_count, 'row')} that both results cover are grouped in the same way."
        return (
            f"{moved_count:,} of the {format_count(row_count, 'row')} that both results cover changed cluster "
            f"({format_percent(moved_count / row_count)}). The adjusted Rand index is {self.agreement.ari:.3f}."
        )


def compare_runs(earlier: Run, current: Run) -> RunChanges | None:
    """Match the clusters of two runs. Return None unless they have rows of the same table in common."""
    if earlier.prepared.table.digest != current.prepared.table.digest:
        return None
    _, earlier_indices, current_indices = np.intersect1d(
        earlier.prepared.rows, current.prepared.rows, assume_unique=True, return_indices=True
    )
    if not len(earlier_indices):
        return None
    earlier_labels = earlier.model.labels_[earlier_indices]
    current_labels = current.model.labels_[current_indices]
    agreement = compute_agreement(current_labels, earlier_labels, earlier.model.n_clusters_)
    return RunChanges(agreement, build_contingency_table(earlier_labels, current_labels))


def tabulate_changed_settings(earlier: Run, current: Run) -> pd.DataFrame:
    """Tabulate the settings that differ, as text, with the columns "Pinned" and "Current"."""
    frame = pd.DataFrame({"Pinned": _list_settings(earlier), "Current": _list_settings(current)}).fillna("–")
    return frame[frame["Pinned"] != frame["Current"]].rename_axis("Setting")


def _list_settings(run: Run) -> dict[str, str]:
    recipe = run.prepared.recipe
    card = run.model.card
    params = run.method.build_estimator().get_params()
    settings: dict[str, Any] = {"Table": run.prepared.table.name, "Algorithm": card.label, "K": run.model.n_clusters_}
    settings |= {parameter.label: params[parameter.name] for parameter in card.parameters}
    settings |= {"Scaling": recipe.scaling, "Missing values": recipe.missing}
    for name, decision in run.prepared.decisions.items():
        settings[f"Column {name}"] = f"{decision.transform}, weight {decision.weight:.2g}"
    return {name: str(value) for name, value in settings.items()}
