from playwright.sync_api import expect

from benchmarks.table_datasets import generate_customers
from tests.browser.actions import fill_input, select_option, upload_file


def test_automatic_choices_are_explained_and_can_be_changed(app, tmp_path):
    frame, _ = generate_customers(400, 3, seed=1)
    frame.loc[:5, "visits"] = -99
    frame.to_csv(tmp_path / "customers.csv", index=False)
    page = app.open_url()
    upload_file(app, tmp_path / "customers.csv")
    visits_row, city_row = (page.locator(f".st-key-column-row-{index}") for index in (2, 8))
    expect(visits_row).to_contain_text("-99 means missing")
    expect(visits_row.locator(".column-histogram i")).to_have_count(16)
    expect(city_row).to_contain_text("unrelated to the other columns")

    visits_row.get_by_role("button", name="log × 1").click()
    select_option(app, "Transform", "linear")
    fill_input(app, "Weight", 2)
    expect(visits_row).to_contain_text("linear × 2")
    page.get_by_role("combobox", name="Numbers that mean missing").press("Backspace")
    expect(visits_row).not_to_contain_text("-99 means missing")

    page.get_by_role("button", name="Reset", exact=True).click()
    expect(visits_row).to_contain_text("log × 1")
    expect(visits_row).to_contain_text("-99 means missing")
