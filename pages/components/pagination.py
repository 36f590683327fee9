"""Pagination for long lists of widgets, because every widget slows each script run."""

import math

import streamlit as st

BUTTON_WIDTH = 36
MAX_PAGE_BUTTONS = 6
EXTRA_BUTTON_COUNT = 4
"""Width reserved for the arrows and ellipses, in buttons."""


def render_pagination(item_count: int, page_size: int, key: str) -> range:
    """Render a page selector if `item_count` exceeds `page_size`, and return the selected page's item indices."""
    page_count = math.ceil(item_count / page_size)
    page_number = 1
    if page_count > 1:
        # Without an explicit width, the widget hides page numbers when it is next to other controls.
        width = BUTTON_WIDTH * (min(page_count, MAX_PAGE_BUTTONS) + EXTRA_BUTTON_COUNT)
        page_number = st.pagination(page_count, key=f"{key}-page-of-{page_count}", width=width)
    return range(item_count)[(page_number - 1) * page_size : page_number * page_size]
