"""User actions on files and Streamlit widgets. Each waits until the page has responded."""

from playwright.sync_api import expect

INJECTED_PATH = "/injected.png"
"""A path on the test server that only unescaped user text would request. A request for it fails the test."""


def upload_file(app, path):
    file_input = app.page.locator("input[type=file]").element_handle()
    file_input.set_input_files(path)
    app.page.wait_for_function("input => !input.isConnected", arg=file_input)  # The app replaces it with an empty one.
    app.wait_until_idle()


def download_file(app, button_name, output_directory):
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name=button_name, exact=True).click()
    path = output_directory / download.value.suggested_filename
    download.value.save_as(path)
    return path


def open_tab(app, name):
    app.page.get_by_role("tab", name=name, exact=True).click()
    expect(app.page.get_by_role("tabpanel", name=name).get_by_test_id("stElementContainer").first).to_be_attached()
    app.wait_until_idle()


def select_option(app, label, option):
    app.page.get_by_role("combobox", name=label).click()
    app.page.get_by_role("option", name=option, exact=True).click()
    app.wait_until_idle()


def fill_input(app, label, text):
    field = app.page.get_by_role("spinbutton", name=label).or_(app.page.get_by_role("textbox", name=label))
    field.fill(str(text))
    field.press("Enter")
    app.wait_until_idle()
