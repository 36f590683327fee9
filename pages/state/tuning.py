"""The cached result that the Tuning page shows for the user's choices."""

from functools import partial

from pages.state.cache import Fallback, SessionCache
from pages.state.results import get_current_prepared, get_run
from pages.state.session import get_choices
from twk.analysis.tuning.result import TuningResult, compute_tuning
from twk.analysis.tuning.trials import TrialRunner, drop_tunable_params

_RUNNER_CACHE = SessionCache[TrialRunner](max_size=2)
_TUNING_CACHE = SessionCache[TuningResult]("Clustering…", max_size=1)
_TUNING_FALLBACK = Fallback[TuningResult]()


def get_current_tuning() -> TuningResult:
    """Return the result for the chosen method, or the last successful result if it fails."""
    return _TUNING_FALLBACK.compute_with_fallback(_get_tuning)


def _get_tuning() -> TuningResult:
    method = get_choices().method
    base_run = get_run(get_current_prepared(), drop_tunable_params(method))
    runner = _RUNNER_CACHE.get_or_compute(base_run.key, lambda: TrialRunner(base_run))
    compute = partial(compute_tuning, runner, method, partial(get_run, base_run.prepared))
    return _TUNING_CACHE.get_or_compute((base_run.key, method), compute)
