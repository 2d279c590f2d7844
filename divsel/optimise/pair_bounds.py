"""Bounds on one subproblem of the sum over pairs: probing, and tuning its shift."""

import math
from typing import cast

import numpy as np

from divsel.model.objectives.measure import evaluate
from divsel.model.objectives.pairs import PairSum
from divsel.optimise.job import Job
from divsel.optimise.native import branch
from divsel.optimise.native.shift import best_shift
from divsel.optimise.native.subproblem import Reduced, Subproblem
from divsel.optimise.pair_milp import is_sparse

FEW_KINDS, LAST_PASSES = 30, 2_000_000
"""With this few open kinds, the kernel may go on for that many passes: a few seconds."""
PROBE_MISSES = 30
"""Probes with their own shift that may fail before the solver gets the rest."""
LEAST_CERTAIN = 4
"""The members, and the outsiders, that the solver gets where probing could settle every row."""
SHIFT_KINDS = 2_000
"""With more open kinds than this, a better shift takes longer than users wait."""
SMALL_KINDS = 60
"""Up to this many, each size and each probe can afford a shift of its own."""
PASS_WORK, NEWTON_WORK = 4e-9, 5e-11
"""For each kind in a pass of the kernel, and for the cube of their number in a step of a shift."""


def newton_work(n_kinds: int) -> float:
    """The work of one step towards a better shift."""
    return NEWTON_WORK * (n_kinds + 100) ** 3


class PairBounds:
    """What a subproblem must beat, and the ways to show that it cannot."""

    def __init__(self, job: Job) -> None:
        self.job, self.kinds = job, job.kinds
        self.measure = cast(PairSum, job.kinds.measure)
        # Sets within this of the best are not looked for. Large problems have many near ties.
        self.tolerance = 1e-10 if job.problem.n_rows <= 60 else 5e-7
        # Under "auto", a large sparse model goes to the solver.
        self.branching = job.solver is None or (
            job.route.branching
            and not (len(self.kinds) > SMALL_KINDS and is_sparse(self.kinds.arrays.matrix))
        )

    @property
    def target(self) -> float:
        """The φ that a set must pass to matter."""
        value = self.job.value
        return value if self.job.members is None else value + self.tolerance * abs(value)

    def cutoff(self, size: int) -> float:
        """The 1ᵀΣ1 that a set of that size must be below to matter."""
        wanted = math.inf if self.job.members is None else self.measure.sum_at(size, self.target)
        return min(float(wanted), self.measure.largest_sum(size) + 1.0)

    def ceiling(self, part: Subproblem) -> float:
        """The best φ that the subproblem could hold."""
        return float(evaluate(self.measure.score, float(part.size), part.bound))

    def matters(self, size: int, bound: float) -> bool:
        """Whether sets with that bound are still in question. Without presolve, all are."""
        return bound < self.cutoff(size) or not self.job.route.presolve

    def probe(self, part: Subproblem, passes: int) -> None:
        """Fix counts and, on the native route, branch for a while."""
        job, reduced, cutoff = self.job, Reduced(self.kinds, part), self.cutoff(part.size)
        form, root = reduced.kernel_input(part)
        best, counts = np.zeros(len(reduced.open), np.int64), part.low.copy()
        size, margin = float(part.size - reduced.held), 1e-12 * part.size
        bound, found = job.run(
            lambda: branch.explore(
                form, root, size, cutoff - reduced.constant, margin, passes, best, self.branching
            ),
            long=passes >= LAST_PASSES,
        )
        if bound < math.inf:  # or else it ended early
            job.patience.spend(PASS_WORK * passes * (len(best) + 50))
        counts[reduced.open] += best
        if found and not job.offer(counts):  # it breaks a row by a hair, so the bound is void
            return
        reduced.absorb(root, part)
        part.bound = max(part.bound, bound + reduced.constant)
        if found:
            job.search(0)

    def probe_with_shifts(self, part: Subproblem) -> None:
        """Stronger probing: move one count off its relaxed value, and tune a shift to just that."""
        misses = 0
        for kind in sorted(part.open, key=lambda kind: -abs(part.relaxed[kind] % 1 - 0.5)):
            few = len(part.open) <= 2 * LEAST_CERTAIN
            if few or misses > PROBE_MISSES or not self.matters(part.size, part.bound):
                return
            if part.low[kind] < part.high[kind]:
                near, far = part.split(kind)
                if self.is_ruled_out(far):
                    part.low, part.high = near.low, near.high
                    self.probe(part, 500)
                else:
                    misses += 1

    def is_ruled_out(self, trial: Subproblem) -> bool:
        """Bound and probe under that one assumption, for as long as that gains much."""
        n_open = math.inf
        while len(trial.open) < 0.85 * n_open and self.matters(trial.size, trial.bound):
            n_open = len(trial.open)
            self.improve_shift(trial, self.cutoff(trial.size))
            self.probe(trial, 500 + 100 * n_open)
        return not self.matters(trial.size, trial.bound)

    def improve_shift(self, part: Subproblem, cutoff: float) -> None:
        """Tune the shift to the open kinds, each taken as 0/1 about its relaxed count."""
        if not 1 < len(part.open) <= SHIFT_KINDS:
            return
        reduced = Reduced(self.kinds, part)
        base = np.floor((part.relaxed - part.low)[reduced.open]).clip(0, reduced.room - 1)
        crowding, pull = reduced.matrix @ base, reduced.pull(part)
        priced_limits = np.maximum(part.prices[reduced.binding], 0) @ reduced.limits
        cutoff -= reduced.constant + base @ (crowding + reduced.linear + pull) - priced_limits
        linear, size = reduced.linear + 2 * crowding + pull, part.size - reduced.held - base.sum()

        def tick() -> None:
            self.job.seconds_left()
            self.job.patience.spend(newton_work(len(linear)))

        shift = self.job.run(
            lambda: best_shift(reduced.matrix, linear, size, part.shift[reduced.open], cutoff, tick)
        )
        # Below 0, a shift costs a kind with many rows more than the 0/1 model reckons.
        if (shift >= part.shift[reduced.open].clip(max=0))[reduced.room > 1].all():
            part.shift = part.shift.copy()
            part.shift[reduced.open] = shift
