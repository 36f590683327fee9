"""End to end: upload a workbook, tune, name and export the clusters, label new rows, and reproduce it with the CLI."""

import shlex

import numpy as np
import openpyxl
import pandas as pd
from playwright.sync_api import expect

from tests.browser.actions import download_file, fill_input, open_tab, upload_file
from twk.cli import main

HEADINGS = ["Customer ID", "Joined", "Plan", "Age", "Income (€)", "Visits a week", "Currency"]
LABEL_COLUMNS = ["cluster", "region", "cluster_name", "confidence", "second_cluster", "region_reason"]
SEGMENTS = {
    "Students": (21, 12_000, 5.0, "basic"),
    "Families": (42, 55_000, 1.5, "family"),
    "Big spenders": (45, 130_000, 6.0, "premium"),
    "Retired": (72, 28_000, 3.5, "basic"),
}


def write_customers(path, n_rows, seed, column_order=slice(None)):
    """Write a workbook and return each row's true segment, masked where the row has a missing value."""
    rng = np.random.default_rng(seed)
    workbook = openpyxl.Workbook()
    workbook.active.title = "Notes"
    workbook.active.append(["Exported from the shop system"])
    sheet = workbook.create_sheet("Customers")
    for line in (["Customer export"], [], HEADINGS[column_order]):
        sheet.append(line)
    segments = rng.choice(list(SEGMENTS), n_rows).tolist()
    for row, segment in enumerate(segments):
        *means, plan = SEGMENTS[segment]
        age, income, visits = rng.normal(means, (2.5, 4_000, 0.3))
        income = {3: "n/a", 14: None}.get(row % 50, round(income))
        joined = pd.Timestamp("2020-01-01") + pd.Timedelta(days=row)
        sheet.append([f"{7 * row:05}", joined, plan, round(age), income, round(visits, 1), "EUR"][column_order])
    workbook.save(path)
    return pd.Series(segments).mask(np.isin(np.arange(n_rows) % 50, (3, 14)))


def has_expected_names(export, segments):
    return export.cluster_name[segments.notna()].tolist() == segments.dropna().tolist()


def test_workbook_is_clustered_named_exported_and_reproduced_by_cli(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    march_segments = write_customers("march.xlsx", 600, seed=1)
    april_segments = write_customers("april.xlsx", 200, seed=2, column_order=slice(None, None, -1))

    page = app.open_url("/")
    upload_file(app, "march.xlsx")
    expect(page.get_by_text("sheet: Customers, header: line 3")).to_be_in_viewport()
    expect(page.get_by_role("checkbox", name="Plan")).to_be_checked()
    expect(page.get_by_role("checkbox", name="Customer ID")).not_to_be_checked()
    expect(page.get_by_text("24 missing")).to_be_visible()

    app.navigate_to("Tuning")
    expect(page.get_by_role("spinbutton", name="Clusters (K)")).to_have_value("4")
    app.wait_until_idle().get_by_role("slider", name="Density").press("ArrowRight")
    expect(page.get_by_role("button", name="Back to automatic")).to_be_enabled()
    density = app.wait_until_idle().get_by_role("spinbutton", name="Density").input_value()

    app.navigate_to("Results")
    expect(page.locator(".twk-about")).to_have_count(4)
    names_by_keyword = {"family": "Families", "premium": "Big spenders", "low age": "Students", "high age": "Retired"}
    for cluster, description in enumerate(page.locator(".twk-about").all_inner_texts()):
        name = next(name for keyword, name in names_by_keyword.items() if keyword in description.lower())
        fill_input(app, f"Name of cluster {cluster}", name)

    open_tab(app, "Export")
    workbook = pd.read_excel(download_file(app, "Excel", tmp_path), dtype=object, engine="openpyxl")
    assert list(workbook) == [*HEADINGS, *LABEL_COLUMNS]
    assert workbook["confidence"].between(0, 1).all()
    assert workbook["Customer ID"][1] == "00007"
    assert has_expected_names(workbook, march_segments)
    exported_path = download_file(app, "CSV", tmp_path).rename("from-the-app.csv")
    model_path = download_file(app, "Model", tmp_path)

    command = page.get_by_test_id("stCode").first.inner_text()
    assert f"density={density}" in command
    assert not main(shlex.split(command)[1:])
    assert (tmp_path / "march-clusters.csv").read_bytes() == exported_path.read_bytes()

    open_tab(app, "Label new rows")
    upload_file(app, "april.xlsx")
    labeled_path = download_file(app, "CSV", tmp_path).rename("april-from-the-app.csv")
    assert has_expected_names(pd.read_csv(labeled_path), april_segments)
    assert not main(["predict", str(model_path), "april.xlsx", "-o", "april.csv"])
    assert (tmp_path / "april.csv").read_bytes() == labeled_path.read_bytes()

    app.open_url("/")  # Start a new session.
    upload_file(app, model_path)
    upload_file(app, "april.xlsx")
    assert download_file(app, "CSV", tmp_path).read_bytes() == labeled_path.read_bytes()
    upload_file(app, "march.xlsx")
    expect(page.get_by_text("settings and names are back")).to_be_visible()
    app.navigate_to("Results")
    open_tab(app, "Export")
    assert page.get_by_test_id("stCode").first.inner_text() == command
    open_tab(app, "Label new rows")
    expect(page.get_by_text("Labelling with the clusters of march.xlsx")).to_be_visible()
