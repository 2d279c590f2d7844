"""`solve`: the best set of a problem, and the proof."""

import logging
import math
import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from divsel.data import checks
from divsel.model.check import OPTIMAL_GAP, relative_gap
from divsel.model.objectives.counts import Size
from divsel.model.objectives.measure import Core
from divsel.model.problem import Problem
from divsel.optimise.job import Job, OutOfTime
from divsel.optimise.routes import counts, formulated, pair_sum, worst_pair
from divsel.support.errors import InputError
from divsel_solvers import Solver, SolverError, get_solver

log = logging.getLogger(__name__)

BOUND_ROUNDING = 1e-7
"""How far below the value, relatively, rounding may put a bound."""
ROUTES = {
    **dict.fromkeys([Core.SIZE, Core.FEWEST, Core.COVERED], counts.prove),
    Core.PAIR_SUM: pair_sum.prove,
    Core.WORST_PAIR: worst_pair.prove,
    Core.CUSTOM: formulated.prove,
}


@dataclass(frozen=True, eq=False)
class Solution:
    """The answer to a `Problem`.

    Attributes
    ----------
    indices : numpy.ndarray
        The chosen rows, ascending. Empty if no set was found.
    value, bound, gap : float
        φ recomputed from the set (NaN with no set), a proven upper bound, and their relative gap.
    status : {"optimal", "feasible", "infeasible", "unknown"}
        "optimal" means a gap of at most 1e-6; "unknown", that a limit came before any set.
    seconds : float
    solver_calls : int
        How many MILPs the solver got. It gets none where presolve completes the proof.
    fixed : int
        How many rows presolve decided.
    """

    indices: np.ndarray
    value: float
    bound: float
    gap: float
    status: str
    seconds: float
    solver_calls: int
    fixed: int


def solve(
    problem: Problem,
    solver: str | Solver = "highs",
    presolve: bool = True,
    time_limit: float | None = 30.0,
) -> Solution:
    """Find the set with the largest φ, and prove it.

    Parameters
    ----------
    problem : Problem
    solver : str or Solver
        One of `available_solvers`, or an object that carries its native options.
    presolve : bool
        False leaves every row for the solver to decide.
    time_limit : float or None
        Seconds, presolve included. Past it, the best set found and a true bound are returned.

    Examples
    --------
    >>> import divsel
    >>> problem = divsel.Problem(["a", "a", "b", "c"], divsel.Coverage(), max_size=3)
    >>> solution = divsel.solve(problem)
    >>> solution.indices.tolist(), solution.value, solution.status
    ([0, 2, 3], 3.0, 'optimal')
    """
    if not isinstance(problem, Problem):
        raise InputError(f"solve takes a divsel.Problem, and got a {type(problem).__name__}")
    began = time.perf_counter()
    job = Job(problem, get_solver(solver), presolve, checks.seconds(time_limit))
    if problem.min_size > problem.max_size:
        job.bound = -math.inf
    else:
        prove = ROUTES[problem.measure.core]
        with suppress(OutOfTime):
            prove(job)
    members = np.empty(0, np.int64) if job.members is None else job.members
    value = math.nan if job.members is None else job.value
    status, bound, gap = verdict(value, float(job.bound))
    seconds, fixed = time.perf_counter() - began, int((~job.undecided).sum()) if presolve else 0
    log.debug("%r is %s after %.3f s and %d MILPs", problem, status, seconds, job.solver_calls)
    return Solution(members, value, bound, gap, status, seconds, job.solver_calls, fixed)


def verdict(value: float, bound: float) -> tuple[str, float, float]:
    """The status, bound and gap that follow from a set's φ (NaN with no set) and a bound."""
    if math.isnan(value):
        return "infeasible" if bound == -math.inf else "unknown", bound, math.nan
    if not bound >= value - BOUND_ROUNDING * abs(value) - 1e-12:
        raise SolverError(
            f"the bound on the best value, {bound:.9g}, is below the value of a valid set, "
            f"{value:.9g}, so the proof is wrong: check the solver's options, or use another solver"
        )
    bound = max(bound, value)
    gap = relative_gap(value, bound)
    return "optimal" if gap <= OPTIMAL_GAP else "feasible", bound, gap


def why_infeasible(problem: Problem, solver: str | Solver, what: str = "rows") -> str:
    """Name the constraints that no set meets, leaving out those that are not needed for that."""
    low, high, rows = problem.min_size, problem.max_size, problem.rows
    if low > problem.n_rows:
        return f"a set needs {low} members, and there are only {problem.n_rows} {what}"
    if low > high:
        return f"a set needs {low} members, and max_size is {high}"
    blamed = list(np.unique(rows.owner))
    for owner in blamed.copy():
        rest = [other for other in blamed if other != owner]
        relaxed = Problem.of(
            Size.of(problem.n_rows), rows.only(np.isin(rows.owner, rest)), low, high
        )
        if solve(relaxed, solver, time_limit=1.0).status == "infeasible":
            blamed = rest
    sizes = f"{low}" if low == high else f"{low} to {high}"
    names = " together with ".join(rows.names[owner] for owner in blamed)
    return f"no set of {sizes} of the {problem.n_rows} {what} meets {names}"
