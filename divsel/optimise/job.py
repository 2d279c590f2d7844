"""One solve in progress: its clock, its best set, and the local search for a better one."""

import math
from collections.abc import Callable
from concurrent.futures import wait
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from divsel.model.check import set_faults
from divsel.model.problem import Problem
from divsel.optimise.kinds import Kinds
from divsel.optimise.patience import Patience
from divsel.optimise.search import FAR, PAIR_SUM, search
from divsel.support.jit import clock
from divsel_solvers import Solver
from divsel_solvers.backend import in_background

QUICK_KINDS = 300
"""Up to this many kinds, compiled code returns too soon to be worth a thread."""
PRICES = 14
"""How many multipliers `Job.search_lagrangian` tries."""
SWAP_WORK = 20_000_000
"""About how many array entries one round of swaps may read."""


class OutOfTime(Exception):
    """A limit on time or work was reached. The job's best set and bound still hold."""


class Policy(NamedTuple):
    """Who may prove what, as ``solver=`` decides. The default is that of "native"."""

    solver: Solver | None = None
    presolve: bool = True
    closed_forms: bool = True  # whether divsel's own bounds may be the proof
    branching: bool = True  # whether divsel's own branch and bound may be
    may_stall: bool = True  # whether a proof may be given up before the time limit


