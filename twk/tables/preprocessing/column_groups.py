"""Detection of numeric columns that belong together: blocks in one unit, and latitude and longitude."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from twk.kernels.arrays import Floats
from twk.tables.preprocessing.features import MAX_LATITUDE, MAX_LONGITUDE
from twk.tables.preprocessing.scaling import drop_outliers
from twk.tables.schema.role_evidence import normalize_name

LARGE_BLOCK_SIZE = 16
"""A block of this many columns may contain columns of a much smaller range, as the border of an image does."""

_MAX_RANGE_RATIO = 3
_MAX_COORDINATE_RANGE_RATIO = 10
_MIN_TYPICAL_FRACTION = 0.5
_MIN_VALID_DEGREE_FRACTION = 0.9
_AXIS_WORD = re.compile(r"\b(?:[xyz]|easting|northing)\b")
_LATITUDE_WORD = re.compile(r"\b(?:lat|latitude|纬度)\b")
_LONGITUDE_WORD = re.compile(r"\b(?:lon|lng|long|longitude|经度)\b")


def find_shared_blocks(sorted_values: Mapping[str, Floats]) -> list[list[str]]:
    """Find the groups of columns whose names differ only in a number or an axis, and whose ranges are alike.

    Parameters
    ----------
    sorted_values : mapping of str to ndarray
        The values of each candidate column, without NaN.

    Returns
    -------
    list of list of str
        The column names of each block.
    """
    numbered_groups = defaultdict(list)
    axis_groups = defaultdict(list)
    for name in sorted_values:
        words = normalize_name(name)
        if re.search(r"\d", words):
            numbered_groups[re.sub(r"\d+", "0", words)].append(name)
        elif _AXIS_WORD.search(words):
            axis_groups[_AXIS_WORD.sub("x", words)].append(name)
    return [
        names
        for groups, max_ratio in ((numbered_groups, _MAX_RANGE_RATIO), (axis_groups, _MAX_COORDINATE_RANGE_RATIO))
        for names in groups.values()
        if len(names) > 1 and _has_similar_ranges([sorted_values[name] for name in names], max_ratio)
    ]


def find_coordinate_pairs(sorted_values: Mapping[str, Floats]) -> list[tuple[str, str]]:
    """Find the pairs of a latitude and a longitude in degrees, such as ``pickup_lat`` and ``pickup_lng``.

    Parameters
    ----------
    sorted_values : mapping of str to ndarray
        The values of each candidate column, without NaN.

    Returns
    -------
    list of (str, str)
        The names of each latitude and its longitude.
    """

    def index_by_stem(word: re.Pattern[str], limit: float) -> dict[str, str]:
        return {
            word.sub("", normalize_name(name)): name
            for name, values in sorted_values.items()
            if word.search(normalize_name(name)) and np.mean(np.abs(values) <= limit) >= _MIN_VALID_DEGREE_FRACTION
        }

    latitudes = index_by_stem(_LATITUDE_WORD, MAX_LATITUDE)
    longitudes = index_by_stem(_LONGITUDE_WORD, MAX_LONGITUDE)
    return [(name, longitudes[stem]) for stem, name in latitudes.items() if longitudes.get(stem, name) != name]


def _has_similar_ranges(columns: list[Floats], max_ratio: float) -> bool:
    ranges = np.array([inliers[-1] - inliers[0] for inliers in map(drop_outliers, columns)])
    is_typical = ranges >= ranges.max() / max_ratio
    return bool(is_typical.mean() >= _MIN_TYPICAL_FRACTION if len(columns) >= LARGE_BLOCK_SIZE else is_typical.all())
