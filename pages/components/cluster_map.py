"""The map of a run's rows, and the legend of its three regions."""

from collections.abc import Sequence

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components.map_view import render_map
from pages.components.text import escape_markdown
from pages.state.cache import SessionCache
from twk.analysis.profiles.summary import describe_edge_reasons
from twk.analysis.run import Run
from twk.formatting import format_count
from twk.kernels.arrays import Ints
from twk.steps.regions import REGION_NAMES

STACKING_STYLE = """<style>@media (max-width: 1050px) {
  .st-key-map-columns > div > [data-testid=stHorizontalBlock] > [data-testid=stColumn] { min-width: 100%; }
}</style>"""
REGION_HELP = (
    "A three-way decision accepts a row, rejects it, or defers. **Core** rows are accepted, which makes them likelier, "
    "not certain, to be right. **Edge** rows get a provisional cluster: *sparse* ones have few neighbours, *ambiguous* "
    "ones lie between clusters, and others could change cluster if their missing values were known."
)

_LEGEND_CACHE = SessionCache[str]("Measuring confidence…")


def create_map_columns() -> Sequence[DeltaGenerator]:
    """Create a column for the map and one beside it. In a narrow window, they are stacked."""
    st.html(STACKING_STYLE)
    return st.container(key="map-columns").columns([11, 9], gap="medium")


def render_cluster_map(run: Run, key: str, reserved_height: int, selectable: bool = False) -> Ints | None:
    """Render the map at the viewport's height minus `reserved_height` pixels, and return the selected row indices."""
    height = f"clamp(440px, 100vh - {reserved_height}px, 75vw)"
    return render_map(run, key, height=height, selectable=selectable)


def render_region_legend(run: Run) -> None:
    """Render each region's marker and row count, with the reasons of the edge rows."""
    st.caption(_LEGEND_CACHE.get_or_compute(run.key, lambda: _format_legend(run)), help=REGION_HELP)


def render_preprocessing_notes(run: Run) -> None:
    """Render what the preprocessing did that the user should know."""
    if run.prepared.notes:
        st.caption(escape_markdown(" ".join(run.prepared.notes)))


def _format_legend(run: Run) -> str:
    core_count, edge_count, outlier_count = np.bincount(run.regions, minlength=len(REGION_NAMES)).tolist()
    reasons = describe_edge_reasons(run) if edge_count else ""
    entries = (
        f"● **{core_count:,} core**: accepted",
        f"○ **{edge_count:,} edge**: {reasons or 'deferred'}",
        f"✕ **{format_count(outlier_count, 'outlier')}**: too far",
    )
    return " \N{EM SPACE}".join(entry.replace(" ", "\N{NO-BREAK SPACE}", 4) for entry in entries)
