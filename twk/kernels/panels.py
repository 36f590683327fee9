"""The float32 product of a block of rows with a coefficient matrix, one panel at a time.

A panel has shape (n_features + 1, panel_rows): the normalized coordinates of each row, then its squared norm. Each row
has its own vector lane, so that, unlike with BLAS, its result does not depend on the other rows. A caller bounds the
rounding error with `compute_relative_error`, and repeats in float64 whatever that leaves undecided.

Half of the next panel is prefetched while one is loaded, and half while it is multiplied, so that memory is never idle.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import is_row_major
from twk.kernels.jit import inner_kernel
from twk.kernels.simd import (
    CACHE_LINE_BYTES,
    QUAD_WIDTH,
    TILE_ROWS,
    VECTOR_WIDTH,
    broadcast_scalar,
    load_normalized,
    load_vector,
    prefetch_values,
    store_vector,
    transpose_tile,
)

MAX_PRODUCT_ROWS = 512

# The rows of a frame.
_SCALE = 0
_ORIGIN = 1
_RESIDUAL = 2

_OUTPUTS_PER_TILE = 5
"""The accumulators of this many outputs fill the vector registers."""
_VALUES_PER_BLOCK = 16384
"""The rows of a block, and likewise their products, stay in the L2 cache."""
_VALUES_PER_PANEL = 2560
"""A panel stays in the L1 cache."""
_MAX_UNPADDED_ROWS = 64
"""A longer buffer has an odd number of vectors, so that the products of one row use every cache set."""
_HALF_VECTOR = VECTOR_WIDTH // 2
_HALF_STRIP_VALUES = _HALF_VECTOR * QUAD_WIDTH
_ERROR_PER_ROOT_FEATURE = 2.0**-22
"""Four float32 rounding errors. The errors of a sum grow with the square root of its length."""
_MIN_EXTENT = 1e-150


def compute_product_shape(n_features: int, n_outputs: int) -> tuple[int, int]:
    """Return the rows per block, a power of two, and the buffer length for them."""
    block_rows = _round_to_vectors(min(_VALUES_PER_BLOCK // max(n_features, n_outputs + 1), MAX_PRODUCT_ROWS))
    return block_rows, block_rows + VECTOR_WIDTH * (block_rows > _MAX_UNPADDED_ROWS)


def compute_panel_shape(n_features: int, block_rows: int) -> tuple[int, int]:
    """Return the shape of one panel, whose rows divide `block_rows`."""
    return n_features + 1, _round_to_vectors(min(_VALUES_PER_PANEL // (n_features + 1), block_rows))


def _round_to_vectors(max_rows: int) -> int:
    return VECTOR_WIDTH << (max_rows // (2 * VECTOR_WIDTH)).bit_length()


def allocate_buffer(*shape: int, dtype: type[np.floating[Any]] = np.float32) -> Floats:
    """Allocate an uninitialized array that starts on a cache line, so that no vector spans two."""
    size = math.prod(shape)
    buffer = np.empty(size + VECTOR_WIDTH, dtype)
    start = -buffer.ctypes.data % CACHE_LINE_BYTES // buffer.itemsize
    return buffer[start : start + size].reshape(shape)


def select_scale(extent: float) -> float:
    """Return the power of two that brings offsets of about `extent` near 1."""
    return 2.0 ** -math.frexp(extent)[1] if extent > _MIN_EXTENT else 1.0


def build_frame(origin: Floats, scale: float, dtype: DTypeLike) -> Floats:
    """Pack the normalization ``(x - origin) * scale`` for rows of `dtype`. `scale` must be from `select_scale`."""
    frame = np.empty((_RESIDUAL + 1, len(origin)), dtype)
    with np.errstate(over="ignore", invalid="ignore"):  # Beyond float32, every row is left undecided.
        frame[_SCALE] = scale
        frame[_ORIGIN] = origin * scale
        frame[_RESIDUAL] = origin * scale - frame[_ORIGIN]
    return frame


@inner_kernel
def compute_relative_error(n_features: int) -> np.float32:
    """Return a bound on the error of a product, relative to the size of its terms."""
    return np.float32(_ERROR_PER_ROOT_FEATURE * np.sqrt(n_features + 4.0))


@inner_kernel
def multiply_rows(
    X: Floats,
    start: int,
    n_rows: int,
    offsets: Ints,
    frame: Floats,
    panels: Floats,
    is_loaded: bool,
    coefficients: Floats,
    outputs: Ints,
    products: Floats,
) -> None:
    """Set ``products[k] = coefficients[k, :-1] @ panel + coefficients[k, -1]`` for each `k` in `outputs`.

    The rows are `X[start + offsets]`, or consecutive from `start` if `offsets` is empty. Their squared norms go to
    `products[-1]`. `panels` has room for one panel or for all. If `is_loaded`, an earlier call wrote it and the norms.
    """
    n_terms, panel_rows = panels.shape[1:]
    last = len(outputs) - 1
    tile_count = last // _OUTPUTS_PER_TILE + 1
    is_streamed = not is_loaded and not len(offsets)
    row_stride = X.strides[0] // X.itemsize * is_streamed
    prefetch_step = -(-_HALF_VECTOR // max(tile_count, 1)) if is_row_major(X) else X.strides[1] // X.itemsize
    prefetch_step *= is_streamed
    for first in range(0, n_rows, panel_rows):
        panel = panels[min(first // panel_rows, len(panels) - 1)]
        row_count = min(panel_rows, n_rows - first)
        if not is_loaded:
            _load_panel(X, start if len(offsets) else start + first, row_count, offsets[first:], frame, panel)
            for lane in range(0, row_count, VECTOR_WIDTH):
                store_vector(products, len(products) - 1, first + lane, load_vector(panel, n_terms - 1, lane))
        prefetched_row = np.float64(start + first + panel_rows + panel_rows // 2)
        rows_per_sweep = _HALF_VECTOR / tile_count
        for tile in range(0, len(outputs), _OUTPUTS_PER_TILE):
            # Beyond the last output, that one is computed again.
            k0 = np.uint64(outputs[tile])
            k1 = np.uint64(outputs[min(tile + 1, last)])
            k2 = np.uint64(outputs[min(tile + 2, last)])
            k3 = np.uint64(outputs[min(tile + 3, last)])
            k4 = np.uint64(outputs[min(tile + 4, last)])
            for lane in range(0, row_count, VECTOR_WIDTH):
                first_prefetched = np.int64(prefetched_row) * row_stride
                prefetched_row += rows_per_sweep
                sum0 = broadcast_scalar(coefficients[k0, n_terms])
                sum1 = broadcast_scalar(coefficients[k1, n_terms])
                sum2 = broadcast_scalar(coefficients[k2, n_terms])
                sum3 = broadcast_scalar(coefficients[k3, n_terms])
                sum4 = broadcast_scalar(coefficients[k4, n_terms])
                for j in range(n_terms):
                    prefetch_values(X, first_prefetched + j * prefetch_step, 1)
                    column = load_vector(panel, j, lane)
                    sum0 = sum0 + column * broadcast_scalar(coefficients[k0, j])
                    sum1 = sum1 + column * broadcast_scalar(coefficients[k1, j])
                    sum2 = sum2 + column * broadcast_scalar(coefficients[k2, j])
                    sum3 = sum3 + column * broadcast_scalar(coefficients[k3, j])
                    sum4 = sum4 + column * broadcast_scalar(coefficients[k4, j])
                store_vector(products, k0, first + lane, sum0)
                store_vector(products, k1, first + lane, sum1)
                store_vector(products, k2, first + lane, sum2)
                store_vector(products, k3, first + lane, sum3)
                store_vector(products, k4, first + lane, sum4)


@inner_kernel
def _load_panel(X: Floats, start: int, n_rows: int, offsets: Ints, frame: Floats, panel: Floats) -> None:
    n_features = X.shape[1]
    n_whole_rows = 0 if len(offsets) else n_rows - n_rows % VECTOR_WIDTH
    row_stride, feature_stride = X.strides[0] // X.itemsize, X.strides[1] // X.itemsize
    for lane in range(0, n_whole_rows, VECTOR_WIDTH):
        first_prefetched = (start + panel.shape[1] + lane // 2) * row_stride
        if is_row_major(X) and n_features >= QUAD_WIDTH:
            for j in range(0, n_features, QUAD_WIDTH):
                prefetch_values(X, first_prefetched + j * _HALF_VECTOR, _HALF_STRIP_VALUES)
                feature = min(j, n_features - QUAD_WIDTH)  # The last tile overlaps the one before it.
                transpose_tile(X, start + lane, feature, frame, panel, lane)
                transpose_tile(X, start + lane + TILE_ROWS, feature, frame, panel, lane + TILE_ROWS)
        else:
            for j in range(n_features):
                prefetch_values(X, first_prefetched + j * max(feature_stride, _HALF_VECTOR), 1)
                store_vector(panel, j, lane, load_normalized(X.T, j, start + lane, frame))
    zeros = broadcast_scalar(np.float32(0))
    for j in range(n_features if n_whole_rows < n_rows else 0):
        origin, scale, residual = frame[_ORIGIN, j], frame[_SCALE, j], frame[_RESIDUAL, j]
        store_vector(panel, j, (n_rows - 1) // VECTOR_WIDTH * VECTOR_WIDTH, zeros)
        for i in range(np.uint64(n_whole_rows), np.uint64(n_rows)):
            row = np.uint64(start) + (np.uint64(offsets[i]) if len(offsets) else i)
            panel[j, i] = X[row, j] * scale - origin - residual
    for lane in range(0, n_rows, VECTOR_WIDTH):
        sum0 = sum1 = sum2 = zeros
        for j in range(n_features):
            column = load_vector(panel, j, lane)
            sum0, sum1, sum2 = sum1, sum2, sum0 + column * column  # Rotation hides the latency of the addition.
        store_vector(panel, n_features, lane, sum0 + sum1 + sum2)
