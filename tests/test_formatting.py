import pytest

from twk.formatting import format_count, format_percent, format_significant_percent


def test_count_has_separators_and_a_plural():
    assert [format_count(n, "row") for n in (0, 1, 1200.0)] == ["0 rows", "1 row", "1,200 rows"]


@pytest.mark.parametrize(
    ("fraction", "expected"), [(0, "0%"), (0.009, "<1%"), (0.01, "1%"), (0.99, "99%"), (0.991, ">99%"), (1, "100%")]
)
def test_percent_is_clamped_near_the_ends(fraction, expected):
    assert format_percent(fraction) == expected


def test_unclamped_percent_is_rounded():
    assert format_percent(0.9999, decimals=1, clamp=False) == "100.0%"


@pytest.mark.parametrize(("fraction", "expected"), [(0, "under 0.01%"), (0.001234, "0.12%"), (1, "100%")])
def test_significant_percent_has_two_digits(fraction, expected):
    assert format_significant_percent(fraction) == expected
