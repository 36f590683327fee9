"""The sidebar: the dataset, the projection, and the algorithm with its parameters."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.components.controlled_widget import render_controlled_widget
from pages.components.method_controls import CURRENT_METHOD_EDITOR, render_algorithm_select, render_parameter_inputs
from pages.state import actions
from pages.state.results import get_current_prepared, get_current_run
from pages.state.session import get_choices, report_error, update_choices
from twk.analysis.projection import PROJECTION_LABELS
from twk.errors import InputError
from twk.samples.gallery import GALLERY
from twk.tables import PreparedData

SPHERE_FEATURE_COUNT = 3
PAGES_WITH_3D = ("Steps", "Compare")
# On a narrower screen the sidebar holds the navigation, so it is not empty.
HIDDEN_SIDEBAR_STYLE = """<style>@media (width > 768px) {
  [data-testid=stSidebar], [data-testid=stExpandSidebarButton] { display: none; }
}</style>"""


def render_sidebar(page_title: str) -> None:
    """Render the controls that apply to the page called `page_title`."""
    if page_title == "Paper":
        st.html(HIDDEN_SIDEBAR_STYLE)  # Streamlit keeps the previous page's sidebar until this run ends.
        return
    has_method_controls = page_title != "Compare"  # That page has them above each panel.
    prepared = None
    run = None
    try:
        prepared = get_current_prepared()
        if has_method_controls:
            run = get_current_run()
    except InputError as error:
        report_error(error)

    method = get_choices().method
    with st.sidebar:
        _render_data_select()
        if prepared is not None and len(prepared.feature_names) > 2:
            _render_projection_controls(prepared, allow_3d=page_title in PAGES_WITH_3D)
        if has_method_controls:
            matching_run = run if run and run.method == method else None
            render_algorithm_select(method, "sidebar", CURRENT_METHOD_EDITOR)
            render_parameter_inputs(method, "sidebar", CURRENT_METHOD_EDITOR, matching_run)


def _render_data_select() -> None:
    choices = get_choices()
    sample = choices.sample
    user_table = None
    if sample is None:
        user_table = choices.table
    elif choices.stashed_dataset:
        user_table = choices.stashed_dataset.table

    user_option = f"Your file: {user_table.name}" if user_table else ""
    titles = {user_option: user_option} if user_table else {}
    titles |= {entry.name: entry.title for entry in (*GALLERY.values(), sample) if entry}
    if sample and sample.generator_params and sample.name not in GALLERY:
        titles[sample.name] += " (generated)"

    def select_data(option: str) -> None:
        if option != user_option:
            actions.open_sample(option)
        elif dataset := get_choices().stashed_dataset:
            actions.open_table(dataset.table)

    render_controlled_widget(
        st.selectbox,
        "Data",
        sample.name if sample else user_option,
        "sidebar-data",
        select_data,
        options=list(titles),
        format_func=titles.get,
        help="The table to cluster. Upload your own on the Data page.",
    )


def _render_projection_controls(prepared: PreparedData, allow_3d: bool) -> None:
    feature_names = prepared.feature_names
    is_geographic = prepared.preprocessor.sphere is not None and len(feature_names) == SPHERE_FEATURE_COUNT
    labels = dict(PROJECTION_LABELS) | ({"pca": "Map"} if is_geographic else {})
    projection = get_choices().projection
    kinds = [kind for kind in PROJECTION_LABELS if allow_3d or kind != "3d"]
    render_controlled_widget(
        st.selectbox,
        "View",
        projection.kind if projection.kind in kinds else kinds[0],
        "sidebar-view",
        lambda kind: _update_projection(kind=kind),
        options=kinds,
        format_func=labels.get,
        help=f"How {len(feature_names)} columns become a picture; the clustering always uses them all. PCA keeps the "
        "widest spread, Separate the clusters shows how they differ, Neighbour embedding keeps similar rows "
        "together, and 3-D turns as you drag.",
    )
    if projection.kind == "pair":
        for axis, label in enumerate(("Across", "Up")):
            render_controlled_widget(
                st.selectbox,
                label,
                min(projection.columns[axis], len(feature_names) - 1),
                f"sidebar-axis-{axis}",
                partial(_set_axis_column, axis),
                options=range(len(feature_names)),
                format_func=feature_names.__getitem__,
                help=f"The column on the {'xy'[axis]} axis.",
            )


def _update_projection(**changes: Any) -> None:
    update_choices(projection=replace(get_choices().projection, **changes))


def _set_axis_column(axis: int, column_index: int) -> None:
    columns = list(get_choices().projection.columns)
    columns[axis] = column_index
    _update_projection(columns=tuple(columns))
