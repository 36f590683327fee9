"""Controlled widgets: their value is stored in the workspace, not in Streamlit's widget state.

With each event the browser reports the value of every widget that it shows, and it can be several script runs behind.
Streamlit calls back whenever such a value differs from its own record, which it drops as soon as a run omits the
widget. So a callback is no proof of an edit. An edit is a change from the value that the same widget instance last had.

A handler can therefore receive an edit from an outdated page. It must apply the edit to the current choices, and not to
those that the widget was rendered from.
"""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import streamlit as st

from pages.state.session import get_state

type ChangeHandler = Callable[[Any], None]


@dataclass
class WidgetInstance:
    """One widget in the browser. Only the user changes its value; to show another one, code replaces the instance.

    Attributes
    ----------
    key : str
        The Streamlit key, which no other instance has.
    initial_value : object
    value : object
        The value that the browser last reported, or else `initial_value`.
    """

    key: str
    initial_value: Any
    value: Any

    def dispatch_edit(self, on_change: ChangeHandler) -> None:
        """Pass the reported value to `on_change`, unless the browser has only repeated `value`."""
        reported_value = st.session_state[self.key]
        if reported_value != self.value:
            self.value = reported_value
            on_change(reported_value)


def get_widget_instance(key: str, value: Any) -> WidgetInstance:
    """Return the current instance of the widget `key`, after replacing it if it would not show `value`."""
    instances: dict[str, WidgetInstance] = st.session_state.setdefault("widget-instances", {})
    instance = instances.get(key)
    if not (instance and value == instance.value == st.session_state.get(instance.key, instance.initial_value)):
        revisions = get_state().widgets.revisions
        revisions[key] += 1
        instance = instances[key] = WidgetInstance(f"{key}-{revisions[key]}", value, value)
    return instance


def render_controlled_widget(
    widget: Callable[..., Any], label: str, value: Any, key: str, on_change: ChangeHandler, **widget_kwargs: Any
) -> None:
    """Render a widget that shows `value`, so that it survives a page switch and follows other controls.

    Parameters
    ----------
    widget : callable
        A Streamlit input function, such as `st.selectbox`.
    label : str
        The widget's label.
    value : object
        The value to show.
    key : str
        The prefix of the widget key. A revision number is appended.
    on_change : callable
        Receives the value that the user enters.
    **widget_kwargs
        Passed to `widget`.
    """
    # Pass `value` as the default: a value set through `st.session_state` is lost if a rerun interrupts the script.
    parameter_names = signature(widget).parameters
    if "index" in parameter_names:
        options = list(widget_kwargs["options"])
        widget_kwargs["index"] = options.index(value) if value in options else None
    elif "default" in parameter_names:
        widget_kwargs["default"] = value
    else:
        widget_kwargs["value"] = value

    instance = get_widget_instance(key, value)
    widget(label, key=instance.key, on_change=instance.dispatch_edit, args=[on_change], **widget_kwargs)
