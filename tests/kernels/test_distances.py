import numpy as np
import pytest
from scipy.spatial.distance import cdist

from twk.kernels.distances import compute_squared_distances


@pytest.mark.parametrize("n_features", [*range(1, 10), 16, 39])
@pytest.mark.parametrize("n_rows", [0, 1, 301])
def test_squared_distances_match_scipy(n_rows, n_features):
    rng = np.random.default_rng(0)
    points = 1e9 + rng.normal(size=(4, n_features))
    X = 1e9 + rng.normal(size=(n_rows, n_features))
    np.testing.assert_allclose(compute_squared_distances(points, X), cdist(points, X, "sqeuclidean"))


@pytest.mark.parametrize(("point_shape", "row_shape"), [((3, 2), (5, 4)), ((4,), (5, 4)), ((3, 0), (5, 0))])
def test_invalid_shapes_are_rejected(point_shape, row_shape):
    with pytest.raises(ValueError, match="must have shape"):
        compute_squared_distances(np.zeros(point_shape), np.zeros(row_shape))
