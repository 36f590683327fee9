"""Conversion between the choices and URL query parameters, so that a copied link to a sample opens the same view."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from pages.state import actions
from pages.state.results import get_prepared
from pages.state.session import (
    DEFAULT_ALGORITHM,
    Upload,
    UploadSlot,
    get_choices,
    get_state,
    report_error,
    set_notice,
    update_choices,
)
from twk.analysis.projection import PROJECTION_LABELS, Projection
from twk.analysis.run import Method
from twk.analysis.settings import decode_method_query, encode_method_query
from twk.errors import InputError
from twk.samples.gallery import SampleDataset, find_sample
from twk.tables import Recipe, read_table

# URL keys appear in users' saved links, so they must not change. `twk.analysis.settings` has the method's keys.
SAMPLE_KEY = "data"
PROJECTION_KEY = "view"
AXIS_KEYS = ("x", "y")
STEP_KEY = "step"
HIGHLIGHT_KEY = "highlight"
PRIVATE_QUERY = frozendict(table="private")
"""Marks a link that was copied while an upload was open."""
BASELINE_PREFIX = "vs."
RECIPE_FIELD_BY_KEY = frozendict(
    {
        "columns": "columns",
        "label": "label",
        "scaling": "scaling",
        "missing": "missing",
        "as_categories": "as_categories",
        "transforms": "transforms",
        "weights": "weights",
        "missing_codes": "missing_codes",
    }
)

MAX_AXIS_DIGITS = 4
PRIVATE_LINK_NOTICE = (
    "This link was copied from a tab with an uploaded table, and a link never carries an upload. "
    "Ask its sender for the file, and upload it on the Data page."
)


def restore_from_url(startup_file: Path | None) -> None:
    """Apply the address at which the tab loaded the app, once. A new workspace opens `startup_file` by default."""
    state = get_state()
    if state.is_url_restored:
        return
    query = state.initial_link.query
    is_new_workspace = not state.history.snapshots
    if sample := find_sample(query.get(SAMPLE_KEY, "")):
        _open_sample_link(sample, query)
        _apply_view_parameters(query)
    elif is_new_workspace:
        if startup_file is not None:
            _open_startup_file(startup_file)
        _apply_view_parameters(query)
    if PRIVATE_QUERY.items() <= query.items() and get_choices().sample is not None:
        if dataset := get_choices().stashed_dataset:
            actions.open_table(dataset.table)
        else:
            get_state().pending.notice_text = get_state().pending.notice_text or PRIVATE_LINK_NOTICE
    if text := get_state().pending.notice_text:
        set_notice(f"{text} {get_choices().data_title} is shown.")
        get_state().pending.notice_text = None
    get_state().is_url_restored = True


def get_initial_step(default: str = "first") -> str:
    """Return the step number in the tab's initial address if that names the current page, else `default`."""
    state = get_state()
    link = state.initial_link
    return link.query.get(STEP_KEY, default) if link.page_title == state.request.page_title else default


def build_query() -> dict[str, str]:
    """Encode the choices and the page's own parameters.

    The user's own table gives `PRIVATE_QUERY`: nobody else could open it, and its column names can be private.
    """
    choices = get_choices()
    if choices.sample is None:
        return dict(PRIVATE_QUERY)
    query = {SAMPLE_KEY: choices.sample.name} | encode_method_query(choices.method)
    sample_recipe = choices.sample.build_recipe(choices.table)
    for key, field_name in RECIPE_FIELD_BY_KEY.items():
        value = getattr(choices.recipe, field_name)
        if value != getattr(sample_recipe, field_name):
            query[key] = json.dumps(value, separators=(",", ":"), default=dict)
    if choices.projection != Projection():
        query[PROJECTION_KEY] = choices.projection.kind
    if choices.projection.kind == "pair":
        query |= dict(zip(AXIS_KEYS, map(str, choices.projection.columns), strict=True))
    return query | get_state().request.page_query


def _open_startup_file(path: Path) -> None:
    try:
        with st.spinner("Reading the file…", show_time=True):
            table = read_table(path)
    except InputError as error:
        report_error(f"{error} An example is shown in its place.")
        return
    actions.open_table(table)
    actions.set_upload(UploadSlot.DATA, Upload(path.name, path, table=table, needs_read=False))


def _open_sample_link(sample: SampleDataset, query: Mapping[str, str]) -> None:
    """Open `sample` with its defaults, so that a link gives the same view whatever the workspace held."""
    actions.open_sample(sample)
    actions.set_recipe(sample.build_recipe(get_choices().table))
    actions.set_recipe(_decode_recipe(query))
    actions.set_method(Method(DEFAULT_ALGORITHM, {"n_clusters": sample.n_clusters}))
    update_choices(projection=Projection(), baseline=None)


def _apply_view_parameters(query: Mapping[str, str]) -> None:
    actions.set_method(decode_method_query(query, get_choices().method))
    if query.get(PROJECTION_KEY) in PROJECTION_LABELS:
        columns = (_decode_axis_column(query, 0), _decode_axis_column(query, 1))
        update_choices(projection=Projection(query[PROJECTION_KEY], columns))
    update_choices(is_highlighted=query.get(HIGHLIGHT_KEY) == "1")
    get_state().pending.baseline_query = {key: text for key, text in query.items() if key.startswith(BASELINE_PREFIX)}


def _decode_axis_column(query: Mapping[str, str], axis: int) -> int:
    text = query.get(AXIS_KEYS[axis], "")[:MAX_AXIS_DIGITS]
    return int(text) if text.isdecimal() else axis


def _decode_recipe(query: Mapping[str, str]) -> Recipe:
    """Return the recipe in `query`, or the current one if that is invalid for the open table."""
    choices = get_choices()
    with suppress(ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        changes = {name: _decode_recipe_value(query[key]) for key, name in RECIPE_FIELD_BY_KEY.items() if key in query}
        recipe = replace(choices.recipe, **changes)
        get_prepared(choices.table, recipe)
        return recipe
    return choices.recipe


def _decode_recipe_value(text: str) -> Any:
    value = json.loads(text)
    if isinstance(value, dict):
        return {name: tuple(item) if isinstance(item, list) else item for name, item in value.items()}
    if isinstance(value, list):
        return tuple(map(str, value))
    return None if value is None else str(value)
