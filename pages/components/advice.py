"""The suggestion to switch to Shape TK-means, shown when it fits the data clearly better."""

import streamlit as st

from pages.components.text import escape_markdown
from pages.state import actions
from pages.state.cache import SessionCache
from twk.analysis.advice import shape_advice
from twk.analysis.applied_model import AppliedRun
from twk.analysis.run import Method, Run

_ADVICE_CACHE = SessionCache[str | None]("Checking for shapes…")


def render_shape_advice(run: Run) -> None:
    """Render the advice for `run` with a button that applies it, or nothing if there is no advice."""
    if isinstance(run, AppliedRun):  # The advice would refit a table that the model only labels.
        return
    if advice := _ADVICE_CACHE.get_or_compute(run.key, lambda: shape_advice(run)):
        with st.container(horizontal=True, vertical_alignment="center", key="advice"):
            st.markdown(escape_markdown(advice), width="stretch")
            st.button(
                "Follow the shapes",
                type="primary",
                help="Switch to this project's extension, which links dense neighbouring cells.",
                on_click=actions.set_method,
                args=[Method("shape", {"n_clusters": run.model.n_clusters_})],
            )
