"""The one local search, for rewards, incumbents and heuristics.

Each statistic says how *crowded* a row is by the members: by the sum of its similarities to them,
by the nearest of them, by their number in its group, or by how little it does for the clients. At a
given size the search swaps a crowded member for a less crowded outsider, and then it tries the
neighbouring sizes. A move that breaks the constraints less is always preferred.
"""

from typing import NamedTuple, cast

import numpy as np

from divsel.model.objectives.measure import Formula, Statistic, evaluate
from divsel.support.jit import NO, NOBODY, YES, inner, kernel

TIE, FAR = 1e-11, 1e30
LONGEST_IN, LONGEST_OUT = 10.0, 30.0
"""For how many turns, at most, tabu search keeps a row on the side to which it has moved."""
ADD, DROP = cast(list[int], np.array([1, -1]))
SIZE, FEWEST, COVERED, PAIR_SUM, WORST_PAIR, CHANCE_SUM, NEAREST_SUM = map(int, Statistic)


class ProblemArrays(NamedTuple):
    """A problem over kinds of rows, as arrays."""

    tracked: int  # a `Statistic`
    formula: Formula
    matrix: np.ndarray  # the similarities, unless they are held sparsely; or the clients' costs
    pair_starts: np.ndarray  # this and the next two are the sparse similarities, as CSR
    pair_other: np.ndarray
    pair_weight: np.ndarray
    linear: np.ndarray  # each kind's own term in the statistic; empty if there is none
    constant: float
    ceiling: np.ndarray  # what each client pays at most
    group: np.ndarray  # n_groups for a group that the objective does not count
    n_groups: int
    owned_counts: np.ndarray  # of each counted group
    bias: np.ndarray  # added to each kind's crowding
    starts: np.ndarray  # this and the next two are the constraints, as CSC
    row: np.ndarray
    weight: np.ndarray
    limits: np.ndarray
    forced: np.ndarray  # the kinds that every valid set has
    first: np.ndarray  # where each kind's rows start in `rank`
    rank: np.ndarray


class _State(NamedTuple):
    counts: np.ndarray
    crowding: np.ndarray
    excess: np.ndarray  # A x − limits
    tried: np.ndarray  # the members for which no better replacement was found
    scratch: np.ndarray
    served: np.ndarray  # each client's distances to its two nearest members
    server: np.ndarray  # its nearest member, or −1


@inner
def _serve(problem: ProblemArrays, state: _State, kind: int) -> None:
    """The crowding is less what an outsider would save the clients, or what a member does save."""
    costs, crowding, served, size = problem.matrix, state.crowding, state.served, 0
    for other in range(len(crowding)):
        state.scratch[size] = other
        size += state.counts[other]
    for client in range(len(costs)):
        before, second, server = served[client, 0], served[client, 1], state.server[client]
        if costs[client, kind] > second:
            continue
        if server >= 0:
            crowding[server] += second - before
        first = second = problem.ceiling[client]
        server = -1
        for place in range(size):
            cost = costs[client, state.scratch[place]]
            second = min(second, max(first, cost))
            if cost < first:
                first, server = cost, state.scratch[place]
        if server >= 0:
            crowding[server] -= second - first
        served[client, 0], served[client, 1], state.server[client] = first, second, server
        if first != before:
            for other in range(len(crowding)):
                cost = costs[client, other]
                crowding[other] += max(before - cost, 0.0) - max(first - cost, 0.0)


@inner
def _change(problem: ProblemArrays, state: _State, kind: int, step: int) -> None:
    """Add a row of that kind (step 1), or drop one (step −1)."""
    counts, crowding, matrix = state.counts, state.crowding, problem.matrix
    counts[kind] += step
    for entry in range(problem.starts[kind], problem.starts[kind + 1]):
        state.excess[problem.row[entry]] += step * problem.weight[entry]
    if problem.tracked == PAIR_SUM and len(matrix):
        for other in range(len(counts)):
            crowding[other] += step * matrix[kind, other]
    elif problem.tracked == PAIR_SUM:
        for entry in range(problem.pair_starts[kind], problem.pair_starts[kind + 1]):
            crowding[problem.pair_other[entry]] += step * problem.pair_weight[entry]
    elif problem.tracked == NEAREST_SUM:
        _serve(problem, state, kind)
    elif problem.tracked != WORST_PAIR:
        group = problem.group[kind]
        if group < problem.n_groups:
            for other in range(len(counts)):
                crowding[other] += step * (problem.group[other] == group)
    elif step > 0:
        own = crowding[kind]
        for other in range(len(counts)):
            crowding[other] = max(crowding[other], matrix[kind, other])
        crowding[kind] = own
    else:
        size = 0
        for other in range(len(counts)):
            state.scratch[size] = other
            size += counts[other]
        for other in range(len(counts)):
            if other != kind and crowding[other] == matrix[kind, other]:
                crowding[other] = problem.linear[other] if len(problem.linear) else 0.0
                for member in range(size):
                    if state.scratch[member] != other:
                        crowding[other] = max(crowding[other], matrix[other, state.scratch[member]])


