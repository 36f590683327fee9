"""Flags, detection limits and mixed symbols in numeric columns."""

import pytest

from twk.tables import Role, default_recipe, read_table


def read_column(values):
    return read_table(("x\ty\n" + "".join(f"{value}\t{len(value)}.5\n" for value in values)).encode())


def test_status_flags_are_ignored():
    table = read_column(["12.3 p", "4 ", "5.5 be", "6 e", "7*", "8 p"])
    assert (table.get_column("x").role, table.get_numbers("x").tolist()) == (Role.NUMBER, [12.3, 4, 5.5, 6, 7, 8])


def test_detection_limit_is_a_low_value_and_discarded_text_is_quoted():
    table = read_column(["<5", "50", "< 1", ">200", "broken", "70", "8"])
    assert table.get_numbers("x")[:4].tolist() == [2.5, 50, 0.5, 200]
    assert "“<5” is 2.5" in table.notes[0]
    assert "“broken”" in table.notes[1]


@pytest.mark.parametrize("values", [["10.1%", "10.2", "3%"], ["$10", "¥1600", "$3"]])
def test_mixed_symbols_exclude_the_column(values):
    table = read_column(values)
    assert "x" not in default_recipe(table).columns
    assert all(f"“{text}”" in table.notes[0] for text in ("x", *values[:2]))


@pytest.mark.parametrize(("values", "unit"), [(["10%", "0", "3%"], "%"), (["$10", "12", "USD 3"], "$")])
def test_single_symbol_is_the_unit(values, unit):
    column = read_column(values).get_column("x")
    assert (column.role, column.unit) == (Role.NUMBER, unit)
