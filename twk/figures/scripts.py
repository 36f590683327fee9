"""Loading and bundling of the JavaScript that draws figures, for the app and for offline reports."""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from plotly.io.json import to_json_plotly

_FRONTEND_DIRECTORY = Path(__file__).parents[1] / "frontend"
_HOST_DIRECTORY = "host"
"""The directory of `twk/frontend` whose scripts load the modules and are not importable themselves."""


def read_frontend_file(path: str) -> str:
    """Read the file at `path`, relative to `twk/frontend`."""
    return (_FRONTEND_DIRECTORY / path).read_text(encoding="utf-8")


def read_module_sources() -> dict[str, str]:
    """Return the text of every ES module and style sheet, by its path relative to `twk/frontend`."""
    paths = (path.relative_to(_FRONTEND_DIRECTORY) for path in sorted(_FRONTEND_DIRECTORY.glob("*/**/*")))
    names = [path.as_posix() for path in paths if path.suffix in (".js", ".css") and path.parts[0] != _HOST_DIRECTORY]
    return {name: read_frontend_file(name) for name in names}


@cache
def build_script_bundle() -> str:
    """Build the one script that every host loads. It is safe inside a <script> element.

    It defines the globals `Plotly` and `twkFrontend`, whose `importModule(path)` imports a module of `twk/frontend`.
    """
    plotly_script = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    sources = json.dumps(read_module_sources()).replace("<", "\\u003c")
    loader = f'"use strict";\nconst sources = {sources};\n{read_frontend_file("host/loader.js")}'
    return f"{plotly_script};\n(() => {{\n{loader}}})();"


def render_module_html(module: str, data: Any, height: str = "640px") -> str:
    """Render an element that mounts an ES module. The page must load `build_script_bundle()` before it.

    Parameters
    ----------
    module : str
        A path relative to `twk/frontend`. The module exports ``render({root, data, send, state})``.
    data : JSON-serializable
        It may contain figures and arrays.
    height : str
        A CSS length.

    Returns
    -------
    str
    """
    script = f"twkFrontend.mountModule(document.currentScript.previousElementSibling, {to_json([module, data])[1:-1]})"
    style = f"display: flex; flex-direction: column; min-width: 0; height: {height}"
    return f'<div class="twk-chart" style="{style}"></div><script>{script}</script>'


def to_json(value: Any) -> str:
    """Serialize a figure, a scene, or a container of them, as JSON that is safe inside a <script> element."""
    return str(to_json_plotly(value))
