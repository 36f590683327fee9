import numpy as np
import pandas as pd
import pytest

from twk.tables import Role, build_table, default_recipe, read_table

GENERATOR = np.random.default_rng(0)
AMOUNTS = GENERATOR.normal(50, 10, 40).round(1)


def draw_integers(low, high):
    return GENERATOR.integers(low, high, 40)


@pytest.mark.parametrize(
    ("name", "values", "expected_role"),
    [
        ("Clinic Zip Code", draw_integers(10_000, 99_999), Role.ID),
        ("Clinic_Num", draw_integers(100_000, 999_999), Role.ID),
        ("home phone", draw_integers(2e9, 9e9), Role.ID),
        ("", np.cumsum(draw_integers(1, 5)), Role.ID),
        ("Time", draw_integers(2000, 2025), Role.DATE),
        ("year_built", draw_integers(1900, 2025), Role.DATE),
        ("x", 20200000 + 100 * draw_integers(1, 13) + draw_integers(1, 29), Role.DATE),
        ("price", draw_integers(100_000, 999_999), Role.NUMBER),
        ("calories", draw_integers(1900, 2100), Role.NUMBER),
        ("years_employed", draw_integers(0, 30), Role.NUMBER),
        ("Time", draw_integers(30, 900), Role.NUMBER),
        ("phone", draw_integers(0, 2), Role.NUMBER),
        ("index", draw_integers(90, 110), Role.NUMBER),
        ("Duration (in seconds)", draw_integers(30, 900), Role.NUMBER),
        ("confidence", AMOUNTS, Role.NUMBER),
        ("region", ["core", "edge"] * 20, Role.METADATA),
        ("region", ["north", "edge"] * 20, Role.CATEGORY),
    ],
)
def test_role_follows_name_and_values(name, values, expected_role):
    assert build_table(pd.DataFrame({name: values, "spend": AMOUNTS})).columns[0].role is expected_role


def test_random_id_without_header_is_not_clustered_on():
    content = pd.DataFrame({"id": draw_integers(6e7, 9e7), "spend": AMOUNTS}).to_csv(index=False, header=False)
    assert default_recipe(read_table(content.encode())).columns == ("column 2",)


@pytest.mark.parametrize(
    "names",
    [
        ("Progress", "Duration (in seconds)", "LocationLatitude", "LocationLongitude"),
        ("cluster", "confidence", "second_cluster", "region_reason", "confidence_2"),
    ],
)
def test_survey_metadata_and_earlier_output_are_not_clustered_on(names):
    assert default_recipe(build_table(pd.DataFrame(dict.fromkeys((*names, "Q1"), AMOUNTS)))).columns == ("Q1",)
