"""The static site, from file:// and under a sub-path of a plain file server."""

import re
import sys
from unittest.mock import patch

import pytest
from playwright.sync_api import expect

from twk.cli import main, site


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("host") / "course" / "demo"
    with patch.object(site, "GALLERY", {name: site.GALLERY[name] for name in ("blobs", "iris")}):
        assert main(["site", "-o", str(directory)]) == 0
    return directory


@pytest.fixture(params=["file", "http"])
def base_url(request, site_directory, serve):
    if request.param == "file":
        yield f"{site_directory.as_uri()}/index.html"
        return
    command = (sys.executable, "-m", "http.server", "--bind", "127.0.0.1")
    with serve(command=command, port_flag="--", cwd=site_directory.parents[1]) as server:
        yield f"{server.url}/course/demo/"


def test_views_load_on_demand_and_links_restore_them(browser, base_url):
    with browser.new_page() as page:
        urls = []
        errors = []
        page.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(base_url)
        player = page.locator(".twk-player")
        expect(player).to_have_attribute("data-step", "1")
        assert [url.rsplit("/", 1)[1] for url in urls if "/data/" in url] == ["blobs-steps.js"]

        page.get_by_role("button", name="Spin again").click()
        expect(player).to_have_attribute("data-stage", "Seeds")
        page.keyboard.press("ArrowRight")
        expect(page.locator(".twk-note")).to_contain_text("spin")
        expect(page).to_have_url(re.compile(r"spin=1&step=5$"))
        note = page.locator(".twk-note").inner_text()
        page.reload()
        expect(page.locator(".twk-note")).to_have_text(note)

        page.get_by_role("button", name="Density").click()
        summary = page.locator(".twk-shares")
        expect(summary).to_contain_text("Core")
        initial_summary = summary.inner_text()
        page.locator(".twk-tuner input[type=range]").first.press("End")
        expect(summary).not_to_have_text(initial_summary)

        page.get_by_label("Data").select_option("iris")
        page.get_by_role("button", name="Beside K-means").click()
        expect(page.locator(".twk-title")).to_have_text([re.compile("^TK-means: K = 3"), re.compile("^K-means")])
        assert not errors
        assert all(url.startswith((base_url.removesuffix("index.html"), "blob:", "data:")) for url in urls)
