"""The fitting of a preprocessor to a table's sample."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from twk.errors import InputError
from twk.tables.preprocessing.decisions import (
    ColumnDecision,
    ColumnFacts,
    check_category_count,
    collect_facts,
    decide_transforms,
)
from twk.tables.preprocessing.features import (
    CategoricalFeature,
    Feature,
    NumericFeature,
    NumericTransform,
    OrdinalFeature,
    SphereFeature,
    VectorFeature,
    format_code,
    to_unit_vectors,
)
from twk.tables.preprocessing.imputer import count_imputer_rows, fit_imputer
from twk.tables.preprocessing.preprocessor import Preprocessor
from twk.tables.preprocessing.recipe import Recipe, validate_recipe
from twk.tables.preprocessing.scaling import ColumnScaler, fit_auto_scaler, fit_scaler, fit_shared_scalers
from twk.tables.preprocessing.skew import select_log_unit
from twk.tables.preprocessing.weights import decide_weights
from twk.tables.schema.limits import MAX_FEATURES
from twk.tables.schema.table import Table, format_names
from twk.tables.schema.values import has_string_type

_MAX_MODELED_ROWS = 4000
"""The rows of the sample from which the weights and the imputer are estimated."""
_SPHERE_VARIANCE = 2
"""The total variance of a position, which is that of two standardized columns."""
_SCALE_QUANTILE = 0.98
"""The rows beyond this quantile of the distance from the center count as if they were at it, in a block's scale."""


def fit_preprocessor(table: Table, recipe: Recipe) -> tuple[Preprocessor, dict[str, ColumnDecision]]:
    """Fit a preprocessor to `table.sample` only, so that a streamed file and a loaded one give the same result.

    Parameters
    ----------
    table : Table
        A loaded table, or the sample table of a streamed file.
    recipe : Recipe
        The preprocessing options.

    Returns
    -------
    preprocessor : Preprocessor
        The fitted transform.
    decisions : dict of str to ColumnDecision
        The treatment of each of `recipe.columns`.
    """
    recipe = recipe.resolve_names(table)
    validate_recipe(table, recipe)
    sample = table if len(table.sample) == table.n_rows else table.replace_rows(table.sample)
    facts = collect_facts(sample, recipe)
    decisions = decide_transforms(facts, recipe)
    features = _fit_features(sample, recipe, facts, decisions)
    rows = np.random.default_rng(0).permutation(sample.n_rows)[:_MAX_MODELED_ROWS]
    values = [feature.read_values(sample).values[rows] for feature in features]
    decisions = decide_weights(features, values, decisions, recipe)
    weights = [decisions[feature.columns[0]].weight for feature in features]
    if not any(weights):
        raise InputError("Every column has a weight of 0; give at least one a positive weight.")
    weighted_features = tuple(
        feature if weight == 1 else replace(feature, weight=weight)
        for feature, weight in zip(features, weights, strict=True)
        if weight
    )
    preprocessor = Preprocessor(weighted_features, imputes_missing=recipe.missing == "fill")
    n_features = len(preprocessor.outputs)
    if n_features > MAX_FEATURES:
        raise InputError(
            f"That is {n_features:,} columns to cluster on, and the limit is {MAX_FEATURES:,}; choose fewer."
        )
    if preprocessor.needs_imputer:
        row_count = count_imputer_rows(n_features)
        fit_values = [item[:row_count] for item, weight in zip(values, weights, strict=True) if weight]
        X, _ = preprocessor.encode_values(fit_values)
        preprocessor = replace(preprocessor, imputer=fit_imputer(X))
    return preprocessor, decisions


def describe_missing_codes(decisions: Mapping[str, ColumnDecision]) -> tuple[str, ...]:
    """Return a sentence that lists the missing-value codes, if there are any."""
    items = [
        f"{' and '.join(map(format_code, decision.missing_codes))} in “{name}”"
        for name, decision in decisions.items()
        if decision.missing_codes
    ]
    return (f"Taken as codes for a missing value: {format_names(items)}.",) if items else ()


def _fit_features(
    sample: Table, recipe: Recipe, facts: Mapping[str, ColumnFacts], decisions: Mapping[str, ColumnDecision]
) -> list[Feature]:
    """Fit the encoder of each column, or pair of coordinates, at a weight of 1."""
    shared_scalers: dict[str, ColumnScaler] = {}
    features: list[Feature] = []
    for name, decision in decisions.items():
        match decision.transform:
            case "sphere":
                if name == decision.group[0]:
                    features.append(_fit_sphere(sample, *decision.group))
            case "vector":
                features.append(_fit_vector(sample, name, recipe.scaling))
            case "categories":
                features.append(_fit_categories(sample, name, decision, recipe.scaling))
            case "ordered" if decision.levels:
                features.append(_fit_ordinal(sample, facts[name], decision))
            case _:
                if decision.transform == "shared" and name not in shared_scalers:
                    scalers = fit_shared_scalers([facts[member].sorted_values for member in decision.group])
                    shared_scalers.update(zip(decision.group, scalers, strict=True))
                scaler = shared_scalers.get(name) or _fit_column_scaler(facts[name], decision.transform, recipe)
                features.append(_build_numeric_feature(sample, facts[name], decision, scaler, recipe.scaling))
    return features


