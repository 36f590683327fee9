"""The stability of each cluster under resampling of the rows (Hennig, 2007)."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from twk.analysis.evaluation.evaluation_sample import ProgressCallback
from twk.analysis.evaluation.scores import build_contingency_table
from twk.analysis.run import Run
from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints
from twk.kernels.cancellation import raise_if_cancelled
from twk.stages.rows.stratified_sampling import compute_sample_weights, sample_stratified_indices

RESAMPLE_COUNT = 20
MAX_POOL_ROWS = 20_000
"""A larger table is represented by a stratified sample of this size, from which the resamples are drawn."""
MIN_STABLE_JACCARD = 0.85
MIN_UNCERTAIN_JACCARD = 0.6
MAX_DISSOLVED_JACCARD = 0.5
STABILITY_CAPTION = (
    f"Stability is a cluster's mean Jaccard index with its best match, over {RESAMPLE_COUNT} fits to random halves of "
    f"the rows: stable from {MIN_STABLE_JACCARD}, unstable below {MIN_UNCERTAIN_JACCARD}. "
    "A segmentation can be stable too."
)

_MIN_RESAMPLE_ROWS_PER_CLUSTER = 5
_MAX_RESAMPLE_FRACTION = 0.9


@dataclass(frozen=True, eq=False)
class ClusterStability:
    """The recovery of each cluster in each resample.

    Attributes
    ----------
    jaccards : masked array of shape (n_resamples, n_clusters)
        The Jaccard index of a cluster and its most similar refitted cluster, on the rows of the resample. Masked where
        the resample has no row of the cluster.
    """

    jaccards: np.ma.MaskedArray

    @property
    def means(self) -> Floats:
        """The mean Jaccard index of each cluster, or NaN for an empty cluster."""
        return self.jaccards.mean(axis=0).filled(np.nan)

    @property
    def minimum(self) -> float:
        """The mean Jaccard index of the least stable cluster."""
        return float(np.nanmin(self.means))


def grade_stability(jaccard: float) -> str:
    """Return "stable", "uncertain" or "unstable" for a mean Jaccard index, as it is displayed with two decimals."""
    if round(jaccard, 2) >= MIN_STABLE_JACCARD:
        return "stable"
    return "uncertain" if round(jaccard, 2) >= MIN_UNCERTAIN_JACCARD else "unstable"


def format_stability(jaccard: float) -> str:
    """Format a mean Jaccard index with its grade, such as "0.93 (stable)". NaN gives a dash."""
    return "–" if np.isnan(jaccard) else f"{jaccard:.2f} ({grade_stability(jaccard)})"


def compute_run_stability(run: Run, progress: ProgressCallback | None = None) -> ClusterStability:
    """Compute the stability of the clusters of `run`."""
    estimator = run.method.build_estimator()
    return compute_cluster_stability(estimator, run.prepared.X, run.model.labels_, run.model.n_clusters_, progress)


def compute_cluster_stability(
    model: Any,
    X: Any,
    labels: Ints,
    n_clusters: int,
    progress: ProgressCallback | None = None,
    *,
    n_resamples: int = RESAMPLE_COUNT,
    random_state: Any = 0,
) -> ClusterStability:
    """Fit copies of `model` to random halves of the rows.

    A half drawn without replacement varies as much as a bootstrap sample does, and has no duplicates that would make
    grid cells dense. A table with few rows per cluster keeps more than half.

    Parameters
    ----------
    model : estimator
        It is not modified.
    X : ndarray or sparse matrix of shape (n_samples, n_features)
    labels : ndarray of shape (n_samples,)
        The clusters to recover.
    n_clusters : int
        The K of every fit, also if that of `model` is automatic.
    progress : ProgressCallback, optional
    n_resamples : int, default=RESAMPLE_COUNT
    random_state : int, Generator or None, default=0

    Returns
    -------
    ClusterStability
    """
    rng = np.random.default_rng(random_state)
    pool = sample_stratified_indices(labels, MAX_POOL_ROWS)
    weights = compute_sample_weights(labels, pool)
    min_size = min(_MIN_RESAMPLE_ROWS_PER_CLUSTER * n_clusters, int(_MAX_RESAMPLE_FRACTION * len(pool)))
    size = max(len(pool) // 2, min_size, 1)
    estimator = scale_density(clone(model), size / len(labels)).set_params(n_clusters=n_clusters, keep_steps=False)

    jaccards = np.ma.masked_all((n_resamples, n_clusters))
    for index in range(n_resamples):
        raise_if_cancelled()
        if progress:
            progress(index / n_resamples)
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=int(rng.integers(2**31)))
        selected = rng.choice(len(pool), size, replace=False)
        rows = pool[selected]
        counts = build_contingency_table(labels[rows], _fit_labels(estimator, X[rows]), weights[selected])
        sizes = counts.sum(axis=1)
        present = np.flatnonzero(sizes)
        unions = sizes[present, None] + counts.sum(axis=0) - counts[present]
        jaccards[index, present] = (counts[present] / unions).max(axis=1)
    jaccards.data[jaccards.mask] = 0
    return ClusterStability(jaccards)


def scale_density(estimator: Any, row_fraction: float) -> Any:
    """Scale an explicit `density`, a row count, for a fit to `row_fraction` of the rows. Return `estimator`."""
    if isinstance(density := estimator.get_params().get("density"), Integral):
        estimator.set_params(density=max(1, round(int(density) * row_fraction)))
    return estimator


def _fit_labels(estimator: Any, X: Any) -> Ints:
    try:
        return estimator.fit_quietly(X).labels_
    except InputError:
        # The resample has too few distinct rows or core cells for K clusters. With few, each is its own cluster.
        distinct_labels = np.unique(X, axis=0, return_inverse=True)[1] if isinstance(X, np.ndarray) else None
        if distinct_labels is not None and distinct_labels.max() < estimator.n_clusters:
            return distinct_labels
        return np.zeros(X.shape[0], np.int32)
