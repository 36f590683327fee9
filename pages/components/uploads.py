"""File uploaders, and the controls that override how a file is read."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.typing import UploadedFile

from pages.components.controlled_widget import render_controlled_widget
from pages.server.streamlit_internals import release_uploaded_file
from pages.state import actions, saved_models
from pages.state.session import Upload, UploadSlot, get_choices, get_state, report_error
from twk.errors import InputError
from twk.tables import DELIMITERS, ENCODINGS, SUFFIXES, Dialect, read_table

DATA_TABS_KEY = "data-tab"
MODEL_SUFFIX = "json"
# Hides the list of file types, which would fill the drop zone.
UPLOADER_STYLE = """<style>
[data-testid=stFileUploaderDropzone] { padding: 0.4rem; align-items: center; min-height: 0; height: auto; }
[data-testid=stFileUploaderDropzoneInstructions] > * { display: none; }
[data-testid=stFileUploaderDropzoneInstructions]::after { content: "or drop a file here"; opacity: 0.7; }
</style>"""
DELIMITER_LABELS = {delimiter: name.capitalize() for name, delimiter in DELIMITERS.items()} | {",": "Comma"}
DECIMAL_LABELS = {".": "Point: 1.5", ",": "Comma: 1,5"}

type UploadHandler = Callable[[Upload], None]


def render_uploader(label: str, key: str, on_table: UploadHandler, on_model: UploadHandler, help: str) -> None:
    """Render an uploader that passes each file to `on_table` or `on_model`, by its suffix."""

    def handle_upload(upload: Upload) -> None:
        handler = on_model if upload.name.lower().endswith(f".{MODEL_SUFFIX}") else on_table
        handler(upload)

    render_file_input(label, key, handle_upload, type=[*SUFFIXES, MODEL_SUFFIX], help=help)


def render_file_input(label: str, key: str, on_upload: UploadHandler, **uploader_kwargs: Any) -> None:
    """Render `st.file_uploader`, which passes each file to `on_upload` once, and then resets."""
    instance_key = f"{key}-{get_state().widgets.revisions[key]}"

    def consume_files() -> None:
        value = st.session_state[instance_key]
        for file in value if isinstance(value, list) else [value]:
            if isinstance(file, UploadedFile):  # An outdated page also reports the files that have been released.
                get_state().widgets.revisions[key] += 1
                on_upload(Upload(file.name, file.getvalue()))
                release_uploaded_file(file.file_id)

    st.html(UPLOADER_STYLE)
    st.file_uploader(label, key=instance_key, on_change=consume_files, **uploader_kwargs)


def open_pending_uploads() -> None:
    """Read each upload of the Data page that is new or has new reader settings, and open its table."""
    for slot in (UploadSlot.INCOMING, UploadSlot.DATA):
        upload = get_choices().uploads.get(slot)
        if upload and upload.needs_read:
            _open_upload(slot, upload)


def read_upload(upload: Upload) -> Upload:
    """Read `upload` with a progress bar, and return a copy with the new table or the error message."""
    progress_text = "Reading the file…"
    progress_bar = st.progress(0.0, progress_text)

    def report_progress(fraction: float) -> None:
        progress_bar.progress(fraction, progress_text)

    try:
        table = read_table(upload.source, upload.name, upload.dialect_overrides, report_progress)
        upload = replace(upload, table=table, error_message=None, needs_read=False)
    except InputError as error:
        upload = replace(upload, error_message=str(error), needs_read=False)
    progress_bar.empty()
    return upload


def render_dialect_controls(slot: UploadSlot, key: str) -> None:
    """Render the detected dialect of the upload in `slot` as inputs. Until a read succeeds, all inputs are shown."""
    upload = get_choices().uploads[slot]

    def render_field(widget: Callable[..., Any], field_name: str, label: str, **widget_kwargs: Any) -> None:
        value = getattr(upload.dialect_overrides, field_name)
        if value is None and upload.table:
            value = getattr(upload.table.dialect, field_name)
            if value is None:  # The field does not apply to this file format.
                return
        if "options" in widget_kwargs:
            options = list(widget_kwargs["options"])
            if value and value not in options:
                options.append(value)
            widget_kwargs["options"] = options
        on_change = partial(_set_dialect_override, slot, field_name)
        render_controlled_widget(
            widget, label, value, f"{key}-{field_name}", on_change, placeholder="Guess", **widget_kwargs
        )

    with st.grid(2, min_column_width=150):
        if upload.table and upload.table.sheets:
            render_field(
                st.selectbox, "sheet", "Sheet", help="The sheet that holds the table.", options=upload.table.sheets
            )
        render_field(
            st.selectbox,
            "delimiter",
            "Delimiter",
            help="What stands between the values in a line. For another sign, type it.",
            options=DELIMITERS.values(),
            format_func=lambda delimiter: DELIMITER_LABELS.get(delimiter, delimiter),
            accept_new_options=True,
        )
        render_field(
            st.number_input,
            "header",
            "Header line",
            help="The line that holds the column names, counted from 1. With 0, the first line is data.",
            min_value=0,
            step=1,
        )
        render_field(
            st.selectbox,
            "decimal",
            "Decimal mark",
            help="The sign before the decimals. The other one may then mark thousands.",
            options=DECIMAL_LABELS,
            format_func=DECIMAL_LABELS.get,
        )
        render_field(
            st.selectbox,
            "encoding",
            "Encoding",
            help="Change it when accented or Chinese letters look wrong. For another encoding, type its name.",
            options=ENCODINGS,
            accept_new_options=True,
        )
    if upload.dialect_overrides != Dialect():
        st.button("Guess again", key=f"{key}-again", help="Undo these changes.", on_click=_reset_dialect, args=[slot])


def _open_upload(slot: UploadSlot, upload: Upload) -> None:
    """Read `upload`. On success, open its table; otherwise report the error."""
    previous_table = upload.table
    upload = read_upload(upload)
    if upload.table is None or upload.error_message:
        report_error(f"{upload.error_message} The previous table stays open.")
        actions.select_tab(DATA_TABS_KEY, "File")
        actions.set_upload(slot, upload)
        return
    if previous_table is None:
        actions.open_table(upload.table)
        actions.select_tab(DATA_TABS_KEY, "Model" if saved_models.get_open_model() else "Columns")
    else:
        actions.open_table(previous_table)  # A sample may be open, with this table stashed.
        actions.reopen_table(upload.table)
    actions.set_upload(slot, None)
    actions.set_upload(UploadSlot.DATA, upload)


def _reset_dialect(slot: UploadSlot) -> None:
    if upload := get_choices().uploads.get(slot):
        actions.set_upload(slot, replace(upload, dialect_overrides=Dialect(), needs_read=True))


def _set_dialect_override(slot: UploadSlot, field_name: str, value: Any) -> None:
    upload = get_choices().uploads.get(slot)
    if upload is None:
        return
    try:
        overrides = replace(upload.dialect_overrides, **{field_name: value})
        if field_name == "sheet":  # The other overrides describe the previous sheet.
            overrides = Dialect(sheet=value)
        upload = replace(upload, dialect_overrides=overrides, needs_read=True)
    except InputError as error:
        upload = replace(upload, error_message=str(error))
    actions.set_upload(slot, upload)
