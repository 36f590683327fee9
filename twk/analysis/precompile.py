"""Compile kernels in a background process.

Numba compiles one kernel at a time in each process, but processes share its disk cache.
"""

import os
import signal
import subprocess
import sys
from contextlib import AbstractContextManager
from threading import Thread

import numpy as np
from numba.core import event

from twk.kernels.hash_table import build_point_table
from twk.kernels.jit import is_disk_cache_enabled
lazy from twk.catalog import ALGORITHMS
lazy from twk.samples.blobs import generate_blobs
lazy from twk.samples.shapes import generate
lazy from twk.stages.centers.local_search import WeightedPoints, search_centers
lazy from twk.stages.confidence.center_odds import compute_center_odds
lazy from twk.stages.confidence.posterior import infer_posterior
lazy from twk.stages.grid.cell_bounds import find_boundary_cells
lazy from twk.stages.grid.geometry import GridGeometry

_WARMUP_ROW_COUNT = 300
_WARMUP_CLUSTER_COUNT = 3
_NICE_INCREMENT = 10


class PrecompilerListener(event.Listener):
    """Starts the background process at the first compilation, which shows that the disk cache is empty or stale.

    Attributes
    ----------
    process : subprocess.Popen or None
        None until then, and always without a disk cache, since the compiled code could not be shared.
    """

    process: subprocess.Popen[bytes] | None = None

    def on_start(self, event: object) -> None:
        """Start the process, at most once."""
        if self.process is None and is_disk_cache_enabled():
            self.process = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE)
            Thread(target=_wait_for_process, args=(self.process,), daemon=True).start()

    def on_end(self, event: object) -> None:
        """Do nothing. `Listener` requires this method."""


def start_precompiler() -> AbstractContextManager[PrecompilerListener]:
    """Return a context manager within which a Numba compilation starts the background process."""
    context: AbstractContextManager[PrecompilerListener] = event.install_listener(
        "numba:compile", PrecompilerListener()
    )
    return context


def start_precompiler_if_cold() -> subprocess.Popen[bytes] | None:
    """Load one small kernel, and start the background process if that needs compiling. Return the process, if any.

    Called before the other imports of a program, this lets the process compile while they load.
    """
    with start_precompiler() as listener:
        build_point_table(np.zeros((1, 1)))
    return listener.process


def precompile_kernels() -> None:
    """Compile one part of the default fit while the parent process compiles the other, then all other kernels."""
    precompile_center_kernels()
    if hasattr(os, "nice"):
        os.nice(_NICE_INCREMENT)
    datasets = generate_blobs(_WARMUP_ROW_COUNT, _WARMUP_CLUSTER_COUNT)[0], generate("rings", _WARMUP_ROW_COUNT)[0]
    for estimator_type in ALGORITHMS.values():
        for X in datasets:
            estimator_type(_WARMUP_CLUSTER_COUNT, keep_steps=True).fit(X)


def precompile_center_kernels() -> None:
    """Compile the kernels of a fit that look up no cell, in the order in which the parent process needs them.

    The parent compiles the three passes. They share inner kernels, which each process has to compile for itself.
    """
    blob_rows, labels, centers = generate_blobs(_WARMUP_ROW_COUNT, _WARMUP_CLUSTER_COUNT)
    geometry = GridGeometry(1, np.zeros(blob_rows.shape[1]), np.ones(blob_rows.shape[1]))
    find_boundary_cells(geometry, blob_rows, labels, centers)
    points = WeightedPoints(blob_rows, np.ones(len(blob_rows)), 0.0)
    result = points.run_lloyd(centers)
    search_centers(points, _WARMUP_CLUSTER_COUNT, 0.0, np.random.default_rng(0))
    compute_center_odds(centers, infer_posterior(centers).terms, blob_rows, result.labels)


def _wait_for_process(process: subprocess.Popen[bytes]) -> None:
    process.wait()
    assert process.stdin is not None
    process.stdin.close()


def _terminate_with_parent() -> None:
    os.read(0, 1)  # The parent never writes, so this returns at EOF, however the parent terminates.
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C reaches this process too; exit without a traceback.
    Thread(target=_terminate_with_parent, daemon=True).start()
    precompile_kernels()
