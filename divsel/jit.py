"""How every kernel is compiled.

A kernel calls only kernels of its own file, because numba's cache does not notice a change in
another one.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use, release the GIL, and cache on disk where a folder is writable."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    if not numba.config.DISABLE_JIT:
        with suppress(RuntimeError):  # a read-only install and home: compile in each process
            compiled.enable_caching()
    return cast(F, compiled)
