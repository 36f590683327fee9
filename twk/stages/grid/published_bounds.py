"""The bounds and the geometry of the paper's grid, which spans every row."""

from collections.abc import Sequence

import numpy as np

from twk.kernels.arrays import Floats
from twk.sources.base import Source
from twk.stages.grid.geometry import GridGeometry


def compute_published_bounds(source: Source) -> Floats:
    """Compute each feature's minimum rounded down and maximum rounded up, in one pass.

    Returns
    -------
    ndarray of shape (2, n_features)
        Lower and upper bounds, at least 1 apart.
    """
    low, high = source.map_reduce(_compute_extremes, _merge_extremes).astype(np.float64)
    return np.array([np.floor(low), np.maximum(np.ceil(high), np.floor(low) + 1)])


def build_published_geometry(bounds: Floats, size: int) -> GridGeometry:
    """Build the geometry that divides each feature's `bounds` into `size` equal intervals."""
    low, high = bounds
    return GridGeometry(size, low, size / np.maximum(high - low, 1), upper_bounds=high)


def _compute_extremes(X: Floats, _weights: Floats | None = None) -> Floats:
    return np.array([[column.min(initial=np.inf), column.max(initial=-np.inf)] for column in X.T]).T


def _merge_extremes(extremes: Sequence[Floats]) -> Floats:
    return np.array([np.min(extremes, axis=0)[0], np.max(extremes, axis=0)[1]])
