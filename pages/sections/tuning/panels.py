"""The panels around the tuner: default settings, stability, the choice of K, and score curves."""

from functools import cache, partial
from typing import Any

import streamlit as st

from pages.components.chart import render_chart, render_module
from pages.components.progress import compute_with_progress
from pages.components.text import escape_markdown
from pages.state import actions
from pages.state.cache import SessionCache
from pages.state.session import DEFAULT_ALGORITHM, get_choices
from twk.algorithms.card import Parameter
from twk.algorithms.grid_base import MIN_CONFIDENCE
from twk.analysis.settings import AUTO
from twk.analysis.tuning.automatic_choices import compute_k_evidence, explain_defaults
from twk.analysis.tuning.curves import ScoreCurves, compute_score_curves
from twk.analysis.tuning.result import TuningResult
from twk.analysis.tuning.sliders import SliderSpec
from twk.analysis.tuning.stability import StabilityMap, compute_stability_map
from twk.analysis.tuning.trials import TrialRunner, drop_tunable_params
from twk.figures.tuning import describe_tile, plot_k_evidence, plot_score_curves, plot_stability_map
from twk.stages.grid.k_evidence import KEvidence

HEATMAP_HEIGHT = 270
STYLE = """<style>
@media (max-width: 1100px) {
  .st-key-tuning-columns > * > [data-testid=stHorizontalBlock] > [data-testid=stColumn] { min-width: 100%; }
}
</style>"""
"""Stacks the two columns where the sidebar leaves too little width for both."""
CHART_OPTIONS_MODULE = "tuning/chart_options.js"

_STABILITY_CACHE = SessionCache[StabilityMap]("Trying other settings…")
_K_EVIDENCE_CACHE = SessionCache[KEvidence]("Weighing each K…")


def render_defaults_panel(tuning: TuningResult) -> None:
    """Render how the default settings were chosen, and a button that restores them."""
    runner = tuning.runner
    method = get_choices().method
    text_column, button_column = st.columns([13, 7], vertical_alignment="center")
    if not runner.parameters:
        text_column.markdown("This algorithm has no threshold to drag. Choose its K below.")
        button_column.button(
            "Tune TK-means",
            help="Switch to TK-means, with this K.",
            on_click=actions.switch_algorithm,
            args=[DEFAULT_ALGORITHM],
        )
        return
    text_column.markdown(f":small[★ {escape_markdown(explain_defaults(runner))}]")
    button_column.button(
        "Back to automatic" if runner.uses_grid else "Back to defaults",
        help="Return to the settings that are marked with a star. A known label plays no part in them.",
        disabled=all(method.params.get(name, AUTO) == AUTO for name in [*runner.default_settings, MIN_CONFIDENCE.name]),
        on_click=lambda: actions.set_method(drop_tunable_params(get_choices().method)),
    )
    used_density = tuning.step.density
    requested_density = tuning.settings.get("density", used_density)
    if used_density is not None and used_density != requested_density:
        st.caption(f"Density {requested_density:,} would leave fewer core cells than K, so {used_density:,} is used.")


def render_stability_panel(tuning: TuningResult) -> StabilityMap:
    """Render the stability heatmap over two parameters, and return its data. A click applies a tile's settings."""
    runner = tuning.runner
    blank_reason = "leave too few core cells for K" if runner.uses_grid else "are not allowed together"
    st.markdown(
        "**Where the clusters hold still** · click a tile to apply it",
        help="Each tile is one clustering. Its colour is its agreement (adjusted Rand index) with the tiles on its "
        "four sides, so in a bright area the exact setting hardly matters. Steady clusters can still be wrong. "
        f"Blank tiles are settings that {blank_reason}. {_format_sample_note(runner)}",
    )
    with st.container(height=HEATMAP_HEIGHT, border=False):
        compute = partial(compute_stability_map, runner)
        stability_map = compute_with_progress(_STABILITY_CACHE, runner.base_run.key, compute)

        def apply_tile(tile_settings: dict[str, Any]) -> None:
            params = runner.build_method(tuning.settings | tile_settings).params
            actions.set_method(get_choices().method.drop_params(*runner.default_settings))
            actions.set_params(**{name: params[name] for name in params.keys() & runner.default_settings})

        options = [
            {
                "x": column,
                "y": row,
                "label": ". ".join(describe_tile(stability_map, row, column, tuning.min_confidence)),
                "settings": stability_map.get_settings(column, row),
            }
            for row, column in stability_map.trials
        ]
        render_module(
            CHART_OPTIONS_MODULE,
            "stability",
            {"label": "Settings to apply", "options": options},
            figure=plot_stability_map(stability_map, runner.default_settings, tuning.settings, tuning.min_confidence),
            height=HEATMAP_HEIGHT - 2,
            on_message=apply_tile,
        )
    return stability_map


