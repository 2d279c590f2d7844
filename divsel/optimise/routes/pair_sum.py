"""Sharpe and Markowitz: min 1ᵀΣ1 at each size that a bound cannot rule out.

Each size is a subproblem, and the most promising one is worked on next: probing with the shift
that it has, then with a better shift, then a split on the native route, or else the solver.
"""

import heapq
import math
from dataclasses import replace
from itertools import count

import numpy as np

from divsel.model.check import relative_gap
from divsel.model.objectives.measure import evaluate
from divsel.optimise.job import Job, OutOfTime
from divsel.optimise.milp import find_a_set
from divsel.optimise.native import branch
from divsel.optimise.native.shift import uniform_shift
from divsel.optimise.native.subproblem import Next, Reduced, Subproblem
from divsel.optimise.pair_bounds import (
    FEW_KINDS,
    LAST_PASSES,
    LEAST_CERTAIN,
    SHIFT_KINDS,
    SMALL_KINDS,
    PairBounds,
    newton_work,
)
from divsel.optimise.pair_milp import settle

FEW_SIZES = 4
"""Up to this many, tuning each size's own shift costs less than sharing one."""
NEWTON_STEPS, HOPELESS_GAP = 25, 0.0025
"""About what a shift takes; and a gap that, on thousands of rows, only many shifts would close."""
LAST_SHAKES = 100
"""Before a proof is given up, the search is shaken so many more times."""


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


class _Proof(PairBounds):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.queue: list[tuple[float, int, Subproblem]] = []
        self.order, self.shaken, self.solver_was_asked = count(), False, False

    def run(self) -> None:
        job = self.job
        for part in self.open_sizes():
            self.push(part)
        try:
            self.share_shifts()
            while self.queue:
                part = self.queue[0][-1]  # stays queued, so that it counts if time runs out
                if self.job.patience.has_stalled(self.gap(part), len(self.queue)):
                    raise OutOfTime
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

    def gap(self, part: Subproblem) -> float:
        """How far the subproblem's bound is above the best set. With no set it is NaN."""
        return (
            math.nan
            if self.job.members is None
            else relative_gap(self.job.value, self.ceiling(part))
        )

    def shake(self) -> None:
        """Search harder, once: the problem is not an easy one, so a better set will pay."""
        if not self.shaken:
            self.shaken = True
            self.job.search_at_a_price()
            self.job.search(shakes=8 if self.branching or len(self.kinds) > SMALL_KINDS else 100)

    def stop_if_hopeless(self, part: Subproblem) -> None:
        """Do not start on a shift that is long work, if the gap is too wide for it to close."""
        job = self.job
        is_long = NEWTON_STEPS * newton_work(len(part.open)) > job.patience.stretch / 2
        if is_long and self.branching and self.gap(part) > HOPELESS_GAP:
            self.shake()
            job.search(shakes=LAST_SHAKES)
            if self.gap(part) > HOPELESS_GAP:
                raise OutOfTime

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
            self.stop_if_hopeless(parts[0])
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
        self.shake()
        self.stop_if_hopeless(part)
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
