"""The component that mounts ES modules and plotly figures. Unlike `st.plotly_chart`, it preserves zoom across reruns.

The server imports this module before it starts listening, so it must not import `pages.state`, which is slow to load.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any
from zlib import crc32

import streamlit as st
from starlette.responses import Response
from starlette.routing import Route

from pages.components.map_route import ROW_QUERY_ROUTE
from twk.figures.scripts import build_script_bundle, read_frontend_file, to_json

# The path contains a checksum of the content, so browsers can cache it indefinitely.
BUNDLE_PATH = f"scripts/{crc32(build_script_bundle().encode()):x}.js"
BUNDLE_HEADERS = {"Cache-Control": "public, max-age=31536000, immutable"}
ROUTES = [
    Route(f"/{BUNDLE_PATH}", Response(build_script_bundle(), headers=BUNDLE_HEADERS, media_type="text/javascript")),
    ROW_QUERY_ROUTE,
]
"""The routes that the component requests, relative to the app's base path."""

FILL_VIEWPORT_HEIGHT = "max(440px, 100vh - var(--twk-top) - 16px)"

type EventHandler = Callable[[Any], None]


def render_module(
    module: str | None,
    key: str,
    data: Any,
    *,
    height: int | str = 460,
    on_message: EventHandler | None = None,
    figure: Any = None,
    on_click: EventHandler | None = None,
) -> None:
    """Mount an ES module, draw a plotly figure, or both.

    Parameters
    ----------
    module : str or None
        A path relative to `twk/frontend`. The module exports ``render({root, plot, data, send, state})``, which runs
        whenever the data or the theme changes, and optionally ``dispose({root, state})``.
    key : str
        The widget key. The element gets the CSS class `st-key-<key>`.
    data : JSON-serializable
        Passed to `render`.
    height : int or str
        Pixels, or a CSS length such as `FILL_VIEWPORT_HEIGHT`.
    on_message : callable, optional
        Receives each value that the module passes to `send`.
    figure : plotly figure, optional
        Drawn before `render` runs, which receives its element as `plot`.
    on_click : callable, optional
        Receives the `x`, `y`, `curve`, `index` and `customdata` of a clicked point of `figure`.
    """
    _register_component()(
        key=key,
        data={
            "module": module,
            "figure": None if figure is None else to_json(figure),
            "json": to_json(data),
            "height": f"{height}px" if isinstance(height, int) else height,
            "isClickable": on_click is not None,
        },
        on_click_change=partial(dispatch_event, key, "click", on_click),
        on_message_change=partial(dispatch_event, key, "message", on_message),
    )


def render_chart(figure: Any, key: str, *, data: Any = None, **options: Any) -> None:
    """Render a plotly figure. `options` are the keyword arguments of `render_module`."""
    render_module(None, key, data, figure=figure, **options)


@cache
def _register_component() -> Callable[..., Any]:
    code = f'const BUNDLE_PATH = "{BUNDLE_PATH}";\n{read_frontend_file("host/streamlit.js")}'
    return st.components.v2.component("chart", js=code, isolate_styles=False)


def dispatch_event(key: str, event_name: str, handler: EventHandler | None) -> None:
    """Pass the payload of the event `event_name` of the component `key` to `handler`, if there is one."""
    # Streamlit merges the event into the component's state, which it has dropped if the page is outdated.
    st.session_state.setdefault(key, {})
    payload = st.session_state[key].get(event_name)
    if handler and payload is not None:
        handler(payload)
