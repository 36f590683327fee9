from unittest.mock import Mock

import numba
import pytest

from twk.analysis.precompile import precompile_center_kernels, start_precompiler


def test_precompiler_starts_only_on_compilation_and_exits_when_stdin_closes():
    double = numba.njit(lambda value: 2 * value)
    with start_precompiler() as cold_listener:
        double(1)
    with start_precompiler() as warm_listener:
        double(1)
    cold_listener.process.stdin.close()
    assert cold_listener.process.wait(60) == 0
    assert warm_listener.process is None


@pytest.mark.parametrize("name", ["cell_lookup._locate_rows", "binning._accumulate_rows", "labeling._label_range"])
def test_precompiler_does_not_duplicate_the_parents_kernels(monkeypatch, name):
    monkeypatch.setattr(f"twk.stages.grid.{name}", parent_kernel := Mock())
    precompile_center_kernels()
    parent_kernel.assert_not_called()


def test_precompiler_does_not_start_without_disk_cache(monkeypatch):
    monkeypatch.setattr("twk.analysis.precompile.is_disk_cache_enabled", lambda: False)
    with start_precompiler() as listener:
        numba.njit(lambda value: 2 * value)(1)
    assert listener.process is None
