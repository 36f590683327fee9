"""Cached results that follow from the user's choices: the prepared data, the run, its summary and the projection."""

import streamlit as st

from pages.server.hosting import get_limits
from pages.state.cache import Fallback, SessionCache
from pages.state.session import DEFAULT_ALGORITHM, Dataset, get_choices
from twk.analysis.applied_model import apply_saved_model, prepare_with_model
from twk.analysis.profiles.summary import RunSummary, summarize_run
from twk.analysis.projection import ProjectedView, Projection, project_rows
from twk.analysis.run import Method, Run, run
from twk.analysis.settings import estimate_fit_operations
from twk.errors import InputError
from twk.samples.gallery import DEFAULT_SAMPLE_NAME, GALLERY
from twk.tables import PreparedData, Recipe, Table, prepare

_PREPARED_CACHE = SessionCache[PreparedData]("Preparing…", max_size=3)
_RUN_CACHE = SessionCache[Run]("Clustering…", max_size=6)
_VIEW_CACHE = SessionCache[ProjectedView]("Projecting the rows…")
_SUMMARY_CACHE = SessionCache[RunSummary]("Describing the clusters…")
_PREPARED_FALLBACK = Fallback[PreparedData]()
_RUN_FALLBACK = Fallback[Run]()


def get_prepared(table: Table, recipe: Recipe) -> PreparedData:
    """Return `prepare(table, recipe)`, cached."""
    return _PREPARED_CACHE.get_or_compute((table.digest, table.name, recipe), lambda: prepare(table, recipe))


def get_run(prepared: PreparedData, method: Method) -> Run:
    """Return `run(prepared, method)`, cached. Raise `InputError` if it exceeds the limit of a hosted server."""

    def fit() -> Run:
        if estimate_fit_operations(method, len(prepared.X)) > get_limits().max_fit_operations:
            raise InputError(
                f"These settings ask for more work on {len(prepared.X):,} rows than this shared server allows. "
                "Lower K, the number of starts or the maximum number of iterations, or run twk on your own computer."
            )
        return run(prepared, method)

    return _RUN_CACHE.get_or_compute((prepared.cache_key, prepared.table.name, method), fit)


def get_dataset_prepared(dataset: Dataset) -> PreparedData:
    """Return the table of `dataset`, prepared by its saved model if it has one, else by its recipe."""
    table, recipe, _, saved_model = dataset
    if saved_model is None:
        return get_prepared(table, recipe)
    key = (table.digest, table.name, recipe, saved_model)
    return _PREPARED_CACHE.get_or_compute(key, lambda: prepare_with_model(saved_model, table, recipe))


def get_dataset_run(dataset: Dataset) -> Run:
    """Return the labels of the saved model of `dataset` if it has one, else the fit of its method."""
    prepared = get_dataset_prepared(dataset)
    saved_model = dataset.saved_model
    if saved_model is None:
        return get_run(prepared, dataset.method)
    key = (prepared.cache_key, prepared.table.name, saved_model)
    return _RUN_CACHE.get_or_compute(key, lambda: apply_saved_model(saved_model, prepared, dataset.method))


def get_last_run() -> Run | None:
    """Return the last result of `get_current_run`, without computing anything."""
    return _RUN_FALLBACK.get_last_value()


def get_fitted_n_clusters(method: Method) -> int | None:
    """Return the K of the last result shown, if that is a fit of `method` on the open table."""
    last_run = get_last_run()
    is_match = last_run and last_run.method == method and last_run.prepared.table.digest == get_choices().table.digest
    return last_run.model.n_clusters_ if last_run and is_match else None


def get_summary(run: Run) -> RunSummary:
    """Return `summarize_run(run)`, cached."""
    return _SUMMARY_CACHE.get_or_compute(run.key, lambda: summarize_run(run))


def get_current_prepared() -> PreparedData:
    """Return the open table prepared with the chosen recipe, or the last successful result if that fails."""
    return _PREPARED_FALLBACK.compute_with_fallback(lambda: get_dataset_prepared(get_choices().dataset))


def get_current_run() -> Run:
    """Return the chosen method's run, or the last successful run if it fails."""
    return _RUN_FALLBACK.compute_with_fallback(lambda: get_dataset_run(get_choices().dataset))


def get_current_view(prepared: PreparedData, allow_3d: bool = False) -> ProjectedView:
    """Return `prepared` in the chosen projection. Unless `allow_3d`, the default projection replaces a 3-D one."""
    projection = get_choices().projection
    if projection.kind == "3d" and not allow_3d:
        projection = Projection()
    labeled_run = get_current_run() if projection.uses_labels else None
    if labeled_run and labeled_run.prepared.cache_key != prepared.cache_key:  # Its labels belong to other rows.
        labeled_run = None
        projection = Projection()

    def compute_view() -> ProjectedView:
        labels = labeled_run.model.labels_ if labeled_run else None
        if projection.kind != "tsne":
            return project_rows(prepared, projection, labels=labels)
        progress_bar = st.progress(0.0)
        view = project_rows(prepared, projection, on_progress=progress_bar.progress)
        progress_bar.empty()
        return view

    return _VIEW_CACHE.get_or_compute((prepared.cache_key, projection, labeled_run and labeled_run.key), compute_view)


def precompile_default_sample() -> None:
    """Compile, or load from disk, the kernels that the first chart needs. This requires no session."""
    sample = GALLERY[DEFAULT_SAMPLE_NAME]
    table = sample.load_table()
    run(prepare(table, sample.build_recipe(table)), Method(DEFAULT_ALGORITHM, {"n_clusters": sample.n_clusters}))
