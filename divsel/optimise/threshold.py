"""One question of MaxMin: is there a valid set whose members are all farther apart than this?"""

import math
from contextlib import suppress
from functools import cached_property, partial
from typing import cast

import numpy as np
from scipy import sparse

from divsel.model.constraints.apart import clique_rows
from divsel.model.objectives.maxmin import SmallestDistance
from divsel.model.objectives.measure import Formula
from divsel.model.objectives.pairs import MeanVariance
from divsel.model.problem import Problem
from divsel.optimise.job import Job, OutOfTime, Policy
from divsel.optimise.milp import base_model, has_a_set
from divsel.optimise.native import independent
from divsel.optimise.native.independent import packed, unpacked
from divsel.optimise.tabu import search_tabu
from divsel.similarity.base import Stored
from divsel_solvers import Highs

MANY_MEMBERS = 25
"""For larger sets than this, a solver's linear relaxation often beats our own tree."""
SEARCH_RUN = 600
MOST_SEARCHED = 4_000
"""Tabu search needs a matrix of the rows that are left, so there must be no more than this."""
NODE_WORK, CALL_WORK = 0.6e-9, 0.1
"""The work of one node of our own tree, for each pair of rows; and the most for one call of it."""
LEAST_OVERLAP = 0.02
SOLVER_NODES = 100
"""What HiGHS may use for each unit of work, under "auto"."""


