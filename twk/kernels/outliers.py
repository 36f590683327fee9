"""The definition of an extreme value: outside the fences of a trimmed range or, for a row, beyond a radius."""

from typing import Any

import numpy as np

from twk.kernels.arrays import Floats


def compute_robust_range(
    sorted_values: Floats, *, tail_divisor: int = 100, min_count: int = 8, extra_trim: bool = False
) -> tuple[Any, Any]:
    """Compute the range that remains after trimming both tails.

    Parameters
    ----------
    sorted_values : ndarray of shape (n,) or (n, n_features)
        Not empty, and sorted along the first axis.
    tail_divisor : int, default=100
        Each tail has ``n // tail_divisor`` values, and at least one.
    min_count : int, default=8
        With fewer values, nothing is trimmed.
    extra_trim : bool, default=False
        Trim ``n // tail_divisor + 1`` values instead.

    Returns
    -------
    low, high : float or ndarray of shape (n_features,)
    """
    n_values = len(sorted_values)
    n_trimmed = max(1, n_values // tail_divisor + extra_trim) if n_values >= min_count else 0
    return sorted_values[n_trimmed], sorted_values[-1 - n_trimmed]


def compute_fences(low: Any, high: Any, *, margin: float) -> tuple[Any, Any]:
    """Compute the limits beyond which a value is extreme.

    Parameters
    ----------
    low, high : float or ndarray of shape (n_features,)
        The result of `compute_robust_range`.
    margin : float
        Distance from the range to each fence, as a multiple of ``high - low``.

    Returns
    -------
    lower, upper : float or ndarray of shape (n_features,)
        Infinite where the range has zero width, since it then gives no scale.
    """
    distance = np.where(high > low, margin * (high - low), np.inf)
    return low - distance, high + distance


def compute_inlier_radius(norms: Floats, *, quantile: float, factor: float) -> float:
    """Compute the distance from the center beyond which a row is extreme.

    Parameters
    ----------
    norms : ndarray of shape (n_samples,)
        Distance of each row from the center.
    quantile : float
        Selects the reference norm. If that is the smallest one, as with two rows, the largest is used.
    factor : float
        The radius as a multiple of the reference norm.

    Returns
    -------
    float
    """
    rank = int(quantile * (len(norms) - 1)) or -1
    return float(factor * np.sort(norms)[rank])


def clip_row_norms(centered_rows: Floats) -> Floats:
    """Divide each row by the greater of its norm and the median norm, so that no extreme row dominates a PCA."""
    norms = np.linalg.norm(centered_rows, axis=1, keepdims=True)
    return centered_rows / np.maximum(norms, np.median(norms))


def trim_upper_tail(sorted_values: Floats, *, tail_divisor: int) -> Floats:
    """Return the `n` sorted values without the largest ``n // tail_divisor``."""
    n_values = len(sorted_values)
    return sorted_values[: n_values - n_values // tail_divisor]
