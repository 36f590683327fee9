"""The float32 projection gives the float64 cells, for any dtype and layout."""

import numpy as np
import pytest

from twk.kernels.hash_table import build_point_table
from twk.stages.grid.cell_lookup import find_cell_indices
from twk.stages.grid.geometry import GridGeometry


def build_geometry(n_features, scale=1.0, offset=0.0):
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(n_features, 4)))[0].T
    return GridGeometry(6, np.full(n_features, offset * scale), np.full(4, 2 / scale), axes, 30 * scale)


def compute_expected_coordinates(geometry, X):
    rings = np.linalg.norm(X - geometry.origin, axis=1) / geometry.ring_width
    return np.floor(np.column_stack([geometry.to_cell_units(X), rings]))


@pytest.mark.parametrize("n_features", [4, 7, 300])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e4), (1e-120, 0), (1e120, 3)])
def test_rows_closer_to_a_cell_boundary_than_float32_resolves(n_features, scale, offset):
    rng = np.random.default_rng(1)
    geometry = build_geometry(n_features, scale, offset)
    cell_units = rng.integers(-9, 15, (555, 4)) + rng.choice([-1e-8, 1e-8, 0.5], (555, 4))
    X = geometry.origin + cell_units / geometry.scales @ geometry.axes
    X[-1] *= 1e20
    assert np.array_equal(geometry.compute_cell_coordinates(X)[:-1, :4], np.floor(cell_units[:-1]))
    assert geometry.compute_cell_coordinates(X[-1:]) == pytest.approx(compute_expected_coordinates(geometry, X[-1:]))


@pytest.mark.parametrize("convert", [np.float32, np.asfortranarray])
def test_lookup_does_not_depend_on_dtype_or_layout(convert):
    geometry = build_geometry(9, offset=1000.1)
    X = convert(np.random.default_rng(1).normal(1000.1, 1, (3001, 9)))
    cells, expected = np.unique(compute_expected_coordinates(geometry, X), axis=0, return_inverse=True)
    assert np.array_equal(find_cell_indices(X, geometry.kernel_params, build_point_table(cells)), expected)
