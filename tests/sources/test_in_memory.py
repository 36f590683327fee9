import numpy as np
import pytest
from scipy.sparse import csr_array

from twk.samples.blobs import generate_blobs
from twk.sources import in_memory
from twk.sources.in_memory import create_matrix_source
from twk.stages.selection.grid_size import build_automatic_grid, fit_default_centers, sample_for_grid


def build_grid(X, weights=None, n_clusters=4):
    source = create_matrix_source(X, weights)
    return build_automatic_grid(source, sample_for_grid(source, n_clusters), n_clusters)


def assert_same_clusters(actual, expected):
    np.testing.assert_array_equal(actual.counts, expected.counts)
    np.testing.assert_allclose(actual.means, expected.means, atol=1e-6)
    np.testing.assert_allclose(fit_default_centers(actual, 4).centers, fit_default_centers(expected, 4).centers)


@pytest.mark.parametrize(("n_rows", "n_features"), [(40, 2), (30_000, 2), (3000, 7), (30_000, 12), (2000, 80)])
def test_whole_weights_equal_repeated_rows(n_rows, n_features):
    X = generate_blobs(n_rows, 4, n_features)[0]
    weights = np.random.default_rng(0).integers(0, 4, n_rows)
    assert_same_clusters(build_grid(X, weights), build_grid(np.repeat(X, weights, axis=0)))


def test_fractional_weights_are_relative():
    X = generate_blobs(2000, 4)[0]
    weights = np.random.default_rng(0).random(len(X))
    grid = build_grid(X, weights)
    assert grid.sample.n_rows == len(X)
    assert_same_clusters(build_grid(X, weights * 1e-9), grid)


def test_sparse_blocks_equal_dense_rows(monkeypatch):
    monkeypatch.setattr(in_memory, "_VALUES_PER_DENSE_BLOCK", 5000)
    X = np.maximum(generate_blobs(3000, 4, 10)[0], 0)
    weights = np.random.default_rng(0).integers(0, 3, len(X))
    assert_same_clusters(build_grid(csr_array(X), weights), build_grid(X, weights))
