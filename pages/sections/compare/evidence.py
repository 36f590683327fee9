"""The evidence below the two maps: the verdict, scores, stability, disagreements and exports."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from pages.components.chart import render_chart
from pages.components.downloads import render_table_downloads
from pages.components.progress import compute_with_progress
from pages.components.scores import render_score_table
from pages.components.stability import get_cluster_stability
from pages.components.text import escape_markdown
from pages.state.cache import SessionCache
from pages.state.cluster_names import get_export_names
from twk.analysis.comparison.pair import MAX_LISTED_COLUMNS, MAX_LISTED_ROWS, RunPair
from twk.analysis.comparison.seed_stability import (
    MAX_FIT_ROWS,
    SEED_COUNT,
    SINGLE_START_ALGORITHM,
    SeedStability,
    evaluate_seed_stability,
)
from twk.analysis.comparison.verdict import ScoredMethod, build_verdict
from twk.analysis.evaluation.resampling import STABILITY_CAPTION, ClusterStability, format_stability
from twk.analysis.evaluation.scores import MAX_SILHOUETTE_ROWS
from twk.analysis.run import Method, Run
from twk.catalog import ALGORITHMS
from twk.figures.seed_stability import plot_seed_stability
from twk.tables import Labels

COLUMN_HELP = {
    "Cluster": "On the left.",
    "Disagree": "Rows of this cluster that the right panel puts elsewhere.",
    "Mostly go to": "The cluster on the right that takes most of them.",
}
PANEL_HEIGHT = 290
MAX_UNSCROLLED_ROWS = 7
"""The number of table rows that fit in `PANEL_HEIGHT`."""
MAX_AUTOMATIC_REFIT_VALUES = 250_000

_LAST_VERDICT_KEY = "last-verdict"
_METHODS_CACHE = SessionCache[tuple[ScoredMethod, ...]]("Scoring…")
_STABILITY_CACHE = SessionCache[SeedStability](f"Running {SEED_COUNT} seeds…", max_size=8)


def render_verdict(
    pair: RunPair, stabilities: Sequence[ClusterStability] = (), seed_stabilities: Sequence[SeedStability] = ()
) -> None:
    """Render which side is better. The sequences are both empty, or both have one item per side."""
    left, right = _METHODS_CACHE.get_or_compute(pair.key, lambda: pair.scored_methods)
    if stabilities:
        left = replace(left, stability=stabilities[0], seed_stability=seed_stabilities[0])
        right = replace(right, stability=stabilities[1], seed_stability=seed_stabilities[1])
    verdict = build_verdict(left, right, pair.score, pair.agreement.ari)
    text = f"**{escape_markdown(verdict.headline)}** :small[{escape_markdown(verdict.reason)}]"
    st.session_state[_LAST_VERDICT_KEY] = pair.key, text
    st.markdown(text)


def restore_verdict(pair: RunPair) -> bool:
    """Render the last verdict if it is on `pair`, and return whether it is. Another height would resize the maps."""
    pair_key, text = st.session_state.get(_LAST_VERDICT_KEY, (None, ""))
    if is_current := pair_key == pair.key:
        st.markdown(text)
    return is_current


def render_scores(pair: RunPair, stabilities: Sequence[SeedStability] = ()) -> None:
    """Render both sides' scores and fit times."""
    # A first fit can include compilation, so use the median over the seeds if they were fitted on every row.
    if stabilities and len(pair.left.prepared.X) <= MAX_FIT_ROWS:
        fit_seconds = [stability.median_seconds for stability in stabilities]
    else:
        fit_seconds = [run.seconds for run in pair.runs]
    render_score_table(pair.runs_by_name, fit_seconds, pair.strata)


def render_refit_toggle(pair: RunPair) -> bool:
    """Return whether to measure stability. On a large table, that takes an opt-in."""
    X = pair.left.prepared.X
    if len(X) <= MAX_FIT_ROWS and X.size <= MAX_AUTOMATIC_REFIT_VALUES:
        return True
    label = "Measure stability"
    if len(X) > MAX_FIT_ROWS:
        label += f" on samples of up to {MAX_FIT_ROWS:,} of the {len(X):,} rows"
    help_text = "Refit both sides many times. A sample covers every cluster, and a set density shrinks in step."
    return st.toggle(label, key="seeds", help=help_text)


