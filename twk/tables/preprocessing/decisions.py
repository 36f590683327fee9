"""The choice of each column's transform: the user's, or that of the highest-scoring rule that applies."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from twk.errors import InputError
from twk.kernels.arrays import Floats
from twk.tables.preprocessing.column_groups import LARGE_BLOCK_SIZE, find_coordinate_pairs, find_shared_blocks
from twk.tables.preprocessing.features import mask_missing_codes
from twk.tables.preprocessing.missing_codes import detect_missing_codes
from twk.tables.preprocessing.ordered_answers import order_answers
from twk.tables.preprocessing.recipe import Recipe
from twk.tables.preprocessing.skew import is_skewed_amount
from twk.tables.schema.column_roles import MAX_CATEGORIES, Column
from twk.tables.schema.role_evidence import normalize_name
from twk.tables.schema.table import Table

USER_REASON = "The transform is your choice."

_MAX_SCALE_STEPS = 12
"""Enough for a rating from 0 to 10, or a month."""
_MAX_STEP_RATIO = 3
"""A larger step between inner values, relative to the smallest step, separates groups of a measurement."""
_MIN_ROWS_PER_VALUE = 4
_CODE_NAME = re.compile(
    r"(?:.* )?(?:channel|region|type|kind|category|cat|code|group|segment|status|state|country|city|zone|area|district"
    r"|branch|store|site|department|dept|gender|sex|race|ethnicity|colou?r|brand|method|source|origin|plan|occupation)"
    r"(?: ?\d+)?"
)


@dataclass(frozen=True)
class ColumnDecision:
    """How one column is preprocessed, and why.

    Attributes
    ----------
    transform : str
        A key of `TRANSFORMS`, or "sphere" or "vector".
    reason : str
        One or two sentences for users.
    weight : float
        The factor of the column's features. At 0 the column has none.
    missing_codes : tuple of float
        The numbers that are taken as missing.
    levels : tuple of str
        Ordered text answers, from low to high.
    group : tuple of str
        The columns that are scaled together with this one, itself included; for "sphere", latitude first.
    """

    transform: str
    reason: str
    weight: float = 1.0
    missing_codes: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    group: tuple[str, ...] = ()


@dataclass(eq=False)
class ColumnFacts:
    """What the rules know about a column of the sample.

    Attributes
    ----------
    column : Column
        Its schema.
    sorted_values : ndarray
        Its numbers, without missing values and their codes. Empty for text.
    missing_codes : tuple of float
        The codes that were removed.
    categories : tuple of str
        Its distinct values, if it is text.
    coordinate_pair, block : tuple of str
        The latitude and longitude, or the block in one unit, that it belongs to.
    """

    column: Column
    sorted_values: Floats = field(default_factory=lambda: np.empty(0))
    missing_codes: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    coordinate_pair: tuple[str, ...] = ()
    block: tuple[str, ...] = ()

    @cached_property
    def distinct_count(self) -> int:
        """The number of distinct values in `sorted_values`."""
        return int(np.count_nonzero(self.sorted_values[1:] != self.sorted_values[:-1])) + 1

    @cached_property
    def levels(self) -> tuple[str, ...]:
        """The categories from low to high, or nothing if they have no known order."""
        return order_answers(self.categories)

    @cached_property
    def is_skewed(self) -> bool:
        """The result of `is_skewed_amount`, for the column or for the large block that it belongs to."""
        return is_skewed_amount(self.sorted_values)

    def has_even_steps(self) -> bool:
        """Return whether no gap divides the distinct values into two runs of several."""
        steps = np.diff(np.unique(self.sorted_values))
        return bool(steps[1:-1].max(initial=0) <= _MAX_STEP_RATIO * steps.min())

    def is_discrete(self, max_count: int) -> bool:
        """Return whether the column repeats from 2 to `max_count` whole numbers."""
        if not 2 <= self.distinct_count <= min(max_count, len(self.sorted_values) / _MIN_ROWS_PER_VALUE):
            return False
        return bool((self.sorted_values == np.floor(self.sorted_values)).all())


@dataclass(frozen=True)
class _Rule:
    score: int
    transform: str
    reason: str
    applies: Callable[[ColumnFacts], object]


_RULES = (
    _Rule(100, "vector", "Its lists are one block of features, on one scale.", lambda facts: facts.column.vector_size),
    _Rule(90, "ordered", "Its answers have an order.", lambda facts: facts.levels),
    _Rule(80, "categories", "Its values are categories.", lambda facts: not facts.column.is_numeric),
    _Rule(70, "sphere", "Latitude and longitude are one point on a sphere.", lambda facts: facts.coordinate_pair),
    _Rule(60, "shared", "It shares one scale with the columns of like name and range.", lambda facts: facts.block),
    _Rule(
        50,
        "categories",
        "It has two values, as a flag does.",
        lambda facts: facts.distinct_count == 2 and facts.is_discrete(2),
    ),
    _Rule(
        40,
        "categories",
        "Its name and its few whole numbers are those of a code.",
        lambda facts: facts.is_discrete(MAX_CATEGORIES) and _CODE_NAME.fullmatch(normalize_name(facts.column.name)),
    ),
    _Rule(
        30,
        "ordered",
        "It repeats a few whole numbers, as a rating or a code does.",
        lambda facts: facts.is_discrete(_MAX_SCALE_STEPS) and facts.has_even_steps(),
    ),
    _Rule(
        20,
        "log",
        "It is skewed, so its largest values would dominate.",
        lambda facts: facts.is_skewed,
    ),
    _Rule(0, "linear", "It is a measurement without a long tail.", lambda facts: True),
)
"""In descending order of score, so that the first rule that applies wins and the costly tests run last."""


def collect_facts(sample: Table, recipe: Recipe) -> dict[str, ColumnFacts]:
    """Describe each of `recipe.columns`, whose names are resolved, in the rows of `sample`."""
    facts = {name: _collect_column_facts(sample, recipe, name) for name in recipe.columns}
    if recipe.scaling != "auto":
        return facts
    candidates = {
        name: column_facts.sorted_values
        for name, column_facts in facts.items()
        if column_facts.column.is_numeric and name not in recipe.transforms and name not in recipe.as_categories
    }
    for pair in find_coordinate_pairs(candidates):
        for name in pair:
            facts[name].coordinate_pair = pair
            del candidates[name]
    for names in find_shared_blocks(candidates):
        _mark_block([facts[name] for name in names])
    return facts


def decide_transforms(facts: Mapping[str, ColumnFacts], recipe: Recipe) -> dict[str, ColumnDecision]:
    """Choose the transform of each column. The weights are 1."""
    user_block = tuple(name for name, transform in recipe.transforms.items() if transform == "shared")
    decisions = {}
    for name, column_facts in facts.items():
        transform, reason = _select_transform(column_facts, recipe)
        groups = {"sphere": column_facts.coordinate_pair, "shared": column_facts.block or user_block}
        levels = (column_facts.levels or column_facts.categories) if transform == "ordered" else ()
        group = groups.get(transform, ())
        decisions[name] = ColumnDecision(transform, reason, 1.0, column_facts.missing_codes, levels, group)
    return decisions


def _select_transform(facts: ColumnFacts, recipe: Recipe) -> tuple[str, str]:
    column = facts.column
    if column.name in recipe.transforms:
        return recipe.transforms[column.name], USER_REASON
    if column.name in recipe.as_categories:
        return "categories", USER_REASON
    if recipe.scaling == "auto" or column.vector_size:
        rule = next(rule for rule in _RULES if rule.applies(facts))
        return rule.transform, rule.reason
    if not column.is_numeric:
        return "categories", "Its values are categories."
    transform = recipe.scaling if recipe.scaling in ("log", "none") else "linear"
    return transform, f"The scaling is “{recipe.scaling}”."


def _collect_column_facts(sample: Table, recipe: Recipe, name: str) -> ColumnFacts:
    column = sample.get_column(name)
    if column.vector_size:
        return ColumnFacts(column)
    if not column.is_numeric:
        if column.n_distinct == 0:
            raise InputError(f"“{name}” holds no values to cluster on.")
        check_category_count(name, column.n_distinct)
        return ColumnFacts(column, categories=sample.encode_categories(name)[1])
    sorted_values = _drop_missing(np.sort(sample.get_numbers(name)))
    missing_codes = recipe.missing_codes.get(name)
    if missing_codes is None:
        missing_codes = detect_missing_codes(sorted_values) if recipe.scaling == "auto" else ()
    if missing_codes:
        sorted_values = _drop_missing(mask_missing_codes(sorted_values, missing_codes))
    if not len(sorted_values):
        raise InputError(f"“{name}” holds no values to cluster on.")
    return ColumnFacts(column, sorted_values, tuple(map(float, missing_codes)))


def check_category_count(name: str, category_count: int) -> None:
    """Raise `InputError` if the column `name` has too many distinct values to be a categorical feature."""
    if category_count > MAX_CATEGORIES:
        raise InputError(f"“{name}” has over {MAX_CATEGORIES} different values, too many to use as categories.")


def _drop_missing(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _mark_block(members: list[ColumnFacts]) -> None:
    """Give the linear measurements among `members` a shared scale. A large block follows its majority."""
    tested = members[:: max(1, len(members) // LARGE_BLOCK_SIZE)]
    linear = [facts for facts in tested if not (facts.is_discrete(_MAX_SCALE_STEPS) or facts.is_skewed)]
    if len(members) >= LARGE_BLOCK_SIZE:
        linear = members if 2 * len(linear) >= len(tested) else []
        is_skewed = 2 * sum(facts.is_skewed for facts in tested) > len(tested)
        for facts in members:
            facts.is_skewed = is_skewed
    block = tuple(facts.column.name for facts in linear) if len(linear) > 1 else ()
    for facts in linear:
        facts.block = block
