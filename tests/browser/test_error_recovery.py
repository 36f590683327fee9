"""Invalid input and concurrent sessions. The fixtures fail a test on any traceback or script error."""

import sys
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.actions import fill_input, select_option

INVALID_QUERIES = (
    "data=../app.py&algorithm=%00&k=-1&density=nan&grid_size=1e99&view=pair&x=99&y=²&step=Infinity&init=[[1],2]",
    'data=iris&columns=7&label=["x"]&scaling={}&missing="no"&k=9999999999999999999999&init={"a":1}&step=-4',
    'data=wine&columns=["none"]&algorithm=tolerance&metrics=[[]]&beta=7&view=pair&x=99&vs.algorithm=x&vs.k=0',
)


def test_cold_streamlit_run_accepts_deep_links_with_invalid_queries(serve, open_session, tmp_path):
    script = Path(__file__).parents[2] / "app.py"
    command = (sys.executable, "-m", "streamlit", "run", script, "--server.headless=true")
    with serve(command=command, port_flag="--server.port", cwd=tmp_path) as cold_server:
        app = open_session(cold_server)
        for title, query in zip(("Steps", "Data", "Tuning", "Compare", "Results"), cycle(INVALID_QUERIES)):
            page = app.open_url(f"/{title.lower().removeprefix('data')}?{query}")
            expect(page).to_have_title(f"{title} · Three-way K-means")
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
            expect(page.locator(".js-plotly-plot").first).to_be_visible()
        page.goto(f"{cold_server.url}/paper?{INVALID_QUERIES[0]}")
        expect(page.get_by_role("progressbar").or_(page.get_by_role("tab")).first).to_be_visible()
        assert cold_server.get_listening_addresses() == {"127.0.0.1"}


def test_data_change_stops_playback_and_invalid_k_keeps_previous_result(app):
    page = app.open_url("/steps?data=blobs&k=40&step=5")
    page.get_by_role("button", name="Play").click()
    select_option(app, "Data", "Iris")
    expect(page.locator(".twk-rowmap-caption")).to_contain_text("4 columns")
    expect(page.locator(".twk-play")).to_have_text("Play")
    page.get_by_role("button", name="Rows").click()
    expect(page.locator(".twk-note")).to_contain_text("150 rows in 4 columns. The aim is 3 clusters")

    fill_input(app, "Clusters (K)", 180)
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("The previous result stays on screen")
    expect(page.locator(".twk-note")).to_contain_text("3 clusters")


def test_concurrent_sessions_isolate_edge_case_tables(open_session, server):
    shapes = {"narrow": (60, 1, 3), "wide": (70, 50, 3), "tiny": (3, 2, 3), "whole": (80, 3, 1), "split": (400, 2, 100)}
    sessions = {name: open_session(server) for name in shapes}
    for name, (n_rows, n_columns, _) in shapes.items():
        frame = pd.DataFrame(np.random.default_rng(n_rows).normal(size=(n_rows, n_columns))).add_prefix(f"{name}_")
        file = {"name": "table.csv", "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
        sessions[name].open_url("/").locator("input[type=file]").set_input_files(file)
    for name, (_, _, k) in shapes.items():
        expect(sessions[name].page.get_by_role("combobox", name="Data").first).to_have_value("Your file: table.csv")
        fill_input(sessions[name], "Clusters (K)", k)

    for title in ("Steps", "Tuning", "Compare", "Results"):
        for session in sessions.values():
            session.page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
        for name, (n_rows, _, k) in shapes.items():
            expect(sessions[name].page).to_have_title(f"{title} · Three-way K-means")
            page = sessions[name].wait_until_idle()
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
            text = page.locator("body").text_content()
            assert not any(f"{other}_0" in text for other in shapes if other != name)
            if title == "Steps":
                expect(page.locator(".twk-note")).to_contain_text(f"has {n_rows} rows")
                page.get_by_role("button", name="Result").click()
                label = page.get_by_role("img", name="Cluster sizes").get_attribute("aria-label")
                sizes = [int(size) for size in label.removeprefix("Cluster sizes: ").split("; ")]
                assert (len(sizes), sum(sizes)) == (k, n_rows)
