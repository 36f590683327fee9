import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from twk import TKMeans
from twk.samples.blobs import generate_blobs
from twk.stages.lloyd import nearest
from twk.steps.grid_events import CenterSwapped


def generate_size_tiers(row_count, seed):
    """Return log sizes in three tiers, of which the last has two rows."""
    tiers = np.repeat([0, 1, 2], [row_count - 6, 4, 2])
    return np.random.default_rng(seed).normal(1.7 * tiers[:, None], 0.15, (row_count, 2)), tiers


@pytest.mark.parametrize("row_count", [20, 35, 50])
def test_small_groups_get_centers_but_one_far_row_is_an_outlier(row_count):
    for seed in range(15):
        X, tiers = generate_size_tiers(row_count, seed)
        assert adjusted_rand_score(tiers, TKMeans(3).fit_predict(X)) == 1
        model = TKMeans(3).fit(np.vstack([X, [12, 0]]))
        assert adjusted_rand_score(tiers, model.labels_[:-1]) == 1
        assert model.regions_[-1] == "outlier"


def test_edge_rows_of_a_small_table_move_the_centers():
    X = generate_blobs(120, 3, 10)[0]
    model = TKMeans(3).fit(X)
    assert (model.grid_.counts[model.grid_.counts < model.density_]).sum() > 0.1 * len(X)
    np.testing.assert_allclose(model.cluster_centers_, [X[model.labels_ == k].mean(axis=0) for k in range(3)])


@pytest.mark.parametrize(("n_rows", "n_clusters", "n_features", "separation"), [(12_000, 8, 300, 5), (8000, 80, 12, 7)])
def test_wide_data_and_many_clusters_match_the_true_centers(n_rows, n_clusters, n_features, separation):
    X, true_labels, centers = generate_blobs(n_rows, n_clusters, n_features, separation, seed=2)
    expected = adjusted_rand_score(true_labels, nearest(X, centers)[0])
    assert adjusted_rand_score(true_labels, TKMeans(n_clusters).fit_predict(X)) > expected - 0.01


def test_each_of_several_simultaneous_swaps_is_a_step():
    model = TKMeans(60, keep_steps=True).fit(generate_blobs(6000, 60, 8, 4)[0])
    moved_counts = [
        (before.centres != after.centres).any(axis=1).sum()
        for before, after in zip(model.steps_, model.steps_[1:], strict=False)
        if isinstance(after.event, CenterSwapped)
    ]
    assert len(moved_counts) > 1
    assert max(moved_counts) <= 2  # The removed center, and that of the cluster which it splits.


@pytest.mark.parametrize("seed", range(3))
def test_clusters_with_far_fewer_rows_than_features_are_found(seed):
    X, true_labels, _ = generate_blobs(150, 3, 2000, 11, seed=seed)
    assert adjusted_rand_score(true_labels, TKMeans(3).fit_predict(X)) > 0.97
