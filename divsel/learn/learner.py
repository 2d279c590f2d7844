"""What a learner is, and the share of the measured rows that its first model is trained on."""

from typing import NamedTuple, Protocol

import numpy as np

from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.hashing import row_hashes
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data
from divsel.support.errors import InputError

TRAINING_SHARE, FEWEST_ROWS = 0.2, 10
ENOUGH_TO_START = 20
"""Small tables give up to a third of their rows, so that the first model has this many."""


class Prediction(NamedTuple):
    """A learner's answer. Higher is better."""

    new: np.ndarray
    held_out: np.ndarray | None = None  # for each known row, made without its own outcome


class Learner(Protocol):
    """A model that is fitted afresh whenever there is more to learn from."""

    def prepare(self, features: Block) -> Block:
        """What it reads of all rows. Any scaling must not depend on the rows' order."""
        ...

    def predict(
        self, known: Block, outcomes: Outcomes, new: Block, hidden_bad: int, held_out: bool
    ) -> Prediction:
        """Learn from the known rows, and predict `new`, among which `hidden_bad` bad ones hide."""
        ...


def training_size(n_measured: int) -> int:
    """How many measured rows are set aside to train the first model."""
    if n_measured < FEWEST_ROWS:
        raise InputError(
            f"there are {n_measured} measured rows, and training and calibrating a model takes at "
            f"least {FEWEST_ROWS}"
        )
    return max(round(TRAINING_SHARE * n_measured), min(ENOUGH_TO_START, n_measured // 3))


def training_split(data: Data, seed: int) -> list[np.ndarray]:
    """The training rows and the others, at random, whatever the order of the rows in the input.

    The content enters the seed. One fixed shuffle of sorted rows would short the calibration rows
    of the same kind of row on every data set, which breaks the guarantee.
    """
    measured = [attributes.take(z, np.arange(data.n)) for z in data.blocks]
    content = row_hashes([*measured, data.outcomes.quality], data.n)
    shuffle = np.random.default_rng([seed, 4, int(content.sum())]).permutation(data.n)
    return np.split(np.argsort(content, kind="stable")[shuffle], [training_size(data.n)])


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
