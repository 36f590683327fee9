"""Tabs whose selection is stored in the workspace, so that it survives a reload and code can change it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from pages.components.controlled_widget import get_widget_instance
from pages.state import actions
from pages.state.session import get_state


def render_tabs(titles: Sequence[str], key: str, default: str | None = None) -> dict[str, Any]:
    """Render tabs in a container with the CSS class `st-key-<key>`, and return each tab by its title.

    `default` is open until the user or `actions.select_tab` selects a tab. Without it, the first one is.
    """
    widgets = get_state().widgets
    selected_title = widgets.selected_tabs.get(key)
    if selected_title not in titles:
        selected_title = widgets.selected_tabs[key] = default or titles[0]
    instance = get_widget_instance(key, selected_title)
    on_change = partial(instance.dispatch_edit, partial(actions.select_tab, key))
    with st.container(key=key):
        # `default` is part of the element's ID, so it must not follow the selection.
        tabs = st.tabs(list(titles), default=instance.initial_value, key=instance.key, on_change=on_change)
    return dict(zip(titles, tabs, strict=True))
