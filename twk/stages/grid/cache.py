"""Memoization of results that are derived from a grid, so that selecting a grid and fitting on it share work."""

from collections.abc import Callable
from functools import wraps
from weakref import WeakKeyDictionary

from twk.stages.grid.grid import Grid, GridCacheKey

_MAX_ENTRIES = 3
"""Selecting a grid tries up to this many thresholds on it, and any of them can be the one that is then fitted."""


def cache_per_grid[G: Grid, *Args, R](function: Callable[[G, *Args], R]) -> Callable[[G, *Args], R]:
    """Cache the latest few results of `function` for each grid, until that grid is garbage collected.

    Parameters
    ----------
    function : callable
        Takes a grid, then positional arguments that are compared with ``==``. The result must not reference the
        grid, which would keep it alive. It must not depend on `default_density`, `note` or `k_evidence`, in which
        grids with the same `cache_key` can differ.

    Returns
    -------
    callable
        Thread-safe, although concurrent calls may each compute the result.
    """
    entries: WeakKeyDictionary[GridCacheKey, list[tuple[tuple[*Args], R]]] = WeakKeyDictionary()

    @wraps(function)
    def get_or_compute(grid: G, /, *args: *Args) -> R:
        grid_entries = entries.get(grid.cache_key, [])
        for cached_args, result in grid_entries:
            if cached_args == args:
                return result
        result = function(grid, *args)
        entries[grid.cache_key] = [(args, result), *grid_entries][:_MAX_ENTRIES]
        return result

    return get_or_compute
