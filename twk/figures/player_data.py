"""The input of the step player, for hosts that have no server."""

from collections.abc import Sequence
from typing import Any

from twk.analysis.rows import MapRows
from twk.figures.map_data import build_map_data
from twk.figures.scene import build_scene
from twk.figures.scripts import render_module_html
from twk.steps.step import Step

PLAYER_MODULE = "player/mount.js"


def build_panel(rows: MapRows, steps: Sequence[Step], *, title: str = "", **map_options: Any) -> dict[str, Any]:
    """Build one panel of the player. `map_options` are the keyword arguments of `build_map_data`."""
    return {"scene": build_scene(rows, steps, title=title), "map": build_map_data(rows, **map_options)}


def render_player_html(panels: Sequence[dict[str, Any]], height: str = "640px") -> str:
    """Render a player for `panels`. The page must load `build_script_bundle()` before it."""
    return render_module_html(PLAYER_MODULE, {"panels": panels}, height)
