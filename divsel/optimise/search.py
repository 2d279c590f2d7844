"""The one local search, for rewards, incumbents and heuristics.

Each core says how *crowded* a row's place is by the other members: by the sum of its similarities
to them, by the nearest of them, or by their number in its group. At a given size the search swaps
a crowded member for a less crowded outsider; then it tries the neighbouring sizes. Breaking the
constraints less always comes first.
"""

from typing import NamedTuple, cast

import numpy as np

from divsel.model.objectives.measure import Core, Score, evaluate
from divsel.support.jit import kernel

TIE, FAR = 1e-11, 1e30
# As NumPy's types, because numba compiles a kernel again for each literal that it is called with.
ADD, DROP, NO_KIND = cast(list[int], np.array([1, -1, -1]))
YES, NO = cast(list[bool], np.array([True, False]))
SIZE, FEWEST, COVERED, PAIR_SUM, WORST_PAIR = map(int, Core)


class Landscape(NamedTuple):
    """A problem over kinds of rows, as arrays."""

    core: int
    score: Score
    matrix: np.ndarray
    group: np.ndarray  # n_groups for a group that the objective does not count
    n_groups: int
    bias: np.ndarray  # added to each kind's crowding
    starts: np.ndarray  # the constraints, by column
    row: np.ndarray
    weight: np.ndarray
    limits: np.ndarray
    first: np.ndarray  # where each kind's rows start in `rank`
    rank: np.ndarray


class _Set(NamedTuple):
    counts: np.ndarray
    crowding: np.ndarray
    excess: np.ndarray  # A x − limits
    tried: np.ndarray
    scratch: np.ndarray


@kernel
def _change(land: Landscape, now: _Set, kind: int, step: int) -> None:
    """Add a row of that kind (step 1), or drop one (step −1)."""
    counts, crowding, matrix = now.counts, now.crowding, land.matrix
    counts[kind] += step
    for entry in range(land.starts[kind], land.starts[kind + 1]):
        now.excess[land.row[entry]] += step * land.weight[entry]
    if land.core == PAIR_SUM:
        for other in range(len(counts)):
            crowding[other] += step * matrix[kind, other]
    elif land.core != WORST_PAIR:
        group = land.group[kind]
        if group < land.n_groups:
            for other in range(len(counts)):
                crowding[other] += step * (land.group[other] == group)
    elif step > 0:
        own = crowding[kind]
        for other in range(len(counts)):
            crowding[other] = max(crowding[other], matrix[kind, other])
        crowding[kind] = own
    else:
        size = 0
        for other in range(len(counts)):
            now.scratch[size] = other
            size += counts[other]
        for other in range(len(counts)):
            if other != kind and crowding[other] == matrix[kind, other]:
                crowding[other] = 0.0
                for member in range(size):
                    if now.scratch[member] != other:
                        crowding[other] = max(crowding[other], matrix[other, now.scratch[member]])


@kernel
def _value(land: Landscape, now: _Set, size: int) -> float:
    counts, statistic = now.counts, 0.0
    if land.core == SIZE:
        statistic = float(size)
    elif land.core == PAIR_SUM:
        for kind in range(len(counts)):
            statistic += counts[kind] * now.crowding[kind]
    elif land.core == WORST_PAIR:
        for kind in range(len(counts)):
            statistic = max(statistic, counts[kind] * now.crowding[kind])
    else:
        for group in range(land.n_groups + 1):
            now.scratch[group] = 0
        for kind in range(len(counts)):
            now.scratch[land.group[kind]] += counts[kind]
        fewest = size
        for group in range(land.n_groups):
            fewest = min(fewest, now.scratch[group])
            statistic += now.scratch[group] > 0
        if land.core == FEWEST:
            statistic = float(fewest)
    return evaluate(land.score, float(size), statistic)


@kernel
def _violation(now: _Set) -> float:
    violation = 0.0
    for excess in now.excess:
        violation += max(excess, 0.0)
    return violation


