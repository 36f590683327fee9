import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.actions import INJECTED_PATH, download_file, fill_input, open_tab
from tests.browser.charts import to_pixel
from twk.samples.gallery import GALLERY

MARKUP_NAME = f'</script><img src="{INJECTED_PATH}">' + " %{x} *a*"


def test_lasso_selection_lists_and_exports_rows(app, tmp_path):
    page = app.open_url("/results?data=unequal")
    table = GALLERY["unequal"].load_table()
    plot = page.locator(".st-key-results-map .js-plotly-plot")
    corners = [to_pixel(plot, x, y) for x, y in [(9, 7), (9, 1.9), (16, 1.9), (16, 7)]]
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner, steps=4)
    page.mouse.up()
    expected_indices = np.flatnonzero(table.to_frame()["group"] == "B")
    expect(page.get_by_text(f"{len(expected_indices)} rows selected")).to_be_visible()
    expect(page.get_by_test_id("glide-cell-0-0")).to_have_text([re.compile("^[xy]$"), str(expected_indices[0] + 1)])
    exported = pd.read_csv(download_file(app, "CSV", tmp_path))
    assert exported.x.tolist() == table.get_numbers("x")[expected_indices].tolist()
    assert exported.cluster.nunique() == 1


def test_cluster_name_persists_across_runs_tabs_and_exports(app, tmp_path):
    page = app.open_url("/results?data=penguins", dark=True)
    first_name_input = page.get_by_role("textbox", name="Name of cluster 0")
    fill_input(app, "Name of cluster 0", MARKUP_NAME)
    fill_input(app, "Clusters (K)", 4)
    expect(page.get_by_role("textbox", name="Name of cluster 3")).to_be_attached()
    fill_input(app, "Clusters (K)", 3)
    expect(first_name_input).to_have_value(MARKUP_NAME)

    open_tab(app, "Profiles")
    expect(page.locator(".st-key-profiles")).to_contain_text("4,050")  # The median body mass.
    page.locator(".st-key-profiles .heatmap-label", has_text="Dream").click(force=True)
    expect(page.locator(".st-key-column .legend")).to_contain_text("Torgersen")
    open_tab(app, "Typical rows")
    expect(page.get_by_role("combobox", name="Cluster", exact=True)).to_have_value(MARKUP_NAME)
    expect(page.get_by_text("Most borderline")).to_be_in_viewport()
    open_tab(app, "Scores")
    expect(page.locator(".st-key-agreement")).to_contain_text("Gentoo")

    open_tab(app, "Export")
    rows = pd.read_parquet(download_file(app, "Parquet", tmp_path))
    assert dict(rows[["cluster", "cluster_name"]].dropna().values) == {0: MARKUP_NAME, 1: "Cluster 1", 2: "Cluster 2"}

    report = download_file(app, "Report", tmp_path)
    app.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.locator(".clusters th").first).to_have_text(MARKUP_NAME)
    expect(page.locator(".clusters")).to_contain_text(f"{(rows.cluster == 0).sum()} rows")
    expect(page.locator(".twk-rowmap")).to_have_count(2)
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".twk-player")).to_have_attribute("data-stage", "Grid")
    expect(page.locator(".heatmap-label", has_text="4,050")).to_be_visible()


def test_candidate_is_applied_and_compared_with_pinned_result(app):
    page = app.open_url("/results?data=moons", size=(800, 768))
    assert page.get_by_role("textbox", name="Name of cluster 0").bounding_box()["width"] > 100
    expect(page.locator(".twk-about").first).to_contain_text(re.compile("Rule: .*precision.*Stability: "))
    expect(page.locator(".st-key-structure")).to_contain_text("a segmentation, not natural groups")
    open_tab(app, "Pin and compare")
    page.get_by_role("button", name="Pin this result").click()
    expect(page.get_by_text("This result is pinned")).to_be_visible()
    open_tab(app, "Clusters")
    page.get_by_role("button", name="Shapes, K = 2").click()
    expect(page.locator(".st-key-structure")).to_contain_text("These are natural groups")
    open_tab(app, "Pin and compare")
    expect(page.get_by_text("changed cluster")).to_be_visible()
    expect(page.locator(".twk-rowmap")).to_have_count(2)
