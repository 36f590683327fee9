"""The files of a static site that shows clusterings without a server."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from twk.analysis.comparison.pair import RunPair
from twk.analysis.projection import project_rows
from twk.analysis.run import Method, run
from twk.analysis.starts import reseed_method
from twk.figures import viewer_data
from twk.figures.map_detail import MAX_MARKS
from twk.figures.scripts import build_script_bundle
from twk.formatting import format_count
from twk.tables import PreparedData

SPIN_COUNT = 3
_VIEW_NAMES = ("steps", "density", "compare")
_BUNDLE_FILE = "twk.js"


class SiteDataset(NamedTuple):
    """One dataset of a site. `name` is used in file names and links, and `load` is called once."""

    name: str
    title: str
    summary: str
    load: Callable[[], PreparedData]
    n_clusters: int | str


def iter_site_files(title: str, datasets: Sequence[SiteDataset], notice: str) -> Iterator[tuple[str, str]]:
    """Yield the relative path and the text of each file. `notice` is shown at the foot of the page."""
    for dataset in datasets:
        for key, view in _iter_views(dataset):
            yield f"data/{key}.js", viewer_data.render_view_script(key, view)
    yield _BUNDLE_FILE, build_script_bundle()
    entries = [
        viewer_data.DatasetEntry(dataset.name, dataset.title, dataset.summary, _VIEW_NAMES, SPIN_COUNT)
        for dataset in datasets
    ]
    options = {"title": title, "notice": notice, "usesAddress": True}
    yield (
        "index.html",
        viewer_data.render_viewer_html(title, entries, f'<script src="{_BUNDLE_FILE}"></script>', options),
    )


def describe_published_values(prepared: PreparedData) -> str:
    """Say which values of a user's table a site contains."""
    row_count = len(prepared.X)
    rows = format_count(row_count, "row")
    if row_count > MAX_MARKS:
        rows = f"about {MAX_MARKS:,} sampled rows, beside a picture of all {row_count:,},"
    view = project_rows(prepared)
    axis_titles = " and ".join(f"“{axis.title}”" for axis in view.axes if axis.title)
    return (
        f"This site publishes, for {rows} the row number, the cluster and the position on {axis_titles}. It also holds "
        "the table's file name and the names of the clustered columns, and no other value."
    )


def _iter_views(dataset: SiteDataset) -> Iterator[tuple[str, viewer_data.View]]:
    prepared = dataset.load()
    view = project_rows(prepared)
    result = run(prepared, Method("tkmeans", {"n_clusters": dataset.n_clusters}))
    n_clusters = {"n_clusters": result.model.n_clusters_}
    yield viewer_data.format_view_key(dataset.name, "steps"), viewer_data.build_steps_view(result, view, columns=())

    result = run(prepared, Method("tkmeans", n_clusters))
    yield viewer_data.format_view_key(dataset.name, "density"), viewer_data.build_density_view(result, view, columns=())
    pair = RunPair(result, run(prepared, Method("kmeans++", n_clusters)))
    yield viewer_data.format_view_key(dataset.name, "compare"), viewer_data.build_compare_view(pair, view, columns=())
    for spin in range(1, SPIN_COUNT + 1):
        result = run(prepared, reseed_method(result.method))
        key = viewer_data.format_view_key(dataset.name, "steps", spin)
        yield key, viewer_data.build_steps_view(result, view, columns=())
