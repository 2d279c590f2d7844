"""The sum over pairs at one size, as a MILP.

A small or sparse problem gets a variable for each product, which is exact. Any other gets an outer
approximation. About the relaxed minimiser x₀, and with J(Σ − D)J = FᵀF,

    xᵀΣx = constant + gᵀx + Σ_j (F(x − x₀))_j² + Σ d_i x_i².

Tangents bound each square from below, and the last sum is linear in 0/1 variables. Each answer gets
its own tangents, until the solver's bound reaches the best set's value.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from divsel.data.grouping import turns
from divsel.model.linear import dot, pyomo, total
from divsel.model.milp import exclude, selection_model
from divsel.optimise.job import Job, OutOfTime
from divsel.optimise.milp import RESOLUTION, SCALED_COST, minimise
from divsel.optimise.native.shift import centred
from divsel.optimise.native.subproblem import Reduced, Subproblem
from divsel_solvers import SolverError

TANGENTS = np.array([-0.8, -0.55, -0.35, -0.2, -0.08, 0.08, 0.2, 0.35, 0.55, 0.8])
"""Where each square gets its first tangents, as shares of how far a good set can lie."""
TANGENT_ROUNDS = 3
FEW_PRODUCTS, PRODUCTS_PER_ROW, MOST_PRODUCTS = 45, 2, 20_000


def is_sparse(matrix: np.ndarray) -> bool:
    """Whether so few pairs are alike that each can have a variable."""
    return int(np.count_nonzero(matrix)) - len(matrix) <= 2 * PRODUCTS_PER_ROW * len(matrix)


def settle(job: Job, part: Subproblem, cutoff: Callable[[], float]) -> None:
    """Call the solver until its bound on `part` reaches the cutoff, which falls as sets come."""
    job.undecided |= (part.low < part.high)[job.kinds.of_row]
    milp, seen, ties = _PairModel(job, part, cutoff()), set[bytes](), 0
    model, reduced, has_cuts = milp.model, milp.reduced, False
    while True:
        known = job.counts if job.policy.presolve else job.good_set_of(part.size)
        start = None if has_cuts else milp.point_of(known)
        if start is not None and start.tobytes() not in seen:
            seen.add(start.tobytes())
            milp.touch(start)
        elif start is None and job.policy.presolve:
            # Pyomo refuses a row with no variable, and the cost may have none, so add a true zero.
            zero = model.size - milp.size
            model.rows.add(milp.cost + zero <= min(milp.scaled(cutoff()), 1e12) + 1)
        point, bound, finished, cost = minimise(job, model, milp.cost, start)
        slack = RESOLUTION + 2e-8 * abs(bound) if math.isfinite(bound) else 0.0
        if start is not None and bound > milp.cost_of(start) + 1000 * slack:
            raise SolverError(
                "the solver's lower bound is above the cost of a known point: check its options, "
                "or use another solver"
            )
        if point is not None:
            counts = part.low.copy()
            counts[reduced.open] += point
            is_valid = job.offer(counts)
        if bound + slack >= milp.scaled(cutoff()):
            return
        part.bound = max(part.bound, milp.constant + (bound - slack) * milp.unit)
        if point is None or not finished or bound == -math.inf or cost - bound > 1000 * slack:
            raise OutOfTime
        if is_valid and point.tobytes() not in seen and not milp.is_exact:
            # Tangents would have to visit each of many (nearly) equal sets. Products value all.
            ties += abs(milp.cost_of(point) - milp.scaled(cutoff())) <= 1000 * slack
            milp.refine(point, exactly=ties >= 2 or len(seen) > TANGENT_ROUNDS)
            seen.add(point.tobytes())
        else:  # the solver's tolerances favour this point, and its true value is known by now
            exclude(model, point)
            has_cuts = True


class _PairModel:
    """A model whose `cost`, times `unit`, plus `constant`, is at most 1ᵀΣ1."""

    def __init__(self, job: Job, part: Subproblem, cutoff: float) -> None:
        self.job, self.part = job, part
        self.reduced = reduced = Reduced(job.kinds, part)
        self.size = size = part.size - reduced.held
        room = reduced.room.clip(max=max(size, 1))
        rows = [] if reduced.rows is None else [(reduced.rows, reduced.limits)]
        self.model = selection_model(room, size, size, *rows, check_time=job.build_timer())
        self.x = list(self.model.x.values())
        # Each count is a sum of ordered 0/1 steps, in which its square is linear.
        self.kind = np.repeat(np.arange(len(room)), room)
        self.place = turns(self.kind)
        self.steps = self._steps()
        self.least = float(reduced.matrix.min())  # every pair pays this, so it is a constant
        alike = reduced.matrix > self.least
        self.n_products = (room @ alike @ room - room**2 @ alike.diagonal()) // 2
        # Where the relaxation passes the cutoff, the plane at x₀ is all that the solver needs.
        plane_only = part.bound >= cutoff and not job.policy.presolve
        affordable = max(FEW_PRODUCTS, PRODUCTS_PER_ROW * len(self.kind))
        self.is_exact = self.n_products <= affordable and not plane_only
        self.factor: np.ndarray | None = None
        if self.is_exact:
            self.constant, weights, variables = self._products()
            self.unit = max(np.abs(weights).max(), 1e-9) / SCALED_COST
            self.cost = dot(weights / self.unit, variables)
            return
        self.shift = shift = part.shift[reduced.open]
        centre = (part.relaxed - part.low)[reduced.open]
        self.centre = centre = centre + (size - centre.sum()) / len(centre)
        pull = reduced.matrix @ centre - shift * centre
        weights = (2 * pull + reduced.linear + shift)[self.kind] + 2 * shift[self.kind] * self.place
        self.constant = reduced.constant - centre @ pull + weights.mean() * size
        weights -= weights.mean()
        between = reduced.matrix[~np.eye(len(room), dtype=bool)]
        self.unit = (
            max(np.abs(weights).max(), np.ptp(between) if len(between) else 0, 1e-9) / SCALED_COST
        )
        self.model.squares = pyomo().Var(domain=pyomo().NonNegativeReals)
        self.cost = dot([*weights / self.unit, 1], [*self.steps, self.model.squares])
        self.radius = math.sqrt(np.clip((cutoff - part.bound) / self.unit, 0.1, 1e3 * len(room)))
        if not plane_only:
            self._add_squares()

    def scaled(self, pair_sum: float) -> float:
        """A 1ᵀΣ1 in the model's units."""
        return (pair_sum - self.constant) / self.unit

    def cost_of(self, point: np.ndarray) -> float:
        """A point's true 1ᵀΣ1, in the model's units."""
        reduced = self.reduced
        return self.scaled(reduced.constant + point @ (reduced.matrix @ point + reduced.linear))

    def point_of(self, counts: np.ndarray) -> np.ndarray | None:
        """A set as a point of this model, if it is one."""
        part = self.part
        if counts.sum() != part.size or ((counts < part.low) | (counts > part.high)).any():
            return None
        return (counts - part.low)[self.reduced.open]

    def touch(self, point: np.ndarray) -> None:
        """Add the tangents at a point."""
        if self.factor is not None:
            self._add_tangents(self.factor @ (point - self.centre))

    def refine(self, point: np.ndarray, exactly: bool) -> None:
        """Make the cost true at that point, or at every point."""
        if self.factor is None:
            self._add_squares()
        self.touch(point)
        if exactly and self.n_products <= MOST_PRODUCTS:
            constant, weights, variables = self._products()
            self.model.rows.add(
                self.cost >= dot(weights / self.unit, variables) + self.scaled(constant)
            )
            self.is_exact = True

    def _steps(self) -> list[Any]:
        model, steps = self.model, []
        model.steps = pyomo().VarList(domain=pyomo().Binary)
        for x in self.x:
            own = [x] if x.ub == 1 else [model.steps.add() for _ in range(x.ub)]
            if x.ub > 1:
                model.rows.add(total(own) == x)
            for earlier, later in pairwise(own):
                model.rows.add(earlier >= later)
            steps += own
        return steps

    def _products(self) -> tuple[float, np.ndarray, list[Any]]:
        """1ᵀΣ1 exactly: a constant, weights and variables."""
        model, kind, steps, reduced = self.model, self.kind, self.steps, self.reduced
        excess = reduced.matrix - self.least
        weights = reduced.linear[kind] + excess.diagonal()[kind] * (1 + 2 * self.place)
        model.both, paired = pyomo().VarList(bounds=(0, 1)), []
        check_time = self.job.build_timer()
        for i, j in zip(*np.nonzero(np.triu(excess, 1))):
            check_time()
            for a in np.flatnonzero(kind == i):
                for b in np.flatnonzero(kind == j):
                    model.rows.add(dot([1, 1, -1], [steps[a], steps[b], model.both.add()]) <= 1)
                    paired.append(2 * excess[i, j])
        constant = reduced.constant + self.least * self.size**2 + weights.mean() * self.size
        return constant, np.append(weights - weights.mean(), paired), [*steps, *model.both.values()]

    def _add_squares(self) -> None:
        pyo, model, n = pyomo(), self.model, len(self.x)
        convex = centred(self.reduced.matrix, self.shift) - 1 / n
        spectrum, vectors = self.job.run(lambda: np.linalg.eigh(convex / self.unit), uses_blas=True)
        self.factor = (vectors * np.sqrt(spectrum.clip(0)))[:, spectrum > 1e-9].T
        model.along = pyo.Var(range(len(self.factor)))
        model.square = pyo.Var(range(len(self.factor)), domain=pyo.NonNegativeReals)
        model.rows.add(model.squares == total(model.square.values()))
        check_time = self.job.build_timer()
        for along, direction in zip(model.along.values(), self.factor):
            check_time()
            model.rows.add(
                dot([*direction, -1], [*self.x, along]) == float(direction @ self.centre)
            )
        # No set lies far along a direction of little curvature, so its tangents are closer.
        reach = np.minimum(self.radius, np.linalg.norm(self.factor, axis=1))
        for offset in TANGENTS:
            self._add_tangents(offset * reach)

    def _add_tangents(self, touch: np.ndarray) -> None:
        model = self.model
        for square, along, at in zip(model.square.values(), model.along.values(), touch.tolist()):
            if abs(at) > 1e-5:
                model.rows.add(dot([2 * at, -1], [along, square]) <= at * at)
