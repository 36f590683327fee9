"""The full-page player for one run, and its buttons that change the initial centers."""

from functools import partial
from typing import Any

from pages.components.player import get_panel, render_player
from pages.state import actions
from pages.state.cluster_names import get_export_names
from pages.state.query_parameters import get_initial_step
from pages.state.results import get_current_view
from pages.state.session import get_choices
from twk.analysis.run import Run
from twk.analysis.starts import list_start_actions, reseed_method, reset_initialization, set_initial_centers


def render_run_player(run: Run) -> None:
    """Render the steps of `run`, starting at the step in the URL."""
    view = get_current_view(run.prepared, allow_3d=True)
    panel = get_panel(run, view, names=get_export_names(run))
    render_player(
        [panel],
        "steps",
        fills_page=True,
        start=get_initial_step(),
        start_actions=list_start_actions(run),
        on_action=partial(_handle_start_request, run, panel["scene"]["key"]),
    )


def _handle_start_request(run: Run, scene_key: str, request: dict[str, Any]) -> None:
    choices = get_choices()
    is_same_data = (run.prepared.table.digest, run.prepared.recipe) == (choices.table.digest, choices.recipe)
    match request["action"]:
        case "spin":
            actions.set_method(reseed_method(choices.method))
        case "reset":
            actions.set_method(reset_initialization(choices.method))
        # The units are indices into one scene, which an earlier event may have replaced.
        case "place" if request["scene"] == scene_key and is_same_data:
            actions.set_method(set_initial_centers(run, request["step"], request["units"]))
