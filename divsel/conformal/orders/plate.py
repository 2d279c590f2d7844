"""Which rows to keep for a plate, and how many. All of it sees only the view.

The worst predicted rows leave the pool first. Then the pool's best subset under the objective is
found, and the rows outside it leave before those inside.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from divsel.conformal.stopping.counting import inclusion_probabilities
from divsel.conformal.view import BlindRows, View
from divsel.data.grouping import Grouping
from divsel.data.terms import traits
from divsel.model.constraints import Quota, Rows
from divsel.model.objectives.hits import ExpectedHits
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem
from divsel.optimise.job import Job, Policy
from divsel.optimise.kinds import Kinds
from divsel.optimise.search import search

SPARE = 0.15
"""The walk stops with this share more candidates than wells. More spare candidates give a more
diverse plate, but a weaker certified level.
"""
WIDE = 12
"""Removal by rank leaves this many candidates for each well, for the objective to choose among."""
MOST_COMPARED = 4_000
"""It leaves fewer if they would exceed this, because all their pairs are compared."""
MOST_IN_A_MATRIX = 5_000
"""In a larger pool, only the close pairs are listed, where the objective reads no others."""
YIELD_MARGIN = 0.3
"""Of the expected hits that `min_yield` lets go, this share is saved for the final solve."""


def candidates_to_keep(items: BlindRows) -> int:
    """How many candidates the pool should hold when the walk stops.

    The walk cannot plan for final-only constraints, owned items or an objective that it cannot
    search, so those need more spare candidates.
    """
    wells, options = items.size_limits[1], items.options
    most = 2 * wells + 3
    if options.final_only or items.has_owned:
        return most
    if options.objective is None and not options.planned:
        return wells
    if options.objective is not None and not has_best_subset(items):
        return most
    if options.planned or traits(options.objective).minds_each_group:
        keep = math.ceil((1 + SPARE) * wells + 3 * math.sqrt(wells))
    else:
        keep = math.ceil((1 + SPARE) * wells) + 1
    # Each included row may make a few candidates redundant.
    return max(keep, min(keep + 2 * items.n_included, most))


def has_best_subset(items: BlindRows) -> bool:
    """Whether the pool's best subset can be searched for, and differs from its best predicted."""
    options = items.options
    is_chosen = options.objective is not None or bool(options.planned)
    return is_chosen and options.order == "diverse" and items.measure.is_searchable


def candidates_by_rank(items: BlindRows) -> int:
    """How many candidates are left when removal by rank ends."""
    keep, wells = candidates_to_keep(items), items.size_limits[1]
    if not has_best_subset(items):
        return keep
    wanted, affordable = max(WIDE * wells, 200), max(MOST_COMPARED, 2 * keep)
    return max(keep, min(wanted, affordable))


def rank_keys(view: View) -> np.ndarray:
    """Sort keys for removal by rank, where the highest leaves first.

    A row's key is its rank. If the plate needs members of each group, a row that leads its group
    gets a better key, so that a poorly predicted group does not vanish from the pool.
    """
    scores, items = pd.Series(view.scores[view.pool]), view.items
    keys = scores.rank(method="min").to_numpy()
    groupings = [Grouping.of(z) for term, z in items.terms if isinstance(term, Quota)]
    if traits(items.options.objective).minds_each_group and items.grouping is not None:
        groupings.append(items.grouping)
    for grouping in groupings:
        if (count := len(grouping.labels)) <= items.size_limits[1]:
            within = scores.groupby(grouping.codes[view.pool]).rank(method="min").to_numpy()
            keys = np.minimum(keys, within * count)
    return keys


def best_subset(view: View, bad: np.ndarray) -> np.ndarray:
    """A mask of the pool's best subset, large enough to hold the candidates that are to be kept.

    `bad` is each row's chance of being bad. Some members will turn out to be calibration rows, so
    the subset is enlarged by their expected share.
    """
    items, good = view.items, 1 - bad
    keep, wells = candidates_to_keep(items), items.size_limits[1]
    by_chance = np.argsort(bad, kind="stable")
    share = 1 - inclusion_probabilities(np.log(bad), view.calibration)[by_chance[: 2 * keep]].mean()
    size, hits = min(math.ceil(keep / share), view.step), ExpectedHits.of(good)
    if items.options.objective is None:
        return _searched(hits, _enlarged(view.problem.rows, size / wells), size, by_chance)
    plate = min(math.ceil(wells / share), view.step)
    best = _searched(hits, _enlarged(view.problem.rows, plate / wells), plate, by_chance)
    wanted = 1 - (1 - items.options.min_yield) * (1 - YIELD_MARGIN)
    floor = min(wanted * good[best].mean(), good[by_chance[:size]].mean() * (1 - 1e-9))
    parts = [_enlarged(view.problem.rows, size / wells), Rows.at_least("", good, floor * size)]
    return _searched(view.problem.measure, Rows.stack(parts, view.step), size, by_chance)


def _enlarged(rows: Rows, factor: float) -> Rows:
    """The constraints on a set that is `factor` plates large, with one to spare in each minimum."""
    spare = 1 if factor > 1.1 else 0
    is_minimum = rows.limits < 0
    return replace(rows, limits=rows.limits * factor - spare * is_minimum)


def _searched(measure: Measure, rows: Rows, size: int, by_chance: np.ndarray) -> np.ndarray:
    """A mask of the best set of that size that local search finds.

    The search starts among the likeliest rows and then admits more. Otherwise its first few swaps
    would use up all the expected hits that it may give away.
    """
    if isinstance(measure, ExpectedHits) and not len(rows):
        return np.isin(np.arange(len(by_chance)), by_chance[:size])
    job = Job(Problem.of(measure, rows, size, size, rank=np.argsort(by_chance)), Policy(), math.inf)
    if len(by_chance) > MOST_IN_A_MATRIX:
        job.kinds = Kinds(job.problem, measure.sparse_pairs())
    kinds = job.kinds
    widths = [math.ceil(size * factor) for factor in (1, 1.3, 1.7, 2.5, 4)] + [len(by_chance)]
    cases = np.array([kinds.counts(by_chance[:width]) for width in widths])
    sizes = np.full(len(cases), size)
    values = search(kinds.arrays, cases, sizes, sizes, cases[0].copy(), min(size, 200), 0)
    best = cases[len(values) - 1 - values[::-1].argmax()]
    if job.offer(best):
        job.search_lagrangian()
        best = job.counts
    return np.isin(np.arange(len(by_chance)), kinds.members(best))
