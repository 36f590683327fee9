"""The Data page: choose or upload a table, set its preprocessing, and see it clustered."""

import streamlit as st

from pages.components.advice import render_shape_advice
from pages.components.cluster_map import (
    create_map_columns,
    render_cluster_map,
    render_preprocessing_notes,
    render_region_legend,
)
from pages.components.structure import render_structure
from pages.components.tabs import render_tabs
from pages.components.text import escape_markdown
from pages.components.uploads import DATA_TABS_KEY
from pages.sections.data import columns, examples, file, model, preview
from pages.state.results import get_current_run
from pages.state.session import get_choices, report_error
from twk.errors import InputError

TAB_RENDERERS = {
    "Examples": examples.render_gallery,
    "Generate": examples.render_generator,
    "Columns": columns.render_columns_tab,
    "File": file.render_file_tab,
    "Model": model.render_model_tab,
}
STYLE = """<style>
.st-key-data-tab [role=tabpanel] { max-height: max(20rem, calc(100vh - 215px)); overflow: hidden auto; }
[aria-label="Download as CSV"] { display: none; } /* It would save only the preview's rows. */
</style>"""

st.html(STYLE)
chart_column, controls_column = create_map_columns()
with controls_column:
    file.render_data_uploader()
    choices = get_choices()
    sample = choices.sample
    tabs = render_tabs(list(TAB_RENDERERS), DATA_TABS_KEY, default="Examples" if sample else "Columns")

with chart_column:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        summary = preview.format_table_summary(choices)
        st.markdown(f"**{escape_markdown(choices.data_title)}**  \n{summary}", width="stretch")
        help_text = "See how these clusters came about, stage by stage."
        if st.button("Watch the steps", type="primary", icon=":material/play_arrow:", help=help_text):
            st.switch_page("pages/steps.py")
    result_container = st.container(gap="xsmall")


run = None
try:
    with result_container:
        run = get_current_run()
        render_cluster_map(run, "data-map", reserved_height=285)
except InputError as error:  # The tabs remain usable, to correct it.
    report_error(error)

for title, tab in tabs.items():
    if tab.open:
        with tab:
            TAB_RENDERERS[title]()
preview.render_preview(choices.table)

if run:
    with result_container:
        render_region_legend(run)
        render_structure(run)
        render_shape_advice(run)
        render_preprocessing_notes(run)
