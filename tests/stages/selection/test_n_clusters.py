"""The choice of K, and the test for cluster structure."""

import numpy as np
import pytest

from twk import TKMeans
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.stages.selection.density_valleys import ValleySample, compute_valley_scores


def select_k(X):
    return TKMeans("auto").fit(X).k_evidence_


def generate_coded_columns(rng, n_rows):
    return np.column_stack([2 * rng.integers(2, size=n_rows), np.eye(3)[rng.integers(3, size=n_rows)]])


def score_valleys(points, centers):
    weights = np.ones(len(points))
    sample = ValleySample(points, weights, weights, np.empty((0, points.shape[1])))
    return compute_valley_scores(sample, np.array(centers, float))


def test_valley_scores_count_modes_and_not_centers():
    rng = np.random.default_rng(0)
    points = np.concatenate([rng.normal(0, 1, (500, 1)), rng.normal(10, 1, (500, 1))])
    within, between = score_valleys(points, [[-1], [1], [10]])
    assert within < 1 and between > 10


def test_fitted_centers_open_no_valley_in_many_dimensions():
    points = np.random.default_rng(0).normal(size=(60, 200))
    assert score_valleys(points, [points[:30].mean(axis=0), points[30:].mean(axis=0)])[0] < 2


@pytest.mark.parametrize("distribution", ["normal", "uniform", "lognormal"])
@pytest.mark.parametrize("shape", [(200, 1), (3000, 2), (20_000, 6)])
@pytest.mark.parametrize("has_codes", [False, True])
def test_unimodal_data_has_no_clear_k(distribution, shape, has_codes):
    rng = np.random.default_rng(1)
    X = getattr(rng, distribution)(size=shape)
    if has_codes:
        X = np.column_stack([X / X.std(axis=0), generate_coded_columns(rng, len(X))])
    evidence = select_k(X)
    assert not evidence.clear and "segmentation" in evidence.note


@pytest.mark.parametrize(("k", "n_features"), [(3, 1), (7, 8), (5, 300), (30, 2)])
def test_separate_blobs_have_clear_true_k(k, n_features):
    evidence = select_k(generate_blobs(120 * k, k, n_features, 8)[0])
    assert (evidence.best, evidence.clear) == (k, True)
    assert evidence.candidates[0] == k and len(set(evidence.candidates)) == 3


def test_touching_blobs_in_many_dimensions_have_true_k():
    assert select_k(generate_blobs(6000, 6, 16, TOUCHING)[0]).best == 6


def test_independent_coded_columns_do_not_add_clusters():
    X = generate_blobs(2000, 4, 3, 8)[0]
    assert select_k(np.column_stack([X, 2 * generate_coded_columns(np.random.default_rng(0), 2000)])).best == 4


def test_dependent_coded_columns_are_structure():
    rng = np.random.default_rng(0)
    means = np.repeat([[1.5] * 8, [4.5] * 8, [1.5] * 4 + [4.5] * 4], 100, axis=0)
    evidence = select_k(np.clip(rng.normal(means, 0.6).round(), 1, 5))
    assert (evidence.best, evidence.clear) == (3, True)


@pytest.mark.parametrize("n_features", [1, 3])
@pytest.mark.parametrize("cluster_size", [6, 10])
def test_few_rows_in_compact_groups_are_clear(n_features, cluster_size):
    means = np.repeat([0, 12, 24], cluster_size)[:, None]
    evidence = select_k(np.random.default_rng(0).normal(means, 1, (len(means), n_features)))
    assert (evidence.best, evidence.clear) == (3, True)


def test_small_tiers_beside_a_dense_one_are_counted():
    means = np.repeat([0, 14, 26], [30, 6, 5])[:, None]
    evidence = select_k(np.random.default_rng(0).normal(means, 1, (len(means), 2)))
    assert (evidence.best, evidence.clear) == (3, True)
