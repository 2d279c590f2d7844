"""MaxMin: bisect on the smallest distance, so that the bound is tight whenever the solve stops."""

import math
from typing import cast

import numpy as np

from divsel.model.objectives.maxmin import SmallestDistance
from divsel.optimise.job import Job, OutOfTime
from divsel.optimise.kinds import constraint_classes
from divsel.optimise.milp import find_a_set
from divsel.optimise.threshold import Threshold

FIRST_WORK, GROWTH = 0.03, 3
"""What a question gets at first. Those that stay undecided get more in each round."""
LEAP = 1.25
"""The bound may be far too high, so no distance is tried beyond this many times the best."""
NEAR = 0.01
"""Within this of the bound, relatively, only the best set's own distance is still tried."""
TIE = 1 + 1e-11
"""A gain within rounding is none."""
ONE_QUESTION_ROWS = 60
"""With this few, local search is nearly always right, and one question ends the proof."""


def prove(job: Job) -> None:
    """Raise the smallest distance, and lower its bound, until they meet."""
    problem = job.problem
    measure = cast(SmallestDistance, problem.measure)
    matrix, offset, sign = measure.distance_terms
    farthest = offset + sign * (matrix.max(axis=1) if sign > 0 else matrix.min(axis=1))
    each = np.minimum(measure.distances_to_owned, farthest if problem.min_size > 1 else math.inf)
    job.fallback_bound = float(np.sort(each)[-problem.min_size])
    if job.policy.branching:
        job.bound, job.bound_by = job.fallback_bound, "native"
    try:
        job.search(0)
        job.search(perturbations=min(50, 10_000 // problem.n_rows))
        job.bound_by = job.bound_by if job.members is not None else None
        if find_a_set(job):
            _Bisection(job).run()
    finally:
        job.prefer_best_ranked()


class _Bisection:
    def __init__(self, job: Job) -> None:
        self.job, self.classes = job, constraint_classes(job.problem)
        self.last: Threshold | None = None  # the question at the best set's distance, to resume

    def run(self) -> None:
        job, work = self.job, FIRST_WORK
        while not self.narrow(work):
            if job.patience.is_spent():
                raise OutOfTime
            work = min(GROWTH * work, job.patience.stretch)
        job.bound = max(job.bound, job.value)

    def narrow(self, work: float) -> bool:
        """One round, which says whether the proof is done."""
        job, undecided = self.job, list[float]()
        while job.bound > job.value * TIE:
            undecided = [reach for reach in undecided if job.value <= reach < job.bound]
            if (reach := self.next_reach(undecided, is_first=work == FIRST_WORK)) is None:
                return False
            question = self.question_at(reach)
            if (answer := question.decide(work)) is None:
                undecided.append(reach)
            elif answer:
                job.search(0)
            else:
                job.bound, job.bound_by = question.largest, question.proved_by
        return True

    def next_reach(self, undecided: list[float], is_first: bool) -> float | None:
        """Below the undecided distances lie better sets, and above them better bounds."""
        low, high = self.job.value, min(self.job.bound, self.job.fallback_bound)
        if self.job.problem.n_rows <= ONE_QUESTION_ROWS or (not is_first and not undecided):
            return None if undecided else low
        if (top := min(undecided, default=high)) > low or not undecided:
            middle = min((low + top) / 2, LEAP * low or math.inf)
            return middle if top - low > NEAR * high else low
        hardest = max(undecided)
        is_worth_it = high - hardest > max((high - low) / 3, NEAR * high)
        return (hardest + high) / 2 if is_worth_it else None

    def question_at(self, reach: float) -> Threshold:
        if self.last is not None and self.last.reach == reach * TIE:
            return self.last
        question = Threshold(self.job, reach * TIE, self.classes)
        if reach == self.job.value:
            self.last = question
        return question
