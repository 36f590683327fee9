"""The test of whether a column's values are better compared by ratio than by difference."""

import numpy as np

from twk.kernels.arrays import Floats
from twk.tables.preprocessing.scaling import LOG_OUTLIER_MARGIN, drop_outliers

_MIN_POSITIVE_COUNT = 8
_MAX_NEGATIVE_FRACTION = 0.2
_MIN_LOG_GAIN = 0.15
"""The gain in log-likelihood per row, under one Gaussian, that a logarithm must bring."""
_MIN_MIXTURE_GAIN = 0.0
"""The same under a mixture. Without this test, groups of equal spread and unequal size would pass for skew."""
_QUANTILE_COUNT = 128
_INITIAL_POSITIONS = np.array([[0.0], [0.5], [1.0]])
"""The initial mean of each component, as a fraction of the range."""
_ITERATION_COUNT = 8
_MIN_VARIANCE = 1e-6
_MIN_DENSITY = 1e-100
_LOG_UNIT_QUANTILES = (0.02, 0.5)


def is_skewed_amount(sorted_values: Floats) -> bool:
    """Return whether Gaussian groups of equal spread fit the logarithms of the values better than the values.

    Parameters
    ----------
    sorted_values : ndarray of shape (n_values,)
        The column's values, without NaN. Only the positive ones are tested, since a mass at zero is not a tail.

    Returns
    -------
    bool
    """
    positives = sorted_values[np.searchsorted(sorted_values, 0, side="right") :]
    negative_count = np.searchsorted(sorted_values, 0)
    if len(positives) < _MIN_POSITIVE_COUNT or negative_count > _MAX_NEGATIVE_FRACTION * len(sorted_values):
        return False
    unit = select_log_unit(sorted_values)
    logs = drop_outliers(np.log(positives + unit) - np.log(positives[-1] + unit), LOG_OUTLIER_MARGIN)
    if len(logs) > _QUANTILE_COUNT:
        logs = logs[((np.arange(_QUANTILE_COUNT) + 0.5) * len(logs) / _QUANTILE_COUNT).astype(int)]
    logs = logs - logs[-1]
    values = np.exp(logs)
    if not values.std() > 0:
        return False
    log_jacobian = -logs.mean()
    if np.log(values.std() / logs.std()) + log_jacobian < _MIN_LOG_GAIN:
        return False
    log_score, linear_score = _score_mixtures(np.stack([logs, values]))
    return bool(log_score + log_jacobian - linear_score > _MIN_MIXTURE_GAIN)


def select_log_unit(sorted_values: Floats) -> float:
    """Select the magnitude below which the log transform is close to linear.

    It rises with the fraction of values that are not positive, so that zeros stay next to the small amounts instead
    of forming a distant cluster.
    """
    first_positive = int(np.searchsorted(sorted_values, 0, side="right"))
    magnitudes = sorted_values[first_positive:] if sorted_values[-1] > 0 else -sorted_values[sorted_values < 0][::-1]
    if not len(magnitudes):
        return 1.0
    low, high = _LOG_UNIT_QUANTILES
    quantile = min(max(2 * first_positive / len(sorted_values), low), high)
    return float(magnitudes[int(quantile * len(magnitudes))])


def _score_mixtures(sorted_rows: Floats) -> Floats:
    """Fit a Gaussian mixture with one shared variance to each row. Return its mean log-likelihood, plus a constant."""
    value_count = sorted_rows.shape[1]
    scales = sorted_rows.std(axis=1)
    values = (sorted_rows / scales[:, None])[:, None, :]
    means = values[..., :1] + (values[..., -1:] - values[..., :1]) * _INITIAL_POSITIONS
    squared_offsets = (values - means) ** 2
    variances = np.full((len(values), 1, 1), 1 / len(_INITIAL_POSITIONS))
    counts = np.ones_like(means)
    for _ in range(_ITERATION_COUNT):
        densities = counts / np.sqrt(variances) * np.exp(squared_offsets / (-2 * variances)) + _MIN_DENSITY
        likelihoods = densities.sum(axis=1, keepdims=True)
        posteriors = densities / likelihoods
        counts = posteriors.sum(axis=2, keepdims=True)
        squared_offsets = (values - posteriors @ values.mT / counts) ** 2
        variances = (posteriors * squared_offsets).sum(axis=(1, 2), keepdims=True) / value_count + _MIN_VARIANCE
    return np.log(likelihoods).mean(axis=(1, 2)) - np.log(scales)
