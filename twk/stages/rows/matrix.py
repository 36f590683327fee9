"""Operations on a matrix of rows that is dense or sparse. A sparse matrix is densified one batch at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import as_read_only
from twk.kernels.distances import check_point_shape, compute_squared_distances, sum_squared_offsets
from twk.kernels.thread_pool import map_row_batches, map_row_ranges
from twk.stages.lloyd import nearest

type Matrix = Floats | csr_array

_VALUES_PER_DENSE_BATCH = 2**20
_MIN_FILLED_FRACTION = 0.25
"""A column of a sparse matrix with more non-zero values than this is cheap to densify."""


def extract_dense_rows(X: Matrix, rows: Ints | slice) -> Floats:
    """Return `X[rows]` as a dense array."""
    dense_rows: Floats = X[rows] if isinstance(X, np.ndarray) else X[rows].toarray()
    return dense_rows


def iter_dense_batches(X: Matrix) -> Iterator[tuple[slice, Floats]]:
    """Yield the slice and the dense rows of each batch. A dense `X` is one batch."""
    n_rows, n_features = X.shape
    if isinstance(X, np.ndarray) or not n_rows:
        yield slice(0, n_rows), extract_dense_rows(X, slice(None))
        return
    batch_rows = max(_VALUES_PER_DENSE_BATCH // n_features, 1)
    for start in range(0, n_rows, batch_rows):
        rows = slice(start, min(start + batch_rows, n_rows))
        yield rows, extract_dense_rows(X, rows)


def map_dense_batches[*Arrays](function: Callable[[Floats], tuple[*Arrays]], X: Matrix) -> tuple[*Arrays]:
    """Call `function`, which returns arrays with one entry per row, on each batch, and concatenate the results."""
    results: list[Any] = [function(batch) for _, batch in iter_dense_batches(X)]
    merged: Any = results[0] if len(results) == 1 else tuple(map(np.concatenate, zip(*results, strict=True)))
    return merged


def measure_squared_distances(points: Floats, X: Matrix) -> Floats:
    """Return the squared distance from each point to each row, of shape (n_points, n_samples)."""
    if isinstance(X, np.ndarray):
        return compute_squared_distances(points, X)
    # Expanding the square loses the precision of a column with a large offset, so well-filled columns are subtracted.
    is_filled = np.bincount(X.indices, minlength=X.shape[1]) > _MIN_FILLED_FRACTION * X.shape[0]
    filled_distances = (
        compute_squared_distances(points[:, is_filled], X[:, is_filled].toarray()) if is_filled.any() else 0
    )
    points = np.where(is_filled, 0, points)
    X = csr_array(
        (np.where(is_filled[X.indices], 0, X.data.astype(np.float64)), X.indices.copy(), X.indptr.copy()), shape=X.shape
    )
    squared_distances = np.ascontiguousarray((X @ points.T).T) * -2
    squared_distances += X.multiply(X).sum(axis=1)
    squared_distances += np.einsum("ij,ij->i", points, points)[:, None]
    total_distances: Floats = np.maximum(squared_distances, 0) + filled_distances
    return total_distances


def find_nearest(X: Matrix, centers: Floats) -> tuple[Ints, Floats]:
    """Return each row's nearest center, and the squared distance to it."""
    if isinstance(X, np.ndarray):
        return nearest(X, centers)
    labels = np.empty(X.shape[0], np.int32)
    min_distances = np.empty(X.shape[0])

    def fill_batch(rows: slice) -> None:
        squared_distances = measure_squared_distances(centers, X[rows])
        labels[rows] = squared_distances.argmin(axis=0)
        min_distances[rows] = squared_distances.min(axis=0)

    map_row_batches(fill_batch, X.shape[0], len(centers))
    return labels, min_distances


def compute_inertia(X: Matrix, centers: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """Return the weighted sum of squared distances from each row to the center of its label."""
    centers = np.array(centers, dtype=np.float64, order="C")
    labels = np.asarray(labels, dtype=np.int32)
    if labels.shape != X.shape[:1] or (weights is not None and weights.shape != labels.shape):
        raise ValueError(f"labels and weights must have shape (n_samples,) = {X.shape[:1]}.")
    if len(labels) and not 0 <= labels.min() <= labels.max() < len(centers):
        raise ValueError(f"labels must be from 0 to {len(centers) - 1}; got {labels.min()} to {labels.max()}.")
    weights = np.empty(0) if weights is None else np.array(weights, dtype=np.float64)
    return sum(_sum_batch(batch, centers, labels[rows], weights[rows]) for rows, batch in iter_dense_batches(X))


def _sum_batch(X: Floats, centers: Floats, labels: Ints, weights: Floats) -> float:
    check_point_shape("centers", centers, X)
    X = as_read_only(X)

    def sum_range(start: int, stop: int) -> float:
        return float(sum_squared_offsets(X, start, stop - start, centers, labels, weights))

    return sum(map_row_ranges(sum_range, *X.shape))
