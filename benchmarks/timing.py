"""Wall-clock timing of calls and commands."""

import sys
import time
from collections.abc import Callable
from statistics import median

TWK_COMMAND = (sys.executable, "-c", "import sys, twk.cli; sys.exit(twk.cli.main())")

_THREAD_IDLE_SECONDS = 0.3
"""BLAS and OpenMP threads of the previous call spin for about this long."""


def time_call[Result](function: Callable[[], Result], repeat_count: int = 1) -> tuple[float, Result]:
    """Return the median duration in seconds over `repeat_count` calls, and the last result."""
    time.sleep(_THREAD_IDLE_SECONDS)
    durations = []
    for _ in range(repeat_count):
        start = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start)
    return median(durations), result
