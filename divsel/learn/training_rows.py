"""Recognising the rows that a model was trained on, whose predictions are too good."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.cleaning.replicates import names_rows, plainly_more, tell_apart
from divsel.data.attributes import Block
from divsel.data.hashing import row_hashes
from divsel.data.inputs import row_labels
from divsel.data.rows import Data
from divsel.learn.features import as_block
from divsel.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Training:
    """A number for each training row's features, and one for its features and outcome."""

    features: np.ndarray
    rows: np.ndarray
    ids: pd.Index  # empty unless the index names the rows

    @classmethod
    def of(cls, X: Any, y: Any) -> Training:
        """Remember the rows, whatever their container and number type."""
        features = _hashes(as_block(X))
        outcomes = pd.Series(np.asarray(y).ravel()[: len(features)]).infer_objects()
        rows = row_hashes([features, _hashes(outcomes.to_frame())], len(features))
        labels = row_labels(X=X, y=y)
        return cls(
            features, rows, pd.Index([]) if labels is None or not names_rows(labels) else labels
        )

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

    def seen_in(self, data: Data) -> np.ndarray:
        """The rows of both tables with a replicate in training, unless chance explains them."""
        n, found = data.n, np.zeros(data.n + data.m, dtype=bool)
        if len(self.ids) and names_rows(data.ids_of(0)):
            ids = pd.Series(data.ids_of(0).to_flat_index().append(data.ids_of(1).to_flat_index()))
            seen = ids.isin(self.ids)
            found |= seen.to_numpy() & (not seen[n:].any() or _are_replicates(ids, seen, n))
        if data.features is not None:
            hashes = pd.Series(_hashes(data.features))
            if (seen := hashes.isin(self.features))[:n].any():
                are_unique = not seen[n:].any() and tell_apart([data.features])
                found |= seen.to_numpy() & (are_unique or _are_replicates(hashes, seen, n))
        return found


def _are_replicates(keys: pd.Series, seen: pd.Series, n: int) -> bool:
    return plainly_more(keys[:n], seen[:n], keys[n:], seen[n:])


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
