"""Distribution of row ranges over a shared thread pool."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache, partial
from itertools import pairwise

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from twk.kernels.cancellation import raise_if_cancelled

type RowRanges = Iterator[tuple[int, int]]

_MIN_COST_PER_THREAD = 100_000
"""Below this cost, dispatching to another thread takes longer than it saves."""
_MAX_RANGES_PER_THREAD = 12
_PAIRS_PER_BATCH = 2**17
_MIN_BATCH_ROWS = 256
"""One full block of `twk.kernels.blocks`."""

_blas_lock = threading.RLock()


@cache
def _get_thread_pool() -> tuple[ThreadPoolExecutor, int]:
    n_threads = cpu_count()
    return ThreadPoolExecutor(n_threads, "twk"), n_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_get_thread_pool.cache_clear)


@cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run BLAS on one thread, for small products. Idle BLAS threads busy-wait on the cores that the next pass needs."""
    with _blas_lock, _get_blas_controller().limit(limits=1, user_api="blas"):
        yield


def map_row_ranges[T](function: Callable[[int, int], T], n_rows: int, cost_per_row: int) -> list[T]:
    """Split the rows into equal ranges, one per thread, and call `function` on each.

    Parameters
    ----------
    function : callable
        Called as ``function(start, stop)``.
    n_rows : int
        Number of rows.
    cost_per_row : int
        Relative cost of one row, which determines the number of threads.

    Returns
    -------
    list
        The results, in row order.
    """
    raise_if_cancelled()
    n_jobs = _choose_job_count(n_rows, cost_per_row)
    if n_jobs == 1:
        return [function(0, n_rows)]
    boundaries = [n_rows * job // n_jobs for job in range(n_jobs + 1)]
    return _run_jobs([partial(function, start, stop) for start, stop in pairwise(boundaries)])


def map_row_ranges_dynamic[T](function: Callable[[RowRanges], T], n_rows: int, cost_per_row: int) -> list[T]:
    """Call `function` once per thread with a shared iterator of row ranges, so that a slower core takes fewer rows.

    Parameters
    ----------
    function : callable
        Consumes ``(start, stop)`` pairs. The combined result must not depend on which thread takes which range.
    n_rows : int
        Number of rows.
    cost_per_row : int
        Relative cost of one row, which determines the number of threads.

    Returns
    -------
    list
        One result per thread.
    """
    n_jobs = _choose_job_count(n_rows, cost_per_row)
    if n_jobs == 1:
        min_length = n_rows
    else:
        min_length = max(n_rows // (_MAX_RANGES_PER_THREAD * n_jobs), _MIN_COST_PER_THREAD // cost_per_row, 1)
    boundaries = [0]
    while (start := boundaries[-1]) < n_rows:
        length = max((n_rows - start) // (2 * n_jobs), min_length)
        boundaries.append(min(start + length, n_rows))
    shared_ranges = map(_check_before_range, list(pairwise(boundaries)))
    return _run_jobs([partial(function, shared_ranges)] * n_jobs)


def map_row_batches[T](function: Callable[[slice], T], n_rows: int, n_points: int) -> list[T]:
    """Call `function` in parallel on batches of rows, sized to bound the memory of a pairwise distance matrix.

    Parameters
    ----------
    function : callable
        Called with a slice of the rows.
    n_rows : int
        Number of rows.
    n_points : int
        Number of points that each row is paired with.

    Returns
    -------
    list
        The results, in row order.
    """
    batch_rows = max(_PAIRS_PER_BATCH // n_points, _MIN_BATCH_ROWS)

    def process_range(start: int, stop: int) -> list[T]:
        batches = ((row, min(row + batch_rows, stop)) for row in range(start, stop, batch_rows))
        return [function(slice(*_check_before_range(batch))) for batch in batches]

    return [result for results in map_row_ranges(process_range, n_rows, n_points) for result in results]


def _check_before_range(row_range: tuple[int, int]) -> tuple[int, int]:
    raise_if_cancelled()
    return row_range


def _choose_job_count(n_rows: int, cost_per_row: int) -> int:
    n_jobs = n_rows * cost_per_row // _MIN_COST_PER_THREAD
    if n_jobs < 2:
        return 1
    _, n_threads = _get_thread_pool()
    return min(n_jobs, n_threads)


def _run_jobs[T](jobs: list[Callable[[], T]]) -> list[T]:
    executor, _ = _get_thread_pool()
    futures = [executor.submit(copy_context().run, job) for job in jobs[1:]]
    results = [jobs[0]()]
    for job, future in zip(jobs[1:], futures, strict=True):
        # A job that has not started runs on the calling thread, so that nested calls cannot deadlock the pool.
        results.append(job() if future.cancel() else future.result())
    return results
