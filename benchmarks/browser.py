"""The app's speed in Chromium at 1366 x 768: `python -m benchmarks.browser [zoom] [tuning] [start] [upload]`."""

import shutil
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
from playwright.sync_api import Browser, Page, sync_playwright
from pyarrow import csv

from benchmarks.browser_driver import TIMEOUT_SECONDS, VIEWPORT, open_tab, run_server, time_action, wait_until_idle
from benchmarks.browser_zoom import measure_zoom
from benchmarks.reporting import print_table
from benchmarks.table_datasets import generate_customers
from benchmarks.timing import TWK_COMMAND
from twk.launcher import LOOPBACK_ADDRESS, find_free_address
from twk.samples.blobs import TOUCHING, generate_blobs

Row = tuple[str, ...]

TWK = (*TWK_COMMAND, "--no-browser", "--port")
BASELINE = (
    *(sys.executable, "-m", "streamlit", "run", "benchmarks/browser_baseline.py"),
    *("--server.headless=true", "--logger.hideWelcomeMessage=true", "--logger.level=error"),
    *("--runner.postScriptGC=false", "--server.port"),
)
DATASETS = {"blobs": "1,000", "million": "1M"}
STARTUP_COUNT = 3
BROWSER_STARTUP_MILLISECONDS = 2_000
"""The browser is already running when the command is timed."""
UPLOAD_ROW_COUNT = 1_000_000
WARMUP_ROW_COUNT = 100_000
SLIDER_FRACTIONS = (0.2, 0.6, 0.3, 0.7, 0.4, 0.8, 0.5)
"""Along a slider."""
MAIN_CHARTS = {
    "Steps": ".st-key-steps .twk-player[data-step]",
    "Tuning": ".twk-tuner[data-clustered]",
    "Compare": ".st-key-compare .twk-player[data-step]",
    "Results": ".st-key-results-map .twk-rowmap[data-drawn]",
    "Data": ".st-key-data-map .twk-rowmap[data-drawn]",
}
UPLOAD_DRAWN = "document.querySelector('.st-key-data-map .twk-rowmap-caption')?.textContent.includes('raster')"
CLUSTERED = "document.querySelector('.twk-tuner').dataset.clustered"

# Moves the slider one stop in every frame for two seconds, and counts the frames that show another threshold.
DRAG_SCRIPT = """async (slider) => {
  let [frames, direction, seen] = [0, 1, null];
  const start = performance.now(), { dataset } = slider.closest(".twk-tuner");
  while (performance.now() - start < 2000) {
    direction = slider.value === slider.max ? -1 : slider.value === "0" ? 1 : direction;
    slider.valueAsNumber += direction;
    slider.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
    frames += dataset.clustered !== seen;
    seen = dataset.clustered;
  }
  return (1000 * frames) / (performance.now() - start);
}"""
TILE_POSITION_SCRIPT = """(plot, column) => {
  const { xaxis, yaxis } = plot._fullLayout, { left, top } = plot.getBoundingClientRect();
  return [left + xaxis._offset + xaxis.l2p(column), top + yaxis._offset + yaxis.l2p(2 + (column % 2) * 2)];
}"""


def build_presence_probe(selector: str) -> str:
    return f"Boolean(document.querySelector({selector!r}))"


def time_page_switch(page: Page, title: str, selector: str) -> float:
    duration = time_action(
        page, page.get_by_test_id("stTopNavLink").filter(has_text=title).click, build_presence_probe(selector)
    )
    wait_until_idle(page)
    return duration


def time_slider(page: Page, selector: str, probe: str) -> float:
    """A click on the track, so that the threshold is new at the release and no drag has drawn it already."""
    box, times = page.locator(selector).first.bounding_box(), []
    assert box is not None
    for fraction in SLIDER_FRACTIONS:
        click = partial(page.mouse.click, box["x"] + fraction * box["width"], box["y"] + box["height"] / 2)
        times.append(time_action(page, click, probe))
        wait_until_idle(page)
    return median(times)


def time_stock_slider(browser: Browser) -> dict[str, float]:
    times = {}
    with run_server(*BASELINE) as url, open_tab(browser) as page:
        for name in DATASETS:
            page.goto(f"{url}/?data={name}")
            wait_until_idle(page)
            drawn = (
                "(plot => plot?.querySelector('.point') && plot.layout.meta)(document.querySelector('.js-plotly-plot'))"
            )
            times[name] = time_slider(page, "[data-testid=stSlider] > :last-child", drawn)
    return times


def measure_tuning(browser: Browser) -> Iterator[Row]:
    stock = time_stock_slider(browser)
    with run_server(*TWK) as url:
        for name, rows in DATASETS.items():
            with open_tab(browser) as page:
                page.goto(f"{url}/steps?data={name}")
                wait_until_idle(page)
                for action, *figures in _measure_tuning_actions(page, stock[name]):
                    yield action, rows, *figures


