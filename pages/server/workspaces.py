"""The registry that keeps each tab's workspace beyond its Streamlit session, addressed by an unguessable token."""

import asyncio
import gc
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from time import monotonic
from typing import Any, NamedTuple, Protocol, Self

from pages.server import streamlit_internals
from pages.server.hosting import get_limits
from twk.errors import InputError

STATE_KEY = "workspace"
"""The key of a session's workspace in `st.session_state`."""
REPORT_KEY = "tab-report"
"""The key of the session's `TabReport`."""
SWEEP_INTERVAL_SECONDS = 1.0
RECONNECT_SECONDS = 30.0
"""How long a disconnected Streamlit session and the cached results are kept. It must be less than Streamlit's
`server.disconnectedSessionTTL`, after which a session can no longer be closed, yet stays in memory."""
MAX_RETAINED_BYTES = 2 * 2**30
MAX_RETAINED_WORKSPACES = 100
"""Disconnected workspaces beyond either limit are freed, oldest first, once `RECONNECT_SECONDS` have passed."""
_TOKEN_BYTES = 32


class TabReport(NamedTuple):
    """What a tab tells a new Streamlit session about itself.

    Attributes
    ----------
    token : str
        The token of its workspace, or "" in a new tab.
    has_work : bool
        Whether that workspace held anything that a link cannot restore.
    search : str
        The query string of its address.
    arrival : {"reload", "navigate", "back_forward"}
        How it came to that address. "reload" includes a reconnection.
    """

    token: str = ""
    has_work: bool = False
    search: str = ""
    arrival: str = "navigate"


class Workspace(Protocol):
    """The operations that the registry needs on a workspace."""

    def copy(self) -> Self:
        """Return a workspace with the same content that changes independently."""

    def count_bytes(self) -> int:
        """Return the size of the data that cannot be recomputed."""

    def clear_caches(self) -> None:
        """Free the data that can be recomputed."""


@dataclass
class _Entry:
    workspace: Any
    session_id: str | None
    disconnect_time: float | None = None


class WorkspaceRegistry:
    """A thread-safe map from token to workspace.

    Parameters
    ----------
    is_connected : callable
        Returns whether the Streamlit session with the given ID has an open connection.
    close_session : callable
        Frees the disconnected Streamlit session with the given ID. Only `sweep` calls it.
    """

    def __init__(self, is_connected: Callable[[str], bool], close_session: Callable[[str], None]) -> None:
        self._is_connected = is_connected
        self._close_session = close_session
        self._entries: dict[str, _Entry] = {}
        self._retired_session_ids: list[str] = []
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, workspace: Workspace, session_id: str) -> str:
        """Register `workspace` and return its token. Raise `InputError` if the server is at its limit."""
        max_workspaces = get_limits().max_workspaces
        token = secrets.token_urlsafe(_TOKEN_BYTES)
        with self._lock:
            if len(self._entries) >= max_workspaces:
                raise InputError(
                    f"This server is full: its limit on open tabs is {max_workspaces:,.0f}. "
                    "Reload this page in a few minutes."
                )
            self._entries[token] = _Entry(workspace, session_id)
        return token

    def claim(self, token: str, session_id: str) -> tuple[str, Any] | None:
        """Assign the workspace of `token` to a session, and return its token and the workspace, or None if unknown.

        A duplicated tab presents the token of a tab that is still connected. It receives a copy, under a new token.
        """
        with self._lock:
            entry = self._entries.get(token)
            if entry is None:
                return None
            if entry.session_id is None or not self._is_connected(entry.session_id):
                self._retire_session(entry)
                self._entries[token] = _Entry(entry.workspace.copy(), session_id)
                return token, self._entries[token].workspace
        workspace = entry.workspace.copy()
        return self.add(workspace, session_id), workspace

    def sweep(self, now: float) -> bool:
        """Free the sessions and workspaces that have expired at the monotonic time `now`. Return whether any had."""
        retention_seconds = get_limits().retention_seconds
        with self._lock:
            disconnected = self._find_disconnected(now)
            expired_tokens = []
            retained_bytes = 0
            for rank, (seconds, token) in enumerate(sorted(disconnected)):
                entry = self._entries[token]
                retained_bytes += entry.workspace.count_bytes()
                is_over_limit = retained_bytes > MAX_RETAINED_BYTES or rank >= MAX_RETAINED_WORKSPACES
                is_expired = seconds >= retention_seconds or (is_over_limit and seconds >= RECONNECT_SECONDS)
                if is_expired or seconds >= RECONNECT_SECONDS:
                    self._retire_session(entry)
                    entry.workspace.clear_caches()
                if is_expired:
                    expired_tokens.append(token)
                    retained_bytes -= entry.workspace.count_bytes()
                    del self._entries[token]
            session_ids = self._retired_session_ids
            self._retired_session_ids = []
        for session_id in session_ids:
            self._close_session(session_id)
        return bool(session_ids or expired_tokens)

    def _find_disconnected(self, now: float) -> list[tuple[float, str]]:
        """Return the seconds since disconnection and the token of each workspace that has no connection."""
        disconnected = []
        for token, entry in self._entries.items():
            if entry.session_id is not None and self._is_connected(entry.session_id):
                entry.disconnect_time = None
                continue
            if entry.disconnect_time is None:
                entry.disconnect_time = now
            disconnected.append((now - entry.disconnect_time, token))
        return disconnected

    def _retire_session(self, entry: _Entry) -> None:
        if entry.session_id is not None:
            self._retired_session_ids.append(entry.session_id)
            entry.session_id = None


REGISTRY = WorkspaceRegistry(streamlit_internals.is_session_connected, streamlit_internals.close_session)


async def sweep_periodically() -> None:
    """Sweep `REGISTRY` until cancelled. It must run on Streamlit's event loop."""
    needs_collection = False
    while True:
        await asyncio.sleep(SWEEP_INTERVAL_SECONDS)
        if needs_collection:  # A closed session is a reference cycle, and an idle server never collects by itself.
            gc.collect()
        needs_collection = REGISTRY.sweep(monotonic())
