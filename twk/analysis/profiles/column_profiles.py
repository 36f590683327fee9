"""Statistics of each column by cluster, in the column's original units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twk.analysis.evaluation.scores import build_contingency_table
from twk.analysis.profiles.column_values import ColumnValues, NumericValues
from twk.kernels.arrays import Floats, Ints
from twk.steps.regions import REGION_NAMES
from twk.tables.prefetch import map_table_parts
from twk.tables.schema.column_roles import is_constant

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
MAX_CATEGORIES = 8
"""Less frequent categories are merged into `OTHER_CATEGORY`, unless one is a cluster's most enriched category."""
OTHER_CATEGORY = "(all others)"


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """How one column differs between clusters.

    Attributes
    ----------
    name : str
    is_feature : bool
        Whether the column was used for clustering.
    separation : float
        The between-cluster fraction of the column's variance, from 0 to 1. Numbers are replaced by their ranks, so
        that neither skew nor extreme values affect this or `effect_sizes`.
    effect_sizes : ndarray of shape (n_clusters,)
        Each cluster's signed difference from all rows, in standard deviations.
    """

    name: str
    is_feature: bool
    separation: float
    effect_sizes: Floats


@dataclass(frozen=True, eq=False)
class NumericProfile(ColumnProfile):
    """The profile of a numeric column. The last entry of each array describes all clustered rows.

    Attributes
    ----------
    means : ndarray of shape (n_clusters + 1,)
    quantiles : ndarray of shape (n_clusters + 1, len(QUANTILES))
        NaN for a cluster without values.
    mean_deviations, median_deviations : ndarray of shape (n_clusters + 1,)
        The rank of each mean or median minus that of all rows' mean or median, in the units of `effect_sizes`.
    """

    means: Floats
    quantiles: Floats
    mean_deviations: Floats
    median_deviations: Floats

    @property
    def medians(self) -> Floats:
        """The median of each cluster, then of all rows."""
        return self.quantiles[:, QUANTILES.index(0.5)]


@dataclass(frozen=True, eq=False)
class CategoricalProfile(ColumnProfile):
    """The profile of a categorical column.

    Attributes
    ----------
    categories : tuple of str
        In descending order of frequency.
    fractions : ndarray of shape (n_clusters + 1, n_categories)
        The last row describes all clustered rows.
    enriched_indices : ndarray of shape (n_clusters,)
        The index of each cluster's most over-represented category.
    """

    categories: tuple[str, ...]
    fractions: Floats
    enriched_indices: Ints


def count_regions(labels: Ints, regions: Ints, n_clusters: int) -> Ints:
    """Count the rows by cluster and region, as an array of shape (n_clusters, n_regions)."""
    n_regions = len(REGION_NAMES)
    return np.bincount(labels * n_regions + regions, minlength=n_clusters * n_regions).reshape(n_clusters, n_regions)


def profile_columns(columns: Sequence[ColumnValues], labels: Ints, n_clusters: int) -> list[ColumnProfile]:
    """Profile each column by cluster.

    Parameters
    ----------
    columns : sequence of ColumnValues
    labels : ndarray of shape (n_samples,)
    n_clusters : int

    Returns
    -------
    list of ColumnProfile
        In descending order of `separation`.
    """
    # For integers of up to 16 bits, NumPy's stable sort is a linear-time radix sort.
    grouped_rows = np.argsort(labels.astype(np.min_scalar_type(n_clusters)), kind="stable")
    split_indices = np.cumsum(np.bincount(labels, minlength=n_clusters))[:-1]

    def profile_column(column: ColumnValues) -> ColumnProfile:
        if isinstance(column, NumericValues):
            groups = np.split(column.numbers[grouped_rows], split_indices)
            return build_numeric_profile(column.name, column.is_feature, groups)
        counts = build_contingency_table(labels, column.codes)
        counts = np.pad(counts, ((0, n_clusters - len(counts)), (0, 0)))
        return build_categorical_profile(column.name, column.is_feature, counts, column.categories)

    return sorted(map_table_parts(profile_column, columns, len(labels)), key=lambda profile: -profile.separation)


