"""Representative: a Lagrangian bound fixes sites, and a tree or the radius model does the rest."""

import math
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from scipy import sparse

from divsel.model.linear import pyomo
from divsel.model.objectives.representative import NearestDistances, cost_by_radius
from divsel.optimise.job import Job, OutOfTime
from divsel.optimise.milp import base_model, find_a_set, lower_the_bound
from divsel.optimise.native.prices import FREE, IN, OUT, ascend
from divsel.optimise.pair_bounds import LEAST_CERTAIN, tolerance_for
from divsel.optimise.tabu import search_tabu
from divsel.support.jit import compressed

ROOT_STEPS, NODE_STEPS = 1_000, 150
ROOT_WORK, TREE_WORK, ENTRY_WORK = 1.0, 2.0, 3e-9
"""The most work for a bound at the root, and for the tree before a solver; that of one entry."""
MOST_MODELLED = 1_000_000
"""With more near pairs than this, "auto" builds no model, which would only fill the time."""


class Node(NamedTuple):
    """The sets with some sites fixed, and a lower bound on their cost."""

    bound: float
    fixed: np.ndarray
    prices: np.ndarray


def prove(job: Job) -> None:
    """Costs here are −φ, so bounds on them are lower bounds."""
    costs = cast(NearestDistances, job.problem.measure).costs
    job.fallback_bound = -float(costs.min(axis=1).sum())
    try:
        job.search(0)
        if find_a_set(job):
            _Proof(job, costs).run()
    finally:
        job.prefer_best_ranked()


def _nearest(costs: np.ndarray, members: np.ndarray, place: int) -> np.ndarray:
    """Each client's distance to its nearest member (place 0), to its second nearest, and so on."""
    if place >= len(members):
        return np.asarray(costs.max(axis=1))
    return np.partition(costs[:, members], place, axis=1)[:, place]


