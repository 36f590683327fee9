"""The Export and Label new rows tabs."""

from functools import partial

import streamlit as st

from pages.components.downloads import render_download_button, render_table_downloads
from pages.components.predictions import render_predictions
from pages.components.text import escape_markdown, show_error
from pages.components.uploads import read_upload, render_dialect_controls, render_uploader
from pages.state import actions, saved_models
from pages.state.cache import SessionCache
from pages.state.cluster_names import get_export_names
from pages.state.results import get_current_view
from pages.state.session import UploadSlot, get_choices
from twk.analysis.applied_model import AppliedRun
from twk.analysis.repeat import (
    MODEL_SUFFIX,
    build_output_name,
    format_cluster_command,
    format_python_snippet,
    saved_model,
)
from twk.analysis.run import Run
from twk.errors import InputError
from twk.figures.report import render_report_html
from twk.tables.saved import SavedModel, to_json

_MODEL_CACHE = SessionCache[SavedModel]()


def render_export_tab(run: Run) -> None:
    """Render the downloads of the rows, the model and the report, and the code that reproduces `run`."""
    table = run.prepared.table
    names = get_export_names(run)
    view = get_current_view(run.prepared)
    rows_column, model_column, report_column = st.columns([5, 3, 3], border=True)
    with rows_column:
        name_column = "`cluster_name`, " if names else ""
        new_columns = f"`cluster`, `region`, {name_column}`confidence`, `second_cluster` and `region_reason`"
        st.markdown(f"**Rows**  \nEvery row in its order and as it was typed, with {new_columns}.")
        render_table_downloads(table, partial(run.get_labels, names), "export")
    with model_column:
        st.markdown("**Model**  \nLabels next month's file, and brings these settings back.")
        render_download_button(
            "Model",
            lambda: to_json(saved_model(run, names)),
            build_output_name(table, MODEL_SUFFIX),
            "model",
            help="One JSON file with the preparation, the clusters and their names. `twk predict` takes it too.",
        )
    with report_column:
        st.markdown("**Report**  \nOne page that opens offline, with the step-through in it.")
        render_download_button(
            "Report",
            lambda: render_report_html(run, names, view),
            build_output_name(table, "report.html"),
            "report",
            help="It shows where the rows lie and sums up their columns, but lists none of them.",
        )

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**Repeat this result** in the directory that holds {escape_markdown(table.name)}", width="content"
        )
        if get_choices().sample:
            render_download_button(
                "Get the file",
                lambda: table.to_frame().to_csv(index=False),
                table.name,
                "input",
                help="The example's rows, without clusters.",
            )
    if isinstance(run, AppliedRun):
        st.caption("These labels come from a saved model. Download it above, into the same directory.")
    st.code(format_cluster_command(run, names), "bash", wrap_lines=True)
    st.code(format_python_snippet(run, names), "python", wrap_lines=True)


def render_new_rows_tab(run: Run) -> None:
    """Render an uploader, and label its table with the open model or else with `run`."""
    input_column, result_column = st.columns([9, 11], gap="medium")
    with input_column:
        render_uploader(
            "A table with the same columns, or a saved model",
            "new-rows",
            on_table=partial(actions.set_upload, UploadSlot.NEW_ROWS),
            on_model=partial(saved_models.submit_model_upload, slot=UploadSlot.NEW_ROWS),
            help="Columns are matched by name and prepared as before. "
            "To label with a model saved earlier, upload it too.",
        )
        model = _render_model_source(run)
        upload = get_choices().uploads.get(UploadSlot.NEW_ROWS)
        if upload is None:
            return
        if upload.needs_read:
            upload = read_upload(upload)
            actions.set_upload(UploadSlot.NEW_ROWS, upload)
        render_dialect_controls(UploadSlot.NEW_ROWS, "new-rows")
    with result_column:
        if upload.table is None or upload.error_message:
            show_error(upload.error_message)
            return
        try:
            render_predictions(model, upload.table, "labelled")
        except InputError as error:
            show_error(error)


def _render_model_source(run: Run) -> SavedModel:
    """Show which model labels the new rows, and return it."""
    if open_model := saved_models.get_open_model(UploadSlot.NEW_ROWS):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"Labelling with **{escape_markdown(open_model.name)}**", width="stretch")
            help_text = "Label with the clusters on this page."
            st.button(
                "Close", size="small", help=help_text, on_click=saved_models.close_model, args=[UploadSlot.NEW_ROWS]
            )
        return open_model.model
    names = get_export_names(run)
    model = _MODEL_CACHE.get_or_compute((run.key, names), lambda: saved_model(run, names))
    st.markdown(f"Labelling with the clusters of **{escape_markdown(run.prepared.table.name)}**")
    return model
