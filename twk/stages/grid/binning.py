"""The second pass: bin rows into cells. Only occupied cells are stored, and their sums are additive across chunks."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import MIN_ROW_WISE_FEATURES, as_read_only, is_row_major
from twk.kernels.hash_table import HashTable, create_hash_table
from twk.kernels.jit import block_kernel, inner_kernel
from twk.kernels.panels import MAX_PRODUCT_ROWS, allocate_buffer
from twk.kernels.simd import (
    QUAD_WIDTH,
    broadcast_scalar,
    build_quad,
    load_quad,
    round_nearest,
    store_vector,
)
from twk.kernels.thread_pool import RowRanges, map_row_ranges_dynamic
from twk.sources.base import Source
from twk.stages.grid.cell_coordinates import GridKernelParams
from twk.stages.grid.cell_lookup import LookupWorkspace, create_workspace, find_cell_ids
from twk.stages.grid.geometry import GridGeometry
from twk.stages.grid.grid import AdaptiveGrid
from twk.stages.grid.validation import check_matrix_shape

_INITIAL_CAPACITY = 4096 - 1
_CAPACITY_GROWTH_FACTOR = 8
_FRACTION_BITS = 24
"""The fixed-point resolution of the sums, in bits per cell width."""
_EXACT_INTEGER_BITS = 52

# The rows of `fixed_point`: a value is summed as `rint(value * multiplier - offset)`.
_MULTIPLIER = 0
_OFFSET = 1


class BinnedCells(NamedTuple):
    """The occupied cells, in lexicographic order of their coordinates.

    Attributes
    ----------
    coordinates : ndarray of shape (n_cells, n_coordinates)
    counts : ndarray of shape (n_cells,)
        With fractional weights, their sum rounded to a positive integer.
    means : ndarray of shape (n_cells, n_features)
    """

    coordinates: Floats
    counts: Ints
    means: Floats


class _CellSums(NamedTuple):
    """Partial results. Each row of `totals` has a cell's feature sums, then its row count."""

    coordinates: Floats
    totals: Floats


