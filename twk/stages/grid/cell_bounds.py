"""Tests on whole cells of an unprojected grid, which spare their rows a comparison with every center.

A cell is compared with the centers that are nearest to its own. The triangle inequality bounds the others.
"""

import numpy as np
from scipy.spatial import KDTree

from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.jit import block_kernel
from twk.kernels.thread_pool import map_row_ranges
from twk.stages.confidence.posterior import DistanceTerms
from twk.stages.grid.geometry import GridGeometry

_MAX_NEIGHBOR_CENTERS = 24


def find_boundary_cells(geometry: GridGeometry, coordinates: Floats, labels: Ints, centers: Floats) -> Bools:
    """Return whether some point of each cell may be nearer to another center than to that of the cell's label."""
    no_terms = DistanceTerms(np.empty(0), np.empty(0), 0)
    return ~np.isfinite(_compute_odds_bounds(geometry, coordinates, labels, centers, no_terms))


def find_clear_cells(
    geometry: GridGeometry,
    coordinates: Floats,
    labels: Ints,
    centers: Floats,
    terms: DistanceTerms,
    min_confidence: float,
) -> Bools:
    """Return whether every point of each cell has the cell's label, with more than `min_confidence`."""
    return _compute_odds_bounds(geometry, coordinates, labels, centers, terms) < 1 / min_confidence


def _compute_odds_bounds(
    geometry: GridGeometry, coordinates: Floats, labels: Ints, centers: Floats, terms: DistanceTerms
) -> Floats:
    """Return an upper bound on the total odds in each cell. It is infinite if the label may not hold throughout."""
    total_odds = np.full(len(labels), 1.0 if len(centers) == 1 else np.inf)
    if geometry.is_projected or len(centers) == 1:  # A projected cell extends in all directions orthogonal to the axes.
        return total_odds
    center_offsets = np.ascontiguousarray(centers - geometry.origin)
    distances, neighbors = KDTree(center_offsets).query(center_offsets, min(len(centers), _MAX_NEIGHBOR_CENTERS))
    middles = np.ascontiguousarray((coordinates + 0.5) / geometry.scales)
    labels = labels.astype(np.int32)

    def fill_range(start: int, stop: int) -> None:
        _fill_odds_bounds(
            middles[start:stop],
            0.5 / geometry.scales,
            labels[start:stop],
            center_offsets,
            neighbors,
            distances[:, -1].copy(),
            terms,
            terms.offsets.min(initial=np.inf),
            terms.factors.min(initial=np.inf),
            total_odds[start:stop],
        )

    map_row_ranges(fill_range, len(labels), neighbors.shape[1] * geometry.n_features)
    return total_odds


@block_kernel
def _fill_odds_bounds(
    middles: Floats,
    half_widths: Floats,
    labels: Ints,
    centers: Floats,
    neighbors: Ints,
    neighborhood_radii: Floats,
    terms: DistanceTerms,
    min_offset: float,
    min_factor: float,
    total_odds: Floats,
) -> None:
    """The bound takes the farthest point of a cell for its own center, and the nearest point for the others."""
    offsets, factors, exponent = terms
    n_remote = len(centers) - neighbors.shape[1]
    for cell in range(len(middles)):
        label = labels[cell]
        if label < 0:
            continue
        own_distance = 0.0
        for j in range(len(half_widths)):
            offset = abs(middles[cell, j] - centers[label, j]) + half_widths[j]
            own_distance += offset * offset
        remote_gap = neighborhood_radii[label] - np.sqrt(own_distance)
        if n_remote and remote_gap < np.sqrt(own_distance):
            continue
        own_term = factors[label] * (offsets[label] + own_distance) if exponent else 0.0
        total = 1.0
        if exponent and n_remote:
            total += n_remote * (own_term / (min_factor * (min_offset + remote_gap * remote_gap))) ** exponent
        for rank in range(neighbors.shape[1]):
            other = neighbors[label, rank]
            # The squared distance to the own center minus that to the other, at the corner where it is largest.
            margin = 0.0
            other_distance = 0.0
            for j in range(len(half_widths)):
                direction = centers[other, j] - centers[label, j]
                offset = middles[cell, j] - centers[other, j]
                margin += direction * (2 * offset + direction) + 2 * half_widths[j] * abs(direction)
                gap = abs(offset) - half_widths[j]
                other_distance += gap * gap if gap > 0 else 0.0
            if margin > 0:
                total = np.inf
                break
            if exponent and other != label:
                total += (own_term / (factors[other] * (offsets[other] + other_distance))) ** exponent
        total_odds[cell] = total
