"""The player in JupyterLab and in an exported notebook, and the app on a data frame."""

import secrets
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pandas as pd
import psutil
from playwright.sync_api import expect

import twk

ROOT = Path(__file__).parents[2]
TIMEOUT_MS = 120_000
CELLS = [
    "import twk\nfrom twk.samples.shapes import generate\nX = generate('blobs', 600)[0]\n"
    "steps = twk.show_steps(twk.TKMeans(4).fit(X), X, height=560)\nsteps",
    "print('selected', len(steps.selected_rows))",
]


def create_jupyter_environment(directory):
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    return {name: str(directory / name) for name in names} | {"PYTHONPATH": str(ROOT)}


def assert_player_and_slider_work(frame):
    player = frame.locator(".twk-player")
    expect(player).to_have_attribute("data-step", "1", timeout=TIMEOUT_MS)
    frame.get_by_role("button", name="Threshold").click()
    expect(frame.locator(".twk-note")).to_contain_text("core")
    frame.get_by_role("button", name="Density").click()
    summary = frame.locator(".twk-shares")
    expect(summary).to_contain_text("Core")
    initial_summary = summary.inner_text()
    frame.locator(".twk-tuner input[type=range]").first.press("End")
    expect(summary).not_to_have_text(initial_summary)


def test_jupyterlab_plays_steps_and_returns_selection(browser, serve, tmp_path):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)), metadata=kernel)
    nbformat.write(notebook, tmp_path / "demo.ipynb")
    token = secrets.token_hex()
    command = (
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        *(f"--IdentityProvider.token={token}", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    )
    with (
        serve(command=command, cwd=tmp_path, env=create_jupyter_environment(tmp_path)) as server,
        browser.new_page(viewport={"width": 1400, "height": 1200}) as page,
    ):
        hosts = set()
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.goto(f"{server.url}/lab/tree/demo.ipynb?token={token}")
        expect(page.get_by_text("| Idle")).to_be_visible(timeout=TIMEOUT_MS)
        editors = page.locator(".jp-Notebook .cm-content")
        editors.first.press("Control+Enter")
        frame = page.frame_locator(".jp-OutputArea iframe")
        assert_player_and_slider_work(frame)

        frame.get_by_role("button", name="Rows").click()
        expect(frame.locator(".twk-rowmap .xtick").first).to_be_visible()
        frame.locator(".twk-rowmap-stage").press("s")
        editors.nth(1).press("Control+Enter")
        expect(page.locator(".jp-OutputArea").nth(1)).to_contain_text("selected 600")
        assert hosts <= {"127.0.0.1", None}


def test_example_notebook_runs_and_its_export_draws_offline(browser, tmp_path, monkeypatch):
    for name, value in create_jupyter_environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    notebook = ROOT / "docs" / "examples" / "segmentation.ipynb"
    command = [sys.executable, "-m", "nbconvert", "--execute", "--to=html", f"--output-dir={tmp_path}", notebook]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    with browser.new_page() as page:
        page.route("http*://**", lambda route: route.abort())  # nbconvert's template links MathJax and RequireJS.
        page.goto((tmp_path / "segmentation.html").as_uri())
        assert_player_and_slider_work(page.frame_locator("iframe"))


def test_launch_app_opens_frame_on_loopback_and_stops(browser):
    frame = pd.read_csv(ROOT / "sample_data" / "penguins.csv").rename(columns={"island": "breeding island"})
    children = set(psutil.Process().children())
    with twk.launch_app(frame, open_browser=False) as app, browser.new_page() as page:
        [process] = set(psutil.Process().children()) - children
        assert {item.laddr.ip for item in process.net_connections() if item.status == "LISTEN"} == {"127.0.0.1"}
        page.goto(app.url)
        expect(page.get_by_text("344 rows").first).to_be_visible(timeout=TIMEOUT_MS)
    assert not process.is_running()
