"""The largest set with at most one member in each of many cliques, as `Apart` asks for.

On thousands of rows, local search is several per cent short, and a solver takes seconds to give its
first bound. So the set comes from simulated annealing, and a bound from prices on the cliques.
"""

import math

import numpy as np
from scipy import sparse

from divsel.optimise.job import Job
from divsel.optimise.patience import LARGE
from divsel.support.jit import kernel

STAGES, SWEEPS, MOST_WORK = 1_000, 15, 400_000_000
"""Each temperature makes `SWEEPS` passes over the kinds. There are `STAGES` temperatures, or fewer
if they would read more than `MOST_WORK` entries.
"""
FIRST_ACCEPTANCE, LAST_ACCEPTANCE = 0.01, 0.0003
"""The probability of accepting a move that loses a member, at the first and the last stage."""
PRICE_STEPS, HOPELESS_GAP = 400, 0.015
"""On a large connected graph, a solver does not close a gap wider than `HOPELESS_GAP`."""


def is_packing(job: Job) -> bool:
    """Whether every constraint's row allows one member among its kinds."""
    matrix, limits = job.kinds.rows
    return bool(len(limits) and (limits == 1).all() and (matrix.data == 1).all())


def lower_the_bound(job: Job) -> None:
    """With any prices y ≥ 0, no set is larger than Σy plus what each row is worth above its price.

    The prices come from the primal-dual steps of Chambolle and Pock on the linear relaxation.
    """
    matrix, most = job.kinds.rows[0], job.kinds.count
    across = sparse.csr_array(matrix.T)
    x_step, y_step = 1 / across.sum(axis=1).clip(1), 1 / matrix.sum(axis=1).clip(1)
    x, prices = np.zeros(len(most)), np.zeros(matrix.shape[0])
    for _ in range(min(PRICE_STEPS, 1 + MOST_WORK // (4 * matrix.nnz))):
        worth = 1 - across @ prices
        bound = prices.sum() + worth.clip(0) @ most
        job.fallback_bound = min(job.fallback_bound, float(math.floor(bound + 1e-6)))
        last, x = x, (x + x_step * worth).clip(0, most)
        prices = (prices + y_step * (matrix @ (2 * x - last) - 1)).clip(0)


def is_hopeless(job: Job) -> bool:
    """Whether a solver would use up the usual time limit, and prove nothing."""
    if not job.patience.is_usual or job.value >= (1 - HOPELESS_GAP) * job.fallback_bound:
        return False
    matrix = job.kinds.rows[0]
    graph = sparse.block_array([[None, matrix.T], [matrix, None]])
    part = sparse.csgraph.connected_components(graph, directed=False)[1][: len(job.kinds)]
    return bool(np.bincount(part).max() > LARGE)


def anneal(job: Job) -> None:
    """Offer the largest set that is met at the end of a stage."""
    arrays, random = job.kinds.arrays, np.random.default_rng(0)
    counts = np.where(np.diff(arrays.starts) == 0, job.kinds.count, 0)
    member_of, in_cliques = np.full(len(arrays.limits), -1), np.flatnonzero(counts == 0)
    stages = min(STAGES, 1 + MOST_WORK // (SWEEPS * len(arrays.row)))
    for acceptance in np.geomspace(FIRST_ACCEPTANCE, LAST_ACCEPTANCE, stages):
        may_lose = random.random(10 * len(in_cliques) + 1) < acceptance
        _sweep(
            arrays.starts, arrays.row, random.permutation(in_cliques), may_lose, member_of, counts
        )
        if counts.sum() > job.value:
            job.offer_rows(_best_ranked(job, job.kinds.members(counts)))
        if job.value >= job.fallback_bound:
            return
        if job.members is not None:  # a first set is worth the wait
            job.seconds_left()


def _best_ranked(job: Job, members: np.ndarray) -> np.ndarray:
    """As many of the members as the size limit allows."""
    return np.sort(members[np.argsort(job.problem.rank[members])[: job.problem.max_size]])


@kernel
def _sweep(
    starts: np.ndarray,
    clique: np.ndarray,
    kinds: np.ndarray,
    may_lose: np.ndarray,
    member_of: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Let each outsider replace one member, or two where the next draw of `may_lose` allows it.

    `member_of` holds each clique's member, or −1.
    """
    draw = 0
    for _ in range(SWEEPS):
        for kind in kinds:
            if counts[kind]:
                continue
            draw = draw + 1 if draw + 1 < len(may_lose) else 0
            first, second, blocked = -1, -1, False
            for entry in range(starts[kind], starts[kind + 1]):
                member = member_of[clique[entry]]
                if member < 0 or member in (first, second):
                    continue
                if first >= 0 and (second >= 0 or not may_lose[draw]):
                    blocked = True
                    break
                first, second = member, first
            if blocked:
                continue
            for member in (first, second):
                if member >= 0:
                    counts[member] = 0
                    for entry in range(starts[member], starts[member + 1]):
                        member_of[clique[entry]] = -1
            counts[kind] = 1
            for entry in range(starts[kind], starts[kind + 1]):
                member_of[clique[entry]] = kind
