"""Ordering, bounded read-ahead and error propagation of `map_with_prefetch`."""

import itertools

import pytest

from twk.tables.prefetch import MAX_THREADS, map_with_prefetch


def test_results_are_ordered_and_read_ahead_is_bounded():
    items = itertools.count()
    results = map_with_prefetch(str, items)
    assert list(itertools.islice(results, 10)) == [str(index) for index in range(10)]
    results.close()
    assert next(items) <= 10 + MAX_THREADS


def test_exception_is_raised_after_earlier_results():
    results = map_with_prefetch(int, ["1", "invalid", "3"])
    assert next(results) == 1
    with pytest.raises(ValueError, match="invalid"):
        next(results)
