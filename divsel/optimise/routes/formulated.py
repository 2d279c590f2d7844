"""A user's objective: its own MILP goes to the solver.

Solvers' tolerances are absolute, so their bounds are true only to some resolution. The costs are
scaled to make that fine beside the value, and where they cannot be, the bound is widened by it.
"""

import logging
import math
import statistics
from typing import Any

from divsel.model.check import OPTIMAL_GAP, relative_gap
from divsel.model.linear import pyomo
from divsel.optimise.job import Job
from divsel.optimise.milp import RESOLUTION, SCALED_COST, Answer, base_model, best_valid, has_a_set
from divsel.support.errors import InputError

log = logging.getLogger(__name__)

LARGEST_COST = 1e10
"""With larger costs, floating-point error alone comes near the solvers' resolution."""
WIDEST_ROW = 1e7
"""Beside a coefficient this many times larger, a row's others are lost in the tolerances."""


def prove(job: Job) -> None:
    """Solve the model, and hold its bound against the objective's `value`."""
    model, measure = base_model(job), job.problem.measure
    model.phi = pyomo().Block()
    goal = measure.formulate(model.phi, list(model.x.values()), model.size) + 0 * model.size
    costs = _magnitudes(goal, measure.name)
    smallest, largest = min(costs), max(costs)
    trusted = _rows_are_well_scaled(model.phi, measure.name)

    scale = SCALED_COST / largest
    while True:
        answer = best_valid(job, model, -scale * goal)
        if answer.bound == math.inf:
            _confirm_infeasible(job)
            return
        if not trusted:
            return
        bound, resolution = -answer.bound / scale, RESOLUTION / scale
        # A value of 0 has no scale of its own.
        typical = smallest if job.members is None else max(abs(job.value), smallest)
        is_precise = resolution <= OPTIMAL_GAP / 2 * typical
        if is_precise:
            _check_agreement(job, answer, scale, largest)
        job.bound = (
            job.value if is_precise and abs(bound - job.value) <= resolution else bound + resolution
        )
        finer = min(SCALED_COST / typical, LARGEST_COST / largest)
        if is_precise or not answer.finished or finer <= scale:
            return
        scale = finer


def _magnitudes(expression: Any, name: str) -> list[float]:
    """The sizes of a linear expression's coefficients, other than 0; or else just 1."""
    from pyomo.repn import generate_standard_repn

    form = generate_standard_repn(expression, quadratic=False)
    if not form.is_linear():
        raise InputError(
            f"{name}'s formulate must return a linear expression, and add only linear rows"
        )
    return [abs(float(weight)) for weight in form.linear_coefs if weight] or [1.0]


def _rows_are_well_scaled(block: Any, name: str) -> bool:
    for row in block.component_data_objects(pyomo().Constraint, active=True):
        weights = _magnitudes(row.body, name)
        span = max(weights) / statistics.median_low(weights)
        if span > WIDEST_ROW:
            log.warning(
                "%s's row %s has coefficients %.0e times apart, so no solver's bound is a proof: "
                "bring them to one scale",
                *(name, row.name, span),
            )
            return False
    return True


def _check_agreement(job: Job, answer: Answer, scale: float, largest: float) -> None:
    """Refuse a model whose proven optimum is not the value of its set."""
    optimum = -answer.cost / scale
    if answer.point is None or not relative_gap(optimum, -answer.bound / scale) <= 1e-4:
        return  # the gap is open, which is no fault of the objective's
    gap = relative_gap(job.value, optimum)
    beyond_tolerances = abs(optimum - job.value) > 1e-6 * largest
    if beyond_tolerances and not -1e-4 <= gap <= 1e-2:
        raise InputError(
            f"{job.problem.measure.name}'s value and formulate disagree: the model's optimum is "
            f"{optimum:.6g}, but its set has the value {job.value:.6g}"
        )


def _confirm_infeasible(job: Job) -> None:
    """Solvers also call an unbounded model infeasible, so ask again without the objective."""
    if has_a_set(job, base_model(job)):
        raise InputError(
            f"{job.problem.measure.name}'s value and formulate disagree: a valid set has the value "
            f"{job.value:.6g}, but the model is infeasible or unbounded: check its rows, their "
            "scale, and its variables' bounds"
        )
    job.bound = -math.inf
