"""The effect of `min_confidence`, which changes regions but no label, so that one fit serves every value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from twk.analysis.evaluation.evaluation_sample import EvaluationSample
from twk.analysis.evaluation.scores import build_contingency_table
from twk.kernels.arrays import Bools, Floats, Ints
from twk.stages.confidence import RowAssignment
from twk.steps.regions import CORE

MIN_CONFIDENCE_VALUES = (0.0, *(percent / 100 for percent in range(50, 100)), 0.995, 0.999)
"""The slider's values. Few rows have a confidence under one half, and none if K is 2."""


class DoubtCurve(NamedTuple):
    """The core region at each value of `min_confidence`. An error is NaN where the core is empty.

    Attributes
    ----------
    core_fractions : ndarray of shape (n_thresholds,)
    expected_errors : ndarray of shape (n_thresholds,)
        The mean of ``1 - confidence`` over the core rows.
    actual_errors : ndarray of shape (n_thresholds,) or None
        The fraction of the labeled core rows whose cluster, matched one to one with the classes, is not their class.
    """

    core_fractions: Floats
    expected_errors: Floats
    actual_errors: Floats | None


@dataclass(frozen=True, eq=False)
class SampleDoubt:
    """The confidence of the rows of an evaluation sample, under one clustering.

    Attributes
    ----------
    sample : EvaluationSample
    assignment : RowAssignment
        Of ``sample.X``, with ``min_confidence=0``.
    dense_fraction : float
        The fraction of all rows that lie in core cells. It is exact, so only the effect of doubt is estimated.
    """

    sample: EvaluationSample
    assignment: RowAssignment
    dense_fraction: float

    def compute_core_fractions(self, thresholds: Sequence[float]) -> Floats:
        """Compute the fraction of all rows that are core at each of `thresholds`."""
        dense_weight, *core_weights = self._compute_core_weights([0, *thresholds]).sum(axis=1)
        kept_fractions = np.divide(core_weights, dense_weight) if dense_weight else np.ones(len(thresholds))
        return self.dense_fraction * kept_fractions

    def compute_curve(self, thresholds: Sequence[float]) -> DoubtCurve:
        """Compute the size and the error of the core at each of `thresholds`."""
        weights = self._compute_core_weights(thresholds)
        expected_errors = _compute_weighted_means(1 - self.assignment.confidence, weights)
        true_labels = self.sample.true_labels
        actual_errors = None
        if true_labels is not None and (is_labeled := true_labels >= 0).any():
            is_wrong = _find_misassigned(true_labels, self.assignment.labels, self.sample.weights)
            actual_errors = _compute_weighted_means(is_wrong, weights * is_labeled)
        return DoubtCurve(self.compute_core_fractions(thresholds), expected_errors, actual_errors)

    def _compute_core_weights(self, thresholds: Sequence[float]) -> Floats:
        """Return each row's weight at each threshold, or 0 where it is not core."""
        is_confident = self.assignment.confidence >= np.array(thresholds)[:, None]
        return np.where(is_confident & (self.assignment.regions == CORE), self.sample.weights, 0.0)


def _compute_weighted_means(values: Floats | Bools, weights: Floats) -> Floats:
    totals = weights.sum(axis=1)
    return weights @ values / np.where(totals > 0, totals, np.nan)


def _find_misassigned(true_labels: Ints, labels: Ints, weights: Floats) -> Bools:
    table = build_contingency_table(true_labels, labels, weights)
    classes, clusters = linear_sum_assignment(table, maximize=True)
    cluster_classes = np.full(labels.max() + 1, -1)
    cluster_classes[clusters] = classes
    return cluster_classes[labels] != true_labels
