"""A neighbor embedding of every row: landmark rows are laid out from their k-NN graph, and the rest interpolated."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
lazy from sklearn.neighbors import NearestNeighbors

from twk.analysis.projection.linear import apply_components, fit_pca
from twk.analysis.projection.view import Axis, ProjectedView, sample_row_indices
from twk.kernels.arrays import Floats, Ints
from twk.kernels.cancellation import raise_if_cancelled
from twk.kernels.neighbor_layout import interpolate_layout, run_layout_epoch
from twk.kernels.thread_pool import limit_blas_threads
from twk.stages.lloyd import nearest

MIN_EMBEDDING_ROWS = 4
MAX_LANDMARKS = 10_000

_MAX_DIMENSIONS = 40
"""Wider data is reduced to this many principal components first."""
_DISTANT_LANDMARK_COUNT = 100
_REFERENCE_ROW_COUNT = 64
_NEIGHBOR_COUNT = 15
_EDGE_WEIGHT_HALF_RANK = 4
"""The edge to the neighbor of this rank has half the weight of the edge to the nearest neighbor."""
_EPOCH_COUNT = 300
_EPOCHS_PER_REPORT = 15
_INITIAL_LEARNING_RATE = 1.0
_INITIAL_RADIUS = 10.0
_REPULSION = 2.0
_EXAGGERATION_FRACTION = 0.2
"""In this initial fraction of the epochs, repulsion is reduced so that each cluster gathers in one place."""
_EXAGGERATED_REPULSION = 0.2
_LANDMARKS_PER_PIVOT = 100
_PIVOTS_PER_LANDMARK = 4
_CHUNK_ROWS = 50_000
_BATCH_ROWS = 1_000
_LAYOUT_COST_IN_ROWS = 60
"""Laying out one landmark takes about as long as placing this many rows. It apportions the progress."""


@dataclass(frozen=True, eq=False)
class _LandmarkIndex:
    """An inverted-file index of the landmarks: a row is compared only with those listed under its nearest pivot."""

    landmarks: Floats
    pivots: Floats
    members: list[Ints]

    def compute_positions(self, rows: Floats, layout: Floats) -> Floats:
        """Interpolate the position of each row from the `layout` of its nearest landmarks."""
        positions = np.empty((len(rows), 2))
        pivot_indices = nearest(rows, self.pivots)[0]
        for pivot in np.unique(pivot_indices):
            members = self.members[pivot]
            # Offsets from the pivot are small, which limits cancellation in the expanded squared distance.
            landmarks = self.landmarks[members] - self.pivots[pivot]
            row_indices = np.flatnonzero(pivot_indices == pivot)
            for start in range(0, len(row_indices), _BATCH_ROWS):
                batch = row_indices[start : start + _BATCH_ROWS]
                offsets = rows[batch] - self.pivots[pivot]
                with limit_blas_threads():
                    distances = offsets @ (-2 * landmarks.T)
                distances += np.square(landmarks).sum(axis=1)
                distances += np.square(offsets).sum(axis=1, keepdims=True)
                positions[batch] = interpolate_layout(distances, layout[members])
        return positions


def build_embedding_view(key: str, X: Floats, on_progress: Callable[[float], object]) -> ProjectedView:
    """Embed every row of `X` in the plane, so that near neighbors stay close.

    Parameters
    ----------
    key : str
    X : ndarray of shape (n_samples, n_features)
        At least `MIN_EMBEDDING_ROWS` rows.
    on_progress : callable
        Receives the completed fraction.

    Returns
    -------
    ProjectedView
    """
    mean, components, _ = fit_pca(X[sample_row_indices(X)], min(_MAX_DIMENSIONS, X.shape[1]))
    landmarks = np.ascontiguousarray(apply_components(X[_select_landmarks(X)], mean, components))
    layout_cost = _LAYOUT_COST_IN_ROWS * len(landmarks)
    layout_fraction = layout_cost / (layout_cost + len(X))
    layout = _compute_layout(landmarks, lambda fraction: on_progress(layout_fraction * fraction))
    index = _build_index(landmarks)

    def transform(points: Floats) -> Floats:
        return index.compute_positions(np.ascontiguousarray(apply_components(points, mean, components)), layout)

    points = np.empty((len(X), 2), order="F")
    for start in range(0, len(X), _CHUNK_ROWS):
        raise_if_cancelled()
        stop = min(start + _CHUNK_ROWS, len(X))
        points[start:stop] = transform(X[start:stop])
        on_progress(1 - (1 - layout_fraction) * (1 - stop / len(X)))
    note = f"Projection of {X.shape[1]:,} columns that keeps neighbours close; gaps and sizes mean little."
    return ProjectedView(key, X, points, (Axis("Embedding 1"), Axis("Embedding 2")), transform, note)


def _select_landmarks(X: Floats) -> Ints:
    """Sample random rows plus the rows farthest from them, so that a small distant cluster is included."""
    if len(X) <= MAX_LANDMARKS:
        return np.arange(len(X))
    random_indices = np.random.default_rng(0).choice(len(X), MAX_LANDMARKS - _DISTANT_LANDMARK_COUNT, replace=False)
    distances = nearest(X, X[random_indices[:_REFERENCE_ROW_COUNT]])[1]
    distances[random_indices] = -1
    return np.union1d(random_indices, np.argpartition(distances, -_DISTANT_LANDMARK_COUNT)[-_DISTANT_LANDMARK_COUNT:])


def _compute_layout(landmarks: Floats, on_progress: Callable[[float], object]) -> Floats:
    """Lay out the k-NN graph of `landmarks`, starting from their first two principal components."""
    neighbor_count = min(_NEIGHBOR_COUNT, max(2, len(landmarks) // 4))
    search = NearestNeighbors(n_neighbors=neighbor_count, algorithm="brute").fit(landmarks)
    neighbors = np.ascontiguousarray(search.kneighbors(return_distance=False), dtype=np.int64)
    weights = 1 / (1 + np.arange(neighbor_count) / _EDGE_WEIGHT_HALF_RANK)
    rng = np.random.default_rng(0)
    scale = np.quantile(np.abs(landmarks[:, :2]), 0.95) or 1.0
    layout = _INITIAL_RADIUS * np.clip(landmarks[:, :2] / scale, -2, 2) + rng.normal(0, 0.01, (len(landmarks), 2))
    for epoch in range(_EPOCH_COUNT):
        raise_if_cancelled()
        fraction = epoch / _EPOCH_COUNT
        repulsion = _EXAGGERATED_REPULSION if fraction < _EXAGGERATION_FRACTION else _REPULSION
        seed = int(rng.integers(2**62))
        run_layout_epoch(layout, neighbors, weights, _INITIAL_LEARNING_RATE * (1 - fraction), repulsion, seed)
        if epoch % _EPOCHS_PER_REPORT == 0:
            on_progress(fraction)
    return layout


def _build_index(landmarks: Floats) -> _LandmarkIndex:
    pivot_count = -(-len(landmarks) // _LANDMARKS_PER_PIVOT)
    pivots = np.unique(np.random.default_rng(0).choice(landmarks, pivot_count, replace=False), axis=0)
    search = NearestNeighbors(n_neighbors=min(_PIVOTS_PER_LANDMARK, len(pivots)), algorithm="brute").fit(pivots)
    nearest_pivots = search.kneighbors(landmarks, return_distance=False)
    members = [np.flatnonzero((nearest_pivots == pivot).any(axis=1)) for pivot in range(len(pivots))]
    is_used = np.array([len(indices) > 0 for indices in members])
    return _LandmarkIndex(landmarks, pivots[is_used], [indices for indices in members if len(indices)])
