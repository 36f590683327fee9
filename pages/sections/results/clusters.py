"""The Clusters tab: the map, and each cluster's name, size and description."""

from functools import partial
from hashlib import sha256

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components.advice import render_shape_advice
from pages.components.cluster_map import (
    create_map_columns,
    render_cluster_map,
    render_preprocessing_notes,
    render_region_legend,
)
from pages.components.controlled_widget import render_controlled_widget
from pages.components.downloads import render_download_button
from pages.components.pagination import render_pagination
from pages.components.stability import get_cluster_stability
from pages.components.structure import render_structure
from pages.state.cache import SessionCache
from pages.state.cluster_names import get_display_titles, get_entered_names, get_export_names, set_cluster_names
from pages.state.results import get_summary
from twk.analysis.applied_model import AppliedRun
from twk.analysis.evaluation.resampling import STABILITY_CAPTION
from twk.analysis.profiles.selection import profile_selection
from twk.analysis.profiles.summary import DESCRIPTION_CAPTION, RunSummary, build_rows_frame, export_rows_csv
from twk.analysis.repeat import build_output_name
from twk.analysis.run import Run
from twk.figures import cluster_sizes
from twk.formatting import format_count
from twk.kernels.arrays import Ints

CLUSTERS_PER_PAGE = 15
MAX_LISTED_ROWS = 1_000
ROW_HEIGHT = 28
HEADER_HEIGHT = 40
MAX_LIST_HEIGHT = 210
STYLE = """
.st-key-cluster-list { max-height: max(20rem, calc(100vh - 130px)); overflow: hidden auto; }
.st-key-cluster-list > * { flex: none; }
.st-key-cluster-list [aria-label="Download as CSV"] { display: none; } /* It would save only the listed rows. */
.st-key-cluster-list [class*=st-key-name-] { flex: 1 1 130px; }
@media (max-width: 1050px) { .st-key-cluster-list { max-height: none; } }
"""

_SELECTION_PROFILE_CACHE = SessionCache[pd.DataFrame]("Profiling the selection…", max_size=1)


def render_clusters_tab(run: Run) -> None:
    """Render the map next to the selected rows and one card per cluster."""
    chart_column, list_column = create_map_columns()
    with chart_column, st.container(gap="xsmall"):
        selected_indices = render_cluster_map(run, "results-map", reserved_height=270, selectable=True)
        render_region_legend(run)
        structure_container = st.container(gap="xsmall")
        render_preprocessing_notes(run)
    st.html(f"<style>{cluster_sizes.STYLE}{STYLE}</style>")
    summary = get_summary(run)
    with list_column, st.container(key="cluster-list"):
        advice_placeholder = st.empty()
        if selected_indices is not None:
            _render_selection(run, selected_indices)
        clusters = render_pagination(run.model.n_clusters_, CLUSTERS_PER_PAGE, "clusters")
        placeholders = [_render_cluster_card(run, summary, cluster) for cluster in clusters]
        progress_container = st.container()
        hints = (
            "In brackets: the cluster against the whole table. Names follow into every export. "
            "Draw around rows on the map to compare them with the rest."
        )
        st.caption(hints, help=f"{DESCRIPTION_CAPTION}\n\n{STABILITY_CAPTION}")

    # These refit the model, so they are filled in last.
    with structure_container:
        render_structure(run)
    with advice_placeholder.container():
        render_shape_advice(run)
    if isinstance(run, AppliedRun):
        return
    with progress_container:
        jaccards = get_cluster_stability(run).means
    for cluster, placeholder in zip(clusters, placeholders, strict=True):
        placeholder.html(cluster_sizes.render_description_html(summary, cluster, jaccards[cluster]))


def _render_cluster_card(run: Run, summary: RunSummary, cluster: int) -> DeltaGenerator:
    """Render one card, and return the placeholder that holds its description."""
    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.html(cluster_sizes.render_badge_html(cluster), width="content")
            render_controlled_widget(
                st.text_input,
                f"Name of cluster {cluster}",
                get_entered_names(run)[cluster],
                f"name-{cluster}",
                partial(_rename_cluster, run, cluster),
                placeholder=f"Name cluster {cluster}",
                label_visibility="collapsed",
                autocomplete="off",
            )
            st.html(cluster_sizes.render_size_html(summary, cluster), width=240)
        placeholder = st.empty()
    placeholder.html(cluster_sizes.render_description_html(summary, cluster))
    return placeholder


def _rename_cluster(run: Run, cluster: int, name: str) -> None:
    names = list(get_entered_names(run))
    names[cluster] = name
    set_cluster_names(run, tuple(names))


def _render_selection(run: Run, row_indices: Ints) -> None:
    row_count = len(row_indices)
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        truncation_note = f" The first {MAX_LISTED_ROWS:,} are listed." if row_count > MAX_LISTED_ROWS else ""
        hint = f":gray[:small[Double-click the map to clear.{truncation_note}]]"
        st.markdown(f"**{format_count(row_count, 'row')} selected**  \n{hint}", width="stretch")
        render_download_button(
            "CSV",
            partial(export_rows_csv, run, row_indices, get_export_names(run)),
            build_output_name(run.prepared.table, "selection.csv"),
            "selection",
            help="All the selected rows, with their clusters.",
            disabled=row_count == 0,
        )
    if not row_count:
        return
    key = (run.prepared.cache_key, sha256(row_indices.tobytes()).digest())
    profile = _SELECTION_PROFILE_CACHE.get_or_compute(key, partial(profile_selection, run.prepared, row_indices))
    if len(profile):
        st.caption("Against the rest: medians and shares, the largest difference first.")
        _render_frame(profile.set_index("Column"))
    listed_indices = row_indices[:MAX_LISTED_ROWS]
    titles = get_display_titles(run)
    row_titles = [titles[label] for label in run.model.labels_[listed_indices]]
    _render_frame(build_rows_frame(run, listed_indices, cluster=row_titles))


def _render_frame(frame: pd.DataFrame) -> None:
    st.dataframe(frame, height=min(MAX_LIST_HEIGHT, ROW_HEIGHT * len(frame) + HEADER_HEIGHT), row_height=ROW_HEIGHT)
