"""The only module that uses Streamlit's private API. Check it after every Streamlit upgrade."""

import asyncio
from collections.abc import Callable
from weakref import WeakKeyDictionary

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_requests import ScriptRequestType
from streamlit.runtime.scriptrunner_utils.script_run_context import SCRIPT_RUN_CONTEXT_ATTR_NAME
from streamlit.runtime.state import SessionState

EVENT_POLL_INTERVAL_SECONDS = 0.002


def release_uploaded_file(file_id: str) -> None:
    """Free Streamlit's copy of an uploaded file, which it would otherwise hold until the session ends."""
    context = get_script_run_ctx()
    if context is not None and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def get_session_id() -> str:
    """Return the ID of the session whose script runs on this thread, or "" outside a script run."""
    context = get_script_run_ctx(suppress_warning=True)
    return context.session_id if context else ""


def is_session_connected(session_id: str) -> bool:
    """Return whether the session has an open WebSocket."""
    return Runtime.exists() and Runtime.instance().is_active_session(session_id)


def close_session(session_id: str) -> None:
    """Free a session with its widgets, uploads and downloads. Call this only on the event loop."""
    runtime = Runtime.instance()
    session_info = runtime._session_mgr.get_session_info(session_id)
    runtime.close_session(session_id)
    if session_info is not None:
        # A variable of Streamlit's message loop refers to the last session that it served, until another connects.
        session_info.session._session_state = SessionState()


def create_superseded_check() -> Callable[[], bool]:
    """Return a thread-safe predicate: whether this thread's script run has been asked to stop or to rerun."""
    context = get_script_run_ctx(suppress_warning=True)
    requests = context.script_requests if context else None
    return lambda: requests is not None and requests._state is not ScriptRequestType.CONTINUE


def skip_component_discovery() -> None:
    """Keep a new runtime from reading every installed package's metadata in search of components. The app uses none."""
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]


def serialize_browser_events() -> None:
    """Make each browser event wait until the widget callbacks of the session's previous event have returned.

    Streamlit stops the running script at once. A click whose callback has not started is then lost, and a running
    callback is aborted halfway. Turning off `runner.fastReruns` prevents only the former.
    """
    last_tasks: WeakKeyDictionary[AppSession, asyncio.Task[None]] = WeakKeyDictionary()

    async def request_rerun(
        session: AppSession, event: ClientState | None, previous: asyncio.Task[None] | None
    ) -> None:
        if previous is not None:
            await asyncio.wait([previous])
        while not _is_interruptible(session):
            await asyncio.sleep(EVENT_POLL_INTERVAL_SECONDS)
        if is_session_connected(session.id):
            session.request_rerun(event)

    def enqueue_event(self: AppSession, client_state: ClientState | None = None) -> None:
        last_tasks[self] = asyncio.create_task(request_rerun(self, client_state, last_tasks.get(self)))

    AppSession._handle_rerun_script_request = enqueue_event  # type: ignore[method-assign]


def _is_interruptible(session: AppSession) -> bool:
    """Return whether no script runs, or its body does: after the callbacks, and before the cleanup of widget state."""
    runner = session._scriptrunner
    if runner is None:
        return True
    context = getattr(runner._script_thread, SCRIPT_RUN_CONTEXT_ATTR_NAME, None)
    return runner._execing and context is not None and context.has_script_started
