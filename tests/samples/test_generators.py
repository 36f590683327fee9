import numpy as np
import pytest
from scipy.spatial.distance import pdist

from twk.samples.blobs import NOISE, generate_blobs
from twk.samples.shapes import SHAPES, generate


@pytest.mark.parametrize(("n_clusters", "n_features"), [(2, 1), (15, 2), (100, 2), (15, 32)])
def test_minimum_center_distance_equals_separation(n_clusters, n_features):
    X, true_labels, centers = generate_blobs(20_000, n_clusters, n_features, separation=3.5)
    assert pdist(centers).min() == pytest.approx(3.5)
    assert (X - centers[true_labels]).std() == pytest.approx(1, abs=0.02)
    assert len(set(np.bincount(true_labels))) > 1


def test_noise_has_requested_fraction_and_three_times_the_center_range():
    X, true_labels, centers = generate_blobs(10_000, 8, noise=0.2)
    assert len(X) == 10_000
    assert (true_labels == NOISE).sum() == 2000
    assert np.ptp(X[true_labels == NOISE], axis=0) == pytest.approx(3 * np.ptp(centers, axis=0), rel=0.01)


@pytest.mark.parametrize("shape", SHAPES)
def test_generate_is_deterministic_for_seed_and_includes_every_label(shape):
    X, true_labels = generate(shape, 500, noise=0.1, seed=1)
    assert np.array_equal(X, generate(shape, 500, noise=0.1, seed=1)[0])
    assert not np.array_equal(X, generate(shape, 500, noise=0.1, seed=2)[0])
    assert set(true_labels) == set(range(-1, SHAPES[shape].n_clusters))
