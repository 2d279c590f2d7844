"""What every strategy does: screen the rows blind, pose a problem, and solve it."""

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from divsel.conformal.candidates import Candidates
from divsel.conformal.certificate import Certificate
from divsel.conformal.learning import learned_scores, start_learning
from divsel.conformal.owned import bind_beside_owned
from divsel.conformal.screened import Screened
from divsel.conformal.stages import Stages
from divsel.conformal.stopping.rule import StoppingRule
from divsel.conformal.view import Seen
from divsel.conformal.walk import Walk
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.learn.chances import Chances
from divsel.learn.kernel_ridge import KernelRidge
from divsel.learn.learner import Learner
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution, solve
from divsel.support.parallel import progress_bar
from divsel.support.wording import Text

log = logging.getLogger(__name__)

PREDICTED_AGAIN = 5_000
"""Besides the pool, the last model predicts this many of the best candidates that had left."""


class Choice(NamedTuple):
    """The problem whose solution is the answer."""

    problem: Problem | None
    step: int  # the step whose certificate covers its sets, or 0 if none does
    solution: Solution | None = None
    why_empty: Text = ""

    @property
    def positions(self) -> np.ndarray:
        """The picks."""
        if self.why_empty or self.problem is None or self.solution is None:
            return np.empty(0, np.int64)
        return self.problem.positions[self.solution.indices]


@dataclass(frozen=True)
class Strategy(ABC):
    """One question's stages, certificate and final problem."""

    options: Options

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

    def default_measure(self, size: Measure, n_rows: int) -> Measure:
        """What the final solve maximises if there is no objective."""
        return size

    def warn_before_training(self, n_measured: int, m: int) -> None:  # noqa: B027
        """Say at once if the tables' sizes alone rule out a result."""

    def screen(self, data: Data, learner: Learner | None = None) -> Screened:
        """Walk until the rule stops. With no predictions, learn them on the way."""
        options, features = self.options, None
        if data.predictions is None:
            learner = learner or KernelRidge(options.n_jobs)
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
            data=data,
            candidates=self._after_the_stop(data, walk, learner),
            rows=walk.rows,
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
        choice, options = self.pose(screened), self.options
        if choice.problem is not None and choice.solution is None:
            solution = solve(choice.problem, options.solver, options.presolve, options.time_limit)
            choice = choice._replace(solution=solution)
        return self.judge(screened, choice)

    def _after_the_stop(self, data: Data, walk: Walk, learner: Learner | None) -> Candidates:
        """Now every outcome may teach the model, and the objective may see what is owned."""
        view, is_measured = walk.end(), walk.rows < data.n
        scores, places = view.scores, np.argsort(walk.rows)[data.n :]
        place = data.by_position(places, -1, -1)
        included = data.lists.included[np.argsort(place[data.lists.included])]
        if learner is not None:
            best = places[np.lexsort((places, scores[places]))[:PREDICTED_AGAIN]]
            wanted = np.unique(np.concatenate([best, place[included], walk.view.pool]))
            view = replace(view, pool=wanted[view.seen[wanted] < Seen.BAD])
            scores = learned_scores(learner, view, held_out=True)

        measure, owned = view.items.measure, np.empty(0, np.int64)
        if self.options.objective is None:
            measure = self.default_measure(measure, len(scores))
        elif data.lists.owned is not None:
            with data.naming(walk.rows):
                measure, owned = bind_beside_owned(*view.items.terms[0], data.lists.owned)
        return Candidates(
            scores=data.by_position(scores[places], np.nan, data.cut.scores),
            place=place,
            is_listed=data.by_position(data.is_listed[data.n :], False, False),
            included=included,
            curve=Chances(scores[is_measured], data.outcomes.take(walk.rows[is_measured])),
            measure=measure,
            owned=owned,
        )
