"""Select a cluster's most typical rows, most borderline rows and farthest outliers."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from twk.kernels.arrays import Floats, Ints
from twk.stages.lloyd import nearest
from twk.stages.rows.stratified_sampling import sample_stratified_indices
from twk.steps.regions import OUTLIER

_LANDMARK_COUNT = 400
_MIN_NEAREST_CENTER_FRACTION = 0.9
"""Centers represent the clusters if this fraction of every cluster is nearest to its own center."""
_DENSITY_NEIGHBOR_COUNT = 5


@dataclass(frozen=True, eq=False)
class RepresentativeRows:
    """Representative rows of one cluster.

    Attributes
    ----------
    typical, borderline, outliers : ndarray of int
        Row indices into X, the most representative first.
    second_clusters : ndarray of int
        The nearest other cluster of each borderline row.
    uses_centers : bool
        False for non-convex clusters, such as rings, where distances are measured to sampled landmark rows.
    """

    typical: Ints
    borderline: Ints
    second_clusters: Ints
    outliers: Ints
    uses_centers: bool


def select_representative_rows(
    X: Floats, labels: Ints, regions: Ints, centers: Floats, cluster: int, row_count: int = 5
) -> RepresentativeRows:
    """Select the representative rows of one cluster.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
    labels, regions : ndarray of shape (n_samples,)
    centers : ndarray of shape (n_clusters, n_features)
    cluster : int
    row_count : int, default=5
        The maximum number of rows of each kind.

    Returns
    -------
    RepresentativeRows
    """
    sample_indices = sample_stratified_indices(labels, _LANDMARK_COUNT)
    sample_indices = sample_indices[regions[sample_indices] != OUTLIER]
    landmarks = X[sample_indices]
    landmark_labels = labels[sample_indices]
    uses_centers = _are_centers_representative(landmarks, landmark_labels, centers) or cluster not in landmark_labels
    if uses_centers:
        landmarks = centers
        landmark_labels = np.arange(len(centers))
    is_own_landmark = landmark_labels == cluster

    members = np.flatnonzero(labels == cluster)
    points = X[members]
    member_regions = regions[members]
    own_distances = nearest(points, landmarks[is_own_landmark])[1]
    outliers = _select_smallest(-own_distances, np.flatnonzero(member_regions == OUTLIER), row_count)

    # The core rows, or the innermost non-empty region.
    candidates = np.flatnonzero(member_regions == member_regions.min(initial=OUTLIER))
    if uses_centers:
        typical = _select_smallest(own_distances, candidates, row_count)
    else:
        candidates = candidates[sample_stratified_indices(member_regions[candidates], _LANDMARK_COUNT)]
        typical = _select_densest(points, candidates, row_count)

    if is_own_landmark.all():
        return RepresentativeRows(members[typical], members[:0], members[:0], members[outliers], uses_centers)
    other_indices, other_distances = nearest(points, landmarks[~is_own_landmark])
    distance_sums = other_distances + own_distances
    margins = np.divide(
        other_distances - own_distances, distance_sums, out=np.zeros(len(points)), where=distance_sums > 0
    )
    # A distant outlier is almost equidistant from all clusters without being near a boundary.
    candidates = np.setdiff1d(np.flatnonzero(member_regions != OUTLIER), typical, assume_unique=True)
    borderline = _select_smallest(margins, candidates, row_count)
    second_clusters = landmark_labels[~is_own_landmark][other_indices[borderline]]
    return RepresentativeRows(members[typical], members[borderline], second_clusters, members[outliers], uses_centers)


def _are_centers_representative(points: Floats, labels: Ints, centers: Floats) -> bool:
    mismatch_counts = np.bincount(labels, nearest(points, centers)[0] != labels)
    return bool((mismatch_counts <= (1 - _MIN_NEAREST_CENTER_FRACTION) * np.bincount(labels)).all())


def _select_densest(points: Floats, candidates: Ints, count: int) -> Ints:
    sorted_distances = np.sort(cdist(points[candidates], points[candidates]))
    neighbor_distance_sums = sorted_distances[:, : _DENSITY_NEIGHBOR_COUNT + 1].sum(axis=1)
    return candidates[np.argsort(neighbor_distance_sums, kind="stable")[:count]]


def _select_smallest(values: Floats, candidates: Ints, count: int) -> Ints:
    if len(candidates) > count:
        candidates = candidates[values[candidates] <= np.partition(values[candidates], count)[count]]
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]
