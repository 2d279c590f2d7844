"""How every kernel is compiled.

A kernel calls only kernels of its own file, because numba's cache does not notice a change in
another one.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])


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


def kernel(function: F) -> F:
    """Compile on first use, release the GIL, and cache on disk where a folder is writable."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    if not numba.config.DISABLE_JIT:
        with suppress(RuntimeError, OSError):  # no folder is writable: compile in each process
            compiled._cache = _OptionalCache(function)  # what enable_caching does, with ours
    return cast(F, compiled)


def compressed(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A CSR or CSC matrix's starts, indices and entries, in the types that kernels take."""
    parts = (matrix.indptr, np.int64), (matrix.indices, np.int64), (matrix.data, np.float64)
    starts, indices, entries = (np.ascontiguousarray(*part) for part in parts)
    return starts, indices, entries
