import numpy as np
import pytest
from scipy.special import softmax

from twk import TKMeans
from twk.samples.blobs import generate_blobs
from twk.sources.in_memory import create_matrix_source
from twk.stages.lloyd import nearest
from twk.stages.selection.grid_size import resize_grid


@pytest.mark.parametrize(("n_clusters", "n_features", "separation"), [(60, 2, 4), (5, 3, 3), (7, 40, 4), (4, 6, 1e4)])
def test_kernel_agrees_with_float64_confidence_in_core_cells(n_clusters, n_features, separation):
    X = generate_blobs(8000, n_clusters, n_features, separation)[0]
    model = TKMeans(n_clusters).fit(X)
    is_in_core_cell = model.grid_.counts[model.grid_.locate_rows(X)] >= model.density_
    rows = X[is_in_core_cell]
    assert np.array_equal(model.labels_[is_in_core_cell], nearest(rows, model.cluster_centers_)[0])
    is_confident = model.predict_proba(rows).max(axis=1) >= model.min_confidence
    assert np.array_equal((model.regions_ == "core")[is_in_core_cell], is_confident)


def test_resized_grid_equals_a_new_grid():
    X = generate_blobs(3000, 4, 500, 3)[0]
    actual = resize_grid(TKMeans(4).make_grid(X), create_matrix_source(X), 4, 5)
    expected = TKMeans(4, grid_size=5).make_grid(X)
    assert np.array_equal(actual.means, expected.means)
    assert np.array_equal(actual.sample.rows, expected.sample.rows)


@pytest.mark.parametrize("n_features", [1, 2, 5, 20])
def test_labeling_pass_measures_the_inertia_of_seen_and_unseen_rows(n_features):
    X = generate_blobs(3003, 4, n_features)[0]
    rule = TKMeans(4).fit(X).rule_
    for rows in (X, np.vstack([X, 100 * X[:5]])):
        labels, _, inertia = rule.decide_with_inertia(rows)
        assert inertia == pytest.approx(np.square(rows - rule.centers[labels]).sum(), rel=1e-12)


@pytest.mark.parametrize("n_features", [2, 300])
def test_probabilities_of_a_center_rule_follow_its_log_scores(n_features):
    X = generate_blobs(1000, 5, n_features, 3)[0]
    model = TKMeans(5).fit(X)
    scores = model.rule_.compute_log_scores(X).T
    is_most_probable = scores.argmax(axis=1) == model.labels_
    expected = softmax(scores, axis=1)[is_most_probable]
    assert model.predict_proba(X)[is_most_probable] == pytest.approx(expected, rel=1e-9, abs=1e-300)
    second_cluster = model.assign_rows(X).second_cluster
    assert np.array_equal(second_cluster[is_most_probable], scores.argsort()[is_most_probable, -2])
