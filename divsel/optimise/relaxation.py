"""The paper's convex relaxation of Sharpe and Markowitz, on the descent that presolve uses.

A point χ in [0, 1] with χ_i ≤ Σχ / κ is a multiple of a point y in [0, 1] with Σy ≥ κ. So the work
is min yᵀΣy at a given Σy, a search over that total, and a choice of the multiple.
"""

import numpy as np
from scipy.optimize import minimize_scalar

from divsel.model.objectives.measure import evaluate
from divsel.model.problem import Problem
from divsel.optimise.kinds import Kinds
from divsel.optimise.native import branch
from divsel.optimise.native.subproblem import Reduced, Subproblem


def relaxed_set(problem: Problem) -> np.ndarray:
    """The optimal χ, with one entry for each row."""
    kinds, formula = Kinds(problem), problem.measure.formula
    zeros, prices = np.zeros(len(kinds)), np.zeros(len(kinds.arrays.limits))
    whole = Subproblem(0, 0 * kinds.count, kinds.count, zeros, zeros, prices, 0.0)
    form, root = Reduced(kinds, whole).kernel_input(whole)
    y = root[branch.Y, : len(kinds)]

    def smallest_sum(total: float) -> float:
        value = total**2
        for _ in range(8):  # each descent ends within a hundredth of the way to its cutoff
            last = value
            branch.relax(form, root, total, value * (1 + 1e-7) + 1e-9)
            value = float(y @ form.matrix @ y)
            if abs(last - value) < 1e-7 * value:
                break
        return value

    def loss(total: float) -> float:
        return -evaluate(formula, total, smallest_sum(total))

    total = float(problem.unrounded_size)
    if formula.per_row and total < problem.max_size:  # a ratio gains nothing from a larger total
        found = minimize_scalar(loss, bounds=(total, problem.max_size), method="bounded").x
        total = min([total, float(found), float(problem.max_size)], key=loss)
    pair_sum, chance = smallest_sum(total), (y / kinds.count)[kinds.of_row]
    multiple = min(1 / chance.max(), problem.max_size / total)
    if formula.per_row:
        multiple = min(multiple, formula.per_row * total / (-2 * formula.weight * pair_sum))
    return multiple * chance
