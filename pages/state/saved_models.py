"""The uploaded model. It labels any table with its columns, and restores its settings on its training table."""

import numpy as np

from pages.state import actions
from pages.state.cache import SessionCache
from pages.state.cluster_names import set_cluster_names
from pages.state.results import get_dataset_run
from pages.state.session import (
    Dataset,
    OpenModel,
    Upload,
    UploadSlot,
    get_choices,
    get_state,
    report_error,
    update_choices,
)
from twk.analysis.repeat import restore_recipe_and_method
from twk.analysis.run import Run
from twk.errors import InputError
from twk.tables import Labels, Table
from twk.tables.saved import SavedModel, load_model

_LABELS_CACHE = SessionCache[tuple[Labels, tuple[str, ...]]]("Labelling…", max_size=2)


def submit_model_upload(upload: Upload, slot: UploadSlot = UploadSlot.DATA) -> None:
    """Queue a model file for `slot`. It is loaded during the script run, where an error can be reported."""
    get_state().pending.model_uploads[slot] = upload


def get_open_model(slot: UploadSlot = UploadSlot.DATA) -> OpenModel | None:
    """Load the queued model file, if any, and return the open model of `slot`."""
    if upload := get_state().pending.model_uploads.get(slot):
        try:
            _set_open_model(OpenModel(upload.name, load_model(upload.source, upload.name)), slot)
        except InputError as error:
            report_error(error)
        get_state().pending.model_uploads.pop(slot, None)
    return get_choices().open_models.get(slot)


def close_model(slot: UploadSlot = UploadSlot.DATA) -> None:
    """Discard the open model of `slot`."""
    open_models = get_choices().open_models
    update_choices(open_models=frozendict({key: value for key, value in open_models.items() if key is not slot}))


def is_model_applied() -> bool:
    """Return whether the current result has the labels of the open model."""
    return get_choices().applied_model is not None


def apply_model() -> None:
    """Have the next script run apply the open model again, after the settings have changed."""
    if open_model := get_open_model():
        _set_open_model(OpenModel(open_model.name, open_model.model))


def apply_model_settings(model: SavedModel) -> None:
    """Set the recipe and the method to those of `model`."""
    recipe, method = restore_recipe_and_method(model, get_choices().table)
    actions.set_recipe(recipe)
    actions.set_method(method)


def restore_model_choices() -> None:
    """Apply the open model to the open table, with its settings and names, once for each table that has its columns.

    If a fit with those settings reproduces the model's labels, that fit is shown, since it has steps.
    """
    open_model = get_open_model()
    table = get_choices().table
    if open_model is None or open_model.checked_table_digest == table.digest:
        return
    model = open_model.model
    try:
        recipe, method = restore_recipe_and_method(model, table)
        applied_run = get_dataset_run(Dataset(table, recipe, method, model))
    except InputError:  # The Model tab shows the reason.
        return
    fitted_run = _find_equal_fit(applied_run)
    apply_model_settings(model)
    if any(model.names):
        set_cluster_names(fitted_run or applied_run, model.names)
    _set_open_model(OpenModel(open_model.name, model, table.digest, fitted_run is not None, (recipe, method)))


def label_table(model: SavedModel, table: Table) -> tuple[Labels, tuple[str, ...]]:
    """Return the labels and notes of `model.label(table)`, cached."""
    return _LABELS_CACHE.get_or_compute((model, table.digest), lambda: model.label(table))


def _set_open_model(open_model: OpenModel, slot: UploadSlot = UploadSlot.DATA) -> None:
    update_choices(open_models=get_choices().open_models | {slot: open_model})


def _find_equal_fit(applied_run: Run) -> Run | None:
    """Return the fit with the settings of `applied_run`, if it gives each row the same cluster and region."""
    prepared = applied_run.prepared
    try:
        run = get_dataset_run(Dataset(prepared.table, prepared.recipe, applied_run.method))
    except InputError:
        return None
    array_pairs = (
        (run.prepared.X, prepared.X),
        (run.model.labels_, applied_run.model.labels_),
        (run.model.regions_.codes, applied_run.model.regions_.codes),
    )
    return run if all(np.array_equal(*arrays) for arrays in array_pairs) else None
