"""Outlier-resistant bounds of the data, and the grid size that gives a target collision probability."""

import math
from dataclasses import dataclass

import numpy as np

from twk.kernels.arrays import Floats
from twk.kernels.hash_table import hash_block
from twk.kernels.outliers import compute_inlier_radius, compute_robust_range
from twk.kernels.pca import compute_principal_axes
from twk.kernels.thread_pool import limit_blas_threads
from twk.stages.grid.background import Background, estimate_noise_fraction
from twk.stages.grid.geometry import GridGeometry
from twk.stages.grid.sampling import get_bounded_prefix

MAX_UNPROJECTED_FEATURES = 3
"""With more features every row would have its own cell, so the grid is built on principal components."""
MAX_AXES = 6
MAX_GRID_SIZE = 2**50

_REDUCED_AXIS_COUNT = 4
_SAMPLE_ROWS = 2048
_PADDING_FACTOR = 1.07
_CELL_COUNT_TOLERANCE = 1e-6
"""Keeps rounding error from adding a cell along an axis."""
_MIN_VARIANCE_RATIO = 1e-12
_MIN_EXTENT_RATIO = 1 / 8
"""An axis that is shorter, relative to the longest, does not count towards the effective dimension."""
_PROJECTED_EXTENT_FACTOR = 0.85
"""The projection of a uniform box on an oblique axis is densest in the middle."""

_MAX_SIZE_EVALUATIONS = 25
_LOG_ERROR_TOLERANCE = 0.15
_MIN_PROBABILITY_RATIO = 0.05
"""Limits the step of the size search when the sample has almost no collisions."""

_MAX_NOISE_FRACTION = 0.8
_MAX_NOISE_REFINEMENTS = 16
_MAX_PROBABILITY_REDUCTION = 6
_MAX_NOISE_COLLISION_FRACTION = 1 / 32


@dataclass(frozen=True, eq=False)
class RobustBounds:
    """The box between a sample's 1st and 99th percentiles along each axis.

    Attributes
    ----------
    center : ndarray of shape (n_features,)
        The median of each feature.
    axes : ndarray of shape (n_axes, n_features) or None
        Principal axes, if the sample is projected.
    sample_coordinates : ndarray of shape (n_axes, n_samples)
        The sample along the axes, as offsets from `center`.
    low, high : ndarray of shape (n_axes,)
        The corners of the box, as offsets from `center`.
    radius : float
        The largest distance from `center` to an inlier. 0 without `axes`.
    background : Background
    """

    center: Floats
    axes: Floats | None
    sample_coordinates: Floats
    low: Floats
    high: Floats
    radius: float
    background: Background

    @property
    def effective_dimension(self) -> int:
        """The number of axes whose extent is comparable to the longest, and at least 1."""
        extents = self.high - self.low
        return max(1, int((extents > extents.max() * _MIN_EXTENT_RATIO).sum()))

    def build_geometry(self, size: int) -> GridGeometry:
        """Build a geometry of square cells, with `size` cells along the longest side of the box."""
        corner, scale = self._compute_corner_and_scale(size)
        scales = np.full(len(corner), scale)
        if self.axes is None:
            return GridGeometry(size, self.center + corner, scales)
        ring_width = 2 * self.radius + math.hypot(*corner)
        return GridGeometry(size, self.center + corner @ self.axes, scales, self.axes, ring_width)

    def select_grid_size(self, collision_probability: float) -> int:
        """Select the grid size at which two rows share a cell with about the given probability.

        Parameters
        ----------
        collision_probability : float
            The target, in (0, 1].

        Returns
        -------
        int
            At least 2.
        """
        dimension = self.effective_dimension
        size = max(2, round(collision_probability ** (-1 / dimension)))
        log_errors: dict[int, float] = {}
        while size not in log_errors:
            ratio = self._estimate_collision_probability(size) / collision_probability
            log_errors[size] = math.log(max(ratio, _MIN_PROBABILITY_RATIO))
            if abs(log_errors[size]) < _LOG_ERROR_TOLERANCE or len(log_errors) >= _MAX_SIZE_EVALUATIONS:
                break
            size = min(max(2, round(size * math.exp(log_errors[size] / dimension))), MAX_GRID_SIZE)
        size = min(log_errors, key=lambda candidate: (abs(log_errors[candidate]), candidate))
        return size if self.axes is None else self._refine_for_noise(size, collision_probability)

    def _refine_for_noise(self, size: int, target_probability: float) -> int:
        """Increase `size` until uniform noise causes few of the collisions."""
        # In many dimensions, noise alone can reach `target_probability` on a grid too coarse to separate the clusters.
        if not 0 < self.background.fraction < _MAX_NOISE_FRACTION:
            return size
        for candidate in range(size, size + _MAX_NOISE_REFINEMENTS):
            probability = self._estimate_collision_probability(candidate)
            if probability < target_probability / _MAX_PROBABILITY_REDUCTION:
                break
            _, scale = self._compute_corner_and_scale(candidate)
            noise_probability = self.background.fraction / self.background.count_cells(1 / scale)
            if noise_probability < probability * _MAX_NOISE_COLLISION_FRACTION:
                return candidate
        return size

    def _compute_corner_and_scale(self, size: int) -> tuple[Floats, float]:
        extents = (self.high - self.low) * _PADDING_FACTOR
        cell_width = (float(extents.max()) or 1.0) / size
        cell_counts = np.maximum(np.ceil(extents / cell_width - _CELL_COUNT_TOLERANCE), 1)
        return (self.low + self.high - cell_counts * cell_width) / 2, 1 / cell_width

    def _estimate_collision_probability(self, size: int) -> float:
        corner, scale = self._compute_corner_and_scale(size)
        n_samples = self.sample_coordinates.shape[1]
        keys = np.empty(n_samples, np.uint64)
        hash_block(np.floor((self.sample_coordinates - corner[:, None]) * scale), n_samples, keys)
        keys.sort()
        counts = np.diff(np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]])))
        return float(counts @ counts - n_samples) / max(n_samples * (n_samples - 1), 1)


