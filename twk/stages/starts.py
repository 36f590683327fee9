"""Selection of initial centers among the rows by k-means++."""

import numpy as np
from numpy.random import RandomState

from twk.kernels.arrays import Floats, Ints
from twk.kernels.cancellation import raise_if_cancelled
from twk.kernels.d2_sampling import sample_d2_candidates
from twk.kernels.distances import compute_squared_distances
from twk.kernels.thread_pool import map_row_ranges
from twk.stages.lloyd import run_lloyd

_START_TOLERANCE = 1e-4
"""The run from each start stops when at most this fraction of the labels change."""
_INERTIA_RELATIVE_TOLERANCE = 1e-6
"""Starts that reach the same clusters differ in inertia only by rounding, and count as tied."""
_COORDINATES_PER_COST_UNIT = 4


def usual_spins(n_clusters: int) -> int:
    """Return the default number of candidates per center in greedy k-means++.

    Parameters
    ----------
    n_clusters : int

    Returns
    -------
    int
        ``2 + int(log(n_clusters))``, the value that Arthur and Vassilvitskii tested and scikit-learn uses.
    """
    return 2 + int(np.log(n_clusters))


def sample_kmeans_plusplus(
    X: Floats, weights: Floats, n_clusters: int, n_trials: int, n_starts: int, random_state: RandomState
) -> list[Ints]:
    """Select independent sets of initial centers by greedy k-means++.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
    weights : ndarray of shape (n_samples,)
    n_clusters : int
    n_trials : int
        Candidates drawn by D² sampling for each center after the first. The one with the lowest inertia is kept.
    n_starts : int
    random_state : RandomState

    Returns
    -------
    list of ndarray of shape (n_clusters,)
        The row indices of each start.
    """
    # Reading wide rows is the main cost, so starts share each pass, as long as their distances are no larger than X.
    group_size = max(X.shape[1] // n_trials, 1)
    starts: list[Ints] = []
    while len(starts) < n_starts:
        spins = random_state.random_sample((min(group_size, n_starts - len(starts)), 1 + (n_clusters - 1) * n_trials))
        starts.extend(_draw_starts(X, weights, np.split(spins, range(1, spins.shape[1], n_trials), axis=1)))
    return starts


def _draw_starts(X: Floats, weights: Floats, spins_by_center: list[Floats]) -> Ints:
    """Return row indices of shape (n_starts, n_clusters). Each center has spins of shape (n_starts, n_candidates)."""
    start_indices = np.arange(len(spins_by_center[0]))
    min_distances = np.full((len(start_indices), len(X)), np.inf)
    selected = []
    for spins in spins_by_center:
        raise_if_cancelled()
        candidates = np.array([sample_d2_candidates(weights, min_distances[i], spins[i]) for i in start_indices])
        distances = compute_squared_distances(X[candidates.ravel()], X).reshape(*candidates.shape, len(X))
        np.minimum(distances, min_distances[:, None], out=distances)
        best = np.einsum("ski,i->sk", distances, weights).argmin(axis=1)
        selected.append(candidates[start_indices, best])
        min_distances = distances[start_indices, best]
    return np.column_stack(selected)


def select_best_start(X: Floats, weights: Floats, starts: list[Ints]) -> tuple[Ints, Floats]:
    """Run Lloyd's algorithm from each start, and select the first that reaches the lowest inertia.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
    weights : ndarray of shape (n_samples,)
    starts : list of ndarray of shape (n_clusters,)
        The row indices of each set of initial centers.

    Returns
    -------
    start : ndarray of shape (n_clusters,)
    centers : ndarray of shape (n_clusters, n_features)
        The final centers of the run from `start`.
    """

    def run_starts(first: int, stop: int) -> list[tuple[float, Floats]]:
        results = (run_lloyd(X, weights, X[start], _START_TOLERANCE) for start in starts[first:stop])
        return [(result.inertia, result.centers) for result in results]

    cost_per_start = X.size * len(starts[0]) // _COORDINATES_PER_COST_UNIT
    runs = [run for batch in map_row_ranges(run_starts, len(starts), cost_per_start) for run in batch]
    inertias = np.array([inertia for inertia, _ in runs])
    best = int(np.argmax(inertias <= inertias.min() * (1 + _INERTIA_RELATIVE_TOLERANCE)))
    _, centers = runs[best]
    return starts[best], centers
