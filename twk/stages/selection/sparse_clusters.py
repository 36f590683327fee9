"""The search over lower thresholds and coarser grids, for clusters that are too sparse to have a core cell."""

from collections.abc import Iterator

import numpy as np

from twk.kernels.arrays import Bools, Floats, Ints
from twk.stages.centers.cluster_statistics import MIN_CLUSTER_ROWS
from twk.stages.centers.core_centers import CenterFit, fit_centers
from twk.stages.grid.binning import merge_cells
from twk.stages.grid.grid import AdaptiveGrid
from twk.stages.grid.noise_threshold import compute_noise_threshold
from twk.stages.grid.partition import CellPartition, build_partition, partition_cells
from twk.stages.lloyd import nearest
from twk.stages.selection.density_threshold import clamp_density, find_extreme_cells

_DISTANT_CELL_WIDTHS = 2.5
_VERY_DISTANT_CELL_WIDTHS = 5
_MIN_DISTANT_ROW_FRACTION = 0.002
"""The tails of ordinary clusters have far fewer rows beyond `_DISTANT_CELL_WIDTHS`."""
_NEW_CORE_CELL_WIDTHS = 1.5
"""Rows that a candidate grid makes core can be a new cluster only beyond this many of its cells from the old core."""
_MAX_CANDIDATE_CORE_CELLS = 5000
_MIN_SCORED_CELL_COUNT = 4
_MAX_INERTIA_RATIO = 0.85
"""A candidate replaces the best fit so far only if its inertia is below this fraction of that fit's."""
_MAX_COARSENINGS = 8


def search_coarser_grids(grid: AdaptiveGrid, n_clusters: int) -> Iterator[CenterFit]:
    """Search for a better fit with a lower threshold or larger cells.

    The search runs if the default threshold leaves fewer than `n_clusters` core cells, or if many edge rows are far
    from the core and the clusters are not well separated.

    Parameters
    ----------
    grid : AdaptiveGrid
    n_clusters : int

    Yields
    ------
    CenterFit
        Fits on `grid` or on an approximate coarser grid: each that is well separated, and last the one with the lowest
        inertia, if that is another and clearly better than the default fit.
    """
    partition = partition_cells(grid, clamp_density(grid, grid.default_density, n_clusters))
    edge_counts = grid.counts[partition.edge_indices]
    edge_distances = _measure_core_distances(grid, partition)[partition.edge_indices]
    is_clamped = partition.density != grid.default_density
    if n_clusters == 1 or not (is_clamped or _has_distant_edge_rows(edge_counts, edge_distances, grid.sample.n_rows)):
        return
    default_fit = fit_centers(grid, partition, n_clusters)
    if default_fit.statistics.is_well_separated and not is_clamped:
        return

    # Fits are scored on the cells that are core in one of them, which excludes noise and outliers.
    is_scored = (grid.counts >= partition.density) & ~find_extreme_cells(grid)
    fits = [default_fit]
    max_core_cells = max(_MAX_CANDIDATE_CORE_CELLS, 2 * len(partition.core_indices))
    for candidate, density in _iter_grid_candidates(grid, n_clusters):
        if np.count_nonzero(candidate.counts >= density) > max_core_cells:
            continue
        merged_counts = candidate.counts[candidate.locate_rows(grid.means[partition.edge_indices])]
        is_distant = edge_distances > _NEW_CORE_CELL_WIDTHS * candidate.cell_width / grid.cell_width
        if not is_clamped and edge_counts[(merged_counts >= density) & is_distant].sum() < MIN_CLUSTER_ROWS:
            continue
        fit = fit_centers(candidate, partition_cells(candidate, density), n_clusters)
        if fit.statistics.is_well_separated:
            yield fit
        fits.append(fit)
        if density > 1:
            is_scored[partition.edge_indices] |= merged_counts >= max(density, _MIN_SCORED_CELL_COUNT)
        if candidate is grid and density > 1:  # Another candidate must reach beyond the tails that this one covers.
            covered = build_partition(grid, _MIN_SCORED_CELL_COUNT, is_scored)
            edge_distances = _measure_core_distances(grid, covered)[partition.edge_indices]
    best_fit = _select_best_fit(grid, fits, is_scored)
    if best_fit is not default_fit and not best_fit.statistics.is_well_separated:
        yield best_fit


def _measure_core_distances(grid: AdaptiveGrid, partition: CellPartition) -> Floats:
    """Return the distance from each cell to the nearest core cell, in cell widths."""
    squared_distances = np.zeros(grid.n_cells)
    squared_distances[partition.edge_indices] = np.maximum(partition.squared_distances - 2 * grid.quantization_error, 0)
    return np.sqrt(squared_distances) / grid.cell_width


def _has_distant_edge_rows(edge_counts: Ints, edge_distances: Floats, n_rows: int) -> bool:
    n_distant = edge_counts[edge_distances > _DISTANT_CELL_WIDTHS].sum()
    n_very_distant = edge_counts[edge_distances > _VERY_DISTANT_CELL_WIDTHS].sum()
    min_distant_rows = max(MIN_CLUSTER_ROWS, _MIN_DISTANT_ROW_FRACTION * n_rows)
    return bool(n_distant >= min_distant_rows or n_very_distant >= MIN_CLUSTER_ROWS)


def _select_best_fit(grid: AdaptiveGrid, fits: list[CenterFit], is_scored: Bools) -> CenterFit:
    means = grid.means[is_scored]
    weights = grid.counts[is_scored]
    best_fit = fits[0]
    best_inertia = np.inf
    for fit in fits:
        _, squared_distances = nearest(means, fit.positions)
        inertia = (weights * (squared_distances + grid.quantization_error)).sum()
        if inertia < _MAX_INERTIA_RATIO * best_inertia:
            best_fit = fit
            best_inertia = inertia
    return best_fit


def _iter_grid_candidates(grid: AdaptiveGrid, n_clusters: int) -> Iterator[tuple[AdaptiveGrid, int]]:
    """Yield grids and thresholds that accept increasingly sparse rows as core."""
    min_density = max(compute_noise_threshold(grid), 2)
    if min_density < grid.default_density:
        yield grid, clamp_density(grid, min_density, n_clusters)
    size = grid.size
    for _ in range(_MAX_COARSENINGS):
        size = size * 3 // 5
        if size < 2:
            break
        coarser_grid = merge_cells(grid, grid.bounds.build_geometry(size))
        if coarser_grid.n_cells < 2 * n_clusters:
            break
        density = max(2, compute_noise_threshold(coarser_grid))
        if clamp_density(coarser_grid, density, n_clusters) == density:
            yield coarser_grid, density
    if min_density == 2 and not find_extreme_cells(grid).any():
        yield grid, 1
