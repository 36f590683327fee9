"""Estimation of uniform background noise from the sample."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import pdtr, pdtrc

from twk.kernels.arrays import Floats, Ints

_BINS_PER_FEATURE = {1: (32, 12), 2: (8, 5), 3: (4, 3)}
"""Histogram resolutions, by the number of features. The second is used if the first gives too low a rate."""
_MIN_RATE = 1.5
"""Rows per bin. A lower Poisson rate cannot be distinguished from empty space."""
_RATE_ITERATIONS = 3
_CLUSTER_Z_SCORE = 2.5
"""A bin this many standard deviations above the rate contains a cluster."""
_SPARSE_Z_SCORE = 1.5
"""A bin this many standard deviations below the rate is sparse."""
_SIGNIFICANCE_LEVEL = 0.05
_MIN_UNIFORM_BIN_FRACTION = 0.62
_CONFIRMED_RATE_FRACTION = 0.5
"""The tails of clusters inflate the estimated rate, so only this fraction of it must be confirmed."""


@dataclass(frozen=True, eq=False)
class Background:
    """Noise that is uniformly distributed over a box.

    Attributes
    ----------
    fraction : float
        The fraction of all rows that are noise.
    extents : ndarray of shape (n_axes,)
        Side lengths of the box, along the grid's axes.
    """

    fraction: float
    extents: Floats

    def count_cells(self, cell_width: float) -> float:
        """Return the number of cells that cover the box, as a real number."""
        return float(np.maximum(self.extents / cell_width, 1).prod())


def estimate_noise_fraction(rows: Floats, n_samples: int, center: Floats, low: Floats, high: Floats) -> float:
    """Estimate the fraction of a sample that is uniformly distributed over a box.

    Parameters
    ----------
    rows : ndarray of shape (n_rows, n_features)
    n_samples : int
        The number of leading `rows` that give the estimate. The others must confirm it: in a few hundred rows,
        overlapping clusters can resemble noise, but they leave the corners of the box empty.
    center : ndarray of shape (n_features,)
    low, high : ndarray of shape (n_features,)
        Corners of the box, as offsets from `center`.

    Returns
    -------
    float
        0 unless most bins of a coarse histogram are consistent with one Poisson rate.
    """
    features = np.argsort(low - high, kind="stable")[: np.count_nonzero(high - low)]
    if not len(features):
        return 0.0
    if len(features) not in _BINS_PER_FEATURE:
        # Noise that is uniform in all features is uniform in any two, and a sample cannot fill a histogram over many.
        features = features[:2]
    normalized = (rows.T[features] - center[features, None] - low[features, None]) / (high - low)[features, None]
    n_features = len(features)
    is_inside = ((normalized >= 0) & (normalized < 1)).all(axis=0)
    for n_bins in _BINS_PER_FEATURE[n_features]:
        bin_count = n_bins**n_features
        bin_indices = n_bins ** np.arange(n_features) @ (normalized[:, is_inside] * n_bins).astype(np.intp)
        rate = _estimate_poisson_rate(np.bincount(bin_indices[: is_inside[:n_samples].sum()], minlength=bin_count))
        if rate is None:
            break
        if rate >= _MIN_RATE:
            min_rate = _CONFIRMED_RATE_FRACTION * rate * len(rows) / n_samples
            p_value = bin_count * pdtr(np.bincount(bin_indices, minlength=bin_count).min(), min_rate)
            is_refuted = len(rows) > n_samples and p_value < _SIGNIFICANCE_LEVEL
            return 0.0 if is_refuted else rate * bin_count / n_samples
    return 0.0


def _estimate_poisson_rate(counts: Ints) -> float | None:
    """Return the rate that fits most `counts`, ignoring high ones. Return None if too few fit or too many are low."""
    rate = float(np.sort(counts)[len(counts) // 3])
    for _ in range(_RATE_ITERATIONS):
        uniform_counts = counts[counts <= rate + _CLUSTER_Z_SCORE * math.sqrt(rate) + 1]
        rate = float(uniform_counts.sum() / len(uniform_counts))
    sparse_limit = max(0, math.floor(rate - _SPARSE_Z_SCORE * math.sqrt(rate)))
    expected_sparse_count = len(uniform_counts) * pdtr(sparse_limit, rate)
    p_value = pdtrc((counts <= sparse_limit).sum() - 1, expected_sparse_count)
    if len(uniform_counts) < _MIN_UNIFORM_BIN_FRACTION * len(counts) or p_value < _SIGNIFICANCE_LEVEL:
        return None
    return rate
