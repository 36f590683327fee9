"""Scoring of one algorithm's repeated runs on one dataset."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from twk.analysis.evaluation.scores import compute_ari, compute_davies_bouldin, compute_matched_accuracy, compute_purity
from twk.analysis.run import Method
from twk.experiments import published
from twk.experiments.datasets import BenchmarkDataset
from twk.kernels.arrays import Floats, Ints
from twk.tables import PreparedData


class Score(StrEnum):
    """A quantity that is measured on each run. The value is its name on screen; accuracies are in percent."""

    ACCURACY = "accuracy"
    MATCHED_ACCURACY = "matched accuracy"
    ARI = "ARI"
    DAVIES_BOULDIN = "Davies-Bouldin"
    MILLISECONDS = "milliseconds"


class Aggregation(StrEnum):
    """A reduction of the scores of repeated runs. The value is its name on screen."""

    MEAN = "mean"
    BEST = "best"
    MEDIAN = "median"


@dataclass(frozen=True)
class Metric:
    """A score aggregated over repeated runs.

    Attributes
    ----------
    name : str
        Its column name in the results table.
    title, help : str
    score : Score
    aggregation : Aggregation
    lower_is_better : bool
    decimals : int
    agreement_margin : float
        The largest difference from the published value that counts as agreement; 0 if none is published.
    """

    name: str
    title: str
    help: str
    score: Score
    aggregation: Aggregation = Aggregation.MEAN
    lower_is_better: bool = False
    decimals: int = 2
    agreement_margin: float = 0.0


_PURITY_HELP = "the percentage of rows in their cluster's largest class (purity)."
_DAVIES_BOULDIN_HELP = (
    "how much each cluster overlaps its nearest neighbour (lower is better). "
    "The paper's figures do not follow the textbook formula."
)
METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "mean_accuracy",
            "Mean accuracy",
            f"The mean over ten runs of {_PURITY_HELP}",
            Score.ACCURACY,
            agreement_margin=1,
        ),
        Metric(
            "best_accuracy",
            "Best accuracy",
            f"The best in ten runs of {_PURITY_HELP}",
            Score.ACCURACY,
            Aggregation.BEST,
            agreement_margin=1,
        ),
        Metric(
            "mean_davies_bouldin",
            "Mean Davies-Bouldin",
            f"The mean over ten runs of {_DAVIES_BOULDIN_HELP}",
            Score.DAVIES_BOULDIN,
            lower_is_better=True,
            decimals=3,
            agreement_margin=0.05,
        ),
        Metric(
            "best_davies_bouldin",
            "Best Davies-Bouldin",
            f"The best in ten runs of {_DAVIES_BOULDIN_HELP}",
            Score.DAVIES_BOULDIN,
            Aggregation.BEST,
            lower_is_better=True,
            decimals=3,
            agreement_margin=0.05,
        ),
        Metric(
            "mean_matched_accuracy",
            "Matched",
            "The mean percentage of rows that are right when each cluster must stand for a different class.",
            Score.MATCHED_ACCURACY,
        ),
        Metric(
            "mean_ari",
            "ARI",
            "The mean adjusted Rand index: 1 for the known classes, 0 for chance.",
            Score.ARI,
            decimals=3,
        ),
        Metric(
            "milliseconds",
            "Time",
            "The median time of one run on this machine, in milliseconds. The paper's times are lost from our copy.",
            Score.MILLISECONDS,
            Aggregation.MEDIAN,  # The first run may include JIT compilation.
            lower_is_better=True,
        ),
    )
}


@dataclass(frozen=True, eq=False)
class ScoredRun:
    """One fit: its method, its cluster labels and its scores."""

    method: Method
    labels: Ints
    scores: Mapping[Score, float]


@dataclass(frozen=True, eq=False)
class ExperimentResult:
    """One algorithm's runs on one dataset.

    Attributes
    ----------
    dataset : BenchmarkDataset
    algorithm : str
        The display name of the algorithm's configuration.
    prepared : PreparedData
        The data that was clustered: ``dataset.prepared``, or a scaled version of it.
    runs : tuple of ScoredRun
    """

    dataset: BenchmarkDataset
    algorithm: str
    prepared: PreparedData
    runs: tuple[ScoredRun, ...]

    def compute_value(self, metric: Metric) -> float:
        """Aggregate the score of `metric` over the runs."""
        scores = self._collect_scores(metric)
        match metric.aggregation:
            case Aggregation.BEST:
                return float((np.fmin if metric.lower_is_better else np.fmax).reduce(scores))
            case Aggregation.MEDIAN:
                return float(np.median(scores))
            case Aggregation.MEAN:
                return float(scores.mean())

    def get_published_value(self, metric: Metric) -> float | None:
        """Return the paper's value of `metric`, or None if it has none."""
        if self.dataset.paper_dataset is None:
            return None
        return published.get_published_value(self.dataset.name, self.algorithm, metric.name)

    def select_representative_run(self, metric: Metric) -> ScoredRun:
        """Select the run whose score is closest to the value of `metric`."""
        distances = np.abs(self._collect_scores(metric) - self.compute_value(metric))
        return self.runs[np.nan_to_num(distances, nan=np.inf).argmin()]

    def describe_run(self, metric: Metric) -> str:
        """Describe the representative run in one sentence, with its seed, its score and the published value."""
        run = self.select_representative_run(metric)
        text = f"{self.algorithm} on {self.dataset.name}"
        if (seed := run.method.params.get("random_state")) is not None:
            qualifier = "best" if metric.aggregation is Aggregation.BEST else "most typical"
            text += f", seed {seed} (the {qualifier} of {len(self.runs)} runs)"
        text += f": {metric.score} {run.scores[metric.score]:.{metric.decimals}f}"
        if (
            metric.score is Score.DAVIES_BOULDIN
            and self.prepared.recipe.scaling != self.dataset.prepared.recipe.scaling
        ):
            scaled_score = compute_davies_bouldin(self.prepared.X, run.labels)
            text += f" on the unscaled columns ({scaled_score:.3f} on the scaled ones, as the score tables show)"
        if (published_value := self.get_published_value(metric)) is not None:
            text += f"; the paper's {metric.aggregation} is {published_value:g}"
        if metric.score is not Score.ACCURACY:
            text += f". Its accuracy is {run.scores[Score.ACCURACY]:.2f}%"
        return f"{text}."

    def _collect_scores(self, metric: Metric) -> Floats:
        return np.array([run.scores[metric.score] for run in self.runs])


