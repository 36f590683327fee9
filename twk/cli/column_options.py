"""The arguments of `twk cluster` that select and preprocess columns."""

import argparse
from dataclasses import replace
from typing import Any

from twk.cli.options import parse_comma_list
lazy from twk.tables import Recipe, Table
lazy from twk.tables.preprocessing.recipe import complete_recipe


def add_column_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments that `build_recipe` reads."""
    group = parser.add_argument_group("the columns")
    list_options: dict[str, Any] = {"type": parse_comma_list, "action": "extend", "default": [], "metavar": "A,B"}
    group.add_argument(
        "--columns", **list_options, help="cluster on these (default: numbers and categories, without IDs and dates)"
    )
    group.add_argument("--exclude", **list_options, help="do not cluster on these")
    group.add_argument("--categories", **list_options, help="also cluster on these, as categories at a weight of 1")
    label_group = group.add_mutually_exclusive_group()
    label_group.add_argument("--label", metavar="NAME", help="a known answer, used only to score the result")
    label_group.add_argument("--no-label", action="store_true", help="do not score against a column such as class")
    group.add_argument(
        "--scaling", default="auto", metavar="HOW", help="auto (the default), standard, none, range, robust or log"
    )
    group.add_argument(
        "--missing", default="fill", metavar="HOW", help="fill (the default), or drop the rows with a missing value"
    )
    for flag, parse_value, metavar, help_text in (
        ("--transform", _split_assignment, "NAME=HOW", "linear, log, shared, none, ordered or categories"),
        ("--weight", _parse_weight, "NAME=W", "how much a column counts; 0 omits it"),
        ("--missing-code", _parse_missing_codes, "NAME=A,B", "the numbers that mean missing; NAME= for none"),
    ):
        group.add_argument(flag, type=parse_value, action="append", default=[], metavar=metavar, help=help_text)


def build_recipe(table: Table, arguments: argparse.Namespace) -> Recipe:
    """Combine the column arguments with the defaults of `table`."""
    options = Recipe(
        tuple(arguments.columns),
        arguments.label,
        arguments.scaling,
        arguments.missing,
        tuple(arguments.categories),
        transforms=dict(arguments.transform),
        weights=dict(arguments.weight),
        missing_codes=dict(arguments.missing_code),
    )
    recipe = complete_recipe(table, options, arguments.exclude)
    return replace(recipe, label=None) if arguments.no_label else recipe


def _split_assignment(text: str) -> tuple[str, str]:
    """Split at the last equals sign, since a column name may contain one."""
    name, separator, value = text.rpartition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE; got {text!r}")
    return name, value


def _parse_weight(text: str) -> tuple[str, float]:
    name, value = _split_assignment(text)
    return name, _parse_number(value)


def _parse_missing_codes(text: str) -> tuple[str, tuple[float, ...]]:
    name, value = _split_assignment(text)
    return name, tuple(map(_parse_number, parse_comma_list(value)))


def _parse_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number; got {text!r}") from None
