"""Learning during the screen: a model learns from each measurement as soon as it may be seen."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from divsel.conformal.view import Seen, View
from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.hashing import row_hashes
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data
from divsel.support.errors import InputError

TRAINING_SHARE, FEWEST_ROWS = 0.2, 10
ENOUGH_TO_START = 20
"""Small tables give up to a third of their rows, so that the first model has this many."""


class Learner(Protocol):
    """A model that is fitted afresh at each stage."""

    def prepare(self, features: Block) -> Block:
        """What it reads of all rows. Any scaling must not depend on the rows' order."""
        ...

    def predict(
        self, known: Block, outcomes: Outcomes, new: Block, hidden_bad: int, held_out: bool
    ) -> np.ndarray:
        """Predictions for `new`, higher being better, among which `hidden_bad` measured rows hide.

        With `held_out`, they are followed by one for each known row, made without its outcome.
        """
        ...


@dataclass(frozen=True, eq=False)
class Course:
    """A learner, with the features of the rows in use and then of the training share."""

    learner: Learner
    features: Block
    training: Outcomes


def training_size(n_measured: int) -> int:
    """How many measured rows are set aside to train the first model."""
    if n_measured < FEWEST_ROWS:
        raise InputError(
            f"there are {n_measured} measured rows, and training and calibrating a model takes at "
            f"least {FEWEST_ROWS}"
        )
    return max(round(TRAINING_SHARE * n_measured), min(ENOUGH_TO_START, n_measured // 3))


def start_learning(data: Data, learner: Learner, seed: int) -> tuple[Data, Course]:
    """Set a training share aside, and predict the other rows from it alone."""
    training, calibration = training_split(data, seed)
    rows = np.concatenate([calibration, data.n + np.arange(data.m)])
    features = attributes.take(learner.prepare(data.features), np.concatenate([rows, training]))
    course = Course(learner, features, data.outcomes.take(training))
    used, known = np.split(np.arange(features.shape[0]), [len(rows)])
    first = learner.predict(
        attributes.take(features, known), course.training, attributes.take(features, used), 0, False
    )
    return replace(data.take(calibration, rows[len(calibration) :]), scores=_scores(first)), course


def training_split(data: Data, seed: int) -> list[np.ndarray]:
    """The training rows and the others, at random, whatever the order of the rows in the input.

    The content enters the seed. One fixed shuffle of sorted rows would short the calibration rows
    of the same kind of row on every data set, which breaks the guarantee.
    """
    measured = [attributes.take(z, np.arange(data.n)) for z in data.blocks]
    content = row_hashes([*measured, data.outcomes.merit], data.n)
    shuffle = np.random.default_rng([seed, 4, int(content.sum())]).permutation(data.n)
    return np.split(np.argsort(content, kind="stable")[shuffle], [training_size(data.n)])


def learn(learner: Learner, view: View, held_out: bool) -> np.ndarray:
    """New scores for the view's rows, from the training share and the measured rows in sight."""
    items, measured = view.items, np.flatnonzero(view.seen >= Seen.BAD)
    assert items.training is not None
    known = np.concatenate([measured, len(view.seen) + np.arange(len(items.training))])
    outcomes = replace(
        items.training,
        good=np.concatenate([view.seen[measured] == Seen.GOOD, items.training.good]),
        merit=np.concatenate([view.merit[measured], items.training.merit]),
        criteria=(),
    )
    pool = np.sort(view.pool)
    blocks = attributes.take(items.features, known), attributes.take(items.features, pool)
    found = learner.predict(blocks[0], outcomes, blocks[1], view.calibration, held_out)
    rows, scores = np.concatenate([pool, measured]) if held_out else pool, view.scores.copy()
    scores[rows] = _scores(found[: len(rows)])
    return scores


def _scores(predictions: np.ndarray) -> np.ndarray:
    return 0.0 - without_noise(predictions)


def without_noise(predictions: np.ndarray) -> np.ndarray:
    """Keep ten digits. Threads add up a forest's trees in any order, so equal rows would get
    predictions that differ by table in the last bits, and ties split that way break the guarantee.
    """
    fraction, exponent = np.frexp(predictions)
    return np.ldexp(np.rint(fraction * 2**34), exponent - 34)
