"""Every invalid value of every estimator parameter raises `InputError`."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from twk import InputError, TKMeans
from twk.algorithms.card import Parameter
from twk.catalog import ALGORITHMS

X = np.random.default_rng(0).normal(size=(60, 2))

INVALID_VALUES = [
    "nonsense",
    "",
    b"auto",
    -1,
    10**400,
    10**5000,
    [10**5000],
    Fraction(10**400),
    np.nan,
    np.inf,
    1j,
    np.timedelta64(1, "D"),
    [],
    [1],
    ["published"],
    ["auto"],
    [["euclidean"]],
    [np.arange(2)],
    {"euclidean": 1},
    {1},
    np.arange(2),
    np.array(["auto", "auto"]),
    pd.NA,
    object(),
]
PARAMETERS = [
    pytest.param(estimator_class, name, id=f"{key}-{name}")
    for key, estimator_class in ALGORITHMS.items()
    for name in estimator_class().get_params()
]


@pytest.mark.parametrize(("estimator_class", "name"), PARAMETERS)
def test_invalid_value_raises_short_message_with_parameter_name(estimator_class, name):
    values = list(INVALID_VALUES)
    if name not in ("init", "random_state"):
        values.append(None)
    if name != "keep_steps":
        values.append(True)
    for value in values:
        model = estimator_class(3).set_params(**{name: value})
        with pytest.raises(InputError, match=rf"^{name} must be .{{1,300}}\.$"):
            model.fit(X)


@pytest.mark.parametrize("key", [key for key, value in ALGORITHMS.items() if "init" in value().get_params()])
@pytest.mark.parametrize(
    "init",
    [
        X[:2],
        np.zeros((3, 3)),
        np.zeros((3, 0)),
        X[:3] * np.nan,
        X[:3] * 1e200,
        X[:3] + 1j,
        [[10**400, 0]] * 3,
        [[1], []],
    ],
)
def test_invalid_init_raises(key, init):
    with pytest.raises(InputError, match=r"^init must be a finite array"):
        ALGORITHMS[key](3, init=init).fit(X)


@pytest.mark.parametrize("estimator_class", ALGORITHMS.values(), ids=ALGORITHMS)
def test_largest_n_clusters_raises_input_error(estimator_class):
    with pytest.raises(InputError, match="60 distinct rows"):
        estimator_class(2**31 - 1).fit(X)


@pytest.mark.parametrize("estimator_class", ALGORITHMS.values(), ids=ALGORITHMS)
def test_other_numeric_types_give_same_result_and_are_kept(estimator_class):
    model = estimator_class(np.uint8(3))
    for parameter in model.card.parameters:
        default = getattr(model, parameter.name)
        if isinstance(default, float):
            model.set_params(**{parameter.name: Fraction(default)})
    params = model.get_params()
    np.testing.assert_array_equal(model.fit(X).labels_, estimator_class(3).fit(X).labels_)
    assert all(getattr(model, name) is value for name, value in params.items())


@pytest.mark.parametrize("method", ["make_grid", "cluster_cells"])
def test_grid_methods_validate_parameters(method):
    argument = X if method == "make_grid" else TKMeans(3).make_grid(X)
    with pytest.raises(InputError, match=r"^settings must be one of 'default', 'published'; got \['published'\]\.$"):
        getattr(TKMeans(3, settings=["published"]), method)(argument)


INTEGER = Parameter("size", "", "", bounds=(1, 9), automatic=True)
REAL = Parameter("ratio", "", "", bounds=(0.0, 1.0))
CHOICE = Parameter("mode", "", "", choices=("a", "b"))
CHOICES = Parameter("modes", "", "", choices=("a", "b"), multiple=True)


@pytest.mark.parametrize(
    ("parameter", "text", "expected"),
    [
        (INTEGER, "3", 3),
        (INTEGER, "auto", "auto"),
        (REAL, "0.5", 0.5),
        (CHOICE, "b", "b"),
        (CHOICES, '["b","a","b"]', ("b", "a")),
    ],
)
def test_parse_text_returns_value(parameter, text, expected):
    assert parameter.parse_text(text) == expected


@pytest.mark.parametrize("parameter", [INTEGER, REAL, CHOICE, CHOICES], ids=lambda parameter: parameter.name)
def test_parse_text_rejects_invalid_text(parameter):
    for text in ("", "c", "1.5", "nan", "null", "9" * 400, "9" * 5000, "[]", "[[]]", '"a"', "[" * 100_000):
        with pytest.raises(InputError, match=f"^{parameter.name} must be"):
            parameter.parse_text(text)
