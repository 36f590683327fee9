"""The choice of each column's weight: the user's, 1 for a measurement, or by dependence for a discrete column."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.tables.preprocessing.decisions import ColumnDecision
from twk.tables.preprocessing.dependence import bin_numbers, compute_dependences, select_predictors
from twk.tables.preprocessing.features import Feature
from twk.tables.preprocessing.recipe import Recipe

_DISCRETE_TRANSFORMS = ("categories", "ordered")
_FULL_DEPENDENCE = {"categories": 1.0, "ordered": 0.5}
"""The dependence at which a column reaches a weight of 1."""
_MEASUREMENT_CREDIT = {"categories": 0.15, "ordered": 1.0}
"""How much dependence on measurements counts. They already show what a category shares with them, and at a higher
weight its remainder would split their clusters."""
_MIN_WEIGHT_WITHOUT_MEASUREMENTS = 0.5
_MIN_WEIGHT = 0.1
"""A smaller weight, which would add features and 1% of a column's variance, becomes 0."""
_MAX_BLOCK_PREDICTORS = 8
_WEIGHT_DECIMALS = 2


def decide_weights(
    features: Sequence[Feature], values: Sequence[np.ndarray], decisions: Mapping[str, ColumnDecision], recipe: Recipe
) -> dict[str, ColumnDecision]:
    """Add the weight of each column to its decision.

    Parameters
    ----------
    features : sequence of Feature
        The encoders.
    values : sequence of ndarray
        What each encoder read from the same rows.
    decisions : mapping of str to ColumnDecision
        The transform of each column.
    recipe : Recipe
        The options, with resolved names.

    Returns
    -------
    dict of str to ColumnDecision
    """
    weighted = dict(decisions)
    active = [index for index, feature in enumerate(features) if recipe.weights.get(feature.columns[0]) != 0]
    discrete = [index for index in active if features[index].transform in _DISCRETE_TRANSFORMS]
    if recipe.scaling == "auto" and discrete:
        dependences = _measure_dependences(features, values, discrete, active)
        weights = _convert_to_weights(dependences, has_measurements=len(discrete) < len(active))
        for index, weight in zip(discrete, weights.tolist(), strict=True):
            name = features[index].columns[0]
            if name not in recipe.as_categories and name not in recipe.weights:
                reason = f"{decisions[name].reason} {_explain_weight(weight)}".strip()
                weighted[name] = replace(decisions[name], weight=weight, reason=reason)
    for name, weight in recipe.weights.items():
        for member in decisions[name].group if decisions[name].transform == "sphere" else (name,):
            reason = f"{decisions[member].reason} The weight is your choice."
            weighted[member] = replace(decisions[member], weight=float(weight), reason=reason)
    return weighted


def _measure_dependences(
    features: Sequence[Feature], values: Sequence[np.ndarray], targets: list[int], candidates: list[int]
) -> Floats:
    """Return the dependence of each target on the other candidates, relative to `_FULL_DEPENDENCE`."""
    predictors = [
        (candidates[position], codes)
        for position in select_predictors(len(candidates))
        for codes in _list_level_codes(values[candidates[position]])
    ]
    predictor_indices = [index for index, _ in predictors]
    target_codes = [_list_level_codes(values[index])[0] for index in targets]
    fractions = compute_dependences(target_codes, [codes for _, codes in predictors])
    fractions[np.equal.outer(targets, predictor_indices)] = 0
    is_discrete = np.isin(predictor_indices, targets)
    transforms = [features[index].transform for index in targets]
    credits = np.array([_MEASUREMENT_CREDIT[transform] for transform in transforms])
    dependences = fractions[:, is_discrete].sum(axis=1) + credits * fractions[:, ~is_discrete].sum(axis=1).clip(max=1)
    return dependences / [_FULL_DEPENDENCE[transform] for transform in transforms]


def _list_level_codes(values: np.ndarray) -> list[Ints]:
    """Convert category indices, numbers or the leading dimensions of a block to level codes."""
    if values.dtype.kind == "i":
        return [values]
    return [bin_numbers(column) for column in values.reshape(len(values), -1).T[:_MAX_BLOCK_PREDICTORS]]


def _convert_to_weights(relative_dependences: Floats, has_measurements: bool) -> Floats:
    """Make each column's variance proportional to its dependence, up to a weight of 1."""
    if has_measurements:
        weights = np.sqrt(np.minimum(1, relative_dependences))
        return np.where(weights < _MIN_WEIGHT, 0.0, weights).round(_WEIGHT_DECIMALS)
    # Discrete columns alone have no measurement to outweigh, so they are compared only with one another.
    if not relative_dependences.any():
        return np.ones(len(relative_dependences))
    weights = np.sqrt(relative_dependences / min(1.0, float(relative_dependences.max())))
    return weights.clip(_MIN_WEIGHT_WITHOUT_MEASUREMENTS, 1).round(_WEIGHT_DECIMALS)


def _explain_weight(weight: float) -> str:
    if weight == 0:
        return "It is unrelated to the other columns, so the clusters would only repeat it."
    return "Its weight is how closely it follows the other columns." if weight < 1 else ""
