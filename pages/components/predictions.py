"""The result of labeling a table with a saved model."""

import pandas as pd
import streamlit as st

from pages.components.downloads import render_table_downloads
from pages.components.text import escape_markdown
from pages.state.saved_models import label_table
from twk.analysis.profiles.cluster_names import get_cluster_titles
from twk.analysis.profiles.column_profiles import count_regions
from twk.formatting import format_count
from twk.steps.regions import REGION_NAMES
from twk.tables import Table
from twk.tables.saved import SavedModel


def render_predictions(model: SavedModel, table: Table, key: str) -> None:
    """Render downloads of `table` labeled by `model`, and its row counts by cluster and region."""
    labels, notes = label_table(model, table)
    st.markdown(f"**{format_count(len(labels.rows), 'row')}** of {escape_markdown(table.name)} labelled:")
    render_table_downloads(table, lambda: labels, key)
    for note in notes:
        st.caption(escape_markdown(note))
    counts = count_regions(labels.clusters, labels.regions, model.n_clusters)
    index = pd.Index(get_cluster_titles(model.names, model.n_clusters), name="cluster")
    st.dataframe(pd.DataFrame(counts, index, REGION_NAMES).assign(total=counts.sum(axis=1)))
