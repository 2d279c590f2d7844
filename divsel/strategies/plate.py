"""A screened plate: the size is fixed, and the level follows from where the walk stops."""

import numpy as np

from divsel.conformal.certificate import Certificate
from divsel.conformal.orders.plate import WIDE
from divsel.conformal.screened import Screened
from divsel.conformal.stages import Stages
from divsel.data.attributes import MAX_SIMILAR_ROWS
from divsel.data.terms import traits
from divsel.model.constraints import Rows
from divsel.model.objectives.hits import ExpectedHits
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution, solve
from divsel.strategies import reasons
from divsel.strategies.plate_stages import towards_a_plate
from divsel.strategies.strategy import Choice, Strategy
from divsel.support.errors import InputError

SHORTLIST = 2_000
"""Where all candidates are in question, at least this many of the best predicted are looked at."""


class ScreenedPlate(Strategy):
    """The most diverse plate that keeps `min_yield` of the best plate's expected hits."""

    def certificate(self, n: int, m: int, included: int) -> Certificate:
        return Certificate(n, m, wells=(self.options.size or 0) - included)

    def lead(self, stages: Stages) -> None:
        towards_a_plate(stages)

    def default_measure(self, size: Measure, n_rows: int) -> Measure:
        return ExpectedHits.of(np.zeros(n_rows))  # the chances are filled in for each problem

    def pose(self, screened: Screened) -> Choice:
        """Among the eligible if they hold such a plate, and otherwise among all candidates."""
        candidates, step = screened.candidates, screened.step
        eligible, wells = screened.eligible_at(step), screened.view.items.size_limits[1]
        problem, best = self._best_of_all(screened, eligible, wells)
        if not len(best.indices):
            return Choice(problem, 0, best)

        floor = self.options.min_yield * best.value * (1 - 1e-12)
        if not (wells and step and self._most_hits(screened, eligible, wells)[1].value >= floor):
            needed = np.setdiff1d(problem.positions[best.indices], candidates.included)
            widely = candidates.pickable[: max(SHORTLIST // 2, min(WIDE * wells, SHORTLIST))]
            eligible = candidates.best_first(np.union1d(np.union1d(widely, eligible), needed))
            step = 0

        problem = screened.problem_among(eligible, wells)
        if self.options.objective is not None:
            enough = Rows.at_least("min_yield", candidates.chances[problem.positions], floor)
            problem.rows = Rows.stack([problem.rows, enough], problem.n_rows)
        return Choice(problem, step)

    def judge(self, screened: Screened, choice: Choice) -> Choice:
        assert choice.problem is not None and choice.solution is not None
        if len(choice.positions):
            return choice
        reason = reasons.no_plate(screened, choice.problem, choice.solution)
        return Choice(None, 0, choice.solution, reason)

    def _best_of_all(
        self, screened: Screened, eligible: np.ndarray, wells: int
    ) -> tuple[Problem, Solution]:
        """The plate with the most expected hits. It is sought among the best predicted first."""
        everyone = screened.candidates.pickable
        shortlist = np.union1d(everyone[: max(SHORTLIST, 2 * wells)], eligible)
        problem, best = self._most_hits(screened, screened.candidates.best_first(shortlist), wells)
        if best.status != "infeasible" or len(shortlist) == len(everyone):
            return problem, best
        compares = any(traits(each).compares_rows for each in self.options.constraints)
        if compares and len(everyone) > MAX_SIMILAR_ROWS:
            raise InputError(
                f"no plate of the {len(shortlist):,} best predicted candidates meets the "
                f"constraints, and Apart can compare at most {MAX_SIMILAR_ROWS:,} rows, not all "
                f"{len(everyone):,}: loosen the constraints, or use fewer candidates"
            )
        return self._most_hits(screened, everyone, wells)

    def _most_hits(
        self, screened: Screened, pickable: np.ndarray, wells: int
    ) -> tuple[Problem, Solution]:
        problem = screened.problem_among(pickable, wells, by_hits=True)
        return problem, solve(problem, time_limit=self.options.time_limit)
