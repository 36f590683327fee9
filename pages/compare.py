"""The Compare page: two algorithms on the same data, side by side, with a verdict."""

import streamlit as st

from pages.sections.compare import evidence, panels

pair = panels.render_method_controls()
with st.container(key="verdict", horizontal=True, vertical_alignment="center"):
    verdict_placeholder = st.container(key="verdict-text", width="stretch").empty()
    with verdict_placeholder:
        has_verdict = evidence.restore_verdict(pair)
    is_highlighted = panels.render_highlight_toggle(pair)
panels.render_examples()
panels.render_maps(pair, is_highlighted)

st.markdown("**Scores**")
scores_container = st.container()
refit_container = st.container()
evidence.render_disagreements(pair)
evidence.render_exports(pair)

# Refitting can be slow, so a preliminary verdict is rendered first.
if not has_verdict:
    with verdict_placeholder:
        evidence.render_verdict(pair)
stabilities = []
seed_stabilities = []
with refit_container:
    if evidence.render_refit_toggle(pair):
        resampling_column, seeds_column = st.columns(2, gap="medium")
        with resampling_column:
            stabilities = evidence.render_cluster_stability(pair)
        with seeds_column:
            seed_stabilities = evidence.render_seed_stability(pair)
with verdict_placeholder:
    evidence.render_verdict(pair, stabilities, seed_stabilities)
with scores_container:
    evidence.render_scores(pair, seed_stabilities)
