"""A workspace across reloads, undo, and the changes that must not reset other choices."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import streamlit as st

from pages.server import hosting
from pages.state import actions, pinning, saved_models, undo
from pages.state.cluster_names import get_entered_names, set_cluster_names
from pages.state.query_parameters import build_query
from pages.state.session import UploadSlot
from tests.pages.workspace_tab import Tab, build_frame, encode_csv
from twk.analysis.repeat import saved_model
from twk.tables.saved import to_json

NAMES = ("a", "b", "c", "d", "e")


@pytest.fixture(autouse=True)
def local_server(monkeypatch):
    monkeypatch.setattr(hosting, "is_hosted", lambda: False)
    monkeypatch.setattr("pages.components.tab_storage._register_component", lambda: lambda **_: None)


@pytest.fixture
def tab():
    tab = Tab()
    tab.upload("mine.csv", encode_csv(build_frame()))
    return tab


def build_workbook():
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="xlsxwriter") as writer:
        build_frame(n_rows=60).to_excel(writer, sheet_name="first", index=False, startrow=2)
        build_frame(n_rows=80).to_excel(writer, sheet_name="second", index=False)
    return content.getvalue()


def test_upload_opens_on_automatic_k(tab):
    assert tab.choices.method.params == {"n_clusters": "auto"}
    assert tab.find_input("Clusters (K)").value == 5


def test_reload_restores_choices_and_history_by_token_only(tab):
    tab.set_input("Clusters (K)", 4)
    reloaded = Tab(tab.state.token, "?table=private", "reload", has_work=True)
    assert reloaded.choices is tab.choices
    assert reloaded.state.notice is None
    reloaded.click("undo")
    assert reloaded.choices.method.params == {"n_clusters": "auto"}
    assert tab.call(build_query) == {"table": "private"}

    receiver = Tab(search="?table=private")
    assert receiver.choices.sample.name == "blobs"
    assert "never carries an upload" in receiver.state.notice.text


@pytest.mark.parametrize("has_work", [False, True])
def test_unknown_token_gives_notice_if_work_was_lost(has_work):
    tab = Tab("unknown", "?data=iris&k=2", "reload", has_work)
    assert (tab.choices.sample.name, tab.run.model.n_clusters_) == ("iris", 2)
    assert (tab.state.notice is not None) == has_work


def test_link_stashes_upload_but_history_entry_does_not(tab):
    assert Tab(tab.state.token, "?data=iris", "back_forward").choices.table.name == "mine.csv"
    linked = Tab(tab.state.token, "?data=iris", "navigate")
    assert linked.choices.sample.name == "iris"
    assert Tab(tab.state.token, "?table=private", "back_forward").choices.table.name == "mine.csv"


def test_each_action_is_one_undo_step(tab):
    snapshots = [tab.state.history.snapshots[0], tab.choices]
    for function, *arguments in (
        (actions.set_recipe, replace(tab.choices.recipe, scaling="none")),
        (actions.switch_algorithm, "kmeans"),
        (set_cluster_names, tab.run, NAMES),
        (pinning.pin_run, tab.run),
        (actions.open_sample, "iris"),
    ):
        tab.call(function, *arguments)
        snapshots.append(tab.choices)
    for expected in reversed(snapshots[:-1]):
        tab.click("undo")
        assert tab.choices is expected
    assert tab.app.button("undo").disabled
    tab.click("redo")
    assert tab.choices is snapshots[1]
    tab.set_input("Clusters (K)", 2)
    assert tab.app.button("redo").disabled


def test_action_is_its_own_undo_step_if_its_page_is_interrupted(tab, monkeypatch):
    monkeypatch.setattr("pages.sections.data.file.render_file_tab", st.stop)
    tab.set_input("Clusters (K)", 4)
    tab.set_input("Clusters (K)", 3)
    tab.click("undo")
    assert tab.choices.method.params == {"n_clusters": 4}


def test_parameter_of_another_algorithm_is_ignored(tab):
    tab.set_input("Algorithm", "kmeans")
    tab.call(actions.set_params, density=3, n_clusters=2)
    assert tab.choices.method.params == {"n_clusters": 2}


def test_history_is_bounded_by_size(tab, monkeypatch):
    monkeypatch.setattr(undo, "MAX_HISTORY_BYTES", 0)
    for seed in (1, 2):
        tab.upload("other.csv", encode_csv(build_frame(seed)))
    assert len(tab.state.history.snapshots) == 2


def test_algorithm_switch_keeps_settings_and_fitted_k(tab):
    tab.set_input("Density", 3)
    tab.set_input("Algorithm", "kmeans")
    assert tab.choices.method.params == {"n_clusters": 5}
    tab.set_input("Algorithm", "tkmeans")
    assert tab.choices.method.params == {"n_clusters": "auto", "density": 3}
    tab.set_input("Algorithm", "kmeans")
    tab.set_input("Clusters (K)", 2)
    tab.set_input("Algorithm", "tkmeans")
    assert tab.choices.method.params == {"n_clusters": 2, "density": 3}


def test_each_table_keeps_its_settings(tab):
    tab.set_input("Density", 3)
    tab.set_input("Data", "iris")
    tab.set_input("Clusters (K)", 6)
    tab.set_input("Data", "Your file: mine.csv")
    assert tab.choices.method.params["density"] == 3
    tab.set_input("Data", "iris")
    assert tab.choices.method.params == {"n_clusters": 6}


def test_names_follow_clusters_when_rows_change(tab):
    frame = build_frame()
    frame.loc[::10, "größe"] = np.nan
    tab.upload("gaps.csv", encode_csv(frame))
    tab.call(actions.set_recipe, replace(tab.choices.recipe, missing="drop"))
    named_run = tab.run
    tab.call(set_cluster_names, named_run, NAMES)
    tab.call(actions.set_recipe, replace(tab.choices.recipe, missing="fill"))
    row_names = np.array(tab.call(get_entered_names, tab.run))[tab.run.model.labels_]
    assert len(row_names) > len(named_run.prepared.rows)
    assert row_names[named_run.prepared.rows].tolist() == [NAMES[label] for label in named_run.model.labels_]
    tab.set_input("Clusters (K)", 1)
    assert tab.call(get_entered_names, tab.run) == ("",)


def test_encoding_change_keeps_columns_scaling_and_names(tab):
    tab.call(actions.set_recipe, replace(tab.choices.recipe, columns=("y", "größe"), scaling="range"))
    tab.set_input("Clusters (K)", 5)
    tab.call(set_cluster_names, tab.run, NAMES)
    tab.set_input("Encoding", "cp1252")
    assert tab.choices.recipe.columns == ("y", "größe".encode().decode("cp1252"))
    assert tab.choices.recipe.scaling == "range"
    assert tab.call(get_entered_names, tab.run) == NAMES


def test_sheet_change_detects_header_again(tab):
    tab.upload("book.xlsx", build_workbook())
    tab.set_input("Header line", 4)
    tab.set_input("Sheet", "second")
    assert tab.choices.table.n_rows == 80
    assert tab.choices.recipe.columns == ("x", "y", "größe")


def test_failed_upload_keeps_controls_of_open_workbook(tab):
    tab.upload("book.xlsx", build_workbook())
    tab.upload("broken.xlsx", b"PK\x03\x04 truncated")
    assert "The previous table stays open" in tab.state.request.error_message
    tab.set_input("Sheet", "second")
    assert (tab.choices.table.name, tab.choices.table.n_rows) == ("book.xlsx", 80)


@pytest.mark.parametrize("algorithm", ["tkmeans", "kmeans"])
def test_model_labels_new_table_until_settings_change(tab, algorithm):
    tab.set_input("Algorithm", algorithm)
    model = saved_model(tab.run, NAMES)
    tab.upload("new.csv", encode_csv(build_frame(seed=1, n_rows=200)))
    tab.upload_model(to_json(model))
    expected, _ = model.label(tab.choices.table)
    np.testing.assert_array_equal(tab.run.get_labels().clusters, expected.clusters)
    np.testing.assert_array_equal(tab.run.get_labels().regions, expected.regions)
    assert tab.call(get_entered_names, tab.run) == NAMES

    tab.set_input("Clusters (K)", 2)
    assert not tab.call(saved_models.is_model_applied)
    tab.click("model-action")
    np.testing.assert_array_equal(tab.run.model.labels_, expected.clusters)


def test_model_on_its_own_table_restores_fit_with_steps(tab):
    tab.set_input("Clusters (K)", 4)
    run = tab.run
    tab.set_input("Clusters (K)", 2)
    tab.upload_model(to_json(saved_model(run, ())))
    np.testing.assert_array_equal(tab.run.model.labels_, run.model.labels_)
    assert len(tab.run.steps) == len(run.steps)


def test_model_for_new_rows_leaves_settings_unchanged(tab):
    content = to_json(saved_model(tab.run, NAMES))
    tab.set_input("Clusters (K)", 2)
    tab.upload_model(content, UploadSlot.NEW_ROWS)
    assert tab.call(saved_models.get_open_model, UploadSlot.NEW_ROWS).model.names == NAMES
    assert tab.run.model.n_clusters_ == 2


def test_pinned_run_survives_other_data_and_cache_loss(tab):
    labels = tab.run.model.labels_
    tab.call(pinning.pin_run, tab.run)
    tab.set_input("Data", "iris")
    tab.state.clear_caches()
    np.testing.assert_array_equal(tab.call(pinning.get_pinned_run).model.labels_, labels)


def test_gallery_results_are_shared_and_uploads_are_not(tab):
    other = Tab(search="?data=iris")
    assert Tab(search="?data=iris").run is other.run
    other.upload("mine.csv", encode_csv(build_frame()))
    assert other.run.key == tab.run.key
    assert other.run is not tab.run


def test_hosted_server_refuses_costly_link(monkeypatch):
    monkeypatch.setattr(hosting, "is_hosted", lambda: True)
    monkeypatch.setenv("TWK_MAX_FIT_OPERATIONS", "1e6")
    tab = Tab(search="?data=iris&algorithm=kmeans++&k=20&n_init=20&max_iter=1000")
    assert "more work on 150 rows than this shared server allows" in tab.state.request.error_message
    tab.set_input("Clusters (K)", 1)
    tab.call(actions.set_params, n_init=1)
    assert tab.state.request.error_message is None


def test_sidebar_shows_value_that_the_fit_used():
    tab = Tab(search="?data=blobs&density=100000")
    assert tab.find_input("Density").value == tab.run.model.density_ < 100_000
    assert "100,000 does not suit this data" in tab.app.sidebar.caption[0].value
