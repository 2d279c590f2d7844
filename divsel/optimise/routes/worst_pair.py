"""MaxMin: has any set no pair as close as the best set's closest? Ask until none has."""

import numpy as np

from divsel.model.constraints.apart import clique_rows
from divsel.optimise.job import Job
from divsel.optimise.milp import base_model, find_a_set, has_a_set
from divsel.optimise.native.independent import independent_set

SEARCH_STEPS = 20_000_000
"""Rows that one call of the kernel may colour: a fraction of a second."""


def prove(job: Job) -> None:
    """Raise the smallest distance until no set can."""
    problem = job.problem
    assert problem.measure.similarity is not None
    matrix, need = problem.measure.similarity.matrix, problem.min_size
    # Each of `need` members has `need` − 1 others no nearer than the closest pair.
    nearest = np.array([np.partition(row, need - 2)[need - 2] for row in matrix])
    job.spare_bound = 1 - float(np.partition(nearest, need - 1)[need - 1])
    try:
        job.search(0)
        job.search(shakes=min(200, 200_000 // problem.n_rows))
        if find_a_set(job):
            while _improves(job, matrix):
                job.search(shakes=10)
            job.bound = job.value
    finally:
        job.prefer_best_ranked()


def _improves(job: Job, matrix: np.ndarray) -> bool:
    """Find a better set, or prove that there is none."""
    close = 1 - matrix <= job.value * (1 + 1e-11)  # a gain within rounding is none
    np.fill_diagonal(close, False)
    if job.route.branching:
        if job.value >= job.spare_bound:
            job.bound_by = "native"
            return False
        # The search ignores the constraints, so then it can rule a set out, but seldom find one.
        tries = 1 if len(job.problem.rows) and job.solver is not None else None
        decided, members = independent_set(
            close, job.problem.min_size, job.run, SEARCH_STEPS, tries
        )
        if decided and members is None:
            job.bound_by = "native"
            return False
        if members is not None and job.offer_rows(members):
            return True
    cliques = job.run(lambda: clique_rows(close))
    return has_a_set(job, base_model(job, (cliques, np.ones(cliques.shape[0]))))
