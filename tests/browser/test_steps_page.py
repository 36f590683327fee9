import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
from playwright.sync_api import expect

from tests.browser.actions import fill_input, select_option
from tests.browser.charts import capture_canvas, drag_mouse, get_x_range, load_sample_matrix, to_pixel
from twk import TKMeans, ToleranceKMeans
from twk.steps.step import Stage

STAGES = ["Rows", "Grid", "Threshold", "Seeds", "Iterations", "Edge", "Doubt", "Result"]


def get_map_plot(page):
    return page.locator(".twk-rowmap .js-plotly-plot")


def test_keyboard_plays_fitted_steps_without_server_messages(app):
    sent_frames = []
    app.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent_frames.append(frame)))
    page = app.open_url("/steps")
    player = page.locator(".twk-player")
    initial_frame_count = len(sent_frames)
    steps = TKMeans(4, keep_steps=True).fit(load_sample_matrix("blobs")).steps_
    notes = []
    images_by_stage = {}
    for step in steps:
        notes.append(page.locator(".twk-note").inner_text())
        images_by_stage[step.stage] = capture_canvas(page)
        assert page.locator(".twk-inset", has_text="The roulette wheel").count() == (step.roulette is not None)
        page.keyboard.press("ArrowRight")
    assert notes == [step.note for step in steps]
    assert list(images_by_stage) == STAGES
    assert len(set(images_by_stage.values())) == len(STAGES)

    for key, stage in [("3", "Threshold"), ("Shift+ArrowRight", "Seeds"), ("ArrowLeft", "Threshold"), ("Home", "Rows")]:
        page.keyboard.press(key)
        expect(player).to_have_attribute("data-stage", stage)
    page.keyboard.press("Space")
    expect(page.locator(".twk-play")).to_have_text("Pause")
    page.get_by_role("slider", name="Step").fill("8")
    expect(player).to_have_attribute("data-step", "9")
    expect(page.locator(".twk-play")).to_have_text("Play")
    assert initial_frame_count
    assert len(sent_frames) == initial_frame_count

    expect(page.locator(".twk-lesson")).to_contain_text(re.compile("Accept.*Wait.*Reject"))
    expect(page.locator(".twk-next")).to_be_in_viewport(ratio=1)
    with page.expect_download() as download_info:
        page.locator(".twk-rowmap-stage").hover()
        page.get_by_label("Save as SVG").click()
    assert download_info.value.path().read_text(encoding="utf-8").count("<rect") > len(steps[1].grid.counts)


def test_zoom_and_stage_persist_and_url_restores_view(app):
    page = app.open_url("/steps?data=noise")
    full_range = get_x_range(get_map_plot(page))
    drag_mouse(page, (550, 300), (750, 450))
    zoomed_range = get_x_range(get_map_plot(app.wait_until_idle()))
    assert np.ptp(zoomed_range) < np.ptp(full_range) / 2
    page.get_by_role("button", name="Threshold").click()
    fill_input(app, "Density", 5)
    expect(page.locator(".twk-note")).to_contain_text("at least 5 rows")
    assert np.allclose(get_x_range(get_map_plot(page)), zoomed_range)

    app.navigate_to("Data")
    app.navigate_to("Steps")
    expect(page.locator(".twk-note")).to_contain_text("at least 5 rows")
    expect(page).to_have_url(re.compile("step=3"))
    note = page.locator(".twk-note").inner_text()
    url = urlsplit(page.url)
    app.open_url(f"{url.path}?{url.query}")
    expect(page.locator(".twk-note")).to_have_text(note)

    page.get_by_role("radio", name="Published").click()
    page.locator(".twk-tabs").get_by_role("button", name="Grid").click()
    expect(page.locator(".twk-note")).to_contain_text("Each column is cut")


def test_rapid_clicks_accumulate_and_new_data_resets_zoom_and_advice(app):
    page = app.open_url("/steps?data=noise")
    page.get_by_test_id("stNumberInputStepUp").first.click(click_count=5, delay=30)
    expect(page.locator(".twk-note")).to_contain_text("9 clusters")
    assert set(parse_qs(urlsplit(app.wait_until_idle().url).query)) == {"data", "algorithm", "k"}

    select_option(app, "Data", "Rings")
    page.get_by_role("button", name="Follow the shapes").click()
    page.locator(".twk-tabs").get_by_role("button", name="Choice").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".twk-inset")).to_contain_text(re.compile("Links.*Centres"))

    drag_mouse(app.wait_until_idle(), (550, 300), (750, 450))
    app.wait_until_idle().mouse.dblclick(600, 400)
    assert 1 < np.ptp(get_x_range(get_map_plot(app.wait_until_idle()))) / np.ptp(load_sample_matrix("rings")[:, 0]) < 2


