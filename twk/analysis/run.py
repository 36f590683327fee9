"""Fit one algorithm, with its parameters, to one prepared table."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache

from twk.algorithms.base import SteppedClusterer
from twk.algorithms.card import AUTO
from twk.algorithms.shape import ShapeTKMeans
from twk.analysis.row_assignment import compute_exported_regions
from twk.catalog import ALGORITHMS
from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints
from twk.stages.grid.grid import Grid
from twk.steps.step import Step
from twk.tables import Labels, PreparedData
from twk.tables.labeling import label_prepared

_GRID_INDEPENDENT_PARAMS = ("density", "init", "roulette", "random_state", "min_confidence")
_GRID_CACHE_SIZE = 4
_grid_caches: WeakKeyDictionary[PreparedData, _GridCache] = WeakKeyDictionary()


@dataclass(frozen=True, init=False)
class Method:
    """An algorithm and its explicitly set parameters, hashable and compared by value.

    Parameters
    ----------
    algorithm : str
        A key of `twk.catalog.ALGORITHMS`.
    params : mapping of str to object, optional
        Estimator parameters. They are stored sorted by name, with arrays and lists converted to tuples.
    """

    algorithm: str
    params: Mapping[str, Any]

    def __init__(self, algorithm: str, params: Mapping[str, Any] | None = None) -> None:
        object.__setattr__(self, "algorithm", algorithm)
        object.__setattr__(self, "params", _freeze_value(params or {}))

    def drop_params(self, *names: str) -> Method:
        """Return a copy in which the parameters `names` have their defaults."""
        return Method(self.algorithm, {name: value for name, value in self.params.items() if name not in names})

    def drop_initial_centers(self) -> Method:
        """Return a copy without explicit `init` centers, which are valid only for the data they were chosen on."""
        return self.drop_params("init") if isinstance(self.params.get("init"), tuple) else self

    def build_estimator(self, **overrides: Any) -> SteppedClusterer:
        """Create the unfitted estimator.

        Parameters
        ----------
        **overrides
            Estimator parameters that take precedence over `params`.

        Returns
        -------
        SteppedClusterer

        Raises
        ------
        InputError
            If `algorithm` or a name in `params` is unknown.
        """
        if self.algorithm not in ALGORITHMS:
            raise InputError(f"algorithm must be one of {', '.join(map(repr, ALGORITHMS))}; got {self.algorithm!r}.")
        model = ALGORITHMS[self.algorithm]()
        defaults = model.get_params()
        if unknown_names := [name for name in self.params if name not in defaults]:
            valid_names = ", ".join(name for name in defaults if name != "keep_steps")
            raise InputError(
                f"{model.card.label} has no parameter {unknown_names[0]!r}; valid parameters are {valid_names}."
            )
        return model.set_params(**{**self.params, **overrides})


@dataclass(frozen=True, eq=False)
class Run:
    """A fitted estimator with its inputs.

    Attributes
    ----------
    prepared : PreparedData
    method : Method
    model : SteppedClusterer
        The fitted estimator.
    steps : tuple of Step
    seconds : float
        Wall time of the fit. It includes the binning time, even if the grid came from the cache.
    """

    prepared: PreparedData
    method: Method
    model: Any
    steps: tuple[Step, ...]
    seconds: float

    @cached_property
    def key(self) -> str:
        """A cache key that identifies the data and the method."""
        return f"{self.prepared.cache_key} {self.method}"

    @cached_property
    def regions(self) -> Ints:
        """The region code of each row, as exported: missing values can make a core row edge."""
        return compute_exported_regions(self.prepared, self.model)

    def get_labels(self, names: tuple[str, ...] = ()) -> Labels:
        """Return each row's cluster, region, confidence, second cluster and region reason, with the cluster `names`."""
        return replace(self._labels, names=names)

    @cached_property
    def _labels(self) -> Labels:
        return label_prepared(self.prepared, self.model.rule_)


def run(prepared: PreparedData, method: Method, keep_steps: bool = True) -> Run:
    """Fit `method` to `prepared.X`, reusing a cached grid where possible.

    Parameters
    ----------
    prepared : PreparedData
    method : Method
    keep_steps : bool, default=True
        Whether to record the intermediate steps.

    Returns
    -------
    Run
    """
    model = method.build_estimator(keep_steps=keep_steps)
    fit_params = {}
    binning_seconds = 0.0
    if hasattr(model, "make_grid"):
        fit_params["grid"], binning_seconds = get_or_build_grid(prepared, method)
    start_time = time.perf_counter()
    model.fit_quietly(prepared.X, **fit_params)
    fit_seconds = time.perf_counter() - start_time
    return Run(prepared, method, model, tuple(model.steps_), binning_seconds + fit_seconds)


def get_or_build_grid(prepared: PreparedData, method: Method) -> tuple[Grid, float]:
    """Return the grid of a grid algorithm, from an LRU cache that lives as long as `prepared`.

    Parameters
    ----------
    prepared : PreparedData
    method : Method

    Returns
    -------
    grid : Grid
    seconds : float
        The time that building the grid took.
    """
    return _get_grid_cache(prepared).get_or_build(method.drop_params(*_GRID_INDEPENDENT_PARAMS))


def get_default_grid(prepared: PreparedData, algorithm: str, n_clusters: int) -> Grid:
    """Return the grid of `algorithm` on its defaults. A cached grid for which that K was selected is the same grid."""
    grid, _ = _get_grid_cache(prepared).get_entry(Method(algorithm, {"n_clusters": AUTO})) or (None, 0.0)
    if grid and grid.k_evidence and grid.k_evidence.best == n_clusters:
        return grid
    return get_or_build_grid(prepared, Method(algorithm, {"n_clusters": n_clusters}))[0]


class _GridCache:
    """The latest grids of `X`, with their build times. Thread-safe, although concurrent calls may each build a grid."""

    def __init__(self, X: Floats) -> None:
        self._X = X
        self._entries = LRUCache[Method, tuple[Grid, float]](_GRID_CACHE_SIZE)
        self._lock = Lock()

    def get_entry(self, method: Method) -> tuple[Grid, float] | None:
        """Return the grid of `method` and its build time, if they are cached."""
        with self._lock:
            return self._entries.get(method)

    def get_or_build(self, method: Method) -> tuple[Grid, float]:
        """Like `get_entry`, but build a missing grid."""
        entry = self.get_entry(method) or self._build_entry(method)
        with self._lock:
            self._entries[method] = entry
        return entry

    def _build_entry(self, method: Method) -> tuple[Grid, float]:
        model: Any = method.build_estimator()
        build_grid = model.make_grid
        center_seconds = 0.0
        if isinstance(model, ShapeTKMeans):
            center_grid, center_seconds = self.get_or_build(Method("tkmeans", {"n_clusters": model.n_clusters}))
            build_grid = partial(model.refine_grid, center_grid=center_grid)
        start_time = time.perf_counter()
        grid = build_grid(self._X)
        return grid, center_seconds + time.perf_counter() - start_time


def _get_grid_cache(prepared: PreparedData) -> _GridCache:
    # The cache holds X only: a reference to `prepared` would keep the weak key alive.
    return _grid_caches.setdefault(prepared, _GridCache(prepared.X))


def _freeze_value(value: Any) -> Any:
    """Convert arrays, lists and mappings to hashable equivalents, recursively."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return frozendict({key: _freeze_value(value[key]) for key in sorted(value)})
    return tuple(map(_freeze_value, value)) if isinstance(value, list | tuple) else value
