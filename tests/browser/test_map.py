"""The map in the app, where Python answers its queries, and in a file, where its rows are embedded."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from twk.analysis.projection import Projection, project_rows
from twk.analysis.rows import MapRows
from twk.analysis.run import Method, run
from twk.figures.map_data import build_map_data
from twk.figures.scripts import build_script_bundle, render_module_html, to_json
from twk.tables import Recipe, build_table, prepare

MAP = "document.querySelector('.twk-rowmap').closest('.twk-chart').mount.state.map"
TO_PIXEL_SCRIPT = f"""async (row) => {{
  const map = {MAP}, {{ left, top }} = map.stage.getBoundingClientRect();
  const [x, y] = map.camera.toPixel((await map.source.getRecord(row)).position);
  return [left + x, top + y];
}}"""
LINK_SCRIPT = """async (data) => {
  const { RowMap, linkMaps } = await twkFrontend.importModule("map/index.js");
  const [leader, follower] = [document.querySelector(".twk-chart").mount.state.map, new RowMap(document.body)];
  follower.root.style.height = "400px";
  await follower.load(JSON.parse(data));
  linkMaps([leader, follower]);
  window.follower = follower;
}"""
DOUBLE_CLICK_INTERVAL_MS = 400
MARKUP_NAME = "<b>Zed</b> & %{x}"


def build_shop_data(projection=None):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 3)), columns=["size", "age", "rent"])
    frame.loc[40:, "rent"] += 9
    frame["name"] = [MARKUP_NAME, *(f"Shop {index}" for index in range(1, 80))]
    prepared = prepare(build_table(frame), Recipe(("size", "age", "rent"), scaling="none"))
    model = run(prepared, Method("tkmeans", {"n_clusters": 2})).model
    return build_map_data(MapRows(prepared, project_rows(prepared, projection), model))


@pytest.fixture
def open_file(browser, tmp_path):
    contexts, errors = [], []

    def open_page(data, **options):
        path = tmp_path / "map.html"
        body = render_module_html("map/mount.js", data, "560px")
        path.write_text(f"<!doctype html><meta charset=utf-8><script>{build_script_bundle()}</script>{body}", "utf-8")
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.goto(path.as_uri())
        page.evaluate("document.querySelector('.twk-chart').updated")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


def wait_for_height(page, height, map_expression=MAP):
    page.wait_for_function(f"(({{ y }}) => Math.abs(y[1] - y[0] - {height}) < 1e-3)({map_expression}.getViewport())")


def get_height(page):
    return float(np.diff(page.evaluate(f"{MAP}.getViewport().y"))[0])


def test_hover_pin_and_search_in_a_file(open_file):
    page = open_file(build_shop_data())
    page.mouse.move(*page.evaluate(TO_PIXEL_SCRIPT, 0))
    expect(page.locator(".twk-rowmap-tooltip")).to_contain_text(f"{MARKUP_NAME}Cluster ")
    page.mouse.click(*page.evaluate(TO_PIXEL_SCRIPT, 0))
    inspector = page.get_by_label("Pinned row")
    expect(inspector.locator(".twk-rowmap-bar").first).to_contain_text("rent")
    neighbor = inspector.locator(".twk-rowmap-row").first
    title = neighbor.inner_text()
    neighbor.click()
    expect(inspector.locator("header b")).to_have_text(title)

    page.get_by_role("searchbox").fill("shop 7")
    expect(page.locator(".twk-rowmap-results")).to_contain_text("11 rows found")
    page.keyboard.press("Enter")
    expect(inspector.locator("header b")).to_have_text("Shop 7")
    page.get_by_role("combobox").select_option("confidence")
    expect(page.locator(".twk-rowmap-legend")).to_contain_text("100%")


def test_keyboard_zooms_linked_maps_and_pins(open_file):
    data = build_shop_data()
    page = open_file(data)
    page.get_by_role("searchbox").focus()
    page.keyboard.press("Tab")
    for key in ("n", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("Pinned row")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_label("Pinned row")).to_be_hidden()

    height = get_height(page)
    page.evaluate(LINK_SCRIPT, to_json(data))
    page.keyboard.press("+")
    wait_for_height(page, height / 2)
    page.wait_for_function(f"follower.getViewport().y[1] - follower.getViewport().y[0] < {0.6 * height}")
    page.keyboard.press("0")
    wait_for_height(page, height)


def test_pinch_zooms_and_tap_pins(open_file):
    page = open_file(build_shop_data(), has_touch=True, viewport={"width": 390, "height": 700})
    height = get_height(page)
    devtools = page.context.new_cdp_session(page)
    for event_type, offsets in (("touchStart", (-30, 30)), ("touchMove", (-60, 60)), ("touchEnd", ())):
        touches = [{"x": 220 + offset, "y": 250, "id": index} for index, offset in enumerate(offsets)]
        devtools.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touches})
    wait_for_height(page, height / 2)
    expect(page.get_by_label("Pinned row")).to_be_hidden()
    page.evaluate(f"{MAP}.setViewport({{ x: [0, 1], y: [0, 1] }})")
    page.touchscreen.tap(*page.evaluate(TO_PIXEL_SCRIPT, 50))
    expect(page.get_by_label("Pinned row").locator("header b")).to_have_text("Shop 50")


def test_drag_rotates_a_3d_view(open_file):
    page = open_file(build_shop_data(Projection("3d")))
    before = page.evaluate(TO_PIXEL_SCRIPT, 50)
    page.mouse.move(300, 300)
    page.mouse.down()
    page.mouse.move(420, 330, steps=3)
    page.mouse.up()
    after = page.evaluate(TO_PIXEL_SCRIPT, 50)
    assert before != after
    page.mouse.move(*after)
    expect(page.locator(".twk-rowmap-tooltip")).to_contain_text("Shop 50")


def test_zoom_reaches_single_rows_and_selection_reaches_python(app):
    page = app.open_url("/results?data=million")
    caption = page.locator(".twk-rowmap-caption")
    expect(caption).to_contain_text("A raster of all 1,000,000 rows")
    page.evaluate(f"{MAP}.setViewport({{ x: [0.49, 0.51], y: [0.49, 0.51] }})")
    expect(caption).to_contain_text("Each of the")
    row_count = page.evaluate(f"{MAP}.rowLayer.listVisibleRows({MAP}.camera).length")
    page.locator(".twk-rowmap-stage").press("s")
    selection_title = page.get_by_text(f"{row_count:,} rows selected")
    expect(selection_title).to_be_visible()
    app.wait_until_idle()
    page.locator(".twk-rowmap-stage").dblclick(position={"x": 80, "y": 60}, delay=20)
    expect(selection_title).to_be_hidden()
    app.wait_until_idle()
    page.wait_for_timeout(DOUBLE_CLICK_INTERVAL_MS)
    page.locator(".twk-rowmap-stage").dblclick(position={"x": 80, "y": 60}, delay=20)
    expect(caption).to_contain_text("A raster of all 1,000,000 rows")