def test_tooltips_explain_cells_and_clicks_set_initial_centers(app):
    page = app.open_url("/steps?data=blobs&density=3&step=3")
    X = load_sample_matrix("blobs")
    grid = TKMeans(4, density=3).fit(X).grid_
    cell_centers = np.mean(grid.compute_cell_boxes(), axis=0)
    densest_index = grid.counts.argmax()
    sparse_index = np.flatnonzero(grid.counts == 2)[0]
    page.mouse.move(*to_pixel(get_map_plot(page), *cell_centers[densest_index]))
    expect(page.locator(".twk-rowmap-tooltip")).to_contain_text(f"Core: it holds {grid.counts.max()} rows")
    page.mouse.move(*to_pixel(get_map_plot(page), *cell_centers[sparse_index]))
    expect(page.locator(".twk-rowmap-tooltip")).to_contain_text("Edge: it holds 2 rows, below the threshold of 3")

    page.get_by_role("button", name="Place centres").click()
    cells = np.flatnonzero(grid.counts >= 3)[:20:5]
    for cell in cells:
        page.mouse.click(*to_pixel(get_map_plot(page), *cell_centers[cell]))
    expect(page.locator(".twk-note")).to_contain_text("that you placed")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    steps = TKMeans(4, density=3, init=grid.means[cells], keep_steps=True).fit(X).steps_
    expect(page.locator(".twk-note")).to_have_text([step.note for step in steps if step.stage is Stage.ITERATE][1])

    page.get_by_role("button", name="Spin again").click()
    expect(page).to_have_url(re.compile("roulette=spin"))
    assert "init" not in parse_qs(urlsplit(page.url).query)
    app.wait_until_idle().keyboard.press("ArrowRight")
    expect(page.locator(".twk-note")).to_contain_text("spin")
    page.get_by_role("button", name="Usual start").click()
    expect(page).not_to_have_url(re.compile("roulette"))


def test_keys_play_after_a_sidebar_change_and_space_keeps_a_spun_run(app):
    page = app.open_url("/steps?data=blobs")
    player = page.locator(".twk-player")
    fill_input(app, "Clusters (K)", 3)
    page.keyboard.press("ArrowRight")
    expect(player).to_have_attribute("data-step", "2")
    select_option(app, "Data", "Moons")
    page.keyboard.press("ArrowRight")
    expect(player).to_have_attribute("data-step", "3")
    field = page.get_by_role("spinbutton", name="Clusters (K)")
    field.click()
    page.keyboard.press("PageDown")
    expect(player).to_have_attribute("data-step", "4")
    expect(field).to_have_value("2")

    page.get_by_role("button", name="Spin again").click()
    expect(page).to_have_url(re.compile("random_state=1"))
    app.wait_until_idle().keyboard.press("Space")
    expect(page.locator(".twk-play")).to_have_text("Pause")
    assert "random_state=1" in app.wait_until_idle().url


def test_projections_are_captioned_and_3d_view_rotates(app):
    page = app.open_url("/steps?data=iris&view=pair&x=2&y=3", dark=True)
    expect(page.locator(".twk-rowmap-caption")).to_contain_text("Projection onto 2 of 4 columns")
    expect(get_map_plot(page).locator(".ytitle")).to_contain_text(re.compile("petal.width"))
    select_option(app, "View", "3-D")
    expect(page.locator(".twk-rowmap-caption")).to_contain_text("by PCA")
    image_before = capture_canvas(app.wait_until_idle())
    drag_mouse(page, (600, 400), (700, 420))
    assert capture_canvas(page) != image_before


def test_url_preserves_columns_and_scaling(app):
    page = app.open_url('/steps?data=iris&columns=["petal_length_cm","sepal_width_cm"]&scaling="none"')
    expect(get_map_plot(page).locator(".xtitle")).to_have_text("petal_length_cm")
    assert parse_qs(urlsplit(page.url).query)["columns"] == ['["petal_length_cm","sepal_width_cm"]']


def test_tooltip_shows_vote_of_each_metric(app):
    page = app.open_url("/steps?data=blobs&algorithm=tolerance&beta=0.3&alpha=0.5&step=999")
    page.keyboard.press("ArrowLeft")
    X = load_sample_matrix("blobs")
    votes = ToleranceKMeans(4, beta=0.3, alpha=0.5, keep_steps=True).fit(X).steps_[-2].votes
    row = votes.tolerances.argmin()
    page.mouse.move(*to_pixel(get_map_plot(page), *X[row]))
    expect(page.locator(".twk-rowmap-tooltip")).to_contain_text(f"Row {row + 1}")
    for metric, choice in zip(votes.metrics, votes.choices[row], strict=True):
        expect(page.locator(".twk-rowmap-tooltip")).to_contain_text(f"{metric.capitalize()} votes for cluster {choice}")


def test_mobile_viewport_shows_map_and_controls(app):
    page = app.open_url("/steps?data=blobs-20000-0-0&step=999", size=(390, 780))
    expect(page.locator(".twk-rowmap-caption")).to_contain_text("20,000 rows")
    for selector in (".twk-tabs", ".twk-rowmap-stage", ".twk-transport"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    page.mouse.click(*to_pixel(get_map_plot(page), 0, 0))
    expect(page.get_by_role("complementary", name="Pinned row")).to_contain_text("group")
