import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import twk
from benchmarks.table_datasets import generate_customers
from twk.cli import main


@pytest.fixture(scope="module")
def customers():
    return generate_customers(400, 3, seed=1)[0]


@parametrize_with_checks([twk.TablePreprocessor()])
def test_transformer_passes_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("read_csv", [pd.read_csv, pl.read_csv])
def test_pipeline_gives_labels_of_command(customers, tmp_path, monkeypatch, read_csv):
    monkeypatch.chdir(tmp_path)
    customers.to_csv("in.csv", index=False)
    assert main(["cluster", "in.csv", "-k", "3", "-o", "out.csv", "--model", "command.json"]) == 0
    expected = pd.read_csv("out.csv").cluster.tolist()
    frame = read_csv("in.csv")
    pipeline = make_pipeline(twk.TablePreprocessor(), twk.TKMeans(3))
    assert pipeline.fit_predict(frame).tolist() == expected
    assert twk.load_pipeline("command.json").predict(frame).tolist() == expected
    assert twk.load_pipeline("command.json").fit_predict(frame).tolist() == expected
    assert pickle.loads(pickle.dumps(pipeline)).predict(frame).tolist() == expected

    twk.save_pipeline(pipeline, "pipeline.json", names=["a", "b", "c"])
    assert main(["predict", "pipeline.json", "in.csv", "-o", "again.csv"]) == 0
    assert pd.read_csv("again.csv").cluster_name.tolist() == ["abc"[cluster] for cluster in expected]


def test_transform_keeps_every_row_and_is_independent_of_batch(customers):
    transformer = twk.TablePreprocessor(exclude=["recency"], weights={"city": 0.5}).set_output(transform="pandas")
    expected = transformer.fit_transform(customers)
    assert "city = Rome" in expected and "recency" not in expected
    for row in (0, int(customers.basket.isna().argmax())):
        pd.testing.assert_frame_equal(transformer.transform(customers.iloc[[row], :0:-1]), expected.iloc[[row]])
    assert np.isfinite(transformer.transform(customers.reindex([0, -1]))).all(axis=None)


def test_save_pipeline_rejects_other_steps_and_wrong_names(customers, tmp_path):
    pipeline = make_pipeline(twk.TablePreprocessor(), StandardScaler(), twk.TKMeans(3)).fit(customers)
    with pytest.raises(twk.InputError, match="got TablePreprocessor, StandardScaler, TKMeans"):
        twk.save_pipeline(pipeline, tmp_path / "m.json")
    del pipeline.steps[1]
    with pytest.raises(twk.InputError, match="each of 3 clusters; got 1"):
        twk.save_pipeline(pipeline, tmp_path / "m.json", ["one"])
    assert not list(tmp_path.iterdir())
