"""The kernel of the third pass: look up each row's cell, and compare the row with the centers where that is needed."""

from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import as_read_only
from twk.kernels.distances import sum_squared_offsets
from twk.kernels.hash_table import LOOKUP_ONLY, HashTable
from twk.kernels.jit import block_kernel, inner_kernel
from twk.kernels.nearest_centers import LABEL, PanelCenters, Ranking, create_ranking, estimate_row_cost, rank_centers
from twk.kernels.panels import allocate_buffer
from twk.kernels.thread_pool import RowRanges, map_row_ranges_dynamic
from twk.stages.confidence.doubt import LOWER_BOUND, UPPER_BOUND, ScoreTerms, compute_odds_bounds
from twk.stages.grid.cell_coordinates import CoordinateWorkspace, GridKernelParams, multiply_block
from twk.stages.grid.cell_lookup import LookupWorkspace, create_workspace, find_cell_ids
from twk.steps.regions import CORE, EDGE

PER_ROW_LABEL = -1
"""The label of a cell that a cluster boundary may cross. Each of its rows takes its nearest center."""
UNSEEN_LABEL = -2
"""The label of a row whose cell the fit did not see."""
PENDING_REGION = 3
"""The region of a core cell in which some rows may be ambiguous, and of a row that the kernel could not decide."""

REGION_BITS = 2
REGION_MASK = 2**REGION_BITS - 1


class LookupTables(NamedTuple):
    """The arguments of the kernel that depend only on the predictor.

    Attributes
    ----------
    cell_table : HashTable
    cell_codes : ndarray of shape (n_cells + 1,)
        From `encode_cells`.
    window_ids : ndarray of shape (n_slots + 1,) or (0,)
        The initial contents of the lookup's `window_cache`, if any.
    centers : PanelCenters
    terms : ScoreTerms
    max_total_odds : float
        The reciprocal of `min_confidence`, or 0 if the kernel must leave pending regions unresolved.
    """

    cell_table: HashTable
    cell_codes: Ints
    window_ids: Ints
    centers: PanelCenters
    terms: ScoreTerms
    max_total_odds: float


class LabeledRows(NamedTuple):
    """The result of `label_rows`.

    Attributes
    ----------
    labels, regions : ndarray of shape (n_samples,)
    undecided_rows : ndarray of shape (n_undecided,)
        The indices of the rows in `PENDING_REGION`, which include those with `UNSEEN_LABEL`.
    inertia : float
        NaN unless it was requested and every row has a label.
    """

    labels: Ints
    regions: Ints
    undecided_rows: Ints
    inertia: float


class ScoreWorkspace(NamedTuple):
    """One thread's buffers: the outputs of `rank_block`, then those for the codes of a block."""

    ranking: Ranking
    odds_bounds: Floats
    deferred_rows: Ints
    deferred_codes: Ints
    row_codes: Ints


def encode_cells(labels: Ints, regions: Ints) -> Ints:
    """Pack the label and the region of each cell ID for one read. ID 0 is an unseen cell."""
    codes = (np.append(UNSEEN_LABEL, labels) << REGION_BITS) + np.append(PENDING_REGION, regions)
    return codes.astype(np.int32)


def add_center_outputs(params: GridKernelParams, tables: LookupTables) -> GridKernelParams:
    """Return `params` whose product also gives the scores of the centers, if any row needs them."""
    if not (tables.cell_codes >> REGION_BITS == PER_ROW_LABEL).any():
        return params
    coefficients = np.concatenate([tables.centers.coefficients, params.coefficients])
    return params._replace(coefficients=coefficients, outputs=np.arange(len(coefficients)))


def create_score_workspace(block: CoordinateWorkspace) -> ScoreWorkspace:
    """Allocate the buffers for the rows and the products of `block`."""
    buffer_length = block.products.shape[1]
    return ScoreWorkspace(
        create_ranking(buffer_length),
        allocate_buffer(2, buffer_length),
        np.empty(len(block.slots), np.int64),
        *np.empty((2, len(block.slots)), np.int32),
    )


@inner_kernel
def rank_block(
    X: Floats, start: int, n_rows: int, offsets: Ints, scores: Floats, tables: LookupTables, workspace: ScoreWorkspace
) -> None:
    """Rank the centers by their `scores` and, unless `tables.max_total_odds` is 0, bound each row's total odds."""
    ranking, odds_bounds, _, _, _ = workspace
    rank_centers(X, start, n_rows, offsets, tables.centers, scores, ranking)
    if tables.max_total_odds:
        compute_odds_bounds(scores[: len(tables.centers.points)], ranking.results, n_rows, tables.terms, odds_bounds)


