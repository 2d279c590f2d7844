"""With no screen, and so no guarantee: for measured rows that are no random sample."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from divsel.conformal.candidates import Candidates
from divsel.conformal.numbering import blind_order, bound_terms
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.learn.learner import Learner, scores_from_every_outcome
from divsel.strategies.filling import judged_plate, likeliest_plate, plate_problem
from divsel.strategies.strategy import Answer, Choice, Strategy
from divsel.support.wording import Text

MOST_FULLY_ORDERED = 100_000
"""Of more candidates, those that are equal in prediction and in content keep their order."""


class UnscreenedPlate(Strategy):
    """Every measured row teaches the model, and the plate is chosen among all the candidates."""

    def answer(self, data: Data, learner: Learner | None) -> Answer:
        candidates = _unscreened(data, self.options, learner)
        choice = plate_problem(candidates, np.empty(0, np.int64), 0).solved(self.options)
        return Answer(candidates, judged_plate(candidates, choice))


@dataclass(frozen=True)
class RandomPlate(Strategy):
    """A uniform draw from the `top` best predicted, or from all. Under constraints, a random plate.

    The candidates that it was drawn from are the answer's `pickable[:top]`.
    """

    seed: Sequence[int]
    top: int | None = None

    def answer(self, data: Data, learner: Learner | None) -> Answer:
        candidates = _unscreened(data, self.options, learner)
        among, draws = candidates.pickable[: self.top], np.ones(len(data.origin))
        draws[data.rows_of(among)] = np.random.default_rng(self.seed).random(len(among))
        facts = {each.name: getattr(candidates, each.name) for each in fields(candidates)}
        lottery = replace(_Lottery(**facts), row_scores=draws)
        choice = judged_plate(lottery, likeliest_plate(lottery))
        if choice.solution is not None and len(choice.positions):  # nothing was optimised
            drawn = replace(
                choice.solution, value=np.nan, bound=np.nan, status="feasible", proved_by=None
            )
            choice = choice._replace(solution=drawn)
        return Answer(candidates, choice)


class _Lottery(Candidates):
    """The scores are uniform random numbers, so the likeliest plate is a random one."""

    @cached_property
    def chances(self) -> np.ndarray:
        return 1 - self.scores


@dataclass(frozen=True)
class NoErrorRate(Strategy):
    """No set can be said to keep an error rate, so the answer is the empty one."""

    reason: Text

    def answer(self, data: Data, learner: Learner | None) -> Answer:
        return Answer(_unscreened(data, self.options, learner), Choice(None, 0, None, self.reason))


def _unscreened(data: Data, options: Options, learner: Learner | None) -> Candidates:
    if learner is None:
        scores = np.concatenate([data.scores, *(part.scores for part in data.history)])
    else:
        scores = scores_from_every_outcome(learner, data)
        data = replace(data, scores=scores[: len(data.origin)])
    if data.m > MOST_FULLY_ORDERED:
        rows = np.lexsort((data.content(), data.scores))
    else:
        rows, _ = blind_order(data, np.zeros(len(data.origin)), options)
    with data.naming(rows):
        terms, measure = bound_terms(data, options, rows)
    return Candidates.of(data, options, rows, terms, measure, scores)
