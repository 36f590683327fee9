"""The time of each page on a wide table: `python -m benchmarks.pages`."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.browser import MAIN_CHARTS, build_presence_probe
from benchmarks.browser_driver import open_tab, wait_until_idle
from benchmarks.reporting import print_table
from twk.launcher import start_server
from twk.samples.blobs import generate_blobs

SHAPES = ((200, 300), (1_000, 2_000))
"""Rows and columns. The first table only loads the kernels."""
PAGE_TITLES = ("Data", "Compare", "Tuning", "Results")
DRAWN_KEY = f"document.querySelector({MAIN_CHARTS['Data']!r})?.dataset.drawn"


def measure_pages(page: Page, server_process: psutil.Process, path: Path) -> Iterator[tuple[str, str, str, str]]:
    """Upload `path` on Data and visit each other page, until nothing is left to compute."""
    for title in PAGE_TITLES:
        start_cpu_seconds = sum(server_process.cpu_times()[:2])
        start_time = time.perf_counter()
        if title == "Data":
            previous_key = page.evaluate(DRAWN_KEY)
            page.locator("input[type=file]").set_input_files(path)
            page.wait_for_function(f"key => ({DRAWN_KEY} ?? key) !== key", arg=previous_key)
        else:
            page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
            page.wait_for_function(build_presence_probe(MAIN_CHARTS[title]))
        chart_seconds = time.perf_counter() - start_time
        wait_until_idle(page)
        page_seconds = time.perf_counter() - start_time
        cpu_seconds = sum(server_process.cpu_times()[:2]) - start_cpu_seconds
        yield title, f"{chart_seconds:.2f} s", f"{page_seconds:.2f} s", f"{cpu_seconds:.2f} s"


def main() -> None:
    with TemporaryDirectory() as directory, start_server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for n_rows, n_features in SHAPES:
            path = Path(directory) / f"{n_features}.parquet"
            pd.DataFrame(generate_blobs(n_rows, 5, n_features)[0]).add_prefix("x").to_parquet(path)
            with open_tab(browser) as page:
                page.goto(server.url)
                wait_until_idle(page)
                rows = list(measure_pages(page, psutil.Process(server.pid), path))
    header = ("Page", "Main chart", "Whole page", "Server CPU")
    print_table(f"Each page on {n_rows:,} x {n_features:,}; Data includes the upload", header, rows)


if __name__ == "__main__":
    main()
