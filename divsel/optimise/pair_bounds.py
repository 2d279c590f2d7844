"""Bounds on one subproblem of the sum over pairs: probing, and tuning its shift."""

import math
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from divsel.model.objectives.measure import evaluate
from divsel.model.objectives.pairs import PairSum
from divsel.optimise.job import Job
from divsel.optimise.native import branch
from divsel.optimise.native.shift import best_shift, uniform_shift
from divsel.optimise.native.subproblem import Reduced, Subproblem
from divsel.optimise.pair_milp import is_sparse

FEW_KINDS = 36
"""With this few open kinds, the kernel branches: a shift for each node costs more than it saves."""
NATIVE_MISSES, PRESOLVE_MISSES = 8, 32
"""Probing ends after this many failures in a row. It goes on longer before a solver is called,
because an open row costs a solver more.
"""
PROBE_MISSES = 30
"""Probes with their own shift that may fail before the solver gets the rest."""
LEAST_CERTAIN = 4
"""If probing settles every row, a named solver still gets this many members and outsiders."""
SHIFT_KINDS = 4_000
"""With more open kinds than this, a better shift takes longer than users wait."""
EIGENVALUE_KINDS = 500
"""With more, the smallest eigenvalue is slow to find, and 0 serves where that is valid."""
SMALL_KINDS = 60
"""Up to this many, each probe can afford a shift of its own."""
STEP_WORK, PASS_WORK = 2e-4, 1.2e-9
"""The work of one call of the kernel, and of one kind in one of its passes."""


def shift_work(n_kinds: int) -> float:
    """The work of tuning a shift: the sweeps, and the Cholesky factor."""
    return STEP_WORK + 1.5e-8 * n_kinds**2 + 1.5e-11 * n_kinds**3


def tolerance_for(n_rows: int) -> float:
    """Sets within this of the best are not looked for. Large problems have many near ties."""
    return 1e-10 if n_rows <= SMALL_KINDS else 5e-7


class PairBounds:
    """What a subproblem must beat, and the ways to show that it cannot."""

    def __init__(self, job: Job) -> None:
        self.job, self.kinds = job, job.kinds
        self.measure = cast(PairSum, job.kinds.measure)
        self.tolerance = tolerance_for(job.problem.n_rows)
        # Under "auto", a large sparse model goes to the solver.
        self.branching = job.solver is None or (
            job.policy.branching
            and not (len(self.kinds) > SMALL_KINDS and is_sparse(self.kinds.arrays.matrix))
        )

    @property
    def target(self) -> float:
        """The φ that a set must pass to matter."""
        value = self.job.value
        if self.job.members is None:
            return value
        return value + max(self.tolerance * abs(value), 0.999 * self.measure.step)

    @property
    def proven(self) -> float:
        """The bound on φ, once no set can pass the `target`."""
        value = self.job.value
        return value if self.measure.step > self.tolerance * abs(value) else self.target

    def cutoff(self, size: Any) -> Any:
        """The 1ᵀΣ1 that a set must be below to matter, for a size or an array of sizes."""
        wanted = math.inf if self.job.members is None else self.measure.sum_at(size, self.target)
        return np.minimum(wanted, self.measure.largest_sum(size) + 1.0)

    def ceiling(self, part: Subproblem) -> float:
        """The best φ that the subproblem could hold."""
        return float(evaluate(self.measure.formula, float(part.size), part.bound))

    def matters(self, size: int, bound: float) -> bool:
        """Whether sets with that bound are still in question. Without presolve, all are."""
        return bool(bound < self.cutoff(size)) or not self.job.policy.presolve

    @cached_property
    def safe_shift(self) -> float:
        """A uniform shift that is valid on all the kinds."""
        if len(self.kinds) > EIGENVALUE_KINDS and self.measure.similarity.semidefinite:
            return -1e-12 * len(self.kinds)
        return self.job.run(lambda: uniform_shift(self.kinds.arrays.matrix), uses_blas=True)

    def probe(self, part: Subproblem, passes: int, *, tune: bool = False) -> None:
        """Fix the counts that cannot change in a better set, after tuning the shift if asked.

        With few kinds open, "native" also branches here, inside the kernel.
        """
        job, cutoff = self.job, self.cutoff(part.size)
        reduced = Reduced(self.kinds, part, rounded=job.policy.presolve)
        if tune:
            self._tune_shift(part, reduced)
        form, root = reduced.kernel_input(part)
        best, counts = np.zeros(len(reduced.open), np.int64), part.low.copy()
        size, margin = float(part.size - reduced.held), 1e-12 * part.size
        misses = NATIVE_MISSES if self.branching else PRESOLVE_MISSES
        branches, cutoff = self.branching and len(best) <= FEW_KINDS, cutoff - reduced.constant
        bound, found, passes_left = job.run(
            lambda: branch.explore(
                form, root, size, cutoff, margin, passes, best, misses, branches
            ),
            n_kinds=len(best),
        )
        job.patience.spend(STEP_WORK + PASS_WORK * (passes - passes_left) * (len(best) + 100))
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
            self.probe(trial, 500 + 100 * n_open, tune=True)
        return not self.matters(trial.size, trial.bound)

    def _tune_shift(self, part: Subproblem, reduced: Reduced) -> None:
        n_open, safe = len(reduced.open), self.safe_shift
        if not 1 < n_open <= SHIFT_KINDS:
            return
        linear, size = reduced.linear + reduced.pull(part), float(part.size - reduced.held)
        tune = partial(
            best_shift, reduced.matrix, linear, reduced.room, size, reduced.point(part), safe
        )
        part.shift = part.shift.copy()
        part.shift[reduced.open] = self.job.run(tune, n_kinds=n_open, uses_blas=True)
        self.job.patience.spend(shift_work(n_open))
