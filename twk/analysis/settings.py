"""Edit the parameters of a method, and encode them as URL query parameters."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from twk.algorithms.card import AUTO, Parameter
from twk.analysis.run import Method
from twk.catalog import ALGORITHMS
from twk.errors import InputError
from twk.tables import Recipe, Table, default_recipe

DEFAULT_N_CLUSTERS = 3
N_CLUSTERS_PARAMETER = Parameter("n_clusters", "Clusters (K)", "How many clusters to find.", bounds=(1, 200))

ALGORITHM_QUERY_KEY = "algorithm"
QUERY_KEYS = frozendict(
    {
        "n_clusters": "k",
        "alpha": "alpha",
        "beta": "beta",
        "density": "density",
        "eps1": "eps1",
        "eps2": "eps2",
        "fuzzifier": "fuzzifier",
        "grid_size": "grid_size",
        "init": "init",
        "max_iter": "max_iter",
        "metric": "metric",
        "metrics": "metrics",
        "min_confidence": "min_confidence",
        "n_init": "n_init",
        "power": "power",
        "radius": "radius",
        "random_state": "random_state",
        "roulette": "roulette",
        "settings": "settings",
        "spins": "spins",
        "tol": "tol",
        "uncertain": "uncertain",
        "update": "update",
    }
)
"""The URL key of each estimator parameter. Shared links contain the values, so they must not change.

A parameter that is not listed uses its own name, so that a new algorithm needs no edit here.
"""


def get_parameters(algorithm: str) -> tuple[Parameter, ...]:
    """Return the editable parameters of `algorithm`: `n_clusters`, then those of its card."""
    card = ALGORITHMS[algorithm].card
    return replace(N_CLUSTERS_PARAMETER, automatic=card.chooses_k), *card.parameters


def with_params(method: Method, **params: Any) -> Method:
    """Return a copy of `method` with `params` set.

    Explicit initial centers are valid for one `n_clusters` and replace roulette seeding, so setting `n_clusters` or
    `roulette` drops them.
    """
    if params.keys() & {"n_clusters", "roulette"}:
        method = method.drop_initial_centers()
    return Method(method.algorithm, {**method.params, **params})


def with_supported_params(method: Method, **params: Any) -> Method:
    """Return `with_params` for those of `params` that the algorithm of `method` has."""
    supported_names = ALGORITHMS[method.algorithm]().get_params()
    return with_params(method, **{name: value for name, value in params.items() if name in supported_names})


def with_algorithm(method: Method, algorithm: str, fitted_n_clusters: int | None = None) -> Method:
    """Return `algorithm` with default parameters and the `n_clusters` of `method`.

    If that is "auto" and `algorithm` cannot choose K, it gets `fitted_n_clusters`, or else `DEFAULT_N_CLUSTERS`.
    """
    n_clusters = method.params.get("n_clusters", DEFAULT_N_CLUSTERS)
    if n_clusters == AUTO and not ALGORITHMS[algorithm].card.chooses_k:
        n_clusters = fitted_n_clusters or DEFAULT_N_CLUSTERS
    return Method(algorithm, {"n_clusters": n_clusters})


def adapt_recipe(recipe: Recipe, source: Table, target: Table) -> Recipe:
    """Adapt the `recipe` of `source` to `target`, which is another reading of the same file.

    Columns are matched by name. If both tables come from the same sheet and have equally many columns, they are matched
    by position, since another encoding or header line changes only the names. A column without a match, or whose role
    has changed, gets its default.
    """
    is_same_layout = len(source.columns) == len(target.columns) and source.dialect.sheet == target.dialect.sheet
    source_columns = {column.name: column for column in source.columns}
    matches = source.columns if is_same_layout else [source_columns.get(column.name) for column in target.columns]
    new_names = {
        old.name: new.name for old, new in zip(matches, target.columns, strict=True) if old and old.role is new.role
    }
    default = default_recipe(target)
    selected_names = {new_names.get(name) for name in recipe.columns} | (set(default.columns) - set(new_names.values()))
    label = new_names.get(recipe.label or "", None if default.label in new_names.values() else default.label)
    columns = tuple(column.name for column in target.columns if column.name in selected_names - {label})

    def rename_keys[Value](values: Mapping[str, Value]) -> dict[str, Value]:
        return {new_names[name]: value for name, value in values.items() if new_names.get(name) in columns}

    return replace(
        recipe,
        columns=columns,
        label=label,
        as_categories=tuple(rename_keys(dict.fromkeys(recipe.as_categories))),
        transforms=rename_keys(recipe.transforms),
        weights=rename_keys(recipe.weights),
        missing_codes=rename_keys(recipe.missing_codes),
    )


def estimate_fit_operations(method: Method, n_rows: int) -> int:
    """Return the number of row-to-center distances that a fit computes if every start reaches `max_iter`.

    A grid algorithm iterates over cells, so it counts as one pass over the rows.
    """
    params = method.build_estimator().get_params()
    n_clusters = 1 if params["n_clusters"] == AUTO else params["n_clusters"]
    return int(n_rows * n_clusters * params.get("n_init", 1) * params.get("max_iter", 1))


def format_param_value(value: Any) -> str:
    """Format a parameter value for a URL or a command line: a string as it is, anything else as compact JSON."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def encode_method_query(method: Method, prefix: str = "") -> dict[str, str]:
    """Encode a method as URL query parameters.

    Parameters
    ----------
    method : Method
    prefix : str, default=""
        Prepended to every key, so that a URL can hold several methods.

    Returns
    -------
    dict of str to str
    """
    query = {prefix + ALGORITHM_QUERY_KEY: method.algorithm}
    for name, value in method.params.items():
        query[_get_query_key(name, prefix)] = format_param_value(value)
    return query


def decode_method_query(query: Mapping[str, str], fallback: Method, prefix: str = "") -> Method:
    """Decode a method from URL query parameters, ignoring invalid values.

    Parameters
    ----------
    query : mapping of str to str
    fallback : Method
        Supplies what `query` lacks. If `query` names an algorithm, only its `n_clusters` is used.
    prefix : str, default=""
        As in `encode_method_query`.

    Returns
    -------
    Method
    """
    # URL decoding turns an unescaped "+", as in "kmeans++", into a space.
    algorithm = query.get(prefix + ALGORITHM_QUERY_KEY, "").replace(" ", "+")
    method = with_algorithm(fallback, algorithm) if algorithm in ALGORITHMS else fallback
    params = dict(method.params)
    for parameter in get_parameters(method.algorithm):
        with suppress(KeyError, InputError):
            params[parameter.name] = parameter.parse_text(query[_get_query_key(parameter.name, prefix)])
    if "init" in method.build_estimator().get_params():
        with suppress(KeyError, ValueError, TypeError, RecursionError, OverflowError):
            centers = np.array(json.loads(query[_get_query_key("init", prefix)]), dtype=float)
            if centers.ndim == 2 and len(centers) == params.get("n_clusters") and np.isfinite(centers).all():
                params["init"] = centers
    return Method(method.algorithm, params)


def _get_query_key(parameter_name: str, prefix: str) -> str:
    return prefix + QUERY_KEYS.get(parameter_name, parameter_name)
