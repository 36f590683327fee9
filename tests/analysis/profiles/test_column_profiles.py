import numpy as np
import pandas as pd
import pytest

from twk.analysis.profiles.column_profiles import OTHER_CATEGORY, QUANTILES, count_regions, profile_columns
from twk.analysis.profiles.column_values import read_prepared_columns
from twk.analysis.profiles.descriptions import describe_cluster, format_numbers
from twk.formatting import format_percent
from twk.tables import Recipe, build_table, prepare


def build_profiles(columns, labels, feature_columns=None, n_clusters=None, **recipe):
    prepared = prepare(build_table(pd.DataFrame(columns)), Recipe(tuple(feature_columns or columns), **recipe))
    labels = np.array(labels)
    profiles = profile_columns(read_prepared_columns(prepared), labels, n_clusters or labels.max() + 1)
    return {profile.name: profile for profile in profiles}


def test_count_regions_by_cluster():
    counts = count_regions(np.array([0, 0, 2, 2, 2]), np.array([0, 1, 0, 0, 2], np.int8), 4)
    assert counts.tolist() == [[1, 1, 0], [0, 0, 0], [2, 0, 1], [0, 0, 0]]


def test_numeric_profile_uses_original_units_and_excludes_missing_values():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=500)
    frame = pd.DataFrame({"pay": np.where(rng.random(500) < 0.1, np.nan, rng.normal(4e4 + 9e3 * labels, 3e3))})
    pay = build_profiles(dict(frame, other=rng.random(500)), labels)["pay"]
    groups = [*(group for _, group in frame.pay.groupby(labels)), frame.pay]
    assert pay.means == pytest.approx([group.mean() for group in groups])
    assert pay.quantiles == pytest.approx(np.array([group.quantile(QUANTILES) for group in groups]))


def test_separation_is_between_cluster_variance_fraction():
    # Between-cluster and total variance are 4 and 5 for "x", and 0.0625 and 0.1875 for "kind".
    profiles = build_profiles({"x": [1.0, 3.0, 5.0, 7.0], "kind": ["a", "a", "a", "b"]}, [0, 0, 1, 1])
    assert [(name, profile.separation) for name, profile in profiles.items()] == [
        ("x", pytest.approx(0.8)),
        ("kind", pytest.approx(1 / 3)),
    ]
    assert profiles["kind"].fractions.tolist() == [[1, 0], [0.5, 0.5], [0.75, 0.25]]


@pytest.mark.parametrize("n_rows", [30, 3000])
def test_extreme_value_changes_neither_ranking_nor_description(n_rows):
    rng = np.random.default_rng(0)
    labels = np.arange(n_rows) % 2
    columns = {"noise": rng.normal(size=n_rows), "signal": rng.normal(10.0 * labels)}
    columns["signal"][0] = 999_999
    profiles = build_profiles(columns, labels)
    assert list(profiles) == ["signal", "noise"]
    assert describe_cluster(list(profiles.values()), 0).startswith("Low signal")


@pytest.mark.parametrize("seed", range(5))
def test_description_of_skewed_column_agrees_with_medians(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(4, 2000, p=[0.35, 0.25, 0.3, 0.1])
    profile = build_profiles({"basket": rng.lognormal(np.array([1, 2, 3, 8])[labels], 0.2)}, labels)["basket"]
    assert profile.means[2] < profile.means[-1] and profile.median_deviations[2] > 0
    assert [describe_cluster([profile], cluster).split()[0] for cluster in (0, 2, 3)] == ["Low", "High", "High"]


def test_missing_value_code_is_not_profiled():
    profiles = build_profiles(
        {"age": [20, 30, -99, 50, 60], "x": [1.5, 2, 3, 4, 6]}, [0, 0, 0, 1, 1], missing_codes={"age": (-99,)}
    )
    assert profiles["age"].means.tolist() == [25, 55, 40]


def test_non_feature_columns_are_profiled_except_ids_and_label():
    columns = {
        "id": range(6),
        "x": [1.5] * 3 + [9.5] * 3,
        "age": [3, 4, 3, 8, 9, 8],
        "town": list("aaabbb"),
        "t": list("uuuvvv"),
    }
    profiles = build_profiles(columns, [0, 0, 0, 1, 1, 1], ["x"], label="t")
    assert {name: profile.is_feature for name, profile in profiles.items()} == {"x": True, "age": False, "town": False}


def test_dropped_rows_are_not_profiled():
    profiles = build_profiles({"x": [1.5, None, 2.5, 9.5], "y": [1.5, 500, 2.5, 3.5]}, [0, 0, 1], missing="drop")
    assert profiles["y"].means.tolist() == [2, 3.5, 2.5]


def test_enriched_rare_category_is_not_merged():
    towns = [f"t{i % 20}" for i in range(400)] + ["rare"] * 5
    town = build_profiles({"town": towns}, [0] * 400 + [1] * 5)["town"]
    assert town.categories[-1] == OTHER_CATEGORY
    assert town.fractions.sum(axis=1) == pytest.approx(1)
    assert describe_cluster([town], 1) == "town = rare (100% vs 1%)."


def test_cluster_without_values_has_default_description():
    profiles = build_profiles(
        {"x": [1.5, 2.5, 4, None], "k": ["a", "b", "b", None], "y": [1.5, 3.5, 2.5, 2.5]}, [0, 0, 0, 1], None, 3
    )
    assert np.isnan(profiles["x"].medians[1:3]).all()
    assert describe_cluster(list(profiles.values()), 1).startswith("No column")


def test_description_uses_mean_when_medians_are_equal():
    profiles = build_profiles({"claims": [0, 0, 0, 1, 2] + [0] * 15}, [0] * 5 + [1] * 15)
    assert describe_cluster(list(profiles.values()), 0) == "High claims (mean 0.600 vs 0.150)."


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([52_000.4, 31_000.0], ["52,000", "31,000"]),
        ([1e9 + 0.25, 1e9 + 0.75], ["1,000,000,000.25", "1,000,000,000.75"]),
        ([1.5e-6, 2e-6], ["0.00000150", "0.00000200"]),
        ([3.0, np.nan], ["3", "–"]),
        ([-0.0001, 5.0], ["0.00", "5.00"]),
    ],
)
def test_format_numbers_distinguishes_values(values, expected):
    assert format_numbers(values) == expected


def test_format_percent_clamps_near_zero_and_one():
    assert [format_percent(fraction) for fraction in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
