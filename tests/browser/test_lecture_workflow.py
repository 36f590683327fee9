"""End to end: open a shared link, step through a run, compare algorithms, and open the report offline."""

import re

from playwright.sync_api import expect

from tests.browser.actions import download_file, open_tab, select_option

STAGES = ["Rows", "Grid", "Threshold", "Seeds", "Iterations", "Edge", "Doubt", "Result"]


def test_steps_comparison_and_offline_report(app, tmp_path):
    page = app.open_url("/steps?data=noise", dark=True)
    player = page.locator(".twk-player")
    verdict = page.locator(".st-key-verdict")
    notes_by_stage = {}
    while "Result" not in notes_by_stage:
        notes_by_stage[player.get_attribute("data-stage")] = page.locator(".twk-note").inner_text()
        page.keyboard.press("PageDown")  # The key that presentation remotes send.
    assert list(notes_by_stage) == STAGES
    assert all(re.search(r"\d", note) for note in notes_by_stage.values())

    app.navigate_to("Compare")
    expect(verdict).to_contain_text("TK-means wins")
    select_option(app, "Data", "Rings")
    expect(verdict).to_contain_text("Neither comes close to the label")
    select_option(app, "Right panel", "Shape TK-means")
    expect(page.locator(".twk-title")).to_contain_text(["TK-means", "Shape TK-means"])
    expect(verdict).to_contain_text(re.compile(r"Shape TK-means wins.*ARI (1\.000|0\.99)"))

    app.navigate_to("Steps")
    page.get_by_role("button", name="Follow the shapes").click()
    expect(page.get_by_role("button", name="Links")).to_be_visible()
    app.navigate_to("Results")
    open_tab(app, "Export")
    report = download_file(app, "Report", tmp_path)
    app.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.get_by_text("Shape TK-means").first).to_be_visible()
    page.get_by_role("button", name="Links").click()
    expect(player).to_have_attribute("data-stage", "Links")


def test_shared_links_fit_mobile_viewport(app):
    for path in ("/steps?data=noise&step=3", "/compare?data=noise"):
        page = app.open_url(path, size=(390, 844))
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
        assert page.locator(".twk-rowmap-stage").first.bounding_box()["width"] > 330
        step = int(page.locator(".twk-player").get_attribute("data-step"))
        page.locator(".twk-back").click()
        expect(page.locator(".twk-player")).to_have_attribute("data-step", str(step - 1))
