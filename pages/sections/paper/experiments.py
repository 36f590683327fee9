"""The experiment results on the bundled and uploaded datasets, and the uploader for the latter."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.components.text import escape_markdown
from pages.components.uploads import render_file_input
from pages.state.cache import SessionCache
from pages.state.session import Upload, get_choices, get_state, report_error, update_choices
from twk.errors import InputError
from twk.experiments.datasets import BenchmarkDataset, build_benchmark_dataset, load_bundled_datasets, sort_datasets
from twk.experiments.evaluation import ExperimentResult
from twk.experiments.heart import is_heart_table, run_heart_experiment
from twk.experiments.protocol import ALGORITHM_CONFIGS, run_protocol
from twk.tables import SUFFIXES, read_table

MAX_ADDED_DATASETS = 24
MAX_UPLOAD_MEGABYTES = 20
UPLOADER_KEY = "paper-upload"

type Results = tuple[ExperimentResult, ...]
type ProgressReporter = Callable[[float, str], object]

_BUNDLED_RESULTS_CACHE = SessionCache[dict[str, Results]](max_size=1)


def get_paper_results() -> list[ExperimentResult]:
    """Evaluate any pending uploads, and return the results on all datasets in table order."""
    placeholder = st.empty()
    bundled_results = _BUNDLED_RESULTS_CACHE.get_or_compute(
        (), partial(_evaluate_bundled_datasets, placeholder.progress)
    )
    _evaluate_pending_files(placeholder.progress)
    placeholder.empty()
    results_by_name = {**bundled_results, **get_choices().added_paper_results}
    datasets = sort_datasets(results[0].dataset for results in results_by_name.values())
    return [result for dataset in datasets for result in results_by_name[dataset.name]]


def get_heart_results() -> Results:
    """Return the results on the uploaded heart dataset, or else on the bundled one."""
    return get_choices().added_heart_results or _evaluate_bundled_heart()


def render_dataset_uploader() -> None:
    """Render the uploader for additional datasets, and a button that removes them."""
    render_file_input(
        "Add sets",
        UPLOADER_KEY,
        lambda upload: get_state().pending.paper_files.append(upload),
        type=SUFFIXES,
        accept_multiple_files=True,
        max_upload_size=MAX_UPLOAD_MEGABYTES,
        help="Tables whose last column is the known label. One that is named after a set of the paper, such as "
        "seeds.csv, stands for that set. Any other is run as your own, with a cluster for each class.",
    )
    choices = get_choices()
    if choices.added_paper_results or choices.added_heart_results:
        help_text = "Take the sets that you added out of the tables."
        st.button("Remove added", on_click=_remove_added_datasets, help=help_text)


def _remove_added_datasets() -> None:
    get_state().pending.paper_files = []
    update_choices(added_paper_results=frozendict(), added_heart_results=())


def _evaluate_bundled_datasets(report_progress: ProgressReporter) -> dict[str, Results]:
    datasets = load_bundled_datasets()
    results_by_name = {}
    for index, dataset in enumerate(datasets):
        report_progress(index / len(datasets), f"Rerunning {dataset.name}, set {index + 1} of {len(datasets)}…")
        results_by_name[dataset.name] = _evaluate_bundled_dataset(dataset.name, dataset)
    return results_by_name


def _evaluate_pending_files(report_progress: ProgressReporter) -> None:
    pending_files = get_state().pending.paper_files
    error_messages = []
    while pending_files:
        upload = pending_files[0]
        remaining_text = f" ({len(pending_files) - 1} more to come)" if len(pending_files) > 1 else ""
        progress_text = escape_markdown(f"Running {upload.name}{remaining_text}…")
        try:
            _evaluate_file(upload, report_progress, progress_text)
        except InputError as error:
            error_messages.append(str(error))
        del pending_files[0]
    if error_messages:
        report_error(" ".join(error_messages))


def _evaluate_file(upload: Upload, report_progress: ProgressReporter, progress_text: str) -> None:
    report_progress(0.0, progress_text)
    table = read_table(upload.source, upload.name)
    if is_heart_table(table):
        update_choices(added_heart_results=tuple(run_heart_experiment(table)))
        return
    dataset = build_benchmark_dataset(table)
    added_results = get_choices().added_paper_results
    if len(added_results) >= MAX_ADDED_DATASETS and dataset.name not in added_results:
        raise InputError(f"{upload.name} was left out, since at most {MAX_ADDED_DATASETS} sets can be added.")
    results = []
    for result in run_protocol(dataset):
        results.append(result)
        report_progress(len(results) / len(ALGORITHM_CONFIGS), progress_text)
    update_choices(added_paper_results=added_results | {dataset.name: tuple(results)})


@st.cache_resource(show_spinner=False)
def _evaluate_bundled_dataset(name: str, _dataset: BenchmarkDataset) -> Results:
    """Cached by `name` for all sessions, because the bundled datasets are public."""
    return tuple(run_protocol(_dataset))


@st.cache_resource(show_spinner="Rerunning the heart experiment…")
def _evaluate_bundled_heart() -> Results:
    return tuple(run_heart_experiment())
