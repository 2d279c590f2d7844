"""One solve in progress: its clock, its best set, and its ways to find a better one."""

import math
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from divsel.model.check import set_faults
from divsel.model.linear import pyomo
from divsel.model.milp import cost_at, exclude, selection_model
from divsel.model.problem import Problem
from divsel.optimise.kinds import Kinds
from divsel.optimise.search import ProblemArrays, search
from divsel_solvers import Solver, SolverError, Status
from divsel_solvers.backend import in_background

T = TypeVar("T")

QUICK_KINDS = 300
"""Up to this many kinds, compiled code returns too soon to be worth a thread."""


class OutOfTime(Exception):
    """The time limit has passed. The job's best set and bound still hold."""


class Answer(NamedTuple):
    """What one solver call gave. Only `bound` proves anything."""

    point: np.ndarray | None  # the rounded x
    bound: float  # on the minimum; infinite if the model is infeasible
    finished: bool  # no limit stopped the solver, so it is worth asking again
    cost: float = math.nan  # at the solver's own point


class Job:
    """A route lowers `bound` and offers sets until the two meet. −inf means there is no set."""

    def __init__(self, problem: Problem, solver: Solver, presolve: bool, time_limit: float) -> None:
        self.problem, self.solver, self.presolve = problem, solver, presolve
        self.deadline = time.perf_counter() + time_limit
        self.members: np.ndarray | None = None
        self.value, self.bound = -math.inf, math.inf
        self.solver_calls = 0
        self.undecided = np.zeros(problem.n_rows, dtype=bool)  # rows that presolve left open

    @cached_property
    def kinds(self) -> Kinds:
        """The problem's rows, merged."""
        return Kinds(self.problem)

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    @property
    def counts(self) -> np.ndarray:
        """The best set by kind; zeros if there is none."""
        return self.kinds.counts(np.empty(0, np.int64) if self.members is None else self.members)

    def seconds_left(self) -> float:
        """The time that remains, which is above 0."""
        left = self.deadline - time.perf_counter()
        if left <= 0:
            raise OutOfTime
        return left

    def run(self, work: Callable[[], T], *, timed: bool = True, long: bool = False) -> T:
        """Run compiled code. Long work is left behind at the time limit, or on Ctrl-C."""
        if timed:
            self.seconds_left()
        if len(self.kinds) <= QUICK_KINDS and not long:
            return work()
        future = in_background(work)
        try:
            while not wait([future], timeout=0.05).done:
                if timed:
                    self.seconds_left()
        except KeyboardInterrupt:
            self.deadline = 0.0  # the work left behind ends when it next looks at the clock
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

    def search(self, shakes: int, breadth: int = 64) -> None:
        """Local search, shaken `shakes` times by banning random members for a while.

        `breadth` is how many members are tried for a swap. With 0, the search is greedy.
        """
        kinds, problem = self.kinds, self.problem
        breadth = min(breadth, 2 + 20_000_000 // len(kinds) ** 2)
        cases = np.tile(kinds.count, (2 * shakes + 1, 1))
        if shakes:
            share = self._random.uniform(0.1, 0.6, (shakes, 1))
            cases[1::2] = self._random.binomial(cases[1::2], 1 - share)
            cases = cases[cases.sum(axis=1) >= problem.min_size]
        self._search(
            kinds.landscape,
            cases,
            (problem.min_size, problem.max_size),
            self.counts,
            (breadth, kinds.patience + 3),
            timed=shakes > 0 or self.members is not None,  # a first set is worth the wait
        )

    def prefer_best_ranked(self) -> None:
        """Swap members for better-ranked rows, or for evenness, wherever nothing is lost."""
        if self.members is not None:
            kinds, size = self.kinds, len(self.members)
            effort = (min(size, 2 + 20_000_000 // len(kinds)), 0)
            cases = kinds.count[None].copy()
            self._search(
                kinds.ranked_landscape, cases, (size, size), self.counts, effort, timed=False
            )

    def _search(
        self,
        land: ProblemArrays,
        cases: np.ndarray,
        sizes: tuple[int, int],
        start: np.ndarray,
        effort: tuple[int, int],
        timed: bool,
    ) -> None:
        low, high = np.full(len(cases), sizes[0]), np.minimum(cases.sum(axis=1), sizes[1])
        values = self.run(lambda: search(land, cases, low, high, start, *effort), timed=timed)
        if values.max() > -math.inf:
            self.offer(cases[values.argmax()])

    def model(self, *row_sets: tuple[Any, Any]) -> Any:
        """The size limits and constraints as a MILP over all kinds, with any further rows."""
        problem, kinds = self.problem, self.kinds
        self.seconds_left()
        self.undecided[:] = True
        return selection_model(
            kinds.count, problem.min_size, problem.max_size, kinds.rows, *row_sets
        )

    def minimise(self, model: Any, cost: Any, start: np.ndarray | None = None) -> Answer:
        """One solver call."""
        pyo, x = pyomo(), list(model.x.values())
        model.del_component("objective")
        model.objective = pyo.Objective(expr=cost)
        warm = None if start is None else pyo.ComponentMap(zip(x, start.tolist()))
        time_limit = self.seconds_left()
        self.solver_calls += 1
        outcome = self.solver.solve(model, start=warm, time_limit=time_limit)
        if outcome.status == Status.INFEASIBLE:
            return Answer(None, math.inf, True)
        point, reached = None, math.nan
        bound = -math.inf if math.isnan(outcome.bound) else outcome.bound
        if outcome.point is not None:
            point = np.rint([outcome.point.get(v, 0.0) or 0.0 for v in x]).astype(np.int64)
            point = point.clip(0, [v.ub for v in x])
            reached, rounding = cost_at(cost, outcome.point)
            if bound > reached + rounding:
                raise SolverError(
                    f"the solver's lower bound, {bound:.9g}, is above the cost of its own point, "
                    f"{reached:.9g}: check its options, or use another solver"
                )
        if point is None and outcome.status == Status.OPTIMAL:
            raise SolverError("the solver says 'optimal', but gives no point")
        return Answer(point, bound, outcome.status == Status.OPTIMAL, reached)

    def best_valid(self, model: Any, cost: Any, *, warm: bool = True) -> Answer:
        """`minimise` over `model()`, and offer the set.

        A solver's tolerance can let through a set that just breaks a row. It is cut off.
        """
        start = self.counts if warm and self.members is not None else None
        while True:
            point, bound, finished, _ = answer = self.minimise(model, cost, start)
            if point is None and bound == math.inf and start is not None:
                raise SolverError("the solver calls a model infeasible that has a known solution")
            if point is None or self.offer(point):
                return answer
            if not finished:
                return Answer(None, bound, False)
            if not self.problem.min_size <= point.sum() <= self.problem.max_size:
                raise SolverError("the solver's answer breaks the limits on its size")
            exclude(model, point)

    def has_a_set(self, model: Any) -> bool:
        """Offer any valid set of the model, or prove that it has none."""
        answer = self.best_valid(model, 0 * model.size, warm=False)
        if answer.point is None and answer.bound < math.inf:
            raise OutOfTime
        return answer.point is not None

    def find_a_set(self, shakes: int) -> bool:
        """Get a good set from search, or else any from the solver; False if none exists."""
        self.search(0)
        with suppress(OutOfTime):
            if shakes:
                self.search(shakes)
        if self.members is None:
            model = self.model()
            if not self.has_a_set(model):
                self.bound = -math.inf
                return False
            self.search(shakes)
        return True
