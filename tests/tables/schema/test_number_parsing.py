"""Parsing of formatted numbers, and inference of the decimal mark."""

import numpy as np
import pyarrow as pa
import pytest

from twk.tables import Dialect, read_table
from twk.tables.schema.number_parsing import is_number_text, parse_numbers

FORMATTED_NUMBERS = {
    "1,234.5": 1234.5,
    "1.234,5": 1234.5,
    "1 234,5": 1234.5,
    "1'234.5": 1234.5,
    "12,34,567": 1234567,
    "2,5": 2.5,
    " 7 ": 7,
    "+.5": 0.5,
    "1E-3": 0.001,
    "−4": -4,
    "４２": 42,
    "$1,200.50": 1200.5,
    "-$3": -3,
    "$-3": -3,
    "($3.50)": -3.5,
    "3.50-": -3.5,
    "12,50 €": 12.5,
    "USD 9": 9,
    "12.5%": 0.125,
    "(4%)": -0.04,
}
NON_NUMBERS = [
    "",
    "-",
    "inf",
    "1.2.3",
    "1,2,3",
    "01.02.2024",
    "555-1234",
    "10:30",
    "0x1A",
    "5k",
    "10²",
    "1 2",
    "(3",
]


@pytest.mark.parametrize("decimal", ".,")
def test_formatted_numbers_are_parsed(decimal):
    parsed = parse_numbers(pa.chunked_array([[*FORMATTED_NUMBERS, *NON_NUMBERS]]), decimal)
    np.testing.assert_array_equal(parsed, [*FORMATTED_NUMBERS.values(), *[np.nan] * len(NON_NUMBERS)])
    parsed_individually = [
        parse_numbers(pa.chunked_array([[text]]), decimal)[0] for text in [*FORMATTED_NUMBERS, *NON_NUMBERS]
    ]
    np.testing.assert_array_equal(parsed_individually, parsed)
    assert all(map(is_number_text, FORMATTED_NUMBERS)) and not any(map(is_number_text, NON_NUMBERS))


@pytest.mark.parametrize(
    ("text", "expected", "expects_note"),
    [
        ('x,y\n"1,234",2.5\n"5,678",3.5\n', 1234, False),
        ("x;y\n1,234;2,5\n5,678;3,5\n", 1.234, False),
        ("x;y\n1.234;2,5\n5.678;3,5\n", 1234, False),
        ("x;y\n1,234;2\n0,678;3\n", 1.234, False),
        ("x,y\n1.234,2\n5.678,3\n", 1.234, False),
        ('x,y\n"1,234",2\n"5,678",3\n', 1234, True),
        ("x;y\n1,234;2\n5,678;3\n", 1.234, True),
        ("x;y\n1.234;2\n5.678;3\n", 1.234, True),
    ],
)
def test_ambiguous_decimal_mark_is_inferred_or_reported(text, expected, expects_note):
    table = read_table(text.encode())
    assert table.get_numbers("x")[0] == expected
    assert any("two ways" in note for note in table.notes) == expects_note


def test_decimal_mark_can_be_overridden():
    table = read_table(b"x;y\n1.234;2\n5.678;3\n", dialect=Dialect(decimal=","))
    assert (table.get_numbers("x").tolist(), table.notes) == ([1234, 5678], ())
