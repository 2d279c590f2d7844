"""Spreading work over cores or a cluster, and showing its progress."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator, ExitStack
from functools import cached_property
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

WORKER_START_SECONDS = 3.0
"""About what it costs to start worker processes and load the kernels in them."""
RDKIT_START_SECONDS = 1.0
"""The same for workers that load RDKit, and no kernels."""


def progress_bar(
    progress: bool | None, what: str, items: Iterable[Any] | None = None, **style: Any
) -> Any:
    """A bar that appears after a second; by default, only in a terminal or a notebook."""
    from tqdm import tqdm

    if progress is None:
        progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    return tqdm(items, desc=what, disable=not progress, delay=1.0, leave=False, **style)


def workers(n_jobs: int | None) -> int:
    """How many workers joblib would use. None means its configured number, or else all."""
    backend, configured = joblib.parallel.get_active_backend()
    return int(backend.effective_n_jobs(n_jobs or configured or -1))


def local_threads(n_jobs: int | None) -> int:
    """Threads are local whatever joblib's backend is, so negative numbers count local cores."""
    wanted = n_jobs or joblib.parallel.get_active_backend()[1] or -1
    return max(int(wanted if wanted > 0 else joblib.cpu_count() + 1 + wanted), 1)


def in_threads[T, R](
    function: Callable[[T], R], items: Sequence[T], n_jobs: int | None
) -> Iterator[R]:
    """Map a function that spends its time in kernels, in order."""
    count = min(len(items), local_threads(n_jobs))
    if count <= 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(count)
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class _OneBlasThread(ContextDecorator):
    """Keeps BLAS to one thread, for small matrices and for products within our own threads.

    Its threads wait for each other at every call, which on a busy machine takes tens of times as
    long as a small job. The limit holds for the whole process, so the last user to leave lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        """Found once, since that takes longer than a small solve."""
        import scipy.linalg  # noqa: F401  It brings a BLAS of its own.

        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(self._libraries.limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


one_blas_thread = _OneBlasThread()


def has_own_backend() -> bool:
    """Whether joblib has been given a backend other than its default, such as Dask."""
    return type(joblib.parallel.get_active_backend()[0]).__name__ != "LokyBackend"


def in_workers[T, R](
    function: Callable[[T], R],
    items: Sequence[T],
    n_jobs: int | None,
    start_seconds: float = WORKER_START_SECONDS,
) -> Iterator[R]:
    """Map a function through joblib, in order.

    Unless the user chose workers or a backend, the first items run here, and processes are
    started only if the rest will repay the `start_seconds` that they cost.
    """
    done = 0
    backend, configured = joblib.parallel.get_active_backend()
    if n_jobs is None and configured is None and not has_own_backend():
        spent = 0.0
        while done < len(items):
            if spent > 0.2 and spent / done * (len(items) - done) > 2 * start_seconds:
                break
            began = time.perf_counter()
            result = function(items[done])
            spent += (time.perf_counter() - began) * (done > 0)  # the first may be compiling
            done += 1
            yield result
    if done < len(items):
        order = "generator" if backend.supports_return_generator else "list"
        parallel = joblib.Parallel(n_jobs=n_jobs or configured or -1, return_as=order)
        yield from parallel(joblib.delayed(function)(item) for item in items[done:])
