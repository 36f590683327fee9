"""A failed call leaves an estimator unchanged, and input of the wrong shape never reaches a kernel."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from twk import FuzzyCMeans, GridKMeans, InputError, KMeans, ShapeTKMeans, Stream, TKMeans, ToleranceKMeans
from twk.catalog import ALGORITHMS
from twk.stages.lloyd import nearest

X4 = np.random.default_rng(0).normal(size=(300, 4))
X6 = np.random.default_rng(1).normal(size=(300, 6))
FRAME = pd.DataFrame(X4, columns=list("abcd"))
WRONG_SHAPES = [X6, X4[:, :2], X4[0], X4[None]]

parametrize_algorithms = pytest.mark.parametrize("estimator_class", ALGORITHMS.values(), ids=ALGORITHMS)
parametrize_grid_algorithms = pytest.mark.parametrize("estimator_class", [TKMeans, ShapeTKMeans, GridKMeans])


def assert_state_unchanged(model, state):
    assert vars(model).keys() == state.keys()
    assert all(vars(model)[name] is value for name, value in state.items())


def make_stream(frame):
    return Stream(lambda: [frame[:100], frame[100:]])


@parametrize_algorithms
@pytest.mark.parametrize("invalid", [X6[:2], X6 * np.nan, X6[0]], ids=["too few rows", "NaN", "1-D"])
def test_failed_fit_leaves_estimator_unchanged(estimator_class, invalid):
    model = estimator_class(5)
    with pytest.raises(InputError):
        model.fit(invalid)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)

    state = dict(vars(model.fit(FRAME)))
    with pytest.raises(InputError):
        model.fit(invalid)
    assert_state_unchanged(model, state)
    np.testing.assert_array_equal(model.predict(FRAME), model.labels_)


@pytest.mark.parametrize("estimator_class", [TKMeans, KMeans])
def test_fit_that_fails_after_reading_data_leaves_estimator_unchanged(estimator_class):
    model = estimator_class(5, init=X4[:5], keep_steps=True).fit(X4)
    state = dict(vars(model))
    with pytest.raises(InputError, match="init must be"):
        model.fit(X6)
    assert_state_unchanged(model, state)


def test_interrupted_fit_leaves_estimator_unchanged():
    def open_chunks():
        yield X6
        raise KeyboardInterrupt

    model = TKMeans(5).fit(FRAME)
    state = dict(vars(model))
    with pytest.raises(KeyboardInterrupt):
        model.fit(Stream(open_chunks))
    assert_state_unchanged(model, state)


@parametrize_grid_algorithms
def test_make_grid_and_cluster_cells_leave_estimator_unchanged(estimator_class):
    model = estimator_class(5).fit(X4)
    state = dict(vars(model))
    model.cluster_cells(model.make_grid(X6))
    assert_state_unchanged(model, state)
    with pytest.raises(InputError, match="X has 6 features"):
        model.predict(X6)


@parametrize_algorithms
def test_prediction_rejects_wrong_shape(estimator_class):
    model = estimator_class(5).fit(X4)
    for predict in (model.predict, model.decide, model.rule_.decide):
        for X in WRONG_SHAPES:
            with pytest.raises(InputError):
                predict(X)


def test_other_public_methods_reject_wrong_shape():
    functions = [
        FuzzyCMeans(3).fit(X4).memberships,
        ToleranceKMeans(3).fit(X4).rule_.compute_tolerances,
        TKMeans(3).make_grid(X4).locate_rows,
        lambda X: nearest(X, X4[:3]),
    ]
    for function in functions:
        for X in WRONG_SHAPES:
            with pytest.raises(InputError):
                function(X)


@parametrize_grid_algorithms
@pytest.mark.parametrize("convert", [np.asarray, make_stream], ids=["array", "stream"])
def test_fit_rejects_grid_with_other_feature_count(estimator_class, convert):
    grid = estimator_class(5).make_grid(X4)
    with pytest.raises(InputError, match="grid was built for 4 features, but X has 6"):
        estimator_class(5).fit(convert(X6), grid=grid)


def test_grid_argument_must_be_grid():
    with pytest.raises(InputError, match="grid must be"):
        TKMeans(3).fit(X4, grid=X4)
    with pytest.raises(InputError, match="grid must be"):
        TKMeans(3).cluster_cells(X4)


@parametrize_grid_algorithms
def test_stream_fit_records_and_checks_feature_names(estimator_class):
    model = estimator_class(3).fit(make_stream(FRAME))
    assert model.feature_names_in_.tolist() == list("abcd")
    np.testing.assert_array_equal(model.predict(FRAME), estimator_class(3).fit_predict(FRAME))
    with pytest.raises(InputError, match="same order"):
        model.predict(FRAME[list("dcba")])


def test_stream_fit_rejects_reordered_chunk():
    with pytest.raises(InputError, match="same order"):
        TKMeans(3).fit(Stream(lambda: [FRAME, FRAME[list("dcba")]]))


def test_stream_fit_removes_attributes_of_previous_fit():
    model = TKMeans(3).fit(FRAME).fit(make_stream(X6))
    assert model.n_features_in_ == 6
    assert not vars(model).keys() & {"feature_names_in_", "labels_", "regions_"}


def test_row_algorithm_rejects_stream():
    with pytest.raises(InputError, match="X must be in memory for KMeans"):
        KMeans(3).fit(make_stream(X4))


def test_shape_tkmeans_rejects_published_grid():
    model = ShapeTKMeans(3)
    grid = TKMeans.published(3).make_grid(X4)
    for method in (model.cluster_cells, model.select_partition, lambda grid: model.fit(X4, grid=grid)):
        with pytest.raises(InputError, match="grid must be an AdaptiveGrid"):
            method(grid)
