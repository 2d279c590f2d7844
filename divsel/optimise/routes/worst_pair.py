"""MaxMin: look for a set whose closest pair is farther apart, until there is proven to be none."""

from typing import cast

import numpy as np
from scipy import sparse

from divsel.model.constraints.apart import clique_rows
from divsel.model.objectives.maxmin import SmallestDistance
from divsel.optimise.job import Job
from divsel.optimise.milp import base_model, find_a_set, has_a_set
from divsel.optimise.native.independent import independent_set

SEARCH_STEPS = 20_000_000
"""Rows that one call of the kernel may colour: a fraction of a second."""


def prove(job: Job) -> None:
    """Raise the smallest distance until no set can."""
    problem = job.problem
    measure = cast(SmallestDistance, problem.measure)
    matrix, need, nearest = measure.similarity.matrix, problem.min_size, measure.linear_or_zeros
    # Each of `need` members has `need` − 1 others no nearer than the closest pair.
    if need > 1:
        nearest = np.maximum(nearest, [np.partition(row, need - 2)[need - 2] for row in matrix])
    job.fallback_bound = 1 - float(np.partition(nearest, need - 1)[need - 1])
    try:
        job.search(0)
        job.search(perturbations=min(200, 200_000 // problem.n_rows))
        if find_a_set(job):
            while _improves(job, matrix, measure.linear_or_zeros):
                job.search(perturbations=10)
            job.bound = job.value
    finally:
        job.prefer_best_ranked()


def _improves(job: Job, matrix: np.ndarray, nearest_owned: np.ndarray) -> bool:
    """Find a better set, or prove that there is none."""
    reached = job.value * (1 + 1e-11)  # a gain within rounding is none
    close, barred = 1 - matrix <= reached, 1 - nearest_owned <= reached
    np.fill_diagonal(close, False)
    forced = job.problem.rows.forced()
    barred |= close[forced].any(axis=0)
    close[barred] = close[:, barred] = False
    if job.policy.branching:
        if job.value >= job.fallback_bound:
            job.bound_by = "native"
            return False
        # This search ignores the constraints. Under them its sets are seldom valid, so it gets one
        # try at proving that there is none.
        tries = 1 if len(job.problem.rows) and job.solver is not None else None
        free, need = np.flatnonzero(~barred & ~forced), job.problem.min_size - int(forced.sum())
        members: np.ndarray | None
        if (barred & forced).any():
            decided, members = True, None
        elif need <= 0:
            decided, members = True, free[:0]
        else:
            among = close[np.ix_(free, free)]
            decided, members = independent_set(among, need, job.run, SEARCH_STEPS, tries)
        if decided and members is None:
            job.bound_by = "native"
            return False
        if members is not None and job.offer_rows(np.union1d(free[members], forced.nonzero())):
            return True
    cliques = clique_rows(close, job.seconds_left)
    none_barred = sparse.csr_array(barred[None].astype(float)), np.zeros(1)
    return has_a_set(job, base_model(job, (cliques, np.ones(cliques.shape[0])), none_barred))
