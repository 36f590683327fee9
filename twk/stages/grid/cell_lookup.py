"""Row-to-cell lookup, which the binning and labeling passes share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import as_kernel_rows, as_read_only
from twk.kernels.hash_table import LOOKUP_ONLY, HashTable, create_hash_table, get_or_insert_keys, hash_block
from twk.kernels.jit import block_kernel, inner_kernel
from twk.kernels.thread_pool import map_row_ranges
from twk.stages.grid.cell_coordinates import (
    CoordinateWorkspace,
    GridKernelParams,
    compute_coordinates,
    compute_slots,
    create_coordinate_workspace,
)
from twk.stages.grid.validation import check_matrix_shape


class LookupWorkspace(NamedTuple):
    """One thread's buffers for `find_cell_ids`.

    Attributes
    ----------
    block : CoordinateWorkspace
        After a lookup, its coordinates are those of the rows that missed `window_cache`.
    cell_ids : ndarray of shape (block_rows,)
        The hash table's ID of each row's cell; 0 if the cell is absent.
    miss_ids : ndarray of shape (block_rows,)
        The cell IDs of the rows that missed `window_cache`.
    window_cache : ndarray of shape (n_window_cells + 1,)
        The ID of each window cell that has been looked up. Slot 0 represents all other cells, and stays 0.
    miss_offsets : ndarray of shape (block_rows,)
        The offsets in the block of the rows that missed `window_cache`.
    keys : ndarray of shape (block_rows,)
        The hash keys of the rows that missed `window_cache`.
    """

    block: CoordinateWorkspace
    cell_ids: Ints
    miss_ids: Ints
    window_cache: Ints
    miss_offsets: Ints
    keys: Ints


def create_workspace(params: GridKernelParams, dtype: DTypeLike) -> LookupWorkspace:
    """Allocate the lookup buffers of one thread, for rows of `dtype`."""
    block = create_coordinate_workspace(params, dtype)
    block_rows = len(block.slots)
    cell_ids, miss_ids, miss_offsets = np.empty((3, block_rows), np.uint32)
    return LookupWorkspace(
        block=block,
        cell_ids=cell_ids,
        miss_ids=miss_ids,
        window_cache=np.zeros(int(params.window[1].prod()) + 1, np.uint32),
        miss_offsets=miss_offsets,
        keys=np.empty(block_rows, np.uint64),
    )


def find_cell_indices(X: Floats, params: GridKernelParams, table: HashTable) -> Ints:
    """Return the index of each row's cell among the cells of `table`, or -1 if the cell is absent."""
    check_matrix_shape(X, len(params.origin))
    X = as_read_only(X)
    cell_indices = np.empty(len(X), np.int32)

    def locate_range(start: int, stop: int) -> None:
        _locate_rows(X, start, stop, params, table, LOOKUP_ONLY, create_workspace(params, X.dtype), cell_indices)

    map_row_ranges(locate_range, *X.shape)
    return cell_indices


def count_occupied_cells(X: Floats, params: GridKernelParams) -> int:
    """Count the distinct cells that the rows of `X` occupy."""
    check_matrix_shape(X, len(params.origin))
    X = as_kernel_rows(X)
    table, workspace = create_hash_table(len(X)), create_workspace(params, X.dtype)
    return int(_locate_rows(X, 0, len(X), params, table, 0, workspace, np.empty(len(X), np.int32)))


@inner_kernel
def find_cell_ids(
    X: Floats,
    start: int,
    n_rows: int,
    params: GridKernelParams,
    table: HashTable,
    n_cells: int,
    workspace: LookupWorkspace,
) -> tuple[int, np.int64]:
    """Write the cell IDs of `X[start : start + n_rows]` to `workspace.cell_ids`.

    Absent cells are inserted into `table`, which has `n_cells` entries, unless `n_cells` is `LOOKUP_ONLY`.

    Returns
    -------
    n_cells : int
        The new number of entries in `table`.
    n_misses : int
        The number of rows that missed the window cache and were looked up in `table`.
    """
    block, cell_ids, miss_ids, window_cache, miss_offsets, keys = workspace
    compute_slots(X, start, n_rows, params, block)
    n_misses = np.int64(0)
    for i in range(n_rows):
        cell_ids[i] = window_cache[block.slots[i]]
        if not cell_ids[i]:
            miss_offsets[np.uint64(n_misses)] = i
            n_misses += 1
    if not n_misses:
        return n_cells, n_misses

    compute_coordinates(X, start, miss_offsets[:n_misses], params, block)
    hash_block(block.coordinates, n_misses, keys)
    n_cells = get_or_insert_keys(keys, n_misses, table, n_cells, miss_ids)
    for i in range(n_misses):
        cell_ids[miss_offsets[i]] = window_cache[block.slots[miss_offsets[i]]] = miss_ids[i]
    window_cache[0] = 0
    return n_cells, n_misses


@block_kernel
def _locate_rows(
    X: Floats,
    start: int,
    stop: int,
    params: GridKernelParams,
    table: HashTable,
    n_cells: int,
    workspace: LookupWorkspace,
    cell_indices: Ints,
) -> int:
    """Write the `cell_indices` of `X[start:stop]`. `n_cells` and the result are as in `find_cell_ids`."""
    cell_ids = workspace.cell_ids
    for block_start in range(start, stop, len(cell_ids)):
        n_rows = min(len(cell_ids), stop - block_start)
        n_cells, _ = find_cell_ids(X, block_start, n_rows, params, table, n_cells, workspace)
        for i in range(n_rows):
            cell_indices[np.uint64(block_start + i)] = np.int32(cell_ids[i]) - 1
    return n_cells
