import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.actions import select_option
from tests.browser.charts import capture_canvas, drag_mouse, get_x_range, load_sample_matrix, to_pixel
from twk import TKMeans
from twk.analysis.comparison.agreement import compute_agreement
from twk.catalog import ALGORITHMS


def set_k(page, side, k):
    settings = page.locator(f".st-key-{side}-settings")
    settings.locator("summary").first.click()
    field = settings.get_by_role("spinbutton", name="Clusters (K)")
    field.fill(str(k))
    field.press("Enter")


def test_panels_share_zoom_hover_and_step_and_count_disagreements(app):
    page = app.open_url("/compare?data=noise")
    X = load_sample_matrix("noise")
    expect(page.locator(".twk-title")).to_contain_text(["TK-means", "10 starts"])
    expect(page.locator(".twk-transport")).to_be_in_viewport(ratio=1)
    left, right = page.locator(".twk-rowmap .js-plotly-plot").all()
    full_range = get_x_range(left)
    drag_mouse(page, to_pixel(right, -3, 4), to_pixel(right, 8, -4))
    app.wait_until_idle()
    zoomed_range = get_x_range(right)
    assert np.ptp(zoomed_range) < np.ptp(full_range) / 2
    assert get_x_range(left) == pytest.approx(zoomed_range)

    page.mouse.move(*to_pixel(left, 1, 1))
    tooltips = page.locator(".twk-rowmap-tooltip b")
    expect(tooltips).to_contain_text(["Row", "Row"])
    assert len({text.split()[1].strip(":,") for text in tooltips.all_inner_texts()}) == 1

    unhighlighted = [capture_canvas(page, panel) for panel in (0, 1)]
    differing_count = compute_agreement(
        TKMeans(4).fit_predict(X), ALGORITHMS["kmeans++"](4).fit_predict(X), 4
    ).n_differing
    page.get_by_text(f"Highlight {differing_count:,} disagreements").click()
    app.wait_until_idle()
    assert all(capture_canvas(page, panel) != unhighlighted[panel] for panel in (0, 1))
    assert get_x_range(left) == pytest.approx(zoomed_range) == get_x_range(right)

    page.get_by_role("button", name="Iterations").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".twk-note")).to_contain_text(["Iteration 2", "Iteration 2"])
    point_counts = page.locator(".st-key-spread .js-plotly-plot").evaluate("plot => plot.data.map(({ x }) => x.length)")
    assert point_counts == [10, 10, 10]


def test_url_restores_both_methods_and_settings_are_independent(app):
    page = app.open_url("/compare?data=blobs&k=4&vs.algorithm=kmeans++&vs.k=2&vs.n_init=3", dark=True)
    expect(page.locator(".twk-title")).to_contain_text(["K = 4", "K = 2, 3 starts"])
    expect(page.locator(".st-key-verdict")).to_contain_text("TK-means wins.")

    set_k(page, "Right", 4)
    expect(page.locator(".st-key-verdict")).to_contain_text("A tie")
    page.locator(".st-key-Right-settings summary").first.click()
    select_option(app, "Right panel", "Fuzzy c-means")
    app.navigate_to("Steps")
    app.navigate_to("Compare")
    expect(page.locator(".twk-title").last).to_have_text("Fuzzy c-means: K = 4")
    expect(page).to_have_url(re.compile("vs.algorithm=fuzzy"))


def test_seed_stability_is_opt_in_for_large_table(app):
    page = app.open_url("/compare?data=blobs-12000-0-0&vs.n_init=1")
    expect(page.locator(".st-key-spread")).to_have_count(0)
    expect(page.get_by_text("The silhouette uses one sample of 2,000 rows")).to_be_attached()
    page.get_by_text("Measure stability on samples").click()
    expect(page.locator(".st-key-verdict")).to_contain_text("Both are stable under resampling")


def test_invalid_k_can_be_corrected_on_page(app):
    page = app.open_url("/compare?data=iris&k=190")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("149 distinct rows")
    set_k(page, "Left", 2)
    expect(page.locator(".twk-title")).to_contain_text(["K = 2", "K = 2"])


def test_example_opens_and_right_panel_is_exported_and_reached_by_keyboard(app):
    page = app.open_url("/compare")
    page.get_by_role("button", name="Unequal sizes").click()
    expect(page.locator(".st-key-verdict")).to_contain_text("TK-means wins.")
    app.wait_until_idle()
    with page.expect_download() as download:
        page.locator(".st-key-download-compare-right-csv").get_by_role("button").first.click()
    labels = pd.read_csv(download.value.path())["cluster"].to_numpy()
    assert compute_agreement(labels, ALGORITHMS["kmeans++"](4).fit_predict(load_sample_matrix("unequal")), 4).ari == 1

    settings = page.locator(".st-key-Right-settings")
    settings.locator("summary").first.press("Enter")
    expect(settings.get_by_role("spinbutton", name="Clusters (K)")).to_be_visible()
    page.keyboard.press("Tab")
    expect(settings.get_by_test_id("stExpanderDetails").locator(":focus")).to_have_count(1)
