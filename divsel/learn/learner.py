"""What a learner is, and the share of the measured rows that its first model is trained on."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.hashing import row_hashes
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data, stacked
from divsel.support.errors import InputError

TRAINING_SHARE, FEWEST_ROWS = 0.2, 10
ENOUGH_TO_START = 20
"""Small tables give up to a third of their rows, so that the first model has this many."""
FEWEST_OF_EACH = 5
"""A history of that size starts the model alone, if it has this many good rows and bad ones."""


class Prediction(NamedTuple):
    """A learner's answer. Higher is better."""

    new: np.ndarray
    held_out: np.ndarray | None = None  # for each known row, made without its own outcome


class Learner(Protocol):
    """A model that is fitted afresh whenever there is more to learn from."""

    def prepare(self, features: Block, sets_scale: Any = slice(None)) -> Block:
        """What it reads of all rows. Any scale comes from those marked, whatever their order."""
        ...

    def predict(
        self, known: Block, outcomes: Outcomes, new: Block, hidden_bad: int, held_out: bool
    ) -> Prediction:
        """Learn from the known rows, and predict `new`, among which `hidden_bad` bad ones hide."""
        ...


def prepared(learner: Learner, data: Data) -> Block:
    """What the learner reads of the rows in use, and then of the history."""
    features = stacked([data.features, *(part.features for part in data.history)])
    # Listed rows may be near copies of measured ones, so they must not move a scale.
    return learner.prepare(features, ~np.pad(data.is_listed, (0, sum(p.n for p in data.history))))


def history_outcomes(data: Data) -> Outcomes:
    """Of all the parts of the history."""
    return Outcomes.joined([part.outcomes for part in data.history])


def scores_from_every_outcome(learner: Learner, data: Data) -> np.ndarray:
    """With no screen: of the rows in use and then of the history, held out where measured."""
    features = prepared(learner, data)
    measured = np.argsort(data.content()[: data.n], kind="stable")  # the same in any input order
    known = np.concatenate([measured, np.arange(len(data.origin), features.shape[0])])
    outcomes = Outcomes.joined([data.outcomes.take(measured), history_outcomes(data)])
    blocks = attributes.take(features, known), attributes.take(features, data.candidate_rows)
    found, scores = (
        learner.predict(blocks[0], outcomes, blocks[1], 0, True),
        np.empty(features.shape[0]),
    )
    scores[data.candidate_rows], scores[known] = found.new, found.held_out
    return scores_of(scores)


def needs_training_share(data: Data) -> bool:
    """Whether the history alone is too little to start a model."""
    good = history_outcomes(data).good
    return len(good) < ENOUGH_TO_START or min(good.sum(), (~good).sum()) < FEWEST_OF_EACH


def training_size(n_measured: int) -> int:
    """How many measured rows are set aside to train the first model."""
    if n_measured < FEWEST_ROWS:
        raise InputError(
            f"there are {n_measured} measured rows, and training and calibrating a model takes at "
            f"least {FEWEST_ROWS}"
        )
    return max(round(TRAINING_SHARE * n_measured), min(ENOUGH_TO_START, n_measured // 3))


def training_split(data: Data, seed: int) -> np.ndarray:
    """The training rows, at random, whatever the order of the rows in the input.

    The content enters the seed. One fixed shuffle of sorted rows would short the calibration rows
    of the same kind of row on every data set, which breaks the guarantee.
    """
    measured = [attributes.take(z, np.arange(data.n)) for z in data.blocks]
    content = row_hashes([*measured, data.outcomes.quality], data.n)
    shuffle = np.random.default_rng([seed, 4, int(content.sum())]).permutation(data.n)
    return np.argsort(content, kind="stable")[shuffle][: training_size(data.n)]


def scores_of(predictions: np.ndarray) -> np.ndarray:
    """A learner's predictions, turned so that the lowest is best."""
    return 0.0 - without_noise(predictions)


def without_noise(predictions: np.ndarray) -> np.ndarray:
    """Keep ten digits.

    Threads add up a forest's trees in any order, so equal rows could get predictions that differ
    by table in the last bits. Ties that are split in that way break the guarantee.
    """
    fraction, exponent = np.frexp(predictions)
    return np.ldexp(np.rint(fraction * 2**34), exponent - 34)
