"""Group objectives: a closed form, or a small MILP over the counts."""

import math
from bisect import bisect
from typing import cast

import numpy as np

from divsel.model.objectives.counts import GroupCounts, Size
from divsel.optimise import packing
from divsel.optimise.job import QUICK_KINDS, Job, OutOfTime
from divsel.optimise.milp import base_model, best_valid
from divsel.optimise.patience import LARGE


def prove(job: Job) -> None:
    """Find the optimal φ, then the largest set that has it, then the most even."""
    problem, measure = job.problem, cast(GroupCounts, job.problem.measure)
    value, size = measure.optimum(measure.grouping.counts(), problem.min_size, problem.max_size)
    job.fallback_bound = float(value)  # constraints can only lower it
    unconstrained = np.sort(measure.most_even(int(size), problem.rank))
    is_valid = job.offer_rows(unconstrained)
    try:
        if not is_valid:
            _search(job, int(size))
            if isinstance(measure, Size):
                size = job.fallback_bound
        if job.policy.closed_forms and (
            is_valid or (job.value == job.fallback_bound and job.counts.sum() == size)
        ):
            is_closed_form = is_valid or job.fallback_bound == value or len(problem.rows) == 1
            job.bound, job.bound_by = (
                job.fallback_bound,
                "closed form" if is_closed_form else "native",
            )
        else:
            _solve(job, measure)
    finally:
        if not is_valid:
            job.prefer_best_ranked()
        elif job.solver_calls:  # the solver's optimum need not be the most even one
            job.offer_rows(unconstrained)


def _search(job: Job, most: int) -> None:
    """Find a good set. With many kinds, adding rows one by one would be quadratic."""
    kinds, rows, is_size = job.kinds, job.problem.rows, isinstance(job.problem.measure, Size)
    if is_size and len(kinds) > LARGE and packing.is_packing(job):
        packing.lower_the_bound(job)
        packing.anneal(job)
        if job.members is not None:
            if job.policy.closed_forms and packing.is_hopeless(job):  # a named solver is called
                raise OutOfTime
            return
    elif len(kinds) > QUICK_KINDS:  # start from the rows that use up least of the limits
        is_budget = len(rows) == 1 and rows.matrix.data.min(initial=0) >= 0
        use = rows.matrix.toarray()[0] if is_budget else kinds.arrays.bias[kinds.of_row]
        order = np.argsort(use, kind="stable")
        size = bisect(range(1, most + 1), False, key=lambda k: bool(rows.broken(order[:k])))
        if job.offer(kinds.counts(order[:size])) and is_size and is_budget:
            job.fallback_bound = float(size)  # if the cheapest rows do not fit, no others do
            return
    job.search(0)


def _solve(job: Job, measure: GroupCounts) -> None:
    model, is_ratio = base_model(job), measure.formula.size_power == 1
    merged = cast(GroupCounts, job.kinds.measure)
    count = merged.count_variable(model, list(model.x.values()), model.size)
    owned = int(measure.formula.owned)
    while True:
        # A whole number that is positive just for the sets that beat the best one. For a ratio,
        # maximising it again and again is Dinkelbach's method.
        held, size = 0, 1
        if job.members is not None:
            held, size = int(measure.statistic(job.members)), len(job.members) + owned
        gain = size * count - held * (model.size + owned) if is_ratio else count - held
        point, bound, finished, _ = best_valid(job, model, -gain)
        if bound == math.inf:
            job.bound = -math.inf
            return
        if bound > -math.inf:
            most = math.floor(1e-4 - bound)
            fewest = job.problem.min_size + owned
            ceiling = (held + most / fewest) / size if is_ratio else held + most
            job.bound = min(job.bound, ceiling)
        if not finished or point is None:
            return
        if job.value <= (held / size if is_ratio else held):
            break
        if not is_ratio:
            gain = count - job.value
            break
    if count is not model.size and job.counts.sum() < job.problem.max_size:
        model.rows.add(gain >= 0)
        best_valid(job, model, -model.size)
