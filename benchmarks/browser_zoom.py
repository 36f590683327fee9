"""The time from a zoom, a hover or a click on the map to its result, at 1M and 10M rows."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pyarrow as pa
from playwright.sync_api import Browser, Page
from pyarrow import parquet

from benchmarks.browser_driver import open_tab, run_server, time_action, wait_until_idle
from benchmarks.reporting import Row
from benchmarks.timing import TWK_COMMAND
from twk.samples.blobs import TOUCHING, generate_blobs

ROW_COUNTS = (1_000_000, 10_000_000)
CLUSTER_COUNT = 15
BOX_FRACTION = 0.5
"""The side of each zoom box, as a fraction of the plot area."""
MAX_ZOOM_COUNT = 10

MAP = "document.querySelector('.st-key-data-map .twk-chart').mount.state.map"
DETAIL_PROBE = f"{MAP}.rowLayer.detail"
PIN_PROBE = f"{MAP}.rows.inspector.inspection"
PLOT_AREA_SCRIPT = f"""() => {{
  const {{ camera, stage }} = {MAP}, {{ left, top }} = stage.getBoundingClientRect();
  return [left + camera.left, top + camera.top, camera.width, camera.height];
}}"""


def measure_zoom(browser: Browser) -> Iterator[Row]:
    """Yield the timings for each table size."""
    for row_count in ROW_COUNTS:
        with TemporaryDirectory() as directory:
            path = Path(directory) / "blobs.parquet"
            X = generate_blobs(row_count, CLUSTER_COUNT, 2, TOUCHING)[0]
            parquet.write_table(pa.table({"x": X[:, 0], "y": X[:, 1]}), path, use_dictionary=False)
            with run_server(*TWK_COMMAND, str(path), "--no-browser", "--port") as url, open_tab(browser) as page:
                page.goto(url)
                page.wait_for_selector(".st-key-data-map .xtick")
                wait_until_idle(page)
                for action, duration in _time_actions(page):
                    yield action, f"{row_count:,}", f"{duration:,.0f} ms"


def _time_actions(page: Page) -> Iterator[tuple[str, float]]:
    """Zoom in by boxes until single rows are drawn, pin one, and zoom out again by keyboard."""
    left, top, width, height = page.evaluate(PLOT_AREA_SCRIPT)
    center_x, center_y = left + width / 2, top + height / 2

    def drag_box() -> None:
        page.mouse.move(center_x - BOX_FRACTION * width / 2, center_y - BOX_FRACTION * height / 2)
        page.mouse.down()
        page.mouse.move(center_x + BOX_FRACTION * width / 2, center_y + BOX_FRACTION * height / 2, steps=3)
        page.mouse.up()

    durations: list[float] = []
    while page.evaluate(f"Boolean({DETAIL_PROBE}.raster)"):
        if len(durations) == MAX_ZOOM_COUNT:
            raise RuntimeError(f"The map still shows a raster after {MAX_ZOOM_COUNT} zooms.")
        durations.append(time_action(page, drag_box, DETAIL_PROBE))
    zoom_count = len(durations)
    durations += [time_action(page, partial(page.keyboard.press, "-"), DETAIL_PROBE) for _ in range(zoom_count)]
    yield f"zoom to new detail, median of {len(durations)}", median(durations)
    yield "zoom to new detail, slowest", max(durations)
    yield "click to a pinned row", time_action(page, partial(page.mouse.click, center_x, center_y), PIN_PROBE)
