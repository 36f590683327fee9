"""The browser tab's own state: the token of its workspace, in `sessionStorage`, and its address.

The server imports this module before it starts listening, so it must not import `pages.state`, which is slow to load.
"""

import secrets
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from pages.components.chart import dispatch_event
from pages.server.workspaces import REPORT_KEY, STATE_KEY, TabReport
from twk.figures.scripts import read_frontend_file

_REQUEST_KEY = "tab-request"
_TOKEN_KEY = "tab-token"


def request_tab_report() -> bool:
    """Return whether the session has a workspace or the tab's report. If not, ask for it; the answer causes a rerun."""
    if STATE_KEY in st.session_state or REPORT_KEY in st.session_state:
        return True
    if not st.context.url:  # The client is not a browser, so it has no storage and would never answer.
        st.session_state[REPORT_KEY] = TabReport(search=urlencode(st.query_params.to_dict()))
        return True

    def store_report() -> None:
        if isinstance(report := st.session_state[_REQUEST_KEY].get("report"), dict):
            st.session_state[REPORT_KEY] = TabReport(
                token=str(report.get("token")),
                has_work=report.get("hasWork") is True,
                search=str(report.get("search")),
                arrival=str(report.get("arrival")),
            )

    _register_component()(key=_REQUEST_KEY, data={"request": secrets.token_hex()}, on_report_change=store_report)
    return False


def write_token(token: str, has_work: bool, on_history_key: Callable[[int], None]) -> None:
    """Store `token` in the tab, and whether the loss of its workspace would call for a notice.

    `on_history_key` receives -1 for each Ctrl+Z, and 1 for each Ctrl+Shift+Z.
    """

    def handle_history_key(offset: Any) -> None:
        if offset in (-1, 1):
            on_history_key(int(offset))

    data = {"token": token, "hasWork": has_work}
    on_history_change = partial(dispatch_event, _TOKEN_KEY, "history", handle_history_key)
    _register_component()(key=_TOKEN_KEY, data=data, on_history_change=on_history_change)


def write_address(query: Mapping[str, str]) -> None:
    """Replace the query string of the tab's address. The tab adds the player's step."""
    # The nonce makes the browser write again after Back or Forward, which restore an earlier address.
    _register_component()(key="tab-address", data={"query": dict(query), "nonce": secrets.token_hex()})


@cache
def _register_component() -> Callable[..., Any]:
    return st.components.v2.component("tab", js=read_frontend_file("host/tab.js"), isolate_styles=False)
