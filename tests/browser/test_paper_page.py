"""The Paper page: rerunning the tables, adding datasets, and opening the run behind a value."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.datasets import make_blobs

from tests.browser.actions import download_file, select_option, upload_file


def build_blobs_file(name, n_columns):
    X, true_labels = make_blobs(90, n_columns, centers=3, cluster_std=0.1, random_state=0)
    text = pd.DataFrame(X).add_prefix("x").assign(label=true_labels).to_csv(index=False)
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def get_result_button(page, dataset, column_index):
    return page.locator(".twk-runs tr", has_text=dataset).locator("button").nth(column_index)


@pytest.mark.parametrize("dark", [False, True])
def test_added_dataset_is_evaluated_and_differing_result_opens_in_steps(app, dark):
    page = app.open_url("/paper", dark=dark)
    expect(page.locator(".twk-runs tr", has_text="seeds")).to_contain_text("UCI Machine Learning Repository")
    expect(page.locator(".twk-runs tr").filter(visible=True).last).to_be_in_viewport()

    upload_file(app, build_blobs_file("seeds_dataset.txt", 7))
    expect(get_result_button(page, "seeds", 6)).to_have_text("100.0089.52 (+10.48)")

    differing_button = get_result_button(page, "iris", 6)
    expect(differing_button).to_contain_text("99.33 (−")
    assert "238, 119, 51" in differing_button.locator("..").evaluate("cell => getComputedStyle(cell).backgroundColor")
    differing_button.click()
    expect(page.locator(".twk-player")).to_be_visible()
    page.wait_for_url("**/steps?*settings=published*")
    expect(page.get_by_text("TK-means on iris: accuracy")).to_be_visible()
    assert "data=iris" in page.url
    assert "density=3" in page.url
    assert "scaling=%22none%22" in page.url

    app.navigate_to("Paper")
    expect(get_result_button(page, "seeds", 6)).to_be_visible()
    page.get_by_role("tab", name="Why figures differ").click()
    expect(page.get_by_role("row").filter(has_text="iris", visible=True).first).to_contain_text("does not reproduce")


def test_best_run_matches_csv_and_opens_in_compare_with_its_seed(app, tmp_path):
    page = app.open_url("/paper")
    table = pd.read_csv(download_file(app, "CSV", tmp_path), index_col=["dataset", "algorithm"])
    select_option(app, "Measure", "Best accuracy")
    best_button = get_result_button(page, "newthyroid", 1)
    expect(best_button.locator("b")).to_have_text(f"{table.loc[('newthyroid', 'K-medoids'), 'best_accuracy']:.2f}")
    seed = best_button.get_attribute("title").split("seed ")[1].split()[0]
    page.get_by_role("radio", name="Compare").first.click()
    app.wait_until_idle()
    best_button.click()
    page.wait_for_url("**/compare?*vs.settings=published*")
    assert "algorithm=kmedoids" in page.url
    assert f"random_state={seed}" in page.url


def test_uploads_are_validated_escaped_and_private_to_session(app, open_session, server):
    page = app.open_url("/paper")
    upload_file(app, build_blobs_file("r15.csv", 5))
    expect(page.get_by_role("alert")).to_contain_text("r15.csv has 6 columns")
    upload_file(app, build_blobs_file("<i>mine.csv", 2))
    expect(page.locator(".twk-runs th", has_text="<i>mine.csv")).to_be_visible()
    other_page = open_session(server).open_url("/paper")
    expect(get_result_button(other_page, "iris", 0)).to_be_visible()
    expect(other_page.get_by_text("mine.csv")).to_have_count(0)
    page.get_by_role("button", name="Remove added").click()
    expect(page.get_by_text("mine.csv")).to_have_count(0)


def test_heart_result_opens_with_blog_settings_and_restorable_url(app):
    page = app.open_url("/paper")
    page.get_by_role("tab", name="heart experiment").click()
    get_result_button(page, "Tolerance K-means, raw", 0).click()
    page.wait_for_url("**/steps?*beta=0.2*")
    app.open_url(page.url.removeprefix(app.server.url))
    expect(page.locator(".twk-note")).to_contain_text("297 rows in 13 columns")
