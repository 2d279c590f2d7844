"""We keep to joblib's conventions, and do not depend on numba's cache."""

import errno
from concurrent.futures import ThreadPoolExecutor

import joblib
import numba
import pytest

from divsel.support import parallel
from divsel.support.jit import kernel


@pytest.mark.parametrize(
    ("n_jobs", "configured", "threads"),
    [(None, None, 8), (-2, None, 7), (-20, None, 1), (None, 3, 3), (None, -3, 6), (2, 3, 2)],
)
def test_threads_are_counted_as_joblib_counts(n_jobs, configured, threads, monkeypatch):
    counts = [1]
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.setattr(
        parallel, "ThreadPoolExecutor", lambda n: counts.append(n) or ThreadPoolExecutor(n)
    )
    with joblib.parallel_config(**({"n_jobs": configured} if configured else {})):
        assert list(parallel.in_threads(abs, range(20), n_jobs)) == list(range(20))
    assert counts[-1] == threads


def double(x):
    return 2 * x


@pytest.fixture
def cache(tmp_path, monkeypatch):
    if numba.config.DISABLE_JIT:
        pytest.skip("nothing is compiled")
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced(cache, ending):
    kernel(double)(1)
    (file,) = cache.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:40])
    assert kernel(double)(2) == 4
    again = kernel(double)
    assert again(3) == 6 and again.stats.cache_hits


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
def test_a_cache_that_cannot_be_written_is_done_without(cache, code, monkeypatch):
    def refuse(*args):
        raise OSError(code, "cannot write")

    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile._open_for_write", refuse)
    assert kernel(double)(2) == 4
