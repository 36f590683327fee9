"""The step player as notebook output."""

import secrets
import warnings
from html import escape
from importlib.util import find_spec
from typing import Any

import numpy as np
lazy import marimo
lazy from IPython.display import display

from twk.analysis.fitted_run import build_fitted_run
from twk.analysis.projection import ProjectedView, project_rows
from twk.errors import InputError
from twk.figures import viewer_data
from twk.figures.scripts import build_script_bundle
from twk.kernels.arrays import Ints
lazy from twk.notebook.bridge import SelectionBridge

_DATASET_NAME = "model"
_DESCRIPTION = "The steps of the clustering"
_MIN_HEIGHT = 300


class StepsDisplay:
    """The result of `show_steps`. A notebook draws it as the last expression of a cell.

    The picture is a self-contained frame, so it needs no kernel and survives an export to HTML. Only `selected_rows`
    needs a running kernel.
    """

    def __init__(self, page: str, height: int, view: ProjectedView, channel: str) -> None:
        self._page = page
        self._height = height
        self._view = view
        self._bridge = SelectionBridge(channel=channel) if find_spec("anywidget") else None

    @property
    def selected_rows(self) -> Ints:
        """The positions in `X` of the rows inside the lasso on the Rows tab, in ascending order."""
        if self._bridge is None:
            raise ImportError("selected_rows needs anywidget; install twk with its `notebook` extra.")
        polygon = self._bridge.polygon
        return self._view.find_rows_in_polygon(polygon) if polygon else np.empty(0, np.intp)

    def to_html(self) -> str:
        """Return the player as a complete HTML page that makes no request."""
        return self._page

    def _repr_html_(self) -> str:
        style = f"width: 100%; height: {self._height}px; border: 0"
        return f'<div><iframe title="{_DESCRIPTION}" style="{style}" srcdoc="{escape(self._page)}"></iframe></div>'

    def _ipython_display_(self) -> None:
        # Two outputs: an exported notebook fetches the code of a widget from a CDN, so the picture must not be one.
        display({"text/html": self._repr_html_(), "text/plain": _DESCRIPTION}, raw=True)
        if self._bridge is not None:
            display(self._bridge)

    def _display_(self) -> Any:
        """Return the output for marimo."""
        frame = marimo.iframe(self._page, height=f"{self._height}px")
        return frame if self._bridge is None else marimo.vstack([frame, marimo.ui.anywidget(self._bridge)])


def show_steps(model: Any, X: Any, *, height: int = 640) -> StepsDisplay:
    """Show the run of a fitted model step by step, with a density slider and a map on which to select rows.

    Parameters
    ----------
    model : fitted estimator, or pipeline that ends in one
        It is not modified. Unless it has kept its steps, a copy is fitted to `X` again to record them.
    X : array-like or data frame of shape (n_samples, n_features)
        The rows that `model` was fitted to.
    height : int, default=640
        In pixels.

    Returns
    -------
    StepsDisplay

    Raises
    ------
    InputError
        If `model` is not a twk estimator, or `X` does not match it.

    Warns
    -----
    UserWarning
        If the repeated fit gives other clusters than `model`. Only the model's result is then shown.
    """
    if type(height) is not int or height < _MIN_HEIGHT:
        raise InputError(f"height must be an integer of at least {_MIN_HEIGHT}; got {height!r}.")
    run, is_replayed = build_fitted_run(model, X, needs_steps=True)
    if not is_replayed:
        warnings.warn(
            "A fit to X does not reproduce model, so only its result is shown. Pass the training rows, and fit with "
            "keep_steps=True if sample_weight or a random_state other than an integer is used.",
            stacklevel=2,
        )
    view = project_rows(run.prepared)
    views = {"steps": viewer_data.build_steps_view(run, view)}
    if is_replayed and run.method.algorithm and "density" in run.model.get_params():
        views["density"] = viewer_data.build_density_view(run, view)
    views["rows"] = viewer_data.build_rows_view(run, view)

    scripts = [build_script_bundle()]
    for name, content in views.items():
        scripts.append(viewer_data.render_view_script(viewer_data.format_view_key(_DATASET_NAME, name), content))
    channel = secrets.token_hex()
    page = viewer_data.render_viewer_html(
        run.model.card.label,
        [viewer_data.DatasetEntry(_DATASET_NAME, "", "", list(views))],
        "".join(f"<script>{script}</script>" for script in scripts),
        {"channel": channel},
    )
    return StepsDisplay(page, height, view, channel)
