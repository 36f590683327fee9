"""A server process, a browser tab, and a timer that runs inside the page."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, ViewportSize

TIMEOUT_SECONDS = 180
VIEWPORT: ViewportSize = {"width": 1366, "height": 768}

# Times from the last pointer release or key press to the end of the first frame in which `probe` is newly true.
START_TIMER_SCRIPT = """(probe) => {
  const read = new Function(`return ${probe}`), before = read(), controller = new AbortController();
  let start;
  for (const type of ["pointerup", "keydown"]) {
    addEventListener(type, (event) => (start = event.timeStamp), { capture: true, signal: controller.signal });
  }
  window.elapsedMilliseconds = null;
  const stop = () => (controller.abort(), (window.elapsedMilliseconds = performance.now() - start));
  const poll = () => (start && read() && read() !== before ? setTimeout(stop) : requestAnimationFrame(poll));
  poll();
}"""
IDLE_SCRIPT = """async () => {
  const idle = () => document.querySelector("[data-testid=stApp]")?.dataset.testScriptState === "notRunning"
    && document.querySelector(".js-plotly-plot");
  for (let idleCount = 0; idleCount < 3; idleCount = idle() ? idleCount + 1 : 0) {
    await new Promise((resolve) => setTimeout(resolve, 60));
    await Promise.all([...document.querySelectorAll(".twk-chart")].map((chart) => chart.updated));
  }
  return true;
}"""


@contextmanager
def run_server(*command: str, port: int = 0, **environment: str) -> Iterator[str]:
    """Run `command` with `port`, or a free one for 0, as its last argument. Yield the URL as soon as it listens."""
    with socket.create_server(("127.0.0.1", port)) as free:
        port = free.getsockname()[1]
    root, variables = Path(__file__).parents[1], os.environ | environment
    server = subprocess.Popen([*command, str(port)], stdout=subprocess.DEVNULL, cwd=root, env=variables)
    try:
        while not _is_listening(port):
            if server.poll() is not None:
                raise RuntimeError(f"{command} ended before it listened.")
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def open_tab(browser: Browser) -> closing[Page]:
    """With a profile of its own, so nothing is cached."""
    page = browser.new_page(viewport=VIEWPORT)
    page.set_default_timeout(1000 * TIMEOUT_SECONDS)
    return closing(page)


def wait_until_idle(page: Page) -> None:
    page.wait_for_function(IDLE_SCRIPT)


def time_action(page: Page, action: Callable[[], object], probe: str) -> float:
    """From the user's action until the script expression `probe` has a new true value and that frame is drawn."""
    page.evaluate(START_TIMER_SCRIPT, probe)
    action()
    return float(page.wait_for_function("window.elapsedMilliseconds", polling=100).json_value())


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
