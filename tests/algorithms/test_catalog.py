"""The contract of every estimator in the catalog."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import twk
from twk.catalog import ALGORITHMS
from twk.errors import InputError
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.steps.step import Stage

parametrize_algorithms = pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
X = generate_blobs(400, 3, separation=TOUCHING, noise=0.05)[0]


@parametrize_with_checks(
    [algorithm(3) for algorithm in ALGORITHMS.values()] + [twk.TKMeans.published(3), twk.TKMeans("auto")]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@parametrize_algorithms
def test_estimator_is_exported(algorithm):
    assert getattr(twk, algorithm.__name__) is algorithm


@parametrize_algorithms
def test_predict_matches_fit_for_any_batch_size(algorithm):
    model = algorithm(3).fit(X)
    assert np.array_equal(model.predict(X), model.labels_)
    assert np.array_equal(model.decide(X)[1].codes, model.regions_.codes)
    new_rows = np.random.default_rng(1).normal(0, 8, (30, 2))
    assert model.predict(new_rows).tolist() == [model.predict(row[None])[0] for row in new_rows]


@parametrize_algorithms
def test_keep_steps_does_not_change_result(algorithm):
    unrecorded = algorithm(3).fit(X)
    recorded = algorithm(3, keep_steps=True).fit(X)
    assert np.array_equal(unrecorded.labels_, recorded.labels_)
    assert np.array_equal(unrecorded.cluster_centers_, recorded.cluster_centers_)
    assert unrecorded.n_iter_ == recorded.n_iter_
    assert recorded.steps_[-1].stage is Stage.RESULT
    assert np.array_equal(recorded.steps_[-1].labels, unrecorded.labels_)
    assert all(step.note.endswith(".") for step in recorded.steps_)


@parametrize_algorithms
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_value_raises_one_sentence(algorithm, value):
    corrupted = X.copy()
    corrupted[-1, 1] = value
    for call in (algorithm(3).fit, algorithm(3).fit(X).predict):
        with pytest.raises(InputError, match=r"^X contains NaN or infinite values; [^.]*\.$"):
            call(corrupted)


@parametrize_algorithms
def test_n_clusters_above_distinct_row_count_raises(algorithm):
    with pytest.raises(InputError, match="is 3, but the data has only 2 distinct rows"):
        algorithm(3).fit(np.tile([[0.0, 1.0], [2.0, 3.0]], (50, 1)))


@parametrize_algorithms
@pytest.mark.parametrize("k", [0, -1, 2.5, "three", None])
def test_n_clusters_must_be_positive_integer(algorithm, k):
    with pytest.raises(InputError, match=r"n_clusters must be .*an integer"):
        algorithm(k).fit(X)


@parametrize_algorithms
def test_every_card_parameter_is_validated(algorithm):
    for parameter in algorithm.card.parameters:
        with pytest.raises(InputError, match=f"^{parameter.name} must be"):
            algorithm(3, **{parameter.name: "nonsense"}).fit(X)


@parametrize_algorithms
def test_underflowing_distances_raise(algorithm):
    with pytest.raises(InputError, match="too little to measure distances"):
        algorithm(3).fit(X * 1e-170)
