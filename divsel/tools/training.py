"""Recognising the rows that a model was trained on, whose predictions are too good."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.hashing import row_hashes
from divsel.data.replicates import plainly_more, tell_apart
from divsel.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Training:
    """A number for each training row's features, and one for its features and outcome."""

    features: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, X: Any, y: Any) -> "Training":
        """Remember the rows, whatever their container and number type."""
        features = _hashes(_as_block(X))
        outcomes = pd.Series(np.asarray(y).ravel()[: len(features)]).infer_objects()
        return cls(features, row_hashes([features, _hashes(outcomes.to_frame())], len(features)))

    def refuse_reuse(self, X: Any, y: Any) -> None:
        """Refuse more repeats of training rows than fresh rows would have by chance."""
        trained, given = self.rows, Training.of(X, y).rows
        repeated = np.isin(given, trained).mean() if len(given) else 0.0
        # Good-Turing: a fresh row is new about as often as a training row is alone of its kind.
        by_chance = 1 - (np.unique(trained, return_counts=True)[1] == 1).sum() / len(trained)
        error = math.sqrt(by_chance * (1 - by_chance) * (1 / len(trained) + 1 / max(len(given), 1)))
        are_the_same = np.array_equal(np.sort(trained), np.sort(given))
        if repeated > by_chance + 4 * error + 0.1 or are_the_same:
            raise InputError(
                f"{repeated:.0%} of these rows were used in fit, and in-sample predictions void "
                "the guarantee: calibrate on other rows, for instance from train_test_split"
            )

    def seen_among(self, features: Block | None, n: int) -> np.ndarray:
        """The rows of both tables with a replicate in training, unless chance explains them."""
        if features is None:
            return np.zeros(0, dtype=bool)
        hashes = pd.Series(_hashes(features))
        seen = hashes.isin(self.features)
        if not seen[:n].any() or n == len(seen):
            return np.zeros(len(seen), dtype=bool)
        are_unique = not seen[n:].any() and tell_apart([features])
        return seen.to_numpy() & (
            are_unique or plainly_more(hashes[:n], seen[:n], hashes[n:], seen[n:])
        )


def stacked(first: Any, second: Any) -> Block | None:
    """Two tables of features as one block, or None if they are not tables."""
    try:
        tables = {"X": _as_block(first), "X_new": _as_block(second)}
        block = attributes.read(object(), tables)
        _hashes(attributes.take(block, np.arange(min(block.shape[0], 1))))
    except (ValueError, TypeError):  # a model may read graphs, or anything else
        return None
    return block


def _as_block(X: Any) -> Block:
    return attributes.as_table(X if np.ndim(X) < 3 else np.reshape(X, (len(X), -1)), "X")


def _hashes(block: Block) -> np.ndarray:
    """At the precision of float32, which many models cast to."""
    with np.errstate(over="ignore"):
        if sparse.issparse(block):
            return row_hashes([block.astype(np.float32)], block.shape[0])
        frame = pd.DataFrame(block).infer_objects()
        numeric = frame.select_dtypes(["number", "bool"])
        parts = [numeric.to_numpy(np.float32, na_value=math.nan)]
    parts += [
        np.asarray(values, dtype=str) for name, values in frame.items() if name not in numeric
    ]
    return row_hashes(parts, len(frame))
