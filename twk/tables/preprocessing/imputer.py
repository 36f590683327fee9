"""Completion of rows with missing values, from a small Gaussian mixture with diagonal covariances."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Bools, Floats, Ints

_MAX_COMPONENTS = 24
_MIN_ROWS_PER_COMPONENT = 8
_ITERATION_COUNT = 8
_MAX_FIT_VALUES = 300_000
_MIN_FIT_ROWS = 200
_PRIOR_ROW_COUNT = 4.0
"""The weight, in rows, with which a component's variance is pulled to the mean variance within components."""
_MIN_VARIANCE_FRACTION = 0.01
"""The lower bound of a component's variance, as a fraction of the feature's."""
_MAX_MAGNITUDE = 1e100
"""Values are clipped to this, so that their squares are finite."""
_CLIP_QUANTILE = 0.995
_CLIP_FACTOR = 4
"""The fit clips values at this multiple of the `_CLIP_QUANTILE` quantile of their magnitudes."""
_EPSILON = 1e-12


class IncompleteRows(NamedTuple):
    """The rows of a feature matrix that an imputer completed.

    Attributes
    ----------
    indices : ndarray of shape (n_incomplete,)
        Row indices into the matrix.
    is_imputed : ndarray of shape (n_incomplete, n_features)
        Which values were supplied.
    """

    indices: Ints
    is_imputed: Bools


@dataclass(frozen=True, eq=False)
class MixtureImputer:
    """Replaces a row's missing values with the mean of the component that best explains its other values.

    The most probable component is used instead of the posterior mean, which can lie between clusters.

    Attributes
    ----------
    weights : ndarray of shape (n_components,)
        The prior probability of each component.
    means, variances : ndarray of shape (n_components, n_features)
        The parameters of each component.
    """

    weights: Floats
    means: Floats
    variances: Floats

    def __post_init__(self) -> None:
        if self.means.ndim != 2 or self.variances.shape != self.means.shape:
            raise ValueError("means and variances must be matrices of one shape")
        if self.weights.shape != self.means.shape[:1] or not self.weights.size:
            raise ValueError("weights must have one value for each row of means")
        if not (np.isfinite(self.means).all() and (self.variances > 0).all() and (self.weights > 0).all()):
            raise ValueError("means must be finite, and weights and variances positive")

    def complete_rows(self, rows: Floats, is_missing: Bools) -> Floats:
        """Return `rows` with a value wherever `is_missing` is True."""
        components = self._compute_log_joint(rows, is_missing).argmax(axis=1)
        return np.where(is_missing, self.means[components], rows)

    def compute_posteriors(self, rows: Floats, is_missing: Bools) -> Floats:
        """Compute the probability of each component for each row, given the values that are not missing."""
        log_joint = self._compute_log_joint(rows, is_missing)
        posteriors = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))
        return posteriors / posteriors.sum(axis=1, keepdims=True)

    def _compute_log_joint(self, rows: Floats, is_missing: Bools) -> Floats:
        origin = self.weights @ self.means  # Centering keeps the expanded squares precise.
        means = self.means - origin
        offsets = np.where(is_missing, 0.0, rows - origin).clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)
        precisions = 1 / self.variances
        deviances = offsets**2 @ precisions.T - offsets @ (2 * means * precisions).T
        deviances += ~is_missing @ (means**2 * precisions + np.log(self.variances)).T
        return np.log(self.weights) - deviances / 2


def count_imputer_rows(n_features: int) -> int:
    """Return the number of rows that suffices for `fit_imputer`, which bounds its cost."""
    return max(_MIN_FIT_ROWS, _MAX_FIT_VALUES // n_features)


def fit_imputer(X: Floats) -> MixtureImputer:
    """Fit the mixture by expectation-maximization, from k-means++ seeds.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        A random sample of up to `count_imputer_rows` rows, with NaN for a missing value.

    Returns
    -------
    MixtureImputer
    """
    is_missing = np.isnan(X)
    is_observed = (~is_missing).astype(float)
    median_ranks = np.maximum(0, (~is_missing).sum(axis=0) - 1) // 2
    origin = np.nan_to_num(np.sort(X, axis=0)[median_ranks, np.arange(X.shape[1])])
    offsets = np.where(is_missing, 0.0, X - origin)
    limits = _CLIP_FACTOR * np.sort(np.abs(offsets), axis=0)[int(_CLIP_QUANTILE * (len(X) - 1))]
    limits = np.where(limits > 0, np.minimum(limits, _MAX_MAGNITUDE), _MAX_MAGNITUDE)
    offsets = offsets.clip(-limits, limits)
    squares = offsets**2
    min_variances = _MIN_VARIANCE_FRACTION * offsets.var(axis=0) + _EPSILON
    component_count = int(np.clip(len(X) // _MIN_ROWS_PER_COMPONENT, 1, _MAX_COMPONENTS))
    posteriors: Floats = np.eye(component_count)[_assign_to_seeds(offsets, is_observed, component_count)]
    for _ in range(_ITERATION_COUNT):
        posteriors = posteriors[:, posteriors.sum(axis=0) > _EPSILON]
        counts = posteriors.T @ is_observed + _EPSILON
        means = posteriors.T @ offsets / counts
        scatters = np.maximum(0, posteriors.T @ squares - counts * means**2)
        pooled_variances = scatters.sum(axis=0) / counts.sum(axis=0)
        variances = (scatters + _PRIOR_ROW_COUNT * pooled_variances) / (counts + _PRIOR_ROW_COUNT) + min_variances
        mixture = MixtureImputer(posteriors.mean(axis=0), means, variances)
        posteriors = mixture.compute_posteriors(offsets, is_missing)
    return MixtureImputer(mixture.weights, mixture.means + origin, mixture.variances)


def _assign_to_seeds(offsets: Floats, is_observed: Floats, seed_count: int) -> Ints:
    """Draw k-means++ seeds among the most complete rows, and return each row's nearest by its observed values."""
    generator = np.random.default_rng(0)
    observed_counts = is_observed.sum(axis=1)
    is_candidate = observed_counts >= np.median(observed_counts)
    squared_norms = (offsets**2).sum(axis=1)
    nearest = np.zeros(len(offsets), np.intp)
    distances = np.full(len(offsets), np.inf)
    odds = is_candidate.astype(float)
    for seed_index in range(seed_count):
        if not odds.any():
            break
        seed = offsets[generator.choice(len(offsets), p=odds / odds.sum())]
        seed_distances = np.maximum(0, squared_norms - 2 * (offsets @ seed) + is_observed @ seed**2)
        nearest[seed_distances < distances] = seed_index
        distances = np.minimum(distances, seed_distances)
        odds = distances * is_candidate
    return nearest
