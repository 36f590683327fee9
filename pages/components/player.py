"""The step player, which runs in the browser."""

from collections.abc import Mapping, Sequence
from typing import Any

from pages.components.chart import FILL_VIEWPORT_HEIGHT, EventHandler, render_module
from pages.components.map_view import get_map_data
from pages.state.cache import SessionCache
from pages.state.session import get_state
from twk.analysis.projection import ProjectedView
from twk.analysis.rows import MapRows
from twk.analysis.run import Run
from twk.analysis.starts import StartAction
from twk.figures.player_data import PLAYER_MODULE
from twk.figures.scene import build_scene
from twk.kernels.arrays import Bools, Ints

_SCENE_CACHE = SessionCache[dict[str, Any]]("Drawing…", max_size=6)


def get_panel(
    run: Run,
    view: ProjectedView,
    *,
    title: str = "",
    names: Sequence[str] = (),
    highlight: Bools | None = None,
    cluster_numbers: Ints | None = None,
) -> dict[str, Any]:
    """Return the steps and the map of `run` as one panel of the player. See `MapRows` for the parameters."""
    map_data = get_map_data(run.prepared, view, run, names=names, highlight=highlight, cluster_numbers=cluster_numbers)
    rows = MapRows(run.prepared, view, run.model, names, highlight, cluster_numbers, run.regions)
    scene = _SCENE_CACHE.get_or_compute((map_data["key"], title), lambda: build_scene(rows, run.steps, title=title))
    return {"scene": scene, "map": map_data}


def render_player(
    panels: Sequence[dict[str, Any]],
    key: str,
    *,
    height: int | str = FILL_VIEWPORT_HEIGHT,
    fills_page: bool = False,
    start: str = "first",
    default_start: str = "first",
    start_actions: Mapping[str, StartAction] | None = None,
    on_action: EventHandler | None = None,
) -> None:
    """Render one panel with its guide, or several side by side with linked steps, zoom and hover.

    Parameters
    ----------
    panels : sequence of dict
        From `get_panel`.
    key : str
        The widget key.
    height : int or str
        Pixels, or a CSS length.
    fills_page : bool
        Whether the player captures the keys that would scroll the page.
    start : str
        The initial step: "first", "last" or a step number.
    default_start : str
        The step that the URL omits: "first" or "last".
    start_actions : mapping, optional
        The initialization buttons, by action name.
    on_action : callable, optional
        Receives the browser's request when one of those buttons is used.
    """
    # The player waits for this count to change after each request, even if the resulting run is identical.
    response_count = get_state().widgets.response_counts[key]

    def handle_request(request: dict[str, Any]) -> None:
        get_state().widgets.response_counts[key] = response_count + 1
        if on_action:
            on_action(request)

    data = {
        "panels": panels,
        "name": key,
        "start": start,
        "defaultStart": default_start,
        "keyScope": "page" if fills_page else "arrows",
        "actions": {name: {"label": start.label, "help": start.help} for name, start in (start_actions or {}).items()},
        "responseCount": response_count,
    }
    render_module(PLAYER_MODULE, key, data, height=height, on_message=handle_request)
