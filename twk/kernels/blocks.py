"""Loading of rows into transposed blocks of shape (n_features, buffer_length), so that loops vectorize over rows."""

import numpy as np

from twk.kernels.arrays import Floats
from twk.kernels.jit import block_kernel, inner_kernel
from twk.kernels.simd import QUAD_WIDTH, TILE_ROWS, prefetch_values, transpose_tile

MAX_BLOCK_ROWS = 256
MIN_ROW_WISE_FEATURES = 16
"""From this width, a loop over the features of one row vectorizes well, and needs no transposed block."""

_MIN_BLOCK_ROWS = 32
_VALUES_PER_BLOCK = 1024
"""A block of this size stays in the L1 cache."""
_VALUES_PER_CACHE_LINE = 8
_MIN_PREFETCH_DISTANCE = 512
_VALUES_PER_TILE = TILE_ROWS * QUAD_WIDTH


@block_kernel
def compute_block_shape(n_features: int) -> tuple[int, int]:
    """Compute the dimensions of a block that fits in the L1 cache.

    Returns
    -------
    block_rows : int
        Rows per block, a multiple of `_MIN_BLOCK_ROWS`.
    buffer_length : int
        Length of the block's second axis. The padding keeps features from mapping to the same cache sets.
    """
    n_units = max(_VALUES_PER_BLOCK // (n_features * _MIN_BLOCK_ROWS), 1)
    block_rows = min(n_units * _MIN_BLOCK_ROWS, MAX_BLOCK_ROWS)
    return block_rows, block_rows + _VALUES_PER_CACHE_LINE


@inner_kernel
def is_row_major(X: Floats) -> bool:
    """Return whether the values of a row are adjacent in memory."""
    return X.strides[1] == X.itemsize


@inner_kernel
def locate_next_block(X: Floats, start: int, n_rows: int, feature: int) -> int:
    """Return the position in memory of the `n_rows` values of the next block that a loop over `feature` prefetches."""
    # In row-major X the next rows are contiguous, and each feature takes an equal part of them.
    feature_stride = n_rows if X.strides[0] > X.strides[1] else X.strides[1] // X.itemsize
    return (start + n_rows) * X.strides[0] // X.itemsize + feature * feature_stride


@inner_kernel
def load_tiles(X: Floats, start: int, n_rows: int, frame: Floats, block: Floats) -> int:
    """Apply `transpose_tile` to the whole tiles of a row-major `X`, and return their row count. Prefetch later rows."""
    n_features = X.shape[1]
    n_tiled_rows = n_rows - n_rows % TILE_ROWS if n_features >= QUAD_WIDTH and is_row_major(X) else 0
    distance = max(TILE_ROWS * n_features, _MIN_PREFETCH_DISTANCE)
    for row in range(0, n_tiled_rows, TILE_ROWS):
        first_prefetched = (start + row) * n_features + distance
        for tile_start in range(0, n_features, QUAD_WIDTH):
            prefetch_values(X, first_prefetched + tile_start * TILE_ROWS, _VALUES_PER_TILE)
            # The last tile overlaps the one before it.
            transpose_tile(X, start + row, min(tile_start, n_features - QUAD_WIDTH), frame, block, row)
    return n_tiled_rows


@inner_kernel
def load_block(X: Floats, start: int, n_rows: int, origin: Floats, block: Floats) -> None:
    """Write `(X[start : start + n_rows] - origin).T` to `block`, and prefetch the next `n_rows` rows."""
    first_row = np.uint64(start)  # An unsigned index needs no check for a negative value.
    n_features = X.shape[1]
    is_tiled = load_tiles(X, start, n_rows, origin, block) > 0
    for feature in range(0, 0 if is_tiled else n_features, 2):
        left = np.uint64(feature)
        right = np.uint64(min(feature + 1, n_features - 1))
        left_origin = origin[left]
        right_origin = origin[right]
        next_left = locate_next_block(X, start, n_rows, feature)
        next_right = locate_next_block(X, start, n_rows, feature + 1)
        for cache_line in range(n_rows // _VALUES_PER_CACHE_LINE):
            line_start = _VALUES_PER_CACHE_LINE * cache_line
            prefetch_values(X, next_left + line_start, 1)
            prefetch_values(X, next_right + line_start, 1)
            for offset in range(_VALUES_PER_CACHE_LINE):
                i = np.uint64(line_start + offset)
                block[left, i] = X[first_row + i, left] - left_origin
                block[right, i] = X[first_row + i, right] - right_origin
    for row in range(n_rows - n_rows % _VALUES_PER_CACHE_LINE, n_rows):
        for j in range(n_features):
            block[j, row] = X[start + row, j] - origin[j]


def as_read_only[Array: np.ndarray](X: Array) -> Array:
    """Return a read-only view, so that writable and read-only inputs share one compiled signature."""
    view = X.view()
    view.flags.writeable = False
    return view


def as_kernel_rows(X: Floats) -> Floats:
    """Return `X` as a read-only, C-contiguous float64 array, so that a kernel compiles for one signature."""
    return as_read_only(np.ascontiguousarray(X, dtype=np.float64))
