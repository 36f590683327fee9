import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.actions import select_option
from tests.browser.charts import capture_canvas, click_point, drag_mouse, get_x_range, load_sample_matrix, to_pixel
from twk import TKMeans


def get_drawn_settings(page):
    return json.loads(page.locator(".twk-tuner").get_attribute("data-clustered"))


def get_sidebar_input(page, label):
    return page.get_by_test_id("stSidebar").get_by_role("spinbutton", name=label)


def get_level_pixel(page, level):
    script = """(chart, level) => [
      chart.getBoundingClientRect().left + 100,
      chart.closest(".twk-chart").mount.state.tuner.levelChart.getClientY(level)
    ]"""
    return page.locator(".twk-curve").evaluate(script, level)


def test_doubt_slider_updates_during_drag_and_charts_work_by_keyboard(app):
    page = app.open_url("/tuning?data=iris")
    image_before = capture_canvas(page)
    page.get_by_role("slider", name="Minimum confidence").hover()
    page.mouse.down()
    min_confidence = float(page.locator(".twk-slider output b").nth(1).inner_text())
    model = TKMeans(3, min_confidence=min_confidence).fit(load_sample_matrix("iris"))
    expect(page.locator(".twk-shares")).to_contain_text(f"Core: {(model.regions_ == 'core').mean():.0%} of the rows")
    assert capture_canvas(page) != image_before
    page.mouse.up()
    expect(page).to_have_url(re.compile(f"min_confidence={min_confidence}"))

    app.wait_until_idle().locator(".st-key-stability .twk-option").focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".st-key-stability .hoverlayer")).to_contain_text("Density 2, grid size")
    page.keyboard.press("Enter")
    expect(get_sidebar_input(page, "Density")).to_have_value("2")
    assert f"min_confidence={min_confidence}" in app.wait_until_idle().url
    page.locator(".st-key-k .twk-option").press("Enter")
    expect(get_sidebar_input(page, "Clusters (K)")).to_have_value("2")

    app.wait_until_idle().get_by_role("slider", name="Grid size").press("Home")
    grid_size = page.locator(".twk-slider output b").last.inner_text()
    expect(get_sidebar_input(app.wait_until_idle(), "Grid size")).to_have_value(grid_size)
    expect(page.locator(".twk-slider output b").last).to_have_text(grid_size)


def test_drag_recolors_before_release_and_reset_restores_defaults(app):
    page = app.page
    sent_frames = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent_frames.append(frame)))
    app.open_url("/tuning?data=noise")
    default_model = TKMeans(4).fit(load_sample_matrix("noise"))
    plot = page.locator(".twk-rowmap .js-plotly-plot")
    assert get_drawn_settings(page) == {"density": default_model.density_, "grid_size": default_model.grid_size_}
    for selector in (".twk-sliders", ".twk-shares", ".twk-curve", ".st-key-stability", ".st-key-k"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    full_range = get_x_range(plot)
    drag_mouse(page, to_pixel(plot, -3, 4), to_pixel(plot, 10, -6))
    app.wait_until_idle()
    zoomed_range = get_x_range(plot)
    image_before = capture_canvas(page)
    initial_frame_count = len(sent_frames)
    assert np.ptp(zoomed_range) < np.ptp(full_range) / 2

    page.get_by_role("slider", name="Density").hover()
    page.mouse.down()
    expect(page.locator(".twk-slider output").first).not_to_contain_text("automatic")
    density = get_drawn_settings(page)["density"]
    counts = default_model.grid_.counts
    expect(page.locator(".twk-shares")).to_contain_text(f"({(counts >= density).sum()} of {len(counts)})")
    image_during_drag = capture_canvas(page)
    assert image_during_drag != image_before
    assert len(sent_frames) == initial_frame_count

    page.mouse.up()
    expect(get_sidebar_input(page, "Density")).to_have_value(str(density))
    app.wait_until_idle()
    assert capture_canvas(page) == image_during_drag
    assert get_x_range(plot) == pytest.approx(zoomed_range)
    expect(page).to_have_url(re.compile(f"density={density}"))

    page.get_by_role("button", name="Back to automatic").click()
    expect(page.locator(".twk-slider output").first).to_have_text(f"{default_model.density_} automatic")
    assert capture_canvas(app.wait_until_idle()) == image_before


def test_each_chart_applies_its_setting(app):
    page = app.open_url("/tuning?data=noise&k=3", dark=True)
    tiles, bars, scores = (
        page.locator(f"{selector} .js-plotly-plot")
        for selector in (".st-key-stability", ".st-key-k", ".st-key-scores-density")
    )
    drag_mouse(page, get_level_pixel(page, get_drawn_settings(page)["density"]), get_level_pixel(page, 3))
    expect(get_sidebar_input(page, "Density")).to_have_value("3")

    densities, sizes = tiles.evaluate("({ layout }) => [layout.xaxis.ticktext, layout.yaxis.ticktext]")
    click_point(app, tiles, 3, 1)
    expect(page.locator(".twk-tuner")).to_have_attribute("data-clustered", re.compile(f'"grid_size":{sizes[1]}'))
    prefetched_image = capture_canvas(page)
    expect(get_sidebar_input(page, "Grid size")).to_have_value(sizes[1])
    assert get_drawn_settings(app.wait_until_idle()) == {"density": int(densities[3]), "grid_size": int(sizes[1])}
    assert capture_canvas(page) == prefetched_image

    click_point(app, bars, 6, 0.1)
    expect(get_sidebar_input(page, "Clusters (K)")).to_have_value("6")
    page.get_by_role("button", name="Use K = 4").click()
    expect(get_sidebar_input(page, "Clusters (K)")).to_have_value("4")

    app.wait_until_idle().get_by_role("slider", name="Density").press("Home")
    expect(get_sidebar_input(page, "Density")).to_have_value("1")
    click_point(app, scores, 2, scores.evaluate("plot => plot.data[0].y[1]"))
    expect(get_sidebar_input(page, "Density")).to_have_value("2")


def test_beta_stays_below_alpha_and_untunable_algorithm_offers_tkmeans(app):
    page = app.open_url("/tuning?data=iris&algorithm=tolerance&n_init=1")
    image_before = capture_canvas(page)
    page.locator("[data-threshold=alpha]").hover()
    page.mouse.down()
    page.mouse.move(*get_level_pixel(page, 0.5))
    expect(page.locator("[data-threshold=alpha]")).to_contain_text("alpha 0.5")
    assert capture_canvas(page) != image_before
    page.mouse.up()
    expect(get_sidebar_input(page, "alpha")).to_have_value("0.5")
    app.wait_until_idle().get_by_role("slider", name="beta").press("End")
    expect(get_sidebar_input(page, "beta")).to_have_value("0.49")

    select_option(app, "Algorithm", "K-medoids")
    expect(page.locator(".twk-slider")).to_have_count(0)
    expect(page.locator(".st-key-k .bars .point").first).to_be_visible()
    page.get_by_role("button", name="Tune TK-means").click()
    expect(page.get_by_role("slider", name="Density")).to_be_visible()
