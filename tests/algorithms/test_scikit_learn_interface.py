"""What scikit-learn's KMeans offers, on every estimator."""

import copy
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from twk import FuzzyCMeans, InputError, KMeans, KMeansPlusPlus, Stream, TKMeans, ToleranceKMeans
from twk.algorithms.card import Card
from twk.algorithms.row_base import MAX_ITER, TOL, NearestCentre, Round, RowClusterer
from twk.algorithms.row_starts import spread_start
from twk.catalog import ALGORITHMS
from twk.samples.blobs import SEPARATE, TOUCHING, generate_blobs
from twk.stages.lloyd import nearest
from twk.stages.rows import matrix, training_rows

parametrize_algorithms = pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
X, TRUE_LABELS, _ = generate_blobs(600, 3, separation=TOUCHING)
WEIGHTS = np.random.default_rng(0).integers(0, 5, len(X))


class Medians(RowClusterer):
    card = Card("Medians", "", "", (TOL, MAX_ITER))

    def __init__(self, n_clusters=3, tol=0.0, max_iter=100, keep_steps=True):
        self.n_clusters = n_clusters
        self.tol = tol
        self.max_iter = max_iter
        self.keep_steps = keep_steps

    def _start(self, X):
        return spread_start(X, self.n_clusters, 2, 2, 0)

    def _rounds(self, X, centres):
        while True:
            labels, _ = nearest(X, centres)
            medians = np.array([np.median(X[labels == cluster], axis=0) for cluster in range(len(centres))])
            yield Round(NearestCentre(centres), medians, 0.0, "the centres move")
            centres = medians


@parametrize_algorithms
def test_transform_score_and_inertia_match_definitions(algorithm):
    model = algorithm(3).fit(X, sample_weight=WEIGHTS)
    distances = cdist(X, model.cluster_centers_)
    inertias = distances[np.arange(len(X)), model.labels_] ** 2
    assert model.transform(X) == pytest.approx(distances)
    assert model.inertia_ == pytest.approx(inertias @ WEIGHTS)
    assert model.score(X) == pytest.approx(-inertias.sum())
    assert model.score(X, sample_weight=WEIGHTS) == pytest.approx(-model.inertia_)


@pytest.mark.parametrize(("n_samples", "tolerance"), [(600, 1e-9), (60_000, 0.01)])
def test_stream_estimates_inertia(n_samples, tolerance):
    rows = generate_blobs(n_samples, 4, separation=TOUCHING)[0]
    streamed = TKMeans(4).fit(Stream(lambda: np.array_split(rows, 3)))
    assert streamed.inertia_ == pytest.approx(TKMeans(4).fit(rows).inertia_, rel=tolerance)


@pytest.mark.parametrize(
    "estimator",
    [
        *(algorithm(3, keep_steps=True) for algorithm in ALGORITHMS.values()),
        TKMeans("auto"),
        TKMeans.published(3),
        ToleranceKMeans(3, uncertain="defer", metric="mahalanobis"),
        Medians(),
    ],
    ids=repr,
)
def test_whole_weights_equal_repeated_rows_in_any_order(estimator):
    repeated = copy.copy(estimator).fit(np.random.default_rng(1).permutation(np.repeat(X, WEIGHTS, axis=0)))
    weighted = estimator.fit(X, sample_weight=WEIGHTS)
    assert weighted.cluster_centers_ == pytest.approx(repeated.cluster_centers_)
    assert np.array_equal(weighted.labels_, repeated.predict(X))
    assert np.array_equal(weighted.regions_.codes, repeated.decide(X)[1].codes)
    assert weighted.predict_proba(X) == pytest.approx(repeated.predict_proba(X))


@pytest.mark.parametrize("algorithm", [KMeans, KMeansPlusPlus])
def test_whole_weights_equal_repeated_rows_beyond_sample(algorithm, monkeypatch):
    monkeypatch.setattr(training_rows, "MAX_SAMPLE_ROWS", 100)
    expected = algorithm(6).fit(np.repeat(X, WEIGHTS, axis=0)[::-1]).cluster_centers_
    assert algorithm(6).fit(X, sample_weight=WEIGHTS).cluster_centers_ == pytest.approx(expected)


@parametrize_algorithms
@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e6])
def test_fractional_weights_move_centers(algorithm, scale):
    rows, true_labels, _ = generate_blobs(900, 2, separation=2 * SEPARATE)
    weights = np.exp(rows[:, 0] - np.array([rows[true_labels == k, 0].mean() for k in range(2)])[true_labels])
    model = algorithm(2).fit(rows, sample_weight=scale * weights)
    assert adjusted_rand_score(true_labels, model.labels_) == 1
    for cluster, center in enumerate(model.cluster_centers_):
        members = model.labels_ == cluster
        assert center == pytest.approx(np.average(rows[members], axis=0, weights=weights[members]), abs=0.35)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones(5), r"shape \(n_samples,\) = \(600,\); got shape \(5,\)"),
        (-WEIGHTS, r"non-negative and below 1e\+100; got -4 at index 0"),
        (np.full(600, np.nan), "non-negative and below"),
        (np.zeros(600), "at least one non-zero"),
        (["heavy"] * 600, "real numbers"),
        (np.arange(600) < 2, "only 2 distinct rows"),
    ],
)
@pytest.mark.parametrize("algorithm", [TKMeans, KMeans])
def test_invalid_weights_raise(algorithm, weights, message):
    with pytest.raises(InputError, match=message):
        algorithm(3).fit(X, sample_weight=weights)


