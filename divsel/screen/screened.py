"""A walk that has ended. From here on, everything may be known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from divsel.data.options import Options
from divsel.data.tables import Data
from divsel.model.constraints import Rows
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem
from divsel.screen.sweep import Sweep
from divsel.stopping.rule import StoppingRule
from divsel.stopping.view import View


@dataclass(frozen=True, eq=False)
class Screened:
    """Candidates are numbered among those in use, as in `data`."""

    data: Data
    rows: np.ndarray  # each row of the view, as a row of the data
    view: View  # at T, where the last stage began
    sweep: Sweep  # of the last stage
    rule: StoppingRule
    step: int  # where it stopped, or 0
    lessons: int  # how often a model was trained during the screen
    left_by_rank: np.ndarray  # the rows of the view that left for their predictions alone
    most_passing: int  # the most candidates in any pool that passed at `fdr`

    @property
    def options(self) -> Options:
        """What was asked for."""
        return self.view.items.options

    @property
    def measure(self) -> Measure:
        """The objective, on the rows of the view."""
        return self.view.items.measure

    @cached_property
    def place(self) -> np.ndarray:
        """Each candidate's row in the view."""
        return np.argsort(self.rows)[self.data.n :]

    def eligible_at(self, step: int) -> np.ndarray:
        """The candidates in the pool at a step, in its order."""
        rows = self.rows[self.view.pool[:step]]
        return rows[rows >= self.data.n] - self.data.n

    @cached_property
    def _final_only(self) -> list[Rows]:
        data, among = self.data, self.eligible_at(self.view.step)
        with data.naming(data.n + np.arange(data.m)):
            return [Rows.of(*term, among) for term in data.final_terms]

    def problem_at(self, step: int) -> Problem:
        """The choice among the candidates that are eligible at a step."""
        data, eligible = self.data, self.eligible_at(step)
        places = np.flatnonzero(~self.sweep.is_calibration[:step])
        planned = self.view.problem.restrict(places, self.sweep.required_size(step))
        final = [part.take(np.arange(len(places))) for part in self._final_only]
        by_score = np.argsort(self.view.scores[self.view.pool[places]], kind="stable")
        problem = Problem.of(
            planned.measure,
            Rows.stack([planned.rows, *final], len(places)),
            *(planned.min_size, planned.max_size),
            positions=data.positions[eligible],
            rank=np.argsort(by_score),
        )
        count = int(self.sweep.calibration[step])
        unrounded = data.m * (1 + count) / (self.options.alpha * (data.n + 1))
        problem.unrounded_size = max(float(unrounded), self.view.problem.min_size)
        return problem

    def value(self, candidates: np.ndarray) -> float:
        """φ of any set of candidates."""
        return self.measure.value(np.sort(self.place[candidates]))

    def best_first(self, candidates: np.ndarray) -> np.ndarray:
        """Candidates by their predictions, and by their content where those tie."""
        places = self.place[candidates]
        return candidates[np.lexsort((places, self.view.scores[places]))]
