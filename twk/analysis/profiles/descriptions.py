"""Text descriptions of clusters, generated from column profiles."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from twk.analysis.profiles.column_profiles import CategoricalProfile, ColumnProfile, NumericProfile
from twk.formatting import format_percent

_MAX_DESCRIBED_COLUMNS = 3
_MIN_EFFECT_SIZE = 0.4
"""A column with a smaller absolute effect size, in standard deviations, is not mentioned."""
_MAX_DECIMALS = 9
_MAX_FIXED_POINT_MAGNITUDE = 1e15


def describe_cluster(profiles: Sequence[ColumnProfile], cluster: int) -> str:
    """Describe a cluster by the columns with the largest effect sizes.

    Parameters
    ----------
    profiles : sequence of ColumnProfile
    cluster : int

    Returns
    -------
    str
        One sentence, such as "High age (61 vs 40).", with the medians of the cluster and of all rows.
    """
    ranked = sorted(profiles, key=lambda profile: -abs(profile.effect_sizes[cluster]))
    phrases = (
        (profile, phrase)
        for profile in ranked
        if abs(profile.effect_sizes[cluster]) >= _MIN_EFFECT_SIZE and (phrase := _describe_column(profile, cluster))
    )
    selected = dict(islice(phrases, _MAX_DESCRIBED_COLUMNS))
    if not selected:
        return "No column's average sets it apart from the whole table."
    text = ", ".join(selected.values())
    # A categorical phrase starts with a column name, whose case is kept.
    if isinstance(next(iter(selected)), NumericProfile):
        text = text[0].upper() + text[1:]
    return f"{text}."


def format_numbers(values: Sequence[float]) -> list[str]:
    """Format numbers with a common precision that distinguishes them.

    Parameters
    ----------
    values : sequence of float

    Returns
    -------
    list of str
        A dash stands for a non-finite value.
    """
    finite_values = np.array(values)[np.isfinite(values)]
    magnitude = np.abs(finite_values).max(initial=0)
    if not magnitude:
        return ["0" if value == 0 else "–" for value in values]
    if (finite_values == np.round(finite_values)).all():
        decimals = 0
    else:
        # At least three significant digits of the largest value, and two of the range.
        magnitude_exponent = int(np.floor(np.log10(magnitude)))
        range_exponent = int(np.floor(np.log10(np.ptp(finite_values) or magnitude)))
        decimals = max(2 - magnitude_exponent, 1 - range_exponent, 0)
    is_fixed_point = decimals <= _MAX_DECIMALS and magnitude < _MAX_FIXED_POINT_MAGNITUDE
    format_spec = f"z,.{decimals}f" if is_fixed_point else ".3g"
    return [format(value, format_spec) if np.isfinite(value) else "–" for value in values]


def _describe_column(profile: ColumnProfile, cluster: int) -> str:
    """Return a phrase, or an empty string if the averages that the profile shows would contradict it."""
    if isinstance(profile, CategoricalProfile):
        index = profile.enriched_indices[cluster]
        cluster_text, overall_text = map(format_percent, profile.fractions[[cluster, -1], index])
        return f"{profile.name} = {profile.categories[index]} ({cluster_text} vs {overall_text})"
    assert isinstance(profile, NumericProfile)
    effect_size = profile.effect_sizes[cluster]
    # A column with many ties can differ in its mean but not in its median.
    uses_median = profile.medians[cluster] != profile.medians[-1]
    averages = profile.medians if uses_median else profile.means
    if not (averages[cluster] - averages[-1]) * effect_size > 0:
        return ""
    cluster_text, overall_text = format_numbers(averages[[cluster, -1]].tolist())
    direction = "high" if effect_size > 0 else "low"
    prefix = "" if uses_median else "mean "
    return f"{direction} {profile.name} ({prefix}{cluster_text} vs {overall_text})"
