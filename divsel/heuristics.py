"""Heuristics: functions from a `Problem` to the indices of a set, with no proof.

Each returns an empty set if it finds no valid one.
"""

import math
import zlib
from collections.abc import Iterable

import numpy as np

from divsel.data import checks, inputs
from divsel.model.objectives.pairs import MeanVariance, SharpeRatio
from divsel.model.problem import Problem
from divsel.optimise.job import Job, Policy
from divsel.optimise.kinds import Kinds
from divsel.optimise.relaxation import relaxed_set
from divsel.support.errors import InputError

__all__ = ["greedy", "local_search", "relax_and_repair", "relax_and_round", "repair"]


def greedy(problem: Problem) -> np.ndarray:
    """Add the row that the members crowd least, again and again, and keep the best size.

    Examples
    --------
    >>> import divsel
    >>> greedy(divsel.Problem([1.0, 0.0, 2.5], divsel.MaxMin(), min_size=2)).tolist()
    [0, 2]
    """
    return _searched(problem, perturbations=0, breadth=0)


def local_search(problem: Problem, shakes: int = 8) -> np.ndarray:
    """Swap members for outsiders while that helps, and try the neighbouring sizes.

    Parameters
    ----------
    shakes : int
        How many times to ban some rows for a while and search again.
    """
    return _searched(problem, perturbations=checks.whole(shakes, "shakes"), breadth=64)


def relax_and_round(problem: Problem, seed: int = 0) -> np.ndarray:
    """The paper's method for Sharpe and Markowitz, whose FDR is at most 1.3α.

    It maximises φ over χ in [0, 1] with χ_i ≤ Σχ / κ, where κ is the problem's `unrounded_size`,
    and keeps each row with chance χ_i, independently. The set may be too small to be valid.
    """
    measure = problem.measure
    if not isinstance(measure, SharpeRatio | MeanVariance) or measure.linear is not None:
        raise InputError("the convex relaxation is for the objectives Sharpe and Markowitz")
    if problem.min_size > problem.max_size:
        return np.empty(0, np.int64)
    # The problem enters the seed, or a study would flip the same coins in every split.
    content = zlib.crc32(measure.similarity.matrix[0].round(6).tobytes())
    coins = np.random.default_rng([checks.whole(seed, "seed"), content]).random(problem.n_rows)
    return np.flatnonzero(coins < relaxed_set(problem))


def repair(problem: Problem, indices: Iterable[int]) -> np.ndarray:
    """Top a set up to `min_size` greedily, or cut it down to `max_size`.

    It swaps members only if the set then breaks a constraint.
    """
    members = inputs.positions(indices, problem.n_rows)
    if not _searchable(problem):
        return members[:0]
    size = min(max(len(members), problem.min_size), problem.max_size)
    rank = problem.rank + problem.n_rows * ~np.isin(np.arange(problem.n_rows), members)
    kinds = Kinds(Problem.of(problem.measure, problem.rows, size, size, rank=rank))
    for breadth in (0, 64):
        repaired = kinds.members(kinds.search_at(size, kinds.counts(members), breadth))
        if problem.check(repaired):
            return repaired
    return members[:0]


def relax_and_repair(problem: Problem, seed: int = 0) -> np.ndarray:
    """`relax_and_round`, then `repair`. The set is self-consistent, so the FDR is at most α."""
    rounded = relax_and_round(problem, seed)
    return repair(problem, rounded) if len(rounded) else rounded


def _searchable(problem: Problem) -> bool:
    if not problem.measure.is_searchable:
        raise InputError("the built-in heuristics take only the built-in objectives")
    return problem.min_size <= problem.max_size


def _searched(problem: Problem, perturbations: int, breadth: int) -> np.ndarray:
    job = Job(problem, Policy(), math.inf)
    if _searchable(problem):
        job.search(perturbations, breadth)
    return np.empty(0, np.int64) if job.members is None else job.members