def _fit_column_scaler(facts: ColumnFacts, transform: str, recipe: Recipe) -> ColumnScaler:
    if transform == "none":
        return ColumnScaler()
    if recipe.scaling != "auto" and facts.column.name not in recipe.transforms:
        return fit_scaler(facts.sorted_values, recipe.scaling)
    return fit_auto_scaler(facts.sorted_values, select_log_unit(facts.sorted_values) if transform == "log" else None)


def _build_numeric_feature(
    sample: Table, facts: ColumnFacts, decision: ColumnDecision, scaler: ColumnScaler, scaling: str
) -> NumericFeature:
    return NumericFeature(
        column=facts.column.name,
        transform=cast(NumericTransform, decision.transform),
        scaler=scaler,
        fill_value=None if scaling == "auto" else float(np.median(facts.sorted_values)),
        missing_codes=decision.missing_codes,
        unit=facts.column.unit,
        decimal=facts.column.decimal if has_string_type(sample.data[facts.column.name]) else None,
    )


def _fit_categories(sample: Table, name: str, decision: ColumnDecision, scaling: str) -> CategoricalFeature:
    codes, names = sample.encode_categories(name)
    counts = dict(zip(names, np.bincount(codes[codes >= 0]).tolist(), strict=True))
    missing_categories = set(map(format_code, decision.missing_codes))
    categories = tuple(category for category in names if category not in missing_categories)
    check_category_count(name, len(categories))
    if not categories:
        raise InputError(f"“{name}” holds no values to cluster on.")
    return CategoricalFeature(
        column=name,
        categories=categories,
        fill_value=None if scaling == "auto" else max(categories, key=counts.__getitem__),
        is_binary=scaling == "auto" and len(categories) == 2,
        missing_codes=decision.missing_codes,
    )


def _fit_ordinal(sample: Table, facts: ColumnFacts, decision: ColumnDecision) -> OrdinalFeature:
    non_answers = tuple(category for category in facts.categories if category not in decision.levels)
    feature = OrdinalFeature(
        column=facts.column.name, levels=decision.levels, scaler=ColumnScaler(), non_answers=non_answers
    )
    ranks = feature.read_values(sample).values
    return replace(feature, scaler=fit_auto_scaler(np.sort(ranks[ranks >= 0]).astype(float)))


def _fit_sphere(sample: Table, latitude: str, longitude: str) -> SphereFeature:
    feature = SphereFeature(latitude=latitude, longitude=longitude, center=(0.0, 0.0), scale=1.0)
    degrees, is_missing, _ = feature.read_values(sample)
    if is_missing.all():
        raise InputError(f"No row has both “{latitude}” and “{longitude}”; leave one of them out.")
    points = np.column_stack(to_unit_vectors(*degrees[~is_missing].T))
    x, y, z = points.mean(axis=0)
    center = (float(np.degrees(np.arctan2(z, np.hypot(x, y)))), float(np.degrees(np.arctan2(y, x))))
    return replace(feature, center=center, scale=_compute_block_scale(points, _SPHERE_VARIANCE))


def _fit_vector(sample: Table, name: str, scaling: str) -> VectorFeature:
    vectors = sample.get_vectors(name)[:_MAX_MODELED_ROWS]
    complete_vectors = vectors[~np.isnan(vectors).any(axis=1)]
    size = vectors.shape[1]
    # Many dimensions count for more than one column, but not for so many that no other column matters.
    scale = _compute_block_scale(complete_vectors, np.sqrt(size)) if len(complete_vectors) else 1.0
    return VectorFeature(column=name, size=size, scale=1.0 if scaling == "none" else scale)


def _compute_block_scale(points: np.ndarray, total_variance: float) -> float:
    """Compute the divisor that gives `points` a variance of `total_variance`, summed over their dimensions."""
    squared_distances = ((points - points.mean(axis=0, dtype=float)) ** 2).sum(axis=1)
    clipped = np.minimum(squared_distances, np.quantile(squared_distances, _SCALE_QUANTILE))
    return float(np.sqrt(clipped.mean() / total_variance)) or 1.0
