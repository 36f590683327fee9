"""The pinned result. Only its inputs are stored, since a fit is deterministic."""

from pages.state.results import get_dataset_run
from pages.state.session import Dataset, get_choices, update_choices
from twk.analysis.applied_model import AppliedRun
from twk.analysis.run import Run


def pin_run(run: Run) -> None:
    """Pin `run`, in place of the previously pinned result."""
    saved_model = run.saved_model if isinstance(run, AppliedRun) else None
    update_choices(pinned_dataset=Dataset(run.prepared.table, run.prepared.recipe, run.method, saved_model))


def unpin_run() -> None:
    """Discard the pinned result."""
    update_choices(pinned_dataset=None)


def get_pinned_run() -> Run | None:
    """Return the pinned result, if any. Its table and rows can differ from those of the current run."""
    dataset = get_choices().pinned_dataset
    return get_dataset_run(dataset) if dataset else None
