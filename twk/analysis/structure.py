"""Whether a table has natural groups, and the partitions that are worth viewing. True labels are not used."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from twk.algorithms.base import SteppedClusterer
from twk.analysis.evaluation.scores import compute_ari
from twk.analysis.run import Method, Run, run
from twk.analysis.settings import AUTO
from twk.formatting import format_count
from twk.kernels.cancellation import raise_if_cancelled
from twk.tables.preprocessing.prepared import PreparedData, apply_preprocessor

_MIN_MATCHING_ARI = 0.8
"""Two partitions with equal K and at least this ARI have the same groups."""
_MIN_SAMPLED_CLUSTER_FRACTION = 1 / 4000
"""A cluster with a smaller fraction of a sample's rows may not be detected in that sample."""
_SEGMENTATION_HEADLINE = "These clusters are a segmentation, not natural groups."


@dataclass(frozen=True, eq=False)
class Candidate:
    """A partition that the data suggests.

    Attributes
    ----------
    run : Run
    is_clear : bool
        Whether density valleys separate its clusters.
    """

    run: Run
    is_clear: bool

    @property
    def title(self) -> str:
        """A short caption, such as "K = 3" or "Shapes, K = 2"."""
        prefix = "Shapes, " if self.run.method.algorithm == "shape" else ""
        return f"{prefix}K = {self.run.model.n_clusters_}"


@dataclass(frozen=True)
class StructureVerdict:
    """What a run's clusters are, for display.

    Attributes
    ----------
    is_natural : bool
        Whether they are the groups between which the rows thin out.
    headline, reason : str
    """

    is_natural: bool
    headline: str
    reason: str


def find_candidates(current: Run) -> list[Candidate]:
    """Fit the two or three best values of K for TK-means, best first, and then Shape TK-means if it differs.

    The result depends only on the table of `current`, which itself saves a fit if it is one of the candidates.
    """

    def fit_candidate(algorithm: str, n_clusters: int | str) -> Run:
        raise_if_cancelled()
        method = Method(algorithm, {"n_clusters": n_clusters})
        is_current = method == current.method and getattr(current.model, "k_evidence_", None)
        return current if is_current else run(current.prepared, method, keep_steps=False)

    center_run = fit_candidate("tkmeans", AUTO)
    shape_run = fit_candidate("shape", AUTO)
    evidence = center_run.model.k_evidence_
    runs = [center_run, *(fit_candidate("tkmeans", n_clusters) for n_clusters in evidence.candidates[1:])]
    is_shape_clear = shape_run.model.k_evidence_.clear
    # Gaps between centers are no evidence where the groups follow shapes, as along two interlocking arcs.
    is_center_clear = evidence.clear and not (is_shape_clear and not shape_run.model.rule_.uses_center_posterior)
    candidates = []
    for candidate_run in runs:
        is_confirmed = is_shape_clear and have_same_groups(candidate_run, shape_run)
        candidates.append(Candidate(candidate_run, is_confirmed or (candidate_run is center_run and is_center_clear)))
    if not any(have_same_groups(candidate_run, shape_run) for candidate_run in runs):
        candidates.append(Candidate(shape_run, is_shape_clear))
    return candidates


def assess_structure(current: Run, candidates: Sequence[Candidate] = ()) -> StructureVerdict:
    """State whether the clusters of `current` are natural groups, whoever chose its K.

    Parameters
    ----------
    current : Run
    candidates : sequence of Candidate, optional
        The result of `find_candidates`, if it is at hand.

    Returns
    -------
    StructureVerdict
    """
    partitions = candidates or find_candidates(current)
    clear_partitions = [candidate for candidate in partitions if candidate.is_clear]
    if not clear_partitions:
        reason = "No clear gaps were found."
        return StructureVerdict(False, _SEGMENTATION_HEADLINE, reason)
    if any(have_same_groups(current, candidate.run) for candidate in clear_partitions):
        return StructureVerdict(True, "These are natural groups.", "The rows thin out between them.")
    suggested = clear_partitions[-1].run.model
    reason = f"{suggested.card.label} finds {format_count(suggested.n_clusters_, 'natural group')}."
    if _count_clusters(current) < suggested.n_clusters_:
        return StructureVerdict(False, "These clusters merge natural groups.", reason)
    return StructureVerdict(False, _SEGMENTATION_HEADLINE, reason)


def have_same_groups(first: Run, second: Run) -> bool:
    """Return whether two runs on the same rows have equal K and differ only along their boundaries."""
    if _count_clusters(first) != _count_clusters(second):
        return False
    return first is second or compute_ari(first.model.labels_, second.model.labels_) >= _MIN_MATCHING_ARI


def build_sample_run(sample: PreparedData, method: Method, model: SteppedClusterer, row_count: int) -> Run:
    """Return a run that `assess_structure` accepts in place of one on a large or streamed table.

    Parameters
    ----------
    sample : PreparedData
        A row sample of the table.
    method : Method
    model : SteppedClusterer
        The estimator of `method`, fitted to the whole table. It is not modified.
    row_count : int
        The number of rows in the whole table.

    Returns
    -------
    Run
        Only its rows, `labels_` and `rule_` describe the sample. A cluster with too few sampled rows to be detected is
        omitted, since it would make the others appear to be a segmentation.
    """
    labels = model.rule_.decide(sample.X)[0] if len(sample.X) else np.empty(0, np.int32)
    min_cluster_size = _MIN_SAMPLED_CLUSTER_FRACTION * len(labels) if sample.table.n_rows < row_count else 0
    is_retained = np.bincount(labels)[labels] >= min_cluster_size
    if not is_retained.all():
        table = sample.table.replace_rows(sample.table.data.take(sample.rows[is_retained]))
        sample = apply_preprocessor(table, sample.recipe, sample.preprocessor, sample.decisions)
    sample_model = copy(model)
    sample_model.labels_ = labels[is_retained]
    return Run(sample, method, sample_model, steps=(), seconds=0.0)


def _count_clusters(counted_run: Run) -> int:
    """Count the clusters that have rows, which in a sample can be fewer than `n_clusters_`."""
    return int(np.count_nonzero(np.bincount(counted_run.model.labels_)))
