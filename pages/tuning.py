"""The Tuning page: drag a threshold, and see over which settings the clusters are stable."""

import streamlit as st

from pages.components.advice import render_shape_advice
from pages.sections.tuning import panels, tuner
from pages.state.results import get_current_view
from pages.state.tuning import get_current_tuning
from twk.analysis.tuning.curves import get_swept_parameters

tuning = get_current_tuning()
runner = tuning.runner
view = get_current_view(runner.base_run.prepared)

advice_container = st.container()
st.html(panels.STYLE)
chart_column, evidence_column = st.container(key="tuning-columns").columns([11, 9], gap="medium")
with chart_column:
    tuner.render_tuner(tuning, view)
with evidence_column:
    panels.render_defaults_panel(tuning)
    stability_map = panels.render_stability_panel(tuning) if len(runner.parameters) > 1 else None
    panels.render_k_panel(runner, height=150 if stability_map else 360)
    if runner.parameters:
        st.caption("↓ The scores at each setting follow below.")

for slider in tuning.sliders:
    if slider.parameter not in get_swept_parameters(runner):
        continue
    curves = panels.get_score_curves(tuning, slider.parameter)
    if curves.values:
        if slider.parameter.name == "density":
            tuner.prefetch_densities(tuning, view, curves)
        panels.render_scores_panel(tuning, slider, curves)
if stability_map and runner.uses_grid:
    tuner.prefetch_tiles(tuning, view, stability_map)

with advice_container:  # Filled last, so that the chart does not wait for it.
    render_shape_advice(runner.base_run)
