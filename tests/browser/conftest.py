"""Server and browser fixtures. Every test also fails on an external request, a traceback or a script error."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.browser.actions import INJECTED_PATH
from twk.launcher import find_free_address

ROOT = Path(__file__).parents[2]
TIMEOUT_MS = 90_000  # The first script run compiles kernels, possibly under CPU contention.
TWK_COMMAND = (sys.executable, "-c", "import sys, twk.cli; sys.exit(twk.cli.main())")

LOOPBACK_ONLY_FLAGS = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

IDLE_SCRIPT = """async () => {
  const idle = () => document.querySelector("[data-testid=stApp]")?.dataset.testScriptState === "notRunning"
    && document.querySelector(".twk-chart") && !document.querySelector("[data-testid=stSkeleton]")
    && !document.querySelector(".st-key-tab-request")
    && [...document.querySelectorAll(".stBidiComponent")].every(
      (mount) => mount.closest("[class*=st-key-tab-]") || mount.querySelector(".twk-chart"));
  for (let idleCount = 0; idleCount < 4; idleCount = idle() ? idleCount + 1 : 0) {
    await new Promise((resolve) => setTimeout(resolve, 60));
    await Promise.all([...document.querySelectorAll(".twk-chart")].map((chart) => chart.updated));
  }
  return true;
}"""


class Server:
    """A running server process and its log file."""

    def __init__(self, url, log, pid=None):
        self.url = url
        self.log = log
        self.pid = pid

    def get_listening_addresses(self):
        connections = psutil.Process(self.pid).net_connections()
        return {connection.laddr.ip for connection in connections if connection.status == "LISTEN"}


class AppSession:
    """One browser context connected to `server`."""

    def __init__(self, browser, server):
        self.server = server
        self.errors = []
        self.log_offset = len(server.log.read_text())
        self.context = browser.new_context()
        self.context.set_default_timeout(TIMEOUT_MS)
        self.context.on("request", self._check_request)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.errors.append(f"script error: {error.stack or error}"))

    def _check_request(self, request):
        url = urlsplit(request.url)
        if url.hostname not in ("127.0.0.1", None):
            self.errors.append(f"external request: {request.url}")
        elif url.path == INJECTED_PATH:
            self.errors.append(f"request from unescaped text: {request.url}")

    def open_url(self, path="/", dark=False, size=(1366, 768)):
        self.page.set_viewport_size({"width": size[0], "height": size[1]})
        self.page.emulate_media(color_scheme="dark" if dark else "light")
        self.page.goto(self.server.url + path)
        return self.wait_until_idle()

    def wait_until_idle(self):
        """Wait until the script run has finished and all charts are drawn."""
        self.page.wait_for_function(IDLE_SCRIPT)
        self.errors += self.page.get_by_test_id("stException").all_inner_texts()
        return self.page

    def navigate_to(self, title):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
        return self.wait_until_idle()

    def close(self):
        self.errors += self.page.get_by_test_id("stException").all_inner_texts()
        self.context.close()
        log = self.server.log.read_text()[self.log_offset :]
        assert "Traceback" not in log, log
        assert not self.errors


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        try:
            chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=LOOPBACK_ONLY_FLAGS)
        except Error as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"No browser; `playwright install chromium` installs one. {error.message.splitlines()[0]}")
        yield chromium


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """`with serve(*arguments) as server` runs `twk`, or another command, on a free port."""

    @contextmanager
    def run_server(*arguments, command=(*TWK_COMMAND, "--no-browser"), port_flag="--port", cwd=ROOT, env=None):
        port = find_free_port()
        log = tmp_path_factory.mktemp("server") / "log.txt"
        with log.open("w") as output:
            command_line = [*command, *arguments, port_flag, str(port)]
            process = subprocess.Popen(
                command_line, stdout=output, stderr=output, cwd=cwd, env=os.environ | (env or {})
            )
        try:
            wait_until_listening(process, port, log)
            yield Server(f"http://127.0.0.1:{port}", log, process.pid)
        finally:
            process.terminate()
            process.wait()

    return run_server


@pytest.fixture(scope="session")
def server(browser, serve):
    with serve() as running_server:
        yield running_server


@pytest.fixture
def open_session(browser):
    """`open_session(server)` returns a new `AppSession`, which is closed after the test."""
    sessions = []

    def create_session(server):
        sessions.append(AppSession(browser, server))
        return sessions[-1]

    yield create_session
    for session in sessions:
        session.close()


@pytest.fixture
def app(open_session, server):
    return open_session(server)


def find_free_port():
    return find_free_address("127.0.0.1", 0)[1]


def wait_until_listening(process, port, log):
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while not _is_listening(port):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.05)


def _is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
