"""How many bad candidates the pool can hold, at every step of the walk at once.

Read from the last to leave back to the first, the bad rows' tables are like draws without
replacement from an urn of `n` calibration rows and `m` candidates. So a pool with `c` calibration
rows has at most V_c bad candidates: those drawn before the (c + 1)th calibration row.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import gammaln

MOST_COUNTS, MOST_CELLS = 400, 400_000
"""Up to this size, the chance that a bound fails is computed exactly. Beyond it, it is bounded."""
RUNGS = 48


@lru_cache(maxsize=32)  # every split of a study asks for the same bounds
def bounds(n: int, m: int, below: int, counts: int, risk: float) -> tuple[int, ...]:
    """A rising b(0), b(1), … such that some V_c is above b(c) with a chance of at most `risk`.

    The risk is spent only where it can matter: on the first `counts` values of c, and on bounds
    that are `below` that number. Past the end of the result, b is infinite.

    Examples
    --------
    >>> bounds(800, 4691, 96, 800, 0.1)
    (21, 32, 42, 51, 60, 68, 77, 84, 92)
    """
    below = min(below, m + 1)
    # A count whose mean V_c is already past the limit cannot have a bound under it.
    counts = min(counts, n, math.ceil(below * (n + 1) / max(m, 1)))
    if counts < 1:
        return ()
    if counts > MOST_COUNTS or counts * below > MOST_CELLS:
        found = _on_a_ladder(n, m, counts, risk)
    else:
        found = _exactly(n, m, below, counts, risk)
    return tuple(found[found < below].tolist())


def _exactly(n: int, m: int, below: int, counts: int, risk: float) -> np.ndarray:
    """The same quantile of every V_c: the boldest one at which all hold together."""
    log_endings = _log_endings(n, m, np.arange(counts)[:, None], np.arange(below))
    tails = _tails(n, m, np.arange(counts)[:, None], np.arange(below))

    def at(tail: float) -> np.ndarray:
        return np.maximum.accumulate((tails > tail).sum(axis=1))

    # The bounds change only at these tails. At the first, the union bound shows that they hold.
    tried = np.unique(np.append(tails[(tails > risk / counts) & (tails <= risk)], risk / counts))
    low, high = 0, len(tried)
    while high - low > 1:
        middle = (low + high) // 2
        found = at(tried[middle])
        holds = _chance_that_all_hold(found[found < below], log_endings) >= 1 - risk + 1e-9
        low, high = (middle, high) if holds else (low, middle)
    return at(tried[low])


def _chance_that_all_hold(limits: np.ndarray, log_endings: np.ndarray) -> float:
    """Count the orders of the draws in which no V_c passes its limit, as lattice paths."""
    if not len(limits):
        return 1.0
    log_paths = np.zeros(limits[0] + 1)  # by the number of candidates drawn so far
    for limit in limits[1:]:
        longer = np.append(log_paths, np.full(limit + 1 - len(log_paths), -np.inf))
        log_paths = np.logaddexp.accumulate(longer)
    return float(np.exp(log_paths + log_endings[len(limits) - 1, : len(log_paths)]).sum())


def _on_a_ladder(n: int, m: int, counts: int, risk: float) -> np.ndarray:
    """A union bound on a few values of c. V_c rises, so any other takes the next one's bound."""
    rungs = np.unique(np.rint(np.linspace(0, 1, RUNGS) ** 2 * (counts - 1)).astype(np.int64))
    found = []
    for c in rungs.tolist():
        share = (c + 1) / (n + 1)
        spread = math.sqrt(m * (n + 1 + m) * share * (1 - share) / (n + 2))
        # What lies below this window is counted as part of the tail, which is safe.
        start, stop = max(int(m * share - 8 * spread), 0), min(int(m * share + 12 * spread) + 9, m)
        passes = _tails(n, m, c, np.arange(start, stop + 1)) <= risk / len(rungs)
        found.append(start + int(passes.argmax()) if passes.any() else m)
    return np.maximum.accumulate(found)[np.searchsorted(rungs, np.arange(counts))]


def _tails(n: int, m: int, c: Any, values: np.ndarray) -> np.ndarray:
    """P(V_c > v), for each of a run of values v. V_c is negative hypergeometric."""
    log_chances = _log_choose(values + c, c) + _log_endings(n, m, c, values)
    return 1 - np.exp(log_chances).cumsum(axis=-1)


def _log_endings(n: int, m: int, c: Any, values: np.ndarray) -> np.ndarray:
    """The log chance of any one order of the draws that ends with V_c equal to that value."""
    return _log_choose(n + m - values - c - 1, m - values) - _log_choose(n + m, m)


def _log_choose(total: Any, chosen: Any) -> np.ndarray:
    """The logarithm of a binomial coefficient."""
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)
