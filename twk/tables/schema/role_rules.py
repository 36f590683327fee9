"""The rules that infer a column's role. Of those that apply, the one with the highest score decides."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from twk.tables.schema.role_evidence import SURVEY_FIELD_NAME, RoleEvidence
from twk.tables.schema.values import as_text, sample_values

MAX_CATEGORIES = 50
"""Distinct values in a categorical feature."""

_MIN_TEXT_ID_ROWS = 6
_MIN_CODE_DIGITS = 4
_MIN_RANDOM_ID_DIGITS = 6
_MIN_NAMED_RANDOM_ID_DIGITS = 9
"""A column whose name is not that of an ID is more likely an amount, such as a price."""
_MIN_PHONE_DIGITS = 7
_UNIX_TIME_RANGES = ((1e9, 4e9), (1e12, 4e12))
"""In seconds and in milliseconds."""
_SPREADSHEET_SERIAL_DAY_RANGE = (15_000, 60_000)
_NAMED_YEAR_RANGE = (1000, 2200)

_LABEL_NAME = re.compile(
    r"(?:(?:true|known|class|cluster|target) )?(?:class|classes|label|labels|target|cluster)(?: (?:id|name|\d+))?"
    r"|(?:ground )?truth|species|outcome|diagnosis|y true|类别|标签"
)
_ENTITY = (
    "row|line|serial|account|customer|cust|client|user|member|order|invoice|transaction|ticket|product|item|store"
    "|phone|mobile|case|record|patient|employee|student|subject|respondent|sample|provider|facility"
)
_ID_NAME = re.compile(
    r"(?:.* )?(?:id|uid|uuid|guid|sku|zip|zipcode|zip ?5|postcode|plz|fips|npi|ssn|isbn|ean)(?: \d+)?|id .*"
    r"|(?:.* )?(?:zip|postal|post|pin|area|product|item|customer) code|idx|#|unnamed 0|index level \d+"
    rf"|(?:{_ENTITY}|s|sl|sr) ?(?:code )?(?:id|no|nr|num|number|#)|.*(?:编号|序号|学号|工号|号码|邮编|nummer)"
)
_ID_NAME_IF_UNIQUE = re.compile(r"(?:.* )?key(?: \d+)?|index|row|no|nr")
_ID_NAME_IF_LONG = re.compile(rf"{_ENTITY}|(?:.* )?(?:code|key|ref|reference|no|nr|num|number)")
_PHONE_NAME = re.compile(r"(?:.* )?(?:phone|telephone|tel|mobile|fax)(?: (?:no|nr|num|number|\d+))?")
_DATE_WORDS = "date|datetime|timestamp|ts|at|datum|joined|created|updated|born|dob"
_DATE_NAME = re.compile(rf"(?:.* )?(?:{_DATE_WORDS})|date .*|.*日期")
_PERIOD_NAME = re.compile(
    rf"(?:.* )?(?:{_DATE_WORDS}|time|year|yr|fy|period|month|yyyy(?:mm)?"
    r"|season|cohort|vintage|since|founded|built|jahr)(?: .*)?|.*(?:日期|年份)"
)
_TIME_NAME = re.compile(r"(?:.* )?time")
_YEAR_NAME = re.compile(r"year|年份")
_OUTPUT_NAME = re.compile(r"(?:confidence|second cluster|region reason|cluster name)(?: \d+)?")
_REGION_NAME = re.compile(r"region(?: \d+)?")
_REGION_VALUES = frozenset({"core", "edge", "outlier"})


class Role(StrEnum):
    """The inferred purpose of a column. A member's value is its display text.

    `NUMBER`, `CATEGORY` and `VECTOR` columns are clustered on by default.
    """

    NUMBER = "number"
    CATEGORY = "category"
    VECTOR = "vector"
    LABEL = "label"
    ID = "ID"
    DATE = "date"
    METADATA = "metadata"
    MIXED = "mixed"
    CONSTANT = "constant"
    TEXT = "text"
    EMPTY = "empty"


@dataclass(frozen=True)
class _Rule:
    score: int
    role: Role
    reason: str
    applies: Callable[[RoleEvidence], object]


def _is_cluster_output(column: RoleEvidence) -> bool:
    if column.has_name(_REGION_NAME):
        return set(sample_values(as_text(column.values))) <= _REGION_VALUES
    return column.has_name(_OUTPUT_NAME) and column.context.has_cluster_output


def _has_id_name(column: RoleEvidence) -> bool:
    if column.is_text:
        return column.has_name(_ID_NAME) or (column.has_name(_PHONE_NAME) and column.n_distinct > MAX_CATEGORIES)
    if not len(column.integers):
        return False
    is_long = column.is_within(10 ** (_MIN_CODE_DIGITS - 1), float("inf"))
    return (
        column.has_name(_ID_NAME)
        or (column.has_name(_ID_NAME_IF_UNIQUE) and column.is_unique)
        or (column.has_name(_ID_NAME_IF_LONG) and is_long and (column.is_unique or column.digit_count > 0))
        or (column.has_name(_PHONE_NAME) and column.integers.max() >= 10 ** (_MIN_PHONE_DIGITS - 1))
    )


def _is_named_date(column: RoleEvidence) -> bool:
    if not column.has_name(_PERIOD_NAME):
        return False
    is_date_name = column.has_name(_DATE_NAME)
    return (
        column.has_years()
        or column.has_packed_dates(6)
        or (column.has_name(_YEAR_NAME) and column.is_within(*_NAMED_YEAR_RANGE))
        or (is_date_name and column.is_within(*_SPREADSHEET_SERIAL_DAY_RANGE))
        or (
            (is_date_name or column.has_name(_TIME_NAME))
            and any(column.is_within(*bounds) for bounds in _UNIX_TIME_RANGES)
        )
    )


def _is_unnamed_index(column: RoleEvidence) -> bool:
    return column.is_first and not column.heading.strip() and len(column.integers) > 0 and column.is_unique


def _is_random_id(column: RoleEvidence) -> bool:
    min_digit_count = _MIN_NAMED_RANDOM_ID_DIGITS if column.context.has_header else _MIN_RANDOM_ID_DIGITS
    return column.is_first and column.digit_count >= min_digit_count and column.is_unique and column.is_uniform_code()


_RULES = (
    _Rule(100, Role.EMPTY, "It holds no values.", lambda column: column.n_distinct == 0),
    _Rule(95, Role.METADATA, "It is the output of an earlier clustering.", _is_cluster_output),
    _Rule(90, Role.LABEL, "Its name says that it holds the answer.", lambda column: column.has_name(_LABEL_NAME)),
    _Rule(85, Role.DATE, "It holds dates or times.", RoleEvidence.has_date_text),
    _Rule(80, Role.CONSTANT, "Every row has the same value.", RoleEvidence.has_one_value),
    _Rule(75, Role.ID, "Its name says that its values identify something.", _has_id_name),
    _Rule(70, Role.ID, "Its numbers have leading zeros, as codes do.", RoleEvidence.has_leading_zeros),
    _Rule(
        65,
        Role.METADATA,
        "A survey tool added it; it is not an answer.",
        lambda column: column.context.is_survey_export and column.has_name(SURVEY_FIELD_NAME),
    ),
    _Rule(60, Role.DATE, "Its name and its values are those of dates.", _is_named_date),
    _Rule(55, Role.DATE, "Its numbers are dates of the form YYYYMMDD.", lambda column: column.has_packed_dates(8)),
    _Rule(50, Role.ID, "It numbers the rows.", lambda column: column.is_row_counter() or _is_unnamed_index(column)),
    _Rule(45, Role.ID, "Its numbers are distinct, of one length and evenly spread, as IDs are.", _is_random_id),
    _Rule(40, Role.NUMBER, "It holds numbers.", lambda column: not column.is_text),
    _Rule(
        30, Role.ID, "It names the rows.", lambda column: column.is_unique and column.n_distinct >= _MIN_TEXT_ID_ROWS
    ),
    _Rule(
        20,
        Role.CATEGORY,
        "It holds text, with few different values.",
        lambda column: column.n_distinct <= MAX_CATEGORIES,
    ),
    _Rule(0, Role.TEXT, f"It holds text, with more than {MAX_CATEGORIES} different values.", lambda column: True),
)
"""In descending order of score."""


def select_role(column: RoleEvidence) -> tuple[Role, str]:
    """Return the role that the highest-scoring applicable rule gives to `column`, and the rule's reason."""
    rule = next(rule for rule in _RULES if rule.applies(column))
    return rule.role, rule.reason
