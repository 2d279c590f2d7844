"""`compare`: heuristics against proven optima."""

import copy
import math
import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from divsel.model.check import Check, relative_gap
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution, solve
from divsel.support.errors import InputError
from divsel.support.parallel import progress_bar
from divsel_solvers import Solver

Heuristic = Callable[[Problem], Iterable[int]]

COLUMNS = ["problem", "method", "value", "optimum", "proven", "gap", "valid", "reason", "seconds"]


def compare(
    problems: Problem | Iterable[Problem] | Mapping[Hashable, Problem],
    methods: Mapping[str, Heuristic],
    *,
    solver: str | Solver = "auto",
    time_limit: float | None = 30.0,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Run heuristics on problems, and hold each answer against the optimum.

    Parameters
    ----------
    problems : Problem, list of them, or dict of them by name
    methods : dict
        Functions from a `Problem` to the indices of a set, by name.
    solver, time_limit
        For each problem's `solve`.

    Returns
    -------
    pandas.DataFrame
        A row for each problem and method: the set's `value`; the `optimum`, which is only the best
        value known unless it is `proven`; the relative `gap` to it (NaN for a set that is not
        `valid`); the `reason` for a fault or a missing proof; and the method's `seconds`.

    Examples
    --------
    >>> import divsel
    >>> problem = divsel.Problem(["a", "a", "b"], divsel.Coverage(), max_size=2)
    >>> compare(problem, {"first two": lambda p: [0, 1]})[["value", "optimum", "gap", "valid"]]
       value  optimum  gap  valid
    0    1.0      2.0  0.5   True
    """
    if not isinstance(methods, Mapping) or not all(map(callable, methods.values())):
        raise InputError('methods must be a dict of functions, such as {"mine": my_picker}')
    listed = problems if isinstance(problems, Iterable) else [problems]
    named = dict(problems) if isinstance(problems, Mapping) else dict[Any, Any](enumerate(listed))
    for name, problem in named.items():
        if not isinstance(problem, Problem):
            raise InputError(
                f"problem {name!r} must be a divsel.Problem, and is a {type(problem).__name__}. "
                "A selection that took no step has none"
            )
    rows = []
    for name, problem in progress_bar(progress, "problems", named.items()):
        solution = solve(problem, solver, time_limit=time_limit)
        tried = {method: _try(heuristic, problem) for method, heuristic in methods.items()}
        rows += [(name, *row) for row in _judged(tried, solution)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _try(heuristic: Heuristic, problem: Problem) -> tuple[Check, float]:
    """The verdict on the heuristic's answer, and its time. It gets a copy, which it may change."""
    own, began = copy.copy(problem), time.perf_counter()
    own.rank, own.positions = problem.rank.copy(), problem.positions.copy()
    try:
        answer = heuristic(own)
        answer = answer.indices if isinstance(answer, Solution) else list(answer)
    except Exception as error:
        reason = f"it raised {type(error).__name__}: {error}"
        return Check(False, math.nan, math.nan, reason), time.perf_counter() - began
    seconds = time.perf_counter() - began
    try:
        return problem.check(answer), seconds
    except InputError as error:
        return Check(False, math.nan, math.nan, str(error)), seconds


def _judged(tried: dict[str, tuple[Check, float]], solution: Solution) -> list[tuple[Any, ...]]:
    known = [check.value for check, _ in tried.values() if check.valid]
    optimum = max(known + [solution.value] * (len(solution.indices) > 0), default=math.nan)
    proven, remark = solution.status in ("optimal", "infeasible"), ""
    if not proven:
        remark = f"the optimum is not proven: it is at most {solution.bound:.6g}"
    elif solution.status == "infeasible":
        remark = "the problem has no valid set"
    rows = []
    for method, (check, seconds) in tried.items():
        gap = relative_gap(check.value, optimum) if check.valid else math.nan
        reason = "; ".join(filter(None, [check.reason, remark]))
        rows.append((method, check.value, optimum, proven, gap, check.valid, reason, seconds))
    return rows
