"""Learning during the screen: a model learns from each measurement as soon as it may be seen."""

from dataclasses import replace

import numpy as np

from divsel.conformal.view import Seen, View
from divsel.data.attributes import Block, take
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data
from divsel.learn.learner import Learner, scores_of, training_split


def start_learning(data: Data, learner: Learner, seed: int) -> tuple[Data, Block]:
    """Set a training share aside as history, and predict the other rows from it alone.

    This also returns what the learner reads: of the rows in use, and then of the history.
    """
    training, calibration = training_split(data, seed)
    in_use = np.concatenate([calibration, data.candidate_rows])
    features, history = learner.prepare(data.features), data.take(training, training[:0])
    known, new = take(features, training), take(features, in_use)
    scores = scores_of(learner.predict(known, history.outcomes, new, 0, False).new)
    data = replace(data.take(calibration, data.candidate_rows), scores=scores, history=history)
    return data, take(features, np.concatenate([in_use, training]))


def learned_scores(learner: Learner, view: View, held_out: bool) -> np.ndarray:
    """New scores for the view's pool, from the history and the measured rows that are in sight.

    With `held_out`, those measured rows get new scores too.
    """
    items, measured, pool = view.items, np.flatnonzero(view.seen >= Seen.BAD), np.sort(view.pool)
    assert items.history is not None
    known = np.concatenate([measured, len(view.seen) + np.arange(len(items.history))])
    outcomes = Outcomes(
        good=np.concatenate([view.seen[measured] == Seen.GOOD, items.history.good]),
        quality=np.concatenate([view.quality[measured], items.history.quality]),
    )
    found = learner.predict(
        take(items.features, known),
        outcomes,
        take(items.features, pool),
        view.calibration,
        held_out,
    )
    scores = view.scores.copy()
    scores[pool] = scores_of(found.new)
    if found.held_out is not None:
        scores[measured] = scores_of(found.held_out[: len(measured)])
    return scores
