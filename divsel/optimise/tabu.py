"""Iterated tabu search, for when a proof is hard and a better set would pay."""

import math
from functools import partial

import numpy as np

from divsel.optimise.job import Job
from divsel.optimise.search import tabu

STEP_WORK = 4e-9
"""The work of one swap, for each kind."""
RUN_STEPS, RUN_WORK = 3_000, 0.05
"""A run ends after this many swaps or this much work, and the next begins from a shaken set."""


def search_tabu(
    job: Job, work: float, goal: float = math.inf, longest_run: int = RUN_STEPS
) -> None:
    """Spend that much work at the best set's size, or stop at a set whose φ is the `goal`."""
    kinds, rng = job.kinds, job.random
    size = job.problem.min_size if job.members is None else len(job.members)
    if size >= job.problem.n_rows:
        return
    each = STEP_WORK * (len(kinds) * kinds.measure.move_cost + len(kinds.arrays.row) + 50)
    steps = int(np.clip(min(work, RUN_WORK) / each, 20, longest_run))
    base, base_value = job.members, job.value
    for run in range(math.ceil(work / (steps * each))):
        if job.value >= goal:
            return
        order = rng.permutation(job.problem.n_rows)
        start = order[:size]
        if base is not None:
            kept = rng.permutation(base)[: int(size * rng.uniform(0.4, 0.95)) if run else size]
            start = np.concatenate([kept, order[~np.isin(order, kept)]])[:size]
        counts = kinds.counts(start)
        # Random ranks break ties, which would otherwise send the search round in circles.
        arrays = kinds.arrays._replace(rank=order)
        value = job.run(partial(tabu, arrays, kinds.count, counts, rng.random((steps, 2)), goal))
        job.patience.spend(steps * each)
        if value > job.value:
            job.offer(counts)
        if value > -math.inf and (value >= base_value or rng.random() < 0.5):
            base, base_value = kinds.members(counts), value
