"""The Pin and compare tab: a pinned result next to the current one."""

import streamlit as st

from pages.components.chart import render_chart, render_module
from pages.components.map_view import get_map_data
from pages.components.text import escape_markdown
from pages.state.cache import SessionCache
from pages.state.cluster_names import get_display_titles, get_export_names
from pages.state.pinning import get_pinned_run, pin_run, unpin_run
from pages.state.results import get_current_view
from twk.analysis.comparison.changes import RunChanges, compare_runs, tabulate_changed_settings
from twk.analysis.comparison.pair import format_run_title
from twk.analysis.run import Run
from twk.figures.profiles import compute_contingency_height, plot_contingency_heatmap

MAP_HEIGHT = "clamp(400px, 100vh - 290px, 100vw)"

_CHANGES_CACHE = SessionCache[RunChanges | None]("Matching the clusters…")


def render_pinned_tab(run: Run) -> None:
    """Render the pin's controls and, once the current result differs from the pinned one, their comparison."""
    pinned = get_pinned_run()
    is_current_pinned = pinned is not None and pinned.key == run.key
    changes = None
    if pinned is None:
        text = "Pin this result, then change any setting or column to see what the change does."
    elif is_current_pinned:
        text = "This result is pinned. Change any setting or column, and both results appear here."
    else:
        changes = _CHANGES_CACHE.get_or_compute((pinned.key, run.key), lambda: compare_runs(pinned, run))
        text = changes.format_summary() if changes else "The two results have no rows in common."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(escape_markdown(text), width="stretch")
        st.button(
            "Pin this result",
            icon=":material/push_pin:",
            help="Keep the current result to compare with. It replaces any pinned result.",
            disabled=is_current_pinned,
            on_click=pin_run,
            args=[run],
        )
        if pinned:
            st.button("Unpin", help="Discard the pinned result.", on_click=unpin_run)
    if pinned and not is_current_pinned:
        _render_maps(pinned, run)
        _render_differences(pinned, run, changes)


def _render_maps(pinned: Run, current: Run) -> None:
    for column, (name, run) in zip(st.columns(2), {"Pinned": pinned, "Current": current}.items(), strict=True):
        with column:
            st.markdown(f"**{name}** :small[{escape_markdown(format_run_title(run))}]")
            data = get_map_data(run.prepared, get_current_view(run.prepared), run, names=get_export_names(run))
            render_module("map/mount.js", f"{name.lower()}-map", data, height=MAP_HEIGHT)


def _render_differences(pinned: Run, current: Run, changes: RunChanges | None) -> None:
    settings_column, counts_column = st.columns(2)
    with settings_column:
        st.markdown("**Settings that differ**")
        st.dataframe(tabulate_changed_settings(pinned, current))
    if changes:
        with counts_column:
            st.markdown("**Rows by pinned cluster (down) and current cluster (across)**")
            pinned_count, current_count = changes.counts.shape
            titles = get_display_titles(pinned)[:pinned_count], get_display_titles(current)[:current_count]
            figure = plot_contingency_heatmap(changes.counts, *titles)
            render_chart(figure, "pinned-counts", height=compute_contingency_height(pinned_count))
