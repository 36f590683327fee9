"""The center update for algorithms in which a row can contribute to several centers."""

from collections.abc import Callable

import numpy as np

from twk.kernels.arrays import Bools, Floats
from twk.kernels.blocks import MAX_BLOCK_ROWS, as_kernel_rows, load_block
from twk.kernels.jit import reduction_kernel
from twk.kernels.simd import TILE_ROWS
from twk.kernels.thread_pool import map_row_batches
from twk.stages.rows.matrix import measure_squared_distances
from twk.stages.rows.training_rows import TrainingRows


def compute_weighted_centers(
    rows: TrainingRows, centers: Floats, compute_weights: Callable[[Floats], Floats | Bools]
) -> tuple[Floats, float, float]:
    """Compute each center's weighted mean of the rows.

    Parameters
    ----------
    rows : TrainingRows
    centers : ndarray of shape (n_clusters, n_features)
    compute_weights : callable
        Maps squared distances of shape (n_clusters, n_batch_rows) to weights of the same shape, which multiply
        those of `rows`.

    Returns
    -------
    updated_centers : ndarray of shape (n_clusters, n_features)
        A center with zero total weight is unchanged.
    objective : float
        The weighted sum of squared distances to `centers`.
    total_weight : float
    """
    X = rows.X

    def sum_batch(batch: slice) -> Floats:
        squared_distances = measure_squared_distances(centers, X[batch])
        weights = np.asarray(compute_weights(squared_distances), dtype=np.float64)
        if rows.weights is not None:
            weights = weights * rows.weights[batch]
        if not isinstance(X, np.ndarray):
            weight_sums = weights.sum(axis=1, keepdims=True)
            objectives = (weights * squared_distances).sum(axis=1, keepdims=True)
            return np.hstack([weights @ X[batch] - weight_sums * centers, weight_sums, objectives])
        sums = np.zeros((len(centers), X.shape[1] + 2))
        _accumulate_sums(as_kernel_rows(X[batch]), centers, weights, squared_distances, sums)
        return sums

    sums = np.sum(map_row_batches(sum_batch, rows.n_samples, len(centers)), axis=0)
    offset_sums = sums[:, :-2]
    weight_sums = sums[:, -2:-1]
    objectives = sums[:, -1]
    updated_centers = centers + offset_sums / np.where(weight_sums > 0, weight_sums, 1)
    return updated_centers, float(objectives.sum()), float(weight_sums.sum())


@reduction_kernel
def _accumulate_sums(X: Floats, centers: Floats, weights: Floats, squared_distances: Floats, sums: Floats) -> None:
    """Add the weighted offsets from center `k`, then the weight, then the objective to `sums[k]`."""
    n_features = X.shape[1]
    block = np.empty((n_features, MAX_BLOCK_ROWS + TILE_ROWS))  # The padding avoids conflicts in the cache.
    origin = np.zeros(n_features)
    for start in range(0, len(X), MAX_BLOCK_ROWS):
        n_rows = min(MAX_BLOCK_ROWS, len(X) - start)
        load_block(X, start, n_rows, origin, block)
        for k in range(len(centers)):
            block_weights = weights[k, start:]
            block_distances = squared_distances[k, start:]
            weight_sum = 0.0
            objective = 0.0
            for i in range(n_rows):
                weight_sum += block_weights[i]
                objective += block_weights[i] * block_distances[i]
            sums[k, n_features] += weight_sum
            sums[k, n_features + 1] += objective
            for j in range(n_features):
                coordinate = centers[k, j]
                offset_sum = 0.0
                for i in range(n_rows):
                    offset_sum += block_weights[i] * (block[j, i] - coordinate)
                sums[k, j] += offset_sum
