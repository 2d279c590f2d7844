"""Learning during the screen: a model learns from each measurement as soon as it may be seen."""

from dataclasses import replace

import numpy as np

from divsel.conformal.view import Seen, View
from divsel.data.attributes import Block, take
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data
from divsel.learn.learner import (
    Learner,
    Prediction,
    history_outcomes,
    needs_training_share,
    prepared,
    scores_of,
    training_split,
)

PREDICTED_AGAIN = 5_000
"""Besides the pool, the last model predicts this many of the best candidates that had left."""


def start_learning(data: Data, learner: Learner, seed: int) -> tuple[Data, Block]:
    """Predict the rows from the history alone. If that has too little, a training share joins it.

    This also returns what the learner reads: of the rows in use, and then of the history.
    """
    features = prepared(learner, data)
    if needs_training_share(data):
        training = training_split(data, seed)
        others = np.setdiff1d(np.arange(features.shape[0]), training)
        features = take(features, np.concatenate([others, training]))
        data = data.setting_aside(training)
    in_use, known = np.split(np.arange(features.shape[0]), [len(data.origin)])
    first = learner.predict(
        take(features, known), history_outcomes(data), take(features, in_use), 0, False
    )
    return replace(data, scores=scores_of(first.new)), features


def learned_scores(learner: Learner, view: View, held_out: bool) -> np.ndarray:
    """New scores for the view's pool, from the history and the measured rows that are in sight.

    With `held_out`, those measured rows get new scores too.
    """
    return _scores(view, _predicted(learner, view, held_out))


def last_scores(learner: Learner, view: View, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """After the stop, every outcome teaches. This gives the scores by place, and the history's."""
    candidates = np.flatnonzero(view.seen < Seen.BAD)
    best = candidates[np.argsort(view.scores[candidates], kind="stable")[:PREDICTED_AGAIN]]
    view = replace(view, pool=np.intersect1d(np.union1d(best, wanted), candidates))
    found = _predicted(learner, view, held_out=True)
    assert found.held_out is not None
    return _scores(view, found), scores_of(found.held_out[len(view.seen) - len(candidates) :])


def _predicted(learner: Learner, view: View, held_out: bool) -> Prediction:
    items, measured = view.items, np.flatnonzero(view.seen >= Seen.BAD)
    assert items.history is not None
    known = np.concatenate([measured, len(view.seen) + np.arange(len(items.history))])
    in_sight = Outcomes(view.seen[measured] == Seen.GOOD, view.quality[measured])
    outcomes, new = (
        Outcomes.joined([in_sight, items.history]),
        take(items.features, np.sort(view.pool)),
    )
    return learner.predict(take(items.features, known), outcomes, new, view.calibration, held_out)


def _scores(view: View, found: Prediction) -> np.ndarray:
    scores, measured = view.scores.copy(), np.flatnonzero(view.seen >= Seen.BAD)
    scores[np.sort(view.pool)] = scores_of(found.new)
    if found.held_out is not None:
        scores[measured] = scores_of(found.held_out[: len(measured)])
    return scores
