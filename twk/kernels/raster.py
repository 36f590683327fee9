"""Binning of points into the pixels of a viewport."""

from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.jit import block_kernel

_HASH_MULTIPLIER = 0x9E3779B1
"""The golden ratio in 32 bits. Multiples of it are evenly distributed."""


class PixelBins(NamedTuple):
    """The points of one viewport.

    Attributes
    ----------
    counts : ndarray of shape (height, width)
        The number of points in each pixel. Row 0 is the top of the viewport.
    representatives : ndarray of shape (height, width)
        The index of one pseudo-randomly chosen point of each occupied pixel.
    point_count : int
        The number of points in the viewport.
    first_indices : ndarray
        The indices of the first of those points, in ascending order.
    """

    counts: Ints
    representatives: Ints
    point_count: int
    first_indices: Ints


def bin_points(points: Floats, low: Floats, high: Floats, size: tuple[int, int], max_indices: int = 0) -> PixelBins:
    """Bin points into pixels, in one pass.

    Parameters
    ----------
    points : ndarray of shape (n_points, 2)
    low, high : ndarray of shape (2,)
        The corners of the viewport.
    size : tuple of (int, int)
        Its width and height in pixels.
    max_indices : int, default=0
        The maximum length of `first_indices`.

    Returns
    -------
    PixelBins
    """
    width, height = size
    # A pixel's count and representative are adjacent, so that a point costs one cache miss.
    pixels = np.zeros((height, width, 2), np.int32)
    indices = np.empty(max_indices, np.int64)
    x, y = (np.ascontiguousarray(values, dtype=np.float64) for values in points.T)
    with np.errstate(divide="ignore", over="ignore"):  # An empty viewport has an infinite scale, and no points.
        x_scale, y_scale = np.array(size) / (high - low)
    point_count = _fill_pixels(x, y, float(low[0]), float(high[1]), x_scale, y_scale, pixels, indices)
    return PixelBins(pixels[..., 0], pixels[..., 1], point_count, indices[:point_count])


@block_kernel
def _fill_pixels(
    x: Floats, y: Floats, left: float, top: float, x_scale: float, y_scale: float, pixels: Ints, indices: Ints
) -> int:
    height, width, _ = pixels.shape
    point_count = 0
    for index in range(len(x)):
        pixel_x = (x[index] - left) * x_scale
        pixel_y = (top - y[index]) * y_scale
        if (pixel_x >= 0) & (pixel_x < width) & (pixel_y >= 0) & (pixel_y < height):
            row = np.uint32(pixel_y)
            column = np.uint32(pixel_x)
            count = pixels[row, column, 0] + 1
            pixels[row, column, 0] = count
            # Reservoir sampling. Keeping the last point would hide all but the last class of a sorted table.
            is_selected = (((index * _HASH_MULTIPLIER) & 0xFFFFFFFF) * count) >> 32 == 0
            pixels[row, column, 1] = index if is_selected else pixels[row, column, 1]
            if point_count < len(indices):
                indices[point_count] = index
            point_count += 1
    return point_count
