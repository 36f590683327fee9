"""The edge decision and the predictor, compared with NumPy reference implementations."""

from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from twk import TKMeans
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.stages.grid.partition import find_nearest_core
from twk.stages.grid.predictor import PER_ROW_LABEL


def find_nearest_index(points, centers):
    return cdist(points, centers, "sqeuclidean").argmin(axis=1)


@pytest.mark.parametrize("side", [4, 50])
def test_tie_selects_the_lowest_core_index(side):
    core_points = 2 * np.indices((side, side), float).reshape(2, -1).T
    points = np.array([[1.0, 1], [3, 2], [4, 5]])
    assert np.array_equal(find_nearest_core(points, core_points)[0], find_nearest_index(points, core_points))


@pytest.mark.parametrize("n_features", [1, 2, 3])
def test_core_cell_is_labeled_per_row_exactly_when_a_boundary_crosses_it(n_features):
    X = generate_blobs(5000, 5, n_features, TOUCHING)[0]
    model = TKMeans(5, min_confidence=0).fit(X)
    low, high = model.grid_.compute_cell_boxes()
    corners = [np.where(is_high, high, low) for is_high in product([False, True], repeat=n_features)]
    is_crossed = np.ptp([find_nearest_index(corner, model.cluster_centers_) for corner in corners], axis=0) > 0
    is_core_cell = model.grid_.counts >= model.density_
    assert np.array_equal((model.rule_.labels == PER_ROW_LABEL)[is_core_cell], is_crossed[is_core_cell])
    is_core_row = model.regions_ == "core"
    assert np.array_equal(is_core_row, is_core_cell[model.grid_.locate_rows(X)])
    assert np.array_equal(model.labels_[is_core_row], find_nearest_index(X[is_core_row], model.cluster_centers_))
