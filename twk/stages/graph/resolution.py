"""The grid resolution for graph clustering."""

import math

import numpy as np

from twk.stages.grid.bounds import MAX_UNPROJECTED_FEATURES, RobustBounds
from twk.stages.grid.sampling import DistinctSample

_TARGET_CELL_COUNT = 2500
_TARGET_CELL_COUNT_1D = 100
_MIN_CELLS_PER_CLUSTER = 50
_MAX_PROJECTED_CELL_COUNT = 8000
"""The nearest-core search costs much more on a projected grid."""
_MAX_TARGET_OVERSHOOT = 3
_MIN_GRID_SIZE = 4
_GROWTH_DAMPING = 0.75
"""The growth of the occupied cell count slows as rows are added."""


def select_graph_grid_size(bounds: RobustBounds, sample: DistinctSample, n_clusters: int) -> int:
    """Return a size at which a small table has about one row per cell, and a large one a few thousand cells."""
    distinct_row_count = sample.n_rows * len(sample.rows) / float(sample.multiplicities.sum())
    extents = bounds.high - bounds.low
    base_cell_count = _TARGET_CELL_COUNT if np.count_nonzero(extents) > 1 else _TARGET_CELL_COUNT_1D
    cell_count = max(base_cell_count, _MIN_CELLS_PER_CLUSTER * n_clusters)
    # With more axes, more of the occupied cells are nearly empty.
    max_coarsening = max(1, bounds.effective_dimension - 1)
    coarsening = min(math.sqrt(distinct_row_count / (2 * cell_count)), max_coarsening)
    size = bounds.select_grid_size(coarsening / cell_count)
    if len(bounds.center) <= MAX_UNPROJECTED_FEATURES:
        return size
    max_cell_count = max(_MAX_PROJECTED_CELL_COUNT, _MAX_TARGET_OVERSHOOT * cell_count)
    while size > _MIN_GRID_SIZE and _estimate_cell_count(bounds, sample, size, distinct_row_count) > max_cell_count:
        size = size * 5 // 6
    return size


def _estimate_cell_count(bounds: RobustBounds, sample: DistinctSample, size: int, row_count: float) -> float:
    """Extrapolate the occupied cell count from half of the sample and from all of it."""
    rows = sample.rows
    geometry = bounds.build_geometry(size)
    occupied_count = geometry.count_cells(rows)
    exponent = math.log2(occupied_count / geometry.count_cells(rows[: (len(rows) + 1) // 2]))
    return float(occupied_count * (row_count / len(rows)) ** (_GROWTH_DAMPING * exponent))
