"""A profile of some rows against the rest."""

import numpy as np
import pandas as pd

from twk.analysis.profiles.column_profiles import CategoricalProfile, ColumnProfile, NumericProfile, profile_columns
from twk.analysis.profiles.column_values import read_prepared_columns
from twk.analysis.profiles.descriptions import format_numbers
from twk.formatting import format_percent
from twk.kernels.arrays import Ints
from twk.tables import PreparedData

_MAX_LISTED_COLUMNS = 50


def profile_selection(prepared: PreparedData, row_indices: Ints) -> pd.DataFrame:
    """Compare the rows `row_indices` of ``prepared.X`` with all other rows.

    Parameters
    ----------
    prepared : PreparedData
    row_indices : ndarray of int

    Returns
    -------
    DataFrame
        The text of each column's median, or of a category's share, for "Selected" and "The rest". The column that
        differs most is first. Empty if either side has no rows.
    """
    labels = np.ones(len(prepared.X), np.int8)
    labels[row_indices] = 0
    profiles = profile_columns(read_prepared_columns(prepared), labels, 2) if labels.any() and not labels.all() else []
    records = [_format_profile(profile) for profile in profiles[:_MAX_LISTED_COLUMNS]]
    return pd.DataFrame(records, columns=["Column", "Selected", "The rest"])


def _format_profile(profile: ColumnProfile) -> tuple[str, ...]:
    if isinstance(profile, CategoricalProfile):
        index = profile.enriched_indices[0]
        return f"{profile.name} = {profile.categories[index]}", *map(format_percent, profile.fractions[:2, index])
    assert isinstance(profile, NumericProfile)
    if profile.medians[0] == profile.medians[1]:
        return f"{profile.name} (mean)", *format_numbers(profile.means[:2].tolist())
    return profile.name, *format_numbers(profile.medians[:2].tolist())