@inner
def _value(problem: ProblemArrays, state: _State, size: int) -> float:
    counts, statistic = state.counts, 0.0
    if problem.tracked == SIZE:
        statistic = float(size)
    elif problem.tracked == PAIR_SUM:
        for kind in range(len(counts)):
            statistic += counts[kind] * state.crowding[kind]
        for kind in range(len(problem.linear)):  # the crowding holds the other half
            statistic += counts[kind] * problem.linear[kind] / 2
        statistic += problem.constant
    elif problem.tracked == CHANCE_SUM:
        for kind in range(len(counts)):
            statistic += counts[kind] * problem.linear[kind]
    elif problem.tracked == NEAREST_SUM:
        for client in range(len(state.served)):
            statistic += state.served[client, 0]
    elif problem.tracked == WORST_PAIR:
        for kind in range(len(counts)):
            statistic = max(statistic, counts[kind] * state.crowding[kind])
    else:
        for group in range(problem.n_groups):
            state.scratch[group] = problem.owned_counts[group]
        state.scratch[problem.n_groups] = 0
        for kind in range(len(counts)):
            state.scratch[problem.group[kind]] += counts[kind]
        fewest = size + int(problem.formula.owned)
        for group in range(problem.n_groups):
            fewest = min(fewest, state.scratch[group])
            statistic += state.scratch[group] > 0
        if problem.tracked == FEWEST:
            statistic = float(fewest)
    return evaluate(problem.formula, float(size), statistic)


@inner
def _violation(state: _State) -> float:
    violation = 0.0
    for excess in state.excess:
        violation += max(excess, 0.0)
    return violation


@inner
def _best_move(
    problem: ProblemArrays,
    state: _State,
    available: np.ndarray,
    step: int,
    incumbent: int,
    constrained: bool,
) -> int:
    """The best kind to add or drop, or −1. A `incumbent` wins ties.

    If `constrained`, breaking the constraints less comes before crowding.
    """
    counts, crowding, tried = state.counts, state.crowding, state.tried
    constrained = constrained and len(state.excess) > 0
    best, least_violation, least_cost, least_rank, worst_useful = -1, np.inf, np.inf, 0, FAR
    for kind in range(len(available)):
        # Written without branches, which the processor could not predict.
        barred = counts[kind] >= available[kind] if step > 0 else (counts[kind] <= 0) | tried[kind]
        cost = step * crowding[kind] + 2 * FAR * barred
        if cost > worst_useful:
            continue
        violation = 0.0
        if constrained:
            for entry in range(problem.starts[kind], problem.starts[kind + 1]):
                excess = state.excess[problem.row[entry]]
                violation += max(excess + step * problem.weight[entry], 0.0) - max(excess, 0.0)
        if violation > least_violation + TIE:
            continue
        rank = 2 * step * problem.rank[problem.first[kind] + counts[kind] - (step < 0)]
        rank -= kind == incumbent
        if (
            violation < least_violation - TIE
            or cost < least_cost - TIE
            or (cost <= least_cost + TIE and rank < least_rank)
        ):
            best, least_violation, least_cost, least_rank = kind, violation, cost, rank
            worst_useful = FAR if constrained else cost + TIE
    return best


@inner
def _swap(problem: ProblemArrays, state: _State, available: np.ndarray, breadth: int) -> None:
    """Swap, until the `breadth` most crowded members have no better replacement."""
    for _ in range(50):  # ties within rounding could otherwise go round for ever
        misses, swaps = 0, 0
        while misses < breadth and swaps < len(problem.rank):
            leaving = _best_move(problem, state, available, DROP, NOBODY, _violation(state) > 0)
            if leaving < 0:
                break
            _change(problem, state, leaving, DROP)
            entering = _best_move(problem, state, available, ADD, leaving, YES)
            _change(problem, state, entering, ADD)
            if entering == leaving:
                state.tried[leaving] = True
                misses += not problem.forced[leaving]
            else:
                swaps += 1
        for kind in range(len(state.tried)):
            state.tried[kind] = False
        if swaps == 0:
            return


@inner
def _change_to(problem: ProblemArrays, state: _State, counts: np.ndarray, only_drop: bool) -> int:
    """Change the set to `counts`, or only cut it down to them. Returns its size."""
    size = 0
    for kind in range(len(counts)):
        while state.counts[kind] > counts[kind] or (
            state.counts[kind] < counts[kind] and not only_drop
        ):
            _change(problem, state, kind, 1 if state.counts[kind] < counts[kind] else -1)
        size += state.counts[kind]
    return size


