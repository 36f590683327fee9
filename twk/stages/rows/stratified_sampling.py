"""Stratified sampling with a minimum for each label."""

import numpy as np

from twk.kernels.arrays import Floats, Ints

MIN_ROWS_PER_LABEL = 25
"""Rows allocated to every label before the rest of the sample is allocated in proportion to size."""


def sample_stratified_indices(labels: Ints, sample_size: int, seed: int = 0) -> Ints:
    """Sample about `sample_size` rows, including some of every label.

    Rare labels are oversampled, so an average over the sample needs `compute_sample_weights`.

    Parameters
    ----------
    labels : ndarray of shape (n_samples,)
        -1 is a label like any other.
    sample_size : int
        It is exceeded only if there are too many labels to represent each within it.
    seed : int, default=0

    Returns
    -------
    ndarray
        Row indices, in ascending order.
    """
    if len(labels) <= sample_size:
        return np.arange(len(labels))
    codes = labels - labels.min()
    counts = np.bincount(codes)
    # The minimums take at most half of the sample.
    min_quota = np.clip(sample_size // (2 * np.count_nonzero(counts)), 1, MIN_ROWS_PER_LABEL)
    min_quotas = np.minimum(counts, min_quota)
    remaining_counts = counts - min_quotas
    remaining_size = max(sample_size - min_quotas.sum(), 0)
    quotas = min_quotas + remaining_counts * remaining_size // max(remaining_counts.sum(), 1)
    # NumPy uses a linear-time radix sort for integers of up to 16 bits.
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")
    offsets = np.cumsum(counts) - counts
    rng = np.random.default_rng(seed)
    strata = [offsets[code] + rng.choice(counts[code], quotas[code], replace=False) for code in np.flatnonzero(counts)]
    return np.sort(order[np.concatenate(strata)])


def compute_sample_weights(labels: Ints, indices: Ints) -> Floats:
    """Compute the number of rows that each row of a stratified sample represents.

    Parameters
    ----------
    labels : ndarray of shape (n_samples,)
        The labels of all rows.
    indices : ndarray
        The result of `sample_stratified_indices`.

    Returns
    -------
    ndarray of the same shape as `indices`
    """
    codes = labels - labels.min()
    sampled_codes = codes[indices]
    return np.bincount(codes)[sampled_codes] / np.bincount(sampled_codes)[sampled_codes]
