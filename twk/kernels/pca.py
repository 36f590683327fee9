"""Principal component analysis."""

import numpy as np

from twk.kernels.arrays import Floats
from twk.kernels.thread_pool import limit_blas_threads

_MAX_EXACT_FEATURES = 128
_OVERSAMPLING = 8
_MIN_REDUCTION_FACTOR = 4
"""The range finder is used only if its basis is this many times smaller than the feature space."""


def compute_principal_axes(
    centered_rows: Floats, n_components: int, power_iterations: int = 3
) -> tuple[Floats, Floats]:
    """Compute the directions of greatest variance, by eigendecomposition of the scatter matrix.

    With many features, the matrix is first reduced to an approximate leading subspace, so that the cost stays linear.

    Parameters
    ----------
    centered_rows : ndarray of shape (n_samples, n_features)
        Rows from which the caller has subtracted a center.
    n_components : int
        Number of axes. At most `n_features` are returned.
    power_iterations : int, default=3
        Those of the approximation. More are needed if the variances are close.

    Returns
    -------
    variances : ndarray of shape (n_components,)
        In descending order. Rounding can make a zero variance slightly negative.
    axes : ndarray of shape (n_components, n_features)
        Unit vectors, with arbitrary signs.
    """
    n_features = centered_rows.shape[1]
    basis_size = n_components + _OVERSAMPLING
    with limit_blas_threads():
        if n_features <= max(_MAX_EXACT_FEATURES, _MIN_REDUCTION_FACTOR * basis_size):
            eigenvalues, eigenvectors = np.linalg.eigh(centered_rows.T @ centered_rows)
        else:
            basis = _find_row_space(centered_rows, basis_size, power_iterations)
            reduced_rows = centered_rows @ basis
            eigenvalues, eigenvectors = np.linalg.eigh(reduced_rows.T @ reduced_rows)
            eigenvectors = basis @ eigenvectors
    variances = eigenvalues[::-1][:n_components] / len(centered_rows)
    return variances, eigenvectors.T[::-1][:n_components]


def _find_row_space(rows: Floats, basis_size: int, power_iterations: int) -> Floats:
    """Return orthonormal columns that nearly span the leading axes, by a seeded randomized range finder."""
    basis = np.random.default_rng(0).uniform(-1, 1, (rows.shape[1], basis_size)).astype(rows.dtype)
    for _ in range(power_iterations):
        basis = np.linalg.qr(((rows @ basis).T @ rows).T)[0]
    return basis