def render_cluster_stability(pair: RunPair) -> list[ClusterStability]:
    """Render each cluster's stability on both sides, and return each side's."""
    st.markdown("**Stability under resampling**", help=STABILITY_CAPTION)
    stabilities = [get_cluster_stability(run) for run in pair.runs]
    numbers = (np.arange(pair.left.model.n_clusters_), pair.agreement.cluster_mapping)
    columns = {
        name: pd.Series(list(map(format_stability, stability.means)), cluster_numbers.tolist())
        for name, stability, cluster_numbers in zip(pair.runs_by_name, stabilities, numbers, strict=True)
    }
    table = pd.DataFrame(columns).sort_index().rename_axis("Cluster")
    st.dataframe(table, placeholder="–", height=PANEL_HEIGHT if len(table) > MAX_UNSCROLLED_ROWS else "auto")
    return stabilities


def render_seed_stability(pair: RunPair) -> list[SeedStability]:
    """Render the scores across seeds, and return each side's."""
    st.markdown(
        f"**Spread over {SEED_COUNT} seeds**",
        help="Each dot is a whole run with another seed and another order of the same rows. “Seeds agree” is the mean "
        "adjusted Rand index between two runs: 1 means the same clusters every time, which other rows may not give.",
    )
    methods = {name: run.method for name, run in pair.runs_by_name.items()}
    if all(method.algorithm != SINGLE_START_ALGORITHM for method in methods.values()):
        reference_name = ALGORITHMS[SINGLE_START_ALGORITHM].card.label
        methods[reference_name] = Method(SINGLE_START_ALGORITHM, {"n_clusters": pair.left.model.n_clusters_})
    stabilities = {name: _get_seed_stability(pair.left, method) for name, method in methods.items()}
    render_chart(plot_seed_stability(stabilities), "spread", height=PANEL_HEIGHT)
    return [stabilities[name] for name in pair.runs_by_name]


def render_disagreements(pair: RunPair) -> None:
    """Render the differing rows, by cluster and one by one."""
    counts_column, rows_column = st.columns([2, 3], gap="medium")
    with counts_column:
        _render_disagreement_counts(pair)
    with rows_column:
        _render_differing_rows(pair)


def render_exports(pair: RunPair) -> None:
    """Render downloads of the rows with each side's clusters, numbered as on this page."""
    table = pair.left.prepared.table
    get_left_labels = partial(pair.left.get_labels, get_export_names(pair.left))
    label_getters: list[Callable[[], Labels]] = [get_left_labels, pair.get_right_labels]
    sides = zip(st.columns(2, gap="medium"), ("left", "right"), pair.runs, label_getters, strict=True)
    for column, side, run, get_labels in sides:
        with column:
            st.markdown(f"**Export the {side} panel**: {escape_markdown(run.model.card.label)}")
            render_table_downloads(table, get_labels, f"compare-{side}", f"{run.method.algorithm}-{side}")


def _render_disagreement_counts(pair: RunPair) -> None:
    st.markdown(
        "**Disagreements by cluster**",
        help="The right panel's clusters take the numbers and colours of their best matches on the left.",
    )
    table = pair.agreement.summarize_by_cluster()
    st.dataframe(
        table,
        hide_index=True,
        column_config={name: st.column_config.Column(help=text) for name, text in COLUMN_HELP.items()},
        placeholder="–",
        height=PANEL_HEIGHT if len(table) > MAX_UNSCROLLED_ROWS else "auto",
    )


def _render_differing_rows(pair: RunPair) -> None:
    if row_count := pair.agreement.n_differing:
        subject = "The rows"
        if row_count > MAX_LISTED_ROWS:
            subject = f"The first {MAX_LISTED_ROWS:,} of the {row_count:,} rows"
        is_truncated = len(pair.left.prepared.table.columns) > MAX_LISTED_COLUMNS
        column_note = f", in the first {MAX_LISTED_COLUMNS} columns" if is_truncated else ""
        st.markdown(f"**{subject} on which they disagree**{column_note}")
        st.dataframe(pair.differing_rows, height=PANEL_HEIGHT if row_count > MAX_UNSCROLLED_ROWS else "auto")


def _get_seed_stability(reference_run: Run, method: Method) -> SeedStability:
    prepared = reference_run.prepared
    # The result depends on `reference_run` only when rows are sampled, because its labels stratify the sample.
    sample_key = reference_run.key if len(prepared.X) > MAX_SILHOUETTE_ROWS else None
    key = (prepared.cache_key, method, sample_key)
    return compute_with_progress(_STABILITY_CACHE, key, partial(evaluate_seed_stability, reference_run, method))
