"""The weight of a discrete column, from how well the other columns predict it.

A category that is independent of every other column says nothing about their clusters, but its indicators are the
easiest thing for K-means to split on. Its weight is therefore the share of its variance that the others explain.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, xlogy

from twk.kernels.arrays import Floats, Ints

_BIN_COUNT = 4
_MAX_PREDICTORS = 64
"""In a wide table, this many evenly spaced columns stand for all."""
_FALSE_POSITIVE_RATE = 0.002
"""The probability that an independent column is taken to depend on some other."""
_TARGET_BATCH_SIZE = 128


def bin_numbers(values: Floats) -> Ints:
    """Return the quantile bin of each value, from 0, with -1 for NaN."""
    is_missing = np.isnan(values)
    sorted_values = np.sort(values[~is_missing])
    if not len(sorted_values):
        return np.full(len(values), -1)
    edges = np.unique(sorted_values[np.arange(1, _BIN_COUNT) * len(sorted_values) // _BIN_COUNT])
    # A mass at the maximum must be separated from the values below it.
    bins = np.searchsorted(edges, values, side="right" if edges[0] == sorted_values[-1] else "left")
    return np.where(is_missing, -1, bins)


def select_predictors(column_count: int) -> list[int]:
    """Select the indices of the columns against which dependence is measured."""
    return np.unique(np.linspace(0, column_count - 1, _MAX_PREDICTORS).astype(int)).tolist()


def compute_dependences(targets: Sequence[Ints], predictors: Sequence[Ints]) -> Floats:
    """Compute the fraction of each target's variance that each predictor explains.

    Each fraction is Goodman and Kruskal's tau, less its expected value under independence. It counts only if a G-test
    rejects independence.

    Parameters
    ----------
    targets, predictors : sequence of ndarray of shape (n_samples,)
        Level codes from 0, with a negative code for a missing value.

    Returns
    -------
    ndarray of shape (n_targets, n_predictors)
    """
    predictor_indicators, predictor_starts = _build_indicators(predictors)
    fractions = []
    for start in range(0, len(targets), _TARGET_BATCH_SIZE):
        indicators, starts = _build_indicators(targets[start : start + _TARGET_BATCH_SIZE])
        counts = (indicators @ predictor_indicators.T).astype(float)
        fractions.append(_compute_explained_fractions(counts, starts, predictor_starts))
    return np.concatenate(fractions)


def _build_indicators(columns: Sequence[Ints]) -> tuple[np.ndarray, Ints]:
    """Return one row of indicators for each level of each column, and the first row of each column."""
    blocks = [codes == np.arange(max(0, int(codes.max())) + 1)[:, None] for codes in columns]
    return np.concatenate(blocks, dtype=np.float32), np.cumsum([0, *map(len, blocks[:-1])])


def _compute_explained_fractions(counts: Floats, target_starts: Ints, predictor_starts: Ints) -> Floats:
    """Evaluate every contingency table in the block matrix `counts`."""

    def sum_targets(values: np.ndarray) -> Floats:
        return np.add.reduceat(values, target_starts, axis=0, dtype=float)

    def sum_predictors(values: np.ndarray) -> Floats:
        return np.add.reduceat(values, predictor_starts, axis=1, dtype=float)

    target_margins = sum_predictors(counts)
    predictor_margins = sum_targets(counts)
    totals = np.maximum(1, sum_targets(target_margins))
    information = (
        sum_targets(sum_predictors(xlogy(counts, counts)))
        - sum_targets(xlogy(target_margins, target_margins))
        - sum_predictors(xlogy(predictor_margins, predictor_margins))
        + xlogy(totals, totals)
    )
    target_levels = sum_targets(target_margins > 0)
    predictor_levels = sum_predictors(predictor_margins > 0)
    degrees_of_freedom = np.maximum(1, (target_levels - 1) * (predictor_levels - 1))
    # Williams' correction, for equal margins, keeps the test valid when the counts are small.
    correction = 1 + (target_levels + 1) * (predictor_levels + 1) / (6 * totals)
    p_values = chdtrc(degrees_of_freedom, np.maximum(0, 2 * information / correction))
    baseline_matches = sum_targets(target_margins**2) / totals
    conditional_matches = sum_predictors(sum_targets(counts**2) / np.maximum(1, predictor_margins))
    taus = (conditional_matches - baseline_matches) / np.maximum(1, totals - baseline_matches)
    excess = np.maximum(0, taus - (predictor_levels - 1) / totals)
    return np.where(p_values < _FALSE_POSITIVE_RATE / len(predictor_starts), excess, 0.0)
