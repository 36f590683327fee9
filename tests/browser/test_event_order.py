"""Events that overtake the response to an earlier one. The tests hold WebSocket messages to force each order."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.actions import fill_input, select_option
from tests.pages.workspace_tab import build_frame

# The exchange that precedes an upload is never held.
HOLD_MESSAGES_SCRIPT = """
window.held = { incoming: null, outgoing: null };
window.releaseMessages = (direction) => {
  const messages = held[direction];
  held[direction] = null;
  for (const { deliver } of messages) deliver();
};
window.WebSocket = class extends WebSocket {
  constructor(...values) {
    super(...values);
    this.addEventListener("message", (event) => {
      const { data } = event;
      const text = new TextDecoder().decode(data);
      if (!held.incoming || text.includes("/upload_file/")) return;
      event.stopImmediatePropagation();
      const deliver = () => this.dispatchEvent(new MessageEvent("message", { data }));
      held.incoming.push({ deliver, text });
    });
  }
  send(data) {
    const copy = data.slice();
    const isEvent = new TextDecoder().decode(data).includes("$$ID");
    if (held.outgoing && isEvent) held.outgoing.push({ deliver: () => super.send(copy) });
    else super.send(data);
  }
};
"""
# The address is the last element of a script run.
COMPLETED_RUNS_SCRIPT = "count => held.incoming.filter(({ text }) => text.includes('tab-address')).length >= count"
RUN_CLEANUP_MS = 100
# In one task, as when the page is busy.
PRESS_UNDO_TWICE_SCRIPT = """() => {
  const options = { key: "z", ctrlKey: true, bubbles: true };
  for (const _ of [1, 2]) document.body.dispatchEvent(new KeyboardEvent("keydown", options));
}"""


@pytest.fixture
def app(app):
    app.context.add_init_script(HOLD_MESSAGES_SCRIPT)
    return app


@contextmanager
def hold_messages(app, direction):
    app.page.evaluate("direction => { held[direction] = []; }", direction)
    yield
    app.page.evaluate("direction => releaseMessages(direction)", direction)
    app.wait_until_idle()


def act_on_stale_page(app, *actions):
    """The server completes a script run for each action, and the page receives nothing until after the last."""
    with hold_messages(app, "incoming"):
        for run_count, action in enumerate(actions, 1):
            action()
            app.page.wait_for_function(COMPLETED_RUNS_SCRIPT, arg=run_count)
            app.page.wait_for_timeout(RUN_CLEANUP_MS)


def act_in_one_burst(app, *actions):
    """The server receives the events of all actions at once."""
    with hold_messages(app, "outgoing"):
        for message_count, action in enumerate(actions, 1):
            action()
            app.page.wait_for_function("count => held.outgoing.length >= count", arg=message_count)


def enter_text(field, text):
    field.fill(text)
    field.press("Enter")


@pytest.mark.parametrize("act", [act_on_stale_page, act_in_one_burst])
def test_each_event_is_applied_once_and_in_order(app, act):
    page = app.open_url("/results?data=moons")
    algorithm_select = page.get_by_role("combobox", name="Algorithm")
    clusters_input = page.get_by_role("spinbutton", name="Clusters (K)")
    scores_tab, clusters_tab, export_tab = (
        page.get_by_role("tab", name=name) for name in ("Scores", "Clusters", "Export")
    )
    candidate_button = page.get_by_role("button", name="Shapes, K = 2")

    act(app, candidate_button.click, export_tab.click, scores_tab.click)
    expect(algorithm_select).to_have_value("Shape TK-means")
    expect(scores_tab).to_have_attribute("aria-selected", "true")

    act(app, page.get_by_role("button", name="Undo").click, clusters_tab.click)
    expect(algorithm_select).to_have_value("TK-means")

    act(app, candidate_button.click, lambda: enter_text(clusters_input, "4"))
    expect(page.get_by_role("textbox", name="Name of cluster 3")).to_be_attached()
    expect(algorithm_select).to_have_value("Shape TK-means")


def test_edits_on_stale_page_accumulate(app):
    page = app.open_url("/steps?data=blobs")
    clusters_input = page.get_by_role("spinbutton", name="Clusters (K)")
    act_on_stale_page(app, lambda: enter_text(clusters_input, "3"), page.get_by_role("button", name="Spin again").click)
    expect(page.get_by_role("button", name="Usual start")).to_be_visible()
    expect(clusters_input).to_have_value("3")

    app.navigate_to("Data")
    page.get_by_role("tab", name="Generate").click()
    shape_button = page.get_by_role("radio", name="Rings")
    shape_button.wait_for()
    app.wait_until_idle()
    act_on_stale_page(app, shape_button.click, page.get_by_role("button", name="Draw new rows").click)
    expect(shape_button).to_be_checked()


def test_slider_key_press_survives_immediate_navigation(app):
    page = app.open_url("/tuning?data=noise")
    slider = page.locator(".twk-slider input").first
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)  # The debounce timer cannot fire.
    slider.press("ArrowRight")
    expected_density = slider.get_attribute("aria-valuetext")
    page.get_by_test_id("stTopNavLink").filter(has_text="Steps").focus()
    page.keyboard.press("Enter")
    page.clock.resume()
    expect(page.locator(".twk-player")).to_be_visible()
    expect(page.get_by_role("spinbutton", name="Density")).to_have_value(expected_density)
    app.navigate_to("Tuning")
    expect(slider).to_have_attribute("aria-valuetext", expected_density)


def test_each_undo_key_press_counts(app):
    page = app.open_url("/steps?data=blobs&k=4")
    for n_clusters in (2, 3, 5):
        fill_input(app, "Clusters (K)", n_clusters)
    page.evaluate(PRESS_UNDO_TWICE_SCRIPT)
    expect(page.get_by_role("spinbutton", name="Clusters (K)")).to_have_value("2")


def test_upload_opens_once_on_any_page(app, tmp_path):
    build_frame().to_csv(tmp_path / "mine.csv", index=False)
    page = app.open_url("/")
    data_select = page.get_by_role("combobox", name="Data")

    def upload():
        page.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")

    act_on_stale_page(app, upload, lambda: enter_text(page.get_by_role("spinbutton", name="Clusters (K)"), "2"))
    expect(data_select).to_have_value("Your file: mine.csv")
    expect(page.get_by_role("spinbutton", name="Clusters (K)")).to_have_value("2")

    build_frame(seed=1).to_csv(tmp_path / "mine.csv", index=False)
    select_option(app, "Data", "Blobs")
    act_in_one_burst(app, upload, page.get_by_test_id("stTopNavLink").filter(has_text="Steps").click)
    expect(page.locator(".twk-player")).to_be_visible()
    expect(data_select).to_have_value("Your file: mine.csv")
