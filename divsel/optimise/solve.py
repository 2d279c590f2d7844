"""`solve`: the best set of a problem, and the proof."""

import logging
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from divsel.data import checks
from divsel.data.solver_choice import check_solver
from divsel.model.check import OPTIMAL_GAP, relative_gap
from divsel.model.objectives.counts import Size
from divsel.model.problem import Problem
from divsel.optimise.job import Job, OutOfTime, Policy
from divsel.optimise.milp import NeedsSolver
from divsel.support.errors import InputError
from divsel_solvers import Highs, Solver, SolverError

log = logging.getLogger(__name__)

HIGHS_ROWS = 60
"""Up to this many rows, "auto" leaves the branching to HiGHS."""
BOUND_ROUNDING = 1e-7
"""How far below the value, relatively, rounding may put a bound."""
PROVEN = ("optimal", "infeasible")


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
        How many MILPs the solver got. It gets none where the proof is divsel's own.
    fixed : int
        How many rows were decided without the solver.
    proved_by : str or None
        Whose bound proves the status: the solver's name, "native", "closed form", or "presolve"
        where there is at most one valid set. None if nothing is proven.
    """

    indices: np.ndarray
    value: float
    bound: float
    gap: float
    status: str
    seconds: float
    solver_calls: int
    fixed: int
    proved_by: str | None = None


def solve(
    problem: Problem,
    solver: str | Solver = "auto",
    presolve: bool = True,
    time_limit: float | None = 30.0,
) -> Solution:
    """Find the set with the largest φ, and prove it.

    Parameters
    ----------
    problem : Problem
    solver : str or Solver
        One of `available_solvers`, or a `Solver`, is always called, and its bound is the proof.
        "native" is divsel's own closed forms and branch and bound. "auto" takes a closed form if
        there is one, HiGHS for up to 60 rows, for a sparse model and for what "native" cannot do,
        and "native" for the rest.
    presolve : bool
        False gives the solver every row, and its proof then rests on no bound of divsel's.
    time_limit : float or None
        Seconds, with presolve and without compiling. Past it, or sooner if the gap has stalled, the
        best set found and a true bound are returned. None goes on to a proof.

    Examples
    --------
    >>> import divsel
    >>> problem = divsel.Problem(["a", "a", "b", "c"], divsel.Coverage(), max_size=3)
    >>> solution = divsel.solve(problem)
    >>> solution.indices.tolist(), solution.value, solution.status, solution.proved_by
    ([0, 2, 3], 3.0, 'optimal', 'closed form')
    """
    if not isinstance(problem, Problem):
        raise InputError(f"solve takes a divsel.Problem, and got a {type(problem).__name__}")
    return _solve(problem, _policy(solver, presolve, problem.n_rows > HIGHS_ROWS), time_limit)


def solve_one_of_many(
    problem: Problem, solver: str | Solver, presolve: bool, time_limit: float | None
) -> Solution:
    """`solve` for a run of small problems, where a solver's start-up would take most of the time.

    So "auto" uses "native" wherever it can. Only a proof is of use here, so a solve goes on when
    its gap has stalled.
    """
    policy = _policy(solver, presolve, prefer_native=True)
    return _solve(problem, policy._replace(may_stall=False), time_limit)


def _policy(solver: str | Solver, presolve: bool, prefer_native: bool) -> Policy:
    choice = check_solver(solver, presolve)
    if not isinstance(choice, str):
        return Policy(choice, presolve, closed_forms=False, branching=False)
    if choice == "native":
        return Policy()
    return Policy(Highs(), presolve, closed_forms=presolve, branching=presolve and prefer_native)


def _solve(problem: Problem, policy: Policy, time_limit: float | None) -> Solution:
    route = import_module(f"divsel.optimise.routes.{problem.measure.route}")
    began, job = time.perf_counter(), Job(problem, policy, checks.seconds(time_limit))
    if problem.min_size > problem.max_size:
        job.bound, job.bound_by = -math.inf, "presolve"
    elif problem.min_size == problem.n_rows and policy.presolve:
        job.offer_rows(np.arange(problem.n_rows))
        job.bound, job.bound_by = job.value, "presolve"
    else:
        with suppress(OutOfTime):
            route.prove(job)
    solution = _certificate(job, time.perf_counter() - began)
    log.debug("%r is %s, proved by %s", problem, solution.status, solution.proved_by)
    return solution


def _certificate(job: Job, seconds: float) -> Solution:
    """The status that the job's bound proves, and whose bound it is."""
    members = np.empty(0, np.int64) if job.members is None else job.members
    value = math.nan if job.members is None else job.value
    status, bound, gap = verdict(value, float(job.bound))
    prover = job.bound_by or str(getattr(job.solver, "name", type(job.solver).__name__))
    if status not in PROVEN:
        fallback = verdict(value, min(bound, job.fallback_bound))
        # Our own bound may narrow the gap that a named solver left, but never close it.
        if job.policy.closed_forms or fallback[0] not in PROVEN:
            (status, bound, gap), prover = fallback, "native"
    fixed = int((~job.undecided).sum()) if job.policy.presolve else 0
    proved_by = prover if status in PROVEN else None
    return Solution(members, value, bound, gap, status, seconds, job.solver_calls, fixed, proved_by)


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


def why_infeasible(problem: Problem, solver: str | Solver = "auto", what: str = "rows") -> str:
    """Name the constraints that no set meets, leaving out those that are not needed for that."""
    low, high, rows = problem.min_size, problem.max_size, problem.rows
    if low > problem.n_rows:
        return f"a set needs {low} members, and there are only {problem.n_rows} {what}"
    if low > high:
        return f"a set needs {low} members, and may have only {high}"
    blamed = list(np.unique(rows.owner))
    for owner in blamed.copy():
        rest = [other for other in blamed if other != owner]
        relaxed = Problem.of(
            Size.of(problem.n_rows), rows.only(np.isin(rows.owner, rest)), low, high
        )
        with suppress(NeedsSolver):  # then the constraint stays among those that are named
            if solve(relaxed, solver, time_limit=1.0).status == "infeasible":
                blamed = rest
    sizes = f"{low}" if low == high else f"{low} to {high}"
    names = " together with ".join(rows.names[owner] for owner in blamed)
    return f"no set of {sizes} of the {problem.n_rows} {what} meets {names}"
