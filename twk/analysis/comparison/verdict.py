"""State which of two methods scores better. The rules are symmetric, and use only the scores on all rows."""

from dataclasses import dataclass

import numpy as np

from twk.analysis.comparison.paired_scores import PairedScore
from twk.analysis.comparison.seed_stability import SEED_COUNT, SeedStability
from twk.analysis.evaluation.resampling import ClusterStability, grade_stability
from twk.formatting import format_count
from twk.kernels.arrays import Ints

_MIN_EQUIVALENT_ARI = 0.99
"""Two clusterings with at least this mutual ARI count as the same."""
_MIN_SCORE_DIFFERENCE = 0.01
_MIN_JACCARD_DIFFERENCE = 0.1
_MIN_GOOD_ARI = 0.5
_SIGNIFICANT_STANDARD_ERRORS = 2
_MIN_CLUSTER_ROWS = 3
_MIN_RELATIVE_CLUSTER_SIZE = 0.02
"""A cluster is tiny below `_MIN_CLUSTER_ROWS`, or below this fraction of the mean cluster size."""


@dataclass(frozen=True, eq=False)
class ScoredMethod:
    """One method of a comparison.

    Attributes
    ----------
    name : str
    cluster_sizes : ndarray of shape (n_clusters,)
    davies_bouldin : float
    stability : ClusterStability or None
    seed_stability : SeedStability or None
    """

    name: str
    cluster_sizes: Ints
    davies_bouldin: float
    stability: ClusterStability | None = None
    seed_stability: SeedStability | None = None

    @property
    def tiny_cluster_sizes(self) -> Ints:
        """The sizes of the clusters that only set a few rows aside."""
        sizes = self.cluster_sizes[self.cluster_sizes > 0]
        return sizes[sizes < max(_MIN_CLUSTER_ROWS, _MIN_RELATIVE_CLUSTER_SIZE * sizes.mean())]


@dataclass(frozen=True)
class Verdict:
    """The outcome of a comparison, for display.

    Attributes
    ----------
    headline, reason : str
    """

    headline: str
    reason: str


def build_verdict(left: ScoredMethod, right: ScoredMethod, score: PairedScore, mutual_ari: float) -> Verdict:
    """Compare two methods by `score`. A lead in silhouette also has to survive Davies-Bouldin and the cluster sizes.

    Parameters
    ----------
    left, right : ScoredMethod
    score : PairedScore
        ARI if there are true labels, and otherwise the silhouette.
    mutual_ari : float
        The ARI between the two clusterings.

    Returns
    -------
    Verdict
    """
    are_equivalent = mutual_ari >= _MIN_EQUIVALENT_ARI
    if not np.isfinite([score.left, score.right]).all():
        if are_equivalent:
            return Verdict("A tie.", "They find the same clusters.")
        return Verdict("No verdict.", "Without a known label, each side needs two clusters or more to be scored.")

    lead = abs(score.left - score.right)
    margin = max(_MIN_SCORE_DIFFERENCE, _SIGNIFICANT_STANDARD_ERRORS * score.standard_error)
    is_tie = are_equivalent or lead < margin
    is_swapped = not is_tie and score.right > score.left
    first, second = (right, left) if is_swapped else (left, right)
    first_score, second_score = (score.right, score.left) if is_swapped else (score.left, score.right)
    score_text = f"{score.name} {first_score:.3f} against {second_score:.3f}"

    if are_equivalent:
        verdict = Verdict("A tie.", f"They find the same clusters: {score_text}.")
    elif lead < _MIN_SCORE_DIFFERENCE:
        verdict = Verdict("A tie.", f"The clusters differ, but score alike: {score_text}.")
    elif is_tie:
        verdict = Verdict("A tie.", f"The lead is within sampling error (±{margin:.3f}): {score_text}.")
    else:
        verdict = _evaluate_lead(first, second, score.name, score_text)

    sentences = [verdict.reason]
    if score.name == "ARI" and max(score.left, score.right) < _MIN_GOOD_ARI:
        sentences.append("Neither comes close to the label.")
    if score.name != "ARI" and not are_equivalent:
        sentences.append("There is no known label, and these scores favour round clusters.")
    return Verdict(verdict.headline, " ".join([*sentences, *_describe_stability(first, second)]))


def _evaluate_lead(leader: ScoredMethod, other: ScoredMethod, score_name: str, score_text: str) -> Verdict:
    if score_name == "ARI":
        verdict = Verdict(f"{leader.name} wins.", f"It is nearer the known label: {score_text}.")
    else:
        score_text += f" and Davies-Bouldin {leader.davies_bouldin:.3f} against {other.davies_bouldin:.3f}"
        if len(tiny_sizes := leader.tiny_cluster_sizes) > len(other.tiny_cluster_sizes):
            spending = (
                f"{format_count(len(tiny_sizes), 'cluster')} on only {format_count(int(tiny_sizes.sum()), 'row')}"
            )
            return Verdict("No clear winner.", f"{leader.name} spends {spending}, which flatters it: {score_text}.")
        if _has_worse_davies_bouldin(leader, other) and len(other.tiny_cluster_sizes) <= len(tiny_sizes):
            return Verdict("No clear winner.", f"The scores disagree. {leader.name} has {score_text}.")
        verdict = Verdict(f"{leader.name} wins on compactness.", f"Its clusters are tighter: {score_text}.")
    if caveat := _format_significance_caveat(leader, other):
        return Verdict(f"{leader.name} wins, but it may be luck.", f"{verdict.reason} {caveat}")
    return verdict


def _has_worse_davies_bouldin(method: ScoredMethod, other: ScoredMethod) -> bool:
    """The index is a ratio for which lower is better, so its relative difference is tested."""
    difference = method.davies_bouldin - other.davies_bouldin
    return difference > _MIN_SCORE_DIFFERENCE * (method.davies_bouldin + other.davies_bouldin)


def _format_significance_caveat(winner: ScoredMethod, loser: ScoredMethod) -> str:
    """Return a sentence if the winner's mean score across seeds is not significantly higher, else an empty string."""
    if winner.seed_stability is None or loser.seed_stability is None:
        return ""
    winner_scores = winner.seed_stability.scores
    loser_scores = loser.seed_stability.scores
    winner_mean = winner_scores.mean()
    loser_mean = loser_scores.mean()
    standard_error = np.sqrt((winner_scores.var(ddof=1) + loser_scores.var(ddof=1)) / len(winner_scores))
    if winner_mean - loser_mean > _SIGNIFICANT_STANDARD_ERRORS * standard_error:
        return ""
    return f"Over {SEED_COUNT} seeds the means are {winner_mean:.3f} and {loser_mean:.3f}, which is no clear lead."


def _describe_stability(first: ScoredMethod, second: ScoredMethod) -> list[str]:
    if first.stability is None or second.stability is None:
        return []
    stable_names = [
        method.name
        for method, stability in ((first, first.stability), (second, second.stability))
        if grade_stability(stability.minimum) == "stable"
    ]
    if len(stable_names) != 1:
        subject = "Both are" if stable_names else "Neither is"
    elif abs(first.stability.minimum - second.stability.minimum) < _MIN_JACCARD_DIFFERENCE:
        subject = "Both are borderline"
    else:
        subject = f"Only {stable_names[0]} is"
    jaccards = f"{first.stability.minimum:.2f} against {second.stability.minimum:.2f}"
    return [f"{subject} stable under resampling: the weakest cluster's Jaccard index is {jaccards}."]