def compute_robust_bounds(rows: Floats, allow_projection: bool = True, prefer_fewer_axes: bool = False) -> RobustBounds:
    """Compute the robust bounds of a sample.

    Parameters
    ----------
    rows : ndarray of shape (n_samples, n_features)
    allow_projection : bool, default=True
        Project on principal axes if more than `MAX_UNPROJECTED_FEATURES` features vary.
    prefer_fewer_axes : bool, default=False
        Keep fewer than `MAX_AXES` axes, unless all are needed to separate clusters from background noise.

    Returns
    -------
    RobustBounds
    """
    rows = rows[:_SAMPLE_ROWS]
    columns = np.ascontiguousarray(get_bounded_prefix(rows).T)
    sorted_values = np.sort(columns).T
    center = sorted_values[len(sorted_values) // 2].copy()
    low, high = (bound - center for bound in compute_robust_range(sorted_values))
    columns = columns - center[:, None]
    noise_fraction = estimate_noise_fraction(rows, len(sorted_values), center, low, high)
    if not allow_projection or columns.any(axis=1).sum() <= MAX_UNPROJECTED_FEATURES:
        return RobustBounds(center, None, columns, low, high, 0.0, Background(noise_fraction, high - low))

    has_noise = 0 < noise_fraction < _MAX_NOISE_FRACTION
    max_axes = _REDUCED_AXIS_COUNT if prefer_fewer_axes and not has_noise else MAX_AXES
    axes, radius = _fit_axes(columns, max_axes)
    with limit_blas_threads():
        coordinates = np.ascontiguousarray((rows @ axes.T - center @ axes.T).T)
    background = Background(noise_fraction, _PROJECTED_EXTENT_FACTOR * np.sqrt(axes**2 @ (high - low) ** 2))
    low, high = (bound.copy() for bound in compute_robust_range(np.sort(coordinates).T))
    return RobustBounds(center, axes, coordinates, low, high, radius, background)


def _fit_axes(columns: Floats, max_axes: int) -> tuple[Floats, float]:
    """Return the inliers' principal axes, and the largest inlier norm."""
    norms = np.sqrt(np.einsum("ji,ji->i", columns, columns))
    # One extreme row would determine the first axis.
    is_inlier = norms <= compute_inlier_radius(norms, quantile=0.9, factor=3)
    inliers = columns if is_inlier.all() else columns[:, is_inlier]
    inliers = inliers - inliers.mean(axis=1, keepdims=True)
    variances, axes = compute_principal_axes(inliers.T, max_axes)
    axes = axes[variances >= variances[0] * _MIN_VARIANCE_RATIO]
    largest_loadings = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    return axes * np.sign(largest_loadings)[:, None], float(norms[is_inlier].max())
