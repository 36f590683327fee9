"""Detection of numbers that stand for a missing value, such as -99 and 9999."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from twk.kernels.arrays import Floats
from twk.tables.preprocessing.features import format_code
from twk.tables.preprocessing.scaling import drop_outliers
from twk.tables.schema.number_parsing import parse_numbers

_CONVENTIONAL_CODE = re.compile(r"-?(?:9+(?:\.9+)?|9+[678]|8{2,}|7{2,})")
_ROUND_NEGATIVE_CODE = re.compile(r"-[1-9]0*")
_MAX_CODES_PER_END = 3
_MIN_REPEAT_COUNT = 2
_MIN_MEASURED_DISTINCT_COUNT = 12
_MIN_SCORE = 3


@dataclass(frozen=True)
class _Candidate:
    """A repeated value at one end of a column, and the sorted values that are not candidates."""

    code: float
    others: Floats

    @property
    def relative_gap(self) -> float:
        """The distance to the other values, in widths of their range."""
        inliers = drop_outliers(self.others)
        gap = max(inliers[0] - self.code, self.code - inliers[-1])
        return float(gap / (inliers[-1] - inliers[0]))


_EVIDENCE: tuple[tuple[int, Callable[[_Candidate], bool]], ...] = (
    # The spelling is conventional, or at least that of a round negative number.
    (1, lambda candidate: True),
    (1, lambda candidate: abs(candidate.code) > 10 and bool(_CONVENTIONAL_CODE.fullmatch(format_code(candidate.code)))),
    # It is far from the other values.
    (2, lambda candidate: candidate.relative_gap >= 1),
    # It is the only negative value, and not merely the lowest step of a short scale.
    (1, lambda candidate: candidate.code < 0 <= candidate.others[0]),
    (1, lambda candidate: candidate.code < 0 <= candidate.others[0] and _is_measured(candidate.others)),
    # The other values also end in 9, as prices do.
    (-2, lambda candidate: all(format_code(value).endswith("9") for value in candidate.others[[0, -1]].tolist())
     and not _is_measured(candidate.others)),
)  # fmt: skip
"""Points for and against a candidate. It is a code if they total `_MIN_SCORE`."""


def detect_missing_codes(sorted_values: Floats) -> tuple[float, ...]:
    """Find the missing-value codes of a column. Zero is never one, nor is a value that occurs once.

    Parameters
    ----------
    sorted_values : ndarray of shape (n_values,)
        The column's values, without NaN.

    Returns
    -------
    tuple of float
        In ascending order.
    """
    codes = []
    others = sorted_values
    for end in (0, -1):
        for _ in range(_MAX_CODES_PER_END):
            if len(others) <= _MIN_REPEAT_COUNT or not _is_candidate(others, end):
                break
            codes.append(float(others[end]))
            others = others[others != others[end]]
    if not codes or not len(others) or others[0] == others[-1]:
        return ()
    return tuple(code for code in sorted(codes) if _score_candidate(_Candidate(code, others)) >= _MIN_SCORE)


def parse_missing_codes(texts: Sequence[str]) -> list[float]:
    """Parse codes that a user typed, omitting those that are not finite numbers."""
    numbers = parse_numbers(pa.chunked_array([texts], pa.string()))
    return numbers[~np.isnan(numbers)].tolist()


def _is_candidate(sorted_values: Floats, end: int) -> bool:
    if sorted_values[end] != sorted_values[_MIN_REPEAT_COUNT - 1 if end == 0 else -_MIN_REPEAT_COUNT]:
        return False
    text = format_code(sorted_values[end])
    return bool(_CONVENTIONAL_CODE.fullmatch(text) or _ROUND_NEGATIVE_CODE.fullmatch(text))


def _score_candidate(candidate: _Candidate) -> int:
    return sum(points for points, applies in _EVIDENCE if applies(candidate))


def _is_measured(sorted_values: Floats) -> bool:
    return int(np.count_nonzero(np.diff(sorted_values))) + 1 >= _MIN_MEASURED_DISTINCT_COUNT
