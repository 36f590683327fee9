"""Isotropic Gaussian blobs, the reference data of the tests and benchmarks."""

import numpy as np

from twk.kernels.arrays import Floats, Ints

NOISE = -1
"""The true label of a row that belongs to no cluster."""
SEPARATE = 6.0
"""The distance between centers, in standard deviations, at which blobs do not overlap."""
TOUCHING = 3.5
"""The distance between centers, in standard deviations, at which the edges of blobs overlap."""

_MAX_SIZE_RATIO = 3
_NOISE_RANGE_RATIO = 3
_BOX_GROWTH_RATE = 0.1


def generate_blobs(
    n_rows: int,
    n_clusters: int,
    n_features: int = 2,
    separation: float = SEPARATE,
    noise: float = 0.0,
    seed: int = 0,
) -> tuple[Floats, Ints, Floats]:
    """Generate Gaussian blobs of unequal size and unit standard deviation, in random row order.

    Parameters
    ----------
    n_rows : int
        The number of rows, including noise.
    n_clusters : int
    n_features : int, default=2
    separation : float, default=SEPARATE
        The distance between the two closest centers.
    noise : float, default=0.0
        The fraction of `n_rows` that is uniform over three times the range of the centers.
    seed : int, default=0

    Returns
    -------
    X : ndarray of shape (n_rows, n_features)
    true_labels : ndarray of shape (n_rows,)
        `NOISE` for noise rows.
    centers : ndarray of shape (n_clusters, n_features)
    """
    rng = np.random.default_rng(seed)
    centers = _draw_spaced_centers(rng, n_clusters, n_features) * separation
    true_labels = draw_labels(rng, n_rows, rng.uniform(1, _MAX_SIZE_RATIO, n_clusters), noise)
    X = rng.standard_normal((n_rows, n_features))
    X += centers[true_labels]
    midpoint = (centers.min(axis=0) + centers.max(axis=0)) / 2
    half_widths = _NOISE_RANGE_RATIO / 2 * np.maximum(np.ptp(centers, axis=0), separation)
    fill_noise_rows(rng, X, true_labels, midpoint, half_widths)
    return X, true_labels, centers


def draw_labels(rng: np.random.Generator, n_rows: int, weights: Floats, noise: float) -> Ints:
    """Draw shuffled labels: `NOISE` for the fraction `noise`, and cluster sizes proportional to `weights`."""
    noise_count = round(n_rows * noise)
    cumulative_sizes = np.round(np.cumsum(weights) / np.sum(weights) * (n_rows - noise_count)).astype(int)
    sizes = [noise_count, *np.diff(cumulative_sizes, prepend=0)]
    return rng.permutation(np.repeat(np.arange(NOISE, len(weights), dtype=np.int32), sizes))


def fill_noise_rows(
    rng: np.random.Generator, X: Floats, true_labels: Ints, midpoint: Floats, half_widths: Floats
) -> None:
    """Overwrite the noise rows of `X` with uniform points within `half_widths` of `midpoint`."""
    is_noise = true_labels == NOISE
    X[is_noise] = rng.uniform(midpoint - half_widths, midpoint + half_widths, (is_noise.sum(), X.shape[1]))


def _draw_spaced_centers(rng: np.random.Generator, n_clusters: int, n_features: int) -> Floats:
    """Draw centers whose closest pair is 1 apart, by rejection sampling."""
    centers = np.zeros((1, n_features))
    half_width = 0.5 / np.sqrt(n_features)
    min_distance = np.inf
    while len(centers) < n_clusters:
        candidate = rng.uniform(-half_width, half_width, n_features)
        distance = np.linalg.norm(centers - candidate, axis=1).min()
        if distance >= 1:
            centers = np.vstack([centers, candidate])
            min_distance = min(min_distance, distance)
        else:
            # The box grows only after a rejection, so that many pairs of centers are close.
            half_width *= 1 + _BOX_GROWTH_RATE / (n_clusters * n_features)
    return centers / min_distance
