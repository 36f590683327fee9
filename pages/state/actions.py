"""Changes to the user's choices that keep the dependent choices consistent."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pages.state.results import get_fitted_n_clusters
from pages.state.session import (
    DEFAULT_ALGORITHM,
    RememberedMethod,
    TableSettings,
    Upload,
    UploadSlot,
    get_choices,
    get_state,
    load_sample_table,
    update_choices,
)
from twk.analysis.projection import Projection
from twk.analysis.run import Method
from twk.analysis.settings import AUTO, adapt_recipe, with_algorithm, with_params, with_supported_params
from twk.catalog import ALGORITHMS
from twk.samples.gallery import SampleDataset, find_sample
from twk.tables import Recipe, Table, default_recipe

MAX_REMEMBERED_TABLES = 50


def open_sample(sample_or_name: SampleDataset | str) -> None:
    """Open a gallery or generated sample with the current algorithm, and stash the user's own table.

    A sample that was open earlier gets its settings back. An unknown name is ignored.
    """
    sample = find_sample(sample_or_name) if isinstance(sample_or_name, str) else sample_or_name
    if sample is None:
        return
    table = load_sample_table(sample.name, sample)
    choices = get_choices()
    algorithm = choices.method.algorithm
    default_method = Method(algorithm, {"n_clusters": sample.n_clusters})
    _switch_table(table, sample, TableSettings(sample.build_recipe(table), Projection(), default_method, frozendict()))
    switch_algorithm(algorithm)


def open_table(table: Table, recipe: Recipe | None = None, method: Method | None = None) -> None:
    """Open the user's own table. One that was open earlier gets its settings back.

    Parameters
    ----------
    table : Table
    recipe : Recipe, optional
        Defaults to `default_recipe(table)`.
    method : Method, optional
        Defaults to automatic K: with the current algorithm if that can choose K, else with the default algorithm.
    """
    algorithm = get_choices().method.algorithm
    if not ALGORITHMS[algorithm].card.chooses_k:
        algorithm = DEFAULT_ALGORITHM
    default_method = Method(algorithm, {"n_clusters": AUTO})
    _switch_table(
        table, None, TableSettings(recipe or default_recipe(table), Projection(), default_method, frozendict())
    )
    choices = get_choices()
    update_choices(recipe=recipe or choices.recipe, method=method or choices.method)


def reopen_table(table: Table) -> None:
    """Replace the open table by another reading of the same file, and keep each setting that still applies."""
    choices = get_choices()
    recipe = adapt_recipe(choices.recipe, choices.table, table)
    _switch_table(table, None, _drop_initial_centers(_get_settings()._replace(recipe=recipe)))
    if (table.n_rows, table.dialect.sheet) == (choices.table.n_rows, choices.table.dialect.sheet):  # The same rows.
        namings = tuple(
            replace(naming, table_digest=table.digest) if naming.table_digest == choices.table.digest else naming
            for naming in choices.cluster_namings
        )
        update_choices(cluster_namings=namings)


def set_recipe(recipe: Recipe) -> None:
    """Set the preprocessing. A change drops user-placed centers, which are coordinates in the old feature space."""
    if recipe != get_choices().recipe:
        _apply_settings(_drop_initial_centers(_get_settings()._replace(recipe=recipe)))


def set_method(method: Method) -> None:
    """Set the algorithm and all its parameters. The previous algorithm's parameters are remembered."""
    choices = get_choices()
    remembered_methods = record_previous_method(choices.remembered_methods, choices.method, method)
    update_choices(method=method, remembered_methods=remembered_methods)


def switch_algorithm(algorithm: str) -> None:
    """Select `algorithm`, with the parameters that it last had on this table and with the current K."""
    choices = get_choices()
    set_method(restore_method(choices.remembered_methods, choices.method, algorithm))


def set_params(**params: Any) -> None:
    """Set those of `params` that the current algorithm has. An outdated page can show the controls of another."""
    set_method(with_supported_params(get_choices().method, **params))


def set_upload(slot: UploadSlot, upload: Upload | None) -> None:
    """Replace the upload in `slot`, or empty the slot if `upload` is None."""
    uploads = get_choices().uploads | {slot: upload}
    update_choices(uploads=frozendict({key: value for key, value in uploads.items() if value is not None}))


def select_tab(key: str, title: str) -> None:
    """Open the tab called `title` in the tab group `key`."""
    get_state().widgets.selected_tabs[key] = title


def record_previous_method(
    remembered_methods: frozendict[str, RememberedMethod], previous: Method, method: Method
) -> frozendict[str, RememberedMethod]:
    """Return `remembered_methods`, with `previous` added if `method` has another algorithm."""
    if method.algorithm == previous.algorithm:
        return remembered_methods
    return remembered_methods | {previous.algorithm: RememberedMethod(previous, get_fitted_n_clusters(previous))}


def restore_method(remembered_methods: Mapping[str, RememberedMethod], current: Method, algorithm: str) -> Method:
    """Return `algorithm` with its remembered parameters and the K of `current`.

    An automatic K stays automatic if `current` still has the number of clusters that it selected.
    """
    if algorithm == current.algorithm:
        return current
    method = with_algorithm(current, algorithm, get_fitted_n_clusters(current))
    remembered = remembered_methods.get(algorithm)
    if remembered is None:
        return method
    n_clusters = method.params["n_clusters"]
    if n_clusters in (remembered.fitted_n_clusters, remembered.method.params.get("n_clusters")):
        return remembered.method
    return with_params(remembered.method, n_clusters=n_clusters)


def _switch_table(table: Table, sample: SampleDataset | None, default_settings: TableSettings) -> None:
    choices = get_choices()
    table_settings = dict(choices.table_settings)
    table_settings[choices.table.digest] = _get_settings()
    settings = table_settings.pop(table.digest, default_settings)
    user_dataset = choices.stashed_dataset if choices.sample else choices.dataset
    update_choices(
        table=table,
        sample=sample,
        stashed_dataset=user_dataset if sample else None,
        table_settings=frozendict(list(table_settings.items())[-MAX_REMEMBERED_TABLES:]),
    )
    _apply_settings(settings)


def _get_settings() -> TableSettings:
    choices = get_choices()
    return TableSettings(choices.recipe, choices.projection, choices.method, choices.remembered_methods)


def _apply_settings(settings: TableSettings) -> None:
    update_choices(**settings._asdict())


def _drop_initial_centers(settings: TableSettings) -> TableSettings:
    remembered_methods = {
        algorithm: remembered._replace(method=remembered.method.drop_initial_centers())
        for algorithm, remembered in settings.remembered_methods.items()
    }
    return settings._replace(
        method=settings.method.drop_initial_centers(), remembered_methods=frozendict(remembered_methods)
    )
