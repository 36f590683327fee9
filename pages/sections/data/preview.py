"""How the open table was read, and its first rows."""

import streamlit as st

from pages.components.text import escape_markdown
from pages.state.session import Choices
from twk.formatting import format_count
from twk.tables import Table

MAX_PREVIEW_ROWS = 100
MAX_PREVIEW_COLUMNS = 100
PREVIEW_HEIGHT = 300


def format_table_summary(choices: Choices) -> str:
    """Format, as Markdown, a sample's summary, or the shape, dialect and reader notes of the user's table."""
    if choices.sample:
        return choices.sample.summary
    table = choices.table
    dialect_text = f" ({table.dialect})" if str(table.dialect) else ""
    shape_text = f"{format_count(table.n_rows, 'row')} and {format_count(len(table.columns), 'column')}{dialect_text}."
    return f":gray[:small[{escape_markdown(' '.join([shape_text, *table.notes]))}]]"


def render_preview(table: Table) -> None:
    """Render the first rows and columns of `table`."""
    frame = table.to_frame(range(min(table.n_rows, MAX_PREVIEW_ROWS)), MAX_PREVIEW_COLUMNS)
    is_truncated = len(table.columns) > MAX_PREVIEW_COLUMNS
    column_note = f", in the first {MAX_PREVIEW_COLUMNS} columns" if is_truncated else ""
    st.caption(f"The first {len(frame)} of {format_count(table.n_rows, 'row')}{column_note}.")
    st.dataframe(frame, height=PREVIEW_HEIGHT, hide_index=True, row_height=26)