def label_rows(X: Floats, params: GridKernelParams, tables: LookupTables, measure_inertia: bool) -> LabeledRows:
    """Decide the label and the region of each row, as far as `tables` and float32 arithmetic can.

    `params` must be from `add_center_outputs`.
    """
    X = as_read_only(X)
    labels = np.empty(len(X), np.int32)
    regions = np.empty(len(X), np.int8)

    def label_ranges(ranges: RowRanges) -> list[tuple[Ints, float]]:
        lookup = create_workspace(params, X.dtype)
        lookup.window_cache[: len(tables.window_ids)] = tables.window_ids
        workspace = create_score_workspace(lookup.block)
        results: list[tuple[Ints, float]] = []
        for start, stop in ranges:
            inertia = _label_range(X, start, stop, params, tables, lookup, workspace, measure_inertia, labels, regions)
            results.append((start + np.flatnonzero(regions[start:stop] == PENDING_REGION), inertia))
        return results

    thread_results = map_row_ranges_dynamic(label_ranges, len(X), estimate_row_cost(tables.centers.points))
    results = [result for results in thread_results for result in results]
    undecided_rows = np.concatenate([np.empty(0, np.intp), *(rows for rows, _ in results)])
    # A sorted sum does not depend on which thread took which range.
    return LabeledRows(labels, regions, undecided_rows, sum(sorted(inertia for _, inertia in results)))


@block_kernel
def _label_range(
    X: Floats,
    start: int,
    stop: int,
    params: GridKernelParams,
    tables: LookupTables,
    lookup: LookupWorkspace,
    workspace: ScoreWorkspace,
    measure_inertia: bool,
    labels: Ints,
    regions: Ints,
) -> float:
    """Write the `labels` and `regions` of `X[start:stop]`, and return their inertia or NaN."""
    _, _, deferred_rows, deferred_codes, row_codes = workspace
    cell_ids, cell_codes = lookup.cell_ids, tables.cell_codes
    products = lookup.block.products
    no_weights = params.origin[:0]
    inertia = 0.0
    for block_start in range(start, stop, len(cell_ids)):
        n_rows = min(len(cell_ids), stop - block_start)
        find_cell_ids(X, block_start, n_rows, params, tables.cell_table, np.int64(LOOKUP_ONLY), lookup)
        n_deferred = np.uint64(0)
        if len(params.axes):  # The lookup has computed the scores, and most rows need them.
            for i in range(n_rows):
                row_codes[i] = code = cell_codes[cell_ids[i]]
                n_deferred += np.uint64(code >> REGION_BITS == PER_ROW_LABEL)
            if n_deferred:
                _decide_block(X, block_start, deferred_rows[:0], products, tables, workspace, row_codes[:n_rows])
        else:
            for i in range(n_rows):
                row_codes[i] = code = cell_codes[cell_ids[i]]
                deferred_rows[n_deferred] = i
                n_deferred += np.uint64(code >> REGION_BITS == PER_ROW_LABEL)
            for i in range(n_deferred):
                deferred_codes[i] = row_codes[np.uint64(deferred_rows[i])]
            for first in range(0, np.int64(n_deferred), products.shape[1]):
                rows = slice(first, min(first + products.shape[1], np.int64(n_deferred)))
                offsets = deferred_rows[rows]
                multiply_block(X, block_start, len(offsets), offsets, params, lookup.block)
                _decide_block(X, block_start, offsets, products, tables, workspace, deferred_codes[rows])
            for i in range(n_deferred):
                row_codes[np.uint64(deferred_rows[i])] = deferred_codes[i]
        first_row = np.uint64(block_start)
        min_code = np.int32(0)
        for i in range(n_rows):
            labels[first_row + np.uint64(i)] = row_codes[i] >> REGION_BITS
            regions[first_row + np.uint64(i)] = row_codes[i] & REGION_MASK
            min_code = min(min_code, row_codes[i])
        if measure_inertia and min_code == 0:
            inertia += sum_squared_offsets(X, block_start, n_rows, tables.centers.points, labels, no_weights)
        else:
            inertia = np.nan
    return inertia


@inner_kernel
def _decide_block(
    X: Floats, start: int, offsets: Ints, scores: Floats, tables: LookupTables, workspace: ScoreWorkspace, codes: Ints
) -> None:
    """Replace `PER_ROW_LABEL` and, where it is certain, `PENDING_REGION` in the `codes` of the rows of `scores`."""
    ranking, odds_bounds, _, _, _ = workspace
    n_rows = len(codes)
    rank_block(X, start, n_rows, offsets, scores, tables, workspace)
    max_total_odds = np.float32(tables.max_total_odds)
    if max_total_odds:
        for i in range(n_rows):
            is_core = odds_bounds[UPPER_BOUND, i] < max_total_odds
            is_edge = odds_bounds[LOWER_BOUND, i] > max_total_odds
            correction = CORE - PENDING_REGION if is_core else EDGE - PENDING_REGION if is_edge else 0
            is_pending = codes[i] == (PER_ROW_LABEL << REGION_BITS) + PENDING_REGION
            codes[i] += np.int32(correction if is_pending else 0)
    for i in range(n_rows):
        label_change = (np.int32(ranking.results[LABEL, i]) - PER_ROW_LABEL) << REGION_BITS
        codes[i] += np.int32(label_change if codes[i] >> REGION_BITS == PER_ROW_LABEL else 0)
