"""Eight distance metrics between rows and centers."""

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.jit import kernel

METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "hamming", "jaccard", "minkowski", "mahalanobis")
EUCLIDEAN, MANHATTAN, CHEBYSHEV, COSINE, HAMMING, JACCARD, MINKOWSKI, MAHALANOBIS = range(len(METRICS))

_MIN_WHITENED_VARIANCE = 1e-10
_COSINE_ROUNDING_SCALE = 1e14
"""Cosine distances are rounded, so that centers in the same direction tie and the metric casts no vote."""


def compute_whitening_matrix(X: Floats) -> Floats:
    """Compute the linear map under which Euclidean distance equals Mahalanobis distance.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)

    Returns
    -------
    ndarray of shape (n_axes, n_features)
        Directions with no variance are omitted.
    """
    offsets = X - X[0]
    deviations = offsets.std(axis=0)
    deviations[deviations == 0] = np.inf
    # Correlation rather than covariance, so that a feature on a small scale is not treated as constant.
    correlations = np.atleast_2d(np.cov(offsets / deviations, rowvar=False, bias=True))
    variances, axes = np.linalg.eigh(correlations)
    has_variance = variances > _MIN_WHITENED_VARIANCE
    return np.ascontiguousarray((axes[:, has_variance] / np.sqrt(variances[has_variance])).T / deviations)


@kernel
def compute_pair_distances(
    metric: int, X: Floats, centers: Floats, pairs: Ints, n_pairs: int, power: float, whitening: Floats, out: Floats
) -> None:
    """Write the distances of the first `n_pairs` of `pairs` to `out`.

    Parameters
    ----------
    metric : int
        An index into `METRICS`.
    X : ndarray of shape (n_samples, n_features)
    centers : ndarray of shape (n_clusters, n_features)
    pairs : ndarray of shape (at least n_pairs, 2)
        A row index and a center index.
    n_pairs : int
    power : float
        The Minkowski exponent.
    whitening : ndarray of shape (n_axes, n_features)
        The result of `compute_whitening_matrix`, for the Mahalanobis metric.
    out : ndarray of shape (at least n_pairs,)
    """
    n_features = X.shape[1]
    if metric in (MANHATTAN, CHEBYSHEV):
        for pair in range(n_pairs):
            i = pairs[pair, 0]
            k = pairs[pair, 1]
            total = abs(X[i, n_features - 1] - centers[k, n_features - 1]) if n_features % 2 else 0.0
            for feature_pair in range(n_features // 2):  # Two features at a time halve the dependency chain.
                j = 2 * feature_pair
                first = abs(X[i, j] - centers[k, j])
                second = abs(X[i, j + 1] - centers[k, j + 1])
                total = total + (first + second) if metric == MANHATTAN else max(total, max(first, second))
            out[pair] = total
    elif metric == MAHALANOBIS:
        _compute_mahalanobis(X, centers, pairs, n_pairs, whitening, out)
    else:
        for pair in range(n_pairs):
            row = X[pairs[pair, 0]]
            center = centers[pairs[pair, 1]]
            if metric == COSINE:
                out[pair] = _compute_cosine(row, center)
            elif metric in (HAMMING, JACCARD):
                out[pair] = _compute_mismatch_fraction(row, center, metric == JACCARD)
            else:
                out[pair] = _compute_minkowski(row, center, 2.0 if metric == EUCLIDEAN else power)


@kernel
def _compute_cosine(row: Floats, center: Floats) -> float:
    dot_product = 0.0
    row_squared_norm = 0.0
    center_squared_norm = 0.0
    for j in range(len(row)):
        dot_product += row[j] * center[j]
        row_squared_norm += row[j] * row[j]
        center_squared_norm += center[j] * center[j]
    norm_product = np.sqrt(row_squared_norm) * np.sqrt(center_squared_norm)
    if not norm_product:
        return 1.0
    return max(np.rint((1 - dot_product / norm_product) * _COSINE_ROUNDING_SCALE) / _COSINE_ROUNDING_SCALE, 0.0)


@kernel
def _compute_mismatch_fraction(row: Floats, center: Floats, is_jaccard: bool) -> float:
    """Hamming or Jaccard distance. Values are rounded to integers, since a mean rarely equals a row's value."""
    n_different = 0
    n_compared = 0
    for j in range(len(row)):
        row_value = np.rint(row[j])
        center_value = np.rint(center[j])
        n_different += (row_value != 0) != (center_value != 0) if is_jaccard else row_value != center_value
        n_compared += row_value != 0 or center_value != 0 or not is_jaccard
    return n_different / max(n_compared, 1)


@kernel
def _compute_minkowski(row: Floats, center: Floats, power: float) -> float:
    max_difference = 0.0
    for j in range(len(row)):
        max_difference = max(max_difference, abs(row[j] - center[j]))
    total = 0.0
    for j in range(len(row)):
        ratio = abs(row[j] - center[j]) / max_difference  # At most 1, so that no power overflows.
        total += ratio ** int(power) if power == int(power) else ratio**power
    return max_difference * total ** (1 / power) if max_difference else 0.0


@kernel
def _compute_mahalanobis(X: Floats, centers: Floats, pairs: Ints, n_pairs: int, whitening: Floats, out: Floats) -> None:
    """The pairs of a row are consecutive, so each row and each center is whitened once."""
    n_axes = len(whitening)
    whitened_centers = np.zeros((len(centers), n_axes))
    whitened_row = np.zeros(n_axes)
    for k in range(len(centers)):
        for axis in range(n_axes):
            for j in range(X.shape[1]):
                whitened_centers[k, axis] += whitening[axis, j] * (centers[k, j] - centers[0, j])
    for pair in range(n_pairs):
        i = pairs[pair, 0]
        k = pairs[pair, 1]
        total = 0.0
        for axis in range(n_axes):
            if pair == 0 or i != pairs[pair - 1, 0]:
                coordinate = 0.0
                for j in range(X.shape[1]):
                    coordinate += whitening[axis, j] * (X[i, j] - centers[0, j])
                whitened_row[axis] = coordinate
            total += (whitened_row[axis] - whitened_centers[k, axis]) ** 2
        out[pair] = np.sqrt(total)
