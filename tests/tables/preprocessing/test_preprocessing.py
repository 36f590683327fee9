from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from twk import TKMeans
from twk.errors import InputError
from twk.steps.regions import OUTLIER
from twk.tables import SCALINGS, Recipe, build_table, default_recipe, prepare, read_table


def prepare_frame(frame, **recipe_options):
    table = build_table(pd.DataFrame(frame))
    return prepare(table, replace(default_recipe(table), **recipe_options))


@pytest.fixture(scope="module")
def blobs():
    X, true_labels = make_blobs(300, centers=[[20, 20], [30, 20], [20, 30]], random_state=0)
    return pd.DataFrame(X, columns=["x", "y"]), true_labels


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [
        ("none", [1, 3, 7]),
        ("range", [0, 1 / 3, 1]),
        ("standard", (np.array([1, 3, 7]) - 11 / 3) / np.std([1, 3, 7])),
        ("robust", [-2 / 3, 0, 4 / 3]),
    ],
)
def test_scalings_match_reference_values(scaling, expected):
    np.testing.assert_allclose(prepare_frame({"x": [1, 3, 7]}, scaling=scaling).X[:, 0], expected)


def test_log_scaling_equalizes_ratios_and_accepts_nonpositive_values():
    X = prepare_frame({"x": [-10, 0, 1, 1e3, 1e6, 1e9]}, scaling="log").X[:, 0]
    assert (np.diff(X) > 0).all() and X.std() == pytest.approx(1)
    assert X[5] - X[4] == pytest.approx(X[4] - X[3], rel=0.01)


@pytest.mark.parametrize("scaling", [name for name in SCALINGS if name != "none"])
def test_scaling_is_invariant_to_units(blobs, scaling):
    frame = blobs[0].set_axis(["width", "mass"], axis=1)
    np.testing.assert_allclose(
        prepare_frame(frame * [1e-6, 1e5], scaling=scaling).X, prepare_frame(frame, scaling=scaling).X, atol=1e-9
    )


def test_scaling_is_invariant_to_offset(blobs):
    np.testing.assert_allclose(prepare_frame(blobs[0] + 1e9).X, prepare_frame(blobs[0]).X, atol=1e-6)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_constant_column_has_no_effect(blobs, scaling):
    X = prepare_frame(blobs[0].assign(c=14.62), columns=("x", "y", "c"), scaling=scaling).X
    assert np.ptp(X[:, 2]) == 0
    np.testing.assert_array_equal(X[:, :2], prepare_frame(blobs[0], scaling=scaling).X)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_extreme_value_is_outlier_and_does_not_affect_clusters(blobs, scaling):
    frame = blobs[0].copy()
    true_labels = blobs[1]
    frame.loc[0, "x"] = 999999
    model = TKMeans(3).fit(prepare_frame(frame, scaling=scaling).X)
    assert model.regions_.codes[0] == OUTLIER
    assert adjusted_rand_score(true_labels[1:], model.labels_[1:]) > 0.98


def test_missing_values_are_imputed_or_dropped_and_counted():
    frame = {"x": [1, None, 3, 8, None], "y": [5, 6, 7, 9, None], "class": list("abab?")}
    filled, dropped = (prepare_frame(frame, scaling="none", missing=missing) for missing in ("fill", "drop"))
    assert (filled.X.tolist(), filled.rows.tolist()) == ([[1, 5], [3, 6], [3, 7], [8, 9]], [0, 1, 2, 3])
    assert (dropped.rows.tolist(), dropped.true_labels.tolist(), dropped.class_names) == (
        [0, 2, 3],
        [0, 0, 1],
        ("a", "b"),
    )
    assert filled.notes[0].endswith("category: 1 in “x”.") and filled.notes[1].endswith("no values at all: 1.")
    assert "2 in “x”, 1 in “y”" in dropped.notes[0]
    assert dropped.notes[1].endswith("missing values: 2.")


def test_transform_matches_columns_by_name_across_dialects():
    first = read_table(b"pay,kind,code\n1000.5,a,1\n3000.5,b,2\n2000.5,b,1\n")
    preprocessor = prepare(
        first, Recipe(("pay", "kind", "code"), scaling="range", as_categories=("code",))
    ).preprocessor
    assert preprocessor.feature_names == ("pay", "kind = a", "kind = b", "code = 1", "code = 2")
    second = preprocessor.transform(read_table(b"Code;extra;KIND;Pay\n2,0;q; A;3.000,5\n1;q;new;1.000,5\n1;q;;\n"))
    assert second.X.tolist() == [[1, 1, 0, 0, 1], [0, 0, 0, 1, 0], [0.5, 0, 1, 1, 0]]
    assert "unknown category" in second.notes[1] and "1 in “kind”" in second.notes[1]
    with pytest.raises(InputError, match="no column called “code”"):
        preprocessor.transform(read_table(b"pay,kind\n1,a\n"))
    with pytest.raises(InputError, match="should hold numbers"):
        preprocessor.transform(read_table(b"pay,kind,code\nhigh,a,1\nlow,a,2\n"))


@pytest.mark.parametrize(
    ("recipe_options", "expected_message"),
    [
        ({"columns": ()}, "at least one column"),
        ({"columns": ("note",)}, "too many to use as categories"),
        ({"columns": ("blank",)}, "holds no values"),
        ({"columns": ("odd", "even"), "missing": "drop"}, "Every row has a missing value"),
        ({"scaling": "zscore"}, "scaling must be one of .*; got 'zscore'"),
    ],
)
def test_invalid_recipe_raises_specific_error(recipe_options, expected_message):
    frame = {"note": [f"n{row}" for row in range(60)], "blank": "", "odd": [None, 1.5, None, 2] * 15}
    with pytest.raises(InputError, match=expected_message):
        prepare_frame(frame | {"even": [1.5, None, 2, None] * 15}, **recipe_options)
