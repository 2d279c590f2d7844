"""What presolve leaves of the sum over pairs, as a MILP: an outer approximation by tangents.

About the relaxed minimiser x₀, and with J(Σ − D)J = FᵀF,

    xᵀΣx = constant + gᵀx + Σ_j (F(x − x₀))_j² + Σ d_i x_i².

Tangents bound each square from below, and the last sum is linear in 0/1 variables. The solver is
asked for a point below the cutoff. Each answer is cut off and gets its own tangents, until there is
none.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from divsel.model.linear import dot, pyomo, total
from divsel.model.milp import exclude, selection_model
from divsel.optimise.job import Job, OutOfTime
from divsel.optimise.native.shift import centred
from divsel.optimise.native.subproblem import Reduced, Subproblem

TANGENTS = np.array([-0.8, -0.55, -0.35, -0.2, -0.08, 0.08, 0.2, 0.35, 0.55, 0.8])
SLACK = 1e-6  # the solver's own rounding


def solve_by_tangents(job: Job, part: Subproblem, cutoff: Callable[[], float]) -> None:
    """Offer every set of `part` that is below the cutoff, which falls as they come."""
    pyo, reduced = pyomo(), Reduced(job.kinds, part)
    n, size, shift = len(reduced.open), part.size - reduced.held, part.shift[reduced.open]
    job.undecided |= (part.low < part.high)[job.kinds.of_row]
    centre = (part.relaxed - part.low)[reduced.open]
    centre = centre + (size - centre.sum()) / n
    pull = reduced.matrix @ centre - shift * centre
    constant, slope = reduced.constant - centre @ pull, 2 * pull + reduced.linear
    spectrum, vectors = job.run(lambda: np.linalg.eigh(centred(reduced.matrix, shift) - 1 / n))
    # Every set has the same size, so whatever all kinds pay alike goes into the constant.
    common = (slope + shift).mean()
    constant, slope = constant + common * size, slope - common
    # Solvers' tolerances are absolute, so count in units well below the differences between sets.
    unit = max(spectrum.max(), np.abs(slope + shift).max(), shift[reduced.room > 1].max(initial=0))
    unit = max(unit, 1e-9) / 100
    factor = (vectors * np.sqrt(spectrum.clip(0) / unit))[:, spectrum > 1e-9 * unit].T
    radius = np.sqrt(np.clip((cutoff() - part.bound) / unit, 1e-2, 100 * n))

    rows = [] if reduced.rows is None else [(reduced.rows, reduced.limits)]
    model = selection_model(reduced.room, size, size, *rows)
    x = list(model.x.values())
    model.along = pyo.Var(range(len(factor)))
    model.square = pyo.Var(range(len(factor)), domain=pyo.NonNegativeReals)
    for along, direction in zip(model.along.values(), factor):
        job.seconds_left()
        model.rows.add(dot([*direction, -1], [*x, along]) == float(direction @ centre))
    for offset in radius * TANGENTS:
        _add_tangents(model, np.full(len(factor), offset))
    cost = dot((slope + shift) / unit, x) + total(model.square.values())
    cost += _shift_term(model, shift / unit)
    point: np.ndarray | None = (job.counts - part.low)[reduced.open]  # the best set, to begin with
    if job.counts.sum() != part.size or ((job.counts < part.low) | (job.counts > part.high)).any():
        point = None
    while True:
        if point is not None:
            exclude(model, point)
            _add_tangents(model, factor @ (point - centre))
        model.rows.add(cost <= min((cutoff() - constant) / unit, 1e9) + SLACK)
        point, bound, finished, _ = job.minimise(model, cost)
        part.bound = max(part.bound, min(constant + (bound - SLACK) * unit, cutoff()))
        if point is not None:
            counts = part.low.copy()
            counts[reduced.open] += point
            job.offer(counts)
        if part.bound >= cutoff() or bound == np.inf:
            return
        if not finished:
            raise OutOfTime


def _add_tangents(model: Any, touch: np.ndarray) -> None:
    for square, along, at in zip(model.square.values(), model.along.values(), touch.tolist()):
        if abs(at) > 1e-5:
            model.rows.add(dot([2 * at, -1], [along, square]) <= at * at)


def _shift_term(model: Any, shift: np.ndarray) -> Any:
    """Σ d (x² − x), with a count above 1 written as ordered 0/1 steps: x² − x = 0 + 2 + 4 + …"""
    weights, variables = [], []
    model.steps = pyomo().VarList(domain=pyomo().Binary)
    for x, d in zip(model.x.values(), shift):
        if x.ub > 1:
            steps = [model.steps.add() for _ in range(x.ub)]
            model.rows.add(total(steps) == x)
            for earlier, later in pairwise(steps):
                model.rows.add(earlier >= later)
            weights += [2 * d * place for place in range(x.ub)]
            variables += steps
    return dot(weights, variables)
