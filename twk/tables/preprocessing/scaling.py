"""Per-column scaling, which makes columns in different units comparable."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twk.kernels.arrays import Floats
from twk.kernels.outliers import compute_fences, compute_robust_range
from twk.tables.schema.column_roles import is_constant

SCALINGS = {
    "auto": "Each column gets the transform and the weight that suit its values.",
    "standard": "Each column gets a mean of 0 and a standard deviation of 1. It suits mixed units.",
    "none": "Values stay as they are. It suits columns that share one unit.",
    "range": "Each column runs from 0 to 1.",
    "robust": "Each column is measured from its median, in interquartile ranges. It suits many wild values.",
    "log": "Logarithms, then standard. It suits skewed amounts, such as incomes.",
}
"""The help text for each value of `Recipe.scaling`."""

_LOG_UNIT_QUANTILE = 0.02
"""Quantile of the nonzero magnitudes below which the log transform is close to linear."""
_TAIL_DIVISOR = 50
"""The robust range omits 1/50 of the values at each end, so it is the middle 96%."""
_OUTLIER_MARGIN = 2
"""Distance outside the robust range, in its widths, beyond which a value is an outlier."""
LOG_OUTLIER_MARGIN = 1
"""The same after a logarithm, which has already shortened the tail."""
_MAX_RANGE_IN_SCALES = 8
"""Automatic scaling divides by at least this fraction of a column's range, so that a few values cannot dominate."""


@dataclass(frozen=True)
class ColumnScaler:
    """The transform ``(x - center) / scale``, optionally after a signed logarithm.

    Attributes
    ----------
    center, scale : float
        The offset and the divisor.
    log_unit : float or None
        If set, x first becomes ``sign(x) * log(1 + |x| / log_unit)``.
    """

    center: float = 0.0
    scale: float = 1.0
    log_unit: float | None = None

    def transform(self, values: Floats) -> Floats:
        """Return the scaled `values`."""
        if self.log_unit is not None:
            values = np.sign(values) * np.log1p(np.abs(values) / self.log_unit)
        return (values - self.center) / self.scale

    def inverse_transform(self, scaled_values: Floats) -> Floats:
        """Return the values that `transform` maps to `scaled_values`."""
        values = scaled_values * self.scale + self.center
        if self.log_unit is not None:
            values = np.sign(values) * np.expm1(np.abs(values)) * self.log_unit
        return values


def fit_scaler(sorted_values: Floats, scaling: str) -> ColumnScaler:
    """Fit the scaler of one column. Outliers do not affect it, so they remain distant after scaling.

    Parameters
    ----------
    sorted_values : ndarray of shape (n_values,)
        The column's values, without NaN.
    scaling : str
        A key of `SCALINGS` other than "auto".

    Returns
    -------
    ColumnScaler
    """
    if scaling == "none":
        return ColumnScaler()
    if is_constant(sorted_values[0], sorted_values[-1]):
        return _build_constant_scaler(sorted_values)
    log_unit = None
    if scaling == "log":
        log_unit = float(np.quantile(np.abs(sorted_values[sorted_values != 0]), _LOG_UNIT_QUANTILE))
        sorted_values = ColumnScaler(log_unit=log_unit).transform(sorted_values)
    inliers = drop_outliers(sorted_values)
    width = float(inliers[-1] - inliers[0]) or 1.0
    if scaling == "range":
        return ColumnScaler(float(inliers[0]), width)
    standard_deviation = _compute_standard_deviation(inliers) or 1.0
    if scaling == "robust":
        lower_quartile, median, upper_quartile = map(float, np.quantile(sorted_values, [0.25, 0.5, 0.75]))
        return ColumnScaler(median, upper_quartile - lower_quartile or standard_deviation)
    return ColumnScaler(float(inliers.mean()), standard_deviation, log_unit)


def fit_auto_scaler(sorted_values: Floats, log_unit: float | None = None) -> ColumnScaler:
    """Fit a scaler that standardizes `sorted_values`, or their logarithms, within `_MAX_RANGE_IN_SCALES`."""
    if is_constant(sorted_values[0], sorted_values[-1]):
        return _build_constant_scaler(sorted_values)
    margin = _OUTLIER_MARGIN if log_unit is None else LOG_OUTLIER_MARGIN
    inliers = drop_outliers(ColumnScaler(log_unit=log_unit).transform(sorted_values), margin)
    scale = max(_compute_standard_deviation(inliers), float(inliers[-1] - inliers[0]) / _MAX_RANGE_IN_SCALES)
    return ColumnScaler(float(inliers.mean()), scale or 1.0, log_unit)


def fit_shared_scalers(sorted_columns: Sequence[Floats]) -> list[ColumnScaler]:
    """Fit one scaler for each column, with its own center and one scale that gives them a mean variance of 1."""
    inlier_columns = list(map(drop_outliers, sorted_columns))
    deviations = list(map(_compute_standard_deviation, inlier_columns))
    scale = math.hypot(*deviations) / math.sqrt(len(deviations)) or 1.0
    return [ColumnScaler(float(inliers.mean()), scale) for inliers in inlier_columns]


def drop_outliers(sorted_values: Floats, margin: float = _OUTLIER_MARGIN) -> Floats:
    """Return the values that are within `margin` widths of the robust range."""
    low, high = compute_robust_range(sorted_values, tail_divisor=_TAIL_DIVISOR)
    if is_constant(low, high):
        return sorted_values
    lower_fence, upper_fence = compute_fences(low, high, margin=margin)
    return sorted_values[sorted_values.searchsorted(lower_fence) : sorted_values.searchsorted(upper_fence, "right")]


def _compute_standard_deviation(sorted_values: Floats) -> float:
    width = float(sorted_values[-1] - sorted_values[0]) or 1.0
    return float(((sorted_values - sorted_values[0]) / width).std()) * width  # No square overflows in these units.


def _build_constant_scaler(sorted_values: Floats) -> ColumnScaler:
    constant = float(sorted_values[0])
    return ColumnScaler(constant, abs(constant) or 1.0)