class Threshold:
    """Call two rows close if they are within `reach`. A set that is wanted has no close pair.

    Attributes
    ----------
    largest : float
        The largest distance within reach. If there is no such set, this bounds φ.
    rows : numpy.ndarray
        Those that are left after presolve.
    """

    def __init__(self, job: Job, reach: float, classes: np.ndarray) -> None:
        """`classes` is equal for the rows that no constraint tells apart."""
        self.job, self.reach, problem = job, reach, job.problem
        measure, n = cast(SmallestDistance, problem.measure), problem.n_rows
        bits, to_owned = np.empty((n, -(-n // 64)), np.uint64), measure.distances_to_owned
        largest = job.run(partial(independent.close_within, *measure.distance_terms, reach, bits))
        self.largest = max(largest, to_owned[to_owned <= reach].max(initial=0))
        self.forced = problem.rows.forced()
        self.is_unconstrained = not problem.rows.matrix[:, ~self.forced].nnz

        beside_forced = unpacked(bits[self.forced], n).sum(axis=0) > self.forced
        self.barred = (to_owned <= reach) | beside_forced
        alive = packed(~self.barred)
        if job.policy.presolve:
            job.run(partial(independent.drop_dominated, bits, alive, classes))
            if self.is_unconstrained:
                job.run(partial(independent.drop_unconfined, bits, alive))
            job.patience.spend(16 * NODE_WORK * n * n)
        self.rows = np.flatnonzero(unpacked(alive, n))
        self.close = unpacked(bits[self.rows], n)[:, self.rows]
        self.tree: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray] | None = None
        self.has_relaxed_set = False  # our own tree found a set, but it breaks a constraint
        self.proved_by: str | None = None

    def decide(self, work: float) -> bool | None:
        """Offer such a set, or prove that there is none; or give up after about that much work.

        A proof sets `proved_by`, which is None for the solver's.
        """
        job, self.proved_by = self.job, "native"
        if job.policy.branching and (answer := self._branch(work / 10)) is not None:
            return answer
        if self._search(work / 2):
            return True
        if not job.policy.branching or self.has_relaxed_set:
            return self._ask_the_solver(None)
        if (answer := self._branch(work)) is not None:
            return answer
        is_promising = not self.is_unconstrained or job.problem.min_size > MANY_MEMBERS
        if job.solver is not None and is_promising and work * SOLVER_NODES >= 10:
            return self._ask_the_solver(int(work * SOLVER_NODES))
        return None

    def _offer(self, marks: np.ndarray) -> bool:
        """The forced rows, and enough of the other marked ones."""
        rows = self.rows[marks]
        size = (
            max(self.job.problem.min_size, int(self.forced.sum()))
            if self.is_unconstrained
            else None
        )
        kept = rows[np.argsort(~self.forced[rows], kind="stable")][:size]
        return self.job.offer_rows(np.sort(kept)) and self.job.value > self.reach

    def _branch(self, work: float) -> bool | None:
        """Our own tree ignores the constraints. Under them its sets are seldom valid."""
        job, n = self.job, len(self.rows)
        if (self.barred & self.forced).any() or n < job.problem.min_size:
            return False
        if self.tree is None:
            order = _fewest_close_first(self.close)
            self.rows, self.close = self.rows[order], self.close[np.ix_(order, order)]
            alives, takens = np.zeros((2, n + 2, -(-n // 64)), np.uint64)
            alives[0] = packed(np.ones(n, dtype=bool))
            self.tree = packed(self.close), alives, takens, np.ones(1, np.int64)
        close, alives, takens, depth = self.tree
        each = NODE_WORK * (n * n + 100 * n + 5_000)
        nodes, need = (
            math.ceil(min(work, CALL_WORK) / each),
            max(job.problem.min_size, int(self.forced.sum())),
        )
        for _ in range(0 if self.has_relaxed_set else math.ceil(work / (nodes * each))):
            ending = job.run(partial(independent.branch, close, alives, takens, depth, need, nodes))
            if ending == independent.NONE:
                return False
            if ending == independent.FOUND:
                if self._offer(unpacked(takens[depth[0] - 1], n) | self.forced[self.rows]):
                    return True
                self.has_relaxed_set = True
                break
            job.patience.spend(nodes * each)
        return None

    @cached_property
    def _conflicts(self) -> Job:
        """A search for the set with the least overlap of close pairs, where φ = 0 means none.

        A pair costs more the closer it is, which shows the search how to move rows apart.
        """
        matrix, offset, sign = cast(SmallestDistance, self.job.problem.measure).distance_terms
        shares = (offset + sign * matrix[np.ix_(self.rows, self.rows)]) / (self.reach or 1)
        weights = np.where(self.close, 1 - (1 - LEAST_OVERLAP) * shares, 0.0)
        problem, everyone = self.job.problem, np.arange(len(self.rows))
        measure = MeanVariance(Stored(everyone, weights), Formula(per_row=1.0, weight=-1.0))
        size = (
            max(problem.min_size, int(self.forced.sum()))
            if self.is_unconstrained
            else len(cast(np.ndarray, self.job.members))
        )
        inner = Job(
            Problem.of(measure, problem.rows.take(self.rows), size, size), Policy(), math.inf
        )
        inner.deadline, inner.patience = self.job.deadline, self.job.patience
        return inner

    def _search(self, work: float) -> bool:
        if not self.job.problem.min_size < len(self.rows) <= MOST_SEARCHED:
            return False
        search_tabu(inner := self._conflicts, work, -LEAST_OVERLAP / 2, SEARCH_RUN)
        return inner.value >= -LEAST_OVERLAP / 2 and self._offer(
            np.isin(np.arange(len(self.rows)), cast(np.ndarray, inner.members))
        )

    def _ask_the_solver(self, nodes: int | None) -> bool | None:
        job, solver, self.proved_by = self.job, self.job.solver, None
        cliques = clique_rows(self.close & ~np.eye(len(self.rows), dtype=bool), job.seconds_left)
        n, ones = len(self.barred), np.ones(cliques.shape[0])
        over_all = sparse.csr_array(
            (cliques.data, self.rows[cliques.indices], cliques.indptr), (len(ones), n)
        )
        none_barred = sparse.csr_array(self.barred[None] * 1.0), np.zeros(1)
        among = np.sort(self.rows) if job.policy.presolve and len(self.rows) else None
        model = base_model(job, (over_all, ones), none_barred, among=among)
        if nodes is None:
            return has_a_set(job, model)
        job.patience.spend(nodes / SOLVER_NODES)
        try:
            job.solver = Highs({"mip_max_nodes": nodes})
            with suppress(OutOfTime):
                return has_a_set(job, model)
        finally:
            job.solver = solver
        return None


def _fewest_close_first(close: np.ndarray) -> np.ndarray:
    """Peel off the row with most close ones, again and again. That order gives the best covers."""
    degrees, order = close.sum(axis=1), np.empty(len(close), np.int64)
    for place in range(len(close) - 1, -1, -1):
        order[place] = row = degrees.argmax()
        degrees -= close[row]
        degrees[row] = -1
    return order
