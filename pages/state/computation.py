"""A computation that runs once for all script runs that need it, and is cancelled when none does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock, get_ident
from time import monotonic
from typing import Any

from pages.server.hosting import get_limits
from pages.server.streamlit_internals import create_superseded_check
from pages.state.session import get_state
from twk.errors import InputError
from twk.kernels.cancellation import ComputationCancelled, cancel_when, raise_if_cancelled

POLL_INTERVAL_SECONDS = 0.2
HANDOVER_SECONDS = 0.3
"""How long a superseded script run goes on computing, so that its successor can ask for the same value."""

_running_computations: ContextVar[list[Computation[Any]]] = ContextVar("running_computations")


class Computation[Value]:
    """A value that one thread computes while the others wait. If that thread fails, the next one takes over.

    Attributes
    ----------
    is_done : bool
    value : object
        Set once `is_done`.
    waiting_thread_ids : set of int
    """

    value: Value

    def __init__(self) -> None:
        self.is_done = False
        self.waiting_thread_ids: set[int] = set()
        self._lock = Lock()

    def run(self, compute: Callable[[], Value]) -> None:
        """Set `value` to `compute()`, unless another thread does so first."""
        if self.is_done:
            return
        with _cancel_when_unneeded() as running_computations:
            self._acquire_lock()
            running_computations.append(self)
            try:
                if not self.is_done:
                    raise_if_cancelled()
                    self.value = compute()
                    self.is_done = True
            finally:
                running_computations.pop()
                self._lock.release()

    def _acquire_lock(self) -> None:
        self.waiting_thread_ids.add(get_ident())
        try:
            while not self._lock.acquire(timeout=POLL_INTERVAL_SECONDS):
                raise_if_cancelled()
        finally:
            self.waiting_thread_ids.discard(get_ident())


@contextmanager
def _cancel_when_unneeded() -> Iterator[list[Computation[Any]]]:
    """Yield this thread's stack of computations, which is cancelled at the time limit or when nothing needs it."""
    if (outer_stack := _running_computations.get(None)) is not None:
        yield outer_stack
        return
    stack: list[Computation[Any]] = []
    max_seconds = get_limits().max_run_seconds
    deadline = get_state().request.start_time + max_seconds
    is_superseded = create_superseded_check()
    last_needed_time = monotonic()

    def is_cancelled() -> bool:
        nonlocal last_needed_time
        now = monotonic()
        if not is_superseded() or any(computation.waiting_thread_ids for computation in stack):
            last_needed_time = now
        return now > min(deadline, last_needed_time + HANDOVER_SECONDS)

    try:
        with _running_computations.set(stack), cancel_when(is_cancelled):
            yield stack
    except ComputationCancelled:
        get_state()  # Streamlit ends a superseded script run here.
        raise InputError(
            f"This took longer than {max_seconds:g} seconds, which is the limit on this shared server. "
            "Choose lighter settings, or run twk on your own computer."
        ) from None
