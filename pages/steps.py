"""The Steps page: the current run, with one chart and one sentence per step."""

import streamlit as st

from pages.components.advice import render_shape_advice
from pages.sections.steps.playback import render_run_player
from pages.state.results import get_current_run

run = get_current_run()
advice_container = st.container()
render_run_player(run)
with advice_container:  # Filled last, so that the player does not wait for it.
    render_shape_advice(run)