def build_numeric_profile(name: str, is_feature: bool, groups: list[Floats]) -> NumericProfile:
    """Profile a numeric column.

    Parameters
    ----------
    name : str
    is_feature : bool
    groups : list of ndarray
        The values of each cluster. NaN marks a missing value.

    Returns
    -------
    NumericProfile
    """
    groups = [_drop_trailing_nans(np.sort(group)) for group in groups]
    grouped_values = np.concatenate(groups)
    order = grouped_values.argsort(kind="stable")  # A stable sort only has to merge the sorted groups.
    all_values = grouped_values[order]
    sizes = np.array([len(group) for group in groups])
    quantiles = _interpolate_quantiles([*groups, all_values])
    means = np.array([values.sum() / len(values) if len(values) else np.nan for values in (*groups, all_values)])

    if not len(all_values) or is_constant(all_values[0], all_values[-1]):
        zeros = np.zeros(len(groups) + 1)
        return NumericProfile(name, is_feature, 0.0, zeros[:-1], means, quantiles, zeros, zeros)

    ranks = _rank_sorted_values(all_values)
    rank_std = np.sqrt(ranks @ ranks / len(ranks))
    rank_sums = np.bincount(np.arange(len(groups)).repeat(sizes)[order], ranks, len(groups))
    effect_sizes = rank_sums / np.maximum(sizes, 1) / rank_std
    separation = float(sizes @ effect_sizes**2 / len(ranks))

    averages = np.array([means, quantiles[:, QUANTILES.index(0.5)]])
    average_ranks = _compute_centered_ranks(all_values, averages)
    deviations = np.where(np.isnan(averages), 0, average_ranks - average_ranks[:, -1:]) / rank_std
    return NumericProfile(name, is_feature, separation, effect_sizes, means, quantiles, *deviations)


def build_categorical_profile(
    name: str, is_feature: bool, counts: Floats, categories: tuple[str, ...]
) -> CategoricalProfile:
    """Profile a categorical column.

    Parameters
    ----------
    name : str
    is_feature : bool
    counts : ndarray of shape (n_clusters, n_categories)
    categories : tuple of str
        The name of each column of `counts`.

    Returns
    -------
    CategoricalProfile
    """
    counts = np.vstack([counts, counts.sum(axis=0)])
    sizes = counts.sum(axis=1)
    fractions = counts / np.maximum(sizes, 1)[:, None]
    cluster_fractions = fractions[:-1]
    overall_fractions = fractions[-1]
    # Goodman and Kruskal's tau: the between-cluster fraction of the variance of the one-hot indicators.
    between_variance = sizes[:-1] @ ((cluster_fractions - overall_fractions) ** 2).sum(axis=1) / max(sizes[-1], 1)
    separation = between_variance / ((1 - overall_fractions @ overall_fractions) or 1)
    # Cohen's h, so that a category that is rare in every cluster has a small effect size.
    cohens_h = 2 * (np.arcsin(np.sqrt(cluster_fractions)) - np.arcsin(np.sqrt(overall_fractions)))
    enriched_codes = cohens_h.argmax(axis=1)

    sorted_codes = np.argsort(-counts[-1], kind="stable")[: np.count_nonzero(counts[-1]) or 1]
    shown_codes = sorted_codes[(np.arange(len(sorted_codes)) < MAX_CATEGORIES) | np.isin(sorted_codes, enriched_codes)]
    shown_categories = [categories[code] for code in shown_codes]
    shown_fractions = fractions[:, shown_codes]
    if len(shown_codes) < len(sorted_codes):
        other_fractions = fractions[:, np.setdiff1d(sorted_codes, shown_codes)].sum(axis=1)
        shown_categories.append(OTHER_CATEGORY)
        shown_fractions = np.column_stack([shown_fractions, other_fractions])
    return CategoricalProfile(
        name=name,
        is_feature=is_feature,
        separation=float(separation),
        effect_sizes=cohens_h.max(axis=1).clip(0),
        categories=tuple(shown_categories),
        fractions=shown_fractions,
        enriched_indices=(enriched_codes[:, None] == shown_codes).argmax(axis=1),
    )


def _compute_centered_ranks(sorted_values: Floats, values: Floats) -> Floats:
    """Compute the rank of `values` among `sorted_values`, minus the mean rank. Ties share their mean rank."""
    rank_sums = sorted_values.searchsorted(values, "left") + sorted_values.searchsorted(values, "right")
    return (rank_sums - len(sorted_values)) / 2


def _rank_sorted_values(sorted_values: Floats) -> Floats:
    """Compute ``_compute_centered_ranks(sorted_values, sorted_values)`` in linear time."""
    boundaries = np.concatenate([[True], sorted_values[1:] != sorted_values[:-1], [True]]).nonzero()[0]
    starts, stops = boundaries[:-1], boundaries[1:]
    return ((starts + stops - len(sorted_values)) / 2).repeat(stops - starts)


def _drop_trailing_nans(sorted_values: Floats) -> Floats:
    return sorted_values[: sorted_values.searchsorted(np.nan)]


def _interpolate_quantiles(sorted_groups: list[Floats]) -> Floats:
    """Read `QUANTILES` of each group in constant time; `np.quantile` would copy and partition the sorted values."""
    ranks, fractions = np.divmod(np.multiply.outer([len(group) - 1 for group in sorted_groups], QUANTILES), 1)
    indices = np.array([ranks, ranks + (fractions > 0)], int)
    bounds = np.full(indices.shape, np.nan)
    for index, group in enumerate(sorted_groups):
        if len(group):
            bounds[:, index] = group[indices[:, index]]
    low, high = bounds
    return low + fractions * (high - low)
