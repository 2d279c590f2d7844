"""Which sizes of the sum over pairs are still in question: one shift bounds many at once."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from divsel.optimise.native import branch
from divsel.optimise.native.subproblem import Reduced, Subproblem
from divsel.optimise.pair_bounds import PairBounds


class OpenSizes:
    """A subproblem, with every kind open, for each size that no relaxation has ruled out."""

    def __init__(self, bounds: PairBounds) -> None:
        self.bounds, self.job = bounds, bounds.job
        kinds, problem, counts = bounds.kinds, self.job.problem, self.job.counts
        self.parts: dict[int, Subproblem] = {}
        self.tuned: dict[int, np.ndarray] = {}  # the sizes that have a shift of their own
        self.first = size = max(int(counts.sum()), problem.min_size)
        shift, prices = np.full(len(kinds), bounds.safe_shift), np.zeros(len(kinds.arrays.limits))
        whole = Subproblem(size, 0 * kinds.count, kinds.count, shift, 1.0 * counts, prices, size)
        self._reduced = Reduced(kinds, whole)  # it serves every size, so it is not rounded
        for sizes in (range(size, problem.max_size + 1), range(size - 1, problem.min_size - 1, -1)):
            self._bound_each(whole, sizes, lambda _: shift)

    def most_promising(self) -> Subproblem:
        """Of the sizes with no shift of their own; at first, the one nearest to the best set's."""
        untuned = [part for size, part in self.parts.items() if size not in self.tuned]
        if not self.tuned:
            return min(untuned, key=lambda part: abs(part.size - self.first))
        return max(untuned, key=self.bounds.ceiling)

    def tune_at(self, lead: Subproblem) -> None:
        """Give one size, the lead, its own shift, and try that on the sizes around it."""
        # With no passes nothing is fixed, so the other sizes can start from a copy of the lead.
        self.bounds.probe(lead, 0, tune=True)
        if not self.bounds.matters(lead.size, lead.bound):
            del self.parts[lead.size]
        self._blend(lead, min((size for size in self.tuned if size > lead.size), default=math.inf))
        self._blend(lead, max((size for size in self.tuned if size < lead.size), default=-math.inf))
        self.tuned[lead.size] = lead.shift

    def _blend(self, lead: Subproblem, end: float) -> None:
        """Up to the next tuned size, blend the two shifts. A blend of valid shifts is valid."""

        def progress(size: int) -> float:
            return (size - lead.size) / (end - lead.size)

        low, high = sorted((lead.size, end))
        between = sorted((size for size in self.parts if low < size < high), reverse=end == low)
        change = self.tuned[int(end)] - lead.shift if math.isfinite(end) else 0.0
        self._bound_each(lead, between, lambda size: lead.shift + progress(size) * change)

    def _bound_each(
        self, start: Subproblem, sizes: Sequence[int], shift_at: Callable[[int], np.ndarray]
    ) -> None:
        """Bound each size from its neighbour's minimiser. Drop it, or keep its best bound."""
        if not sizes:
            return
        bounds, reduced = self.bounds, self._reduced
        form, root = reduced.kernel_input(start)
        cutoffs = bounds.cutoff(np.array(sizes)).tolist()

        def sweep() -> dict[int, Subproblem]:
            parts = self.parts.copy()  # this may be left running at the time limit
            for size, cutoff in zip(sizes, cutoffs):
                self.job.seconds_left()
                known = parts[size].bound if size in parts else size  # as 1ᵀΣ1 ≥ |S|
                if known >= cutoff and self.job.policy.presolve:
                    parts.pop(size, None)
                    continue
                shift = shift_at(size)
                branch.reshift(form, root, shift)
                bound = branch.relax(form, root, float(size), cutoff - reduced.constant)
                bound += reduced.constant
                if bound >= cutoff and self.job.policy.presolve:
                    parts.pop(size, None)
                elif bound > known or size not in parts:
                    bound = max(min(bound, cutoff), known)
                    parts[size] = replace(start, size=size, shift=shift, bound=bound)
                    reduced.absorb(root, parts[size])
            return parts

        self.parts = self.job.run(sweep)
