"""The posterior over clusters of a center-based rule: an equal-weight mixture of spherical Student t densities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Floats
from twk.kernels.distances import compute_squared_distances
from twk.kernels.thread_pool import limit_blas_threads
from twk.stages.lloyd import nearest

POSTERIOR_SAMPLE_SIZE = 2048
"""The number of distinct rows to which a posterior is fitted."""

_DEGREES_OF_FREEDOM = 4
"""Tails this heavy stay calibrated on Gaussian clusters, and rank the rows of other shapes far better."""
_MAX_DISTANCE_TO_MEDIAN = 2.5
"""Squared distances are winsorized at this multiple of their median, so that outliers do not widen a cluster."""
_PRIOR_ROW_COUNT = 2
"""Each cluster's variance is shrunk as if it had this many more rows, at the pooled variance."""
_DIMENSION_SAMPLE_SIZE = 256
_ASSUMED_SEPARATION = 4
"""Without rows, neighboring centers are assumed to be this many standard deviations apart."""
_MIN_VARIANCE = 1e-305
_MAX_DIMENSION = 1e6


class DistanceTerms(NamedTuple):
    """At squared distance D from center k, its density is `(factors[k] * (offsets[k] + D)) ** -exponent`."""

    offsets: Floats
    factors: Floats
    exponent: int


@dataclass(frozen=True, eq=False)
class CenterPosterior:
    """The spread of the clusters around their centers.

    Attributes
    ----------
    variances : ndarray of shape (n_clusters,)
        Each cluster's variance along one direction.
    dimension : float
        The effective number of directions in which rows deviate from their centers.
    """

    variances: Floats
    dimension: float

    @cached_property
    def terms(self) -> DistanceTerms:
        """The densities, up to a common factor."""
        # The degrees of freedom absorb the rounding, so that kernels need only integer powers.
        exponent = int((_DEGREES_OF_FREEDOM + self.dimension + 1) // 2)
        degrees_of_freedom = 2 * exponent - self.dimension
        variances = self.variances.astype(np.float64)
        factors = (variances.min() / variances) ** (degrees_of_freedom / (2 * exponent))
        return DistanceTerms((degrees_of_freedom - 2) * variances, factors, exponent)

    def compute_log_scores(self, squared_distances: Floats) -> Floats:
        """Convert `squared_distances` of shape (n_clusters, n_samples) to log densities, up to a common term."""
        offsets, factors, exponent = self.terms
        scores = squared_distances + offsets[:, None]
        scores *= factors[:, None]
        np.log(scores, out=scores)
        scores *= -exponent
        return scores

    def has_valid_shapes(self, n_clusters: int) -> bool:
        """Return whether the fields are in range and consistent with `n_clusters`."""
        return bool(
            self.variances.shape == (n_clusters,)
            and (np.isfinite(self.variances) & (self.variances > 0)).all()
            and 1 <= self.dimension <= _MAX_DIMENSION
        )


def fit_posterior(
    rows: Floats, weights: Floats, centers: Floats, measure: Callable[[Floats], Floats] | None = None
) -> CenterPosterior:
    """Estimate the spread of each cluster from the rows that are nearest to its center.

    Parameters
    ----------
    rows : ndarray of shape (n_rows, n_features)
        A sample in random order. Only the first `POSTERIOR_SAMPLE_SIZE` are read.
    weights : ndarray of shape (n_rows,)
        Positive.
    centers : ndarray of shape (n_clusters, n_features)
    measure : callable, optional
        Maps rows to their squared distances from the centers, of shape (n_clusters, n_rows). The default is Euclidean.

    Returns
    -------
    CenterPosterior
    """
    rows = rows[:POSTERIOR_SAMPLE_SIZE]
    weights = weights[:POSTERIOR_SAMPLE_SIZE] / weights[:POSTERIOR_SAMPLE_SIZE].mean()
    labels, squared_distances = nearest(rows, centers)
    limit = _compute_distance_limit(squared_distances)
    head = slice(_DIMENSION_SAMPLE_SIZE)
    residuals = (rows[head] - centers[labels[head]]) / np.sqrt(np.maximum(squared_distances[head], limit))[:, None]
    dimension = _estimate_dimension(residuals * np.sqrt(weights[head])[:, None])
    if measure is not None:
        distance_matrix = measure(rows)
        labels, squared_distances = distance_matrix.argmin(axis=0), distance_matrix.min(axis=0)
        limit = _compute_distance_limit(squared_distances)

    relative_distances = weights * (np.minimum(squared_distances, limit) / limit)
    totals = np.bincount(labels, relative_distances, len(centers)) + _PRIOR_ROW_COUNT * relative_distances.mean()
    sizes = np.bincount(labels, weights, len(centers)) + _PRIOR_ROW_COUNT
    return CenterPosterior(np.maximum(totals / sizes * (limit / dimension), _MIN_VARIANCE), dimension)


def infer_posterior(centers: Floats) -> CenterPosterior:
    """Infer a posterior from the spacing of `centers`, for a rule that was saved without one."""
    squared_distances = compute_squared_distances(centers, centers)
    np.fill_diagonal(squared_distances, np.inf)
    spacing = np.median(squared_distances.min(axis=0)) if len(centers) > 1 else 1.0
    variance = max(spacing / _ASSUMED_SEPARATION**2, _MIN_VARIANCE)
    return CenterPosterior(np.full(len(centers), variance), float(centers.shape[1]))


def _compute_distance_limit(squared_distances: Floats) -> float:
    """Return the value at which squared distances are winsorized. Rows that sit on a center do not lower it."""
    positive_distances = squared_distances[squared_distances > 0]
    if not len(positive_distances):
        return _MIN_VARIANCE
    middle = len(positive_distances) // 2
    return _MAX_DISTANCE_TO_MEDIAN * float(np.partition(positive_distances, middle)[middle])


def _estimate_dimension(residuals: Floats) -> float:
    """Estimate the participation ratio tr(C)² / tr(C²) of the covariance C of `residuals`."""
    n_rows, n_features = residuals.shape
    with limit_blas_threads():
        gram = residuals.T @ residuals if n_features < n_rows else residuals @ residuals.T
    squared_norms = np.einsum("ij,ij->i", residuals, residuals)
    # Pairs of a row with itself are excluded. With them, the ratio could not exceed the number of rows.
    self_pairs = np.square(squared_norms).sum()
    norm_products = squared_norms.sum() ** 2 - self_pairs
    squared_inner_products = np.square(gram).sum() - self_pairs
    if squared_inner_products * n_features <= norm_products or squared_inner_products <= 0:
        return float(n_features)
    return max(float(norm_products / squared_inner_products), 1.0)
