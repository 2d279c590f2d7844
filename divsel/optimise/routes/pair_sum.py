"""Sharpe and Markowitz: minimise 1ᵀΣ1 at each size that a bound cannot rule out.

Each size is a subproblem, and the one with the best bound is worked on next. It is probed with the
shift that it has, and then with a better one. What remains is split, or goes to the solver.
"""

import heapq
import math
from dataclasses import replace
from itertools import count
from typing import cast

import numpy as np

from divsel.model.check import relative_gap
from divsel.model.objectives.measure import evaluate
from divsel.model.objectives.pairs import PairSum
from divsel.optimise.job import QUICK_KINDS, Job, OutOfTime
from divsel.optimise.milp import find_a_set
from divsel.optimise.native.subproblem import Next, Reduced, Subproblem
from divsel.optimise.pair_bounds import (
    FEW_KINDS,
    LEAST_CERTAIN,
    SHIFT_KINDS,
    SMALL_KINDS,
    PairBounds,
    shift_work,
)
from divsel.optimise.pair_milp import settle
from divsel.optimise.pair_sizes import OpenSizes
from divsel.optimise.tabu import search_tabu

FEW_SIZES = 4
"""Up to this many sizes, tuning a shift for each costs less than sharing one."""
HOPELESS_GAP = 0.0025
"""With hundreds of kinds open, no tree of a usual size closes such a gap."""
SHARED_SHIFTS, TREE_SHIFTS = 10, 500
"""About how many shifts it takes to bound all the sizes, and to search even a small tree."""
LAST_PASSES = 200_000
"""How long the kernel may branch on a few kinds: hundredths of a second."""
EASY_KINDS = 100
"""With this few open kinds, a proof is likely to end sooner than a harder search would."""
FIRST_TABU, MOST_TABU = 0.05, 2.0
"""Once a proof has taken the first amount of work, tabu search gets as much, up to the second."""


