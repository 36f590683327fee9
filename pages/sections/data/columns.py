"""The Columns tab: the role, transform and weight of each column, with the reason for them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.components.controlled_widget import render_controlled_widget
from pages.components.pagination import render_pagination
from pages.components.text import escape_markdown
from pages.state import actions
from pages.state.results import get_prepared
from pages.state.session import get_choices
from twk.errors import InputError
from twk.formatting import format_count
from twk.tables import MISSING_STRATEGIES, SCALINGS, TRANSFORMS, Column, ColumnDecision, Recipe, Role, default_recipe
from twk.tables.preprocessing.features import format_code
from twk.tables.preprocessing.histograms import compute_histograms
from twk.tables.preprocessing.missing_codes import parse_missing_codes
from twk.tables.preprocessing.recipe import MAX_WEIGHT, list_transforms
from twk.tables.schema.column_roles import MAX_CLASSES

SCALING_TITLES = {name: name.capitalize() for name in SCALINGS}
MISSING_STRATEGY_TITLES = {"fill": "Fill in", "drop": "Leave out"}
NO_LABEL = ""
COLUMNS_PER_PAGE = 25
AUTOMATIC = "automatic"
WEIGHT_STEP = 0.25
STYLE = """<style>
.column-histogram { display: flex; align-items: end; gap: 1px; width: 64px; height: 24px; opacity: .25; }
.column-histogram.is-used { opacity: .65; }
.column-histogram i { flex: 1; background: currentColor; }
[class*=st-key-column-row-] { border-top: 1px solid #8883; padding: .3rem 0 .35rem; }
[class*=st-key-column-row-] [data-testid=stPopoverButton] { min-height: 1.9rem; padding: 0 .5rem; }
[class*=st-key-column-row-] [data-testid=stPopoverButton] p { font-size: .8rem; white-space: nowrap; }
[class*=st-key-column-row-] [data-testid=stMarkdown] p { line-height: 1.25; }
</style>"""


def render_columns_tab() -> None:
    """Render the recipe's settings, and one row of controls per column."""
    st.html(STYLE)
    table = get_choices().table
    recipe = get_choices().recipe
    label_candidates = [column.name for column in table.columns if 0 < column.n_distinct <= MAX_CLASSES]
    with st.container(horizontal=True, wrap=False):
        _render_recipe_select("scaling", "Scaling", SCALINGS, SCALING_TITLES)
        _render_recipe_select("missing", "Missing values", MISSING_STRATEGIES, MISSING_STRATEGY_TITLES)
        render_controlled_widget(
            st.selectbox,
            "Known label",
            recipe.label or NO_LABEL,
            "recipe-label",
            _set_label_column,
            options=[NO_LABEL, *label_candidates],
            format_func=lambda name: name or "None",
            help="A column with the right answer, if you have one. It is only ever used to score the result.",
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        column_count_text = format_count(len(table.columns), "column")
        st.markdown(f"**Cluster on** {len(recipe.columns):,} of {column_count_text}", width="stretch")
        help_text = "Restore the automatic choice of columns, transforms and weights."
        st.button("Defaults", size="small", help=help_text, on_click=_reset_columns)
        st.button("None", size="small", help="Untick every column.", on_click=partial(_update_recipe, columns=()))
    decisions = _get_decisions()
    with st.container(key="column-list", gap=None):
        indices = render_pagination(len(table.columns), COLUMNS_PER_PAGE, "columns")
        histograms = compute_histograms(table, [table.columns[index].name for index in indices], decisions)
        for index in indices:
            column = table.columns[index]
            with st.container(key=f"column-row-{index}", gap=None):
                _render_column_row(column, index, decisions.get(column.name), histograms[column.name])


def _get_decisions() -> Mapping[str, ColumnDecision]:
    try:
        return get_prepared(get_choices().table, get_choices().recipe).decisions
    except InputError:  # The chart shows the message, and this tab must remain usable to correct it.
        return {}


def _render_recipe_select(
    field_name: str, label: str, help_by_option: Mapping[str, str], titles: Mapping[str, str]
) -> None:
    render_controlled_widget(
        st.selectbox,
        label,
        getattr(get_choices().recipe, field_name),
        f"recipe-{field_name}",
        lambda value: _update_recipe(**{field_name: value}),
        options=list(help_by_option),
        format_func=titles.get,
        help="\n\n".join(f"**{titles[option]}.** {help_text}" for option, help_text in help_by_option.items()),
    )


def _render_column_row(column: Column, index: int, decision: ColumnDecision | None, heights: list[float]) -> None:
    recipe = get_choices().recipe
    is_selected = column.name in recipe.columns
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="small"):
        render_controlled_widget(
            st.checkbox,
            escape_markdown(column.name),
            is_selected,
            f"use-{index}",
            partial(_set_column_selected, column.name),
            disabled=not (column.is_usable or column.vector_size),
            width="stretch",
        )
        bars = "".join(f'<i style="height: max({height:.0%}, {int(height > 0)}px)"></i>' for height in heights)
        state_class = "is-used" if decision and decision.weight else ""
        st.html(f'<div class="column-histogram {state_class}" aria-hidden="true">{bars}</div>', width=64)
        if is_selected:
            title = f"{decision.transform} × {decision.weight:g}" if decision else "settings"
            with st.popover(title, width=150, key=f"edit-{index}"):
                _render_column_settings(column, index, decision)
        else:
            st.space(150)
    st.markdown(_format_column_details(column, decision, recipe))


def _format_column_details(column: Column, decision: ColumnDecision | None, recipe: Recipe) -> str:
    role = column.role
    reason = column.reason
    if decision:
        is_category = decision.transform == "categories" or not column.is_numeric
        role = Role.VECTOR if column.vector_size else Role.CATEGORY if is_category else Role.NUMBER
        reason = decision.reason
    elif column.name == recipe.label and role is not Role.LABEL:
        role = Role.LABEL
        reason = "It is the known label."
    badges = [f":gray-badge[{role.value}]"]
    if column.missing_count:
        badges.append(f":orange-badge[{column.missing_count:,} missing]")
    if decision:
        badges += [f":orange-badge[{format_code(code)} means missing]" for code in decision.missing_codes]
    return f"{' '.join(badges)} :gray[:small[{escape_markdown(reason)}]]"


def _render_column_settings(column: Column, index: int, decision: ColumnDecision | None) -> None:
    recipe = get_choices().recipe
    name = column.name
    transforms = list_transforms(column)
    render_controlled_widget(
        st.selectbox,
        "Transform",
        recipe.transforms.get(name, "categories" if name in recipe.as_categories else AUTOMATIC),
        f"transform-{index}",
        partial(_set_transform, name),
        options=[AUTOMATIC, *transforms],
        help="\n\n".join(f"**{transform}.** {TRANSFORMS[transform]}" for transform in transforms) or "Lists have one.",
    )
    render_controlled_widget(
        st.number_input,
        "Weight",
        float(decision.weight if decision else recipe.weights.get(name, 1)),
        f"weight-{index}",
        partial(_set_override, "weights", name),
        min_value=0.0,
        max_value=float(MAX_WEIGHT),
        step=WEIGHT_STEP,
        help="Differences in this column are multiplied by its weight. At 0 it has no effect on the clusters.",
    )
    if column.is_numeric:
        codes = decision.missing_codes if decision else recipe.missing_codes.get(name, ())
        render_controlled_widget(
            st.multiselect,
            "Numbers that mean missing",
            list(map(format_code, codes)),
            f"missing-codes-{index}",
            partial(_set_missing_codes, name),
            options=list(map(format_code, codes)),
            accept_new_options=True,
            placeholder="None; type one, such as -99",
            help="A row with one of these is treated as if the value were blank.",
        )
    if decision and decision.levels:
        st.caption(escape_markdown(" < ".join(decision.levels)))
    help_text = "Restore the automatic transform, weight and missing codes of this column."
    st.button("Reset", key=f"reset-{index}", size="small", help=help_text, on_click=partial(_reset_column, name))


def _set_transform(name: str, transform: str) -> None:
    _update_recipe(as_categories=tuple(other for other in get_choices().recipe.as_categories if other != name))
    _set_override("transforms", name, None if transform == AUTOMATIC else transform)


def _set_missing_codes(name: str, texts: list[str]) -> None:
    codes = parse_missing_codes(texts)
    if len(codes) < len(texts):
        st.toast("A missing code must be a number, such as -99.")
    _set_override("missing_codes", name, tuple(sorted(set(codes))))


def _set_override(field_name: str, name: str, value: object) -> None:
    """Set the entry of the column `name` in a mapping of the recipe, or remove it if `value` is None."""
    overrides = {**getattr(get_choices().recipe, field_name), name: value}
    _update_recipe(**{field_name: {key: item for key, item in overrides.items() if item is not None}})


def _reset_columns() -> None:
    choices = get_choices()
    recipe = choices.recipe
    names = tuple(name for name in default_recipe(choices.table, recipe.scaling).columns if name != recipe.label)
    actions.set_recipe(Recipe(names, recipe.label, recipe.scaling, recipe.missing))


def _reset_column(name: str) -> None:
    recipe = get_choices().recipe
    others = recipe.select_columns([other for other in recipe.columns if other != name])
    actions.set_recipe(replace(others, columns=recipe.columns))


def _set_column_selected(name: str, is_selected: bool) -> None:
    recipe = get_choices().recipe
    selected_names = {*recipe.columns, name} if is_selected else {*recipe.columns} - {name}
    _update_recipe(columns=selected_names, label=None if recipe.label in selected_names else recipe.label)


def _set_label_column(name: str) -> None:
    _update_recipe(label=name or None, columns={*get_choices().recipe.columns} - {name})


def _update_recipe(**changes: Any) -> None:
    """Apply `changes`, with columns in table order so that the result does not depend on the order of clicks."""
    choices = get_choices()
    recipe = replace(choices.recipe, **changes)
    selected_names = set(recipe.columns)
    actions.set_recipe(
        recipe.select_columns([name for name in choices.table.data.column_names if name in selected_names])
    )
