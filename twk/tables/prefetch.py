"""Ordered parallel maps: over chunks, with a bounded number in memory, and over the parts of a loaded table."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

MAX_THREADS = 4
"""Each thread holds one chunk in memory."""
MIN_PARALLEL_ROWS = 10_000
"""The work on a shorter column takes less time than handing it, or the GIL, to another thread."""


def map_with_prefetch[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Apply `function` to `items` on a thread pool, and yield the results in input order.

    Parameters
    ----------
    function : callable
        Called once per item, on a worker thread.
    items : iterable
        Consumed lazily, at most one item per thread ahead of the result being yielded.

    Yields
    ------
    object
        ``function(item)`` for each item.
    """
    thread_count = min(pa.cpu_count(), MAX_THREADS)
    with ThreadPoolExecutor(thread_count) as executor:
        yield from executor.map(function, items, buffersize=thread_count)


def map_table_parts[Part, Result](
    function: Callable[[Part], Result], parts: Iterable[Part], row_count: int
) -> list[Result]:
    """Apply `function` to each column or row block of a table of `row_count` rows, on threads if it is long enough."""
    if row_count < MIN_PARALLEL_ROWS:
        return list(map(function, parts))
    with ThreadPoolExecutor(pa.cpu_count()) as executor:
        return list(executor.map(function, parts))
