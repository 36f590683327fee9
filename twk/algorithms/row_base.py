"""The base class of the algorithms that iterate over rows: initialization, convergence, and steps on a sample."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from twk.algorithms.base import SteppedClusterer
from twk.algorithms.card import Parameter
from twk.algorithms.validation import check_matrix_values, convert_sample_weight, drop_weightless_rows
from twk.errors import InputError
from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.blocks import as_kernel_rows
from twk.kernels.cancellation import raise_if_cancelled
from twk.kernels.distances import compute_squared_distances
from twk.stages.confidence import DEFAULT_MIN_CONFIDENCE
from twk.stages.confidence.posterior import CenterPosterior, fit_posterior, infer_posterior
from twk.stages.grid.sampling import DistinctSample, check_distinct_rows
from twk.stages.grid.validation import check_matrix_shape
from twk.stages.lloyd import nearest
from twk.stages.rows.matrix import Matrix, compute_inertia, find_nearest, map_dense_batches
from twk.stages.rows.stratified_sampling import sample_stratified_indices
from twk.stages.rows.training_rows import TrainingRows
from twk.steps.events import Event
from twk.steps.regions import CORE, EDGE, Regions
from twk.steps.row_events import CentersGiven, IterationCompleted, Outcome, RowInput, RowResult, StopReason
from twk.steps.step import RouletteDraw, Stage, Step, Votes

MAX_STEP_ROWS = 5_000
"""The size of the stratified sample that the steps before the result cover."""

_SCALE_SAMPLE_SIZE = 1024
"""The number of rows on which the mean distance that `tol` is relative to is measured."""
_MAX_CYCLE_LENGTH = 8
"""The number of earlier center positions that are compared to detect a cycle."""

TOL = Parameter(
    "tol",
    "Stopping distance",
    "The run ends when no centre moves more than this share of the mean distance from a row to its centre.",
    bounds=(0.0, 0.1),
    limits=(0.0, math.inf),
    advanced=True,
)
MAX_ITER = Parameter(
    "max_iter",
    "Most iterations",
    "The run ends here at the latest.",
    bounds=(1, 1000),
    limits=(1, math.inf),
    advanced=True,
)


@dataclass(frozen=True, eq=False)
class NearestCentre:
    """A two-way predictor: each row joins its nearest center, and every row is core.

    Attributes
    ----------
    centres : ndarray of shape (n_clusters, n_features)
    posterior : CenterPosterior or None
        Set at the end of a fit. None infers one from the centers.
    """

    centres: Floats
    posterior: CenterPosterior | None = field(default=None, kw_only=True)

    @property
    def centers(self) -> Floats:
        """`centres`, under the name that all rules share."""
        return self.centres

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.centres)

    def decide(self, X: Floats) -> tuple[Ints, Ints]:
        """Return each row's cluster and region code."""
        self._check_shape(X)
        labels, _ = nearest(X, self.centres)
        return labels, np.full(len(X), CORE, np.int8)

    def measure_distances(self, X: Floats) -> Floats:
        """Return squared distances of shape (n_clusters, n_samples). Confidence follows an override of this."""
        return compute_squared_distances(self.centres, X)

    def compute_log_scores(self, X: Floats) -> Floats:
        """Return log probabilities of shape (n_clusters, n_samples), up to a term for each row."""
        posterior = self.posterior or infer_posterior(self.centres)
        return posterior.compute_log_scores(self.measure_distances(X))

    def find_ambiguous(self, X: Floats, confidence: Floats) -> Bools:
        """Return whether each of these edge rows is ambiguous, as opposed to sparse."""
        return confidence < DEFAULT_MIN_CONFIDENCE

    def has_valid_shapes(self, n_features: int, n_clusters: int) -> bool:
        """Return whether the fields are finite and consistent with `n_features` and `n_clusters`."""
        return (
            self.centres.shape == (n_clusters, n_features)
            and bool(np.isfinite(self.centres).all())
            and (self.posterior is None or self.posterior.has_valid_shapes(n_clusters))
        )

    def _check_shape(self, X: Floats) -> None:
        check_matrix_shape(X, self.centres.shape[1])


@dataclass(frozen=True, eq=False)
class IterationSnapshot:
    """A step without per-row arrays. They are added after the fit, when a sample can cover every cluster.

    Attributes
    ----------
    stage : Stage
    event : Event
    centers : ndarray of shape (n_clusters, n_features)
        NaN for a center that is not chosen yet.
    rule : NearestCentre or None
        The predictor that labels the rows in this step.
    objective : float or None
    drawn_row_index : int or None
        The row that roulette sampling has just selected as a center.
    """

    stage: Stage
    event: Event
    centers: Floats
    rule: NearestCentre | None = None
    objective: float | None = None
    drawn_row_index: int | None = None


@dataclass(frozen=True, eq=False)
class Round:
    """One iteration: an assignment of the rows, and the center update that follows from it.

    Attributes
    ----------
    rule : NearestCentre
        The predictor that assigned the rows, with the centers before the update.
    moved : ndarray of shape (n_clusters, n_features)
        The centers after the update.
    objective : float
    outcome : Outcome or str
        What happened. A string completes the sentence "Iteration 1: ...".
    """

    rule: NearestCentre
    moved: Floats
    objective: float
    outcome: Outcome | str


