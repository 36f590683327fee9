"""Construction of a grid: selection of its size, binning, and selection of its default threshold."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from twk.errors import InputError
from twk.sources.base import Source
from twk.stages.centers.core_centers import CenterFit, fit_centers
from twk.stages.centers.refinement import has_precise_centers
from twk.stages.grid.binning import bin_rows
from twk.stages.grid.bounds import MAX_GRID_SIZE, MAX_UNPROJECTED_FEATURES, RobustBounds, compute_robust_bounds
from twk.stages.grid.geometry import GridGeometry
from twk.stages.grid.grid import AdaptiveGrid, PublishedGrid
from twk.stages.grid.partition import partition_cells
from twk.stages.grid.published_bounds import build_published_geometry, compute_published_bounds
from twk.stages.grid.sampling import DistinctSample, sample_distinct
from twk.stages.selection.density_threshold import clamp_density, select_density
from twk.stages.selection.sparse_clusters import search_coarser_grids

PAPER_DENSITY = 2
"""The paper gives no rule. This is the threshold that it uses most."""

_MIN_SAMPLE_SIZE = 4096
_SAMPLE_ROWS_PER_CLUSTER = 64
_MIN_PROJECTED_SAMPLE_SIZE = 16384
_PROJECTED_SAMPLE_ROWS_PER_CLUSTER = 256
_MAX_SAMPLE_VALUES = 2**20
"""The first sample of wide data is smaller, which suffices if its clusters are well separated."""
_MIN_WIDE_SAMPLE_SIZE = 1024
_MAX_ENLARGED_SAMPLE_VALUES = 2**23

_CELLS_PER_CLUSTER = 25
_PROJECTED_CELLS_PER_CLUSTER = 8
"""Projected cells have a high quantization error at any size, so rows refine the centers and fewer cells suffice."""
_MIN_PROJECTED_CELLS_PER_CLUSTER = 2
_MIN_PROJECTED_CELLS = 16
_PROJECTED_CELL_BUDGET = 2**13
"""Bounds cells per cluster x clusters x features, between the two limits above."""
_LARGE_DATA_ROWS = 20_000
_MIN_ROWS_PER_CELL = 3
_MIN_CELLS_PER_CLUSTER = 8
"""On very small data, this takes precedence over `_MIN_ROWS_PER_CELL`."""
_QUICK_CHECK_ROWS_PER_CLUSTER = 16


def sample_for_grid(source: Source, n_clusters: int, previous: DistinctSample | None = None) -> DistinctSample:
    """Sample enough rows to determine the grid and, if it is projected, to refine the centers.

    Parameters
    ----------
    source : Source
    n_clusters : int
    previous : DistinctSample, optional
        A sample of `source`. If it has the required size, it is returned and no pass is made.

    Returns
    -------
    DistinctSample
    """
    compute_size = partial(_compute_sample_size, n_clusters)
    if previous is not None and len(previous.rows) == compute_size(previous.rows.shape[1]):
        return previous
    return sample_distinct(source, compute_size)


def build_published_grid(source: Source, sample: DistinctSample, n_clusters: int, size: int | None) -> PublishedGrid:
    """Build the paper's grid, in two passes.

    Parameters
    ----------
    source : Source
    sample : DistinctSample
    n_clusters : int
    size : int or None
        Intervals per feature; by default the square root of the row count. It is doubled until `n_clusters` cells are
        occupied.

    Returns
    -------
    PublishedGrid
    """
    size = size or math.isqrt(sample.n_rows - 1) + 1
    build_geometry = partial(build_published_geometry, compute_published_bounds(source))
    geometry = _refine_until_k_cells(build_geometry, size, sample, n_clusters)
    if geometry is None:
        raise InputError(
            f"n_clusters (K) is {n_clusters}, but the rows are too close together to occupy that many cells of the "
            "published grid."
        )
    note = _format_refinement_note(size, geometry)
    return PublishedGrid(geometry, *bin_rows(source, geometry), sample, default_density=PAPER_DENSITY, note=note)


def build_adaptive_grid(
    source: Source,
    sample: DistinctSample,
    n_clusters: int,
    select_size: Callable[[RobustBounds], int],
    prefer_fewer_axes: bool = False,
) -> AdaptiveGrid:
    """Build a grid over the robust bounds of the data, in one pass, and select its default threshold.

    Parameters
    ----------
    source : Source
    sample : DistinctSample
    n_clusters : int
    select_size : callable
        Returns the grid size for given bounds. It is doubled until `n_clusters` cells are occupied.
    prefer_fewer_axes : bool, default=False
        On large data, project on fewer principal axes.

    Returns
    -------
    AdaptiveGrid
    """
    prefer_fewer_axes = prefer_fewer_axes and _is_large(sample)
    for allow_projection in (True, False):  # Rows may differ only in directions orthogonal to the principal axes.
        bounds = compute_robust_bounds(sample.rows, allow_projection, prefer_fewer_axes)
        if (grid := _bin_within_bounds(source, sample, bounds, n_clusters, select_size(bounds))) is not None:
            return grid
    raise InputError(f"n_clusters (K) is {n_clusters}, but fewer rows than that differ by more than rounding error.")


def resize_grid(grid: AdaptiveGrid, source: Source, n_clusters: int, size: int) -> AdaptiveGrid:
    """Build the grid of `TKMeans` with ``grid_size=size`` in one pass, from the sample and the bounds of `grid`.

    Parameters
    ----------
    grid : AdaptiveGrid
        A grid that `TKMeans` built from `source` for `n_clusters`.
    source : Source
    n_clusters : int
    size : int

    Returns
    -------
    AdaptiveGrid
    """
    sample = grid.sample.truncate_rows(_compute_sample_size(n_clusters, grid.n_features))
    resized_grid = _bin_within_bounds(source, sample, grid.bounds, n_clusters, size)
    return resized_grid or build_adaptive_grid(source, sample, n_clusters, lambda _: size, prefer_fewer_axes=True)


def build_automatic_grid(source: Source, sample: DistinctSample, n_clusters: int) -> AdaptiveGrid:
    """Build the grid of ``grid_size="auto"``.

    Its cells suit the density around a typical row, unless a sparse cluster would then have no core cell. In that case
    the threshold is lowered, or further passes bin the rows into larger cells.

    Parameters
    ----------
    source : Source
    sample : DistinctSample
    n_clusters : int

    Returns
    -------
    AdaptiveGrid
    """
    select_size = partial(_select_automatic_size, sample, n_clusters)
    grid = build_adaptive_grid(source, sample, n_clusters, select_size, prefer_fewer_axes=True)
    grid = _enlarge_sample(source, grid, n_clusters)
    first_grid = None
    for fit in search_coarser_grids(grid, n_clusters):
        better_grid = _build_exact_grid(source, grid, fit)
        if better_grid.n_cells < n_clusters:
            continue
        # The exact cells differ a little from the approximate ones, which can lose a cluster of a few core rows.
        if fit_default_centers(better_grid, n_clusters).statistics.is_well_separated:
            return better_grid
        first_grid = first_grid or better_grid
    return first_grid or grid


def fit_default_centers(grid: AdaptiveGrid, n_clusters: int) -> CenterFit:
    """Fit the centers that `TKMeans` finds with its default parameters.

    Parameters
    ----------
    grid : AdaptiveGrid
        Its `coarse_grid` is used if that has `n_clusters` cells: cells that resolve a shape are too fine for the
        density threshold of `TKMeans`.
    n_clusters : int

    Returns
    -------
    CenterFit
    """
    if grid.coarse_grid is not None and grid.coarse_grid.n_cells >= n_clusters:
        grid = grid.coarse_grid
    partition = partition_cells(grid, clamp_density(grid, grid.default_density, n_clusters))
    return fit_centers(grid, partition, n_clusters)


def _build_exact_grid(source: Source, grid: AdaptiveGrid, fit: CenterFit) -> AdaptiveGrid:
    """Return the grid and the threshold of a `fit` from `search_coarser_grids` on `grid`."""
    density, geometry = fit.partition.density, fit.grid.geometry
    if geometry.size == grid.size:
        return grid.with_default_density(density, "the threshold is low, so that a sparse cluster has a core")
    coarser_grid = AdaptiveGrid(geometry, *bin_rows(source, geometry), grid.sample, grid.bounds)
    return coarser_grid.with_default_density(density, "the cells are large, so that a sparse cluster has a core")


def _bin_within_bounds(
    source: Source, sample: DistinctSample, bounds: RobustBounds, n_clusters: int, size: int
) -> AdaptiveGrid | None:
    geometry = _refine_until_k_cells(bounds.build_geometry, size, sample, n_clusters)
    if geometry is None:
        return None
    grid = AdaptiveGrid(geometry, *bin_rows(source, geometry), sample, bounds)
    return grid.with_default_density(select_density(grid), _format_refinement_note(size, geometry))


def _compute_sample_size(n_clusters: int, n_features: int) -> int:
    if n_features <= MAX_UNPROJECTED_FEATURES:
        return max(_MIN_SAMPLE_SIZE, _SAMPLE_ROWS_PER_CLUSTER * n_clusters)
    bounded_size = max(_MAX_SAMPLE_VALUES // n_features, _MIN_WIDE_SAMPLE_SIZE, _SAMPLE_ROWS_PER_CLUSTER * n_clusters)
    return min(_compute_full_sample_size(n_clusters), bounded_size)


def _compute_full_sample_size(n_clusters: int) -> int:
    return max(_MIN_PROJECTED_SAMPLE_SIZE, _PROJECTED_SAMPLE_ROWS_PER_CLUSTER * n_clusters)


def _is_large(sample: DistinctSample) -> bool:
    return sample.n_rows > _LARGE_DATA_ROWS or sample.n_rows * sample.rows.shape[1] > _MAX_SAMPLE_VALUES


def _enlarge_sample(source: Source, grid: AdaptiveGrid, n_clusters: int) -> AdaptiveGrid:
    """Sample more rows in another pass, if the sample of wide data is too small to locate the centers."""
    sample = grid.sample
    n_rows, n_features = sample.rows.shape
    full_size = min(_compute_full_sample_size(n_clusters), _MAX_ENLARGED_SAMPLE_VALUES // n_features)
    if not grid.geometry.is_projected or n_rows >= full_size or sample.is_complete or n_clusters == 1:
        return grid
    fit = fit_default_centers(grid, n_clusters)
    result = fit.refinement or fit.trace.result
    if fit.statistics.is_well_separated and has_precise_centers(result, fit.statistics, n_rows):
        return grid
    return replace(grid, sample=sample_distinct(source, full_size))


def _select_automatic_size(sample: DistinctSample, n_clusters: int, bounds: RobustBounds) -> int:
    n_rows = sample.n_rows
    allows_fewer_cells = bounds.axes is not None and _is_large(sample) and not bounds.background.fraction
    cells_per_cluster: float = _CELLS_PER_CLUSTER
    if allows_fewer_cells:
        bounded_count = _PROJECTED_CELL_BUDGET / (n_clusters * len(bounds.center))
        cells_per_cluster = min(
            max(bounded_count, _MIN_PROJECTED_CELLS_PER_CLUSTER, _MIN_PROJECTED_CELLS / n_clusters),
            _PROJECTED_CELLS_PER_CLUSTER,
        )
    min_rows_per_cell = min(_MIN_ROWS_PER_CELL, n_rows / (_MIN_CELLS_PER_CLUSTER * n_clusters))
    return bounds.select_grid_size(max(1 / (cells_per_cluster * n_clusters), min_rows_per_cell / n_rows))


def _refine_until_k_cells(
    build_geometry: Callable[[int], GridGeometry], size: int, sample: DistinctSample, n_clusters: int
) -> GridGeometry | None:
    """Double `size` until the sample occupies `n_clusters` cells. Return None if no size achieves that."""
    prefix = sample.rows[: _QUICK_CHECK_ROWS_PER_CLUSTER * n_clusters]
    while size <= MAX_GRID_SIZE:
        geometry = build_geometry(size)
        if geometry.count_cells(prefix) >= n_clusters or geometry.count_cells(sample.rows) >= n_clusters:
            return geometry
        size *= 2
    return None


def _format_refinement_note(requested_size: int, geometry: GridGeometry) -> str:
    if geometry.size == requested_size:
        return ""
    return f"refined from {requested_size:,}, which left fewer cells than K"
