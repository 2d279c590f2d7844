"""What all stages share: learning from what is known, and ranking the pool by it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from divsel.conformal.learning import learned_scores
from divsel.conformal.orders.balanced import balanced_keys
from divsel.conformal.stopping.forecast import chance_of_bad
from divsel.conformal.view import Seen, View
from divsel.conformal.walk import Walk
from divsel.data.options import Options
from divsel.learn.learner import Learner

LEAVING, LEAVING_WHEN_LARGE, LARGE_POOL = 0.1, 0.3, 5_000
"""The share of the pool that leaves before the model may learn again."""
REFIT_AFTER = 0.05
"""The model is fitted again once the outcomes that it may see have grown by this share."""


@dataclass
class Stages:
    """The stages before the last. They decide on the walk's view alone."""

    walk: Walk
    options: Options
    learner: Learner | None
    bar: Any
    refits: int = 0  # how often the model has learned
    _learned_from: int = -1

    def __post_init__(self) -> None:
        self.left_by_rank = np.ones(len(self.walk.rows), dtype=bool)  # see `Screened`

    def give_chances(self, *, always: bool = False) -> np.ndarray:
        """Fit the pool's blind chances of being bad, for an objective that reads them too."""
        view = self.walk.view
        if not (view.step and (always or view.items.measure.reads_chances)):
            return np.empty(0)
        bad = chance_of_bad(view).clip(1e-6, 1 - 1e-6)
        if view.items.measure.reads_chances:
            self.walk.give_chances(1 - bad)
        return bad

    def rank(self, *, for_forecast: bool) -> None:
        """Refit the model if that is due, and order the pool by the model."""
        walk, known = self.walk, int((self.walk.view.seen >= Seen.BAD).sum())
        if self.learner is not None and walk.view.step:
            known_in_all = known + len(walk.view.items.history or ())
            is_due = (
                known - self._learned_from >= REFIT_AFTER * known_in_all or self._learned_from < 0
            )
            if is_due or (for_forecast and not walk.view.is_held_out):
                walk.rescore(learned_scores(self.learner, walk.view, for_forecast), for_forecast)
                self._learned_from, self.refits = known, self.refits + 1
        scores = walk.view.scores[walk.view.pool]
        if self.options.order == "balanced":
            walk.reorder(balanced_keys(walk.view), scores)
        elif self.learner is not None or self.options.order == "diverse":
            walk.reorder(scores)


def is_worst(view: View) -> np.ndarray:
    """Which rows of the pool are predicted no better than any that is to outlast them."""
    scores = view.scores[view.pool]
    return scores >= np.maximum.accumulate(scores)