def prove(job: Job) -> None:
    """Rule out every subproblem."""
    problem, measure = job.problem, cast(PairSum, job.problem.measure)
    sizes = np.arange(problem.min_size, problem.max_size + 1.0)
    least = sizes + measure.constant  # as 1ᵀΣ1 ≥ |S|
    job.fallback_bound = float(evaluate(measure.formula, sizes, least).max())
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
        self.order, self.has_intensified, self.solver_was_asked = count(), False, False
        self.searched_sizes: set[int] = set()
        self.tabu_work = 0.0

    def run(self) -> None:
        job = self.job
        sizes = OpenSizes(self)
        self.requeue(sizes)
        try:
            self.share_shifts(sizes)
            while self.queue:
                part = self.queue[0][-1]  # stays queued, so that it counts if time runs out
                self.stop_if_stalled()
                parts = self.advance(part) if self.matters(part.size, part.bound) else []
                heapq.heappop(self.queue)
                for successor in parts:
                    self.push(successor)
            if not (self.branching or self.solver_was_asked):
                part = self.least_certain()
                self.queue.append((0.0, 0, part))  # so that it counts if time runs out
                settle(job, part, lambda: self.cutoff(part.size))
                self.queue.clear()
            job.bound = self.proven
        finally:
            ceilings = [self.ceiling(part) for *_, part in self.queue]
            job.fallback_bound = min(job.fallback_bound, max([self.proven, *ceilings]))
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

    def intensify(self) -> None:
        """Search harder, once: the problem is not an easy one, so a better set will pay."""
        if not self.has_intensified:
            self.has_intensified = True
            self.job.search_lagrangian()
            perturbations = 8 if self.branching or len(self.kinds) > SMALL_KINDS else 100
            # With no constraints, the native route's own tree soon finds a better size.
            self.job.search(
                perturbations, same_size=self.branching and not len(self.job.problem.rows)
            )

    def search_once(self, part: Subproblem) -> None:
        """Before the first split at each size, search from the relaxation's minimiser."""
        if part.size not in self.searched_sizes:
            self.searched_sizes.add(part.size)
            self.job.search_from(np.rint(part.relaxed).astype(np.int64), part.size)

    def stop_if_hopeless(self, part: Subproblem, shifts: int) -> None:
        """Give up the proof if tuning that many shifts would take long, and the gap is wide."""
        job = self.job
        is_long = shifts * shift_work(len(part.open)) > job.patience.stretch / 2
        if is_long and self.branching and self.gap(part) > HOPELESS_GAP:
            self.intensify()
            self.search_harder(MOST_TABU)
            if self.gap(part) > HOPELESS_GAP:
                raise OutOfTime

    def stop_if_stalled(self) -> None:
        """Give up if the widest gap has not narrowed over a stretch of work."""
        patience, gap = self.job.patience, self.gap(self.queue[0][-1])
        if patience.has_stalled(gap, len(self.queue)):
            raise OutOfTime
        if patience.is_usual and len(self.kinds) > QUICK_KINDS and patience.is_spent():
            raise OutOfTime
        if patience.total >= FIRST_TABU + 2 * self.tabu_work and not gap <= HOPELESS_GAP:
            self.search_harder(min(patience.total, MOST_TABU))

    def search_harder(self, work: float) -> None:
        """Bring the work that tabu search has had up to that."""
        if work > self.tabu_work:
            self.intensify()
            search_tabu(self.job, work - self.tabu_work)
            self.tabu_work = work

    def requeue(self, sizes: OpenSizes) -> None:
        """Queue just the sizes that are still in question."""
        self.queue.clear()
        for part in sizes.parts.values():
            self.push(part)

    def push(self, part: Subproblem) -> None:
        """Queue a subproblem by its bound, unless that rules it out."""
        if self.matters(part.size, part.bound):
            heapq.heappush(self.queue, (-self.ceiling(part), next(self.order), part))

    def share_shifts(self, sizes: OpenSizes) -> None:
        """Tune a shift at a few sizes, so as to rule out many."""
        if not self.job.policy.presolve or len(self.kinds) > SHIFT_KINDS:
            return
        while self.queue and len(sizes.parts.keys() - sizes.tuned.keys()) > FEW_SIZES:
            before = len(sizes.parts)
            self.stop_if_stalled()
            sizes.tune_at(lead := sizes.most_promising())
            self.requeue(sizes)
            self.stop_if_hopeless(lead, SHARED_SHIFTS)
            # Stop once a round rules out few sizes, and one size in twenty has its own shift.
            if before - len(sizes.parts) < 3 and len(sizes.tuned) > max(1, before // 20):
                return

    def advance(self, part: Subproblem) -> list[Subproblem]:
        """Take one step on a subproblem, and return what is left of it."""
        job, n_open = self.job, len(part.open)
        if not n_open:
            job.offer(part.low)
            return []
        if part.next is Next.PROBE and job.policy.presolve:
            self.probe(part, 500 + 3 * n_open)
            return [replace(part, next=Next.SHIFT)]
        if part.next is Next.SPLIT and self.branching:
            self.intensify()
            self.search_once(part)
            self.stop_if_hopeless(part, TREE_SHIFTS)
            return part.split(part.kind_to_split())
        if part.next is Next.SPLIT or part.bound >= self.cutoff(part.size):
            self.solver_was_asked = True
            if n_open > EASY_KINDS:
                self.search_harder(MOST_TABU / 4)
            settle(job, part, lambda: self.cutoff(part.size))
            return []
        if n_open > EASY_KINDS or not self.branching:
            self.intensify()
        if not job.policy.presolve:
            self.probe(part, 0, tune=True)  # only for the point about which the MILP is written
            part.bound = min(part.bound, self.cutoff(part.size))
            return [replace(part, next=Next.SPLIT)]
        if self.branching:
            self.probe(part, 500 + 40 * n_open if n_open > FEW_KINDS else LAST_PASSES, tune=True)
            left = len(part.open)
            again = left < 0.7 * n_open or left <= FEW_KINDS < n_open
        else:  # a row that stays open costs the solver far more than it costs to probe
            self.probe(part, 500 + 400 * n_open, tune=True)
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
