"""A short rule for each cluster, such as "spend > 1,200 and visits ≤ 3", with its precision and recall."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

import numpy as np

from twk.analysis.profiles.column_profiles import ColumnProfile
from twk.analysis.profiles.column_values import CategoricalValues, ColumnValues, NumericValues
from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.cancellation import raise_if_cancelled
from twk.stages.rows.stratified_sampling import compute_sample_weights, sample_stratified_indices

_MAX_CONDITIONS = 4
_MAX_RULE_COLUMNS = 3
_MIN_F1_GAIN = 0.02
"""A further condition must raise the F1 score by this much."""
_ROUNDING_F1_LOSS = 0.003
"""The F1 score that may be given up for a threshold with fewer digits."""
_SEARCH_ROWS = 4_000
_SEARCH_COLUMNS = 8
"""A rule draws on this many columns with the cluster's largest effect sizes, and as many that separate best."""

type Operator = Literal[">", "≤", "=", "≠"]


@dataclass(frozen=True, eq=False)
class Condition:
    """A test of one column, which a missing number fails.

    Attributes
    ----------
    column : ColumnValues
    operator : {">", "≤", "=", "≠"}
    value : float
        A threshold, or the code of a category.
    """

    column: ColumnValues
    operator: Operator
    value: float

    def match_rows(self, rows: Ints | slice) -> Bools:
        """Return whether each of `rows` passes."""
        if isinstance(self.column, CategoricalValues):
            return (self.column.codes[rows] == self.value) == (self.operator == "=")
        numbers = self.column.numbers[rows]
        return numbers > self.value if self.operator == ">" else numbers <= self.value

    def format_value(self) -> str:
        """Format the category, or the threshold without loss of precision."""
        if isinstance(self.column, CategoricalValues):
            return self.column.categories[int(self.value)]
        text = repr(self.value)
        return text if "e" in text else f"{Decimal(text).normalize():z,f}"


@dataclass(frozen=True)
class ClusterRule:
    """A conjunction of conditions that approximates a cluster.

    Attributes
    ----------
    text : str
    precision : float
        Of all rows that satisfy the rule, the fraction in the cluster.
    recall : float
        Of all rows in the cluster, the fraction that satisfies the rule.
    """

    text: str
    precision: float
    recall: float


def find_cluster_rules(
    columns: Sequence[ColumnValues], profiles: Sequence[ColumnProfile], labels: Ints, n_clusters: int
) -> list[ClusterRule | None]:
    """Search for the rule with the best F1 score for each cluster, greedily and on a sample.

    Parameters
    ----------
    columns : sequence of ColumnValues
    profiles : sequence of ColumnProfile
        The result of `profile_columns` for `columns`.
    labels : ndarray of shape (n_samples,)
    n_clusters : int

    Returns
    -------
    list of ClusterRule or None
        Scored on all rows. None for a cluster that no condition singles out.
    """
    rows = sample_stratified_indices(labels, _SEARCH_ROWS)
    weights = compute_sample_weights(labels, rows)
    sampled_columns = {column.name: _SampledColumn(column, rows) for column in columns}
    rules: list[ClusterRule | None] = []
    for cluster in range(n_clusters):
        raise_if_cancelled()
        by_effect = np.argsort([-abs(profile.effect_sizes[cluster]) for profile in profiles], kind="stable")
        # The order breaks ties in favor of clustered columns, then of large effects.
        ranked = dict.fromkeys([*(profiles[i] for i in by_effect[:_SEARCH_COLUMNS]), *profiles[:_SEARCH_COLUMNS]])
        candidates = [sampled_columns[profile.name] for profile in sorted(ranked, key=lambda p: not p.is_feature)]
        is_member = labels == cluster
        conditions = _RuleSearch(candidates, rows, weights, weights * is_member[rows]).find_conditions()
        rules.append(_score_rule(conditions, is_member) if conditions else None)
    return rules


def select_round_number(low: float, high: float) -> float:
    """Select the number in [`low`, `high`) with the fewest digits, and of those the nearest to the midpoint."""
    if low <= 0 < high:
        return 0.0
    midpoint = low / 2 + high / 2
    for digits in range(-math.floor(math.log10(max(-low, high))), sys.float_info.max_10_exp):
        for number in (round(midpoint, digits), round(low, digits)):
            if low <= number < high:
                return number
    return low


@dataclass(frozen=True, eq=False)
class _SampledColumn:
    column: ColumnValues
    rows: Ints

    @cached_property
    def bins(self) -> tuple[Floats, Ints]:
        """The sorted distinct values, with any NaN last, and each sampled row's index into them."""
        values = self.column.numbers if isinstance(self.column, NumericValues) else self.column.codes
        return np.unique(values[self.rows], return_inverse=True)


