"""The screen: look at what is known, order the pool, let its worst part leave, and look again."""

import logging
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from divsel.data.options import Options
from divsel.data.tables import Data
from divsel.screen.balanced import balanced_keys
from divsel.screen.diverse import Choice, choose_order
from divsel.screen.learners import Course, Learner, learn
from divsel.screen.screened import Screened
from divsel.screen.walk import Walk
from divsel.stopping.rule import StoppingRule
from divsel.stopping.view import Seen, View
from divsel.support.parallel import progress_bar

log = logging.getLogger(__name__)

LEAVING, LEAVING_WHEN_LARGE, LARGE_POOL = 0.1, 0.3, 5_000
"""The share of the pool that leaves before the model may learn again."""
NEWS = 0.05
"""The model learns again once there are this many more outcomes to learn from, relatively."""
FAR_FROM_PASSING = 2.2
"""Above this many times α, the pool's worst rows would leave early in any order."""
CHEAP_POOL, AFFORDABLE_POOL = 1_500, 4_000
"""Pools that the diverse order takes whole; and that it takes if they do not yet pass."""
MOST_DIVERSE_STAGES = 6


def screen(data: Data, options: Options, course: Course | None = None) -> Screened:
    """Walk until the stopping rule stops."""
    walk = Walk(data, options, course)
    bar = progress_bar(options.progress, "screening", total=walk.view.step, unit="row")
    with data.naming(walk.rows), bar:
        stages = _Stages(walk, options, None if course is None else course.learner, bar)
        if options.order == "diverse":
            stages.in_the_diverse_order()
        else:
            stages.in_a_ranked_order()
        sweep = walk.advance_to_last_stage()
        log.debug("the last stage plans for %r", walk.view.problem)  # this checks the constraints
    rule = StoppingRule(walk.view)
    step = sweep.walk(rule.stops)
    log.info("the walk from step %d stopped at step %d", sweep.last, step)
    passing = max(walk.most_passing, walk.view.eligible)
    return Screened(
        data, walk.rows, walk.view, sweep, rule, step, stages.lessons, stages.by_rank, passing
    )


@dataclass
class _Stages:
    """The stages before the last. They decide on the walk's view alone."""

    walk: Walk
    options: Options
    learner: Learner | None
    bar: Any
    lessons: int = 0  # how often the model has learned
    _learned_from: int = -1

    def __post_init__(self) -> None:
        self.by_rank = np.ones(len(self.walk.rows), dtype=bool)  # why each row is to leave

    def in_a_ranked_order(self) -> None:
        """With a learner, go on in stages until a set is valid. Otherwise there is one stage."""
        if self.learner is not None:
            self._by_rank(0, None)
        self._rank(for_forecast=self.options.objective is not None or bool(self.options.planned))

    def in_the_diverse_order(self) -> None:
        """Drop the plainly bad rows, then choose an order afresh as the stop comes nearer."""
        walk, alpha = self.walk, self.options.fdr
        self._by_rank(CHEAP_POOL if self.learner is None else 0, FAR_FROM_PASSING * alpha)
        self._by_rank(AFFORDABLE_POOL, alpha)
        choice: Choice | None = None
        for stage in range(1, MOST_DIVERSE_STAGES + 1):
            self._rank(for_forecast=True)
            if not walk.view.are_valid(np.array(walk.view.eligible), np.array(0)):
                return
            choice = choose_order(walk.view, choice)
            walk.reorder(choice.keys)
            self.by_rank[walk.view.pool] = choice.caution == math.inf or _is_worst(walk.view)
            size = walk.view.step
            log.debug("%d rows are left, and are ordered with caution %.3g", size, choice.caution)
            target = max(int(1.1 * choice.first_wanted), size // 2)
            if target > 0.8 * size or stage == MOST_DIVERSE_STAGES or not self._advance(target):
                return

    def _by_rank(self, floor: int, level: float | None) -> None:
        """Let the worst predicted leave, until `floor` rows are left or the pool is within `level`.

        With no level, stop once a set is valid.
        """
        walk = self.walk
        while (size := walk.view.step) > floor and not walk.view.is_within(level):
            self._rank(for_forecast=False)
            share = LEAVING_WHEN_LARGE if size > LARGE_POOL else LEAVING
            target = floor if self.learner is None else max(floor, int((1 - share) * size))
            if not self._advance(target, level):
                return

    def _advance(self, target: int, level: float | None = None) -> bool:
        """Go towards a step, but not past the first that is good enough. Says if any row left."""
        size = self.walk.view.step
        self.walk.advance_until(target, level)
        self.bar.update(size - self.walk.view.step)
        return self.walk.view.step < size

    def _rank(self, *, for_forecast: bool) -> None:
        """Learn, if there is news, and order the pool by the model."""
        walk, known = self.walk, int((self.walk.view.seen >= Seen.BAD).sum())
        if self.learner is not None and walk.view.step:
            known_in_all = known + len(walk.view.items.training or ())
            is_due = known - self._learned_from >= NEWS * known_in_all or self._learned_from < 0
            if is_due or (for_forecast and not walk.view.is_held_out):
                walk.rescore(learn(self.learner, walk.view, for_forecast), for_forecast)
                self._learned_from, self.lessons = known, self.lessons + 1
        scores = walk.view.scores[walk.view.pool]
        if self.options.order == "balanced":
            walk.reorder(balanced_keys(walk.view), scores)
        elif self.learner is not None or self.options.order == "diverse":
            walk.reorder(scores)


def _is_worst(view: View) -> np.ndarray:
    """Which rows of the pool are predicted no better than any that is to outlast them."""
    scores = view.scores[view.pool]
    return scores >= np.maximum.accumulate(scores)
