"""The player and the tuner without Streamlit, as they run in a report, a notebook or a static site."""

import re

import numpy as np
import pytest

from twk.analysis.projection import Projection, project_rows
from twk.analysis.rows import MapRows
from twk.analysis.run import Method, run
from twk.catalog import ALGORITHMS
from twk.figures.player_data import build_panel
from twk.figures.scripts import build_script_bundle, to_json
from twk.figures.tuner_data import build_static_tuner_data
from twk.samples.gallery import find_sample
from twk.tables import prepare

MOUNT_SCRIPT = """async ([module, data]) => {
  const root = document.body.appendChild(document.createElement("div"));
  root.style.cssText = "display: flex; flex-direction: column; height: 600px";
  window.mounted?.module.dispose(window.mounted);
  window.mounted?.root.remove();
  window.mounted = { root, state: {}, data: JSON.parse(data), module: await twkFrontend.importModule(module) };
  await mounted.module.render(mounted);
}"""
PLAY_SCRIPT = """async () => {
  const { player } = mounted.state;
  const { map } = player.panels[0];
  const frames = [];
  for (const index of player.frames.keys()) {
    await player.seek(index);
    const { set } = player.panels[0].step;
    const position = (set ?? map.rowLayer.detail.marks).coordinates.map((values) => values[0]);
    await map.showHover(map.camera.toPixel(position));
    frames.push({
      notes: player.panels.map(({ note }) => note.textContent),
      tooltip: player.root.querySelector(".twk-rowmap-tooltip:not([hidden])")?.textContent,
      sizes: player.root.querySelector(".twk-inset [role=img]")?.ariaLabel,
      text: player.root.textContent,
    });
  }
  return frames;
}"""
START_BLOCKED_RELOAD_SCRIPT = """() => {
  const { player } = mounted.state;
  const { promise, resolve } = Promise.withResolvers();
  player.panels[0].map.load = () => promise;
  const reload = player.load(mounted.data);
  window.finishReload = () => (resolve(), reload);
}"""


@pytest.fixture(scope="module")
def page(browser):
    page = browser.new_page()
    page.add_script_tag(content=build_script_bundle())
    yield page
    page.close()


def fit_sample(sample_name, algorithm):
    sample = find_sample(sample_name)
    table = sample.load_table()
    return run(prepare(table, sample.build_recipe(table)), Method(algorithm, {"n_clusters": 3}))


def mount_player(page, runs, kind):
    view = project_rows(runs[0].prepared, Projection(kind))
    panels = [build_panel(MapRows(fitted.prepared, view, fitted.model), fitted.steps) for fitted in runs]
    page.evaluate(MOUNT_SCRIPT, ["player/mount.js", to_json({"panels": panels})])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("sample_name", "kind"), [("rings-300-5-0", "pca"), ("iris", "3d")])
def test_every_step_renders_note_and_tooltip(page, algorithm, sample_name, kind):
    fitted = fit_sample(sample_name, algorithm)
    mount_player(page, [fitted], kind)
    frames = page.evaluate(PLAY_SCRIPT)
    assert [frame["notes"] for frame in frames] == [[step.note] for step in fitted.steps]
    assert all(frame["tooltip"].startswith(("Row ", "Cell of ")) for frame in frames)
    assert not [frame["text"] for frame in frames if re.search("undefined|NaN", frame["text"])]
    assert frames[-1]["sizes"] == f"Cluster sizes: {'; '.join(map(str, np.bincount(fitted.model.labels_)))}"


def test_two_panels_show_all_steps_and_restore_their_view(page):
    runs = [fit_sample("iris", algorithm) for algorithm in ("tkmeans", "kmeans")]
    mount_player(page, runs, "pca")
    frames = page.evaluate(PLAY_SCRIPT)
    for panel, fitted in enumerate(runs):
        notes = [step.note for step in fitted.steps]
        assert list(dict.fromkeys(frame["notes"][panel] for frame in frames)) == list(dict.fromkeys(notes))
        assert frames[-2]["notes"][panel] != notes[-1]

    page.evaluate("mounted.state.player.setViewState({step: 3, viewport: {x: [0.2, 0.4], y: [0.2, 0.4]}})")
    state = page.evaluate("mounted.state.player.getViewState()")
    assert state["step"] == 3
    assert np.mean(state["viewport"]["x"]) == pytest.approx(0.3)


def test_keys_pressed_during_a_reload_are_kept(page):
    mount_player(page, [fit_sample("iris", "tkmeans")], "pca")
    page.evaluate(START_BLOCKED_RELOAD_SCRIPT)
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    page.evaluate("finishReload()")
    assert page.locator(".twk-player").get_attribute("data-step") == "3"


def test_static_tuner_shows_the_clustering_of_a_restored_state(page):
    fitted = fit_sample("blobs", "tkmeans")
    data = build_static_tuner_data(fitted, project_rows(fitted.prepared), max_stops=4)
    page.evaluate(MOUNT_SCRIPT, ["tuning/mount.js", to_json(data)])
    values = {"density": data["sliders"][0]["values"][-2], "min_confidence": 0.7}
    page.evaluate("values => mounted.state.tuner.setViewState({values})", values)
    model = fitted.method.build_estimator(**values).fit(fitted.prepared.X)
    assert page.evaluate("mounted.state.tuner.getViewState().values") == values
    assert page.locator(".twk-shares b").inner_text() == f"Core: {(model.regions_ == 'core').mean():.0%} of the rows"
