"""Single flight and cancellation, with one thread for each script run."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from types import SimpleNamespace

import pytest

from pages.server.hosting import Limits
from pages.state import computation
from pages.state.computation import Computation
from pages.state.transient import RequestState
from twk.errors import InputError
from twk.kernels.cancellation import raise_if_cancelled

TIMEOUT_SECONDS = 30


@pytest.fixture(autouse=True)
def script_run(monkeypatch):
    monkeypatch.setattr(computation, "get_state", lambda: SimpleNamespace(request=RequestState()))
    monkeypatch.setattr(computation, "get_limits", Limits)
    monkeypatch.setattr(computation, "HANDOVER_SECONDS", 0.01)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        raise_if_cancelled()
        assert time.monotonic() < deadline
        time.sleep(0.001)


def test_concurrent_runs_compute_once():
    shared = Computation()
    calls = []

    def compute():
        calls.append(wait_until(lambda: len(shared.waiting_thread_ids) == 3))
        return 7

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shared.run, [compute] * 4))
    assert (shared.value, len(calls)) == (7, 1)


def test_superseded_run_is_cancelled_and_next_run_computes(monkeypatch):
    shared = Computation()
    with monkeypatch.context() as patch:
        patch.setattr(computation, "create_superseded_check", lambda: lambda: True)
        with pytest.raises(InputError):  # Without Streamlit, nothing ends the script run before this error.
            shared.run(lambda: wait_until(lambda: False))
    shared.run(lambda: 7)
    assert shared.value == 7


def test_superseded_run_continues_for_waiting_run(monkeypatch):
    shared = Computation()
    superseded = Event()
    checks = [lambda: False, superseded.is_set]
    monkeypatch.setattr(computation, "create_superseded_check", checks.pop)

    def compute():
        waiting_run = pool.submit(shared.run, lambda: "second")
        wait_until(lambda: shared.waiting_thread_ids)
        superseded.set()
        end_time = time.monotonic() + 10 * computation.HANDOVER_SECONDS
        wait_until(lambda: time.monotonic() > end_time or waiting_run.done())
        return "first"

    with ThreadPoolExecutor(1) as pool:
        shared.run(compute)
    assert shared.value == "first"


def test_time_limit_gives_refusal(monkeypatch):
    monkeypatch.setattr(computation, "get_limits", lambda: Limits(max_run_seconds=0.01))
    with pytest.raises(InputError, match=r"longer than 0\.01 seconds"):
        Computation().run(lambda: wait_until(lambda: False))
