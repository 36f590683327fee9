"""Seeded properties of TK-means on its defaults."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from twk import TKMeans
from twk.analysis.evaluation.scores import compute_ari
from twk.samples.blobs import NOISE, TOUCHING, generate_blobs
from twk.stages.lloyd import nearest

parametrize_seeds = pytest.mark.parametrize("seed", range(4))


def score_without_noise(true_labels, labels):
    return compute_ari(true_labels[true_labels != NOISE], labels[true_labels != NOISE])


@parametrize_seeds
@pytest.mark.parametrize("n_features", [1, 2, 3, 9, 64, 500])
def test_recovers_separate_blobs_for_any_n_features(seed, n_features):
    X, true_labels, _ = generate_blobs(600, 3 + seed, n_features, separation=10, seed=seed)
    model = TKMeans(3 + seed).fit(X)
    assert compute_ari(true_labels, model.labels_) > 0.99
    assert 0.5 < np.mean(model.regions_ == "core") < 1


@pytest.mark.parametrize("n_features", [2, 3, 8, 32])
def test_touching_blobs_match_true_center_assignment(n_features):
    X, true_labels, centers = generate_blobs(60_000, 10, n_features, TOUCHING)
    reference_score = compute_ari(true_labels, nearest(X, centers)[0])
    assert compute_ari(true_labels, TKMeans(10).fit_predict(X)) > reference_score - 0.01


@pytest.mark.parametrize("seed", [102, 8], ids=["slow convergence", "swap missed on the first sample"])
def test_centers_converge_in_high_dimensions(seed):
    X, true_labels, centers = generate_blobs(200_000, 15, 32, TOUCHING, seed=seed)
    reference_score = compute_ari(true_labels, nearest(X, centers)[0])
    assert compute_ari(true_labels, TKMeans(15).fit_predict(X)) > reference_score - 0.01


@parametrize_seeds
@pytest.mark.parametrize(("n_features", "noise"), [(2, 0.2), (2, 0.5), (3, 0.5), (6, 0.5)])
def test_noise_does_not_bias_centers(seed, n_features, noise):
    X, true_labels, _ = generate_blobs(4000, 3 + 2 * seed, n_features, noise=noise, seed=seed)
    model = TKMeans(3 + 2 * seed).fit(X)
    assert score_without_noise(true_labels, model.labels_) > 0.985
    assert np.mean(model.regions_[true_labels == NOISE] == "core") < 0.15


@parametrize_seeds
@pytest.mark.parametrize(("large_deviation", "small_deviation"), [(1, 1), (0.1, 1), (1, 0.2)])
def test_recovers_small_clusters_beside_large_cluster(seed, large_deviation, small_deviation):
    true_labels = np.repeat(range(4), [900, 70, 70, 70])
    deviations = np.where(true_labels == 0, large_deviation, small_deviation)[:, None]
    X = np.array([[0, 0], [7, 0], [0, 7], [7, 7]])[true_labels] + deviations * np.random.default_rng(seed).normal(
        size=(1110, 2)
    )
    assert compute_ari(true_labels, TKMeans(4).fit_predict(X)) > 0.98


def test_recovers_twelve_row_cluster_among_100_000_rows():
    rng = np.random.default_rng(0)
    X = np.vstack([generate_blobs(100_000, 2)[0], rng.normal(40, 0.3, (12, 2))])
    labels = TKMeans(3).fit_predict(X)
    assert np.flatnonzero(labels == labels[-1]).tolist() == list(range(100_000, 100_012))


TRANSFORMS = {
    "tiny": lambda X: X * 1e-6,
    "far": lambda X: X + 1e9,
    "constant column": lambda X: np.column_stack([X, np.full(len(X), 14.62)]),
    "float32": lambda X: X.astype(np.float32),
    "column-major": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=0)[::2],
    "frame": pd.DataFrame,
}


@pytest.mark.parametrize("n_features", [2, 3, 6])
@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_clusters_are_invariant_to_transform(transform, n_features):
    X = generate_blobs(3000, 5, n_features)[0]
    assert compute_ari(TKMeans(5).fit_predict(X), TKMeans(5).fit_predict(transform(X))) > 0.99


@pytest.mark.parametrize("n_samples", [40, 3000])
@pytest.mark.parametrize("n_features", [1, 2, 10])
@pytest.mark.parametrize("extreme_value", [999_999, -1e30])
def test_extreme_value_is_outlier_and_changes_no_other_label(n_samples, n_features, extreme_value):
    X = generate_blobs(n_samples, 3, n_features, separation=9)[0]
    contaminated = np.vstack([X, X[0]])
    contaminated[-1, -1] = extreme_value
    model = TKMeans(3).fit(contaminated)
    assert model.regions_[-1] == "outlier"
    assert compute_ari(TKMeans(3).fit_predict(X), model.labels_[:-1]) > 0.99


@parametrize_seeds
@pytest.mark.parametrize("n_samples", [200, 150_000])
def test_labels_are_invariant_to_row_order(seed, n_samples):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(size=(n_samples, 2 + seed)).round(1)
    order = rng.permutation(n_samples)
    assert np.array_equal(TKMeans(6).fit_predict(X)[order], TKMeans(6).fit_predict(X[order]))


@pytest.mark.parametrize("seed", range(40))
def test_small_input_gives_exactly_n_clusters(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(1, 60), rng.integers(1, 9))
    X = [rng.integers(0, 3, shape), rng.standard_cauchy(shape), rng.random(shape) < 0.05][seed % 3].astype(float)
    k = rng.integers(1, len(np.unique(X, axis=0)) + 1)
    model = TKMeans(k).fit(X)
    assert set(model.labels_) == set(range(k))
    assert np.array_equal(model.predict(X), model.labels_)
    assert model.grid_.counts.sum() == len(X)


@pytest.mark.parametrize("k", [2, 3, 7, 12, 20, 30])
@pytest.mark.parametrize(("n_features", "noise"), [(2, 0), (2, 0.1), (3, 0.1)])
def test_auto_selects_true_n_clusters(k, n_features, noise):
    X = generate_blobs(150 * k, k, n_features, noise=noise, seed=k)[0]
    model = TKMeans("auto").fit(X)
    assert (model.n_clusters_, model.k_evidence_.clear) == (k, True)
    assert np.array_equal(model.labels_, TKMeans(k).fit_predict(X))


@pytest.mark.parametrize("n_samples", [300, 20_000])
@pytest.mark.parametrize("n_features", [1, 2, 3, 6])
def test_uniform_data_has_no_clear_k(n_samples, n_features):
    model = TKMeans("auto", keep_steps=True).fit(np.random.default_rng(0).random((n_samples, n_features)))
    assert not model.k_evidence_.clear
    assert "no clear K" in model.steps_[0].note


@pytest.mark.parametrize("order", "CF")
def test_float32_is_not_copied(order):
    X = generate_blobs(1_000_000, 5, 3)[0].astype(np.float32, order=order)
    TKMeans(5).fit(X[:1000].copy(order=order))  # Excludes the memory of JIT compilation.
    tracemalloc.start()
    model = TKMeans(5).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - model.labels_.nbytes - model.regions_.codes.nbytes < X.nbytes / 2


def test_concurrent_fits_are_independent():
    datasets = [generate_blobs(120_000, 4, seed=seed)[0] for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        concurrent_labels = list(pool.map(lambda X: TKMeans(4).fit_predict(X), datasets))
    assert all(
        np.array_equal(labels, TKMeans(4).fit_predict(X)) for X, labels in zip(datasets, concurrent_labels, strict=True)
    )
