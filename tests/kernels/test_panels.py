"""The float32 nearest-center search gives the float64 labels, for any batch."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from twk.stages.lloyd import nearest


@pytest.mark.parametrize("n_features", [1, 3, 18, 200])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e6), (1e-120, 0), (1e120, 0)])
def test_rows_closer_to_a_boundary_than_float32_resolves(n_features, scale, offset):
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(7, n_features))
    first, second = centers[rng.integers(7, size=(2, 500))]
    X = (first + (second - first) * rng.choice([0.5 - 1e-8, 0.5 + 1e-8], (500, 1))) * scale + offset
    centers = centers * scale + offset
    labels, squared_distances = nearest(X, centers)
    expected = cdist(X, centers, "sqeuclidean")
    np.testing.assert_allclose(expected[np.arange(len(X)), labels], expected.min(axis=1), rtol=1e-13)
    np.testing.assert_allclose(squared_distances, expected.min(axis=1), rtol=1e-13)
    assert [nearest(row[None], centers)[0][0] for row in X[:20]] == labels[:20].tolist()


@pytest.mark.parametrize("n_features", [2, 5, 70, 300])
@pytest.mark.parametrize(
    ("dtype", "order"), [(np.float64, "C"), (np.float32, "C"), (np.float64, "F"), (np.float32, "F")]
)
def test_every_layout_gives_the_same_labels(n_features, dtype, order):
    rng = np.random.default_rng(0)
    X = np.array(rng.normal(100, size=(1111, n_features)), dtype, order=order)
    centers = rng.normal(100, size=(12, n_features))
    assert np.array_equal(nearest(X, centers)[0], cdist(X, centers).argmin(axis=1))


@pytest.mark.parametrize("far_index", range(4))
def test_distant_center_and_row_do_not_change_other_labels(far_index):
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(4, 2))
    centers[far_index] = 1e40
    X = np.vstack([rng.normal(size=(200, 2)), [[2e40, 2e40]]])
    assert np.array_equal(nearest(X, centers)[0], cdist(X, centers).argmin(axis=1))


def test_tie_goes_to_the_lowest_index():
    assert nearest(np.array([[1.0], [3.0]]), np.array([[4.0], [2.0], [0.0], [2.0]]))[0].tolist() == [1, 0]
