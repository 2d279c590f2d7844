"""Sharpe and Markowitz: min 1ᵀΣ1 at each size that a bound cannot rule out.

Each size is a subproblem, and the most promising one is worked on next: probing with the shift
that it has, then with a better shift, then a split on the native route, or else the solver.
"""

import heapq
import math
from dataclasses import replace
from itertools import count
from typing import cast

import numpy as np

from divsel.model.objectives.measure import evaluate
from divsel.model.objectives.pairs import PairSum
from divsel.optimise.job import Job
from divsel.optimise.milp import find_a_set
from divsel.optimise.native import branch
from divsel.optimise.native.shift import best_shift, uniform_shift
from divsel.optimise.native.subproblem import Next, Reduced, Subproblem
from divsel.optimise.pair_milp import is_sparse, settle

FEW_KINDS, LAST_PASSES = 30, 2_000_000
"""With this few open kinds, the kernel may go on for that many passes: a few seconds."""
PROBE_MISSES = 30
"""Probes with their own shift that may fail before the solver gets the rest."""
LEAST_CERTAIN = 4
"""The members, and the outsiders, that the solver gets where probing could settle every row."""
SHIFT_KINDS = 2_000
"""With more open kinds than this, a better shift takes longer than users wait."""
SMALL_KINDS, FEW_SIZES = 60, 4
"""Up to these, tuning each size's own shift costs less than sharing one."""


def prove(job: Job) -> None:
    """Rule out every subproblem."""
    problem = job.problem
    sizes = np.arange(problem.min_size, problem.max_size + 1.0)
    least = sizes + problem.measure.constant  # as 1ᵀΣ1 ≥ |S|
    job.spare_bound = float(evaluate(problem.measure.score, sizes, least).max())
    try:
        job.search(0)
        if job.solver is None or find_a_set(job):
            _Proof(job).run()
    finally:
        job.prefer_best_ranked()