def _measure_tuning_actions(page: Page, stock: float) -> Iterator[Row]:
    def format_row(action: str, duration: float, against_stock: bool = True) -> Row:
        ratio = (f"{stock:.0f} ms", f"{stock / duration:.1f}x") if against_stock else ("", "")
        return action, f"{duration:,.0f} ms", *ratio

    now = "document.querySelector('.twk-player').dataset.step"
    n_moves = int(page.get_by_role("slider", name="Step").get_attribute("max") or 0)
    keys = ["ArrowRight"] * n_moves + ["ArrowLeft"] * n_moves
    steps = [time_action(page, partial(page.keyboard.press, key), now) for key in keys]
    yield format_row("one step back or forward, median", median(steps))
    yield format_row("one step back or forward, slowest", max(steps), against_stock=False)

    duration = time_page_switch(page, "Tuning", ".st-key-stability .hm image")
    yield format_row("the heatmap, from the click that opens Tuning", duration, against_stock=False)

    slider = page.locator(".twk-slider input").first
    slider.hover()
    page.mouse.down()
    rate = slider.evaluate(DRAG_SCRIPT)
    page.mouse.up()
    slider.press("Home")  # The drag ends on any stop, and a click on that one would change nothing.
    wait_until_idle(page)
    yield "dragging the threshold", f"{rate:.0f} frames/s", "none until release", ""
    yield format_row("release to new clusters drawn", time_slider(page, ".twk-slider input", CLUSTERED))

    clicks = []
    for column in range(5):
        tile = page.locator(".st-key-stability .js-plotly-plot").evaluate(TILE_POSITION_SCRIPT, column)
        page.mouse.move(*tile)
        page.wait_for_timeout(100)  # Plotly takes a click only on what it has hovered.
        clicks.append(time_action(page, partial(page.mouse.click, *tile), CLUSTERED))
        wait_until_idle(page)
    yield format_row("a heatmap click to a new grid drawn", median(clicks))


def measure_startup(browser: Browser) -> Iterator[Row]:
    """Start the app with empty caches, then with compiled kernels, and then with the browser's cache as well."""
    port = find_free_address(LOOPBACK_ADDRESS, 0)[1]  # The browser's cache is keyed on it.
    with TemporaryDirectory() as directory:

        def time_startup(profile_name: str) -> float:
            with browser.browser_type.launch_persistent_context(
                Path(directory) / profile_name, executable_path=shutil.which("chromium"), viewport=VIEWPORT
            ) as context:
                return _time_startup(context.pages[0], port, f"{directory}/kernels")

        yield "the very first time, compiling", f"{time_startup('returning'):.2f} s"
        new_durations = [time_startup(f"new-{index}") for index in range(STARTUP_COUNT)]
        yield f"in a new browser profile, median of {STARTUP_COUNT}", f"{median(new_durations):.2f} s"
        durations = [time_startup("returning") for _ in range(STARTUP_COUNT)]
        yield f"in a browser that has opened it before, median of {STARTUP_COUNT}", f"{median(durations):.2f} s"


def _time_startup(page: Page, port: int, cache_directory: str) -> float:
    """Bytecode is cached whatever the caller's environment says, as in an installed package."""
    page.set_default_timeout(1000 * TIMEOUT_SECONDS)
    page.wait_for_timeout(BROWSER_STARTUP_MILLISECONDS)
    start_time = time.perf_counter()
    with run_server(*TWK, port=port, NUMBA_CACHE_DIR=cache_directory, PYTHONDONTWRITEBYTECODE="") as url:
        page.goto(url, wait_until="commit")
        page.wait_for_function(build_presence_probe(MAIN_CHARTS["Data"]))
        duration = time.perf_counter() - start_time
        wait_until_idle(page)
    return duration


def measure_upload(browser: Browser) -> Iterator[Row]:
    """Upload each table to a new server and visit each page. A first pass on fewer rows compiles the kernels."""
    with TemporaryDirectory() as directory:
        path = Path(directory) / "table.csv"
        for row_count in (WARMUP_ROW_COUNT, UPLOAD_ROW_COUNT):
            for title, frame in _generate_upload_tables(row_count):
                csv.write_csv(pa.Table.from_pandas(frame), path)
                with run_server(*TWK) as url, open_tab(browser) as page:
                    page.goto(url)
                    wait_until_idle(page)
                    rows = [(action, title, f"{duration:.2f} s") for action, duration in _time_upload(page, path)]
                if row_count == UPLOAD_ROW_COUNT:
                    yield from rows


def _generate_upload_tables(row_count: int) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "mixed", generate_customers(row_count, 5, 0)[0]
    yield "numeric", pd.DataFrame(generate_blobs(row_count, 15, 10, TOUCHING)[0].round(4)).add_prefix("x")


def _time_upload(page: Page, path: Path) -> Iterator[tuple[str, float]]:
    start_time = time.perf_counter()
    page.locator("input[type=file]").set_input_files(path)
    page.wait_for_function(UPLOAD_DRAWN)
    yield "upload to first chart", time.perf_counter() - start_time
    wait_until_idle(page)
    for title, selector in MAIN_CHARTS.items():
        yield f"first switch to {title}", time_page_switch(page, title, selector) / 1000


def main() -> None:
    tables = {
        "zoom": ("Zooming the map", ("Action", "Rows", "Time"), measure_zoom),
        "tuning": ("Tuning and stepping", ("Action", "Rows", "twk", "Stock slider and chart", "Ratio"), measure_tuning),
        "start": ("From the command to the first chart", ("Start", "Time"), measure_startup),
        "upload": ("A CSV file of 1M x 10, and each page's main chart", ("Action", "Columns", "Time"), measure_upload),
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for title, columns, measure in (tables[name] for name in sys.argv[1:] or tables):
            print_table(title, columns, measure(browser))


if __name__ == "__main__":
    main()
