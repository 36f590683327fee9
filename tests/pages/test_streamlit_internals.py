"""The uses of Streamlit's private API, on a real runtime with no HTTP server."""

import asyncio
import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from threading import Event
from types import SimpleNamespace

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager

from pages.server.streamlit_internals import close_session, serialize_browser_events

TIMEOUT_SECONDS = 30
SCRIPT = """
import weakref
import streamlit as st
import shared_state

def handle_click():
    shared_state.callback_started.set()
    shared_state.callback_released.wait()
    st.session_state["table"].add("clicked")  # Streamlit ends a superseded script run here.

shared_state.table_reference = weakref.ref(st.session_state.setdefault("table", set()))
st.button("Apply", on_click=handle_click)
"""


class Client:
    client_context = None

    def __init__(self):
        self.button_id = None
        self.run_finished = asyncio.Event()

    def write_forward_msg(self, message):
        self.button_id = message.delta.new_element.button.id or self.button_id
        if message.HasField("script_finished"):
            self.run_finished.set()

    async def wait_for_run(self):
        await asyncio.wait_for(self.run_finished.wait(), TIMEOUT_SECONDS)
        self.run_finished.clear()


@pytest.fixture
def shared_state(monkeypatch):
    state = SimpleNamespace(callback_started=Event(), callback_released=Event())
    monkeypatch.setitem(sys.modules, "shared_state", state)
    return state


@pytest.fixture
def connect_session(monkeypatch, tmp_path, shared_state):
    """`async with connect_session() as (client, session_id)` starts a runtime and completes one script run."""
    monkeypatch.setattr(Runtime, "_instance", None)
    monkeypatch.setattr(AppSession, "_handle_rerun_script_request", AppSession._handle_rerun_script_request)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # A script run replaces it.
    (tmp_path / "script.py").write_text(SCRIPT)
    serialize_browser_events()

    @asynccontextmanager
    async def run_session():
        storages = {
            "media_file_storage": MemoryMediaFileStorage("/media"),
            "uploaded_file_manager": MemoryUploadedFileManager("/upload"),
        }
        runtime = Runtime(RuntimeConfig(str(tmp_path / "script.py"), **storages))
        await runtime.start()
        client = Client()
        session_id = runtime.connect_session(client, {})
        try:
            send_event(session_id)
            await client.wait_for_run()
            yield client, session_id
        finally:
            shared_state.callback_released.set()
            runtime.stop()
            await runtime.stopped

    return run_session


def send_event(session_id, button_id=None):
    message = BackMsg()
    message.rerun_script.widget_states.SetInParent()
    if button_id:
        message.rerun_script.widget_states.widgets.add(id=button_id, trigger_value=True)
    Runtime.instance().handle_backmsg(session_id, message)


def run_coroutine(coroutine):
    """Run on another thread, since Playwright keeps an event loop running on this one after a browser test."""
    with ThreadPoolExecutor(1) as executor:
        executor.submit(asyncio.run, coroutine).result()


def test_closed_session_frees_its_state_on_an_idle_server(connect_session, shared_state):
    async def check():
        async with connect_session() as (_, session_id):
            Runtime.instance().disconnect_session(session_id)
            assert shared_state.table_reference() is not None
            close_session(session_id)
            async with asyncio.timeout(TIMEOUT_SECONDS):
                while shared_state.table_reference() is not None:  # The script's thread may still be ending.
                    await asyncio.sleep(0.05)
                    gc.collect()

    run_coroutine(check())


def test_later_event_does_not_abort_a_running_callback(connect_session, shared_state):
    async def check():
        async with connect_session() as (client, session_id):
            send_event(session_id, client.button_id)
            assert await asyncio.to_thread(shared_state.callback_started.wait, TIMEOUT_SECONDS)
            send_event(session_id)
            await asyncio.sleep(0.05)
            shared_state.callback_released.set()
            await client.wait_for_run()
            assert shared_state.table_reference() == {"clicked"}

    run_coroutine(check())
