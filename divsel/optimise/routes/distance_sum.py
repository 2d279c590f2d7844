"""MaxSum: the route of any sum over pairs, with a guard for distances of very different sizes."""

import math
from typing import cast

from divsel.model.objectives.maxsum import SumOfDistances
from divsel.optimise.job import Job
from divsel.optimise.milp import RESOLUTION, SCALED_COST
from divsel.optimise.routes import pair_sum
from divsel.similarity.distances import Distances

OWN_RESOLUTION = 1e-12


def prove(job: Job) -> None:
    """A bound is true only to some share of the largest distance, which the set may not have."""
    similarity = cast(SumOfDistances, job.problem.measure).similarity
    pair_sum.prove(job)
    if isinstance(similarity, Distances) and math.isfinite(job.bound):
        share = RESOLUTION / SCALED_COST if job.solver_calls else OWN_RESOLUTION
        if job.value < (blur := share * similarity.unit) * 1e6:
            distances = similarity.distances
            if distances.min(where=distances > 0, initial=math.inf) < blur * 1e6:
                job.bound += blur
                job.fallback_bound += blur * (job.problem.max_size > 1)