class _Proof:
    def __init__(self, job: Job) -> None:
        self.job, self.kinds = job, job.kinds
        self.measure = cast(PairSum, job.kinds.measure)
        # Sets within this of the best are not looked for. Large problems have many near ties.
        self.tolerance = 1e-10 if job.problem.n_rows <= 60 else 5e-7
        self.queue: list[tuple[float, int, Subproblem]] = []
        self.order, self.shaken, self.solver_was_asked = count(), False, False
        # Under "auto", a large sparse model goes to the solver.
        self.branching = job.solver is None or (
            job.route.branching
            and not (len(self.kinds) > SMALL_KINDS and is_sparse(self.kinds.arrays.matrix))
        )

    def run(self) -> None:
        job = self.job
        for part in self.open_sizes():
            self.push(part)
        try:
            self.share_shifts()
            while self.queue:
                part = self.queue[0][-1]  # stays queued, so that it counts if time runs out
                parts = self.advance(part) if self.matters(part.size, part.bound) else []
                heapq.heappop(self.queue)
                for successor in parts:
                    self.push(successor)
            if not (self.branching or self.solver_was_asked):
                part = self.least_certain()
                self.queue.append((0.0, 0, part))  # so that it counts if time runs out
                settle(job, part, lambda: self.cutoff(part.size))
                self.queue.clear()
            job.bound = self.target
        finally:
            ceilings = [self.ceiling(part) for *_, part in self.queue]
            job.spare_bound = min(job.spare_bound, max([self.target, *ceilings]))
            job.bound_by = "native" if self.branching else None
            for *_, part in self.queue:
                job.undecided |= (part.low < part.high)[self.kinds.of_row]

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

    def push(self, part: Subproblem) -> None:
        if self.matters(part.size, part.bound):
            heapq.heappush(self.queue, (-self.ceiling(part), next(self.order), part))

    def open_sizes(self) -> list[Subproblem]:
        """A subproblem for each size that the relaxation does not rule out."""
        job, kinds, matrix = self.job, self.kinds, self.kinds.arrays.matrix
        n, size = len(kinds), max(int(job.counts.sum()), job.problem.min_size)
        if n > SHIFT_KINDS and self.measure.similarity.semidefinite:
            shift = np.full(n, -1e-12 * n)
        else:
            shift = job.run(lambda: uniform_shift(matrix))
        prices = np.zeros(len(kinds.arrays.limits))
        whole = Subproblem(
            size, 0 * kinds.count, kinds.count, shift, 1.0 * job.counts, prices, size
        )
        reduced = Reduced(kinds, whole)
        form, first = reduced.kernel_input(whole)
        # Work outwards, so that each relaxation starts from its neighbour's.
        larger = range(size, job.problem.max_size + 1)
        smaller = range(size - 1, job.problem.min_size - 1, -1)

        def sweep() -> list[Subproblem]:
            parts = []
            for run in (larger, smaller):
                root = first.copy()
                for size in run:
                    self.job.seconds_left()
                    if not self.matters(size, size):
                        continue
                    cutoff = self.cutoff(size)
                    bound, _ = branch.explore(
                        form, root, float(size), cutoff, 0.0, 0, whole.low, False
                    )
                    if self.matters(size, bound):
                        parts.append(replace(whole, size=size, bound=max(min(bound, cutoff), size)))
                        reduced.absorb(root, parts[-1])
            return parts

        return self.job.run(sweep)

    def share_shifts(self) -> None:
        """Tune a shift at a few sizes, and give the others a blend, which is valid too."""
        if not (self.job.route.presolve and SMALL_KINDS < len(self.kinds) <= SHIFT_KINDS):
            return
        tuned, best_size = dict[float, np.ndarray](), self.job.counts.sum()
        while True:
            parts = [part for *_, part in sorted(self.queue)]
            untuned = [part for part in parts if part.size not in tuned]
            if len(untuned) <= FEW_SIZES:
                return
            lead = untuned[0] if tuned else min(untuned, key=lambda p: abs(p.size - best_size))
            self.improve_shift(lead, 2 * self.cutoff(lead.size) - lead.bound)  # with room to spare
            parts = [self.blended(part, lead, tuned) for part in parts]
            self.queue.clear()  # only now, so that every size counts if time runs out
            for part in parts:
                self.push(part)
            tuned[lead.size] = lead.shift
            # Go on while a round rules out several sizes, or one in twenty has no shift of its own.
            if len(parts) - len(self.queue) < 3 and len(tuned) > len(parts) // 20:
                return

    def blended(
        self, part: Subproblem, lead: Subproblem, tuned: dict[float, np.ndarray]
    ) -> Subproblem:
        """The subproblem with a shift between the lead's and the next tuned one, if that helps."""
        side = np.sign(part.size - lead.size)
        beyond = [size for size in tuned if np.sign(size - lead.size) == side]
        other = min(beyond, key=lambda size: side * size, default=math.inf)
        weight = abs((part.size - lead.size) / (other - lead.size))
        if weight >= 1:
            return part
        shift = (1 - weight) * lead.shift + weight * tuned.get(other, lead.shift)
        self.probe(trial := replace(part, shift=shift), 0)
        return trial if trial.bound > part.bound else part

    def advance(self, part: Subproblem) -> list[Subproblem]:
        """Take one step on a subproblem, and return what is left of it."""
        job, n_open = self.job, len(part.open)
        if not n_open:
            job.offer(part.low)
            return []
        if part.next is Next.PROBE and job.route.presolve:
            self.probe(part, 500 + 10 * n_open)
            return [replace(part, next=Next.SHIFT)]
        if part.next is Next.SPLIT and self.branching:
            return part.split(part.open[np.abs(part.relaxed[part.open] % 1 - 0.5).argmin()])
        if part.next is Next.SPLIT or part.bound >= self.cutoff(part.size):
            self.solver_was_asked = True
            settle(job, part, lambda: self.cutoff(part.size))
            return []
        if not self.shaken:  # the problem is not an easy one, so a better set will pay
            job.search_at_a_price()
            job.search(shakes=8 if self.branching or len(self.kinds) > SMALL_KINDS else 100)
            self.shaken = True
        self.improve_shift(part, self.cutoff(part.size))
        if not job.route.presolve:
            self.probe(part, 0)  # this only finds the point about which the MILP is written
            part.bound = min(part.bound, self.cutoff(part.size))
            return [replace(part, next=Next.SPLIT)]
        if self.branching:
            self.probe(part, 500 + 40 * n_open if n_open > FEW_KINDS else LAST_PASSES)
            left = len(part.open)
            again = left < 0.8 * n_open or left <= FEW_KINDS < n_open
        else:  # a row that stays open costs the solver far more than it costs to probe
            self.probe(part, 500 + 400 * n_open)
            if 0.9 * n_open < len(part.open) <= SMALL_KINDS:
                self.probe_with_shifts(part)
            again = 2 * LEAST_CERTAIN < len(part.open) < n_open
        return [replace(part, next=Next.SHIFT if again else Next.SPLIT)]

    def least_certain(self) -> Subproblem:
        """The best set, with its most crowded members and least crowded outsiders open again.

        Presolve has ruled out every other set. What it knows of these is dropped.
        """
        counts, most, size = self.job.counts, self.kinds.count, int(self.job.counts.sum())
        prices = np.zeros(len(self.kinds.arrays.limits))
        shift = np.full(len(most), -2.0 * LEAST_CERTAIN)  # valid on so few kinds, whatever Σ is
        part = Subproblem(size, 0 * most, most, shift, 1.0 * counts, prices, size, Next.SPLIT)
        whole = Reduced(self.kinds, part)
        order = np.argsort(2 * whole.matrix @ counts + whole.linear, kind="stable")
        part.low, part.high = counts.copy(), counts.copy()
        part.low[order[counts[order] > 0][-LEAST_CERTAIN:]] -= 1
        part.high[order[(counts < most)[order]][:LEAST_CERTAIN]] += 1
        return part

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
        shift = self.job.run(
            lambda: best_shift(
                reduced.matrix,
                linear,
                size,
                part.shift[reduced.open],
                cutoff,
                self.job.seconds_left,
            )
        )
        # Below 0, a shift costs a kind with many rows more than the 0/1 model reckons.
        if (shift >= part.shift[reduced.open].clip(max=0))[reduced.room > 1].all():
            part.shift = part.shift.copy()
            part.shift[reduced.open] = shift