@kernel
def _best(
    land: Landscape, now: _Set, available: np.ndarray, step: int, favourite: int, heed: bool
) -> int:
    """The best kind to add or drop, or −1. A `favourite` wins ties; `heed` minds the rows."""
    counts, crowding, tried = now.counts, now.crowding, now.tried
    heed = heed and len(now.excess) > 0
    best, least_harm, least_cost, least_rank, bar = -1, np.inf, np.inf, 0, FAR
    for kind in range(len(available)):
        # Written without branches, which the processor could not predict.
        shut = counts[kind] >= available[kind] if step > 0 else (counts[kind] <= 0) | tried[kind]
        cost = step * crowding[kind] + 2 * FAR * shut
        if cost > bar:
            continue
        harm = 0.0
        if heed:
            for entry in range(land.starts[kind], land.starts[kind + 1]):
                excess = now.excess[land.row[entry]]
                harm += max(excess + step * land.weight[entry], 0.0) - max(excess, 0.0)
        if harm > least_harm + TIE:
            continue
        rank = 2 * step * land.rank[land.first[kind] + counts[kind] - (step < 0)]
        rank -= kind == favourite
        if (
            harm < least_harm - TIE
            or cost < least_cost - TIE
            or (cost <= least_cost + TIE and rank < least_rank)
        ):
            best, least_harm, least_cost, least_rank = kind, harm, cost, rank
            bar = FAR if heed else cost + TIE
    return best


@kernel
def _settle(land: Landscape, now: _Set, available: np.ndarray, breadth: int) -> None:
    """Swap, until the `breadth` most crowded members have no better replacement."""
    for _ in range(50):  # ties within rounding could otherwise go round for ever
        misses, swaps = 0, 0
        while misses < breadth and swaps < len(land.rank):
            leaver = _best(land, now, available, DROP, NO_KIND, _violation(now) > 0)
            if leaver < 0:
                break
            _change(land, now, leaver, DROP)
            newcomer = _best(land, now, available, ADD, leaver, YES)
            _change(land, now, newcomer, ADD)
            if newcomer == leaver:
                now.tried[leaver] = True
                misses += 1
            else:
                swaps += 1
        for kind in range(len(now.tried)):
            now.tried[kind] = False
        if swaps == 0:
            return


@kernel
def _become(land: Landscape, now: _Set, counts: np.ndarray, only_drop: bool) -> int:
    """Change the set to `counts`, or only cut it down to them. Returns its size."""
    size = 0
    for kind in range(len(counts)):
        while now.counts[kind] > counts[kind] or (
            now.counts[kind] < counts[kind] and not only_drop
        ):
            _change(land, now, kind, 1 if now.counts[kind] < counts[kind] else -1)
        size += now.counts[kind]
    return size


@kernel
def search(
    land: Landscape,
    cases: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    start: np.ndarray,
    breadth: int,
    patience: int,
) -> np.ndarray:
    """Find a good set in each of a run of similar cases, each starting from the last one's set.

    A row of `cases` holds how many rows of each kind are available, and is overwritten with the
    set found. low ≤ high ≤ the row's sum. Returns each set's φ, or −inf if it breaks a constraint.
    """
    n_kinds, values = len(start), np.empty(len(cases))
    best, scratch = np.zeros(n_kinds, np.int64), np.zeros(n_kinds + land.n_groups + 1, np.int64)
    tried, crowding = np.zeros(n_kinds, np.bool_), np.zeros(n_kinds)
    now = _Set(np.zeros(n_kinds, np.int64), crowding, np.zeros(len(land.limits)), tried, scratch)
    for row in range(len(land.limits)):
        now.excess[row] = -land.limits[row]
    for kind in range(n_kinds):  # a group that does not count only fills up
        crowding[kind] = land.bias[kind] + len(land.rank) * (land.group[kind] == land.n_groups > 0)
    _become(land, now, start, NO)
    for case in range(len(cases)):
        size, end = _become(land, now, cases[case], YES), n_kinds
        while cases[case, end - 1] == 0:
            end -= 1
        available = cases[case, :end]  # early in the sweep, most kinds have yet to appear
        direction, misses, least_violation, best_value, best_size = 1, 0, np.inf, -np.inf, 0
        first_size = min(max(size, low[case]), high[case])
        target = first_size
        while True:
            while size != target:
                step = 1 if size < target else -1
                kind = _best(land, now, available, step, NO_KIND, YES)
                _change(land, now, kind, step)
                size += step
            _settle(land, now, available, breadth)
            violation, value = _violation(now), _value(land, now, size)
            misses += 1
            # Going up, an equal value is better too: of two optima the larger is wanted.
            if violation < least_violation * (1 - TIE) or (
                violation <= least_violation and value > best_value - direction * TIE * abs(value)
            ):
                misses, least_violation, best_value, best_size = 0, violation, value, size
                for kind in range(n_kinds):
                    best[kind] = now.counts[kind]
            if misses >= patience or not low[case] <= size + direction <= high[case]:
                size = _become(land, now, best, NO)
                only_size = land.core == SIZE and least_violation == 0
                if direction < 0 or best_size > first_size or size == low[case] or only_size:
                    break
                direction, misses = -1, 0
            target = size + direction
        values[case] = best_value if least_violation == 0 else -np.inf
        for kind in range(end):
            available[kind] = best[kind]
    return values
