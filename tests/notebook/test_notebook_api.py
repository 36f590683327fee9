"""`show_steps`, the plots and `launch_app`, without a browser."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import twk
from twk.analysis.fitted_run import build_fitted_run
from twk.catalog import ALGORITHMS
from twk.samples.blobs import generate_blobs

X = generate_blobs(300, 3, 4)[0]


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    tiers = np.arange(300) % 3
    spend = 10.0 ** rng.normal(1 + 1.5 * tiers, 0.15)
    return pd.DataFrame({"<b>spend</b>": spend, "age": rng.normal(30 + 10 * tiers, 2)})


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_replayed_steps_end_in_labels_of_unmodified_model(algorithm):
    model = ALGORITHMS[algorithm](3).fit(X)
    run, is_replayed = build_fitted_run(model, X, needs_steps=True)
    assert is_replayed and len(run.steps) > 2 and model.steps_ == []
    np.testing.assert_array_equal(run.steps[-1].labels, model.labels_)
    assert "model-steps" in twk.show_steps(model, X).to_html()


def test_other_rows_show_result_of_model_with_warning():
    model = twk.TKMeans(3).fit(X)
    with pytest.warns(UserWarning, match="does not reproduce"):
        page = twk.show_steps(model, X[:100]).to_html()
    assert "model-density" not in page
    run = build_fitted_run(model, X[:100], needs_steps=True).run
    np.testing.assert_array_equal(run.model.labels_, model.labels_[:100])


@pytest.mark.parametrize("rows", [X[:, :1], np.column_stack([X[:, :2], np.ones(300)]), pl.DataFrame(X)])
@pytest.mark.parametrize("n_clusters", [3, "auto"])
def test_accepts_one_column_constant_column_and_polars(rows, n_clusters):
    assert "model-density" in twk.show_steps(twk.TKMeans(n_clusters).fit(rows), rows).to_html()


def test_selection_is_read_back_as_row_positions():
    display = twk.show_steps(twk.TKMeans(3).fit(X[:, :2]), X[:, :2])
    assert display.selected_rows.tolist() == []
    display._bridge.polygon = {"x": [0, 99, 99, 0], "y": [-99, -99, 99, 99]}
    np.testing.assert_array_equal(display.selected_rows, np.flatnonzero(X[:, 0] > 0))


def test_marimo_output_has_frame_and_widget():
    html = twk.show_steps(twk.TKMeans(3).fit(X), X)._display_().text
    assert "<iframe" in html and "marimo-anywidget" in html


@pytest.mark.parametrize("transformer", [PCA(2), twk.TablePreprocessor()])
def test_plot_clusters_draws_each_row_in_its_cluster(transformer):
    model = make_pipeline(transformer, twk.TKMeans(3)).fit(X)
    figure = twk.plot_clusters(model, X, names=["a", "b", "c"])
    counts = [sum(pd.notna(trace.x).sum() for trace in figure.data if trace.name == name) for name in "abc"]
    assert counts == np.bincount(model[-1].labels_).tolist()


def test_plot_clusters_has_ticks_in_column_units_and_literal_titles(frame):
    model = make_pipeline(twk.TablePreprocessor(), twk.TKMeans(3)).fit(frame)
    axis = twk.plot_clusters(model, frame).layout.xaxis
    tick_rows = pd.DataFrame({"<b>spend</b>": [float(text.replace(",", "")) for text in axis.ticktext], "age": 40})
    np.testing.assert_allclose(model[0].transform(tick_rows)[:, 0], axis.tickvals, atol=1e-3)
    assert len(axis.tickvals) >= 5 and "&lt;b&gt;" in axis.title.text


def test_plot_profiles_has_row_per_column_and_column_per_cluster(frame):
    model = make_pipeline(twk.TablePreprocessor(), twk.TKMeans(3)).fit(frame)
    assert np.shape(twk.plot_profiles(model, frame).data[0].z) == (2, 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: twk.show_steps(PCA(), X), "twk estimator"),
        (lambda model: twk.show_steps(model, X[:, :2]), "features"),
        (lambda model: twk.plot_clusters(model, X, names=["a"]), "names"),
        (lambda model: twk.launch_app(pd.DataFrame()), "with rows"),
        (lambda model: twk.launch_app("table.csv"), "data frame"),
    ],
)
def test_invalid_input_raises_input_error(call, message):
    with pytest.raises(twk.InputError, match=message):
        call(twk.TKMeans(3).fit(X))


def test_import_loads_neither_streamlit_nor_plotly():
    code = "import sys, twk; twk.TKMeans, twk.TablePreprocessor; assert not {'streamlit', 'plotly'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
