"""Seeding at the densest points that are more than a radius apart."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from twk.kernels.arrays import Floats
from twk.kernels.distances import compute_squared_distances
from twk.kernels.thread_pool import map_row_batches


@dataclass(frozen=True)
class DensityPeak:
    """One selected seed.

    Attributes
    ----------
    index : int
        Index of the point.
    is_fallback : bool
        True if no point was beyond the radius, so that the point farthest from the seeds was selected.
    """

    index: int
    is_fallback: bool


def compute_mean_distance(points: Floats, weights: Floats) -> float:
    """Compute the mean distance over all pairs of different rows, where point `i` represents `weights[i]` rows."""

    def sum_distances(batch: slice) -> float:
        distances = np.sqrt(compute_squared_distances(points[batch], points))
        return np.einsum("ij,j->i", distances, weights) @ weights[batch]

    # A fraction of a row would make the number of pairs meaningless.
    weights = weights / min(float(weights.min()), 1.0)
    n_rows = float(weights.sum())
    n_pairs = max(n_rows * (n_rows - 1), 1)
    return float(sum(map_row_batches(sum_distances, len(points), len(points))) / n_pairs)


def count_neighbors(points: Floats, weights: Floats, radius: float) -> Floats:
    """Return the total weight within `radius` of each point, including its own."""

    def count_batch(batch: slice) -> Floats:
        return np.einsum("ij,j->i", compute_squared_distances(points[batch], points) <= radius**2, weights)

    return np.concatenate(map_row_batches(count_batch, len(points), len(points)))


def iter_density_peaks(points: Floats, densities: Floats, radius: float, n_seeds: int) -> Iterator[DensityPeak]:
    """Yield `n_seeds` seeds, each the densest point beyond `radius` of all earlier seeds. Ties go to the first."""
    min_squared_distances = np.full(len(points), np.inf)
    for _ in range(n_seeds):
        is_eligible = min_squared_distances > radius**2
        is_fallback = not is_eligible.any()
        scores = min_squared_distances if is_fallback else np.where(is_eligible, densities, -1)
        index = int(scores.argmax())
        yield DensityPeak(index, is_fallback)
        squared_distances = compute_squared_distances(points[index][None], points)[0]
        min_squared_distances = np.minimum(min_squared_distances, squared_distances)
