"""Each comparison algorithm against an independent reference."""

import kmedoids
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from twk import TWKM, FuzzyCMeans, GridKMeans, KMeans, KMeansPlusPlus, KMedoids, ZKMeans, ZKMedoids
from twk.steps.step import Stage

X = make_blobs(500, 3, centers=5, cluster_std=2.5, random_state=4)[0]


def make_column(*values):
    return np.array(values, float)[:, None]


def get_initial_centers(model):
    return [step for step in model.steps_ if step.stage is Stage.SEED][-1].centres


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("estimator_class", [KMeans, KMeansPlusPlus, ZKMeans])
def test_kmeans_matches_scikit_learn_from_same_init(estimator_class, seed):
    rows = make_blobs(500, 3, centers=5, cluster_std=2.5, random_state=seed)[0]
    model = estimator_class(5, keep_steps=True).fit(rows)
    reference = cluster.KMeans(5, init=get_initial_centers(model), tol=0).fit(rows)
    np.testing.assert_array_equal(model.labels_, reference.labels_)
    np.testing.assert_allclose(model.cluster_centers_, reference.cluster_centers_)
    assert model.steps_[-1].objective == pytest.approx(reference.inertia_)


def test_kmeans_plus_plus_samples_by_squared_distance():
    models = (KMeansPlusPlus(2, n_init=1, spins=1, random_state=seed, keep_steps=True) for seed in range(400))
    draws = np.array([get_initial_centers(model.fit(make_column(0, 1, 3)))[:, 0] for model in models])
    assert (draws[draws[:, 0] == 0, 1] == 3).mean() == pytest.approx(0.9, abs=0.06)


def test_sampled_starts_match_scikit_learn_inertia():
    rows = make_blobs(30_000, centers=12, random_state=1)[0]
    model = KMeansPlusPlus(12, keep_steps=True).fit(rows)
    assert model.steps_[-1].objective <= 1.02 * cluster.KMeans(12, n_init=10, random_state=0).fit(rows).inertia_
    assert any("sample" in step.note for step in model.steps_ if step.stage is Stage.SEED)


def test_sampling_preserves_small_distant_cluster():
    rows, true_labels = make_blobs([100_000, 100_000, 5], centers=[[0, 0], [10, 0], [5, 900]], random_state=0)
    model = KMeansPlusPlus(3, keep_steps=True).fit(rows)
    assert adjusted_rand_score(true_labels, model.labels_) > 0.999
    assert (true_labels[model.steps_[-2].rows] == 2).sum() == 5


@pytest.mark.parametrize("estimator_class", [KMedoids, ZKMedoids])
def test_kmedoids_matches_kmedoids_package_from_same_init(estimator_class):
    model = estimator_class(5, keep_steps=True).fit(X)
    reference = kmedoids.alternating(cdist(X, X), cdist(get_initial_centers(model), X).argmin(axis=1))
    np.testing.assert_array_equal(model.cluster_centers_, X[reference.medoids])
    assert model.steps_[-1].objective == pytest.approx(reference.loss)


def test_approximate_medoid_is_exact_and_noted():
    rows = np.random.default_rng(0).exponential(size=(7_100, 2))
    model = KMedoids(1, keep_steps=True).fit(rows)
    totals = np.concatenate([cdist(batch, rows).sum(axis=1) for batch in np.split(rows, 20)])
    np.testing.assert_array_equal(model.cluster_centers_[0], rows[totals.argmin()])
    assert "sample" in model.steps_[-2].note


def test_kmedoids_init_maps_to_distinct_rows():
    model = KMedoids(2, init=[[0.1], [0.2]], keep_steps=True).fit(make_column(0, 0, 1, 9))
    np.testing.assert_array_equal(get_initial_centers(model), make_column(0, 1))


@pytest.mark.parametrize("k", [2, 5, 9])
def test_density_peak_init_matches_definition(k):
    rows = X[np.lexsort(X.T[::-1])]
    is_neighbor = cdist(rows, rows) <= pdist(rows).mean() / k
    is_available = np.ones(len(rows), bool)
    seeds = []
    for _ in range(k):
        seeds.append(np.where(is_available, is_neighbor.sum(axis=1), -1).argmax())
        is_available &= ~is_neighbor[seeds[-1]]
    np.testing.assert_array_equal(get_initial_centers(ZKMeans(k, keep_steps=True).fit(X)), rows[seeds])


def test_density_peak_init_counts_duplicates_and_falls_back_to_farthest_row():
    model = ZKMeans(2, radius=10, keep_steps=True).fit(make_column(0, 1, 1, 1, 4))
    assert model.steps_[1].note.startswith("Centre 0 is the densest row: it has 4 neighbours within 8.")
    assert "farthest" in model.steps_[2].note and get_initial_centers(model)[1] == 4


def test_twkm_matches_worked_example():
    # The row at 5 supports both centers, which converge to (0 + 1 + 5) / 3 and (5 + 9 + 10) / 3.
    model = TWKM(2, init=make_column(0, 10)).fit(make_column(0, 1, 5, 9, 10))
    np.testing.assert_allclose(model.cluster_centers_, make_column(2, 8))
    assert list(model.regions_) == ["core", "core", "edge", "core", "core"]
    # The mean distance is 1.8, so a core radius of 2 x 0.5 x 1.8 excludes the rows that are 2 from their center.
    narrow = TWKM(2, eps2=0.5, init=make_column(0, 10)).fit(make_column(0, 1, 5, 9, 10))
    assert list(narrow.regions_) == ["edge", "core", "edge", "core", "edge"]


def test_twkm_restarts_coincident_centers():
    model = TWKM(3, init=make_column(0, 0.1, 60)).fit(make_column(0, 1, 50, 51, 90, 91))
    assert sorted(model.cluster_centers_[:, 0]) == pytest.approx([0.5, 50.5, 90.5])


@pytest.mark.parametrize("fuzzifier", [2.0, 1.5])
def test_fuzzy_c_means_matches_bezdek_formulas(fuzzifier):
    def compute_memberships(centers):
        distances = cdist(X, centers)
        return 1 / ((distances[:, :, None] / distances[:, None, :]) ** (2 / (fuzzifier - 1))).sum(axis=2)

    centers = start = X[:5] + 0.5
    for _ in range(10):
        weights = compute_memberships(centers) ** fuzzifier
        centers = weights.T @ X / weights.sum(axis=0)[:, None]
    model = FuzzyCMeans(5, fuzzifier=fuzzifier, init=start, tol=0, max_iter=10).fit_quietly(X)
    np.testing.assert_allclose(model.cluster_centers_, centers)
    np.testing.assert_allclose(model.memberships(X), compute_memberships(centers))
    np.testing.assert_array_equal(model.labels_, compute_memberships(centers).argmax(axis=1))
    np.testing.assert_allclose(model.memberships(model.cluster_centers_), np.eye(5), atol=1e-12)


def test_grid_kmeans_matches_scikit_learn_on_weighted_cells():
    model = GridKMeans(5, keep_steps=True).fit(X)
    grid = model.grid_
    seeds = get_initial_centers(model)
    np.testing.assert_array_equal(seeds[0], grid.means[grid.counts.argmax()])
    assert pdist(seeds).min() > pdist(X).mean() / 5**0.5
    reference = cluster.KMeans(5, init=seeds, tol=0).fit(grid.means, sample_weight=grid.counts)
    np.testing.assert_array_equal(model.labels_, reference.labels_[grid.locate_rows(X)])
    np.testing.assert_allclose(model.cluster_centers_, reference.cluster_centers_)