class RowClusterer(SteppedClusterer):
    """Base class of the estimators that iterate over all rows in memory.

    A subclass sets `card`, has the attributes `n_clusters`, `tol`, `max_iter` and `keep_steps`, and implements `_start`
    and `_rounds`. Both receive `X` as a C-contiguous float64 array, in which rows are repeated by their whole-number
    weights. To accept any weights and sparse input too, implement `_initialize_centers` and `_iter_rounds` instead.
    """

    rule_type: ClassVar[type] = NearestCentre

    tol: Any
    max_iter: Any

    converged_: bool

    def _start(self, X: Floats) -> Iterator[IterationSnapshot]:
        """Yield the initialization. The last snapshot has all the initial centers."""
        raise NotImplementedError

    def _rounds(self, X: Floats, centres: Floats) -> Iterator[Round]:
        """Yield iterations from `centres`, indefinitely or until nothing changes."""
        raise NotImplementedError

    def _initialize_centers(self, rows: TrainingRows) -> Iterator[IterationSnapshot]:
        """Do what `_start` does, for rows that may be weighted or sparse."""
        X, row_indices = self._expand_rows(rows)
        for snapshot in self._start(X):
            index = snapshot.drawn_row_index
            yield snapshot if index is None else replace(snapshot, drawn_row_index=int(row_indices[index]))

    def _iter_rounds(self, rows: TrainingRows, centers: Floats) -> Iterator[Round]:
        """Do what `_rounds` does, for rows that may be weighted or sparse."""
        return self._rounds(self._expand_rows(rows)[0], centers)

    def _start_from_centers(self, rows: TrainingRows, centers: Floats) -> Iterator[IterationSnapshot]:
        """Yield the initialization from `init`, instead of `_initialize_centers`."""
        yield IterationSnapshot(Stage.SEED, CentersGiven(len(centers)), centers)

    def _finalize_rule(self, rows: TrainingRows, rule: Any) -> Iterator[IterationSnapshot]:
        """Yield any snapshots that follow the last iteration. The last one's rule becomes `rule_`."""
        return iter(())

    def _compute_votes(self, rule: Any, X: Matrix) -> Votes | None:
        """Return the votes of `rule` on the rows of `X`, for an algorithm that votes."""
        return None

    def _expand_rows(self, rows: TrainingRows) -> tuple[Floats, Ints]:
        """Return a dense array in which each row is repeated by its weight, and the index in `rows` of each copy."""
        if not isinstance(rows.X, np.ndarray):
            raise InputError(f"X must be dense for {type(self).__name__}; got a sparse matrix.")
        if rows.weights is None:
            return rows.X, np.arange(rows.n_samples)
        if (rows.weights % 1).any():
            raise InputError(f"sample_weight must contain whole numbers for {type(self).__name__}.")
        row_indices = np.repeat(np.arange(rows.n_samples), rows.weights.astype(np.int64))
        return as_kernel_rows(rows.X[row_indices]), row_indices

    def _fit_rows(self, X: Any, sample_weight: Any) -> None:
        X = self._validate_array(X, reset=True)
        check_matrix_values(X)
        X = as_kernel_rows(X) if isinstance(X, np.ndarray) else X.astype(np.float64, copy=False)
        weights = convert_sample_weight(sample_weight, X.shape[0])
        result = self._consume_steps(self._iter_steps(X, weights))
        assert result.labels is not None and result.regions is not None
        self.labels_, self.regions_ = result.labels, Regions(result.regions)
        self.inertia_ = compute_inertia(X, self.cluster_centers_, self.labels_, weights)

    def _list_warnings(self) -> list[Warning]:
        if self.converged_:
            return []
        message = f"{type(self).__name__} did not converge in max_iter={self.max_iter} iterations; raise max_iter."
        return [ConvergenceWarning(message)]

    def _iter_steps(self, X: Matrix, weights: Floats | None) -> Iterator[Step]:
        """Yield the run. The last step has `centres`, `rule`, and `labels` and `regions` for every row."""
        rows = TrainingRows(*drop_weightless_rows(X, weights), self.n_clusters)
        sample = rows.sample
        distinct_rows = DistinctSample(rows.keys[sample.indices], sample.rows, sample.weights, rows.n_samples)
        check_distinct_rows(distinct_rows, self.n_clusters)

        init = self._validate_init(self.n_clusters, X.shape[1])
        snapshots = list(self._initialize_centers(rows) if init is None else self._start_from_centers(rows, init))
        iterations, rule, stop_reason = self._iterate_until_converged(rows, snapshots[-1].centers)
        self.converged_ = stop_reason is not StopReason.MAX_ITER
        snapshots += iterations
        for snapshot in self._finalize_rule(rows, rule):
            snapshots.append(snapshot)
            rule = snapshot.rule or rule
        rule = replace(rule, posterior=fit_posterior(sample.rows, sample.weights, rule.centres, rule.measure_distances))

        labels, regions = map_dense_batches(rule.decide, X)
        event = _summarize_result(labels, regions, len(rule.centres), stop_reason, len(iterations))
        result = Step(Stage.RESULT, event, labels, regions, rule.centres, snapshots[-1].objective, rule=rule)
        if self.keep_steps:
            fitted_indices = np.arange(len(labels)) if weights is None else np.flatnonzero(weights)
            yield from self._replay_on_sample(X, fitted_indices, snapshots, result)
        else:
            yield from (Step(snapshot.stage, snapshot.event) for snapshot in snapshots)
            yield result

    def _iterate_until_converged(
        self, rows: TrainingRows, centers: Floats
    ) -> tuple[list[IterationSnapshot], NearestCentre, StopReason]:
        snapshots = []
        scale_sample = rows.sample.select_rows(slice(_SCALE_SAMPLE_SIZE))
        center_history = np.empty((0, *centers.shape))  # The latest first.
        stop_reason = StopReason.CONVERGED
        for number, iteration in enumerate(self._iter_rounds(rows, centers), 1):
            raise_if_cancelled()
            rule = iteration.rule
            event = IterationCompleted(number, iteration.outcome)
            snapshots.append(IterationSnapshot(Stage.ITERATE, event, rule.centres, rule, iteration.objective))

            center_history = np.concatenate([rule.centres[None], center_history[: _MAX_CYCLE_LENGTH - 1]])
            max_shifts = np.linalg.norm(center_history - iteration.moved, axis=2).max(axis=1)
            _, squared_distances = nearest(scale_sample.rows, iteration.moved)
            is_within_tol = max_shifts <= self.tol * np.average(
                np.sqrt(squared_distances), weights=scale_sample.weights
            )
            if is_within_tol[0]:
                break
            if is_within_tol.any():  # Updates by votes or supports minimize no objective, so they can cycle.
                stop_reason = StopReason.CYCLE
                break
            if number == self.max_iter:
                stop_reason = StopReason.MAX_ITER
                break
        return snapshots, replace(rule, centres=iteration.moved), stop_reason

    def _replay_on_sample(
        self, X: Matrix, fitted_indices: Ints, snapshots: list[IterationSnapshot], result: Step
    ) -> Iterator[Step]:
        """Yield the snapshots as steps on a sample that covers every cluster and every drawn row, then `result`.

        `fitted_indices` are the rows of positive weight, among which the snapshots count.
        """
        assert result.labels is not None
        drawn_indices = [snapshot.drawn_row_index for snapshot in snapshots if snapshot.drawn_row_index is not None]
        stratified_indices = sample_stratified_indices(result.labels, MAX_STEP_ROWS)
        row_indices = np.union1d(stratified_indices, fitted_indices[np.array(drawn_indices, np.int64)])
        is_sampled = len(row_indices) < X.shape[0]
        step_rows = row_indices if is_sampled else None
        sample = X[row_indices]

        yield Step(Stage.ROWS, RowInput(X.shape[0], X.shape[1], len(row_indices)), rows=step_rows)
        for snapshot in snapshots:
            step = Step(
                snapshot.stage, snapshot.event, centres=snapshot.centers, objective=snapshot.objective, rows=step_rows
            )
            if snapshot.rule is not None:
                labels, regions = map_dense_batches(snapshot.rule.decide, sample)
                step = replace(step, labels=labels, regions=regions, votes=self._compute_votes(snapshot.rule, sample))
            elif snapshot.drawn_row_index is not None:
                selected_index = int(np.searchsorted(row_indices, fitted_indices[snapshot.drawn_row_index]))
                step = replace(step, roulette=_rebuild_draw(sample, snapshot.centers, selected_index))
            yield step
        yield result if is_sampled else replace(result, votes=self._compute_votes(result.rule, X))


def _rebuild_draw(sample: Matrix, centers: Floats, selected_index: int) -> RouletteDraw:
    """Return the D² distribution over `sample` from which the last chosen center was drawn."""
    earlier_centers = centers[~np.isnan(centers[:, 0])][:-1]
    weights = find_nearest(sample, earlier_centers)[1] if len(earlier_centers) else np.ones(sample.shape[0])
    probabilities = weights / weights.sum()
    spin = float(probabilities[:selected_index].sum() + probabilities[selected_index] / 2)
    return RouletteDraw(probabilities, selected_index, spin=spin)


def _summarize_result(
    labels: Ints, regions: Ints, n_clusters: int, stop_reason: StopReason, iteration_count: int
) -> RowResult:
    cluster_sizes = np.bincount(labels, minlength=n_clusters)
    edge_count = int(np.count_nonzero(regions == EDGE))
    return RowResult(
        stop_reason=stop_reason,
        iteration_count=iteration_count,
        n_clusters=n_clusters,
        min_cluster_size=int(cluster_sizes.min()),
        max_cluster_size=int(cluster_sizes.max()),
        core_count=len(labels) - edge_count,
        edge_count=edge_count,
    )
