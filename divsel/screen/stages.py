"""The screen: look at what is known, order the pool, let its worst part leave, and look again."""

import logging
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from divsel.data.options import Options
from divsel.data.tables import Data
from divsel.screen import plate
from divsel.screen.balanced import balanced_keys
from divsel.screen.diverse import Choice, choose_order
from divsel.screen.learners import Course, Learner, learn
from divsel.screen.screened import Screened
from divsel.screen.walk import Walk
from divsel.stopping.forecast import chance_of_bad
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
DIVERSE_STAGES, DIVERSE_STAGES_LEARNING = 2, 5


def screen(data: Data, options: Options, course: Course | None = None) -> Screened:
    """Walk until the stopping rule stops."""
    walk = Walk(data, options, course)
    bar = progress_bar(options.progress, "screening", total=walk.view.step, unit="row")
    with data.naming(walk.rows), bar:
        stages = _Stages(walk, options, None if course is None else course.learner, bar)
        if options.is_plate:
            stages.towards_a_plate()
        elif options.order == "diverse":
            stages.in_the_diverse_order()
        else:
            stages.in_a_ranked_order()
        sweep, rule = walk.advance_to_last_stage(), None
        if not options.is_plate:
            stages.give_chances()
            log.debug("the last stage plans for %r", walk.view.problem)  # checks the constraints
            rule = StoppingRule(walk.view)
    step = sweep.last if rule is None else sweep.walk(rule.stops)
    log.info("the walk from step %d stopped at step %d", sweep.last, step)
    return Screened(
        data=data,
        rows=walk.rows,
        view=walk.view,
        sweep=sweep,
        rule=rule,
        step=step,
        lessons=stages.lessons,
        left_by_rank=stages.by_rank,
        most_passing=max(walk.most_passing, walk.view.eligible),
        revealed=walk.end(),
        objective=walk.final,
        learner=stages.learner,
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
        most = DIVERSE_STAGES if self.learner is None else DIVERSE_STAGES_LEARNING
        for stage in range(1, most + 1):
            self._rank(for_forecast=True)
            if not walk.view.are_valid(np.array(walk.view.eligible), np.array(0)):
                return
            self.give_chances()
            choice = choose_order(walk.view, choice)
            walk.reorder(choice.keys)
            self.by_rank[walk.view.pool] = choice.caution == math.inf or _is_worst(walk.view)
            size = walk.view.step
            log.debug("%d rows are left, and are ordered with caution %.3g", size, choice.caution)
            target = max(int(1.1 * choice.first_wanted), size // (3 if self.learner is None else 2))
            if target > 0.8 * size or stage == most or not self._advance(target):
                return

    def towards_a_plate(self) -> None:
        """Keep the best predicted, then close in on the best plate among them."""
        walk, items = self.walk, self.walk.view.items
        if not items.size_limits[1]:  # every well is taken
            return
        by_rank, keep = plate.candidates_by_rank(items), plate.candidates_to_keep(items)
        while (size := walk.view.step) and walk.view.eligible > by_rank:
            self._rank(for_forecast=False)
            if self.options.order != "balanced":
                walk.reorder(plate.rank_keys(walk.view), walk.view.pool)
            share = LEAVING_WHEN_LARGE if size > LARGE_POOL else 2 * LEAVING
            if not self._drop(size if self.learner is None else math.ceil(share * size), by_rank):
                break
        while plate.has_core(items) and walk.view.eligible > keep:
            self._rank(for_forecast=True)
            core = plate.core_of(walk.view, self.give_chances(always=True))
            walk.reorder(~core, walk.view.scores[walk.view.pool], walk.view.pool)
            self.by_rank[walk.view.pool] = _is_worst(walk.view)
            others = int((~core).sum())
            if not self._drop(size if others < keep else math.ceil(0.6 * others), keep):
                break

    def _drop(self, most_rows: int, keep: int) -> bool:
        """Let up to `most_rows` leave, while more than `keep` candidates are left.

        Any row may be a candidate, so no move is larger than the candidates to spare. A block that
        is larger may go only if a plate would be left.
        """
        walk, size = self.walk, self.walk.view.step
        while (view := walk.view).eligible > keep and view.step > size - most_rows:
            ends = np.flatnonzero(view.block_end[:-1])
            target = max(size - most_rows, view.step - (view.eligible - keep))
            step = ends[np.searchsorted(ends, min(target, ends[-1]))]
            if view.eligible - (view.step - step) < view.items.size_limits[1]:
                break
            walk.advance(int(step))
        self.bar.update(size - walk.view.step)
        return walk.view.step < size

    def give_chances(self, *, always: bool = False) -> np.ndarray:
        """Fit the pool's blind chances of being bad, for an objective that reads them too."""
        view = self.walk.view
        if not (view.step and (always or view.items.reads_chances)):
            return np.empty(0)
        bad = chance_of_bad(view).clip(1e-6, 1 - 1e-6)
        if view.items.reads_chances:
            self.walk.give_chances(1 - bad)
        return bad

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