def render_k_panel(runner: TrialRunner, height: int) -> None:
    """Render the score of each K, in a chart of `height` pixels. A click applies a bar's K."""
    prepared = runner.base_run.prepared
    evidence = _K_EVIDENCE_CACHE.get_or_compute(prepared.cache_key, lambda: compute_k_evidence(runner.base_run))
    has_better_k = evidence.clear and evidence.best != runner.n_clusters
    columns = st.columns([3, 1] if has_better_k else 1, vertical_alignment="center")
    columns[0].markdown(
        f"**Choosing K** · :small[{evidence.note}.]",
        help="For each K, TK-means clusters the core cells. The bar is the Calinski-Harabasz score: the spread "
        "between clusters over the spread within them. It assumes round clusters, so it misjudges rings and arcs, "
        "and it never reads the known label. Click a bar to apply its K.",
    )
    if has_better_k:
        apply_best_k = partial(actions.set_params, n_clusters=evidence.best)
        columns[1].button(f"Use K = {evidence.best}", help="Apply the best K.", on_click=apply_best_k)
    if len(evidence.ks):
        options = [
            {"x": k, "label": f"K = {k}, score {score:,.0f}", "settings": {"n_clusters": k}}
            for k, score in zip(evidence.ks.tolist(), evidence.scores, strict=True)
        ]
        render_module(
            CHART_OPTIONS_MODULE,
            "k",
            {"label": "Numbers of clusters to apply", "options": options},
            figure=plot_k_evidence(evidence, runner.n_clusters),
            height=height,
            on_message=lambda settings: actions.set_params(**settings),
        )


def get_score_curves(tuning: TuningResult, parameter: Parameter) -> ScoreCurves:
    """Return the scores at each value of `parameter`, with the other settings fixed."""
    compute = partial(compute_score_curves, tuning.runner, parameter, tuning.settings)
    return compute_with_progress(_get_curves_cache(parameter.name), tuning.build_key(parameter.name), compute)


def render_scores_panel(tuning: TuningResult, slider: SliderSpec, curves: ScoreCurves) -> None:
    """Render `curves` for the parameter of `slider`. A click applies a point's value."""
    name = slider.parameter.name
    st.markdown(
        f"**Scores against {name.replace('_', ' ')}** · the solid line is now, the dotted line "
        f"{'automatic' if slider.parameter.automatic else 'the default'}; click to apply a value",
        help="Silhouette: how much nearer rows are to their own cluster than to the next. Davies-Bouldin: how far each "
        "cluster overlaps its worst neighbour. Both favour round clusters. ARI and matched accuracy compare the "
        "clusters with the known label, which never steers the automatic choice.",
    )
    render_chart(
        plot_score_curves(curves, slider, tuning.min_confidence),
        f"scores-{name}",
        height=240,
        on_click=lambda point: actions.set_params(**{name: point["x"]}),
    )
    if note := _format_sample_note(tuning.runner):
        st.caption(note)


@cache
def _get_curves_cache(parameter_name: str) -> SessionCache[ScoreCurves]:
    """Each parameter has its own cache, so that dragging its slider does not evict its curves."""
    return SessionCache("Scoring each value…")


def _format_sample_note(runner: TrialRunner) -> str:
    sample_size = len(runner.sample.X)
    row_count = len(runner.base_run.prepared.X)
    if sample_size >= row_count:
        return ""
    subject = "Scores use" if runner.uses_grid else "Other settings are fitted and scored on"
    return f"{subject} a sample of {sample_size:,} of the {row_count:,} rows that covers every cluster."
