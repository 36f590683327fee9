"""Squared Euclidean distances. Coordinates are subtracted before squaring, so values near 1e9 lose no precision."""

import numpy as np

from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import MIN_ROW_WISE_FEATURES, as_kernel_rows, compute_block_shape, is_row_major, load_block
from twk.kernels.jit import block_kernel, inner_kernel, reduction_kernel
from twk.kernels.simd import QUAD_WIDTH, broadcast_scalar, build_quad, load_quad, sum_elements
from twk.kernels.thread_pool import map_row_ranges

_WIDE_BLOCK_ROWS = 32
_OPERATIONS_PER_COST_UNIT = 32
_MIN_VECTORIZED_FEATURES = 8
"""With fewer features, four rows at a time are faster than a vectorized loop over one."""


def compute_squared_distances(points: Floats, X: Floats) -> Floats:
    """Compute the squared distance from each point to each row.

    Parameters
    ----------
    points : ndarray of shape (n_points, n_features)
    X : ndarray of shape (n_samples, n_features)

    Returns
    -------
    ndarray of shape (n_points, n_samples)
    """
    points = np.array(points, dtype=np.float64, order="C")
    X = as_kernel_rows(X)
    check_point_shape("points", points, X)
    n_features = X.shape[1]
    squared_distances = np.empty((len(points), len(X)))

    def fill_range(start: int, stop: int) -> None:
        if n_features >= MIN_ROW_WISE_FEATURES:
            _fill_wide_distances(points, X, start, stop, squared_distances)
        else:
            block = np.empty((n_features, compute_block_shape(n_features)[1]))
            _fill_narrow_distances(points, X, start, stop, np.zeros(n_features), block, squared_distances)

    map_row_ranges(fill_range, len(X), len(points) * n_features // _OPERATIONS_PER_COST_UNIT + 1)
    return squared_distances


def check_point_shape(name: str, points: Floats, X: Floats) -> None:
    """Raise InputError unless `points`, the parameter called `name`, and `X` are 2-D with the same features.

    Kernels do not check bounds, so a mismatch would access memory outside the arrays.
    """
    if X.ndim != 2 or not X.shape[1]:
        raise InputError(f"X must have shape (n_samples, n_features) with n_features >= 1; got shape {X.shape}.")
    if points.shape[1:] != X.shape[1:]:
        raise InputError(f"{name} must have shape (n, n_features) = (n, {X.shape[1]}); got shape {points.shape}.")


@inner_kernel
def compute_block_distances(block: Floats, n_rows: int, point: Floats, out: Floats) -> None:
    """Write the squared distances from `point` to the first `n_rows` rows of a transposed `block` to `out`."""
    n_features = len(block)
    # One or two features first, then two more if necessary, so that the rest are processed four at a time.
    j = 2 - n_features % 2
    second_weight = j - 1.0
    c0 = point[0]
    c1 = point[j - 1]
    for i in range(n_rows):
        d0 = block[0, i] - c0
        d1 = (block[j - 1, i] - c1) * second_weight
        out[i] = d0 * d0 + d1 * d1
    if (n_features - j) % 4:
        c0 = point[j]
        c1 = point[j + 1]
        for i in range(n_rows):
            d0 = block[j, i] - c0
            d1 = block[j + 1, i] - c1
            out[i] = out[i] + d0 * d0 + d1 * d1
        j += 2
    while j < n_features:
        c0 = point[j]
        c1 = point[j + 1]
        c2 = point[j + 2]
        c3 = point[j + 3]
        for i in range(n_rows):
            d0 = block[j, i] - c0
            d1 = block[j + 1, i] - c1
            d2 = block[j + 2, i] - c2
            d3 = block[j + 3, i] - c3
            out[i] = out[i] + d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3
        j += 4


@block_kernel
def _fill_narrow_distances(
    points: Floats, X: Floats, start: int, stop: int, origin: Floats, block: Floats, out: Floats
) -> None:
    block_rows, _ = compute_block_shape(X.shape[1])
    for block_start in range(start, stop, block_rows):
        n_rows = min(block_rows, stop - block_start)
        load_block(X, block_start, n_rows, origin, block)
        for k in range(len(points)):
            compute_block_distances(block, n_rows, points[k], out[k, block_start:])


@block_kernel
def _fill_wide_distances(points: Floats, X: Floats, start: int, stop: int, out: Floats) -> None:
    """Measure three points against two rows at a time. Beyond the last point or row, that one is measured again."""
    n_features = X.shape[1]
    n_quad_features = n_features - n_features % QUAD_WIDTH
    for block_start in range(start, stop, _WIDE_BLOCK_ROWS):
        for k0 in range(0, len(points), 3):
            k1, k2 = min(k0 + 1, len(points) - 1), min(k0 + 2, len(points) - 1)
            for top in range(block_start, min(block_start + _WIDE_BLOCK_ROWS, stop), 2):
                bottom = min(top + 1, stop - 1)
                top0 = top1 = top2 = bottom0 = bottom1 = bottom2 = broadcast_scalar(0.0)
                for j in range(0, n_quad_features, QUAD_WIDTH):
                    top_values, bottom_values = load_quad(X, top, j), load_quad(X, bottom, j)
                    point0, point1 = load_quad(points, k0, j), load_quad(points, k1, j)
                    point2 = load_quad(points, k2, j)
                    top0 = top0 + (top_values - point0) * (top_values - point0)
                    top1 = top1 + (top_values - point1) * (top_values - point1)
                    top2 = top2 + (top_values - point2) * (top_values - point2)
                    bottom0 = bottom0 + (bottom_values - point0) * (bottom_values - point0)
                    bottom1 = bottom1 + (bottom_values - point1) * (bottom_values - point1)
                    bottom2 = bottom2 + (bottom_values - point2) * (bottom_values - point2)
                out[k0, top], out[k0, bottom] = sum_elements(top0), sum_elements(bottom0)
                out[k1, top], out[k1, bottom] = sum_elements(top1), sum_elements(bottom1)
                out[k2, top], out[k2, bottom] = sum_elements(top2), sum_elements(bottom2)
        for k in range(len(points)):
            for j in range(n_quad_features, n_features):
                for row in range(np.uint64(block_start), np.uint64(min(block_start + _WIDE_BLOCK_ROWS, stop))):
                    out[k, row] += (X[row, j] - points[k, j]) * (X[row, j] - points[k, j])


@reduction_kernel
def sum_squared_offsets(X: Floats, start: int, n_rows: int, centers: Floats, labels: Ints, weights: Floats) -> float:
    """Sum the weighted squared distances from `n_rows` rows to the centers of their labels. Empty `weights` are 1."""
    first_row, stop_row = np.uint64(start), np.uint64(start + n_rows)
    quad_totals = broadcast_scalar(0.0)
    if (X.shape[1] < _MIN_VECTORIZED_FEATURES or not is_row_major(X)) and not len(weights):
        first_row += np.uint64(n_rows - n_rows % QUAD_WIDTH)
        for row in range(start, np.int64(first_row), QUAD_WIDTH):
            k0, k1 = np.uint32(labels[np.uint64(row)]), np.uint32(labels[np.uint64(row + 1)])
            k2, k3 = np.uint32(labels[np.uint64(row + 2)]), np.uint32(labels[np.uint64(row + 3)])
            squared_distances = broadcast_scalar(0.0)
            for j in range(X.shape[1]):
                own_centers = build_quad(centers[k0, j], centers[k1, j], centers[k2, j], centers[k3, j])
                offsets = load_quad(X.T, j, row) - own_centers
                squared_distances = squared_distances + offsets * offsets
            quad_totals = quad_totals + squared_distances
    total = sum_elements(quad_totals)
    for row in range(first_row, stop_row):
        label = np.uint32(labels[row])
        squared_distance = 0.0
        for j in range(X.shape[1]):
            offset = X[row, j] - centers[label, j]
            squared_distance += offset * offset
        total += squared_distance * weights[row] if len(weights) else squared_distance
    return total
