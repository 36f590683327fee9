"""What surrounds every page: the workspace, the sidebar, undo, notices, the error and the address."""

from functools import partial
from typing import Any

import streamlit as st

from pages.components import tab_storage
from pages.components.sidebar import render_sidebar
from pages.components.text import escape_markdown, show_error
from pages.components.uploads import open_pending_uploads
from pages.server.startup import get_startup_file
from pages.state import saved_models, undo
from pages.state.attachment import attach_workspace
from pages.state.cluster_names import get_lost_names
from pages.state.query_parameters import build_query, restore_from_url
from pages.state.session import UploadSlot, get_choices, get_state, report_error, start_request
from twk.errors import InputError
from twk.tables.schema.table import format_names

HISTORY_BUTTONS = (("undo", -1, "Ctrl+Z"), ("redo", 1, "Ctrl+Shift+Z"))
PAGE_WITHOUT_CHOICES = "Paper"


def render_page(page: Any, hidden_container: Any) -> None:
    """Run `page` in the tab's workspace. `hidden_container` receives the elements that take no space."""
    try:
        attach_workspace(page.title)
    except InputError as error:
        show_error(error)
        return
    start_request(page.title)
    with hidden_container:
        tab_storage.write_token(get_state().token, get_choices().has_private_work, undo.move_in_history)
        history_container = st.container()  # `st.empty` would remove the buttons during each run.
    message_placeholder = st.empty()

    restore_from_url(get_startup_file())
    if not get_state().history.snapshots:
        undo.commit_choices()
    with message_placeholder:
        open_pending_uploads()
    saved_models.restore_model_choices()
    is_new_step = undo.commit_choices()  # The next event can interrupt the page, and must not join this step.
    with history_container:
        _render_history_buttons()
    render_sidebar(page.title)
    try:
        page.run()
    except InputError as error:
        report_error(error)
    undo.commit_choices(amend=is_new_step)

    _render_messages(message_placeholder, page.title)
    with hidden_container:
        tab_storage.write_address({} if page.title == PAGE_WITHOUT_CHOICES else build_query())


def _render_history_buttons() -> None:
    with st.container(key="history", horizontal=True, wrap=False, gap="xxsmall", width="content"):
        for name, offset, shortcut in HISTORY_BUTTONS:
            description = undo.describe_step(offset)
            st.button(
                name.capitalize(),
                key=name,
                icon=f":material/{name}:",
                type="tertiary",
                help=f"{name.capitalize()} the change of {description} ({shortcut})." if description else None,
                disabled=description is None,
                on_click=partial(undo.move_in_history, offset),
            )


def _render_messages(placeholder: Any, page_title: str) -> None:
    state = get_state()
    choices = state.choices
    if state.notice and (state.notice.table_digest, state.notice.method) != (choices.table.digest, choices.method):
        state.notice = None
    open_model = choices.open_models.get(UploadSlot.DATA)
    if page_title == PAGE_WITHOUT_CHOICES or (open_model and open_model.checked_table_digest != choices.table.digest):
        open_model = None
    lost_names = get_lost_names() if page_title == "Results" else ()
    if not (state.request.error_message or state.notice or open_model or lost_names):
        return
    with placeholder.container(gap="xsmall"):
        if state.request.error_message:
            show_error(state.request.error_message)
        if state.notice:
            _render_line("notice", state.notice.text, "Dismiss", _dismiss_notice)
        if open_model:
            _render_model_line(open_model.name, page_title)
        if lost_names:
            text = f"No cluster here matches {format_names(lost_names)}. A name returns when its cluster does."
            st.caption(escape_markdown(text))


def _render_model_line(model_name: str, page_title: str) -> None:
    if not saved_models.is_model_applied():
        text = f"The settings have changed, so this is a new fit and not the result of {model_name}."
        _render_line("model", text, "Apply the model", saved_models.apply_model)
    elif page_title == "Tuning" and get_choices().dataset.saved_model:
        text = f"This page refits with the settings of {model_name}. The other pages show the model's own labels."
        _render_line("model", text, "Close the model", saved_models.close_model)
    else:
        text = f"These are the labels of {model_name}. Changing a setting starts a new fit."
        _render_line("model", text, "Close the model", saved_models.close_model)


def _render_line(key: str, text: str, button_label: str, on_click: Any) -> None:
    with st.container(key=f"line-{key}", horizontal=True, vertical_alignment="center"):
        st.markdown(escape_markdown(text), width="stretch")
        st.button(button_label, key=f"{key}-action", size="small", on_click=on_click)


def _dismiss_notice() -> None:
    get_state().notice = None
