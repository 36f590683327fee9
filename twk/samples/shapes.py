"""Seeded two-dimensional datasets with a given shape, size and noise fraction."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.samples.blobs import NOISE, draw_labels, fill_noise_rows

type Curve = Callable[[Ints, Floats], Floats]
"""Maps each row's label and curve parameter `t`, from 0 to 1, to a point."""

_SUNFLOWER_CENTER_COUNT = 15
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True)
class Shape:
    """A family of datasets: Gaussian scatter around one parametric curve per cluster.

    Attributes
    ----------
    title : str
    weights : tuple of float
        The relative size of each cluster.
    std : float or tuple of float
        The standard deviation around the curve, for all clusters or for each.
    curve : Curve
    noise_extent : float
        The extent of the noise, as a multiple of the extent of the clusters.
    """

    title: str
    weights: tuple[float, ...]
    std: tuple[float, ...] | float
    curve: Curve
    noise_extent: float = 1.2

    @property
    def n_clusters(self) -> int:
        """The number of true clusters."""
        return len(self.weights)


def _make_constant_curve(*centers: tuple[float, float]) -> Curve:
    return lambda labels, t: np.array(centers, dtype=float)[labels]


def _from_polar(radius: Floats | float, angle: Floats) -> Floats:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _evaluate_rings(labels: Ints, t: Floats) -> Floats:
    return _from_polar(2.0 + 3.0 * labels, 2 * np.pi * t)


def _evaluate_moons(labels: Ints, t: Floats) -> Floats:
    return _from_polar(5.0, np.pi * (t + labels)) + np.outer(labels, [5.0, 2.0])


def _evaluate_spirals(labels: Ints, t: Floats) -> Floats:
    angle = np.sqrt(1 + 48 * t) * 1.2  # The square root makes the rows uniform in arc length.
    return _from_polar(angle, angle + np.pi * labels)


def _evaluate_stripes(labels: Ints, t: Floats) -> Floats:
    return np.column_stack([16.0 * t, 3.0 * labels + 4.0 * t])


def _evaluate_sunflower(labels: Ints, t: Floats) -> Floats:
    indices = np.arange(_SUNFLOWER_CENTER_COUNT)
    return _from_polar(2.8 * np.sqrt(indices + 0.5), _GOLDEN_ANGLE * indices)[labels]


def _evaluate_uniform(labels: Ints, t: Floats) -> Floats:
    return np.column_stack([t, np.roll(t, 1)]) * 10


SHAPES = {
    "blobs": Shape(
        "Blobs",
        weights=(4, 3, 3, 2),
        std=(1.2, 1.0, 1.1, 0.9),
        curve=_make_constant_curve((0, 0), (6, 2), (12, -1), (7, -4.5)),
        noise_extent=3.0,
    ),
    "unequal": Shape(
        "Unequal sizes",
        weights=(90, 7, 7, 7),
        std=(2.0, 0.5, 0.5, 0.5),
        curve=_make_constant_curve((0, 0), (13, 4), (17, 0), (13, -4)),
    ),
    "many": Shape("Fifteen blobs", weights=(3, 2, 4, 2, 3) * 3, std=1.0, curve=_evaluate_sunflower),
    "rings": Shape("Rings", weights=(2, 5, 8), std=0.25, curve=_evaluate_rings),
    "moons": Shape("Moons", weights=(1, 1), std=0.35, curve=_evaluate_moons),
    "spirals": Shape("Spirals", weights=(1, 1), std=0.25, curve=_evaluate_spirals),
    "stripes": Shape("Stripes", weights=(1, 1, 1), std=0.3, curve=_evaluate_stripes),
    "uniform": Shape("No clusters", weights=(1,), std=0.0, curve=_evaluate_uniform),
}


def generate(shape: str, n_rows: int, noise: float = 0.0, seed: int = 0) -> tuple[Floats, Ints]:
    """Generate a two-dimensional dataset, in random row order.

    Parameters
    ----------
    shape : {"blobs", "unequal", "many", "rings", "moons", "spirals", "stripes", "uniform"}
    n_rows : int
        The number of rows, including noise.
    noise : float, default=0.0
        The fraction of `n_rows` that is uniform and belongs to no cluster.
    seed : int, default=0

    Returns
    -------
    X : ndarray of shape (n_rows, 2)
    true_labels : ndarray of shape (n_rows,)
        -1 for noise rows.
    """
    spec = SHAPES[shape]
    rng = np.random.default_rng(seed)
    true_labels = draw_labels(rng, n_rows, np.array(spec.weights), noise)
    X = spec.curve(true_labels, rng.random(n_rows))
    low = X[true_labels != NOISE].min(axis=0)
    high = X[true_labels != NOISE].max(axis=0)
    X += rng.standard_normal(X.shape) * np.broadcast_to(spec.std, spec.n_clusters)[true_labels, None]
    half_widths = spec.noise_extent * ((high - low) / 2 + np.max(spec.std))
    fill_noise_rows(rng, X, true_labels, (low + high) / 2, half_widths)
    return X, true_labels
