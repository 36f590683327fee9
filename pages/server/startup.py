"""Server start-up: background imports and compilation, opening the browser, and the script's arguments."""

import asyncio
import gc
import os
import signal
import sys
import webbrowser
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from importlib import import_module
from pathlib import Path
from threading import Thread

import streamlit as st

from pages.server.streamlit_internals import serialize_browser_events
from pages.server.workspaces import sweep_periodically
from twk.launcher import STOP_AT_EOF_VARIABLE
lazy from twk.analysis.precompile import start_precompiler_if_cold

WILDCARD_ADDRESSES = ("0.0.0.0", "::")

_preload: Future[None] = Future()


def create_lifespan(
    module_names: Sequence[str], precompile: Callable[[], None]
) -> Callable[[object], AbstractAsyncContextManager[None]]:
    """Create the ASGI lifespan handler, which warms up the app while the browser loads, and frees workspaces.

    Parameters
    ----------
    module_names : sequence of str
        Modules to import on a background thread.
    precompile : callable
        Called on that thread after the imports.
    """

    @asynccontextmanager
    async def run_lifespan(_app: object) -> AsyncIterator[None]:
        serialize_browser_events()
        Thread(target=_run_warmup, args=[module_names, precompile], daemon=True).start()
        if not st.get_option("server.headless"):
            Thread(target=webbrowser.open, args=[_build_local_url()], daemon=True).start()
        if STOP_AT_EOF_VARIABLE in os.environ:
            Thread(target=_stop_at_eof, daemon=True).start()
        sweep_task = asyncio.create_task(sweep_periodically())
        yield
        sweep_task.cancel()

    return run_lifespan


def wait_for_imports() -> None:
    """Block until the background imports finish.

    Two threads that import the same packages concurrently can each see a partially initialized module.
    """
    if _preload.running():
        with st.spinner("Starting…"):
            _preload.result()


def get_startup_file() -> Path | None:
    """Return the path given as `twk FILE`, if any. It comes from the command line, never from a client."""
    return Path(sys.argv[2]) if sys.argv[1:2] == ["--open"] else None


def get_base_path() -> str:
    """Return the path prefix of every URL: "" or, for example, "/twk"."""
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def _build_local_url() -> str:
    host = st.get_option("server.address")
    if host in WILDCARD_ADDRESSES:
        host = "localhost"
    elif ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{st.get_option('server.port')}{get_base_path()}/"


def _stop_at_eof() -> None:
    os.read(0, 1)  # The parent never writes, so this returns at EOF, however the parent terminates.
    signal.raise_signal(signal.SIGTERM)


def _run_warmup(module_names: Sequence[str], precompile: Callable[[], None]) -> None:
    _preload.set_running_or_notify_cancel()
    gc.disable()  # Imports create too little garbage to justify collections.
    try:
        start_precompiler_if_cold()
        for module_name in module_names:
            import_module(module_name)
        gc.freeze()  # Later collections need not traverse these modules.
    finally:
        gc.enable()
        _preload.set_result(None)
    precompile()