def evaluate_algorithm(
    dataset: BenchmarkDataset, algorithm: str, prepared: PreparedData, methods: Sequence[Method]
) -> ExperimentResult:
    """Fit each of `methods` on `prepared` and score it. `algorithm` is the display name of the result."""
    runs = tuple(_score_method(dataset, prepared, method) for method in methods)
    return ExperimentResult(dataset, algorithm, prepared, runs)


def _score_method(dataset: BenchmarkDataset, prepared: PreparedData, method: Method) -> ScoredRun:
    true_labels = prepared.true_labels
    assert true_labels is not None
    estimator = method.build_estimator()
    start_time = time.perf_counter()
    labels = estimator.fit_quietly(
        prepared.X
    ).labels_  # `run` caches grids, which would exclude them from later timings.
    seconds = time.perf_counter() - start_time
    scores = {
        Score.ACCURACY: 100 * compute_purity(true_labels, labels),
        Score.MATCHED_ACCURACY: 100 * compute_matched_accuracy(true_labels, labels),
        Score.ARI: compute_ari(true_labels, labels),
        # Always on unscaled features, so that all algorithms are comparable.
        Score.DAVIES_BOULDIN: compute_davies_bouldin(dataset.prepared.X, labels),
        Score.MILLISECONDS: 1000 * seconds,
    }
    return ScoredRun(method, labels, scores)
