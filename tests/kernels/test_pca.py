import numpy as np

from twk.kernels.pca import compute_principal_axes


def test_axes_are_rows_in_descending_order_of_variance():
    half = np.diag([1.0, 3.0, 2.0])
    variances, axes = compute_principal_axes(np.vstack([half, -half]), 2)
    np.testing.assert_allclose(variances, [3, 4 / 3])
    np.testing.assert_allclose(np.abs(axes), [[0, 1, 0], [0, 0, 1]])


def test_randomized_axes_of_wide_data_match_the_svd():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(200, 3)) * [3, 2, 1]) @ rng.normal(size=(3, 600)) + rng.normal(size=(200, 600))
    variances, axes = compute_principal_axes(rows, 3)
    _, singular_values, expected_axes = np.linalg.svd(rows, full_matrices=False)
    np.testing.assert_allclose(variances, singular_values[:3] ** 2 / len(rows), rtol=1e-4)
    np.testing.assert_allclose(np.abs(axes @ expected_axes[:3].T), np.eye(3), atol=1e-3)
