"""The map of a run's rows."""

from collections.abc import Sequence
from functools import partial
from time import monotonic
from typing import Any
from zlib import crc32

import numpy as np
import streamlit as st

from pages.components.chart import render_module
from pages.components.map_route import RowEndpoint, wait_for_first_answer
from pages.state.cache import SessionCache
from pages.state.cluster_names import get_export_names
from pages.state.results import get_current_view
from twk.analysis.projection import ProjectedView
from twk.analysis.rows import MapRows
from twk.analysis.run import Run
from twk.figures.map_data import build_map_data
from twk.figures.map_queries import answer_query
from twk.kernels.arrays import Bools, Ints
from twk.tables import PreparedData

MAX_DRAW_WAIT_SECONDS = 1.0
"""A hidden tab, or a player at an early step, asks for no rows."""

# An entry holds the only strong reference to its endpoint, so its URL expires with it.
_MAP_CACHE = SessionCache[tuple[RowEndpoint, dict[str, Any]]]("Drawing…", max_size=6)
_SELECTION_CACHE = SessionCache[Ints]("Selecting…", max_size=1)


def get_map_data(
    prepared: PreparedData,
    view: ProjectedView,
    run: Run | None = None,
    *,
    names: Sequence[str] = (),
    highlight: Bools | None = None,
    cluster_numbers: Ints | None = None,
) -> dict[str, Any]:
    """Return the data of a map whose queries this session answers. See `MapRows` for the parameters."""

    def create_map() -> tuple[RowEndpoint, dict[str, Any]]:
        model, regions = (run.model, run.regions) if run else (None, None)
        rows = MapRows(prepared, view, model, names, highlight, cluster_numbers, regions)
        endpoint = RowEndpoint(partial(answer_query, rows))
        return endpoint, build_map_data(rows, url=endpoint.url)

    checksums = [
        None if array is None else crc32(np.ascontiguousarray(array).data) for array in (highlight, cluster_numbers)
    ]
    return _MAP_CACHE.get_or_compute((view.key, run and run.key, tuple(names), *checksums), create_map)[1]


def wait_until_drawn(*map_data: dict[str, Any]) -> None:
    """Pause the script until the browser has fetched the first rows of each map, which must have been rendered.

    The browser mounts a component only after every element that it has received, and on few cores it also competes
    with the script. So the rest of a page would delay its maps.
    """
    if not st.context.url:  # The client is not a browser.
        return
    deadline = monotonic() + MAX_DRAW_WAIT_SECONDS
    for data in map_data:
        wait_for_first_answer(data["url"], deadline - monotonic())


def render_map(run: Run, key: str, *, height: int | str, selectable: bool = False) -> Ints | None:
    """Render the map of `run` in the current projection.

    Parameters
    ----------
    run : Run
    key : str
        The widget key.
    height : int or str
        Pixels, or a CSS length.
    selectable : bool, default=False
        Whether the user can select rows with a lasso or a box.

    Returns
    -------
    ndarray of int or None
        The indices into ``run.prepared.X`` of the selected rows, if there is a selection.
    """
    view = get_current_view(run.prepared)
    data = get_map_data(run.prepared, view, run, names=get_export_names(run))
    selection_key = f"{key}-selection"
    if key not in st.session_state:  # The map is being mounted, so it has no selection.
        st.session_state.pop(selection_key, None)

    def store_selection(selection: dict[str, Any]) -> None:
        st.session_state[selection_key] = selection

    render_module("map/mount.js", key, data | {"isSelectable": selectable}, height=height, on_message=store_selection)
    wait_until_drawn(data)
    selection = st.session_state.get(selection_key)
    if not selection or not selection["polygon"] or selection["viewKey"] != data["viewKey"]:
        st.session_state.pop(selection_key, None)
        return None
    polygon = selection["polygon"]
    return _SELECTION_CACHE.get_or_compute((view.key, repr(polygon)), lambda: view.find_rows_in_polygon(polygon))
