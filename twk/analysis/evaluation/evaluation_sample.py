"""The weighted rows on which many clusterings of one table are scored."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twk.analysis.evaluation.scores import iter_distance_blocks
from twk.analysis.run import Run
from twk.kernels.arrays import Floats, Ints
from twk.stages.rows.stratified_sampling import compute_sample_weights, sample_stratified_indices

type ProgressCallback = Callable[[float], object]
"""Receives the completed fraction of a long evaluation."""

_MIN_SAMPLE_SIZE_PER_CLUSTER = 4


@dataclass(frozen=True, eq=False)
class EvaluationSample:
    """All rows of a small table, or a stratified sample of a large one.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
    weights : ndarray of shape (n_samples,)
        The number of table rows that each sampled row represents.
    true_labels : ndarray of shape (n_samples,) or None
    row_indices : ndarray of shape (n_samples,)
        Indices into the run's `X`.
    """

    X: Floats
    weights: Floats
    true_labels: Ints | None
    row_indices: Ints

    @cached_property
    def distances(self) -> Floats:
        """The pairwise Euclidean distance matrix of `X`."""
        return np.hstack(list(iter_distance_blocks(self.X)))


def draw_evaluation_sample(run: Run, sample_size: int) -> EvaluationSample:
    """Draw about `sample_size` rows, stratified by the clusters of `run`."""
    labels = run.model.labels_
    true_labels = run.prepared.true_labels
    sample_size = max(sample_size, _MIN_SAMPLE_SIZE_PER_CLUSTER * run.model.n_clusters_)
    row_indices = sample_stratified_indices(labels, sample_size)
    return EvaluationSample(
        X=run.prepared.X[row_indices],
        weights=compute_sample_weights(labels, row_indices),
        true_labels=None if true_labels is None else true_labels[row_indices],
        row_indices=row_indices,
    )
