"""The Model tab: an uploaded model applied to the open table."""

import streamlit as st

from pages.components.predictions import render_predictions
from pages.components.text import escape_markdown, show_error
from pages.state import saved_models
from pages.state.session import get_choices
from twk.catalog import ALGORITHMS
from twk.errors import InputError
from twk.formatting import format_count
from twk.tables.schema.table import format_names


def render_model_tab() -> None:
    """Render the open model's description, and its labels for the open table."""
    open_model = saved_models.get_open_model()
    if open_model is None:
        st.caption(
            "Upload a model (.json) that you saved on the Results page. Beside its own table it brings back the "
            "settings and the names. Any other table with the same columns gets its labels."
        )
        return
    model = open_model.model
    choices = get_choices()
    description = (
        f"{ALGORITHMS[model.algorithm].card.label}, {format_count(model.n_clusters, 'cluster')} "
        f"on {format_names(model.preprocessor.columns)}."
    )
    with st.container(horizontal=True, wrap=False):
        st.markdown(f"**{escape_markdown(open_model.name)}**: {escape_markdown(description)}")
        st.button("Close", size="small", help="Put this model away.", on_click=saved_models.close_model)
    try:
        model.preprocessor.validate_table(choices.table)
    except InputError as error:
        if choices.sample:
            st.info("Now upload a table with these columns.")
        else:
            show_error(error)
        return
    if saved_models.is_model_applied() and open_model.is_restored:
        st.success("Its settings and names are back, since they give the same clusters on this table.")
    render_predictions(model, choices.table, "model")
    if not saved_models.is_model_applied():
        st.caption("A setting has changed, so the map and the other pages show a fresh run and not these labels.")
        help_text = "Return to the model's settings, labels and names on every page."
        st.button("Show its labels", help=help_text, on_click=saved_models.apply_model)
