"""Nearest-center assignment, and Lloyd's algorithm on weighted points."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints
from twk.kernels.distances import check_point_shape
from twk.stages.point_assignment import PointAssignment

MAX_ITERATIONS = 300


@dataclass(frozen=True, eq=False)
class LloydIteration:
    """One assignment step, and the update that follows it.

    Attributes
    ----------
    centers : ndarray of shape (n_clusters, n_features)
        The centers that the points were assigned to.
    labels : ndarray of shape (n_points,)
    changed_count : int
        Number of points whose label changed.
    inertia : float
        Weighted sum of squared distances to `centers`.
    updated_centers : ndarray of shape (n_clusters, n_features)
    """

    centers: Floats
    labels: Ints
    changed_count: int
    inertia: float
    updated_centers: Floats


@dataclass(frozen=True, eq=False)
class LloydResult:
    """A complete run of Lloyd's algorithm.

    Attributes
    ----------
    center_history : ndarray of shape (n_iterations, n_clusters, n_features)
        The centers of each assignment step.
    labels : ndarray of shape (n_points,)
    squared_distances : ndarray of shape (n_points,)
        From each point to its final center.
    second_distances : ndarray of shape (n_points,)
        Approximately, from each point to the next nearest center, also squared.
    inertia : float
    """

    center_history: Floats
    labels: Ints
    squared_distances: Floats
    second_distances: Floats
    inertia: float

    @property
    def centers(self) -> Floats:
        """The final centers."""
        return self.center_history[-1]

    def find_changed_clusters(self, other: LloydResult) -> Ints:
        """Return the indices of the clusters that have another center or other points in `other`."""
        is_changed = (self.centers != other.centers).any(axis=1)
        moved_points = np.flatnonzero(self.labels != other.labels)
        is_changed[self.labels[moved_points]] = is_changed[other.labels[moved_points]] = True
        return np.flatnonzero(is_changed)

    def group_points(self) -> tuple[Ints, Ints]:
        """Return `order` and `starts`, such that cluster k has the points `order[starts[k] : starts[k + 1]]`."""
        n_clusters = len(self.centers)
        order = np.argsort(self.labels.astype(np.min_scalar_type(n_clusters)), kind="stable")  # A radix sort.
        return order, np.bincount(self.labels + 1, minlength=n_clusters + 1).cumsum()


def nearest(X: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Find the nearest center of each row. A tie goes to the lowest index.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
    centres : array-like of shape (n_clusters, n_features)

    Returns
    -------
    labels : ndarray of shape (n_samples,)
    squared_distances : ndarray of shape (n_samples,)

    Raises
    ------
    InputError
        If `centres` is empty, or its shape does not match `X`.
    """
    assignment = PointAssignment(X, None, _validate_centers(centres, X))
    assignment.assign_points()
    return assignment.labels, assignment.squared_distances


def iter_lloyd(points: Floats, weights: Floats | None, centers: Floats) -> Iterator[LloydIteration]:
    """Yield iterations of Lloyd's algorithm, up to the first in which no label changes.

    Parameters
    ----------
    points : ndarray of shape (n_points, n_features)
    weights : ndarray of shape (n_points,) or None
        None gives every point the weight 1.
    centers : ndarray of shape (n_clusters, n_features)
        The initial centers.

    Yields
    ------
    LloydIteration
    """
    weights = np.ones(len(points)) if weights is None else np.array(weights, dtype=np.float64)
    assignment = PointAssignment(points, weights, _validate_centers(centers, points))
    while True:
        changed_count = assignment.assign_points()
        centers, updated_centers = assignment.centers.copy(), assignment.compute_means()
        yield LloydIteration(centers, assignment.labels.copy(), changed_count, assignment.inertia, updated_centers)
        if not changed_count:
            return
        assignment.move_centers(updated_centers)


def run_lloyd(points: Floats, weights: Floats, centers: Floats, tolerance: float = 0.0) -> LloydResult:
    """Run Lloyd's algorithm to convergence, or for `MAX_ITERATIONS`.

    Parameters
    ----------
    points : ndarray of shape (n_points, n_features)
    weights : ndarray of shape (n_points,)
    centers : ndarray of shape (n_clusters, n_features)
        The initial centers.
    tolerance : float, default=0.0
        The run stops when at most this fraction of the labels change.

    Returns
    -------
    LloydResult
    """
    return continue_lloyd(PointAssignment(points, weights, _validate_centers(centers, points)), tolerance)


def continue_lloyd(assignment: PointAssignment, tolerance: float) -> LloydResult:
    """Do what `run_lloyd` does, from the current centers of a weighted `assignment`."""
    center_history = [assignment.centers.copy()]
    assignment.assign_points()
    max_changed_count = tolerance * len(assignment.labels)
    while len(center_history) < MAX_ITERATIONS:
        center_history.append(assignment.compute_means())
        assignment.move_centers(center_history[-1])
        if assignment.assign_points() <= max_changed_count:
            break
    distances = assignment.squared_distances.copy(), assignment.second_distances.copy()
    return LloydResult(np.array(center_history), assignment.labels.copy(), *distances, assignment.inertia)


def _validate_centers(centers: Floats, X: Floats) -> Floats:
    centers = np.array(centers, dtype=np.float64, order="C")
    check_point_shape("centers", centers, X)
    if not len(centers):
        raise InputError(f"centers must have at least one row; got shape {centers.shape}.")
    return centers
