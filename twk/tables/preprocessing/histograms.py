"""Small histograms of columns, on the scale on which they are clustered."""

from collections.abc import Mapping, Sequence

import numpy as np

from twk.kernels.arrays import Ints
from twk.tables.preprocessing.decisions import ColumnDecision
from twk.tables.preprocessing.features import mask_missing_codes
from twk.tables.preprocessing.scaling import ColumnScaler, drop_outliers
from twk.tables.preprocessing.skew import select_log_unit
from twk.tables.schema.column_roles import MAX_CATEGORIES, is_constant
from twk.tables.schema.table import Table

MAX_BAR_COUNT = 16
_MAX_ROWS = 4000


def compute_histograms(
    table: Table, names: Sequence[str], decisions: Mapping[str, ColumnDecision]
) -> dict[str, list[float]]:
    """Compute the bars of each column from evenly spaced rows of the table's sample.

    Parameters
    ----------
    table : Table
        The table.
    names : sequence of str
        The columns to summarize.
    decisions : mapping of str to ColumnDecision
        A column's missing codes are omitted, and its logarithm or order of answers is applied.

    Returns
    -------
    dict of str to list of float
        Up to `MAX_BAR_COUNT` heights from 0 to 1. Empty for free text or lists.
    """
    row_indices = np.arange(0, len(table.sample), -(-len(table.sample) // _MAX_ROWS))
    columns = tuple(map(table.get_column, names))
    data = table.sample.select([column.name for column in columns]).take(row_indices)
    sample = Table(table.name, data, columns, data)
    histograms = {}
    for name in names:
        counts = _count_values(sample, name, decisions.get(name, ColumnDecision("linear", "")))
        histograms[name] = (counts / counts.max(initial=1)).tolist()
    return histograms


def _count_values(sample: Table, name: str, decision: ColumnDecision) -> Ints:
    column = sample.get_column(name)
    if column.is_numeric:
        values = np.sort(mask_missing_codes(sample.get_numbers(name), decision.missing_codes))
        return _count_numbers(values[~np.isnan(values)], decision.transform)
    if column.vector_size or column.n_distinct > MAX_CATEGORIES:
        return np.empty(0, int)
    codes, categories = sample.encode_categories(name)
    counts = np.bincount(codes[codes >= 0], minlength=len(categories))
    if decision.levels:
        count_by_category = dict(zip(categories, counts.tolist(), strict=True))
        return np.array([count_by_category.get(level, 0) for level in decision.levels])[:MAX_BAR_COUNT]
    return np.sort(counts)[::-1][:MAX_BAR_COUNT]


def _count_numbers(sorted_values: np.ndarray, transform: str) -> Ints:
    distinct_values, counts = np.unique(sorted_values, return_counts=True)
    if len(distinct_values) <= MAX_BAR_COUNT:
        return counts
    if transform == "log":
        sorted_values = ColumnScaler(log_unit=select_log_unit(sorted_values)).transform(sorted_values)
    inliers = drop_outliers(sorted_values)
    if is_constant(inliers[0], inliers[-1]):
        return np.array([len(inliers)])
    return np.histogram((inliers - inliers[0]) / (inliers[-1] - inliers[0]), MAX_BAR_COUNT)[0]
