"""The Examples and Generate tabs: the sample gallery and the data generator."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.components.controlled_widget import render_controlled_widget
from pages.state import actions
from pages.state.session import get_choices
from twk.figures.thumbnails import render_thumbnail
from twk.samples.gallery import (
    DEFAULT_SAMPLE_NAME,
    GALLERY,
    MAX_GENERATED_ROWS,
    MAX_NOISE_PERCENT,
    MIN_GENERATED_ROWS,
    GeneratorParams,
    build_generated_sample,
)
from twk.samples.shapes import SHAPES

ROW_COUNT_OPTIONS = (MIN_GENERATED_ROWS, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, MAX_GENERATED_ROWS)
THREE_WAY_CAPTION = (
    "Three-way K-means can accept a row, reject it, or wait for more evidence. It accepts rows in crowded places whose "
    "cluster is not in doubt. The others get a provisional cluster, or are outliers if every cluster is too far."
)
STYLE = """
.st-key-gallery button { padding: 70px 0 0; background: center 6px / auto 62px no-repeat; color: inherit; }
.st-key-gallery button p { font-size: 0.87rem; }
.st-key-gallery [data-testid=stBaseButton-primary] { outline: 2px solid #2f8fdb; outline-offset: -2px; }
"""


def render_gallery() -> None:
    """Render one button per gallery sample."""
    current_sample = get_choices().sample
    with st.container(key="gallery"), st.grid(4, min_column_width=96, gap="xsmall"):
        for name, sample in GALLERY.items():
            st.button(
                sample.title,
                key=f"sample-{name}",
                type="primary" if sample == current_sample else "secondary",
                help=sample.summary,
                width="stretch",
                on_click=actions.open_sample,
                args=[name],
            )
    st.caption(THREE_WAY_CAPTION)
    st.html(f"<style>{STYLE}</style>")
    _render_thumbnails()


def _render_thumbnails() -> None:
    """Add the gallery buttons' images. The first session has to generate them, so they follow the buttons."""
    css_rules = (
        f'.st-key-gallery .st-key-sample-{name} button {{ background-image: url("{render_thumbnail(sample)}"); }}'
        for name, sample in GALLERY.items()
    )
    st.html(f"<style>{''.join(css_rules)}</style>")


def render_generator() -> None:
    """Render the generator's parameters. Any change opens a newly generated sample."""
    params = _get_generator_params()

    def render_field(widget: Callable[..., Any], field_name: str, label: str, **widget_kwargs: Any) -> None:
        value = getattr(params, field_name)
        on_change = partial(_set_generator_field, field_name)
        render_controlled_widget(widget, label, value, f"generate-{field_name}", on_change, **widget_kwargs)

    render_field(
        st.pills,
        "shape",
        "Shape",
        help="The form of the true groups. Centres suit round ones, and fail on the others.",
        options=list(SHAPES),
        format_func=lambda name: SHAPES[name].title,
        required=True,
    )
    render_field(
        st.select_slider,
        "n_rows",
        "Rows",
        help="How many rows to draw.",
        options=sorted({*ROW_COUNT_OPTIONS, params.n_rows}),
        format_func="{:,}".format,
    )
    render_field(
        st.slider,
        "noise_percent",
        "Noise",
        help="The share of rows that are scattered evenly and belong to no group.",
        min_value=0,
        max_value=MAX_NOISE_PERCENT,
        step=5,
        format="%d%%",
    )
    st.button(
        "Draw new rows",
        icon=":material/casino:",
        help="The same settings with other random rows.",
        on_click=lambda: _set_generator_field("seed", _get_generator_params().seed + 1),
    )


def _get_generator_params() -> GeneratorParams:
    sample = get_choices().sample
    params = (sample and sample.generator_params) or GALLERY[DEFAULT_SAMPLE_NAME].generator_params
    assert params is not None
    return params


def _set_generator_field(field_name: str, value: Any) -> None:
    actions.open_sample(build_generated_sample(replace(_get_generator_params(), **{field_name: value})))
