"""The disk cache, tested in subprocesses on a minimal copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from twk.kernels import jit

CALLEE_SOURCE = """
from twk.kernels.jit import kernel

@kernel
def get_value(values):
    return values[{index}]
"""
CALLER_SOURCE = """
from typing import NamedTuple
from twk.kernels.jit import kernel
from twk.stages.callee import get_value

class Params(NamedTuple):
    factor: int

@kernel
def scale_value(values, params):
    return params.factor * get_value(values)

PARAMS = Params(10)
"""
SCRIPT = """
import json
import numpy as np
from twk.kernels.jit import is_disk_cache_enabled
from twk.stages.caller import PARAMS, scale_value

try:
    value = scale_value(np.arange(8)[:3], PARAMS)
except IndexError:
    value = "IndexError"
print(json.dumps({"value": value, "hit": bool(scale_value.stats.cache_hits), "enabled": is_disk_cache_enabled()}))
"""


@pytest.fixture
def root(tmp_path):
    """A directory with `jit.py`, a kernel that calls a kernel of another module, and a home directory."""
    for package in ("twk", "twk/kernels", "twk/stages"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").touch()
    shutil.copy(jit.__file__, tmp_path / "twk/kernels")
    (tmp_path / "twk/stages/caller.py").write_text(CALLER_SOURCE)
    write_callee(tmp_path, index=1)
    (tmp_path / "home").mkdir()
    return tmp_path


def write_callee(root, index):
    (root / "twk/stages/callee.py").write_text(CALLEE_SOURCE.format(index=index))


def run_script(root, script=SCRIPT, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    environment |= {"HOME": str(root / "home"), "PYTHONPATH": str(root), **variables}
    command = [sys.executable, "-B", "-W", "error", "-c", script]
    return json.loads(subprocess.check_output(command, cwd=root, env=environment))


def disable_in_tree_cache(root):
    # A file where the directory belongs causes an OSError for every user. Permission bits do not apply to root.
    for package in ("kernels", "stages"):
        (root / "twk" / package / "__pycache__").touch()


def test_cache_is_reused_until_a_callee_in_another_module_changes(root):
    assert run_script(root) == {"value": 10, "hit": False, "enabled": True}
    assert run_script(root) == {"value": 10, "hit": True, "enabled": True}
    write_callee(root, index=2)
    assert run_script(root) == {"value": 20, "hit": False, "enabled": True}


def test_stale_index_that_names_a_removed_class_is_ignored(root):
    run_script(root)
    (root / "twk/stages/caller.py").write_text(CALLER_SOURCE.replace("Params", "Options"))
    assert run_script(root)["value"] == 10


def test_stale_data_file_under_a_current_index_is_ignored(root):
    run_script(root)
    stale_files = {path: path.read_bytes() for path in root.rglob("*.nbc")}
    write_callee(root, index=2)
    run_script(root)
    for path, content in stale_files.items():
        path.write_bytes(content)
    assert run_script(root) == {"value": 20, "hit": False, "enabled": True}


def test_bounds_checking_has_a_separate_cache(root):
    write_callee(root, index=5)  # Beyond the view, but within its base array.
    assert run_script(root)["value"] == 50
    assert run_script(root, NUMBA_BOUNDSCHECK="1")["value"] == "IndexError"
    assert run_script(root) == {"value": 50, "hit": True, "enabled": True}


@pytest.mark.skipif(os.name == "nt", reason="HOME does not set the cache directory on Windows")
def test_unwritable_install_caches_in_the_home_directory(root):
    disable_in_tree_cache(root)
    assert run_script(root) == {"value": 10, "hit": False, "enabled": True}
    assert list((root / "home").rglob("*.nbi"))


@pytest.mark.skipif(os.name == "nt", reason="HOME does not set the cache directory on Windows")
def test_unwritable_install_and_home_run_without_a_cache(root):
    disable_in_tree_cache(root)
    (root / "home").rmdir()
    (root / "home").touch()
    assert run_script(root) == {"value": 10, "hit": False, "enabled": False}
    assert not list(root.rglob("*.nbi"))


def test_failed_cache_write_does_not_fail_the_call(root):
    run_script(root)
    for path in list(root.rglob("*.nbc")):
        path.unlink()
        path.mkdir()
    assert run_script(root) == {"value": 10, "hit": False, "enabled": True}


def test_vector_access_is_bounds_checked(root):
    shutil.copy(Path(jit.__file__).with_name("simd.py"), root / "twk/kernels")
    script = """
import numba
import numpy as np
from twk.kernels.simd import VECTOR_WIDTH, load_vector, store_vector

copy_vector = numba.njit(lambda block, start: store_vector(block, 1, 0, load_vector(block, 0, start)))
block = np.zeros((2, VECTOR_WIDTH), np.float32)
copy_vector(block, 0)
try:
    copy_vector(block, 1)
except IndexError:
    print("true")
"""
    assert run_script(root, script, NUMBA_BOUNDSCHECK="1") is True


def test_kernel_outside_the_hashed_packages_is_rejected():
    def get_zero():
        return 0

    get_zero.__module__ = "twk.analysis.example"
    with pytest.raises(ValueError, match=r"cache key covers; got twk\.analysis\.example"):
        jit.kernel(get_zero)
