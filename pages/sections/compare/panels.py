"""The two panels of the Compare page: their method controls and their maps."""

from contextlib import suppress
from itertools import groupby

import streamlit as st

from pages.components.controlled_widget import render_controlled_widget
from pages.components.map_view import wait_until_drawn
from pages.components.method_controls import (
    BASELINE_EDITOR,
    CURRENT_METHOD_EDITOR,
    MethodEditor,
    render_algorithm_select,
    render_parameter_inputs,
)
from pages.components.player import get_panel, render_player
from pages.state import actions
from pages.state.baseline import resolve_baseline, set_baseline
from pages.state.cache import Fallback, SessionCache
from pages.state.query_parameters import get_initial_step
from pages.state.results import get_current_prepared, get_current_run, get_current_view, get_run
from pages.state.session import get_choices, update_choices
from twk.analysis.comparison.examples import COMPARISON_EXAMPLES, ComparisonExample
from twk.analysis.comparison.pair import RunPair, format_run_title
from twk.analysis.run import Method
from twk.errors import InputError
from twk.formatting import format_count

PLAYER_KEY = "compare"
PLAYER_HEIGHT = "clamp(460px, 100vh - var(--twk-top) - 56px, 80vw)"
"""Leaves the next heading visible, so that users notice the tables below."""
SETTINGS_BUTTON_WIDTH = 160
STYLE = """<style>
.st-key-sides > div > [data-testid=stHorizontalBlock] > [data-testid=stColumn] { min-width: min(100%, 330px); }
.st-key-verdict { gap: 0 1rem; }
.st-key-verdict > :first-child { flex: 1 1 420px; }
.st-key-verdict-text p { line-height: 1.3; }
.st-key-compare-examples { margin-block: -0.5rem; row-gap: 0.2rem; }
:is(.st-key-Left-controls, .st-key-Right-controls) { position: relative; overflow: visible; }
:is(.st-key-Left-settings, .st-key-Right-settings) > [data-testid=stExpander] > details {
  height: 2.5rem !important; overflow: visible !important;
}
:is(.st-key-Left-settings, .st-key-Right-settings) > [data-testid=stExpander] > details[open] > div {
  position: absolute; z-index: 100; top: 100%; right: 0; width: min(320px, 90vw); max-height: 70vh; overflow: auto;
  background: Canvas; border: 1px solid #8a94a066; border-radius: 0.5rem; box-shadow: 0 4px 16px #0003;
}
</style>"""

_PAIR_CACHE = SessionCache[RunPair](max_size=1)
_PAIR_FALLBACK = Fallback[RunPair]()


def render_method_controls() -> RunPair:
    """Render each side's controls and return the two runs.

    A side's controls are rendered even if its run fails, so that the invalid parameter can be changed.
    """
    st.html(STYLE)
    left_column, right_column = st.container(key="sides").columns(2)
    with left_column:
        _render_side_controls("Left", get_choices().method, CURRENT_METHOD_EDITOR)
    left_run = get_current_run()
    baseline = resolve_baseline(left_run.model.n_clusters_)
    with right_column:
        _render_side_controls("Right", baseline, BASELINE_EDITOR)

    def get_pair() -> RunPair:
        right_run = get_run(left_run.prepared, baseline)
        return _PAIR_CACHE.get_or_compute((left_run.key, right_run.key), lambda: RunPair(left_run, right_run))

    return _PAIR_FALLBACK.compute_with_fallback(get_pair)


def render_highlight_toggle(pair: RunPair) -> bool:
    """Render the switch that marks the differing rows, and return its value."""
    is_highlighted = get_choices().is_highlighted
    render_controlled_widget(
        st.toggle,
        f"Highlight {format_count(pair.agreement.n_differing, 'disagreement')}",
        is_highlighted,
        "highlight",
        lambda is_checked: update_choices(is_highlighted=is_checked),
        help="On the result, colour only the rows that the two sides put in different clusters.",
    )
    return is_highlighted


def render_examples() -> None:
    """On a sample, offer examples on which TK-means and K-means++ differ."""
    if get_choices().sample is None:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="small", key="compare-examples"):
        for leader, examples in groupby(COMPARISON_EXAMPLES, lambda example: example.leader):
            group = st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content")
            group.caption(f"See {leader} ahead on", width="content")
            for example in examples:
                help_text = "Open this example, with TK-means on the left and K-means++ on the right."
                group.button(example.title, size="small", help=help_text, on_click=_open_example, args=[example])


def render_maps(pair: RunPair, highlight_disagreements: bool) -> None:
    """Render both runs in one linked player, starting at their results."""
    prepared = pair.left.prepared
    view = get_current_view(prepared, allow_3d=True)
    highlight = pair.agreement.differs_mask if highlight_disagreements else None
    panels = [
        get_panel(run, view, title=format_run_title(run), highlight=highlight, cluster_numbers=cluster_numbers)
        for run, cluster_numbers in zip(pair.runs, (None, pair.agreement.cluster_mapping), strict=True)
    ]
    is_mounting = PLAYER_KEY not in st.session_state  # Later, it can be at a step that draws no rows.
    render_player(panels, PLAYER_KEY, height=PLAYER_HEIGHT, start=get_initial_step("last"), default_start="last")
    if is_mounting:
        wait_until_drawn(*(panel["map"] for panel in panels))


def _open_example(example: ComparisonExample) -> None:
    left_method, right_method = example.methods
    actions.open_sample(example.sample_name)
    actions.set_method(left_method)
    set_baseline(right_method)


def _render_side_controls(side: str, method: Method, editor: MethodEditor) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", key=f"{side}-controls"):
        render_algorithm_select(method, side, editor, f"{side} panel")
        # A popover's content is last in the document, far from its button in the tab order.
        settings = st.expander("K and settings", key=f"{side}-settings", width=SETTINGS_BUTTON_WIDTH)
    run = None
    with suppress(InputError):  # The caller requests the run again and reports the error.
        run = get_run(get_current_prepared(), method)
    with settings:
        render_parameter_inputs(method, side, editor, run)
