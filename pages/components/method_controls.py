"""Widgets that edit a `Method`, generated from the algorithm's card."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from pages.components.controlled_widget import ChangeHandler, render_controlled_widget
from pages.state import actions
from pages.state.baseline import set_baseline_params, switch_baseline_algorithm
from twk.algorithms.card import Parameter
from twk.analysis.run import Method, Run
from twk.analysis.settings import AUTO, get_parameters
from twk.catalog import ALGORITHMS

MAX_SEGMENTS = 2
"""A parameter with more choices gets a select box, because the segments would not fit the sidebar."""
FRACTION_STEP = 0.01
FLOAT_STEP = 0.1


class MethodEditor(NamedTuple):
    """The actions that change one method of the choices."""

    switch_algorithm: Callable[[str], None]
    set_params: Callable[..., None]


CURRENT_METHOD_EDITOR = MethodEditor(actions.switch_algorithm, actions.set_params)
BASELINE_EDITOR = MethodEditor(switch_baseline_algorithm, set_baseline_params)


def render_algorithm_select(method: Method, key: str, editor: MethodEditor, label: str = "Algorithm") -> None:
    """Render the algorithm's select box."""
    card = ALGORITHMS[method.algorithm].card
    render_controlled_widget(
        st.selectbox,
        label,
        method.algorithm,
        f"{key}-algorithm",
        editor.switch_algorithm,
        options=list(ALGORITHMS),
        format_func=lambda name: ALGORITHMS[name].card.label,
        help=f"{card.summary}\n\n{card.citation}",
    )


def render_parameter_inputs(method: Method, key: str, editor: MethodEditor, run: Run | None = None) -> None:
    """Render inputs for K and the card's parameters. `run` supplies the values that the fit chose or adjusted."""
    values = method.build_estimator().get_params()

    def set_value(name: str, value: Any) -> None:
        editor.set_params(**{name: value})

    def render_input(parameter: Parameter) -> None:
        name = parameter.name
        widget_key = f"{key}-{method.algorithm}-{name}"
        on_input = partial(set_value, name)
        if parameter.choices:
            _render_choice_input(parameter, values[name], widget_key, on_input)
        else:
            fitted_value = getattr(run.model, f"{name}_", None) if run and parameter.automatic else None
            _render_number_input(parameter, values[name], widget_key, on_input, fitted_value)

    parameters = get_parameters(method.algorithm)
    for parameter in parameters:
        if not parameter.advanced:
            render_input(parameter)
    if advanced_parameters := [parameter for parameter in parameters if parameter.advanced]:
        with st.expander("More settings"):
            for parameter in advanced_parameters:
                render_input(parameter)
    if run and not getattr(run.model, "converged_", True):
        st.caption("The run reached its maximum number of iterations before it converged.")


def _render_choice_input(parameter: Parameter, value: Any, key: str, on_change: ChangeHandler) -> None:
    render_widget = partial(
        render_controlled_widget, options=parameter.choices, format_func=str.capitalize, help=parameter.help
    )
    if parameter.multiple:
        render_widget(st.multiselect, parameter.label, list(value), key, lambda selected: on_change(tuple(selected)))
    elif len(parameter.choices) <= MAX_SEGMENTS:
        render_widget(st.segmented_control, parameter.label, value, key, on_change, required=True, width="stretch")
    else:
        render_widget(st.selectbox, parameter.label, value, key, on_change)


def _render_number_input(
    parameter: Parameter, value: Any, key: str, on_change: ChangeHandler, fitted_value: float | None
) -> None:
    assert parameter.bounds is not None
    minimum, maximum = parameter.bounds
    number_type = int if parameter.is_integer else float
    number = value if fitted_value is None and value != AUTO else fitted_value
    if number is not None:
        number = number_type(number)
        # An automatic value, or that of a saved model, can lie outside `parameter.bounds`.
        minimum = min(minimum, number)
        maximum = max(maximum, number)
    step_kwargs: dict[str, Any] = {"step": 1}
    if not parameter.is_integer:
        step_kwargs = {"step": FRACTION_STEP if maximum <= 1 else FLOAT_STEP, "format": "%g"}

    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
        render_controlled_widget(
            st.number_input,
            parameter.label,
            number,
            key,
            lambda entered: on_change(value if entered is None else entered),
            min_value=number_type(minimum),
            max_value=number_type(maximum),
            placeholder=AUTO,
            help=parameter.help,
            **step_kwargs,
        )
        if parameter.automatic:
            render_controlled_widget(
                st.checkbox,
                "Auto",
                value == AUTO,
                f"{key}-auto",
                lambda is_checked: on_change(AUTO if is_checked else number or minimum),
                help="Choose this from the data, without any known label.",
            )
    if value != AUTO and fitted_value is not None and fitted_value != value:
        st.caption(f"{value:,} does not suit this data, so {fitted_value:,} is used.")
