"""The clustering at the current values of the tunable parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from twk.algorithms.grid_base import MIN_CONFIDENCE
from twk.analysis.run import Method, Run
from twk.analysis.tuning.doubt import SampleDoubt
from twk.analysis.tuning.sliders import SliderSpec, build_doubt_slider, build_slider_specs, select_threshold_step
from twk.analysis.tuning.trials import TrialRunner
from twk.steps.step import Step


@dataclass(frozen=True, eq=False)
class TuningResult:
    """The clustering at the current slider values.

    Attributes
    ----------
    runner : TrialRunner
        Clusters the same data with other settings.
    run : Run
        The run whose rows the map shows. For a grid algorithm, that is ``runner.base_run``.
    settings : dict
        The value of each tunable parameter.
    step : Step
        The step to draw.
    sliders : list of SliderSpec
    min_confidence : float
        0 if the algorithm has no such parameter.
    doubt : SampleDoubt or None
    """

    runner: TrialRunner
    run: Run
    settings: dict[str, Any]
    step: Step
    sliders: list[SliderSpec]
    min_confidence: float = 0.0
    doubt: SampleDoubt | None = None

    def build_key(self, *excluded_names: str) -> str:
        """Return a cache key for `settings`, shared by all results that differ only in `excluded_names`."""
        items = [(name, value) for name, value in self.settings.items() if name not in excluded_names]
        return f"{self.runner.base_run.key} {items}"


def compute_tuning(runner: TrialRunner, method: Method, get_run: Callable[[Method], Run]) -> TuningResult:
    """Cluster with the settings of `method`. `get_run` is called only if that takes a pass over the rows."""
    settings = runner.resolve_settings(method)
    if not runner.uses_grid:
        run = get_run(method)
        step = select_threshold_step(run.steps)
        return TuningResult(runner, run, settings, step, build_slider_specs(runner, settings, step))
    trial = runner.run_trial(settings) or runner.cluster_cells(settings)
    assert trial.cell_step is not None
    sliders = build_slider_specs(runner, settings, trial.cell_step)
    min_confidence = 0.0
    if trial.doubt is not None:
        min_confidence = method.params.get(MIN_CONFIDENCE.name, runner.default_min_confidence)
        sliders.insert(1, build_doubt_slider(min_confidence, runner.default_min_confidence))
    return TuningResult(runner, runner.base_run, settings, trial.cell_step, sliders, min_confidence, trial.doubt)
