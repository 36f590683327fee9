"""The kernels of the core step, compared with NumPy reference implementations."""

import numpy as np
import pytest

from twk.kernels.d2_sampling import ARGMAX_SPIN, iter_d2_draws, sample_d2_indices
from twk.stages.centers.local_search import WeightedPoints
from twk.stages.centers.swap_estimates import compute_best_splits, compute_removal_costs
from twk.stages.lloyd import nearest, run_lloyd


def compute_squared_distances(points, centers):
    return np.square(points[:, None] - centers).sum(axis=2)


def generate_weighted_points(n_points, n_features):
    rng = np.random.default_rng(n_points)
    return rng.normal(size=(n_points, n_features)), rng.integers(1, 9, n_points).astype(float)


@pytest.mark.parametrize(("n_points", "n_features"), [(1, 1), (31, 2), (257, 3), (70_000, 5), (300, 33)])
def test_nearest_matches_numpy(n_points, n_features):
    points, _ = generate_weighted_points(n_points, n_features)
    centers, _ = generate_weighted_points(7, n_features)
    labels, distances = nearest(points, centers)
    expected = compute_squared_distances(points, centers)
    assert np.array_equal(labels, expected.argmin(axis=1))
    assert np.allclose(distances, expected.min(axis=1))


def test_lloyd_matches_numpy():
    points, weights = generate_weighted_points(500, 3)
    centers = points[:4]
    result = run_lloyd(points, weights, centers)
    for recorded_centers in result.center_history:
        assert recorded_centers == pytest.approx(centers)
        labels = compute_squared_distances(points, centers).argmin(axis=1)
        centers = np.array([np.average(points[labels == k], 0, weights[labels == k]) for k in range(4)])
    assert result.centers == pytest.approx(centers)
    assert result.inertia == pytest.approx(weights @ compute_squared_distances(points, centers).min(axis=1))


def test_empty_cluster_is_relocated_to_the_farthest_point():
    result = run_lloyd(np.array([[0.0], [1], [10]]), np.ones(3), np.array([[1.0], [-50]]))
    assert result.centers.tolist() == [[0.5], [10]]


def test_roulette_matches_numpy():
    points, weights = generate_weighted_points(200, 2)
    spins = np.array([ARGMAX_SPIN, ARGMAX_SPIN, 0.3, 0.999])
    expected = [weights.argmax()]
    for spin, draw in list(zip(spins, iter_d2_draws(points, weights, 0.8, spins), strict=True))[1:]:
        distances = compute_squared_distances(points, points[expected]).min(axis=1)
        scores = weights * distances * (distances > 0.8**2)
        assert draw.probabilities == pytest.approx(scores / scores.sum())
        index = scores.argmax() if spin == ARGMAX_SPIN else np.searchsorted(scores.cumsum(), spin * scores.sum())
        expected.append(index)
    assert sample_d2_indices(points, weights, 0.8, spins).tolist() == expected


@pytest.mark.parametrize(
    ("n_points", "n_features", "n_clusters", "cost_tolerance"),
    [(300, 3, 4, 1e-6), (901, 9, 11, 1e-6), (901, 2, 40, 1e-5), (901, 7, 40, 1e-6)],
)
def test_cluster_statistics_match_numpy(n_points, n_features, n_clusters, cost_tolerance):
    points = WeightedPoints(*generate_weighted_points(n_points, n_features), quantization_error=0.0)
    result = points.run_lloyd(points.coordinates[:n_clusters])
    statistics = points.compute_statistics(result)
    sorted_distances = np.sort(compute_squared_distances(points.coordinates, result.centers))
    point_costs = points.weights * (sorted_distances[:, 1] - sorted_distances[:, 0])
    expected_costs = np.bincount(result.labels, point_costs)
    assert compute_removal_costs(points.weights, result) == pytest.approx(expected_costs, rel=cost_tolerance)

    def compute_deviation(cluster, other):
        projections = (points.coordinates - result.centers[cluster]) @ (result.centers[other] - result.centers[cluster])
        return np.sqrt(np.average(projections**2, weights=points.weights * (result.labels == cluster)))

    center_distances = compute_squared_distances(result.centers, result.centers)
    is_pair = center_distances <= np.sort(center_distances)[:, [5 if n_clusters > 32 else -1]]
    is_pair = (is_pair | is_pair.T) & (center_distances > 0)
    expected = [
        min(center_distances[a, b] / (compute_deviation(a, b) + compute_deviation(b, a)) for b in np.flatnonzero(row))
        for a, row in enumerate(is_pair)
    ]
    assert statistics.separations == pytest.approx(expected)


def test_reused_splits_equal_new_ones():
    rng = np.random.default_rng(0)
    centers = 30 * rng.normal(size=(12, 3))
    points = WeightedPoints(rng.normal(size=(600, 3)) + np.tile(centers, (50, 1)), np.ones(600), 0.0)
    first = points.run_lloyd(centers)
    points.compute_splits(first)
    second = points.run_lloyd(np.vstack([first.centers[:-1], points.coordinates[0]]))
    assert 0 < len(second.find_changed_clusters(first)) < 12
    expected = compute_best_splits(points.coordinates, points.weights, second)
    np.testing.assert_equal(points.compute_splits(second), expected)


def test_best_split_of_two_pairs():
    points = np.array([[0.0], [1], [9], [10], [100]])
    weights = np.ones(5)
    gains, split_centers = compute_best_splits(points, weights, run_lloyd(points, weights, np.array([[5.0], [100]])))
    assert gains.tolist() == [4 * 4.5**2, 0]
    assert sorted(split_centers[0, :, 0]) == [0.5, 9.5]
