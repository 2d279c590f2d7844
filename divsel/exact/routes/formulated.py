"""A user's objective: its own MILP goes to the solver."""

import math

from ...errors import InputError
from ...linear import pyomo
from ..job import Job
from ..problem import relative_gap


def prove(job: Job) -> None:
    """Solve the model, and hold its bound against the objective's `value`."""
    from pyomo.repn import generate_standard_repn

    model, measure = job.model(), job.problem.measure
    model.phi = pyomo().Block()
    goal = measure.formulate(model.phi, list(model.x.values()), model.size) + 0 * model.size
    form = generate_standard_repn(goal, quadratic=False)
    if not form.is_linear():
        raise InputError(f"{measure.name}'s formulate must return a linear expression")
    # Solvers' tolerances are absolute, and take costs near 1e-6 for zero.
    scale = 1e3 / (max(map(abs, form.linear_coefs), default=0) or 1)
    point, bound, finished = job.best_valid(model, -scale * goal)
    job.bound = -bound / scale
    if point is not None and math.isfinite(bound):
        rounding = abs(job.bound - job.value) * scale < 1e-6
        gap = 0.0 if rounding else relative_gap(job.value, job.bound)
        if gap < -1e-4 or (finished and gap > 1e-2):
            raise InputError(
                f"{measure.name}'s value and formulate disagree: the model's optimum is "
                f"{job.bound:.6g}, but its set has the value {job.value:.6g}"
            )
        if rounding:
            job.bound = job.value
