"""D² (roulette) sampling: points are drawn in proportion to weight x squared distance to the nearest center.

A spin is a number in [0, 1) that selects a point from the cumulative distribution.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.distances import compute_block_distances
from twk.kernels.jit import block_kernel

ARGMAX_SPIN = -1.0
"""The spin that selects the most probable point."""


@dataclass(frozen=True, eq=False)
class D2Draw:
    """The selection of one center.

    Attributes
    ----------
    probabilities : ndarray of shape (n_points,)
    selected_index : int
    spin : float
    is_radius_ignored : bool
        True if no point was beyond the exclusion radius, so that this draw did not apply it.
    """

    probabilities: Floats
    selected_index: int
    spin: float
    is_radius_ignored: bool


def sample_d2_indices(points: Floats, weights: Floats, radius: float, spins: Floats) -> Ints:
    """Select one center per spin. The first is drawn in proportion to weight alone.

    Parameters
    ----------
    points : ndarray of shape (n_points, n_features)
    weights : ndarray of shape (n_points,)
    radius : float
        Points within this distance of a selected center have probability 0.
    spins : ndarray of shape (n_centers,)
        Each is in [0, 1), or is `ARGMAX_SPIN`.

    Returns
    -------
    ndarray of shape (n_centers,)
        Indices into `points`.
    """
    indices, _, _ = _draw_centers(_transpose_points(points), weights, radius, spins, np.full(len(points), np.inf))
    return indices


def iter_d2_draws(points: Floats, weights: Floats, radius: float, spins: Floats) -> Iterator[D2Draw]:
    """Yield the draws of `sample_d2_indices` with the same arguments, each with its probabilities."""
    columns = _transpose_points(points)
    min_distances = np.full(len(points), np.inf)
    for spin in spins:
        indices, scores, is_radius_ignored = _draw_centers(columns, weights, radius, np.array([spin]), min_distances)
        yield D2Draw(scores / scores.sum(), int(indices[0]), float(spin), is_radius_ignored)


def sample_d2_candidates(weights: Floats, min_distances: Floats, spins: Floats) -> Ints:
    """Draw independent candidates for the next center, one per spin.

    Parameters
    ----------
    weights : ndarray of shape (n_points,)
    min_distances : ndarray of shape (n_points,)
        Squared distance to the nearest center; infinite before the first center.
    spins : ndarray of shape (n_candidates,)

    Returns
    -------
    ndarray of shape (n_candidates,)
        Point indices.
    """
    _check_weights(weights, len(min_distances))
    indices = np.empty(len(spins), np.int64)
    _draw_indices(weights, min_distances, 0.0, spins, np.empty(len(weights)), np.empty(len(weights)), indices)
    return indices


def _check_weights(weights: Floats, n_points: int) -> None:
    if not n_points or weights.shape != (n_points,):
        raise ValueError(f"weights must have shape (n_points,) = ({n_points},), n_points >= 1; got {weights.shape}.")


def _transpose_points(points: Floats) -> Floats:
    return np.require(points.T, np.float64, ["C", "W"])


def _draw_centers(
    columns: Floats, weights: Floats, radius: float, spins: Floats, min_distances: Floats
) -> tuple[Ints, Floats, bool]:
    _check_weights(weights, len(min_distances))
    indices = np.empty(len(spins), np.int64)
    scores = np.empty(len(weights))
    buffers = np.empty(len(columns)), np.empty(len(weights))
    squared_radius = float(radius) ** 2
    is_radius_ignored = _draw_sequence(
        columns, weights, squared_radius, spins, min_distances, *buffers, scores, indices
    )
    return indices, scores, is_radius_ignored


@block_kernel
def _draw_sequence(
    columns: Floats,
    weights: Floats,
    squared_radius: float,
    spins: Floats,
    min_distances: Floats,
    center: Floats,
    buffer: Floats,
    scores: Floats,
    indices: Ints,
) -> bool:
    """Draw `indices` in turn and update `min_distances`. `scores` and the result describe the last draw."""
    n_features, n_points = columns.shape
    distances = cumulative = buffer  # They are never in use at the same time.
    is_radius_ignored = False
    for draw in range(len(spins)):
        is_radius_ignored = _draw_indices(
            weights, min_distances, squared_radius, spins[draw : draw + 1], scores, cumulative, indices[draw:]
        )
        for j in range(n_features):
            center[j] = columns[j, indices[draw]]
        compute_block_distances(columns, n_points, center, distances)
        for i in range(n_points):
            min_distances[i] = min(min_distances[i], distances[i])
    return is_radius_ignored


@block_kernel
def _draw_indices(
    weights: Floats,
    min_distances: Floats,
    squared_radius: float,
    spins: Floats,
    scores: Floats,
    cumulative: Floats,
    indices: Ints,
) -> bool:
    """Write the unnormalized probabilities to `scores`, and draw one index per spin. Return `is_radius_ignored`."""
    n_points = len(weights)
    is_first = min_distances[0] == np.inf
    max_bits = np.int64(0)
    # Without a point beyond the radius, the second attempt ignores it. The third draws by weight alone.
    attempt = 2 if is_first else 0
    while True:
        limit = squared_radius if attempt == 0 else 0.0
        for i in range(n_points):
            distance = min_distances[i] if min_distances[i] > limit else 0.0
            score = weights[i] * (1.0 if attempt == 2 else distance)
            scores[i] = score
            # Non-negative floats are ordered like their bits, and only an integer maximum vectorizes.
            bits = np.float64(score).view(np.int64)
            max_bits = bits if bits > max_bits else max_bits
        if max_bits or attempt == 2:
            break
        attempt += 1
    is_radius_ignored = attempt > 0 and not is_first
    argmax = 0
    while argmax < n_points - 1 and np.float64(scores[argmax]).view(np.int64) < max_bits:
        argmax += 1
    total = 0.0
    for i in range(0 if len(spins) == 1 and spins[0] == ARGMAX_SPIN else n_points):
        total += scores[i]
        cumulative[i] = total
    for draw in range(len(spins)):
        indices[draw] = argmax
        target = spins[draw] * total
        if spins[draw] == ARGMAX_SPIN or not target < total:
            continue
        # A binary search, written out because np.searchsorted is slow to compile.
        low = 0
        high = n_points - 1
        while low < high:
            middle = (low + high) // 2
            if cumulative[middle] > target:
                high = middle
            else:
                low = middle + 1
        indices[draw] = low
    return is_radius_ignored
