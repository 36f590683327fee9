import time

import pytest

from twk.kernels.thread_pool import map_row_ranges, map_row_ranges_dynamic


@pytest.mark.parametrize("n_rows", [0, 1, 1_000_003])
def test_dynamic_ranges_cover_each_row_once(n_rows):
    ranges = sorted(row_range for per_thread in map_row_ranges_dynamic(list, n_rows, 2) for row_range in per_thread)
    assert [0] + [stop for _, stop in ranges] == [start for start, _ in ranges] + [n_rows]


def test_nested_calls_do_not_deadlock_a_saturated_pool():
    def count_rows(depth, n_rows):
        time.sleep(0.01)
        if not depth:
            return n_rows
        return sum(map_row_ranges(lambda start, stop: count_rows(depth - 1, stop - start), n_rows, 10**6))

    assert count_rows(3, 64) == 64
