"""The Profiles, Typical rows and Scores tabs."""

from functools import partial
from textwrap import shorten

import streamlit as st

from pages.components.chart import render_chart
from pages.components.controlled_widget import render_controlled_widget
from pages.components.pagination import render_pagination
from pages.components.scores import render_score_table
from pages.components.text import escape_markdown
from pages.state.cache import SessionCache
from pages.state.cluster_names import get_display_titles
from pages.state.results import get_summary
from pages.state.session import get_choices, update_choices
from twk.analysis.evaluation.scores import build_contingency_table
from twk.analysis.profiles.column_profiles import NumericProfile
from twk.analysis.profiles.representative_rows import RepresentativeRows, select_representative_rows
from twk.analysis.profiles.summary import build_class_frame, build_rows_frame
from twk.analysis.run import Run
from twk.figures.profiles import (
    BOX_CAPTION,
    HEATMAP_CAPTION,
    compute_contingency_height,
    compute_heatmap_height,
    plot_column_profile,
    plot_contingency_heatmap,
    plot_profile_heatmap,
)

PROFILES_PER_PAGE = 11
ROW_HEIGHT = 28
MAX_TEXT_LENGTH = 400
MAX_PROFILE_HEIGHT = 470

_REPRESENTATIVE_ROWS_CACHE = SessionCache[RepresentativeRows]("Finding rows…")


def render_profiles_tab(run: Run) -> None:
    """Render the heatmap of all columns by cluster, and the selected column's distribution."""
    profiles = get_summary(run).profiles
    if not profiles:
        st.info("This table has no column of numbers or categories to profile.")
        return
    profiles_by_name = {profile.name: profile for profile in profiles}
    selected_profile = profiles_by_name.get(get_choices().profiled_column or "", profiles[0])
    titles = get_display_titles(run)

    heatmap_column, detail_column = st.columns([2, 1], gap="medium")
    with heatmap_column:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Columns, by how well they separate**", width="stretch")
            page_indices = render_pagination(len(profiles), PROFILES_PER_PAGE, "profiles")
            use_means = st.toggle("Means", help="Show means in place of medians. One wild value can move a mean far.")
        page_profiles = [profiles[index] for index in page_indices]
        render_chart(
            plot_profile_heatmap(page_profiles, titles, use_means),
            "profiles",
            height=compute_heatmap_height(page_profiles),
            on_click=lambda point: _select_column(page_profiles[point["y"]].name),
        )
        statistic_name = "means" if use_means else "medians"
        st.caption(escape_markdown(f"Numbers are {statistic_name}, in the table's own units. {HEATMAP_CAPTION}"))
    with detail_column:
        render_controlled_widget(
            st.selectbox,
            "Column",
            selected_profile.name,
            "profile-column",
            _select_column,
            options=list(profiles_by_name),
            help="The column to look at closely. A click on its line at the left does the same.",
        )
        height = min(220 + 30 * len(titles), MAX_PROFILE_HEIGHT)
        render_chart(plot_column_profile(selected_profile, titles), "column", height=height)
        if isinstance(selected_profile, NumericProfile):
            st.caption(BOX_CAPTION)


def render_rows_tab(run: Run) -> None:
    """Render the typical, borderline and outlying rows of the selected cluster."""
    model = run.model
    titles = get_display_titles(run)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help_text = "The cluster whose rows are listed."
        cluster = st.selectbox("Cluster", range(len(titles)), format_func=titles.__getitem__, help=help_text, width=260)
        st.markdown(escape_markdown(get_summary(run).descriptions[cluster]), width="stretch")
    select_rows = partial(
        select_representative_rows, run.prepared.X, model.labels_, run.regions, model.cluster_centers_, cluster
    )
    rows = _REPRESENTATIVE_ROWS_CACHE.get_or_compute((run.key, cluster), select_rows)
    typical_text = "core rows nearest to the centre" if rows.uses_centers else "core rows where the cluster is densest"
    second_titles = [titles[second_cluster] for second_cluster in rows.second_clusters]
    frames_by_heading = {
        f"**Most typical**: {typical_text}": build_rows_frame(run, rows.typical),
        "**Most borderline**: rows nearest to being in another cluster": build_rows_frame(
            run, rows.borderline, **{"next nearest": second_titles}
        ),
        "**Farthest outliers**": build_rows_frame(run, rows.outliers),
    }
    if (texts := get_summary(run).texts) and texts[cluster].typical_texts:
        st.markdown(f"**Typical texts** in {escape_markdown(texts[cluster].column)}")
        excerpts = (shorten(text, MAX_TEXT_LENGTH, placeholder="…") for text in texts[cluster].typical_texts)
        st.markdown("\n".join(f"- {escape_markdown(excerpt)}" for excerpt in excerpts))
    for heading, frame in frames_by_heading.items():
        if len(frame):
            st.markdown(heading)
            st.dataframe(frame, row_height=ROW_HEIGHT)


def render_scores_tab(run: Run) -> None:
    """Render the scores and, if there is a known label, its agreement with the clusters."""
    prepared = run.prepared
    titles = get_display_titles(run)
    render_score_table({run.model.card.label: run})
    if prepared.true_labels is None or prepared.true_labels.max() < 0:
        st.info("If a column holds the right answer, make it the known label under Columns on the Data page.")
        return
    contingency_column, class_column = st.columns(2, gap="medium")
    with contingency_column:
        st.markdown(f"**Rows by {escape_markdown(prepared.recipe.label)} and by cluster**")
        counts = build_contingency_table(prepared.true_labels, run.model.labels_)
        class_count, cluster_count = counts.shape
        figure = plot_contingency_heatmap(counts, prepared.class_names[:class_count], titles[:cluster_count])
        render_chart(figure, "agreement", height=compute_contingency_height(class_count))
    with class_column:
        st.markdown("**Each class and the cluster matched to it**")
        column_config = dict.fromkeys(("Precision", "Recall", "F1"), st.column_config.NumberColumn(format="%.3f"))
        st.dataframe(build_class_frame(run, titles), column_config=column_config, row_height=ROW_HEIGHT)
        st.caption(
            "Precision is the share of the cluster's rows that are in the class, recall the share of the class that "
            "the cluster holds, and F1 balances the two."
        )


def _select_column(name: str) -> None:
    update_choices(profiled_column=name)
