"""Filling a plate: the most diverse one that keeps `min_yield` of the most expected hits."""

import numpy as np

from divsel.conformal.candidates import Candidates
from divsel.conformal.orders.plate import WIDE
from divsel.data.attributes import MAX_SIMILAR_ROWS
from divsel.data.terms import traits
from divsel.model.constraints import Rows
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution, solve
from divsel.strategies import reasons
from divsel.strategies.strategy import Choice
from divsel.support.errors import InputError

SHORTLIST = 2_000
"""Where all candidates are in question, at least this many of the best predicted are looked at."""


def plate_problem(candidates: Candidates, eligible: np.ndarray, step: int) -> Choice:
    """Among the eligible, if a screen left any and they hold such a plate; otherwise among all."""
    options = candidates.options
    wells = (options.size or 0) - len(candidates.included)
    problem, best = _best_of_all(candidates, eligible, wells)
    if not len(best.indices):
        return Choice(problem, 0, best)

    floor = options.min_yield * best.value * (1 - 1e-12)
    if not (wells and step and _most_hits(candidates, eligible, wells)[1].value >= floor):
        needed = np.setdiff1d(problem.positions[best.indices], candidates.included)
        count = max(SHORTLIST // 2, min(WIDE * wells, SHORTLIST), 0 if step else 2 * wells)
        widely = np.union1d(_able_to_join(candidates, wells, floor)[:count], eligible)
        eligible, step = candidates.best_first(np.union1d(widely, needed)), 0

    problem = candidates.problem_among(eligible, wells)
    if options.objective is not None:
        enough = Rows.at_least("min_yield", candidates.chances[problem.positions], floor)
        problem.rows = Rows.stack([problem.rows, enough], problem.n_rows)
    return Choice(problem, step)


def _able_to_join(candidates: Candidates, wells: int, floor: float) -> np.ndarray:
    """The pickable, less those that would miss the floor even beside the likeliest others."""
    chances = candidates.chances[candidates.pickable]
    others = np.sort(chances)[::-1][: max(wells - 1, 0)].sum()
    others += candidates.chances[candidates.included].sum()
    return candidates.pickable[chances + others >= floor * (1 - 1e-12)]


def likeliest_plate(candidates: Candidates) -> Choice:
    """The plate with the most expected hits, solved."""
    wells = (candidates.options.size or 0) - len(candidates.included)
    problem, best = _best_of_all(candidates, np.empty(0, np.int64), wells)
    return Choice(problem, 0, best)


def judged_plate(candidates: Candidates, choice: Choice) -> Choice:
    """The solved choice, with a reason if it has no plate."""
    assert choice.problem is not None and choice.solution is not None
    if len(choice.positions):
        return choice
    reason = reasons.no_plate(candidates.data, choice.problem, choice.solution)
    return Choice(None, 0, choice.solution, reason)


def _best_of_all(
    candidates: Candidates, eligible: np.ndarray, wells: int
) -> tuple[Problem, Solution]:
    """The plate with the most expected hits. It is sought among the best predicted first."""
    everyone = candidates.pickable
    shortlist = np.union1d(everyone[: max(SHORTLIST, 2 * wells)], eligible)
    problem, best = _most_hits(candidates, candidates.best_first(shortlist), wells)
    if best.status != "infeasible" or len(shortlist) == len(everyone):
        return problem, best
    compares = any(traits(each).compares_rows for each in candidates.options.constraints)
    if compares and len(everyone) > MAX_SIMILAR_ROWS:
        raise InputError(
            f"no plate of the {len(shortlist):,} best predicted candidates meets the "
            f"constraints, and Apart can compare at most {MAX_SIMILAR_ROWS:,} rows, not all "
            f"{len(everyone):,}: loosen the constraints, or use fewer candidates"
        )
    return _most_hits(candidates, everyone, wells)


def _most_hits(
    candidates: Candidates, pickable: np.ndarray, wells: int
) -> tuple[Problem, Solution]:
    problem = candidates.problem_among(pickable, wells, by_hits=True)
    return problem, solve(problem, time_limit=candidates.options.time_limit)
