"""Recognition of text categories that are the steps of a scale."""

import re
from collections.abc import Sequence

from twk.tables.schema.values import normalize_category

_MIN_LEVEL_COUNT = 3
"""Two categories have the same distances in any order."""

_POLES = (
    ("disagree", "agree"),
    ("dissatisfied|unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("unhappy", "happy"),
    ("difficult|hard", "easy"),
    ("negative", "positive"),
    ("oppose", "support|favou?r"),
    ("uncomfortable", "comfortable"),
    ("unfavou?rable", "favou?rable"),
    ("ineffective", "effective"),
    ("low", "high"),
    ("bad|poor", "good"),
    ("worse", "better"),
    ("small", "large|big"),
)
_STRONG_MODIFIERS = ("(?:extremely|completely|totally)", "(?:strongly|very|highly|much)")
_WEAK_MODIFIERS = ("(?:moderately|mostly|fairly|quite)", "(?:somewhat|slightly|tend to|a little)")
_MIDPOINT = "neutral|neither.*|undecided|medium|med|mid|middle|moderate|average|normal|fair|ok|okay|(?:about the )?same"


def _build_bipolar_scale(negative: str, positive: str) -> tuple[str, ...]:
    prefixes = (*(f"{word} " for word in _STRONG_MODIFIERS), "", *(f"{word} " for word in _WEAK_MODIFIERS))
    negative_steps = (f"{prefix}(?:{negative})" for prefix in prefixes)
    positive_steps = (f"{prefix}(?:{positive})" for prefix in reversed(prefixes))
    return ("none", *negative_steps, _MIDPOINT, *positive_steps)


_SCALES = (
    *(_build_bipolar_scale(negative, positive) for negative, positive in _POLES),
    ("never", "almost never|very rarely", "rarely|seldom", "occasionally", "sometimes", "about half the time",
     "often|frequently", "very often|very frequently", "usually|most of the time", "almost always", "always"),
    ("never", "yearly|annually", "quarterly", "monthly", "fortnightly", "weekly", "daily", "hourly"),
    (r"not at all(?: \w+)?|not \w+ at all", r"not(?: very| so)? \w+", r"(?:slightly|a little)(?: \w+)?",
     r"somewhat(?: \w+)?", r"(?:moderately|fairly)(?: \w+)?", r"quite(?: a bit| \w+)?|important",
     r"very(?: \w+)?|a lot", r"(?:extremely|completely)(?: \w+)?|a great deal"),
    ("terrible|awful", "very poor|very bad", "poor|bad", "below average", "fair", "average|ok|okay|neutral",
     "above average", "good", "very good", "great", "excellent", "outstanding"),
    ("definitely not", "probably not", "maybe|possibly|might or might not", "probably(?: yes)?", "definitely(?: yes)?"),
    ("none|absent|normal", "minimal|slight", "mild|low|minor", "moderate|medium", "severe|high|major",
     "very severe|profound|critical|extreme"),
    ("xxs", "xs", "s", "m", "l", "xl", "xxl"),
    ("basic|beginner|novice", "intermediate", "advanced", "expert"),
    ("bronze", "silver", "gold", "platinum", "diamond"),
    ("first", "second", "third", "fourth", "fifth"),
    ("none", "primary(?: school)?", "secondary(?: school)?|high school", "some college", "associate.*",
     "bachelor.*|college|university|tertiary", "master.*", "phd|doctora.*"),
    ("非常不(?:同意|满意)", "不(?:同意|满意)", "一般|中立", "(?:比较)?(?:同意|满意)", "非常(?:同意|满意)"),
    ("低", "中", "高"),
)  # fmt: skip
"""Each scale has one pattern for each step, from low to high."""

_NON_ANSWER = re.compile(
    r"(?:i )?(?:don['’]?t|do not) know|not sure|unsure|no opinion|no answer|not applicable|na|unknown|refused"
    r"|prefer not to (?:say|answer)"
)
_NUMBER = r"[$€£]?(\d[\d,]*(?:\.\d+)?)(k\b)?"
_NUMBERED_STEP = re.compile(
    rf"(?:(?P<below><=?|≤|under|below|less than|up to)|(?P<above>>=?|≥|over|above|more than))? ?{_NUMBER}(?:\W.*)?"
)
"""A range, a bound or a numbered answer, such as "18-24", "under 18", "65+" or "1 - poor"."""


def order_answers(categories: Sequence[str]) -> tuple[str, ...]:
    """Sort categories that are the steps of a known scale, or numbered ranges.

    Parameters
    ----------
    categories : sequence of str
        The distinct values of a column.

    Returns
    -------
    tuple of str
        The answers from low to high, without non-answers such as "Don't know". Empty if they have no known order.
    """
    keys = {category: " ".join(normalize_category(category).replace("_", " ").split()) for category in categories}
    keys = {category: key for category, key in keys.items() if not _NON_ANSWER.fullmatch(key)}
    if len(keys) < _MIN_LEVEL_COUNT:
        return ()
    for scale in (None, *_SCALES):
        ranks = {}
        for category, key in keys.items():
            rank = _rank_numbered_step(key) if scale is None else _rank_scale_step(key, scale)
            if rank is None or rank in ranks:
                break
            ranks[rank] = category
        else:
            return tuple(ranks[rank] for rank in sorted(ranks))
    return ()


def _rank_scale_step(key: str, scale: tuple[str, ...]) -> tuple[float, int] | None:
    return next(((index, 0) for index, pattern in enumerate(scale) if re.fullmatch(pattern, key)), None)


def _rank_numbered_step(key: str) -> tuple[float, int] | None:
    match = _NUMBERED_STEP.fullmatch(key)
    if match is None:
        return None
    number = float(match[3].replace(",", "")) * (1000 if match[4] else 1)
    return number, bool(match["above"]) - bool(match["below"])
