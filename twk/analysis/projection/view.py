"""The result type of every projection."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.outliers import compute_fences, compute_robust_range

_MAX_SAMPLE_ROWS = 20_000
_MAX_SAMPLE_VALUES = 2_000_000
_MIN_SAMPLE_ROWS = 1_000
_MIN_ROWS_TO_TRIM = 10
_EXTREME_MARGIN = 2.0
"""A value is extreme if it lies this many widths of the robust range outside that range."""
_BULK_MARGIN = 0.5
"""On a side that has extreme values, the first view ends within this many widths of the robust range."""
_PADDED_HALF_WIDTH = 0.53
"""Half the width of the plot bounds, relative to the range of the rows: 3% of padding on each side."""


@dataclass(frozen=True, eq=False)
class Axis:
    """The meaning of one plot coordinate.

    Attributes
    ----------
    title : str
    to_column_units : callable or None
        The increasing function from plot coordinates to the values of a table column, unless they are equal.
    categories : mapping of float to str
        Named positions, which replace numeric ticks.
    tick_limits : tuple of (float, float)
        The values that can occur, in the column's units. No tick is drawn beyond them.
    """

    title: str
    to_column_units: Callable[[Floats], Floats] | None = None
    categories: Mapping[float, str] = field(default_factory=dict)
    tick_limits: tuple[float, float] = (-sys.float_info.max, sys.float_info.max)


@dataclass(frozen=True, eq=False)
class ProjectedView:
    """The rows of a dataset in plot coordinates.

    Attributes
    ----------
    key : str
        A cache key that identifies the data and the projection.
    X : ndarray of shape (n_samples, n_features)
    points : ndarray of shape (n_samples, 2 or 3)
        Column-major, so that a scan of one axis is contiguous.
    axes : tuple of Axis
    transform : callable
        Maps other points in the units of `X`, such as centers, to plot coordinates.
    note : str
        A caption that states the distortion. Empty if there is none.
    feature_indices : tuple of int
        The feature on each axis, if the axes are features.
    loadings : mapping of str to ndarray
        For a linear projection, the direction in plot coordinates of each of the most influential features.
    """

    key: str
    X: Floats
    points: Floats
    axes: tuple[Axis, ...]
    transform: Callable[[Floats], Floats]
    note: str = ""
    feature_indices: tuple[int, ...] = ()
    loadings: Mapping[str, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", np.asfortranarray(self.points, dtype=np.float64))

    @property
    def is_exact(self) -> bool:
        """Whether the plot shows every feature."""
        return self.X.shape[1] <= 2

    @cached_property
    def extent(self) -> tuple[Floats, Floats]:
        """The minimum and the maximum of each coordinate."""
        return self.points.min(axis=0), self.points.max(axis=0)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The lower and upper limits of the first view. They exclude extreme values, which would compress the rest."""
        low, high = (limits.copy() for limits in self.extent)
        robust_range = compute_column_ranges(self.points[sample_row_indices(self.points)])
        extreme_low, extreme_high = compute_fences(*robust_range, margin=_EXTREME_MARGIN)
        bulk_low, bulk_high = compute_fences(*robust_range, margin=_BULK_MARGIN)
        for axis, values in enumerate(self.points.T):
            if low[axis] < extreme_low[axis]:
                low[axis] = values[values >= bulk_low[axis]].min()
            if high[axis] > extreme_high[axis]:
                high[axis] = values[values <= bulk_high[axis]].max()
        widths = np.where(high > low, high - low, (high - low).max() or 1.0)
        midpoint = (low + high) / 2
        return midpoint - _PADDED_HALF_WIDTH * widths, midpoint + _PADDED_HALF_WIDTH * widths

    @cached_property
    def out_of_bounds_indices(self) -> Ints:
        """The indices of the `points` outside `bounds`."""
        limits = zip(self.points.T, *self.bounds, strict=True)
        return np.flatnonzero(np.any([(values < low) | (values > high) for values, low, high in limits], axis=0))

    def find_rows_in_polygon(self, polygon: Mapping[str, Sequence[float]]) -> Ints:
        """Find the rows inside a polygon, by the even-odd rule.

        Parameters
        ----------
        polygon : mapping
            The vertex coordinates, under the keys "x" and "y".

        Returns
        -------
        ndarray of int
            Row indices into `X`, in ascending order.
        """
        vertices = np.column_stack([polygon["x"], polygon["y"]])
        (left, bottom), (right, top) = vertices.min(axis=0), vertices.max(axis=0)
        x, y = self.points.T[:2]
        candidates = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
        # Sorted by y, the rows that each edge can cross are one slice.
        candidates = candidates[np.argsort(y[candidates])]
        x, y = x[candidates], y[candidates]
        is_inside = np.zeros(len(candidates), dtype=bool)
        for (x0, y0), (x1, y1) in zip(vertices, np.roll(vertices, 1, axis=0), strict=True):
            crossing = slice(*np.searchsorted(y, sorted((y0, y1))))
            is_inside[crossing] ^= x[crossing] < x0 + (y[crossing] - y0) / (y1 - y0) * (x1 - x0)
        return np.sort(candidates[is_inside])


def sample_row_indices(X: Floats) -> Ints:
    """Sample the rows on which a projection is fitted. Their number is bounded, and lower for wide data."""
    sample_size = np.clip(_MAX_SAMPLE_VALUES // X.shape[1], _MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS)
    if len(X) <= sample_size:
        return np.arange(len(X))
    return np.sort(np.random.default_rng(0).choice(len(X), sample_size, replace=False))


def compute_column_ranges(sample: Floats) -> tuple[Floats, Floats]:
    """Compute the range of each column without its tails."""
    return compute_robust_range(np.sort(sample, axis=0), min_count=_MIN_ROWS_TO_TRIM)