class _Proof:
    def __init__(self, job: Job, costs: np.ndarray) -> None:
        self.job, self.costs, self.size = job, costs, job.problem.max_size
        self.is_whole = bool((costs == np.rint(costs)).all()) and costs.max() < 1e9
        # No price is to pass the fourth nearest member, so farther sites need no look.
        self.highest = _nearest(costs, self.members, 3)
        near = sparse.csr_array(costs < self.highest[:, None])
        self.near = (*compressed(near)[:2], costs[near.nonzero()])
        self.step_work = ENTRY_WORK * (near.nnz + 30 * len(costs.T))
        self.work = 0.0

    @property
    def members(self) -> np.ndarray:
        return cast(np.ndarray, self.job.members)

    @property
    def floor(self) -> float:
        """The least cost of any set that a bound at the cutoff has ruled out."""
        return -self.job.value if self.is_whole else self.cutoff

    @property
    def cutoff(self) -> float:
        """A bound that reaches this shows that there is no better set."""
        cost = -self.job.value
        if self.is_whole:
            return cost - 1 + 1e-11 * cost + 1e-6
        return cost * (1 - tolerance_for(self.job.problem.n_rows))

    def run(self) -> None:
        job, free = self.job, np.full(self.costs.shape[1], FREE)
        if not job.policy.presolve:
            self.ask_the_solver(free != OUT)
            return
        root = Node(-job.fallback_bound, free, _nearest(self.costs, self.members, 0))
        steps = int(np.clip(ROOT_WORK / self.step_work, 30, ROOT_STEPS))
        for attempt in range(3):
            before = job.value
            root, earnings, use = self.bounded(root, steps)
            job.fallback_bound = -min(root.bound, self.floor)
            if root.bound < self.cutoff:
                job.search_from(self.best_sites(root.fixed, use), self.size)
                job.search(0)
            if root.bound < self.cutoff and not attempt:
                search_tabu(job, self.work)
            if root.bound >= self.cutoff or (attempt and job.value == before):
                break
        if job.policy.branching and self.branch(root):
            job.bound, job.bound_by = -self.floor, "native"
            return
        is_open = self.with_fixed_sites(root, earnings).fixed != OUT
        is_open[self.members] = True
        is_open[np.argsort(-earnings, kind="stable")[: self.size + LEAST_CERTAIN]] = True
        self.ask_the_solver(is_open)
        job.bound = max(job.bound, -self.floor)

    def bounded(self, node: Node, steps: int) -> tuple[Node, np.ndarray, np.ndarray]:
        """The node with a better bound; what each site earns there; and how much it is used."""
        prices, (earnings, use) = node.prices.copy(), np.zeros((2, len(node.fixed)))
        facts = *self.near, self.highest, node.fixed, self.size, -self.job.value, self.cutoff, steps
        bound = self.job.run(partial(ascend, *facts, prices, earnings, use))
        self.work += steps * self.step_work
        self.job.patience.spend(steps * self.step_work)
        self.job.offer(self.best_sites(node.fixed, earnings))
        rounding = 1e-14 * float(prices.sum())
        return Node(max(bound - rounding, node.bound), node.fixed, prices), earnings, use

    def best_sites(self, fixed: np.ndarray, merits: np.ndarray) -> np.ndarray:
        counts = np.zeros(len(fixed), np.int64)
        counts[np.lexsort((-merits, -fixed))[: self.size]] = 1
        return counts

    def with_fixed_sites(self, node: Node, earnings: np.ndarray) -> Node:
        """Fix each site whose other choice would raise the bound past the cutoff."""
        is_chosen, is_free = self.best_sites(node.fixed, earnings) == 1, node.fixed == FREE
        room = self.cutoff - (node.prices.sum() * (1 - 1e-14) - earnings[is_chosen].sum())
        weakest = earnings[is_chosen & is_free].min(initial=math.inf)
        next_best = earnings[~is_chosen & is_free].max(initial=-math.inf)
        fixed = node.fixed.copy()
        fixed[is_free & ~is_chosen & (weakest - earnings >= room)] = OUT
        fixed[is_free & is_chosen & (earnings - next_best >= room)] = IN
        return node._replace(fixed=fixed)

    def branch(self, root: Node) -> bool:
        """Whether a tree on the sites proves the best set. It does not know the constraints."""
        job, stack = self.job, [root]
        if len(job.problem.rows):
            return root.bound >= self.cutoff
        leaves_to_solver = job.solver is not None and len(self.near[1]) <= MOST_MODELLED
        while stack := [node for node in stack if node.bound < self.cutoff]:
            job.fallback_bound = -min(node.bound for node in stack)
            if leaves_to_solver and self.work > TREE_WORK:
                return False
            if job.patience.has_stalled(job.fallback_bound - job.value, int(self.work)):
                search_tabu(job, job.patience.stretch / 2)
                raise OutOfTime
            node, earnings, use = self.bounded(stack.pop(), NODE_STEPS)
            node = self.with_fixed_sites(node, earnings)
            if self.size not in ((node.fixed == IN).sum(), (node.fixed != OUT).sum()):
                site = np.where(node.fixed == FREE, np.abs(use - 0.5), 1).argmin()
                for choice in (OUT, IN):
                    stack.append(node._replace(fixed=node.fixed.copy()))
                    stack[-1].fixed[site] = choice
        return True

    def ask_the_solver(self, is_open: np.ndarray) -> None:
        """Each answer that leaves a client beyond its radius widens that radius."""
        job, among = self.job, np.flatnonzero(is_open)
        # To charge no client more than twice the best set's whole cost changes no optimum.
        typical = -job.value or float(self.costs.min(where=self.costs > 0, initial=1))
        costs = np.minimum(self.costs, 2 * typical)
        radii = _nearest(costs, self.members, 1)
        while True:
            model = base_model(job, among=among)
            model.phi, x = pyomo().Block(), list(model.x.values())
            cost = cost_by_radius(model.phi, x, costs[:, among], radii, job.build_timer())
            point, _, finished, _ = lower_the_bound(job, model, -cost, 2 * typical)
            if point is None or not finished or job.bound <= job.value:
                return
            members = np.flatnonzero(point)
            if not (is_beyond := _nearest(costs, members, 0) > radii).any():
                return  # the model was exact there, so it is the solver that left a gap
            radii[is_beyond] = _nearest(costs, members, 1)[is_beyond]
