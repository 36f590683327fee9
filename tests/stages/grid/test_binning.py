"""Bounds, geometry and binning, compared with NumPy reference implementations."""

import numpy as np
import pytest

from twk.sources.in_memory import InMemorySource
from twk.stages.grid.binning import bin_rows
from twk.stages.grid.bounds import compute_robust_bounds
from twk.stages.grid.geometry import GridGeometry
from twk.stages.grid.grid import AdaptiveGrid
from twk.stages.grid.published_bounds import build_published_geometry, compute_published_bounds
from twk.stages.grid.sampling import sample_distinct


def build_grid(X, size):
    source = InMemorySource(X)
    sample = sample_distinct(source, 500)
    bounds = compute_robust_bounds(sample.rows)
    geometry = bounds.build_geometry(size)
    return AdaptiveGrid(geometry, *bin_rows(source, geometry), sample, bounds)


@pytest.mark.parametrize(("n_rows", "n_features", "size"), [(1, 1, 3), (257, 2, 9), (120_000, 3, 40), (900, 20, 3)])
def test_binning_matches_numpy(n_rows, n_features, size):
    X = np.random.default_rng(0).standard_t(3, (n_rows, n_features))
    grid = build_grid(X, size)
    row_coordinates = np.floor(grid.geometry.to_cell_units(X))
    if grid.geometry.is_projected:
        rings = np.linalg.norm(X - grid.geometry.origin, axis=1) // grid.geometry.ring_width
        row_coordinates = np.column_stack([row_coordinates, rings])
    coordinates, cells, counts = np.unique(row_coordinates, axis=0, return_inverse=True, return_counts=True)
    assert np.array_equal(grid.cell_coordinates, coordinates)
    assert np.array_equal(grid.counts, counts)
    assert np.array_equal(grid.locate_rows(X), cells)
    means = np.column_stack([np.bincount(cells, column) / counts for column in X.T])
    assert grid.means == pytest.approx(means, abs=1e-6)


@pytest.mark.parametrize("n_features", [1, 2, 3, 8, 33])
@pytest.mark.parametrize("convert", [np.asfortranarray, np.float32, lambda X: np.repeat(X, 2, axis=1)[::-1, ::2]])
def test_cells_are_independent_of_memory_layout_and_dtype(convert, n_features):
    X = np.random.default_rng(0).standard_t(2, (1003, n_features)).astype(np.float32).astype(float)
    expected = build_grid(X, 6)
    actual = build_grid(convert(X), 6)
    assert np.array_equal(actual.cell_coordinates, expected.cell_coordinates)
    assert np.array_equal(actual.means, expected.means)


def test_cells_are_half_open_except_at_the_published_upper_bound():
    X = np.array([[0.0], [1.0], [2.0], [4.0]])
    unbounded = GridGeometry(4, np.zeros(1), np.ones(1))
    published = build_published_geometry(compute_published_bounds(InMemorySource(X)), 4)
    assert unbounded.compute_cell_coordinates(X)[:, 0].tolist() == [0, 1, 2, 4]
    assert published.compute_cell_coordinates(X)[:, 0].tolist() == [0, 1, 2, 3]


def test_published_bounds_are_rounded_outwards():
    source = InMemorySource(np.array([[-0.2, 3.0], [1.1, 3.0]]))
    assert compute_published_bounds(source).tolist() == [[-1, 3], [2, 4]]


def test_extreme_rows_get_their_own_cells():
    X = np.random.default_rng(0).random((1000, 2))
    grid = build_grid(np.vstack([X, [[1e100, 0.5], [-1e100, 0.5]]]), 10)
    assert grid.counts[[0, -1]].tolist() == [1, 1]
    assert grid.cell_width == pytest.approx(0.1, rel=0.1)


def test_wide_clusters_are_rarely_taken_for_background_noise():
    rng = np.random.default_rng(0)
    residuals, labels = rng.normal(size=(2048, 800)), rng.integers(20, size=2048)
    tables = (residuals + 0.8 * rng.normal(size=(20, 800))[labels] for _ in range(20))
    assert sum(compute_robust_bounds(X).background.fraction > 0 for X in tables) <= 2