def bin_rows(source: Source, geometry: GridGeometry) -> BinnedCells:
    """Count and average the rows in each cell, in one pass.

    Parameters
    ----------
    source : Source
    geometry : GridGeometry

    Returns
    -------
    BinnedCells

    Raises
    ------
    InputError
        If a chunk does not have `geometry.n_features` features.
    """
    # Values are summed in fixed point. Such sums are exact, so they do not depend on the order of addition, and a tie
    # between two cells is broken the same way however the rows are shuffled or chunked.
    scales = np.full(geometry.n_features, geometry.scales[0]) if geometry.is_projected else geometry.scales
    multipliers = np.exp2(np.ceil(np.log2(scales)) + _FRACTION_BITS)
    offsets = np.rint(geometry.origin * multipliers)  # Whole numbers, which keep round values exact.
    fixed_point = allocate_buffer(2, (geometry.n_features // QUAD_WIDTH + 1) * QUAD_WIDTH, dtype=np.float64)
    fixed_point.fill(0)
    fixed_point[:, : geometry.n_features] = multipliers, offsets
    fixed_point[_OFFSET, geometry.n_features] = -1  # The next column counts the rows.
    bin_chunk = partial(_bin_chunk, geometry=geometry, fixed_point=fixed_point)
    coordinates, totals = source.map_reduce(bin_chunk, _merge_sums)
    means = totals[:, :-1] / totals[:, -1:]
    means += offsets
    means /= multipliers
    return BinnedCells(coordinates, np.maximum(np.rint(totals[:, -1]), 1).astype(np.int64), means)


def merge_cells(grid: AdaptiveGrid, geometry: GridGeometry) -> AdaptiveGrid:
    """Approximate binning on a coarser `geometry` without reading the rows: each cell moves to the cell of its mean."""
    counts = grid.counts[:, None]
    sums = _CellSums(geometry.compute_cell_coordinates(grid.means), np.hstack([grid.means * counts, counts]))
    coordinates, totals = _merge_sums([sums])
    means = totals[:, :-1] / totals[:, -1:]
    return AdaptiveGrid(geometry, coordinates, totals[:, -1].astype(np.int64), means, grid.sample, grid.bounds)


def _bin_chunk(X: Floats, weights: Floats | None = None, *, geometry: GridGeometry, fixed_point: Floats) -> _CellSums:
    check_matrix_shape(X, geometry.n_features)
    params = geometry.kernel_params
    weights = np.empty(0) if weights is None else weights
    bin_ranges = partial(_bin_ranges, as_read_only(X), weights, params, fixed_point, _INITIAL_CAPACITY)
    return _merge_sums(list(chain.from_iterable(map_row_ranges_dynamic(bin_ranges, *X.shape))))


def _bin_ranges(
    X: Floats,
    weights: Floats,
    params: GridKernelParams,
    fixed_point: Floats,
    capacity: int,
    ranges: RowRanges,
) -> list[_CellSums]:
    """Bin `ranges` into a table of `capacity` cells. When it is full, continue in a larger one."""
    # Not a closure: a recursive closure is a reference cycle, which would keep each chunk of a stream alive.
    n_features = X.shape[1]
    capacity = min(capacity, len(X) + MAX_PRODUCT_ROWS)
    coordinates = np.empty((capacity + 1, params.n_coordinates))
    totals = allocate_buffer(capacity + 1, fixed_point.shape[1], dtype=np.float64)
    table = create_hash_table(capacity)
    workspace = create_workspace(params, X.dtype)
    n_cells = 0
    overflow = []
    for start, stop in ranges:
        next_row, n_cells = _accumulate_rows(
            X, weights, start, stop, params, table, workspace, fixed_point, n_cells, coordinates, totals
        )
        if next_row < stop:
            remaining = chain([(next_row, stop)], ranges)
            overflow = _bin_ranges(X, weights, params, fixed_point, _CAPACITY_GROWTH_FACTOR * capacity, remaining)
    return [_CellSums(coordinates[1 : n_cells + 1], totals[1 : n_cells + 1, : n_features + 1]), *overflow]


def _merge_sums(parts: Sequence[_CellSums]) -> _CellSums:
    coordinates, totals = (np.ascontiguousarray(np.concatenate(field)) for field in zip(*parts, strict=True))
    merged = _CellSums(np.empty_like(coordinates), np.empty_like(totals))
    n_cells = _sum_duplicates(coordinates, totals, _sort_coordinates(coordinates), *merged)
    return _CellSums(merged.coordinates[:n_cells].copy(), merged.totals[:n_cells])


def _sort_coordinates(coordinates: Floats) -> Ints:
    """Return the stable lexicographic order. Where float64 holds it exactly, one flat index sorts much faster."""
    columns = np.ascontiguousarray(coordinates.T)
    low = columns.min(axis=1, initial=0)
    sides = columns.max(axis=1, initial=0) - low + 1
    if not np.log2(sides).sum() + np.log2(len(coordinates) + 1) < _EXACT_INTEGER_BITS:
        return np.lexsort(columns[::-1])
    keys = np.zeros(len(coordinates))
    for column, side in zip(columns - low[:, None], sides, strict=True):
        keys = keys * side + column
    keys = np.sort(keys * len(keys) + np.arange(len(keys)))
    return keys.astype(np.int64) % max(len(keys), 1)


@block_kernel
def _sum_duplicates(
    coordinates: Floats, totals: Floats, order: Ints, merged_coordinates: Floats, merged_totals: Floats
) -> int:
    """Sum the `totals` of equal `coordinates`, which are adjacent in `order`. Return the number of cells."""
    cell = -1
    for rank in range(len(order)):
        entry = order[rank]
        is_new = cell < 0
        for axis in range(coordinates.shape[1]):
            is_new = is_new or coordinates[entry, axis] != merged_coordinates[cell, axis]
        cell += is_new
        for axis in range(coordinates.shape[1]):
            merged_coordinates[cell, axis] = coordinates[entry, axis]
        for j in range(totals.shape[1]):
            merged_totals[cell, j] = totals[entry, j] + (0.0 if is_new else merged_totals[cell, j])
    return cell + 1


@block_kernel
def _accumulate_rows(
    X: Floats,
    weights: Floats,
    start: int,
    stop: int,
    params: GridKernelParams,
    table: HashTable,
    workspace: LookupWorkspace,
    fixed_point: Floats,
    n_cells: int,
    coordinates: Floats,
    totals: Floats,
) -> tuple[int, int]:
    """Add rows to `totals` until `stop` or until the table is full. Return the next row and the new `n_cells`."""
    cell_ids = workspace.cell_ids
    for block_start in range(start, stop, len(cell_ids)):
        if n_cells + len(cell_ids) >= len(totals):
            return block_start, int(n_cells)
        n_rows = min(len(cell_ids), stop - block_start)
        previous_n_cells = n_cells
        n_cells, n_misses = find_cell_ids(X, block_start, n_rows, params, table, n_cells, workspace)
        for i in range(n_misses if n_cells > previous_n_cells else 0):
            cell = workspace.miss_ids[i]
            if cell > previous_n_cells:
                for axis in range(coordinates.shape[1]):
                    coordinates[cell, axis] = workspace.block.coordinates[axis, i]
                for j in range(totals.shape[1]):
                    totals[cell, j] = 0.0
        _add_rows(X, weights, block_start, cell_ids[:n_rows], fixed_point, totals)
    return stop, int(n_cells)


@inner_kernel
def _add_rows(X: Floats, weights: Floats, start: int, cell_ids: Ints, fixed_point: Floats, totals: Floats) -> None:
    first_row = np.uint64(start)
    last = X.shape[1] - 1
    is_row_wise = is_row_major(X) and X.shape[1] >= MIN_ROW_WISE_FEATURES
    row_wise_count = totals.shape[1] - QUAD_WIDTH if is_row_wise else 0
    for i in range(len(cell_ids) if is_row_wise else 0):
        row, cell = first_row + np.uint64(i), cell_ids[i]
        weight = broadcast_scalar(weights[row] if len(weights) else 1.0)
        for j in range(0, row_wise_count, QUAD_WIDTH):
            scaled = load_quad(X, row, j) * load_quad(fixed_point, _MULTIPLIER, j)
            terms = round_nearest(scaled - load_quad(fixed_point, _OFFSET, j))
            store_vector(totals, cell, j, load_quad(totals, cell, j) + weight * terms)
    for j in range(row_wise_count, totals.shape[1], QUAD_WIDTH):
        multipliers, offsets = load_quad(fixed_point, _MULTIPLIER, j), load_quad(fixed_point, _OFFSET, j)
        # The last quad has up to three features. Any other element has the multiplier 0.
        is_whole = j + QUAD_WIDTH <= X.shape[1]
        first, second, third = np.uint64(min(j, last)), np.uint64(min(j + 1, last)), np.uint64(last)
        for i in range(len(cell_ids)):
            row, cell = first_row + np.uint64(i), cell_ids[i]
            values = load_quad(X, row, j) if is_whole else build_quad(X[row, first], X[row, second], X[row, third], 0.0)
            terms = round_nearest(values * multipliers - offsets)
            weight = broadcast_scalar(weights[row] if len(weights) else 1.0)
            store_vector(totals, cell, j, load_quad(totals, cell, j) + weight * terms)
