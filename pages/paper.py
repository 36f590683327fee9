"""The Paper page: the experiments of the paper and the blog, rerun next to the published figures."""

import streamlit as st

from pages.components.downloads import render_download_button
from pages.components.tabs import render_tabs
from pages.sections.paper import experiments, tables
from twk.experiments.evaluation import METRICS
from twk.experiments.explanations import DIFFERENCES_MARKDOWN, HEART_MARKDOWN
from twk.experiments.results_table import export_results_csv

TEXT_WIDTH = 900

paper_results = experiments.get_paper_results()
tables_tab, heart_tab, differences_tab = render_tabs(
    ["The paper's tables", "The blog's heart experiment", "Why figures differ"], "paper-tab"
).values()

with tables_tab:
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        metric_name = st.selectbox(
            "Measure",
            METRICS,
            format_func=lambda name: METRICS[name].title,
            key="paper-measure",
            help="What the table shows. The paper gives the first four; the others are ours.",
            width=230,
            persist_state="session",
        )
        tables.render_target_page_select("paper-opens")
        experiments.render_dataset_uploader()
    tables.render_paper_results(paper_results, METRICS[metric_name])

with differences_tab:
    st.container(width=TEXT_WIDTH).markdown(DIFFERENCES_MARKDOWN)

with heart_tab:  # Rendered last, so that the other tabs do not wait for its kernels to compile.
    heart_results = experiments.get_heart_results()
    tables.render_target_page_select("heart-opens")
    tables.render_heart_results(heart_results)
    st.container(width=TEXT_WIDTH).markdown(HEART_MARKDOWN)

with toolbar:
    render_download_button(
        "CSV",
        lambda: export_results_csv([*paper_results, *heart_results]),
        "paper.csv",
        "paper-csv",
        help="Every measure of every result, with the published figures and the settings.",
    )
