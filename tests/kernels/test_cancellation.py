import threading

import numpy as np
import pytest

from twk import TKMeans
from twk.kernels.cancellation import ComputationCancelled, cancel_when, raise_if_cancelled
from twk.kernels.thread_pool import map_row_ranges
from twk.samples.blobs import generate_blobs
from twk.stages.lloyd import iter_lloyd


def test_cancelled_fit_raises_and_the_next_fit_succeeds():
    X = generate_blobs(500, 3)[0]
    with cancel_when(lambda: True), pytest.raises(ComputationCancelled):
        TKMeans(3).fit(X)
    assert TKMeans(3).fit(X).n_clusters_ == 3


def test_lloyd_stops_at_the_next_iteration():
    X = np.random.default_rng(0).random((500, 2))
    event = threading.Event()
    with cancel_when(event.is_set), cancel_when(lambda: False):
        iterations = iter_lloyd(X, None, X[:5])
        next(iterations)
        event.set()
        with pytest.raises(ComputationCancelled):
            next(iterations)


def test_check_reaches_pool_threads_but_not_other_threads():
    event = threading.Event()
    outcomes = []

    def record_outcome(*_):
        event.set()
        try:
            raise_if_cancelled()
            outcomes.append("completed")
        except ComputationCancelled:
            outcomes.append("cancelled")

    with cancel_when(event.is_set):
        job_count = len(map_row_ranges(record_outcome, 10**6, 100))
        thread = threading.Thread(target=record_outcome)
        thread.start()
        thread.join()
    assert outcomes == ["cancelled"] * job_count + ["completed"]
