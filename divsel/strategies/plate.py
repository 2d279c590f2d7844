"""After the stop: the plate, among the eligible if it can be, and otherwise among all."""

from typing import NamedTuple

import numpy as np

from divsel.conformal.orders.plate import WIDE
from divsel.conformal.screened import Screened
from divsel.data.attributes import MAX_SIMILAR_ROWS
from divsel.data.terms import traits
from divsel.model.constraints import Rows
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution, solve
from divsel.support.errors import InputError

SHORTLIST = 2_000
"""Where all candidates are in question, at least this many of the best predicted are looked at."""


class Filled(NamedTuple):
    """The problem that the plate solves, and its level if it has one."""

    problem: Problem
    solution: Solution
    level: float | None


def fill(screened: Screened) -> Filled:
    """The most diverse plate that keeps `min_yield` of the best plate's expected hits."""
    options, data = screened.options, screened.data
    wells, eligible = screened.view.items.size_limits[1], screened.eligible_at(screened.step)
    everyone = screened.pickable
    shortlist = np.union1d(everyone[: max(SHORTLIST, 2 * wells)], eligible)
    problem, best = _most_hits(screened, screened.best_first(shortlist), wells)
    if best.status == "infeasible" and len(shortlist) < len(everyone):
        compares = any(traits(constraint).compares_rows for constraint in options.constraints)
        if compares and len(everyone) > MAX_SIMILAR_ROWS:
            raise InputError(
                f"no plate of the {len(shortlist):,} best predicted candidates meets the "
                f"constraints, and Apart can compare at most {MAX_SIMILAR_ROWS:,} rows, not all "
                f"{len(everyone):,}: loosen the constraints, or use fewer candidates"
            )
        problem, best = _most_hits(screened, everyone, wells)
    if not len(best.indices):
        return Filled(problem, best, None)

    floor, level = options.min_yield * best.value * (1 - 1e-12), None
    if wells and screened.step and _most_hits(screened, eligible, wells)[1].value >= floor:
        count = int(screened.sweep.calibration[screened.step])
        level = data.m_counted * (1 + count) / ((data.n + 1) * wells)
    else:
        needed = np.setdiff1d(data.in_use(problem.positions[best.indices]), screened.included)
        widely = everyone[: max(SHORTLIST // 2, min(WIDE * wells, SHORTLIST))]
        eligible = screened.best_first(np.union1d(np.union1d(widely, eligible), needed))
    problem = screened.problem_among(eligible, wells)
    if options.objective is not None:
        parts = [problem.rows, Rows.at_least("min_yield", _chances(screened, problem), floor)]
        problem.rows = Rows.stack(parts, problem.n_rows)
    return Filled(
        problem, solve(problem, options.solver, options.presolve, options.time_limit), level
    )


def _most_hits(screened: Screened, pickable: np.ndarray, wells: int) -> tuple[Problem, Solution]:
    problem = screened.problem_among(pickable, wells, by_hits=True)
    return problem, solve(problem, time_limit=screened.options.time_limit)


def _chances(screened: Screened, problem: Problem) -> np.ndarray:
    return screened.chances[screened.place[screened.data.in_use(problem.positions)]]
