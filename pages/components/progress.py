"""Cached computations with a progress bar."""

from collections.abc import Callable, Hashable
from time import monotonic

import streamlit as st

from pages.state.cache import SessionCache
from twk.analysis.evaluation.evaluation_sample import ProgressCallback

UPDATE_INTERVAL_SECONDS = 0.2


def compute_with_progress[Value](
    cache: SessionCache[Value], key: Hashable, compute: Callable[[ProgressCallback], Value]
) -> Value:
    """Return the cached value for `key`, showing a progress bar while `compute` runs.

    Streamlit can interrupt a script only when it renders, so the updates also let new input cancel the computation.
    """
    placeholder = st.empty()
    last_update_time = monotonic()

    def report_progress(fraction: float) -> None:
        nonlocal last_update_time
        if monotonic() - last_update_time > UPDATE_INTERVAL_SECONDS:
            placeholder.progress(fraction)
            last_update_time = monotonic()

    value = cache.get_or_compute(key, lambda: compute(report_progress))
    placeholder.empty()
    return value
