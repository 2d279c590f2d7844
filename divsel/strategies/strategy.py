"""What every strategy gives, and what those with a screen share."""

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from divsel.conformal.candidates import Candidates
from divsel.conformal.certificate import Certificate
from divsel.conformal.learning import last_scores, start_learning
from divsel.conformal.numbering import bound_terms
from divsel.conformal.screened import Screened
from divsel.conformal.stages import Stages
from divsel.conformal.stopping.rule import StoppingRule
from divsel.conformal.walk import Walk
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.learn.learner import Learner
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution, solve
from divsel.support.parallel import progress_bar
from divsel.support.wording import Text

log = logging.getLogger(__name__)


class Choice(NamedTuple):
    """The problem whose solution is the answer."""

    problem: Problem | None
    step: int  # the step at which all its sets are self-consistent, or 0 if there is none
    solution: Solution | None = None
    why_empty: Text = ""

    @property
    def positions(self) -> np.ndarray:
        """The picks."""
        if self.why_empty or self.problem is None or self.solution is None:
            return np.empty(0, np.int64)
        return self.problem.positions[self.solution.indices]

    def solved(self, options: Options) -> Choice:
        """The choice with its problem's solution."""
        if self.problem is None or self.solution is not None:
            return self
        solution = solve(self.problem, options.solver, options.presolve, options.time_limit)
        return self._replace(solution=solution)


class Answer(NamedTuple):
    """What a strategy found. Only a screen can certify anything."""

    candidates: Candidates
    choice: Choice
    screened: Screened | None = None


@dataclass(frozen=True)
class Strategy(ABC):
    """One way to answer a question."""

    options: Options

    @abstractmethod
    def answer(self, data: Data, learner: Learner | None) -> Answer:
        """There is a learner just if the data have no predictions."""


class ScreeningStrategy(Strategy):
    """A question's stages, certificate and final problem: screen the rows blind, then solve."""

    @abstractmethod
    def certificate(self, n: int, m: int, included: int) -> Certificate:
        """The guarantee's arithmetic, for tables of those sizes."""

    @abstractmethod
    def lead(self, stages: Stages) -> None:
        """Take the walk through its stages, up to the last."""

    @abstractmethod
    def pose(self, screened: Screened) -> Choice:
        """The problem to solve after the walk."""

    @abstractmethod
    def judge(self, screened: Screened, choice: Choice) -> Choice:
        """The choice as it is reported: with a reason, if it has no set worth taking."""

    def stopping_rule(self, stages: Stages) -> StoppingRule | None:
        """What picks the step of the last stage. With none, the walk stops at its first."""
        return None

    def warn_before_training(self, n_measured: int, m: int) -> None:
        """Say at once if the tables' sizes alone rule out a result."""

    def answer(self, data: Data, learner: Learner | None) -> Answer:
        if learner is not None and not data.history:
            self.warn_before_training(data.n, data.m)
        screened = self.screen(data, learner)
        return Answer(screened.candidates, self.choose(screened), screened)

    def screen(self, data: Data, learner: Learner | None) -> Screened:
        """Walk until the rule stops. With a learner, learn on the way."""
        options, features = self.options, None
        if learner is not None:
            data, features = start_learning(data, learner, options.seed)
        certificate = self.certificate(data.n, data.m_counted, len(data.lists.included))
        walk = Walk(data, options, certificate, features)
        bar = progress_bar(options.progress, "screening", total=walk.view.step, unit="row")
        with data.naming(walk.rows), bar:
            stages = Stages(walk, options, learner, bar)
            self.lead(stages)
            sweep = walk.advance_to_last_stage()
            rule = self.stopping_rule(stages)
        step = sweep.last if rule is None else sweep.walk(rule.stops)
        log.info("the walk from step %d stopped at step %d", sweep.last, step)
        return Screened(
            candidates=self._after_the_stop(data, walk, learner),
            view=walk.view,
            sweep=sweep,
            rule=rule,
            step=step,
            refits=stages.refits,
            left_by_rank=stages.left_by_rank,
            most_passing=max(walk.most_passing, walk.view.eligible),
        )

    def choose(self, screened: Screened) -> Choice:
        """The best set that the screen allows."""
        return self.judge(screened, self.pose(screened).solved(self.options))

    def _after_the_stop(self, data: Data, walk: Walk, learner: Learner | None) -> Candidates:
        view, place = walk.end(), np.argsort(walk.rows)
        scores, of_history = view.scores, [part.scores for part in data.history]
        if learner is not None:
            wanted = np.concatenate([place[data.rows_of(data.lists.included)], walk.view.pool])
            scores, *of_history = last_scores(learner, view, wanted)
        row_scores, items = np.concatenate([scores[place], *of_history]), view.items
        terms, measure = items.terms, items.measure
        if data.is_listed.any():  # the walk never saw those rows
            with data.naming(walk.rows):
                terms, measure = bound_terms(data, self.options, walk.rows)
        return Candidates.of(data, self.options, walk.rows, terms, measure, row_scores)
