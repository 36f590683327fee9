"""Cooperative cancellation of long computations."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_checks: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("cancellation_checks", default=())


class ComputationCancelled(BaseException):
    """Raised in a cancelled computation. Like `KeyboardInterrupt`, it passes through ``except Exception``."""


@contextmanager
def cancel_when(is_cancelled: Callable[[], bool]) -> Iterator[None]:
    """Install a cancellation check for the current thread, and for the jobs that it submits to the thread pool.

    Parameters
    ----------
    is_cancelled : callable
        A fast, thread-safe predicate, such as `threading.Event.is_set`. The checks of enclosing contexts stay active.
    """
    token = _checks.set((*_checks.get(), is_cancelled))
    try:
        yield
    finally:
        _checks.reset(token)


def raise_if_cancelled() -> None:
    """Raise `ComputationCancelled` if an installed check returns true."""
    for is_cancelled in _checks.get():
        if is_cancelled():
            raise ComputationCancelled
