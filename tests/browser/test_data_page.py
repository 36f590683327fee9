from playwright.sync_api import expect

from tests.browser.actions import INJECTED_PATH, fill_input, open_tab, select_option, upload_file

MARKUP_HEADING = f"![x]({INJECTED_PATH})" + " <b>%{x}</b>"


def count_plotted_rows(page):
    return page.locator(".st-key-data-map .twk-chart").evaluate("root => root.mount.state.map.data.rowCount")


def test_default_sample_gallery_generator_and_steps_button(app):
    page = app.open_url("/")
    assert count_plotted_rows(page) == 1000
    expect(page.locator(".st-key-data-map")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Teaching")).to_be_in_viewport(ratio=1)

    page.get_by_role("button", name="Iris").click()
    expect(page.get_by_text("Projection of 4 columns")).to_be_visible()
    assert count_plotted_rows(page) == 150

    open_tab(app, "Generate")
    page.get_by_role("radio", name="Moons").click()
    expect(page.get_by_text("1,000 generated rows")).to_be_visible()
    page.get_by_role("slider", name="Noise").press("ArrowRight")
    expect(page.get_by_text("5% of them noise")).to_be_visible()

    page.get_by_role("button", name="Watch the steps").click()
    expect(page.locator(".twk-player")).to_be_visible()
    assert "data=moons-1000-5-0" in app.wait_until_idle().url


def test_upload_settings_are_editable_and_invalid_upload_keeps_previous_result(app, tmp_path):
    amounts = ["?" if row < 4 else row % 3 * 9 + row % 5 for row in range(60)]
    lines = [f"{row:05};{row % 3 * 10},{row % 7};{amounts[row]};{'ab'[row % 2]}" for row in range(60)]
    (tmp_path / "shop.csv").write_bytes("\n".join([f"id;größe;{MARKUP_HEADING};kind", *lines]).encode("cp1252"))
    page = app.open_url("/", dark=True)
    upload_file(app, tmp_path / "shop.csv")
    expect(page.get_by_text("delimiter: semicolon, header: line 1, decimal: comma")).to_be_in_viewport()
    expect(page.get_by_role("checkbox", name="id", exact=True)).not_to_be_checked()
    expect(page.get_by_role("checkbox", name="größe")).to_be_checked()
    expect(page.locator(".st-key-column-list")).to_contain_text("<b>%{x}</b>")
    expect(page.get_by_text("4 missing").first).to_be_visible()
    assert count_plotted_rows(page) == 60

    select_option(app, "Missing values", "Leave out")
    expect(page.get_by_text("Rows left out")).to_be_visible()
    assert count_plotted_rows(page) == 56
    page.locator(".st-key-column-list label", has_text="kind").first.click()
    expect(page.get_by_role("checkbox", name="kind")).not_to_be_checked()
    expect(page.get_by_role("tab", name="Columns")).to_have_attribute("aria-selected", "true")

    open_tab(app, "File")
    fill_input(app, "Header line", 11)
    expect(page.get_by_text("50 rows and 4 columns")).to_be_visible()
    page.get_by_role("button", name="Guess again").click()
    expect(page.get_by_text("60 rows and 4 columns")).to_be_visible()

    for name, content, message in [
        ("empty.csv", "", "empty.csv is empty"),
        ("model.json", '{"format": "twk-model", "version": 99}', "from a newer twk"),
        ("words.csv", "id,day\nAnn,2024-01-01\nBo,2024-01-02\n", "no column of numbers or categories"),
    ]:
        (tmp_path / name).write_text(content)
        upload_file(app, tmp_path / name)
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text(message)
        assert count_plotted_rows(page) == 56  # "Leave out" survives a change of the header line.
