"""Kernels of the neighbor embedding: graph layout by negative sampling, and placement of the remaining rows."""

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.jit import kernel

_NEGATIVE_SAMPLE_COUNT = 5
_MAX_STEP = 4.0
_MIN_SQUARED_DISTANCE = 1e-3
"""Bounds the repulsion between coincident points."""
_PLACEMENT_NEIGHBOR_COUNT = 4


@kernel
def run_layout_epoch(
    layout: Floats, neighbors: Ints, weights: Floats, learning_rate: float, repulsion: float, seed: int
) -> None:
    """Run one epoch of stochastic gradient descent in place, on the LargeVis objective with a Cauchy kernel.

    Parameters
    ----------
    layout : ndarray of shape (n_points, 2)
    neighbors : ndarray of shape (n_points, n_neighbors)
    weights : ndarray of shape (n_neighbors,)
        The probability that the edge to the neighbor of each rank is sampled.
    learning_rate, repulsion : float
    seed : int
    """
    n_points, n_neighbors = neighbors.shape
    state = np.uint64(seed)
    for point in range(n_points):
        x = layout[point, 0]
        y = layout[point, 1]
        for rank in range(n_neighbors):
            state = _advance_generator(state)
            if (state >> np.uint64(32)) >= weights[rank] * 2.0**32:
                continue
            other = neighbors[point, rank]
            offset_x = x - layout[other, 0]
            offset_y = y - layout[other, 1]
            attraction = 2 * learning_rate / (1 + offset_x * offset_x + offset_y * offset_y)
            x -= attraction * offset_x
            y -= attraction * offset_y
            layout[other, 0] += attraction * offset_x
            layout[other, 1] += attraction * offset_y
            for _ in range(_NEGATIVE_SAMPLE_COUNT):
                state = _advance_generator(state)
                other = np.int64(((state >> np.uint64(32)) * np.uint64(n_points)) >> np.uint64(32))
                if other == point:
                    continue
                offset_x = x - layout[other, 0]
                offset_y = y - layout[other, 1]
                squared_distance = offset_x * offset_x + offset_y * offset_y
                force = 2 * repulsion / ((_MIN_SQUARED_DISTANCE + squared_distance) * (1 + squared_distance))
                x += learning_rate * min(max(force * offset_x, -_MAX_STEP), _MAX_STEP)
                y += learning_rate * min(max(force * offset_y, -_MAX_STEP), _MAX_STEP)
        layout[point, 0] = x
        layout[point, 1] = y


@kernel
def _advance_generator(state: np.uint64) -> np.uint64:
    """Knuth's 64-bit linear congruential generator. Only its high bits are used."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@kernel
def interpolate_layout(squared_distances: Floats, layout: Floats) -> Floats:
    """Place each row at a weighted mean of its nearest landmarks.

    A landmark that is far from the nearest one in `layout` gets almost no weight, so that no row falls in the gap
    between two clusters.

    Parameters
    ----------
    squared_distances : ndarray of shape (n_rows, n_landmarks)
    layout : ndarray of shape (n_landmarks, 2)

    Returns
    -------
    ndarray of shape (n_rows, 2)
    """
    n_rows, n_landmarks = squared_distances.shape
    n_neighbors = min(_PLACEMENT_NEIGHBOR_COUNT, n_landmarks)
    positions = np.zeros((n_rows, 2))
    distances = np.empty(n_neighbors)
    indices = np.zeros(n_neighbors, np.int64)
    for row in range(n_rows):
        distances[:] = np.inf
        for landmark in range(n_landmarks):
            distance = squared_distances[row, landmark]
            if distance < distances[-1]:
                rank = n_neighbors - 1
                while rank > 0 and distances[rank - 1] > distance:
                    distances[rank] = distances[rank - 1]
                    indices[rank] = indices[rank - 1]
                    rank -= 1
                distances[rank] = distance
                indices[rank] = landmark
        weight_sum = 0.0
        for rank in range(n_neighbors):
            x = layout[indices[rank], 0]
            y = layout[indices[rank], 1]
            layout_distance = (x - layout[indices[0], 0]) ** 2 + (y - layout[indices[0], 1]) ** 2
            ratio = max(distances[0], 0.0) / distances[rank] if distances[rank] > max(distances[0], 0.0) else 1.0
            weight = ratio / (1 + layout_distance**2)
            positions[row, 0] += weight * x
            positions[row, 1] += weight * y
            weight_sum += weight
        positions[row, 0] /= weight_sum
        positions[row, 1] /= weight_sum
    return positions
