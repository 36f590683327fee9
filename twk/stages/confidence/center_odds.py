"""The odds of a `CenterPosterior`, as integer powers of density ratios, which need no logarithm or exponential."""

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.distances import compute_squared_distances
from twk.kernels.jit import block_kernel
from twk.stages.confidence.posterior import DistanceTerms

MIN_LOG_ODDS = -700.0
"""Keeps the odds above the subnormal range, in which arithmetic is slow."""


def compute_center_odds(centers: Floats, terms: DistanceTerms, X: Floats, labels: Ints) -> tuple[Floats, Ints, Floats]:
    """Compute the odds of each cluster against each row's label.

    Returns
    -------
    odds : ndarray of shape (n_clusters, n_samples)
        At most 1, even for a cluster that is more probable than the label.
    second_cluster : ndarray of shape (n_samples,)
        The most probable cluster other than the label.
    second_ratios : ndarray of shape (n_samples,)
        Its odds without that limit, to the power of ``1 / terms.exponent``.
    """
    if labels.shape != (len(X),) or (len(X) and not 0 <= labels.min() <= labels.max() < len(centers)):
        raise ValueError(f"labels must have shape ({len(X)},) and be from 0 to {len(centers) - 1}.")
    odds = compute_squared_distances(centers, X)
    second_cluster = np.zeros(len(X), np.int32)
    second_ratios, own_terms, ratios = np.full((3, len(X)), -1.0)
    min_ratio = np.exp(MIN_LOG_ODDS / terms.exponent)
    labels = labels.astype(np.int32)
    _convert_distances(odds, labels, terms, min_ratio, own_terms, ratios, second_cluster, second_ratios)
    return odds, second_cluster, second_ratios


@block_kernel
def _convert_distances(
    values: Floats,
    labels: Ints,
    terms: DistanceTerms,
    min_ratio: float,
    own_terms: Floats,
    ratios: Floats,
    second_cluster: Ints,
    second_ratios: Floats,
) -> None:
    """Overwrite the squared distances in `values` with odds. `own_terms` and `ratios` are buffers."""
    offsets, factors, exponent = terms
    for i in range(len(labels)):
        label = np.uint32(labels[i])
        own_terms[i] = (values[label, i] + offsets[label]) * factors[label]
    for k in range(len(values)):
        offset, factor = offsets[k], factors[k]
        for i in range(len(labels)):
            ratio = own_terms[i] / ((values[k, i] + offset) * factor)
            is_second = (ratio > second_ratios[i]) & (labels[i] != k)
            second_ratios[i] = ratio if is_second else second_ratios[i]
            second_cluster[i] = k if is_second else second_cluster[i]
            ratios[i] = min_ratio if ratio < min_ratio else ratio if ratio < 1 else 1.0
            values[k, i] = 1.0
        for bit in range(int(np.log2(exponent)), -1, -1):
            is_set = exponent >> bit & 1
            for i in range(len(labels)):
                values[k, i] *= values[k, i] * (ratios[i] if is_set else 1.0)
