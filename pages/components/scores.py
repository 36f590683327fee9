"""The score table, with a tooltip for each column."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from pages.components.text import escape_markdown
from pages.state.cache import SessionCache
from twk.analysis.evaluation.scorecard import Scorecard, build_score_table, compute_scorecard, format_score_notes
from twk.analysis.run import Run
from twk.kernels.arrays import Ints
from twk.steps.regions import CORE

COLUMN_HELP = {
    "Rows": "Core rows were accepted. Edge rows, outliers among them, are sparse, ambiguous or incomplete.",
    "Share of rows": "Read a core score with this: setting hard rows aside flatters any method.",
    "ARI": "Adjusted Rand index: agreement with the known label. 1 is the same groups, 0 is chance.",
    "Purity": "The share of rows in their cluster's largest class. The paper calls this accuracy.",
    "Matched accuracy": "The share of rows that are right when each cluster stands for a different class.",
    "Silhouette": "How much nearer rows are to their own cluster than to the next, from -1 to 1. Higher is better.",
    "Davies-Bouldin": "How far each cluster overlaps its worst neighbour. Lower is better.",
    "Inertia": "The sum of squared distances from rows to their cluster's mean. K-means minimises it.",
    "Iterations": "Of the start that won.",
    "Time": "Of one fit with all its starts. On a small table it is the median over the seeds.",
}

_SCORECARD_CACHE = SessionCache[Scorecard]("Scoring…", max_size=4)


def get_scorecards(runs: Mapping[str, Run], strata: Ints | None) -> tuple[dict[str, Scorecard], str]:
    """Score each run. One that has only core rows is scored on the regions of the first three-way run.

    `strata` is `RunPair.strata` for two runs, so that both are scored on the same sample, and None for one.

    Returns
    -------
    scorecards : dict
        A scorecard for each name in `runs`.
    note : str
        Names the runs that were scored on another's regions.
    """
    three_way_names = [name for name, run in runs.items() if (run.regions != CORE).any()]
    scorecards = {}
    notes = []
    for name, run in runs.items():
        regions_run = run
        if three_way_names and name not in three_way_names:
            regions_run = runs[three_way_names[0]]
            notes.append(
                f"{name} sets no row aside, so it is scored on the core and edge rows of {three_way_names[0]}."
            )
        scorecards[name] = _SCORECARD_CACHE.get_or_compute(
            (run.key, regions_run.key, *(other.key for other in runs.values())),
            partial(
                compute_scorecard,
                run.prepared.X,
                run.model.labels_,
                regions_run.regions,
                run.prepared.true_labels,
                strata,
            ),
        )
    return scorecards, " ".join(notes)


def render_score_table(runs: Mapping[str, Run], fit_seconds: Sequence[float] = (), strata: Ints | None = None) -> None:
    """Render the scores of named runs on the same data. `fit_seconds`, one per run, adds iterations and time."""
    scorecards, note = get_scorecards(runs, strata)
    fit_costs = {name: (runs[name].model.n_iter_, seconds) for name, seconds in zip(runs, fit_seconds, strict=False)}
    table = build_score_table(scorecards, fit_costs)
    prepared = next(iter(runs.values())).prepared
    column_config = {name: st.column_config.Column(help=COLUMN_HELP.get(name)) for name in table.columns}
    with st.container(gap="xsmall"):
        st.dataframe(table, hide_index=True, column_config=column_config)
        st.caption(escape_markdown(f"{note} {format_score_notes(len(prepared.X), prepared.true_labels)}"))
