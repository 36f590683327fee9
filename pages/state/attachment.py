"""Give a new Streamlit session the workspace of its tab."""

from urllib.parse import parse_qsl

import streamlit as st

from pages.server.streamlit_internals import get_session_id
from pages.server.workspaces import REGISTRY, REPORT_KEY, STATE_KEY, TabReport
from pages.state.session import SessionState, create_state
from pages.state.transient import Link

LOST_WORKSPACE_NOTICE = (
    "This tab's earlier work is no longer on the server, which was restarted or freed it while the tab was "
    "disconnected. Upload your table again on the Data page."
)


def attach_workspace(page_title: str) -> None:
    """Attach the workspace that the tab's report names, or a new one. Raise `InputError` if the server is full."""
    if STATE_KEY in st.session_state:
        return
    report: TabReport = st.session_state[REPORT_KEY]
    state: SessionState
    if claimed := REGISTRY.claim(report.token, get_session_id()):
        token, state = claimed
        # An address from the browser's history is stale, and must not displace an upload.
        is_stale = report.arrival == "back_forward" and state.choices.sample is None
        state.is_url_restored &= report.arrival == "reload" or is_stale
    else:
        state = create_state()
        token = REGISTRY.add(state, get_session_id())
        state.pending.notice_text = LOST_WORKSPACE_NOTICE if report.has_work else None
    state.token = token
    state.initial_link = Link(page_title, frozendict(parse_qsl(report.search.removeprefix("?"))))
    st.session_state[STATE_KEY] = state
