"""Whether the clusters are natural groups, and the candidate partitions as small maps that apply them."""

from dataclasses import dataclass

import streamlit as st

from pages.components.text import escape_markdown
from pages.state import actions
from pages.state.cache import SessionCache
from pages.state.results import get_current_view
from twk.analysis.applied_model import AppliedRun
from twk.analysis.run import Run
from twk.analysis.structure import Candidate, StructureVerdict, assess_structure, find_candidates, have_same_groups
from twk.figures.candidate_maps import render_candidate_map

STYLE = """
.st-key-structure { gap: 0.3rem 0.8rem; }
.st-key-structure > :first-child { flex: 1 1 170px; }
.st-key-structure > :first-child p { font-size: 0.9rem; line-height: 1.3; }
.st-key-candidates button { padding: 56px 0 0; background: center 4px / auto 52px no-repeat; color: inherit; }
.st-key-candidates button p { font-size: 0.8rem; }
.st-key-candidates [data-testid=stBaseButton-primary] { outline: 2px solid #2f8fdb; outline-offset: -2px; }
.st-key-candidates button:focus-visible { outline: 2px solid; outline-offset: 1px; }
"""
BUTTON_WIDTH = 88


@dataclass(frozen=True)
class _Assessment:
    verdict: StructureVerdict
    is_shown: tuple[bool, ...]


_CANDIDATES_CACHE = SessionCache[list[Candidate]]("Looking for natural groups…", max_size=2)
_ASSESSMENT_CACHE = SessionCache[_Assessment]()
_IMAGES_CACHE = SessionCache[list[str]]("Drawing…")


def render_structure(run: Run) -> None:
    """Render the verdict on the clusters of `run`, next to one button for each candidate partition."""
    if isinstance(run, AppliedRun):  # The candidates would refit a table that the model only labels.
        return
    candidates = _CANDIDATES_CACHE.get_or_compute(run.prepared.cache_key, lambda: find_candidates(run))
    assessment = _ASSESSMENT_CACHE.get_or_compute(run.key, lambda: _assess_run(run, candidates))
    view = get_current_view(run.prepared)
    images = _IMAGES_CACHE.get_or_compute(
        view.key, lambda: [render_candidate_map(view, candidate.run.model.labels_) for candidate in candidates]
    )
    image_rules = "".join(
        f'.st-key-candidates .st-key-candidate-{index} button {{ background-image: url("{image}"); }}'
        for index, image in enumerate(images)
    )
    st.html(f"<style>{STYLE}{image_rules}</style>")
    verdict = assessment.verdict
    with st.container(key="structure", horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{escape_markdown(verdict.headline)}** {escape_markdown(verdict.reason)}", width="stretch")
        with st.container(key="candidates", horizontal=True, gap="xxsmall", width="content"):
            for index, (candidate, is_shown) in enumerate(zip(candidates, assessment.is_shown, strict=True)):
                model = candidate.run.model
                kind = "Natural groups" if candidate.is_clear else "Another good partition" if index else "The best K"
                st.button(
                    candidate.title,
                    key=f"candidate-{index}",
                    type="primary" if is_shown else "secondary",
                    help=f"{kind}. Switch to {model.card.label} with K = {model.n_clusters_} and default settings.",
                    width=BUTTON_WIDTH,
                    on_click=actions.set_method,
                    args=[candidate.run.method],
                )


def _assess_run(run: Run, candidates: list[Candidate]) -> _Assessment:
    is_shown = tuple(have_same_groups(run, candidate.run) for candidate in candidates)
    return _Assessment(assess_structure(run, candidates), is_shown)
