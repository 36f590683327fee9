"""Updating an assignment after a few centers move gives the result of a new assignment."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from twk.stages.point_assignment import PointAssignment


@pytest.mark.parametrize("cache_scores", [False, True])
@pytest.mark.parametrize(("n_points", "n_features"), [(37, 1), (700, 3), (9001, 41)])
def test_partial_update_matches_numpy(cache_scores, n_points, n_features):
    rng = np.random.default_rng(n_points)
    points, weights = rng.normal(size=(n_points, n_features)) + 1e6, rng.uniform(1, 9, n_points)
    centers = points[:11].copy()
    assignment = PointAssignment(points, weights, centers, cache_scores)
    previous_labels = np.full(n_points, -1)
    for moved_count in (1, 0, 3, 11, 0):
        changed_count = assignment.assign_points()
        distances = cdist(points, centers, "sqeuclidean")
        labels = distances.argmin(axis=1)
        assert np.array_equal(assignment.labels, labels)
        assert changed_count == np.count_nonzero(labels != previous_labels)
        assert assignment.squared_distances == pytest.approx(distances.min(axis=1), rel=1e-12)
        assert assignment.second_distances == pytest.approx(np.sort(distances)[:, 1], rel=0.02)
        assert assignment.inertia == pytest.approx(weights @ distances.min(axis=1), rel=1e-12)
        for cluster in np.unique(labels):
            expected_mean = np.average(points, 0, weights * (labels == cluster))
            assert assignment.compute_means()[cluster] == pytest.approx(expected_mean, abs=1e-7, rel=0)
        centers[rng.permutation(11)[:moved_count]] = rng.normal(size=(moved_count, n_features)) + 1e6
        assignment.move_centers(centers)
        previous_labels = labels
