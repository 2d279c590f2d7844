"""A screened plate: the size is fixed, and what is certified follows from where the walk stops."""

import math

import numpy as np

from divsel.conformal.certificate import USUAL_CONFIDENCE, Certificate
from divsel.conformal.orders import plate
from divsel.conformal.screened import Screened
from divsel.conformal.stages import LARGE_POOL, LEAVING, LEAVING_WHEN_LARGE, Stages, is_worst
from divsel.data.attributes import MAX_SIMILAR_ROWS
from divsel.strategies.filling import judged_plate, plate_problem
from divsel.strategies.strategy import Choice, ScreeningStrategy


class ScreenedPlate(ScreeningStrategy):
    """The walk ends when few candidates are left to spare."""

    def certificate(self, n: int, m: int, included: int) -> Certificate:
        wells, confidence = (self.options.size or 0) - included, self.options.confidence
        return Certificate(n, m, wells=wells, confidence=confidence or USUAL_CONFIDENCE)

    def lead(self, stages: Stages) -> None:
        _towards_a_plate(stages)

    def pose(self, screened: Screened) -> Choice:
        return plate_problem(
            screened.candidates, screened.eligible_at(screened.step), screened.step
        )

    def judge(self, screened: Screened, choice: Choice) -> Choice:
        return judged_plate(screened.candidates, choice)


def _towards_a_plate(stages: Stages) -> None:
    """Keep the best predicted, then close in on the best plate among them."""
    walk, items = stages.walk, stages.walk.view.items
    if not items.size_limits[1]:  # every well is taken
        return
    by_rank, keep = plate.candidates_by_rank(items), plate.candidates_to_keep(items)
    while (size := walk.view.step) and walk.view.eligible > by_rank:
        stages.rank(for_forecast=False)
        if stages.options.order != "balanced":
            walk.reorder(plate.rank_keys(walk.view), walk.view.pool)
        share = LEAVING_WHEN_LARGE if size > LARGE_POOL else 2 * LEAVING
        if not _drop(stages, size if stages.learner is None else math.ceil(share * size), by_rank):
            break
    if plate.has_best_subset(items) and items.options.compares_rows:
        # With many measured rows, the pool may still be too large for one matrix of similarities.
        _drop(stages, walk.view.step - MAX_SIMILAR_ROWS, keep)
    while plate.has_best_subset(items) and walk.view.eligible > keep:
        stages.rank(for_forecast=True)
        best = plate.best_subset(walk.view, stages.give_chances(always=True))
        walk.reorder(~best, walk.view.scores[walk.view.pool], walk.view.pool)
        stages.left_by_rank[walk.view.pool] = is_worst(walk.view)
        size, others = walk.view.step, int((~best).sum())
        if not _drop(stages, size if others < keep else math.ceil(0.6 * others), keep):
            break


def _drop(stages: Stages, most_rows: int, keep: int) -> bool:
    """Let up to `most_rows` leave, while more than `keep` candidates are left.

    Any row may be a candidate, so no move is larger than the candidates to spare. A block that
    is larger may go only if a plate would be left.
    """
    walk, size = stages.walk, stages.walk.view.step
    while (view := walk.view).eligible > keep and view.step > size - most_rows:
        ends = np.flatnonzero(view.block_end[:-1])
        target = max(size - most_rows, view.step - (view.eligible - keep))
        step = ends[np.searchsorted(ends, min(target, ends[-1]))]
        if view.eligible - (view.step - step) < view.items.size_limits[1]:
            break
        walk.advance(int(step))
    stages.bar.update(size - walk.view.step)
    return walk.view.step < size
