"""JIT decorators, and a disk cache that is keyed on all kernel sources.

Numba invalidates a cached function only when the function's own file changes. The machine code also contains the
kernels, intrinsics and constants of other files, so numba's key would keep stale code after an upgrade.

The cache is in the first writable one of numba's directories: `NUMBA_CACHE_DIR`, `__pycache__` beside the source, and
the user's cache directory. If none is writable, each process compiles the kernels in memory.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, codegen, compiler, config
from numba.core.runtime import rtsys

type KernelDecorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_KERNEL_PACKAGES = ("twk.kernels", "twk.stages")
"""The packages that may define kernels. All their modules are hashed, since any can define a compiled-in constant."""

_IMPORT_ROOT = Path(__file__).parents[2]


@cache
def _hash_kernel_sources() -> str:
    digest = hashlib.sha256()
    for package in _KERNEL_PACKAGES:
        for path in sorted(_IMPORT_ROOT.joinpath(*package.split(".")).rglob("*.py")):
            with suppress(FileNotFoundError):  # An editor's lock file can be a dangling symbolic link.
                digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


class _KernelCacheFile(caching.IndexDataCacheFile):
    """The index and data files of one kernel, each tagged with the hash of all kernel sources."""

    def __init__(self, cache_path: str, filename_base: str, source_stamp: object) -> None:
        super().__init__(cache_path, filename_base, source_stamp)
        # Numba compares the version before it unpickles the index, whose signatures may name classes that are gone.
        self._version: Any = (numba.__version__, _hash_kernel_sources(), source_stamp)

    def save(self, key: Any, data: Any) -> None:
        """Save `data` with its version."""
        super().save(key, (self._version, self._dump((key, data))))

    def load(self, key: Any) -> Any:
        """Return the data saved for `key`, or None.

        Numba writes the index before the data and reuses file names. After a failed write, or while another process
        is writing, a current index can therefore refer to the data of older sources or of another signature.
        """
        version, payload = super().load(key) or (None, b"")
        if version != self._version:
            return None
        saved_key, data = pickle.loads(payload)
        return data if saved_key == key else None


class _KernelCache(caching.FunctionCache):
    """Numba's function cache, stored in a `_KernelCacheFile`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba's key omits the bounds-checking mode. Separate files let both builds stay cached.
        mode = "checked" if config.BOUNDSCHECK else "unchecked"  # type: ignore[attr-defined]
        source_stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _KernelCacheFile(self.cache_path, f"{self._impl.filename_base}.{mode}", source_stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load a compiled signature. An unreadable file is a cache miss."""
        # Numba's method also imports all of its compiler, which loading does not need.
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """Save a compiled signature. A failed write, as on a full disk, does not fail the call that compiled it."""
        with suppress(OSError):
            super().save_overload(sig, data)


def _create_cache(function: Callable[..., Any]) -> _KernelCache | caching.NullCache:
    try:
        return _KernelCache(function)
    except RuntimeError:  # Numba found no writable directory.
        return caching.NullCache()


def is_disk_cache_enabled() -> bool:
    """Return whether compiled kernels are saved to disk, where other processes can load them."""
    return isinstance(_create_cache(is_disk_cache_enabled), _KernelCache)


class _LinkOnlyLibrary(codegen.JITCodeLibrary):
    """LLVM code that is never run. Each calling kernel links a copy, which it optimizes and compiles in any case."""

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # Saves the copy for callers, before the definitions are withdrawn.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class _LinkOnlyCompiler(compiler.Compiler):
    """Numba's pipeline, with a `_LinkOnlyLibrary` as its output."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """Compile `function`."""
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def _create_decorator(**overrides: Any) -> KernelDecorator:
    # `parallel=True` can abort the process when two threads fit at once, so kernels release the GIL and share a pool.
    defaults = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
    options: dict[str, Any] = defaults | overrides

    def compile_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
        module = function.__module__
        if module.startswith("twk.") and not module.startswith(_KERNEL_PACKAGES):
            raise ValueError(f"Kernels must be in {_KERNEL_PACKAGES}, which the cache key covers; got {module}.")
        dispatcher = numba.njit(**options)(function)
        if "pipeline_class" not in options:
            dispatcher._cache = _create_cache(function)  # `cache=True` sets this, but accepts no cache class.
        return dispatcher

    return compile_kernel


kernel = _create_decorator()
"""Compile a function on its first call. It runs without the GIL."""

reduction_kernel = _create_decorator(fastmath={"contract", "reassoc"})
"""A `kernel` for sums over a loop, which vectorize only if floating-point addition may be reassociated."""

block_kernel = _create_decorator(_nrt=False)
"""A `kernel` that allocates nothing. It omits reference counting, whose atomic operations stall prefetching."""

inner_kernel = _create_decorator(_nrt=False, no_cpython_wrapper=True, pipeline_class=_LinkOnlyCompiler)
"""A `block_kernel` that only other kernels may call. It has no machine code of its own, which is slow to compile."""

inner_reduction_kernel = _create_decorator(
    _nrt=False, no_cpython_wrapper=True, pipeline_class=_LinkOnlyCompiler, fastmath={"contract", "reassoc"}
)
"""An `inner_kernel` whose sums may be reassociated, like those of a `reduction_kernel`."""
