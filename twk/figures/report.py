"""A run as a self-contained HTML file. It contains coordinates and summaries, but no raw rows."""

from collections.abc import Sequence
from html import escape
from string import Template

import numpy as np
import plotly.graph_objects as go

from twk.analysis.applied_model import AppliedRun
from twk.analysis.evaluation.resampling import STABILITY_CAPTION, compute_run_stability
from twk.analysis.evaluation.scores import compute_ari, compute_matched_accuracy
from twk.analysis.profiles.cluster_names import get_cluster_titles
from twk.analysis.profiles.summary import (
    DESCRIPTION_CAPTION,
    RunSummary,
    build_class_frame,
    describe_edge_reasons,
    summarize_run,
)
from twk.analysis.projection import ProjectedView, project_rows
from twk.analysis.repeat import format_cluster_command
from twk.analysis.rows import MapRows
from twk.analysis.run import Run
from twk.analysis.structure import assess_structure
from twk.figures import cluster_sizes
from twk.figures.map_data import build_map_data
from twk.figures.player_data import render_player_html
from twk.figures.profiles import (
    BOX_CAPTION,
    HEATMAP_CAPTION,
    compute_heatmap_height,
    plot_column_profile,
    plot_profile_heatmap,
)
from twk.figures.scene import build_scene
from twk.figures.scripts import build_script_bundle, read_frontend_file, render_module_html
from twk.formatting import format_count, format_percent
from twk.kernels.arrays import Floats
from twk.tables.schema.table import format_names

_MAX_HEATMAP_PROFILES = 40
_MAX_COLUMN_CHARTS = 4
_MAX_LISTED_COLUMNS = 20
_MAP_HEIGHT = "520px"
_MAX_COLUMN_CHART_HEIGHT = 600
_REGIONS_CAPTION = (
    "Each row gets a three-way decision. A core row is accepted, an edge row has a provisional cluster, and an outlier "
    "is too far from every cluster to belong."
)


def render_report_html(run: Run, names: tuple[str, ...] = (), view: ProjectedView | None = None) -> str:
    """Render a report that opens offline.

    Parameters
    ----------
    run : Run
        Must have been fitted with ``keep_steps=True``.
    names : tuple of str, default=()
        The user's name for each cluster.
    view : ProjectedView, optional
        The projection to draw. Defaults to ``project_rows(run.prepared)``.

    Returns
    -------
    str
    """
    prepared = run.prepared
    model = run.model
    summary = summarize_run(run)
    titles = get_cluster_titles(names, model.n_clusters_)
    view = view or project_rows(prepared)
    rows = MapRows(prepared, view, model, names)
    map_data = build_map_data(rows, columns=())
    verdict_html = ""
    jaccards = np.full(model.n_clusters_, np.nan)
    if not isinstance(run, AppliedRun):  # These would refit a table that the model only labels.
        verdict = assess_structure(run)
        verdict_html = f"<p><b>{escape(verdict.headline)}</b> {escape(verdict.reason)}</p>"
        jaccards = compute_run_stability(run).means
    edge_reasons = describe_edge_reasons(run)
    edge_text = f" The edge rows are: {edge_reasons}." if edge_reasons else ""
    command = escape(format_cluster_command(run, names))
    sections = {
        "Clusters": (
            verdict_html
            + render_module_html("map/mount.js", map_data, _MAP_HEIGHT)
            + _render_cluster_table(summary, titles, jaccards)
            + _render_caption(f"{_REGIONS_CAPTION}{edge_text} {DESCRIPTION_CAPTION} {STABILITY_CAPTION}")
        ),
        "Step by step": render_player_html([{"scene": build_scene(rows, run.steps), "map": map_data}]),
        "What sets them apart": _render_profiles(summary, titles),
        "Against the known label": _render_label_comparison(run, titles),
        "How to repeat it": f"<pre>{command}</pre>{_render_caption(model.card.citation)}",
    }
    introduction = (
        f"{model.card.label} put {format_count(len(prepared.X), 'row')} "
        f"into {format_count(model.n_clusters_, 'cluster')}, "
        f"on {format_names(prepared.preprocessor.columns, _MAX_LISTED_COLUMNS)} (scaling: {prepared.recipe.scaling})."
    )
    return Template(read_frontend_file("report.html")).substitute(
        title=escape(f"Clusters of {prepared.table.name}"),
        lead=escape(" ".join([introduction, *prepared.notes])),
        style=cluster_sizes.STYLE,
        scripts=build_script_bundle(),
        sections="\n".join(f"<h2>{heading}</h2>\n{body}" for heading, body in sections.items() if body),
    )


def _render_cluster_table(summary: RunSummary, titles: Sequence[str], jaccards: Floats) -> str:
    rows = "".join(
        f"<tr><td>{cluster_sizes.render_badge_html(cluster)}<th>{escape(title)}"
        f"<td>{cluster_sizes.render_size_html(summary, cluster)}"
        f"<td>{cluster_sizes.render_description_html(summary, cluster, jaccards[cluster])}"
        for cluster, title in enumerate(titles)
    )
    return f'<div class="wide"><table class="clusters">{rows}</table></div>'


def _render_profiles(summary: RunSummary, titles: Sequence[str]) -> str:
    profiles = summary.profiles[:_MAX_HEATMAP_PROFILES]
    if not profiles:
        return ""
    caption = f"Numbers are medians. {HEATMAP_CAPTION}"
    if len(profiles) < len(summary.profiles):
        caption += f" These are the first {len(profiles)} of {len(summary.profiles)} columns."
    heatmap = _render_chart(plot_profile_heatmap(profiles, titles), compute_heatmap_height(profiles))
    chart_height = min(150 + 26 * len(titles), _MAX_COLUMN_CHART_HEIGHT)
    charts = "".join(
        _render_chart(plot_column_profile(profile, titles), chart_height) for profile in profiles[:_MAX_COLUMN_CHARTS]
    )
    return f'{_render_caption(caption)}{heatmap}<div class="pairs">{charts}</div>{_render_caption(BOX_CAPTION)}'


def _render_label_comparison(run: Run, titles: Sequence[str]) -> str:
    true_labels = run.prepared.true_labels
    if true_labels is None or true_labels.max() < 0:
        return ""
    labels = run.model.labels_
    accuracy = format_percent(compute_matched_accuracy(true_labels, labels), decimals=1, clamp=False)
    sentence = (
        f"With each cluster standing for one class of “{run.prepared.recipe.label}”, "
        f"{accuracy} of the rows are right. The adjusted Rand index, which is 1 for the "
        f"same groups and 0 for chance, is {compute_ari(true_labels, labels):.3f}."
    )
    table = build_class_frame(run, titles).reset_index().to_html(index=False, border=0)
    return f'<p>{escape(sentence)}</p><div class="wide">{table}</div>'


def _render_chart(figure: go.Figure, height: int) -> str:
    return render_module_html("map/figure.js", {"figure": figure}, f"{height}px")


def _render_caption(text: str) -> str:
    return f'<p class="aside">{escape(text)}</p>'
