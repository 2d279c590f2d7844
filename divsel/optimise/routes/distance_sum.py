"""MaxSum: the route of any sum over pairs, with a guard for distances of very different sizes."""

import math
from typing import cast

from divsel.model.check import OPTIMAL_GAP
from divsel.model.objectives.maxsum import SumOfDistances
from divsel.optimise.job import Job
from divsel.optimise.milp import RESOLUTION, SCALED_COST
from divsel.optimise.routes import pair_sum
from divsel.similarity.distances import Distances

SOLVERS_ERROR, OWN_ERROR = RESOLUTION / SCALED_COST, 1e-12
"""How far a bound may be off, as a share of the largest distance."""


def prove(job: Job) -> None:
    """Widen the bound by that error, if the set's value and some distances are small beside it."""
    measure = cast(SumOfDistances, job.problem.measure)
    pair_sum.prove(job)
    has_pairs = job.problem.max_size + measure.formula.owned > 1
    if isinstance(measure.similarity, Distances) and has_pairs and math.isfinite(job.bound):
        error = measure.similarity.unit * (SOLVERS_ERROR if job.solver_calls else OWN_ERROR)
        if job.value * OPTIMAL_GAP < error:
            distances = measure.similarity.distances
            if distances.min(where=distances > 0, initial=math.inf) * OPTIMAL_GAP < error:
                job.bound, job.fallback_bound = job.bound + error, job.fallback_bound + error
