import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import metrics
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import twk
from twk.catalog import ALGORITHMS

RNG = np.random.default_rng(0)
CLASSES = np.arange(300) % 3
BLOBS = RNG.normal(size=(300, 2)) + np.array([[0, 0], [12, 0], [0, 12]])[CLASSES]
NOISE = RNG.normal(size=(1000, 4))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_stability_has_one_row_per_cluster_and_leaves_model_unchanged(algorithm):
    model = ALGORITHMS[algorithm](3).fit_quietly(BLOBS)
    centers = model.cluster_centers_.copy()
    stability = twk.evaluate_stability(model, BLOBS, n_resamples=2)
    assert stability["size"].tolist() == np.bincount(model.labels_).tolist()
    assert stability["jaccard"].between(0, 1).all()
    np.testing.assert_array_equal(model.cluster_centers_, centers)


def test_separate_blobs_are_stable_and_split_gaussian_is_not():
    assert twk.evaluate_stability(twk.TKMeans("auto").fit(BLOBS), BLOBS)["jaccard"].min() > 0.98
    assert twk.evaluate_stability(twk.TKMeans(4).fit(NOISE), NOISE)["jaccard"].max() < 0.7


def test_stability_is_per_cluster():
    X = np.vstack([NOISE, NOISE[:300] / 2 + 30])
    model = twk.TKMeans(4).fit(X)
    jaccards = twk.evaluate_stability(model, X)["jaccard"]
    assert jaccards.pop(model.labels_[-1]) > 0.98 and jaccards.max() < 0.8


def test_small_distant_cluster_of_large_table_is_stable():
    X = np.random.default_rng(0).normal(size=(100_000, 2))
    X[:40] += 500
    assert twk.evaluate_stability(twk.TKMeans(2).fit(X), X, n_resamples=3)["jaccard"].min() > 0.9


def test_stability_accepts_few_distinct_rows_and_sparse_input():
    X = np.array([[0.0], [0], [5], [5], [9]])
    assert twk.evaluate_stability(twk.KMeansPlusPlus(3).fit(X), X)["jaccard"].tolist() == [1, 1, 1]
    model = twk.TKMeans(3).fit(BLOBS)
    pd.testing.assert_frame_equal(twk.evaluate_stability(model, csr_array(BLOBS)), twk.evaluate_stability(model, BLOBS))


def test_invalid_arguments_raise():
    with pytest.raises(NotFittedError):
        twk.evaluate_stability(twk.TKMeans(3), BLOBS)
    with pytest.raises(twk.InputError, match="twk estimator"):
        twk.profile_clusters("model", BLOBS)
    model = twk.TKMeans(3).fit(BLOBS)
    with pytest.raises(twk.InputError, match="n_resamples"):
        twk.evaluate_stability(model, BLOBS, n_resamples=0)
    with pytest.raises(twk.InputError, match="y must have shape"):
        twk.score_clusters(model, BLOBS, [1, 2])


def test_pipeline_is_described_in_original_units():
    frame = pd.DataFrame(
        {"spend": np.exp(BLOBS[:, 0] / 3 + 5), "visits": BLOBS[:, 1], "plan": np.array(list("abc"))[CLASSES]}
    )
    pipeline = make_pipeline(twk.TablePreprocessor(), twk.TKMeans(3)).fit(frame)
    labels = pipeline.predict(frame)
    profiles = twk.profile_clusters(pipeline, frame)
    assert profiles.loc["spend", "median"].tolist() == pytest.approx(frame.spend.groupby(labels).median().tolist())
    assert sorted(profiles.loc["plan", "category"]) == ["a", "b", "c"]
    assert (twk.describe_clusters(pipeline, frame)[["precision", "recall"]] == 1).all(axis=None)


def test_scores_equal_scikit_learn():
    model = twk.TKMeans(4).fit(BLOBS)
    scores = twk.score_clusters(model, BLOBS, CLASSES.astype(str)).loc["all"]
    assert scores["silhouette"] == pytest.approx(metrics.silhouette_score(BLOBS, model.labels_))
    assert scores["ari"] == pytest.approx(metrics.adjusted_rand_score(CLASSES, model.labels_))


def test_k_evidence_is_available_for_given_k():
    assert twk.tabulate_k_evidence(twk.KMeans(5).fit(BLOBS), BLOBS).query("is_clear").index.tolist() == [3]
    assert not twk.tabulate_k_evidence(twk.TKMeans(3).fit(NOISE), NOISE)["is_clear"].any()
