"""Inference of column names, roles and missing values."""

import numpy as np
import pandas as pd
import pytest

from twk.errors import InputError
from twk.tables import Role, build_table, default_recipe, read_table


@pytest.mark.parametrize("marker", ["?", "N", "n/a", "#DIV/0!", "inf", "-Infinity", "", " ", "refused"])
def test_marker_in_numeric_column_counts_as_missing(marker):
    table = read_table(f"x,y\n1.5,1\n{marker},5\n2.5,3\n{marker},9\n".encode())
    assert (table.get_column("x").role, table.get_column("x").missing_count) == (Role.NUMBER, 2)


@pytest.mark.parametrize(
    ("name", "values", "expected_role"),
    [
        ("x", ["00123", "00456", "10789"], Role.ID),
        ("CustomerID", ["17", "5", "17"], Role.ID),
        ("userid", ["17", "5", "17"], Role.ID),
        ("account", ["48213", "99120", "10417"], Role.ID),
        ("x", list("123456"), Role.ID),
        ("x", [f"row {row}" for row in range(9)], Role.ID),
        ("paid", ["17", "5", "9"], Role.NUMBER),
        ("body mass index", ["17", "25", "29"], Role.NUMBER),
        ("x", ["1000000003", "1000000001", "1000000009"], Role.NUMBER),
        ("x", ["1e-9", "2e-9", "3e-9"], Role.NUMBER),
        ("x", ["5 kg", "7.5 kg", "n/a"], Role.NUMBER),
        ("x", ["5 kg", "750 g", "6 kg"], Role.CATEGORY),
        ("x", ["1", "2", "3+", "3+"], Role.CATEGORY),
        ("x", ["NA", "EMEA", "NA"], Role.CATEGORY),
        ("x", ["TRUE", "false", "true"], Role.CATEGORY),
        ("x", ["14.62", "14.620", ""], Role.CONSTANT),
        ("x", ["0.3", "0.30000000000000004"], Role.CONSTANT),
        ("x", ["2024-01-31", "2024-02-01 10:00:00"], Role.DATE),
        ("x", ["31.01.2024", "1/2/24", "3 Mar 2024", "March 3, 2024"], Role.DATE),
        ("order_date", ["20240131", "20231201"], Role.DATE),
        ("created_at", ["1700000000", "1700000900"], Role.DATE),
        ("time", ["20000", "30000"], Role.NUMBER),
        ("Class", ["1", "2", "1"], Role.LABEL),
        ("target", ["yes", "no", "no"], Role.LABEL),
        ("cluster_2", ["0", "1", "0"], Role.LABEL),
        ("class_size", ["19", "17", "49"], Role.NUMBER),
        ("x", [f"remark {row % 60}" for row in range(99)], Role.TEXT),
        ("x", ["", "?", ""], Role.EMPTY),
    ],
)
def test_column_role_is_inferred(name, values, expected_role):
    table = build_table(pd.DataFrame({name: values, "other": np.linspace(0.1, 1, len(values))}))
    assert table.get_column(name).role is expected_role
    assert (name in default_recipe(table).columns) == (expected_role in (Role.NUMBER, Role.CATEGORY))
    assert (default_recipe(table).label == name) == (expected_role is Role.LABEL)


def test_unit_suffix_is_stripped():
    assert read_table("t;n\n5,5 °C;1\n-2 °C;7\n".encode()).get_numbers("t").tolist() == [5.5, -2]


def test_categories_ignore_case_and_whitespace_and_keep_na():
    table = read_table(b"region,x\nNA,1\n emea ,2\nEMEA,3\n,4\n")
    codes, names = table.encode_categories("region")
    assert (codes.tolist(), names, table.get_column("region").missing_count) == ([1, 0, 0, -1], ("emea", "NA"), 1)


@pytest.mark.parametrize("delimiter", [b",", b", "])
def test_na_is_missing_in_text_columns_if_numeric_columns_use_it(delimiter):
    table = read_table(b"sex,region,x\nmale,NA,1\nNA,EMEA,NA\nfemale,NA,3\n".replace(b",", delimiter))
    assert [column.missing_count for column in table.columns] == [1, 0, 1]
    assert table.encode_categories("sex")[1] == ("female", "male")


def test_duplicate_and_empty_names_are_made_unique():
    table = read_table(b"x,x,,x_2\n1,2,3,4\n5,6,7,8\n")
    assert {name: table.get_numbers(name)[0] for name in table.data.column_names} == {
        "x": 1,
        "x_3": 2,
        "column 3": 3,
        "x_2": 4,
    }


def test_column_with_one_differing_value_is_not_constant():
    rare = np.zeros(300_000)
    rare[123_457] = 1
    table = build_table(pd.DataFrame({"rare": rare, "typed": rare.astype(str)}))
    assert len(table.sample) < table.n_rows
    assert default_recipe(table).columns == ("rare", "typed")


def test_unknown_column_error_suggests_closest_name():
    table = read_table(b"Net Pay,age\n1,2\n3,5\n")
    assert table.get_column("net_pay").name == "Net Pay"
    with pytest.raises(InputError, match="no column called “agee”; did you mean “age”"):
        table.get_column("agee")
