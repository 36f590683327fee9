"""Initializations of the row algorithms. Each yields snapshots, of which the last has all the initial centers."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from twk.algorithms.card import Parameter
from twk.algorithms.row_base import IterationSnapshot
from twk.algorithms.validation import MAX_SEED
from twk.kernels.arrays import Floats
from twk.kernels.blocks import as_kernel_rows
from twk.stages.rows.training_rows import RowSample, TrainingRows
from twk.stages.starts import sample_kmeans_plusplus, select_best_start
from twk.steps.row_events import BestStartSelected, RandomRowsDrawn, RowCenterDrawn
from twk.steps.step import Stage

RANDOM_STATE = Parameter(
    "random_state",
    "Seed",
    "The same seed gives the same start.",
    bounds=(0, MAX_SEED),
    advanced=True,
    is_seed=True,
)
N_INIT = Parameter(
    "n_init",
    "Starts",
    "The start from which K-means ends with the least inertia is kept.",
    bounds=(1, 100),
    limits=(1, math.inf),
)


def init_random_centers(rows: TrainingRows, random_state: Any) -> Iterator[IterationSnapshot]:
    """Yield one snapshot whose centers are distinct rows, sampled in proportion to their weights."""
    centers = rows.draw_distinct_rows(check_random_state(random_state)).rows
    yield IterationSnapshot(Stage.SEED, RandomRowsDrawn(len(centers)), centers)


def spread_start(
    X: Floats, n_clusters: int, n_starts: int, spins: int, random_state: Any
) -> Iterator[IterationSnapshot]:
    """Initialize centers by k-means++, keeping the start from which K-means ends with the least inertia.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        On a large `X`, the starts are drawn from and compared on a weighted sample.
    n_clusters : int
    n_starts : int
        The number of starts to compare.
    spins : int
        The number of candidate rows drawn for each center, of which the one that lowers inertia most is kept.
    random_state : int, RandomState or None

    Yields
    ------
    IterationSnapshot
        One for each center of the selected start, then one for the selection if `n_starts` is above 1.
    """
    return init_kmeans_plusplus(TrainingRows(as_kernel_rows(X), None, n_clusters), n_starts, spins, random_state)


def init_kmeans_plusplus(
    rows: TrainingRows, n_starts: int, spins: int, random_state: Any
) -> Iterator[IterationSnapshot]:
    """Yield the snapshots of `spread_start`, for rows that may be weighted or sparse."""
    rng = check_random_state(random_state)
    candidates = rows.draw_candidates(rng)
    points, weights = candidates.rows, candidates.weights
    starts = sample_kmeans_plusplus(points, weights, rows.n_clusters, spins, n_starts, rng)
    candidate_count = rows.n_samples if candidates.is_complete else len(points)
    if n_starts == 1:
        yield from _iter_draw_snapshots(candidates.select_rows(starts[0]), spins, candidate_count, rows.n_samples)
        return

    best_start, converged_centers = select_best_start(points, weights, starts)
    yield from _iter_draw_snapshots(candidates.select_rows(best_start), spins, candidate_count, rows.n_samples)
    centers = points[best_start] if candidates.is_complete else converged_centers
    yield IterationSnapshot(
        Stage.SEED, BestStartSelected(n_starts, rows.n_samples, not candidates.is_complete), centers
    )


def mask_unchosen_centers(centers: Floats, chosen_count: int) -> Floats:
    """Return a copy of `centers` with NaN in all but the first `chosen_count` rows."""
    return np.where(np.arange(len(centers))[:, None] < chosen_count, centers, np.nan)


def _iter_draw_snapshots(
    drawn: RowSample, spin_count: int, candidate_count: int, n_samples: int
) -> Iterator[IterationSnapshot]:
    for cluster, row_index in enumerate(drawn.indices):
        event = RowCenterDrawn(
            cluster, is_first=cluster == 0, spin_count=spin_count, candidate_count=candidate_count, n_samples=n_samples
        )
        chosen_centers = mask_unchosen_centers(drawn.rows, cluster + 1)
        yield IterationSnapshot(Stage.SEED, event, chosen_centers, drawn_row_index=int(row_index))
