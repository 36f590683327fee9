"""The tuner: sliders, a map and curves, which the browser updates without the server during a drag."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pages.components.chart import FILL_VIEWPORT_HEIGHT, render_module
from pages.components.map_view import get_map_data
from pages.state import actions
from pages.state.cache import SessionCache
from pages.state.session import get_state
from twk.analysis.projection import ProjectedView
from twk.analysis.settings import AUTO
from twk.analysis.tuning.curves import ScoreCurves
from twk.analysis.tuning.result import TuningResult
from twk.analysis.tuning.stability import StabilityMap
from twk.figures.tuner_data import TUNER_MODULE, Variant, build_tuner_data, encode_variants, list_variants

_WIDGET_KEY = "tuner"
_TUNER_CACHE = SessionCache[dict[str, Any]](max_size=1)
_VARIANTS_CACHE = SessionCache[dict[str, Any]](max_size=3)


def render_tuner(tuning: TuningResult, view: ProjectedView) -> None:
    """Render the tuner. Releasing a slider sets its parameter."""
    key = (view.key, tuning.build_key(), tuning.min_confidence)
    data = _TUNER_CACHE.get_or_compute(key, lambda: build_tuner_data(tuning, view)) | {
        "map": get_map_data(tuning.run.prepared, view, tuning.run),
        "answeredRequestId": get_state().widgets.response_counts[_WIDGET_KEY],
    }
    on_message = partial(_apply_slider_values, tuning)
    render_module(TUNER_MODULE, _WIDGET_KEY, data, height=FILL_VIEWPORT_HEIGHT, on_message=on_message)


def prefetch_densities(tuning: TuningResult, view: ProjectedView, curves: ScoreCurves) -> None:
    """Send the clustering at every value of the density slider, so that a drag does not wait for the server."""
    all_settings = [tuning.settings | {"density": density} for density in curves.values]
    key = tuning.build_key("density")
    _send_variants("densities", key, tuning, view, lambda: list_variants(all_settings, curves.trials))


def prefetch_tiles(tuning: TuningResult, view: ProjectedView, stability_map: StabilityMap) -> None:
    """Send the clustering of every heatmap tile, so that a click does not wait for the server."""

    def list_tile_variants() -> list[Variant]:
        all_settings = [stability_map.get_settings(column, row) for row, column in stability_map.trials]
        return list_variants(all_settings, list(stability_map.trials.values()))

    _send_variants("tiles", tuning.runner.base_run.key, tuning, view, list_tile_variants)


def _send_variants(
    name: str, key: str, tuning: TuningResult, view: ProjectedView, get_variants: Callable[[], list[Variant]]
) -> None:
    """Use a separate message, which Streamlit sends again only when it changes."""
    data = _VARIANTS_CACHE.get_or_compute((name, key, view.key), lambda: encode_variants(tuning, view, get_variants()))
    render_module("tuning/prefetch.js", name, {"name": name, "variants": data}, height=0)


def _apply_slider_values(tuning: TuningResult, request: dict[str, Any]) -> None:
    """Set the parameters in `request`. One released at its automatic value is set to `AUTO`."""
    get_state().widgets.response_counts[_WIDGET_KEY] = request["id"]
    defaults = {slider.parameter.name: slider.default for slider in tuning.sliders if slider.parameter.automatic}
    params = {name: AUTO if value == defaults.get(name) else value for name, value in request["values"].items()}
    actions.set_params(**params)
