"""Which columns put a row in its cluster.

The squared distance is a sum over features. So is the margin by which a row is nearer to its own cluster than to its
second cluster, and each column's term is its contribution. For an outlier, the distance itself is decomposed.
"""

from typing import NamedTuple

import numpy as np

from twk.analysis.projection.view import sample_row_indices
from twk.analysis.rows.map_rows import MapRows
from twk.kernels.arrays import Floats, Ints
from twk.stages.lloyd import nearest
from twk.stages.rows.stratified_sampling import sample_stratified_indices
from twk.steps.regions import CORE, OUTLIER

MAX_COLUMNS = 4
_MIN_FRACTION = 0.03
_MIN_CENTER_AGREEMENT = 0.95
"""Centers represent the clusters if at least this fraction of the core rows is nearest to its own."""


class Attribution(NamedTuple):
    """The columns that contribute most for one row.

    Attributes
    ----------
    cluster : int
    compared_cluster : int or None
        The second cluster, or None if the row's distance from `cluster` is decomposed.
    fractions : dict of str to float
        By column, in descending order, its fraction of the positive contributions.
    """

    cluster: int
    compared_cluster: int | None
    fractions: dict[str, float]


def compute_attributions(rows: MapRows, indices: Ints) -> list[Attribution]:
    """Compute the `Attribution` of each of the rows `indices`. This requires ``rows.model``."""
    points = rows.prepared.X[indices].astype(np.float64)
    clusters, regions, _, second_clusters, _ = rows.assign_rows(indices)
    is_compared = (regions != OUTLIER) & (second_clusters >= 0)
    compared_clusters = np.where(is_compared, second_clusters, clusters)
    own_terms, compared_terms = np.square(
        points - _find_prototypes(rows, points, np.array([clusters, compared_clusters]))
    )
    terms = np.where(is_compared[:, None], compared_terms - own_terms, own_terms)

    column_names, feature_columns = _group_features(rows)
    contributions = np.zeros((len(column_names), len(points)))
    np.add.at(contributions, feature_columns, terms.T)
    contributions = np.maximum(contributions.T, 0)
    totals = contributions.sum(axis=1, keepdims=True)
    fractions = contributions / np.where(totals > 0, totals, 1)
    return [
        Attribution(
            int(clusters[index]),
            int(second_clusters[index]) if is_compared[index] else None,
            {
                column_names[column]: float(row[column])
                for column in order
                if row[column] >= _MIN_FRACTION * row.max() > 0
            },
        )
        for index, (row, order) in enumerate(zip(fractions, np.argsort(-fractions)[:, :MAX_COLUMNS], strict=True))
    ]


def _group_features(rows: MapRows) -> tuple[list[str], Ints]:
    """Return the source columns, and the index among them of each feature."""
    sources = [output.column for output in rows.prepared.preprocessor.outputs]
    index_by_name = {name: index for index, name in enumerate(dict.fromkeys(sources))}
    return list(index_by_name), np.array([index_by_name[name] for name in sources])


def _find_prototypes(rows: MapRows, points: Floats, clusters: Ints) -> Floats:
    """Return the point that represents cluster ``clusters[i, j]`` as seen from ``points[j]``.

    It is the center, unless the clusters are not convex, like concentric rings. Then it is the nearest sampled row of
    the cluster that is not an outlier.
    """
    X = rows.prepared.X
    prototypes = rows.centers[clusters]
    candidates = sample_row_indices(X)
    core_rows = candidates[rows.regions[candidates] == CORE]
    numbers = np.flatnonzero(np.isfinite(rows.centers).all(axis=1))
    if not len(core_rows):
        return prototypes
    nearest_clusters = numbers[nearest(X[core_rows], rows.centers[numbers])[0]]
    if np.mean(nearest_clusters == rows.labels[core_rows]) >= _MIN_CENTER_AGREEMENT:
        return prototypes
    sample = sample_stratified_indices(rows.labels, len(candidates))
    sample = sample[rows.regions[sample] != OUTLIER]
    for cluster in np.intersect1d(clusters, rows.labels[sample]):
        members = X[sample[rows.labels[sample] == cluster]]
        is_requested = clusters == cluster
        prototypes[is_requested] = members[nearest(points[np.nonzero(is_requested)[1]], members)[0]]
    return prototypes
