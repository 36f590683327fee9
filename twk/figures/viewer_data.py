"""The input of twk/frontend/viewer, the tabbed page that the static site and the notebook share."""

from collections.abc import Mapping, Sequence
from html import escape
from string import Template
from typing import Any, NamedTuple

from twk.analysis.comparison.pair import RunPair, format_run_title
from twk.analysis.projection import ProjectedView
from twk.analysis.rows import MapRows
from twk.analysis.run import Run
from twk.figures.map_data import build_map_data
from twk.figures.player_data import build_panel
from twk.figures.scripts import read_frontend_file, to_json
from twk.figures.tuner_data import build_static_tuner_data

type View = dict[str, Any]
"""A `View` of twk/frontend/viewer/types.js."""

VIEW_TITLES = frozendict(steps="Steps", density="Density", compare="Beside K-means", rows="Rows")


class DatasetEntry(NamedTuple):
    """One dataset of the viewer. `views` are keys of `VIEW_TITLES`, and `spin_count` counts its other starts."""

    name: str
    title: str
    summary: str
    views: Sequence[str]
    spin_count: int = 0


def build_steps_view(run: Run, view: ProjectedView, **map_options: Any) -> View:
    """Build the step-through of `run`. `map_options` are the keyword arguments of `build_map_data`."""
    panel = build_panel(MapRows(run.prepared, view, run.model), run.steps, **map_options)
    return {"kind": "player", "data": {"panels": [panel]}}


def build_density_view(run: Run, view: ProjectedView, **map_options: Any) -> View:
    """Build the density slider of `run`, over precomputed stops."""
    return {"kind": "tuner", "data": build_static_tuner_data(run, view, **map_options)}


def build_compare_view(pair: RunPair, view: ProjectedView, **map_options: Any) -> View:
    """Build both runs side by side, with matching cluster numbers, starting at their results."""
    panels = [
        build_panel(
            MapRows(run.prepared, view, run.model, cluster_numbers=numbers),
            run.steps,
            title=format_run_title(run),
            **map_options,
        )
        for run, numbers in zip(pair.runs, (None, pair.agreement.cluster_mapping), strict=True)
    ]
    return {"kind": "player", "data": {"panels": panels, "start": "last"}}


def build_rows_view(run: Run, view: ProjectedView) -> View:
    """Build the map of the result, with search, coloring and selection."""
    return {"kind": "map", "data": build_map_data(MapRows(run.prepared, view, run.model))}


def format_view_key(dataset_name: str, view_name: str, spin: int = 0) -> str:
    """Return the key under which the viewer looks a view up, which is also the stem of its file."""
    return f"{dataset_name}-{view_name}-{spin}" if spin else f"{dataset_name}-{view_name}"


def render_view_script(key: str, view: View) -> str:
    """Render the script that registers `view`. Unlike a JSON file, a script also loads from file://."""
    return f"(globalThis.twkViews ??= {{}})[{to_json(key)}] = {to_json(view)};"


def render_viewer_html(
    title: str, datasets: Sequence[DatasetEntry], script_elements: str, options: Mapping[str, Any]
) -> str:
    """Render the viewer's page.

    Parameters
    ----------
    title : str
    datasets : sequence of DatasetEntry
    script_elements : str
        HTML that loads `build_script_bundle()`, and any views that are not fetched from ``data/``.
    options : mapping
        The other fields of `Catalog` in twk/frontend/viewer/types.js.

    Returns
    -------
    str
    """
    entries = [
        {
            "name": dataset.name,
            "title": dataset.title,
            "summary": dataset.summary,
            "views": [{"name": name, "title": VIEW_TITLES[name]} for name in dataset.views],
            "spinCount": dataset.spin_count,
        }
        for dataset in datasets
    ]
    catalog = to_json({"datasets": entries, **options})
    template = Template(read_frontend_file("viewer.html"))
    return template.substitute(title=escape(title), scripts=script_elements, catalog=catalog)