@kernel
def _state_of(problem: ProblemArrays, start: np.ndarray) -> _State:
    n_kinds, n_clients = len(start), len(problem.ceiling)
    crowding = np.zeros(n_kinds)
    state = _State(
        np.zeros(n_kinds, np.int64),
        crowding,
        np.zeros(len(problem.limits)),
        np.zeros(n_kinds, np.bool_),
        np.zeros(n_kinds + problem.n_groups + 1, np.int64),
        np.zeros((n_clients, 2)),
        np.zeros(n_clients, np.int64),
    )
    for row in range(len(problem.limits)):
        state.excess[row] = -problem.limits[row]
    for kind in range(n_kinds):  # a group that does not count only fills up
        crowding[kind] = problem.bias[kind]
        if problem.group[kind] < problem.n_groups:
            crowding[kind] += problem.owned_counts[problem.group[kind]]
        elif problem.n_groups > 0:
            crowding[kind] += len(problem.rank) + problem.formula.owned
    # A sum counts each pair twice, and a good chance is the opposite of crowding.
    share = 0.5 if problem.tracked == PAIR_SUM else -1.0 if problem.tracked == CHANCE_SUM else 1.0
    for kind in range(len(problem.linear)):
        crowding[kind] += share * problem.linear[kind]
    for client in range(n_clients):
        state.served[client, 0] = state.served[client, 1] = problem.ceiling[client]
        state.server[client] = -1
        for kind in range(n_kinds):
            crowding[kind] -= problem.ceiling[client] - problem.matrix[client, kind]
    _change_to(problem, state, start, NO)
    return state


@kernel
def tabu(
    problem: ProblemArrays, most: np.ndarray, best: np.ndarray, noise: np.ndarray, goal: float
) -> float:
    """Make a swap for each line of `noise`, even for the worse, and never undo a recent one.

    It starts from `best`, which it overwrites with the best valid set, and returns that set's φ.
    """
    state, size, rows, best_value = _state_of(problem, best), 0, 0, -np.inf
    for kind in range(len(most)):
        size, rows = size + best[kind], rows + most[kind]
    available, frozen_until = most.copy(), np.zeros(len(most), np.int64)
    stays_in, stays_out = min(size / 3, LONGEST_IN), min((rows - size) / 3, LONGEST_OUT)
    for turn in range(len(noise)):
        value = _value(problem, state, size) if _violation(state) == 0 else -np.inf
        if value > best_value:
            best_value = value
            for kind in range(len(most)):
                best[kind] = state.counts[kind]
            if value >= goal:
                break
        for kind in range(len(most)):
            is_frozen = frozen_until[kind] > turn
            available[kind] = 0 if is_frozen else most[kind]
            state.tried[kind] = is_frozen | problem.forced[kind]
        leaving = _best_move(problem, state, available, DROP, NOBODY, _violation(state) > 0)
        if leaving < 0:
            continue
        _change(problem, state, leaving, DROP)
        available[leaving] = 0
        entering = _best_move(problem, state, available, ADD, NOBODY, YES)
        entering = leaving if entering < 0 else entering
        _change(problem, state, entering, ADD)
        frozen_until[leaving] = turn + 2 + int(noise[turn, 0] * stays_out)
        frozen_until[entering] = turn + 2 + int(noise[turn, 1] * stays_in)
    return best_value


@kernel
def search(
    problem: ProblemArrays,
    cases: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    start: np.ndarray,
    breadth: int,
    size_tries: int,
) -> np.ndarray:
    """Find a good set in each of a run of similar cases, each starting from the last one's set.

    A row of `cases` holds how many rows of each kind are available, and is overwritten with the
    set found. low ≤ high ≤ the row's sum. Returns each set's φ, or −inf if it breaks a constraint.
    """
    n_kinds, values, state = len(start), np.empty(len(cases)), _state_of(problem, start)
    best = np.zeros(n_kinds, np.int64)
    for case in range(len(cases)):
        size, end = _change_to(problem, state, cases[case], YES), n_kinds
        while cases[case, end - 1] == 0:
            end -= 1
        available = cases[case, :end]  # early in the sweep, most kinds have yet to appear
        direction, misses, least_violation, best_value, best_size = 1, 0, np.inf, -np.inf, 0
        first_size = min(max(size, low[case]), high[case])
        target = first_size
        while True:
            while size != target:
                step = 1 if size < target else -1
                kind = _best_move(problem, state, available, step, NOBODY, YES)
                _change(problem, state, kind, step)
                size += step
            _swap(problem, state, available, breadth)
            violation, value = _violation(state), _value(problem, state, size)
            misses += 1
            # Going up, an equal value is better too: of two optima the larger is wanted.
            if violation < least_violation * (1 - TIE) or (
                violation <= least_violation and value > best_value - direction * TIE * abs(value)
            ):
                misses, least_violation, best_value, best_size = 0, violation, value, size
                for kind in range(n_kinds):
                    best[kind] = state.counts[kind]
            if misses >= size_tries or not low[case] <= size + direction <= high[case]:
                size = _change_to(problem, state, best, NO)
                only_size = problem.tracked == SIZE and least_violation == 0
                if direction < 0 or best_size > first_size or size == low[case] or only_size:
                    break
                direction, misses = -1, 0
            target = size + direction
        values[case] = best_value if least_violation == 0 else -np.inf
        for kind in range(end):
            available[kind] = best[kind]
    return values
