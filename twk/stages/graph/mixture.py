"""A weighted mixture of multivariate t distributions with a uniform background component."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import digamma

from twk.kernels.arrays import Bools, Floats, Ints
from twk.stages.graph.knn_graph import KNNGraph

type CovarianceType = Literal["full", "tied_spherical"]

DENSITY_NEIGHBOR_COUNT = 6
"""The k of the k-NN density estimate."""

_MIN_DEGREES_OF_FREEDOM = 8
_DEGREES_OF_FREEDOM_TIMES_AXES = 40
"""Tails are nearly Gaussian along few axes. Along many, a Gaussian mixture would sort rows by their radius."""
_RIDGE_FRACTION = 0.05
"""Beyond two axes, up to this fraction of the mean within-cluster variance is added to every covariance."""
_MAX_ITERATIONS = 40
_LOG_LIKELIHOOD_TOLERANCE = 1e-3
_CELL_VARIANCE = 1 / 12
"""The variance of a uniform distribution over one cell, which is the floor of every covariance."""
_INITIAL_NOISE_FRACTION = 0.01
_MIN_NOISE_FRACTION = 1e-4
_MAX_NOISE_FRACTION = 0.9
_MIN_LOG_ODDS = -50
"""The floor avoids slow floating-point underflow."""
_EPSILON = 1e-9


@dataclass(frozen=True, eq=False)
class MixtureComponents:
    """The fitted components.

    Attributes
    ----------
    means : ndarray of shape (n_clusters, n_axes)
    precisions : ndarray of shape (n_clusters, n_axes, n_axes)
    log_peaks : ndarray of shape (n_clusters,)
        The log of each component's weight times its density at its mean.
    """

    means: Floats
    precisions: Floats
    log_peaks: Floats

    def compute_log_densities(self, points: Floats) -> Floats:
        """Return weighted log densities of shape (n_clusters, n_points), each independent of the other points."""
        squares = np.empty((len(self.means), len(points)))
        for cluster, (mean, precision) in enumerate(zip(self.means, self.precisions, strict=True)):
            offsets = points - mean
            squares[cluster] = np.einsum("ij,ij->i", np.einsum("ij,kj->ik", offsets, precision), offsets)
        return self.convert_distances(squares)

    def convert_distances(self, squared_distances: Floats) -> Floats:
        """Convert squared Mahalanobis distances to weighted log densities."""
        exponent = (self.degrees_of_freedom + self.means.shape[1]) / 2
        return self.log_peaks[:, None] - exponent * np.log1p(squared_distances / self.degrees_of_freedom)

    @cached_property
    def degrees_of_freedom(self) -> float:
        """The degrees of freedom of every component."""
        return _select_degrees_of_freedom(self.means.shape[1])


@dataclass(frozen=True, eq=False)
class MixtureFit:
    """A fitted mixture, and the assignment that it gives to its points."""

    components: MixtureComponents
    labels: Ints
    is_inlier: Bools
    """Where the components are more probable than the background."""
    log_likelihood: float
    """The mean log density of a row."""


def compute_monomials(points: Floats) -> Floats:
    """Return 1, x and the upper triangle of xx', with one column for each point."""
    point_count, axis_count = points.shape
    monomials = np.empty(((axis_count + 1) * (axis_count + 2) // 2, point_count))
    monomials[0] = 1
    columns = monomials[1 : axis_count + 1]
    columns[:] = points.T
    start = axis_count + 1
    for axis in range(axis_count):
        stop = start + axis_count - axis
        np.multiply(columns[axis], columns[axis:], out=monomials[start:stop])
        start = stop
    return monomials


def fit_mixture(
    monomials: Floats,
    weights: Floats,
    responsibilities: Floats,
    log_volume: float,
    covariance_type: CovarianceType = "full",
) -> MixtureFit:
    """Run expectation-maximization.

    Parameters
    ----------
    monomials : ndarray of shape (n_monomials, n_points)
        From `compute_monomials`, of points in cell widths.
    weights : ndarray of shape (n_points,)
    responsibilities : ndarray of shape (n_clusters, n_points)
        The initial weight of each point in each component.
    log_volume : float
        The log volume of the background's support.
    covariance_type : {"full", "tied_spherical"}
        "tied_spherical" is the model that K-means assumes.

    Returns
    -------
    MixtureFit
    """
    axis_count = (math.isqrt(8 * len(monomials) + 1) - 3) // 2
    freedom = _select_degrees_of_freedom(axis_count)
    weight_fractions = weights / weights.sum()
    noise_fraction = _INITIAL_NOISE_FRACTION
    previous_likelihood = -np.inf
    robust_responsibilities = responsibilities
    ridge = None
    for _ in range(_MAX_ITERATIONS):
        sizes = responsibilities.sum(axis=1) + _EPSILON
        means, covariances = _estimate_moments(
            robust_responsibilities @ monomials.T, sizes, axis_count, covariance_type
        )
        if ridge is None:
            mean_variance = float(sizes @ np.trace(covariances, axis1=1, axis2=2)) / sizes.sum() / axis_count
            ridge = _CELL_VARIANCE + _RIDGE_FRACTION * max(0, 1 - 2 / axis_count) * mean_variance
        fractions = sizes / sizes.sum() * (1 - noise_fraction)
        components = _build_components(means, covariances + ridge * np.eye(axis_count), fractions)
        squared_distances = np.maximum(_expand_quadratic_forms(components) @ monomials, 0)
        log_densities = components.convert_distances(squared_distances)

        log_noise = math.log(noise_fraction) - log_volume
        log_scales = np.maximum(log_densities.max(axis=0), log_noise)
        densities = np.exp(np.maximum(log_densities - log_scales, _MIN_LOG_ODDS))
        noise_densities = np.exp(np.maximum(log_noise - log_scales, _MIN_LOG_ODDS))
        totals = densities.sum(axis=0) + noise_densities
        log_likelihood = float(weight_fractions @ (np.log(totals) + log_scales))
        if abs(log_likelihood - previous_likelihood) < _LOG_LIKELIHOOD_TOLERANCE:
            break
        previous_likelihood = log_likelihood
        responsibilities = densities * (weights / totals)
        robust_responsibilities = responsibilities * ((freedom + axis_count) / (freedom + squared_distances))
        noise_fraction = float(weight_fractions @ (noise_densities / totals))
        noise_fraction = min(max(noise_fraction, _MIN_NOISE_FRACTION), _MAX_NOISE_FRACTION)
    return MixtureFit(components, log_densities.argmax(axis=0), totals > 2 * noise_densities, log_likelihood)


def estimate_knn_log_likelihood(graph: KNNGraph) -> float:
    """Return the mean log density of a row under the Kozachenko-Leonenko estimator."""
    axis_count = graph.points.shape[1]
    neighbor_count = min(DENSITY_NEIGHBOR_COUNT, graph.neighbors.shape[1])
    log_unit_volume = axis_count / 2 * math.log(math.pi) - math.lgamma(axis_count / 2 + 1)
    log_volumes = log_unit_volume + axis_count * np.log(graph.distances[:, neighbor_count - 1])
    neighbor_weights = graph.weights[graph.neighbors[:, :neighbor_count]].mean(axis=1)
    log_masses = digamma(neighbor_count) + np.log(neighbor_weights / graph.weights.sum())
    return float(np.average(log_masses - log_volumes, weights=graph.weights))


def _select_degrees_of_freedom(axis_count: int) -> float:
    return max(_MIN_DEGREES_OF_FREEDOM, _DEGREES_OF_FREEDOM_TIMES_AXES / axis_count)


def _estimate_moments(
    sums: Floats, sizes: Floats, axis_count: int, covariance_type: CovarianceType
) -> tuple[Floats, Floats]:
    """Return the means and covariances from each component's weighted sums of the monomials."""
    totals = sums[:, 0] + _EPSILON
    means = sums[:, 1 : axis_count + 1] / totals[:, None]
    first, second = np.triu_indices(axis_count)
    second_moments = np.empty((len(sums), axis_count, axis_count))
    second_moments[:, first, second] = second_moments[:, second, first] = sums[:, axis_count + 1 :]
    scatters = second_moments - totals[:, None, None] * means[:, :, None] * means[:, None]
    pooled_covariance = scatters.sum(axis=0) / sizes.sum()
    if covariance_type == "tied_spherical":
        covariances = np.trace(pooled_covariance) / axis_count * np.eye(axis_count)
    else:
        # A prior of one row per axis keeps a component from collapsing onto a few points.
        covariances = (scatters + axis_count * pooled_covariance) / (sizes + axis_count)[:, None, None]
    rounding_errors = _EPSILON * np.trace(second_moments, axis1=1, axis2=2) / sizes
    return means, covariances + rounding_errors[:, None, None] * np.eye(axis_count)


def _build_components(means: Floats, covariances: Floats, fractions: Floats) -> MixtureComponents:
    axis_count = means.shape[1]
    freedom = _select_degrees_of_freedom(axis_count)
    log_gamma_ratio = math.lgamma((freedom + axis_count) / 2) - math.lgamma(freedom / 2)
    log_peaks = np.log(fractions) + log_gamma_ratio - np.linalg.slogdet(freedom * np.pi * covariances)[1] / 2
    return MixtureComponents(means, np.linalg.inv(covariances), log_peaks)


def _expand_quadratic_forms(components: MixtureComponents) -> Floats:
    """Return the coefficients of the monomials in each component's squared Mahalanobis distance."""
    first, second = np.triu_indices(components.means.shape[1])
    linear_terms = np.einsum("kij,kj->ki", components.precisions, components.means)
    quadratic_terms = components.precisions[:, first, second] * np.where(first == second, 1, 2)
    return np.column_stack([(linear_terms * components.means).sum(axis=1), -2 * linear_terms, quadratic_terms])
