"""Calls to the MILP solver, and the checks on what it answers."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from divsel.model.linear import pyomo
from divsel.model.milp import cost_at, exclude, selection_model
from divsel.optimise.job import Job, OutOfTime
from divsel.optimise.patience import LARGE
from divsel.support.errors import InputError
from divsel_solvers import Highs, SolverError, Status

SCALED_COST, RESOLUTION = 1000, 1e-5
"""Solvers' tolerances are absolute, so a typical cost is scaled to `SCALED_COST`, and costs that
differ by less than `RESOLUTION` are taken as equal.
"""


class NeedsSolver(InputError):
    """The native route cannot do this problem."""


class Answer(NamedTuple):
    """What one solver call gave. Only `bound` proves anything."""

    point: np.ndarray | None  # the rounded x
    bound: float  # on the minimum; infinite if the model is infeasible
    finished: bool  # no limit stopped the solver, so it is worth asking again
    cost: float = math.nan  # at the solver's own point


def base_model(job: Job, *row_sets: tuple[Any, Any], among: np.ndarray | None = None) -> Any:
    """The size limits and constraints as a MILP, with any further rows.

    It has a variable for each kind, or only for those that presolve has left it to choose `among`.
    """
    problem, kinds = job.problem, job.kinds
    if job.solver is None:
        raise NeedsSolver(
            f"solver='native' cannot settle {problem!r}, which needs a MILP solver: "
            "use solver='auto' or solver='highs'"
        )
    job.seconds_left()
    among = np.arange(len(kinds)) if among is None else among
    job.undecided |= np.isin(kinds.of_row, among)
    rows = [kinds.rows, *row_sets]
    if len(among) < len(kinds):
        rows = [(matrix[:, among], limits) for matrix, limits in rows]
    sizes = problem.min_size, problem.max_size
    model = selection_model(kinds.count[among], *sizes, *rows, check_time=job.build_timer())
    model.among = among.tolist()
    return model


def minimise(job: Job, model: Any, cost: Any, start: np.ndarray | None = None) -> Answer:
    """One solver call."""
    assert job.solver is not None
    pyo, x = pyomo(), list(model.x.values())
    model.del_component("objective")
    model.objective = pyo.Objective(expr=cost)
    warm = None if start is None else pyo.ComponentMap(zip(x, start.tolist()))
    time_limit = job.seconds_left()
    job.solver_calls += 1
    solver = job.solver
    if type(solver) is Highs and len(x) > LARGE and job.members is not None:
        solver = replace(solver, has_stalled=job.patience.watch(model.nconstraints()))
    outcome = solver.solve(model, start=warm, time_limit=time_limit)
    if outcome.status == Status.INFEASIBLE:
        return Answer(None, math.inf, True)
    point, reached = None, math.nan
    bound = -math.inf if math.isnan(outcome.bound) else outcome.bound
    if outcome.point is not None:
        point = np.rint([outcome.point.get(v, 0.0) or 0.0 for v in x]).astype(np.int64)
        point = point.clip(0, [v.ub for v in x])
        reached, rounding = cost_at(cost, outcome.point)
        if bound > reached + rounding:
            raise SolverError(
                f"the solver's lower bound, {bound:.9g}, is above the cost of its own point, "
                f"{reached:.9g}: check its options, or use another solver"
            )
    if point is None and outcome.status == Status.OPTIMAL:
        raise SolverError("the solver says 'optimal', but gives no point")
    return Answer(point, bound, outcome.status == Status.OPTIMAL, reached)


def best_valid(job: Job, model: Any, cost: Any, *, warm: bool = True) -> Answer:
    """`minimise` over `base_model`, and offer the set.

    A solver's tolerance can let through a set that just breaks a row. It is cut off.
    """
    start = job.counts[model.among] if warm and job.members is not None else None
    while True:
        point, bound, finished, _ = answer = minimise(job, model, cost, start)
        if point is None and bound == math.inf and start is not None:
            raise SolverError("the solver calls a model infeasible that has a known solution")
        if point is None:
            return answer
        counts = np.zeros(len(job.kinds), np.int64)
        counts[model.among] = point
        if job.offer(counts):
            return answer._replace(point=counts)
        if not finished:
            return Answer(None, bound, False)
        if not job.problem.min_size <= point.sum() <= job.problem.max_size:
            raise SolverError("the solver's answer breaks the limits on its size")
        exclude(model, point)


def has_a_set(job: Job, model: Any) -> bool:
    """Offer any valid set of the model, or prove that it has none."""
    answer = best_valid(job, model, 0 * model.size, warm=False)
    if answer.point is None and answer.bound < math.inf:
        raise OutOfTime
    return answer.point is not None


def find_a_set(job: Job) -> bool:
    """Where search found no set, get one from the solver, or its proof that there is none."""
    if job.members is None:
        if not has_a_set(job, base_model(job)):
            job.bound = -math.inf
            return False
        job.search(0)
    return True


def lower_the_bound(job: Job, model: Any, goal: Any, typical: float) -> Answer:
    """Maximise a `goal` that is never below φ. `typical` is about what a good member adds to it."""
    scale = SCALED_COST / float(typical)
    answer = best_valid(job, model, -scale * goal + 0 * model.size)
    bound = -answer.bound / scale
    # Solvers' tolerances are absolute, so a bound that close to the value is the value.
    reached = abs(bound - job.value) <= RESOLUTION / scale
    job.bound = min(job.bound, job.value if reached else bound + RESOLUTION / scale)
    return answer


def typical_gain(chances: np.ndarray) -> float:
    """For `lower_the_bound`. Tiny chances must not blow up the other costs."""
    return max(float(chances.max()) or 1.0, 1e-4)
