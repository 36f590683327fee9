"""Caches of computed results.

Each workspace has its own LRU of references to entries, and an entry lives while some workspace refers to it. On a
gallery sample all workspaces look entries up in one scope, so equal work runs once and is stored once. On the user's
own table the scope is private.

Declare each cache once, as a module-level constant. Page scripts cannot declare one, because they are re-executed.
"""

from collections.abc import Callable, Hashable
from contextlib import nullcontext
from dataclasses import dataclass
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st
from cachetools import LRUCache

from pages.state.computation import Computation
from pages.state.session import get_choices, get_state, report_error
from twk.errors import InputError

_computations: WeakValueDictionary[Hashable, Computation[Any]] = WeakValueDictionary()
_computations_lock = Lock()


@dataclass(frozen=True, eq=False)
class SessionCache[Value]:
    """An LRU cache whose values may be shared between sessions, and therefore must not be modified.

    Parameters
    ----------
    spinner_text : str
        Shown while a missing value is computed.
    max_size : int
        The number of entries retained per session.
    """

    spinner_text: str = "Working…"
    max_size: int = 3

    def get_or_compute(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return the value for `key`, calling `compute` on a miss. `key` must cover every input of `compute`."""
        caches = get_state().caches
        with caches.lock:
            if self not in caches.lru_caches:
                caches.lru_caches[self] = LRUCache(self.max_size)
            entries = caches.lru_caches[self]
            computation: Computation[Value] | None = entries.get(key)
        if computation is not None:
            return computation.value

        scope = None if get_choices().sample else caches.private_scope
        with _computations_lock:
            computation = _computations.setdefault((self, scope, key), Computation())
        with nullcontext() if computation.is_done else st.spinner(self.spinner_text, show_time=True):
            computation.run(compute)
            with caches.lock:  # Store before the spinner exits, where a rerun can interrupt the script.
                entries[key] = computation
        return computation.value


class Fallback[Value]:
    """The last successful result of a computation in each session."""

    def compute_with_fallback(self, compute: Callable[[], Value]) -> Value:
        """Return `compute()`. On `InputError`, report it and return the previous result, or re-raise without one."""
        fallbacks = get_state().caches.fallbacks
        try:
            value = compute()
        except InputError as error:
            if self not in fallbacks:
                raise
            value, data_title = fallbacks[self]
            qualifier = "" if data_title == get_choices().data_title else f", for {data_title},"
            report_error(f"{error} The previous result{qualifier} stays on screen.")
        else:
            fallbacks[self] = (value, get_choices().data_title)
        return value

    def get_last_value(self) -> Value | None:
        """Return this session's last successful result, if it has one."""
        return get_state().caches.fallbacks.get(self, (None, ""))[0]
