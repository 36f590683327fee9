"""Subdivision of the cells whose rows are compared with the centers, so that most of those rows need only a lookup.

A subcell is decided at its middle, with a margin. No distance changes faster than a point moves, and no log density
faster than ``exponent / sqrt(offset)``. The result for each row is therefore the same with or without subcells.
"""

import math

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import as_read_only
from twk.kernels.jit import block_kernel
from twk.kernels.nearest_centers import ERROR_BOUND, LABEL, NEAREST_SCORE, SECOND_SCORE
from twk.stages.confidence.doubt import LOWER_BOUND, UPPER_BOUND
from twk.stages.grid.cell_coordinates import (
    CoordinateWorkspace,
    GridKernelParams,
    create_coordinate_workspace,
    multiply_block,
)
from twk.stages.grid.labeling import (
    PENDING_REGION,
    PER_ROW_LABEL,
    REGION_BITS,
    REGION_MASK,
    LookupTables,
    ScoreWorkspace,
    create_score_workspace,
    rank_block,
)
from twk.steps.regions import CORE, EDGE

_MAX_WINDOW_SLOTS = 2**17
_MIN_ROWS_PER_SUBCELL = 40
"""With fewer, deciding the subcells takes longer than it saves."""
_MIN_SUBDIVISION = 4
_RADIUS_PADDING = 1.01


def subdivide_cells(
    params: GridKernelParams, tables: LookupTables, cell_coordinates: Floats, n_rows: int
) -> tuple[GridKernelParams, LookupTables]:
    """Return arguments for `label_rows` whose window consists of subcells, or the given ones if that would not pay."""
    n_axes = params.n_coordinates
    is_per_row = tables.cell_codes >> REGION_BITS == PER_ROW_LABEL
    max_subcells = n_rows / (_MIN_ROWS_PER_SUBCELL * max(int(is_per_row.sum()), 1))
    if len(params.axes) or max_subcells < _MIN_SUBDIVISION**n_axes:
        return params, tables
    window_offsets = cell_coordinates - params.window[0]
    cell_ids = 1 + np.flatnonzero(((window_offsets >= 0) & (window_offsets < params.window[1])).all(axis=1))
    is_per_row = is_per_row[cell_ids]
    if not is_per_row.any():
        return params, tables
    coordinates = np.floor(cell_coordinates[cell_ids - 1])  # A corrupt model's fractions could index past the window.
    low = coordinates.min(axis=0)
    offsets = (coordinates - low).astype(np.intp)
    sides = offsets.max(axis=0) + 1
    max_subcells = min(max_subcells, _MAX_WINDOW_SLOTS / sides.prod())
    subdivision = 2 ** math.floor(math.log2(max_subcells) / n_axes)  # A power of two keeps the cells' sides exact.
    if subdivision < _MIN_SUBDIVISION:
        return params, tables

    window_ids = np.zeros(sides, np.uint32)
    window_ids[*offsets.T] = cell_ids
    for axis in reversed(range(n_axes)):
        window_ids = window_ids.repeat(subdivision, axis)
    params = params._replace(window=np.array([low, sides]) * subdivision, window_scales=params.scales * subdivision)
    # The IDs after those of the cells stand for each combination of a label and a region.
    decided_codes = np.arange(len(tables.centers.points) << REGION_BITS, dtype=np.int32)
    first_decided_id = len(tables.cell_codes)
    tables = tables._replace(
        cell_codes=np.concatenate([tables.cell_codes, decided_codes]), window_ids=np.append(np.uint32(0), window_ids)
    )
    corners = offsets[is_per_row] * subdivision
    steps = np.indices([subdivision] * n_axes).reshape(n_axes, -1).T
    _decide_subcells(
        params, tables, corners, steps, np.array(window_ids.strides) // window_ids.itemsize, first_decided_id
    )
    return params, tables


def _decide_subcells(
    params: GridKernelParams, tables: LookupTables, corners: Ints, steps: Ints, strides: Ints, first_decided_id: int
) -> None:
    """Replace the `tables.window_ids` of the subcells at each of `corners` plus each of `steps`, where certain."""
    slots = np.add.outer(1 + corners @ strides, steps @ strides).ravel()
    first_middles = params.origin + (params.window[0] + corners + 0.5) / params.window_scales
    middles = np.empty((len(slots), len(strides)))
    for axis, scale in enumerate(params.window_scales):
        middles[:, axis] = np.add.outer(first_middles[:, axis], steps[:, axis] / scale).ravel()
    half_widths = 0.5 / params.window_scales + 4 * np.spacing(np.abs(first_middles).max(axis=0))
    radius = _RADIUS_PADDING * np.linalg.norm(half_widths * params.panel_scale)
    with np.errstate(over="ignore", divide="ignore"):
        odds_factor = np.exp(2 * tables.terms.exponent * radius / np.sqrt(tables.terms.offsets.min()))
    block = create_coordinate_workspace(params, middles.dtype)
    workspace = create_score_workspace(block)
    margins = float(radius), float(odds_factor)
    _fill_window(as_read_only(middles), slots, *margins, first_decided_id, params, tables, block, workspace)


@block_kernel
def _fill_window(
    middles: Floats,
    slots: Ints,
    radius: float,
    odds_factor: float,
    first_decided_id: int,
    params: GridKernelParams,
    tables: LookupTables,
    block: CoordinateWorkspace,
    workspace: ScoreWorkspace,
) -> None:
    """Within `radius` of a middle, in panel units, the odds against its label change by at most `odds_factor`."""
    results, odds_bounds = workspace.ranking.results, workspace.odds_bounds
    max_other_odds = tables.max_total_odds - 1
    no_offsets = slots[:0]
    for start in range(0, len(middles), block.products.shape[1]):
        n_rows = min(block.products.shape[1], len(middles) - start)
        multiply_block(middles, start, n_rows, no_offsets, params, block)
        rank_block(middles, start, n_rows, no_offsets, block.products, tables, workspace)
        for i in range(n_rows):
            error = np.float32(2) * results[ERROR_BOUND, i]
            gap = np.sqrt(results[SECOND_SCORE, i] - error) - np.sqrt(results[NEAREST_SCORE, i] + error)
            is_certain = gap > 2 * radius
            slot = np.uint64(slots[start + i])
            region = tables.cell_codes[tables.window_ids[slot]] & REGION_MASK
            if region == PENDING_REGION and tables.max_total_odds:
                is_core = (odds_bounds[UPPER_BOUND, i] - 1) * odds_factor < max_other_odds
                is_certain &= is_core | (odds_bounds[LOWER_BOUND, i] - 1 > max_other_odds * odds_factor)
                region = CORE if is_core else EDGE
            decided_id = first_decided_id + (np.int32(results[LABEL, i]) << REGION_BITS) + region
            tables.window_ids[slot] = decided_id if is_certain else tables.window_ids[slot]