def test_unsupported_weights_and_sparse_input_raise():
    with pytest.raises(InputError, match="sample_weight must be None when X is a Stream"):
        TKMeans(3).fit(Stream(lambda: [X]), sample_weight=WEIGHTS)
    with pytest.raises(InputError, match="whole numbers for Medians"):
        Medians().fit(X, sample_weight=WEIGHTS + 0.5)
    with pytest.raises(InputError, match="X must be dense for Medians"):
        Medians().fit(sparse.csr_array(X))


@parametrize_algorithms
def test_sparse_input_gives_dense_result(algorithm, monkeypatch):
    monkeypatch.setattr(matrix, "_VALUES_PER_DENSE_BATCH", 1000)
    rows = np.maximum(generate_blobs(500, 3, 6)[0], 0)
    expected = algorithm(3).fit(rows)
    model = algorithm(3, keep_steps=True).fit(sparse.coo_matrix(rows))
    assert np.array_equal(model.labels_, expected.labels_)
    assert model.inertia_ == pytest.approx(expected.inertia_)
    assert model.transform(sparse.csc_array(rows)) == pytest.approx(expected.transform(rows))
    assert model.assign_rows(sparse.csr_array(rows)).confidence == pytest.approx(expected.assign_rows(rows).confidence)


@pytest.mark.parametrize("algorithm", [KMeans, FuzzyCMeans])
def test_sparse_column_with_large_offset_keeps_precision(algorithm):
    rows = np.hstack([X + np.array([1e9, 0]), np.eye(10)[np.arange(len(X)) % 10]])
    assert np.array_equal(algorithm(3).fit(sparse.csr_array(rows)).labels_, algorithm(3).fit(rows).labels_)


@pytest.mark.parametrize("algorithm", [TKMeans, KMeansPlusPlus, ToleranceKMeans])
def test_sparse_input_is_not_densified_whole(algorithm):
    n_samples, n_features = 60_000, 500
    rng = np.random.default_rng(0)
    true_labels = rng.integers(3, size=n_samples)
    rows = sparse.random_array((n_samples, n_features), density=0.004, format="csr", rng=rng)
    rows += sparse.csr_array((np.full(n_samples, 5.0), (np.arange(n_samples), true_labels)), shape=rows.shape)
    algorithm(3).fit(rows[:100])  # Compiles the kernels, which is slow under tracemalloc.
    tracemalloc.start()
    try:
        model = algorithm(3).fit(rows)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < n_samples * n_features * 8 / 2
    assert adjusted_rand_score(true_labels, model.labels_) == 1


@pytest.mark.parametrize("create_generator", [np.random.RandomState, np.random.default_rng])
@pytest.mark.parametrize("estimator", [TKMeans(9, roulette="spin"), KMeans(9)], ids=repr)
def test_generator_seeds_fit_and_advances(estimator, create_generator):
    generator = create_generator(3)
    first, second = (estimator.set_params(random_state=generator).fit(X).cluster_centers_ for _ in range(2))
    assert estimator.random_state is generator
    assert not np.array_equal(first, second)
    assert np.array_equal(estimator.set_params(random_state=create_generator(3)).fit(X).cluster_centers_, first)


def test_slider_bounds_do_not_limit_estimator():
    assert KMeansPlusPlus(3, max_iter=2000, tol=0.5, n_init=101, spins=21).fit(X).converged_
    assert FuzzyCMeans(3, fuzzifier=1.01).fit(X).converged_
    with pytest.raises(InputError, match="max_iter must be an integer of at least 1; got 0"):
        KMeans(3, max_iter=0).fit(X)
    with pytest.raises(InputError, match="tol must be a number of at least 0"):
        KMeans(3, tol=np.inf).fit(X)
    with pytest.raises(InputError, match="max_iter must be an integer from 1 to 1,000"):
        MAX_ITER.parse_text("2000")


def test_estimator_works_in_pipeline_and_grid_search():
    frame = pd.DataFrame(X, columns=["a", "b"], index=np.arange(len(X)) + 100)
    distances = TKMeans(3).set_output(transform="pandas").fit_transform(frame)
    assert distances.columns.tolist() == ["tkmeans0", "tkmeans1", "tkmeans2"]
    assert distances.index.equals(frame.index)
    assert make_pipeline(TKMeans(3), LogisticRegression()).fit(frame, TRUE_LABELS).score(frame, TRUE_LABELS) > 0.9
    assert GridSearchCV(TKMeans(), {"n_clusters": [2, 3]}, cv=2).fit(frame).best_params_ == {"n_clusters": 3}


@parametrize_algorithms
def test_pickle_holds_no_sample_of_training_rows(algorithm):
    rows = load_iris().data
    model = algorithm(3).fit(rows)
    content = pickle.dumps(model)
    restored = pickle.loads(content)
    stored_count = sum(row.tobytes() in content for row in rows)
    # A medoid is a row, and so is the mean of a core cell that holds only one.
    required_rows = getattr(model.rule_, "core_means", model.cluster_centers_)
    assert stored_count == sum(row.tobytes() in required_rows.tobytes() for row in rows)
    assert np.array_equal(restored.predict_proba(rows), model.predict_proba(rows))
    assert np.array_equal(restored.labels_, model.labels_)


def test_copies_and_pickles_with_steps_keep_grid():
    model = TKMeans(3).fit(X)
    assert copy.copy(model).grid_ is model.grid_
    assert copy.deepcopy(model).grid_.n_cells == model.grid_.n_cells
    assert pickle.loads(pickle.dumps(TKMeans(3, keep_steps=True).fit(X))).grid_.n_cells == model.grid_.n_cells
