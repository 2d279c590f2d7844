"""An error rate: `fdr` is fixed, a stopping rule picks the step, and the size follows."""

import logging
import math

import numpy as np

from divsel.conformal.certificate import Certificate
from divsel.conformal.orders.diverse import choose_order
from divsel.conformal.screened import Screened
from divsel.conformal.stages import LARGE_POOL, LEAVING, LEAVING_WHEN_LARGE, Stages, is_worst
from divsel.conformal.stopping.rule import StoppingRule
from divsel.data.attributes import MAX_SIMILAR_ROWS
from divsel.learn.learner import training_size
from divsel.strategies import reasons
from divsel.strategies.strategy import Choice, ScreeningStrategy
from divsel.support.wording import joined, spell

log = logging.getLogger(__name__)

FAR_FROM_PASSING = 2.2
"""Above this many times α, the pool's worst rows would leave early in any order."""
CHEAP_POOL, AFFORDABLE_POOL = 1_500, 4_000
"""Rows leave by rank until the pool is cheap to compare. Past the first size they stop doing so
once the pool is near passing, and past the second once it passes."""
DIVERSE_STAGES, DIVERSE_STAGES_LEARNING = 2, 5


class ErrorRate(ScreeningStrategy):
    """The most diverse self-consistent set at the step where the walk stops."""

    def certificate(self, n: int, m: int, included: int) -> Certificate:
        most = self.options.sizes[1]
        wells = None if most is None else most - included
        return Certificate(n, m, self.options.alpha, wells, self.options.confidence)

    def warn_before_training(self, n_measured: int, m: int) -> None:
        certificate = self.certificate(n_measured - training_size(n_measured), m, 0)
        if obstacles := reasons.foreseen_obstacles(certificate, self.options):
            log.warning("No training can help: %s", spell(joined(obstacles)))

    def lead(self, stages: Stages) -> None:
        (_in_the_diverse_order if self.options.order == "diverse" else _in_a_ranked_order)(stages)

    def stopping_rule(self, stages: Stages) -> StoppingRule:
        stages.give_chances()
        log.debug("the last stage plans for %r", stages.walk.view.problem)  # checks the constraints
        return StoppingRule(stages.walk.view)

    def pose(self, screened: Screened) -> Choice:
        return Choice(screened.problem_at(screened.step) if screened.step else None, screened.step)

    def judge(self, screened: Screened, choice: Choice) -> Choice:
        if choice.problem is None or choice.solution is None:
            return choice._replace(why_empty=reasons.no_step(screened))
        # A set of a fixed size is wanted whatever its φ. Any other must beat the empty set.
        least = -np.inf if self.options.size else screened.candidates.measure.empty
        if choice.solution.value >= least:
            return choice
        return choice._replace(why_empty=reasons.no_set(screened, choice.problem, choice.solution))


def _in_a_ranked_order(stages: Stages) -> None:
    """With a learner, go on in stages until a set is valid. Otherwise there is one stage."""
    if stages.learner is not None:
        _by_rank(stages, 0, None)
    stages.rank(for_forecast=stages.options.objective is not None or bool(stages.options.planned))


def _in_the_diverse_order(stages: Stages) -> None:
    """Drop the plainly bad rows, then choose an order afresh as the stop comes nearer."""
    walk, alpha = stages.walk, stages.options.fdr
    _by_rank(stages, CHEAP_POOL if stages.learner is None else 0, FAR_FROM_PASSING * alpha)
    _by_rank(stages, AFFORDABLE_POOL, alpha)
    _fit_the_matrix(stages)
    choice = None
    most = DIVERSE_STAGES if stages.learner is None else DIVERSE_STAGES_LEARNING
    for stage in range(1, most + 1):
        stages.rank(for_forecast=True)
        if not walk.view.are_valid(np.array(walk.view.eligible), np.array(0)):
            return
        stages.give_chances()
        choice = choose_order(walk.view, choice)
        walk.reorder(choice.keys)
        stages.left_by_rank[walk.view.pool] = choice.caution == math.inf or is_worst(walk.view)
        size = walk.view.step
        log.debug("%d rows are left, and are ordered with caution %.3g", size, choice.caution)
        # Halt short of where the rule might stop. A move of under a fifth is not worth a stage.
        target = max(int(1.1 * choice.first_wanted), size // (3 if stages.learner is None else 2))
        if target > 0.8 * size or stage == most or not _advance(stages, target):
            return


def _fit_the_matrix(stages: Stages) -> None:
    """Of a pool too large to compare, keep the best predicted, if a block ends where it may."""
    view, wanted = stages.walk.view, MAX_SIMILAR_ROWS // 2
    if view.step > MAX_SIMILAR_ROWS and view.items.measure.similarity is not None:
        ends = np.flatnonzero(view.block_end[wanted:MAX_SIMILAR_ROWS])
        if len(ends):
            stages.walk.advance(wanted + int(ends[0]))


def _by_rank(stages: Stages, floor: int, level: float | None) -> None:
    """Let the worst predicted leave, until `floor` rows are left or the pool is within `level`.

    With no level, stop once a set is valid.
    """
    walk = stages.walk
    while (size := walk.view.step) > floor and not walk.view.is_within(level):
        stages.rank(for_forecast=False)
        share = LEAVING_WHEN_LARGE if size > LARGE_POOL else LEAVING
        target = floor if stages.learner is None else max(floor, int((1 - share) * size))
        if not _advance(stages, target, level):
            return


def _advance(stages: Stages, target: int, level: float | None = None) -> bool:
    """Go towards a step, but not past the first that is good enough. Says if any row left."""
    size = stages.walk.view.step
    stages.walk.advance_until(target, level)
    stages.bar.update(size - stages.walk.view.step)
    return stages.walk.view.step < size
