"""The largest sum of chances: the likeliest rows, or a MILP if those break a constraint."""

import math
from typing import cast

import numpy as np

from divsel.model.linear import dot
from divsel.model.objectives.hits import ExpectedHits
from divsel.optimise.job import Job
from divsel.optimise.milp import base_model, lower_the_bound, typical_gain


def prove(job: Job) -> None:
    """No set beats the rows that are forced in, together with the likeliest of the rest."""
    problem = job.problem
    chances, forced = cast(ExpectedHits, problem.measure).chances, problem.rows.forced()
    likeliest = np.sort(np.lexsort((problem.rank, -chances, ~forced))[: problem.max_size])
    job.fallback_bound = problem.measure.value(likeliest)
    is_valid = job.offer_rows(likeliest)
    if job.policy.closed_forms and (is_valid or forced.sum() > problem.max_size):
        job.bound, job.bound_by = job.value if is_valid else -math.inf, "closed form"
        return
    try:
        if not is_valid:
            job.search(0)
        model = base_model(job)
        costs = chances[job.kinds.first]
        lower_the_bound(job, model, dot(costs, model.x.values()), typical_gain(costs))
    finally:
        if is_valid:  # the solver's optimum need not be the best ranked one
            job.offer_rows(likeliest)
        else:
            job.prefer_best_ranked()
