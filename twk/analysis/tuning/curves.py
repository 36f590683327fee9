"""Scores as a function of one parameter, with the others fixed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from twk.algorithms.card import Parameter
from twk.analysis.evaluation import scores
from twk.analysis.evaluation.evaluation_sample import EvaluationSample, ProgressCallback
from twk.analysis.tuning.candidate_values import list_density_values, list_sweep_values
from twk.analysis.tuning.trials import Trial, TrialRunner
from twk.kernels.cancellation import raise_if_cancelled

CORE_FRACTION_NAME = "Core share"


@dataclass(frozen=True, eq=False)
class ScoreCurves:
    """The result of sweeping one parameter.

    Attributes
    ----------
    parameter : Parameter
    values : list
        The values that the algorithm accepted.
    trials : list of Trial
        One for each value.
    scores : dict of str to list of float
        For each score name, one entry for each value. The core share is not among them.
    """

    parameter: Parameter
    values: list[Any]
    trials: list[Trial]
    scores: dict[str, list[float]]

    def list_scores(self, min_confidence: float) -> dict[str, list[float]]:
        """Return `scores`, preceded by the core share under `min_confidence`."""
        return {
            CORE_FRACTION_NAME: [trial.compute_core_fraction(min_confidence) for trial in self.trials]
        } | self.scores


def get_swept_parameters(runner: TrialRunner) -> tuple[Parameter, ...]:
    """Return the parameters that have score curves. `grid_size` has them only if it is the only tunable one."""
    return tuple(parameter for parameter in runner.parameters if parameter.name != "grid_size") or runner.parameters


def compute_score_curves(
    runner: TrialRunner, parameter: Parameter, settings: Mapping[str, Any], progress: ProgressCallback
) -> ScoreCurves:
    """Sweep one parameter and score each trial.

    Parameters
    ----------
    runner : TrialRunner
    parameter : Parameter
    settings : mapping of str to number
        The values of the other tunable parameters.
    progress : ProgressCallback

    Returns
    -------
    ScoreCurves
    """
    if parameter.name == "density":
        values = list_density_values(runner.get_grid(settings["grid_size"]), runner.n_clusters)
    else:
        values = list_sweep_values(parameter, runner.default_settings[parameter.name])
    trials = runner.run_trials([{**settings, parameter.name: value} for value in values], progress)
    curves = ScoreCurves(parameter, [], [], {})
    for value, trial in zip(values, trials, strict=True):
        if trial is None:
            continue
        raise_if_cancelled()
        curves.values.append(value)
        curves.trials.append(trial)
        for name, score in _score_trial(runner.sample, trial).items():
            curves.scores.setdefault(name, []).append(score)
    return curves


def _score_trial(sample: EvaluationSample, trial: Trial) -> dict[str, float]:
    values = {
        "Silhouette": scores.compute_silhouette_from_distances([sample.distances], trial.labels, sample.weights),
        "Davies-Bouldin": scores.compute_davies_bouldin(sample.X, trial.labels, sample.weights),
    }
    if sample.true_labels is not None:
        values["ARI"] = scores.compute_ari(sample.true_labels, trial.labels, sample.weights)
        values["Matched accuracy"] = scores.compute_matched_accuracy(sample.true_labels, trial.labels, sample.weights)
    return values
