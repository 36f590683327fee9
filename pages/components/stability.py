"""The stability of a run's clusters, computed once with a progress bar."""

from functools import partial

from pages.components.progress import compute_with_progress
from pages.state.cache import SessionCache
from twk.analysis.evaluation.resampling import RESAMPLE_COUNT, ClusterStability, compute_run_stability
from twk.analysis.run import Run

_STABILITY_CACHE = SessionCache[ClusterStability](f"Refitting on {RESAMPLE_COUNT} resamples…", max_size=8)


def get_cluster_stability(run: Run) -> ClusterStability:
    """Return `compute_run_stability(run)`, cached."""
    return compute_with_progress(_STABILITY_CACHE, run.key, partial(compute_run_stability, run))
