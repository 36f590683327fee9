"""One score for two clusterings of the same rows, with the sampling error of its difference."""

from dataclasses import dataclass

import numpy as np

from twk.analysis.evaluation import scores
from twk.kernels.arrays import Floats, Ints
from twk.stages.rows.stratified_sampling import compute_sample_weights, sample_stratified_indices

_BOOTSTRAP_COUNT = 100
_HALF_SAMPLE_COUNT = 40
_MAX_POOL_ROWS = 600


@dataclass(frozen=True)
class PairedScore:
    """The scores of a left and a right clustering. Higher is better.

    Attributes
    ----------
    name : {"ARI", "Silhouette"}
    left, right : float
    standard_error : float
        Of ``left - right``, taking the scored rows as a random sample.
    """

    name: str
    left: float
    right: float
    standard_error: float


def combine_labels(left_labels: Ints, right_labels: Ints) -> Ints:
    """Number the occurring pairs of clusters, as the strata of a sample that covers both clusterings."""
    codes = left_labels.astype(np.int64) * (int(right_labels.max()) + 1) + right_labels
    return (np.cumsum(np.bincount(codes) > 0, dtype=np.int32) - 1)[codes]


def compare_silhouettes(X: Floats, left_labels: Ints, right_labels: Ints, strata: Ints) -> PairedScore:
    """Compute both silhouettes on the same rows.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
    left_labels, right_labels : ndarray of shape (n_samples,)
    strata : ndarray of shape (n_samples,)
        The result of `combine_labels`.

    Returns
    -------
    PairedScore
    """
    indices, weights = scores.select_silhouette_rows(strata)
    points = X[indices]
    left, right = (
        scores.compute_silhouette_from_distances(scores.iter_distance_blocks(points), labels[indices], weights)
        for labels in (left_labels, right_labels)
    )
    # Each row is also a neighbor of the others, so the spread of the rows' coefficients would understate the error.
    pool = sample_stratified_indices(strata, _MAX_POOL_ROWS)
    pool_weights = compute_sample_weights(strata, pool)
    distances = np.hstack(list(scores.iter_distance_blocks(X[pool])))
    rng = np.random.default_rng(0)
    differences = []
    for _ in range(_HALF_SAMPLE_COUNT):
        half = rng.choice(len(pool), (len(pool) + 1) // 2, replace=False)
        blocks = [distances[np.ix_(half, half)]]
        left_half, right_half = (
            scores.compute_silhouette_from_distances(blocks, labels[pool[half]], pool_weights[half])
            for labels in (left_labels, right_labels)
        )
        differences.append(left_half - right_half)
    # A random half varies as much as a fresh sample of the pool's size does. A half with one cluster has no score.
    finite_differences = np.compress(np.isfinite(differences), differences)
    spread = finite_differences.std(ddof=1) if len(finite_differences) > 1 else 0.0
    return PairedScore("Silhouette", left, right, float(spread * np.sqrt(len(pool) / len(indices))))


def compare_aris(true_labels: Ints, left_labels: Ints, right_labels: Ints, strata: Ints) -> PairedScore:
    """Compute both adjusted Rand indices on all labeled rows, with a paired bootstrap of their difference.

    Parameters
    ----------
    true_labels, left_labels, right_labels : ndarray of shape (n_samples,)
        At least one true label is non-negative.
    strata : ndarray of shape (n_samples,)
        The result of `combine_labels`.

    Returns
    -------
    PairedScore
    """
    # Rows with the same class and pair of clusters are interchangeable, so only their counts are resampled.
    table = scores.build_contingency_table(true_labels, strata)
    classes, pair_indices = np.nonzero(table)
    counts = table[classes, pair_indices]
    example_rows = np.empty(table.shape[1], np.intp)
    example_rows[strata] = np.arange(len(strata))
    rows = example_rows[pair_indices]

    resampled_counts = np.random.default_rng(0).multinomial(int(counts.sum()), counts / counts.sum(), _BOOTSTRAP_COUNT)
    left, right = (
        np.array([scores.compute_ari(classes, labels[rows], weights) for weights in (counts, *resampled_counts)])
        for labels in (left_labels, right_labels)
    )
    return PairedScore("ARI", float(left[0]), float(right[0]), float(np.std(left[1:] - right[1:], ddof=1)))