class Job:
    """The state of a solve. A proof lowers `bound` and offers sets, until `value` meets it.

    A bound of −inf means that no valid set exists.
    """

    def __init__(self, problem: Problem, policy: Policy, time_limit: float) -> None:
        self.problem, self.policy, self.solver = problem, policy, policy.solver
        self.deadline = clock() + time_limit
        self.patience = Patience(time_limit if policy.may_stall else math.inf)
        self.members: np.ndarray | None = None
        self.value, self.bound = -math.inf, math.inf
        self.bound_by: str | None = None  # who proved the bound, if the solver did not
        self.fallback_bound = math.inf  # divsel's own, reported if the proof is cut short
        self.solver_calls = 0
        self.undecided = np.zeros(problem.n_rows, dtype=bool)  # rows that presolve left open

    @cached_property
    def kinds(self) -> Kinds:
        """The problem's rows, merged."""
        return Kinds(self.problem)

    @cached_property
    def random(self) -> np.random.Generator:
        """Seeded, so that a solve is repeatable."""
        return np.random.default_rng(0)

    @property
    def counts(self) -> np.ndarray:
        """The best set by kind; zeros if there is none."""
        return self.kinds.counts(np.empty(0, np.int64) if self.members is None else self.members)

    def seconds_left(self) -> float:
        """The time that remains, which is above 0."""
        left = self.deadline - clock()
        if left <= 0:
            raise OutOfTime
        return left

    def build_timer(self) -> Callable[[], None]:
        """A check to call while a model is built, which raises once half the time is used.

        The other half is needed, because handing the model to a solver takes as long again.
        """
        began = clock()

        def check_time() -> None:
            if clock() - began > self.seconds_left():
                raise OutOfTime

        return check_time

    def run[T](
        self,
        work: Callable[[], T],
        *,
        timed: bool = True,
        n_kinds: int | None = None,
        uses_blas: bool = False,
    ) -> T:
        """Run compiled code. Long work is left behind at the time limit, or on Ctrl-C."""
        if timed:
            self.seconds_left()
        if (n_kinds or len(self.kinds)) <= QUICK_KINDS:
            return work()
        future = in_background(work, uses_blas=uses_blas)
        try:
            while not wait([future], timeout=0.05).done:
                if timed:
                    self.seconds_left()
        except KeyboardInterrupt:
            self.deadline = -math.inf  # the work left behind ends when it next looks at the clock
            raise
        return future.result()

    def offer(self, counts: np.ndarray) -> bool:
        """Keep a set if it is no worse than the best. Returns whether it is valid."""
        return self.offer_rows(self.kinds.members(counts))

    def offer_rows(self, members: np.ndarray) -> bool:
        """`offer`, for a set given by its rows."""
        problem = self.problem
        if set_faults(members, problem.min_size, problem.max_size, problem.rows):
            return False
        value = problem.measure.value(members)
        tie = abs(value - self.value) <= 1e-12 * abs(value)
        if self.members is None or (
            len(members) >= len(self.members) if tie else value > self.value
        ):
            self.members, self.value = members, value
        return True

    def search(self, perturbations: int, breadth: int = 64, *, same_size: bool = False) -> None:
        """Iterated local search. Each perturbation bans some random rows, and then frees them.

        `breadth` is how many members are tried for a swap. With 0, the search is greedy.
        With `same_size` it keeps to the best set's size, which is several times faster.
        """
        kinds, low, high = self.kinds, self.problem.min_size, self.problem.max_size
        if same_size and self.members is not None:
            low = high = len(self.members)
        cases = np.tile(kinds.count, (2 * perturbations + 1, 1))
        if perturbations:
            share = self.random.uniform(0.1, 0.6, (perturbations, 1))
            cases[1::2] = self.random.binomial(cases[1::2], 1 - share)
            cases[:, kinds.forced] = 1
            cases = cases[cases.sum(axis=1) >= low]
        sizes = np.full(len(cases), low), np.minimum(cases.sum(axis=1), high)
        effort = min(breadth, 2 + SWAP_WORK // len(kinds) ** 2), kinds.size_tries + 3
        work = partial(search, kinds.arrays, cases, *sizes, self.counts, *effort)
        # The first search ignores the time limit, so that there is a set to return.
        values = self.run(work, timed=perturbations > 0 or self.members is not None)
        if values.max() > -math.inf:
            self.offer(cases[values.argmax()])

    def search_lagrangian(self) -> None:
        """Search a sum over pairs with its widest constraint moved into the objective, at a price.

        Plain search uses up that constraint's slack on the first swaps that it meets, however
        little they gain. Here the price is bisected until the constraint is just met, and each set
        is then improved under the true constraints.
        """
        kinds, arrays = self.kinds, self.kinds.arrays
        if self.members is None or not len(arrays.limits) or arrays.tracked != PAIR_SUM:
            return
        row = int(np.diff(kinds.rows[0].indptr).argmax())
        use, linear = kinds.rows[0][[row]].toarray()[0], arrays.linear if len(arrays.linear) else 0
        limits = np.where(np.arange(len(arrays.limits)) == row, FAR, arrays.limits)
        size, counts = len(self.members), self.counts
        breadth = min(64, 2 + SWAP_WORK // len(kinds) ** 2)
        price, too_low, enough = 0.0, 0.0, math.inf
        for _ in range(PRICES):
            priced = arrays._replace(linear=linear + price * use, limits=limits)
            counts = self.run(partial(kinds.search_at, size, counts, breadth, priced))
            self.search_from(counts, size, breadth)
            if use @ counts > arrays.limits[row]:
                too_low = price
            elif (enough := price) == 0:
                return
            price = max(4 * price, 1.0) if enough == math.inf else (too_low + enough) / 2

    def good_set_of(self, size: int) -> np.ndarray:
        """A warm start for a solver, by kind: the best set, or what search finds at that size."""
        counts = self.counts
        found = None if counts.sum() == size else self.search_from(counts, size)
        return counts if found is None else found

    def search_from(self, start: np.ndarray, size: int, breadth: int = 64) -> np.ndarray | None:
        """Offer what local search finds at that size, and return it if it is valid."""
        found = self.run(partial(self.kinds.search_at, size, start, breadth))
        return found if self.offer(found) else None

    def prefer_best_ranked(self) -> None:
        """Swap members for better-ranked rows, or for evenness, wherever nothing is lost."""
        if self.members is not None:
            kinds, size = self.kinds, len(self.members)
            # This runs past the time limit, so its work is bounded. A swap reads every constraint.
            breadth = min(size, 2 + SWAP_WORK // (len(kinds) + len(kinds.arrays.row) // 4))
            work = partial(kinds.search_at, size, self.counts, breadth, kinds.ranked_arrays)
            self.offer(self.run(work, timed=False))
