"""The Data page's uploader and its File tab."""

from functools import partial

import streamlit as st

from pages.components.text import escape_markdown
from pages.components.uploads import DATA_TABS_KEY, render_dialect_controls, render_uploader
from pages.state import actions, saved_models
from pages.state.session import Upload, UploadSlot, get_choices
from twk.tables import MAX_BYTES


def render_data_uploader() -> None:
    """Render the uploader. `open_pending_uploads` reads its table, on whichever page is open by then."""
    render_uploader(
        "Your own table: CSV, text, Excel or Parquet",
        "upload",
        on_table=partial(actions.set_upload, UploadSlot.INCOMING),
        on_model=_handle_model_upload,
        help=f"Up to {_format_upload_limit()}, also gzipped. It goes only to the computer that runs this app. "
        "A saved model (.json) opens here too.",
    )


def render_file_tab() -> None:
    """Render the reader settings of the uploaded table, and of a later upload that could not be read."""
    uploads = _get_uploads()
    if not uploads:
        st.caption("Upload a table, and the guesses about how it is written show here, open to change.")
    for slot, upload in uploads.items():
        outcome = "could not be read" if upload.error_message else "is read"
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(f"{escape_markdown(upload.name)} {outcome} like this:", width="stretch")
            if slot is UploadSlot.INCOMING:
                discard = partial(actions.set_upload, slot, None)
                st.button("Discard", size="small", help="Forget this file.", on_click=discard)
        render_dialect_controls(slot, f"reading-{slot.name.lower()}")
        if upload.error_message:
            st.caption(escape_markdown(upload.error_message))
        elif upload.table and not str(upload.table.dialect):
            st.caption("This format states its own columns and types, so there is nothing to guess.")


def _handle_model_upload(upload: Upload) -> None:
    saved_models.submit_model_upload(upload)
    actions.select_tab(DATA_TABS_KEY, "Model")


def _get_uploads() -> dict[UploadSlot, Upload]:
    """Return the uploads of the Data page, newest first."""
    uploads = get_choices().uploads
    return {slot: uploads[slot] for slot in (UploadSlot.INCOMING, UploadSlot.DATA) if slot in uploads}


def _format_upload_limit() -> str:
    megabytes = min(MAX_BYTES / 2**20, st.get_option("server.maxUploadSize"))
    return f"{megabytes / 2**10:g} GB" if megabytes >= 2**10 else f"{megabytes:g} MB"