@dataclass(frozen=True, eq=False)
class _RuleSearch:
    columns: Sequence[_SampledColumn]
    rows: Ints
    weights: Floats
    member_weights: Floats

    def find_conditions(self) -> list[Condition]:
        """Add the best condition, then revise each earlier one, while that raises F1 enough."""
        conditions: list[Condition] = []
        f1 = self._compute_f1(self.member_weights.sum(), self.weights.sum())
        while 0 < f1 < 1 and len(conditions) < _MAX_CONDITIONS:
            extended = self._add_best_condition(conditions)
            for _ in range(len(extended) if conditions else 0):
                extended = self._add_best_condition(extended[1:])
            mask = self._match_rows(extended)
            extended_f1 = self._compute_f1(self.member_weights @ mask, self.weights @ mask)
            # A cluster with nearly all rows has a high F1 without any condition, so the first needs no margin.
            if extended_f1 <= f1 + (_MIN_F1_GAIN if conditions else 0):
                break
            conditions = extended
            f1 = extended_f1
        return conditions

    def _match_rows(self, conditions: Sequence[Condition]) -> Bools:
        mask = np.ones(len(self.rows), bool)
        for condition in conditions:
            mask &= condition.match_rows(self.rows)
        return mask

    def _compute_f1(self, true_positives: Any, positives: Any) -> Any:
        """Compute the F1 score from two weights, or from two arrays of them."""
        return 2 * true_positives / (positives + max(float(self.member_weights.sum()), 1.0))

    def _add_best_condition(self, conditions: list[Condition]) -> list[Condition]:
        matched = np.flatnonzero(self._match_rows(conditions))
        used_columns = {condition.column for condition in conditions}
        scored_conditions = [
            scored
            for sampled in self.columns
            if len(used_columns) < _MAX_RULE_COLUMNS or sampled.column in used_columns
            for scored in self._score_conditions(sampled, matched)
        ]
        if not scored_conditions:
            return conditions
        return [*conditions, max(scored_conditions, key=lambda scored: scored[0])[1]]

    def _score_conditions(self, sampled: _SampledColumn, matched: Ints) -> list[tuple[float, Condition]]:
        """Return the best condition for each operator with its F1 score, given that only `matched` rows can pass."""
        values, bin_indices = sampled.bins
        totals = np.bincount(bin_indices[matched], self.weights[matched], len(values))
        members = np.bincount(bin_indices[matched], self.member_weights[matched], len(values))
        is_present = (totals > 0) & np.isfinite(values)
        values, totals, members = values[is_present], totals[is_present], members[is_present]
        if len(values) < 2:
            return []
        is_numeric = isinstance(sampled.column, NumericValues)
        selected = (members.cumsum()[:-1], totals.cumsum()[:-1]) if is_numeric else (members, totals)
        scores_by_operator: dict[Operator, Floats] = {"≤" if is_numeric else "=": self._compute_f1(*selected)}
        if is_numeric or len(values) > 2:
            complement_scores = self._compute_f1(members.sum() - selected[0], totals.sum() - selected[1])
            scores_by_operator[">" if is_numeric else "≠"] = complement_scores
        return [
            (
                float(scores.max()),
                Condition(
                    sampled.column,
                    operator,
                    _select_threshold(values, scores) if is_numeric else float(values[scores.argmax()]),
                ),
            )
            for operator, scores in scores_by_operator.items()
        ]


def _select_threshold(values: Floats, scores: Floats) -> float:
    """Select a round threshold near the best, where ``scores[i]`` is that of a split after ``values[i]``."""
    best = scores.argmax()
    worse = np.flatnonzero(scores < scores[best] - _ROUNDING_F1_LOSS * (scores[best] < 1))
    first = worse[worse < best].max(initial=-1) + 1
    last = worse[worse > best].min(initial=len(scores))
    return select_round_number(float(values[first]), float(values[last]))


def _score_rule(conditions: Sequence[Condition], is_member: Bools) -> ClusterRule:
    mask = np.logical_and.reduce([condition.match_rows(slice(None)) for condition in conditions])
    true_positives = int(np.count_nonzero(mask & is_member))
    precision = true_positives / int(np.count_nonzero(mask))
    return ClusterRule(_format_conditions(conditions), precision, true_positives / int(is_member.sum()))


def _format_conditions(conditions: Sequence[Condition]) -> str:
    phrases = []
    for column in dict.fromkeys(condition.column for condition in conditions):
        group = sorted((item for item in conditions if item.column is column), key=lambda item: item.value)
        if [condition.operator for condition in group] == [">", "≤"]:
            phrases.append(f"{group[0].format_value()} < {column.name} ≤ {group[1].format_value()}")
        else:
            phrases += [f"{column.name} {condition.operator} {condition.format_value()}" for condition in group]
    return " and ".join(phrases)
