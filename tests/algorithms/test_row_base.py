"""The contract of every row algorithm."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from twk.algorithms.row_base import MAX_STEP_ROWS, RowClusterer
from twk.catalog import ALGORITHMS

X = make_blobs(400, centers=4, cluster_std=1.5, random_state=2)[0]

pytestmark = pytest.mark.parametrize(
    "estimator_class",
    [estimator_class for estimator_class in ALGORITHMS.values() if issubclass(estimator_class, RowClusterer)],
)


@pytest.mark.parametrize(
    "transformed",
    [X + 1e9, X * 1e-6, X.astype(np.float32), np.asfortranarray(X), np.column_stack([X, np.full(len(X), 14.62)])],
    ids=["near 1e9", "near 1e-6", "float32", "by columns", "a constant column"],
)
def test_clusters_are_invariant_to_units_and_memory_layout(estimator_class, transformed):
    assert adjusted_rand_score(estimator_class(4).fit(X).labels_, estimator_class(4).fit(transformed).labels_) >= 0.99


@pytest.mark.parametrize("repeats", [1, 30_000])
def test_n_clusters_equal_to_distinct_row_count(estimator_class, repeats):
    rows = np.repeat([[0.0, 1], [5, 5], [9, 2]], [repeats, 1, 2], axis=0)
    model = estimator_class(3, keep_steps=True).fit(rows)
    np.testing.assert_allclose(model.cluster_centers_[model.labels_], rows, atol=1e-9)


def test_single_cluster_of_identical_rows(estimator_class):
    model = estimator_class(1, keep_steps=True).fit(np.full((5, 2), 3.0))
    assert model.cluster_centers_.tolist() == [[3, 3]] and list(model.regions_) == ["core"] * 5


def test_steps_of_large_input_use_noted_sample(estimator_class):
    rows = make_blobs(MAX_STEP_ROWS + 500, centers=3, random_state=0)[0]
    model = estimator_class(3, keep_steps=True).fit(rows)
    first, *_, before_last, last = model.steps_
    assert f"sample of {len(first.rows):,}" in first.note
    assert len(before_last.labels) == len(first.rows) < len(rows) == len(last.labels)
    assert (before_last.labels == last.labels[first.rows]).mean() > 0.99
    np.testing.assert_array_equal(last.labels, estimator_class(3).fit(rows).labels_)


def test_reaching_max_iter_is_noted(estimator_class):
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        model = estimator_class(9, max_iter=1, keep_steps=True).fit(X)
    assert not model.converged_
    assert model.n_iter_ == 1 and "limit of 1 iteration" in model.steps_[-1].note
