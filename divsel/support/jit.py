"""How every kernel is compiled.

A kernel calls only kernels of its own file, because numba's cache does not notice a change in
another one.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
# As NumPy's types, because numba compiles a function again for each literal that it is called with.
NOBODY = cast(int, np.int64(-1))
YES, NO = cast(list[bool], np.array([True, False]))


class _OptionalCache(FunctionCache):
    """numba's cache, whose failures cost a compilation and nothing more."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # saving reads the index too, so start a new one
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # a full disk, a read-only folder, or a damaged index
            super().save_overload(sig, data)


class _Clock(event.Listener):
    """Seconds that stand still while any thread compiles a kernel, or loads one."""

    def __init__(self) -> None:
        self._lock, self._compilers = threading.Lock(), 0
        self._lost, self._stopped_at = 0.0, 0.0

    def on_start(self, _: Any) -> None:
        with self._lock:
            if not self._compilers:
                self._stopped_at = time.perf_counter()
            self._compilers += 1

    def on_end(self, _: Any) -> None:
        with self._lock:
            self._compilers -= 1
            if not self._compilers:
                self._lost += time.perf_counter() - self._stopped_at

    def __call__(self) -> float:
        with self._lock:
            return (self._stopped_at if self._compilers else time.perf_counter()) - self._lost


clock = _Clock()
event.register("numba:compiler_lock", clock)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, release the GIL, and cache on disk where a folder is writable."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        with suppress(RuntimeError, OSError):  # no folder is writable: compile in each process
            compiled._cache = _OptionalCache(function)  # what enable_caching does, with ours
    return cast(F, compiled)


def inner[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """Compile as a part of the kernels that call it. Python must never call it.

    It gets no wrapper and counts no references, so it can make no array. With a tuple of arrays for
    an argument, those take much of the time to compile a function, and to call it.
    """
    return cast(F, numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS, **options)(function))


def vectorised[F: Callable[..., Any]](function: F) -> F:
    """`inner`, for loops that the compiler may reorder so as to work on several numbers at once.

    They must meet no NaN. Infinity is fine.
    """
    return inner(function, fastmath={"reassoc", "contract", "nnan", "nsz"})


def compressed(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A CSR or CSC matrix's starts, indices and entries, in the types that kernels take."""
    parts = (matrix.indptr, np.int64), (matrix.indices, np.int64), (matrix.data, np.float64)
    starts, indices, entries = (np.ascontiguousarray(*part) for part in parts)
    return starts, indices, entries
