"""Result tables in which a click on a value opens the run that produced it."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from pages.components.chart import render_module
from pages.components.controlled_widget import render_controlled_widget
from pages.state import actions
from pages.state.baseline import set_baseline
from pages.state.session import get_choices, get_state, set_notice, update_choices
from twk.analysis.run import Method
from twk.experiments.evaluation import ExperimentResult, Metric
from twk.experiments.heart import HEART_METRIC, get_heart_comparison_method
from twk.experiments.protocol import build_comparison_method
from twk.figures.paper import render_heart_caption, render_heart_table, render_paper_caption, render_paper_table

KEY_PREFIX_LENGTH = 8
"""The characters of each dataset's cache key that identify a table's contents."""


def render_target_page_select(key: str) -> None:
    """Render the choice of the page on which a clicked result opens."""
    render_controlled_widget(
        st.segmented_control,
        "A click opens the run in",
        get_choices().paper_target_page,
        key,
        lambda page_title: update_choices(paper_target_page=page_title),
        options=("Steps", "Compare"),
        required=True,
        help="Steps plays the run. Compare sets it beside the source's own algorithm, or that one beside K-means. "
        "A run on a set that you added takes the place of your own file on the other pages.",
    )


def render_paper_results(results: Sequence[ExperimentResult], metric: Metric) -> None:
    """Render the paper's table for `metric`."""
    table_html = render_paper_table(results, metric)
    _render_table(table_html, render_paper_caption(metric), "paper-table", results, metric, build_comparison_method)


def render_heart_results(results: Sequence[ExperimentResult]) -> None:
    """Render the heart experiment's table."""
    table_html = render_heart_table(results)
    caption_html = render_heart_caption(results)
    _render_table(table_html, caption_html, "heart-table", results, HEART_METRIC, get_heart_comparison_method)


def _render_table(
    table_html: str,
    caption_html: str,
    key: str,
    results: Sequence[ExperimentResult],
    metric: Metric,
    get_baseline: Callable[[ExperimentResult], Method],
) -> None:
    content_key = str([metric.name, *(result.prepared.cache_key[:KEY_PREFIX_LENGTH] for result in results)])

    def handle_click(message: dict[str, Any]) -> None:
        if message["contentKey"] == content_key:  # Otherwise the table has changed since the click.
            get_state().pending.clicked_results[key] = results[message["resultIndex"]]

    html = f'<div class="twk-runs"><p>{caption_html}</p><div>{table_html}</div></div>'
    data = {"html": html, "contentKey": content_key}
    render_module("paper/table.js", key, data, height="auto", on_message=handle_click)
    if result := get_state().pending.clicked_results.pop(key, None):
        _open_result(result, metric, get_baseline(result))


def _open_result(result: ExperimentResult, metric: Metric, baseline: Method) -> None:
    if result.dataset.sample_name:
        actions.open_sample(result.dataset.sample_name)
    else:
        actions.open_table(result.prepared.table)
    actions.set_recipe(result.prepared.recipe)
    actions.set_method(result.select_representative_run(metric).method)
    set_baseline(baseline)
    set_notice(result.describe_run(metric))
    st.switch_page(f"pages/{get_choices().paper_target_page.lower()}.py")
