"""Run one algorithm at many values of its tunable parameters.

Each grid is binned once, and a trial of a grid algorithm reads only its cells.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from joblib import cpu_count

from twk.algorithms.card import AUTO, Parameter
from twk.algorithms.grid_base import MIN_CONFIDENCE, GridClusterer
from twk.algorithms.tkmeans import TKMeans
from twk.analysis.evaluation.evaluation_sample import ProgressCallback, draw_evaluation_sample
from twk.analysis.evaluation.scores import MAX_SILHOUETTE_ROWS
from twk.analysis.run import Method, Run
from twk.analysis.tuning.candidate_values import get_min_core_cell_count
from twk.analysis.tuning.doubt import SampleDoubt
from twk.errors import InputError
from twk.kernels.arrays import Ints
from twk.kernels.cancellation import raise_if_cancelled
from twk.sources.in_memory import create_matrix_source
from twk.stages.confidence import assign_rows
from twk.stages.grid.grid import AdaptiveGrid, Grid
from twk.stages.selection.grid_size import resize_grid
from twk.steps.regions import CORE
from twk.steps.step import Step

_GRID_CACHE_SIZE = 12
_TRIAL_CACHE_SIZE = 256


@dataclass(frozen=True, eq=False)
class Trial:
    """The result at one combination of parameter values.

    Attributes
    ----------
    labels : ndarray of shape (n_samples,)
        The clusters of the evaluation sample.
    core_fraction : float
        The fraction of rows in the core region, before `min_confidence` is applied.
    cell_step : Step or None
        A grid algorithm's last step over cells.
    doubt : SampleDoubt or None
        Set if the algorithm applies `min_confidence`.
    """

    labels: Ints
    core_fraction: float
    cell_step: Step | None = None
    doubt: SampleDoubt | None = None

    def compute_core_fraction(self, min_confidence: float) -> float:
        """Compute the fraction of rows that remain core under `min_confidence`."""
        return float(self.doubt.compute_core_fractions([min_confidence])[0]) if self.doubt else self.core_fraction


def get_tunable_parameters(method: Method) -> tuple[Parameter, ...]:
    """Return the parameters that the algorithm of `method` declares as tunable."""
    return tuple(parameter for parameter in method.build_estimator().card.parameters if parameter.tunable)


def drop_tunable_params(method: Method) -> Method:
    """Return a copy of `method` in which the tunable parameters and `min_confidence` have their defaults."""
    return method.drop_params(MIN_CONFIDENCE.name, *(parameter.name for parameter in get_tunable_parameters(method)))


class TrialRunner:
    """Runs and caches variations of one run. In its methods, `settings` maps each tunable parameter to a number.

    Parameters
    ----------
    base_run : Run
        A run whose tunable parameters have their defaults.

    Attributes
    ----------
    base_run : Run
    parameters : tuple of Parameter
        The tunable parameters.
    uses_grid : bool
        Whether trials cluster the cells of a grid. Otherwise they fit the rows of `sample`.
    n_clusters : int
    default_min_confidence : float
        0 if the algorithm does not apply `min_confidence`.
    sample : EvaluationSample
        The rows on which every trial is scored.
    """

    def __init__(self, base_run: Run) -> None:
        self.base_run = base_run
        self.parameters = get_tunable_parameters(base_run.method)
        self.uses_grid = isinstance(base_run.model, GridClusterer) and "grid_size" in self.default_settings
        self.n_clusters: int = base_run.model.n_clusters_
        self.default_min_confidence: float = base_run.model.min_confidence_ if self.uses_grid else 0.0
        self.sample = draw_evaluation_sample(base_run, MAX_SILHOUETTE_ROWS)
        self._get_or_build_grid = lru_cache(_GRID_CACHE_SIZE)(self._build_grid)
        self._get_or_compute_trial = lru_cache(_TRIAL_CACHE_SIZE)(self._compute_trial)

    @property
    def default_settings(self) -> dict[str, Any]:
        """The value of each tunable parameter in `base_run`, with "auto" resolved."""
        model = self.base_run.model
        return {
            parameter.name: getattr(model, f"{parameter.name}_" if parameter.automatic else parameter.name)
            for parameter in self.parameters
        }

    def resolve_settings(self, method: Method) -> dict[str, Any]:
        """Return the value of each tunable parameter of `method`, with defaults and "auto" resolved."""
        defaults = self.default_settings
        explicit = {name: value for name, value in method.params.items() if name in defaults and value != AUTO}
        if not self.uses_grid:
            return defaults | explicit
        grid = self._get_or_build_grid(explicit["grid_size"]) if "grid_size" in explicit else self.base_run.model.grid_
        settings = defaults | {"density": grid.default_density} | explicit | {"grid_size": grid.size}
        return {name: settings[name] for name in defaults}

    def build_method(self, settings: Mapping[str, Any]) -> Method:
        """Build the method for `settings`. The default settings, or a default `grid_size`, stay automatic."""
        defaults = self.default_settings
        explicit = {} if settings == defaults else dict(settings)
        if explicit.get("grid_size") == defaults.get("grid_size"):
            explicit.pop("grid_size", None)
        return Method(self.base_run.method.algorithm, {**self.base_run.method.params, **explicit})

    def get_grid(self, size: int) -> Grid:
        """Return the grid for ``grid_size=size``, from the cache if possible."""
        model = self.base_run.model
        return model.grid_ if size == model.grid_size_ else self._get_or_build_grid(size)

    def cluster_cells(self, settings: Mapping[str, Any]) -> Trial:
        """Run a grid algorithm, which may adjust `settings`. The result is not cached."""
        grid = self.get_grid(settings["grid_size"])
        no_doubt = {MIN_CONFIDENCE.name: 0.0} if self.default_min_confidence else {}
        model: Any = self.base_run.method.build_estimator(**settings, **no_doubt, n_clusters=self.n_clusters)
        step = model.cluster_cells(grid)
        core_fraction = float(np.average(step.regions == CORE, weights=grid.counts))
        # Links would hide the cells in a plot, and the predictor is too large to cache.
        cell_step = replace(step, links=None, rule=None)
        if not self.default_min_confidence:
            return Trial(step.rule.decide(self.sample.X)[0], core_fraction, cell_step)
        assignment = assign_rows(step.rule, self.sample.X)
        return Trial(assignment.labels, core_fraction, cell_step, SampleDoubt(self.sample, assignment, core_fraction))

    def run_trial(self, settings: Mapping[str, Any]) -> Trial | None:
        """Return the cached result for `settings`, or None if the algorithm would reject them or a sweep omits them."""
        return self._get_or_compute_trial(frozendict(settings))

    def run_trials(self, candidates: Sequence[Mapping[str, Any]], progress: ProgressCallback) -> list[Trial | None]:
        """Run trials in a thread pool.

        Parameters
        ----------
        candidates : sequence of mapping
            The settings of each trial.
        progress : ProgressCallback
            An exception that it raises cancels the pending trials. Finished trials stay cached.

        Returns
        -------
        list of Trial or None
            As from `run_trial`, in the order of `candidates`.
        """
        if self.uses_grid:
            # Fill the cache first, so that no two threads bin the same grid.
            for size in {settings["grid_size"] for settings in candidates}:
                raise_if_cancelled()
                progress(0)
                with suppress(InputError):
                    self.get_grid(size)
        trials = []
        context = copy_context()  # It holds the caller's cancellation check.

        def run_in_context(settings: Mapping[str, Any]) -> Trial | None:
            return context.copy().run(self.run_trial, settings)

        with (
            ThreadPoolExecutor(cpu_count()) as executor,
            closing(executor.map(run_in_context, candidates)) as results,  # type: ignore[type-var]
        ):
            for index, trial in enumerate(results):
                raise_if_cancelled()
                progress(index / len(candidates))
                trials.append(trial)
        return trials

    def _compute_trial(self, settings: Mapping[str, Any]) -> Trial | None:
        raise_if_cancelled()
        try:
            return self._compute_grid_trial(settings) if self.uses_grid else self._compute_row_trial(settings)
        except InputError:
            return None

    def _compute_grid_trial(self, settings: Mapping[str, Any]) -> Trial | None:
        grid = self.get_grid(settings["grid_size"])
        n_core_cells = np.count_nonzero(grid.counts >= settings.get("density", 1))
        is_valid = grid.size == settings["grid_size"] and n_core_cells >= get_min_core_cell_count(self.n_clusters)
        if not is_valid and settings != self.default_settings:
            return None
        return self.cluster_cells(settings)

    def _compute_row_trial(self, settings: Mapping[str, Any]) -> Trial:
        model = self.base_run.method.build_estimator(**settings).fit_quietly(self.sample.X)
        return Trial(model.labels_, float(np.average(model.regions_.codes == CORE, weights=self.sample.weights)))

    def _build_grid(self, size: int) -> Grid:
        base_model = self.base_run.model
        if type(base_model) is TKMeans and isinstance(base_model.grid_, AdaptiveGrid):
            source = create_matrix_source(self.base_run.prepared.X)
            return resize_grid(base_model.grid_, source, self.n_clusters, size)
        model: Any = self.base_run.method.build_estimator(grid_size=size, n_clusters=self.n_clusters)
        return model.make_grid(self.base_run.prepared.X)
