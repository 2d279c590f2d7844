"""A walk that has ended. From here on, everything may be known."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from divsel.conformal.owned import Bound
from divsel.conformal.stopping.rule import StoppingRule
from divsel.conformal.sweep import Sweep
from divsel.conformal.view import Seen, View
from divsel.data import checks
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.learn.chances import Chances
from divsel.learn.learner import Learner, learn
from divsel.model.constraints import Rows
from divsel.model.objectives.hits import ExpectedHits
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem

PREDICTED_AGAIN = 5_000
"""Besides the pool, the last model predicts this many of the best candidates that had left."""


@dataclass(frozen=True, eq=False)
class Screened:
    """Candidates are numbered among those in use, as in `data`."""

    data: Data
    rows: np.ndarray  # each row of the view, as a row of the data
    view: View  # at T, where the last stage began
    sweep: Sweep  # of the last stage
    rule: StoppingRule | None  # a plate has none
    step: int  # where it stopped, or 0
    lessons: int  # how often a model was trained during the screen
    left_by_rank: np.ndarray  # the rows of the view that left for their predictions alone
    most_passing: int  # the most candidates in any pool that passed at `fdr`
    revealed: View
    objective: Bound
    learner: Learner | None

    @property
    def options(self) -> Options:
        """What was asked for."""
        return self.view.items.options

    @cached_property
    def place(self) -> np.ndarray:
        """Each candidate's row in the view."""
        return np.argsort(self.rows)[self.data.n :]

    @cached_property
    def scores(self) -> np.ndarray:
        """By row of the view. A learner has a last lesson, from every measurement."""
        view = self.revealed
        if self.learner is None:
            return view.scores
        best = self.place[np.lexsort((self.place, view.scores[self.place]))[:PREDICTED_AGAIN]]
        wanted = np.concatenate([best, self.place[self.included], self.view.pool])
        wanted = np.unique(wanted[view.seen[wanted] < Seen.BAD])
        return learn(self.learner, replace(view, pool=wanted), held_out=True)

    @cached_property
    def curve(self) -> Chances:
        """From a score to the chance of being good."""
        measured = self.rows < self.data.n
        return Chances.fit(self.scores[measured], self.data.outcomes.take(self.rows[measured]))

    @cached_property
    def chances(self) -> np.ndarray:
        """By row of the view."""
        return self.curve.of(self.scores)

    @cached_property
    def measure(self) -> Measure:
        """The objective on the rows of the view, then the owned. A plate with none seeks hits."""
        measure, owned = self.objective
        if self.options.is_plate and self.options.objective is None:
            return ExpectedHits.of(self.chances)
        if measure.reads_chances:
            return measure.with_chances(np.pad(self.chances, (0, len(owned))))
        return measure

    def measure_of(self, candidates: np.ndarray) -> Measure:
        """The objective over those candidates, beside what is owned."""
        return self.measure.take_beside(self.place[candidates], self.objective.owned)

    def value(self, candidates: np.ndarray) -> float:
        """φ of any set of candidates."""
        in_order = candidates[np.argsort(self.place[candidates])]
        return self.measure_of(in_order).value(np.arange(len(candidates)))

    @property
    def included(self) -> np.ndarray:
        """The candidates that must be in the set."""
        included = self.data.in_use(self.data.included)
        return included[np.argsort(self.place[included])]

    @property
    def pickable(self) -> np.ndarray:
        """The candidates that are on neither list, best predicted first."""
        return self.best_first(np.flatnonzero(~self.data.is_listed[self.data.n :]))

    def eligible_at(self, step: int) -> np.ndarray:
        """The candidates in the pool at a step, in its order."""
        rows = self.rows[self.view.pool[:step]]
        return rows[rows >= self.data.n] - self.data.n

    def problem_at(self, step: int) -> Problem:
        """The choice among the candidates that are eligible at a step."""
        problem = self.problem_among(self.eligible_at(step), self.sweep.required_size(step))
        if not self.options.is_plate:
            count, data = int(self.sweep.calibration[step]), self.data
            unrounded = data.m_counted * (1 + count) / (self.options.alpha * (data.n + 1))
            least = self.view.items.size_limits[0]
            problem.unrounded_size = max(float(unrounded), least) + len(self.included)
        return problem

    def problem_among(
        self, pickable: np.ndarray, required: int, *, by_hits: bool = False
    ) -> Problem:
        """The choice of `required` or more of those. The included candidates come first."""
        data, options, taken = self.data, self.options, len(self.included)
        candidates = np.concatenate([self.included, pickable])
        places = self.place[candidates]
        with data.naming(self.rows):
            parts = [self.view.items.constraints(places, required + taken, is_rough=False)]
        with data.naming(data.n + np.arange(data.m)):
            parts += [Rows.of(*term, candidates, required + taken) for term in data.final_terms]
        parts.append(Rows.forcing("include", taken, len(candidates)))
        low, high = checks.size_limits(*options.sizes, len(candidates))
        return Problem.of(
            ExpectedHits.of(self.chances[places]) if by_hits else self.measure_of(candidates),
            Rows.stack(parts, len(candidates)),
            low=max(low, required + taken),
            high=high,
            positions=data.positions[candidates],
            rank=np.argsort(np.argsort(self.scores[places], kind="stable")),
        )

    def best_first(self, candidates: np.ndarray) -> np.ndarray:
        """Candidates by their predictions, and by their content where those tie."""
        places = self.place[candidates]
        return candidates[np.lexsort((places, self.scores[places]))]

    def for_everyone(
        self, in_use: np.ndarray, unexamined: np.ndarray | float, other: float
    ) -> np.ndarray:
        """A value for each candidate that the user gave; `other` for those that were left out."""
        values = np.full(len(self.data.labels[1]), other, in_use.dtype)
        values[self.data.positions], values[self.data.unexamined] = in_use, unexamined
        return values
