"""A kernel that compares a `CenterPosterior` with a confidence threshold, for a panel of rows.

The total odds of a row are the sum over clusters of their odds against its label: the reciprocal of its confidence.
"""

from typing import Any, NamedTuple

import numpy as np

from twk.kernels.arrays import Floats
from twk.kernels.jit import inner_kernel
from twk.kernels.nearest_centers import ERROR_BOUND, LABEL, NEAREST_SCORE
from twk.kernels.panels import compute_relative_error
from twk.kernels.simd import VECTOR_WIDTH, broadcast_scalar, load_vector, select_where_less, store_vector
from twk.stages.confidence.posterior import DistanceTerms

LOWER_BOUND = 0
UPPER_BOUND = 1

_NEGLIGIBLE_ODDS = 1e-18
"""Smaller odds are raised to this, because subnormal arithmetic is slow."""
_RATIO_ROUNDING_ERROR = 2.0**-20


class ScoreTerms(NamedTuple):
    """`DistanceTerms` in float32, for the scores of a panel. A density ratio below `min_ratio` is negligible."""

    offsets: Floats
    factors: Floats
    exponent: int
    min_ratio: float


def convert_to_score_terms(terms: DistanceTerms, scale: float) -> ScoreTerms:
    """Convert `terms` for panels with this `scale`, and pad them to a multiple of three with clusters of density 0."""
    padding_count = -len(terms.offsets) % 3
    with np.errstate(over="ignore"):
        offsets = np.append(terms.offsets * scale * scale, [np.inf] * padding_count).astype(np.float32)
    factors = np.append(terms.factors, [1] * padding_count).astype(np.float32)
    return ScoreTerms(offsets, factors, terms.exponent, _NEGLIGIBLE_ODDS ** (1 / terms.exponent))


@inner_kernel
def _compute_ratios(scores: Floats, k: int, lane: int, terms: ScoreTerms, own_terms: Any, errors: Any) -> Any:
    """Return upper bounds on the density ratios of cluster `k` to the label, from `min_ratio` to 1."""
    offset, factor = terms.offsets[np.uint64(k)], terms.factors[np.uint64(k)]
    other_scores = load_vector(scores, min(k, len(scores) - 1), lane) - errors
    other_terms = other_scores * broadcast_scalar(factor) + broadcast_scalar(offset * factor)
    ratios = own_terms / select_where_less(own_terms, other_terms, other_terms, own_terms)
    min_ratios = broadcast_scalar(np.float32(terms.min_ratio))
    return select_where_less(ratios, min_ratios, min_ratios, ratios)


@inner_kernel
def compute_odds_bounds(scores: Floats, results: Floats, n_rows: int, terms: ScoreTerms, bounds: Floats) -> None:
    """Write bounds on the total odds of the rows that `rank_centers` gave these `results`, which cover its errors.

    `bounds` is float32 of shape (2, buffer_length), indexed by `LOWER_BOUND` and `UPPER_BOUND`. A bound can be NaN.
    """
    offsets, factors, exponent, _ = terms
    for i in range(-(-n_rows // VECTOR_WIDTH) * VECTOR_WIDTH):
        label = np.uint32(np.int32(results[LABEL, i]))
        bounds[0, i] = offsets[label]
        bounds[1, i] = factors[label]
    leading_bit = 1
    while 2 * leading_bit <= exponent:
        leading_bit *= 2
    ones = broadcast_scalar(np.float32(1))
    for lane in range(0, n_rows, VECTOR_WIDTH):
        own_scores = load_vector(results, NEAREST_SCORE, lane) + load_vector(bounds, 0, lane)
        errors = own_scores * broadcast_scalar(np.float32(_RATIO_ROUNDING_ERROR))
        errors = errors + load_vector(results, ERROR_BOUND, lane)
        own_scores = own_scores + errors
        own_terms = own_scores * load_vector(bounds, 1, lane)
        total_odds = broadcast_scalar(np.float32(0))
        for k in range(0, len(offsets), 3):  # Three clusters share the branches on the bits of the exponent.
            odds0 = ratios0 = _compute_ratios(scores, k, lane, terms, own_terms, errors)
            odds1 = ratios1 = _compute_ratios(scores, k + 1, lane, terms, own_terms, errors)
            odds2 = ratios2 = _compute_ratios(scores, k + 2, lane, terms, own_terms, errors)
            bit = leading_bit >> 1
            while bit:
                odds0, odds1, odds2 = odds0 * odds0, odds1 * odds1, odds2 * odds2
                if exponent & bit:
                    odds0, odds1, odds2 = odds0 * ratios0, odds1 * ratios1, odds2 * ratios2
                bit >>= 1
            total_odds = total_odds + (odds0 + odds1 + odds2)

        # Each ratio is too high by at most four errors relative to the own score. Bernoulli's inequality does the rest.
        excess = broadcast_scalar(np.float32(4 * exponent)) * errors / own_scores
        sum_errors = total_odds * broadcast_scalar(compute_relative_error(len(offsets)))
        store_vector(bounds, LOWER_BOUND, lane, ones + (total_odds - ones) * (ones - excess) - sum_errors)
        store_vector(bounds, UPPER_BOUND, lane, total_odds + sum_errors)
