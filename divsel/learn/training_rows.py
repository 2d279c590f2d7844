"""Recognising the rows that a model was trained on, whose predictions are too good."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.cleaning.replicates import names_rows, plainly_more, tell_apart
from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.hashing import row_hashes
from divsel.data.inputs import row_labels
from divsel.data.rows import Data
from divsel.data.smiles import Smiles
from divsel.support.errors import InputError, refuse_rows


@dataclass(frozen=True, eq=False)
class Training:
    """A number for each training row's features, and one for its features and outcome."""

    features: np.ndarray
    rows: np.ndarray
    ids: pd.Index  # empty unless the index names the rows

    @classmethod
    def of(cls, X: Any, y: Any) -> Training:
        """Remember the rows, whatever their container and number type."""
        features = _hashes(_as_block(X))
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


@dataclass(frozen=True)
class Features:
    """Stands for the model among the terms that read columns."""

    on: Any = None


def stack(first: Any, second: Any) -> Block:
    """Two tables of features as one block."""
    tables = {"X": _as_block(first), "X_new": _as_block(second)}
    are_frames = all(isinstance(table, pd.DataFrame) for table in tables.values())
    block = attributes.read(Features(list(tables["X"]) if are_frames else None), tables)
    head = attributes.take(block, np.arange(min(block.shape[0], 1)))
    try:
        row_hashes([head], head.shape[0])
    except TypeError as error:
        raise InputError(f"X must be a table, or a vector of text ({error})") from None
    return block


def stacked(first: Any, second: Any) -> Block | None:
    """`stack`, or None if they are not tables: a fitted model may read graphs, or anything else."""
    try:
        return stack(first, second)
    except ValueError, TypeError:
        return None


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


def to_learn_from(table: Block) -> Block:
    """What the default learner reads: one column of text as SMILES, or a frame with no gaps."""
    frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(attributes.dense(table))
    frame = frame.reset_index(drop=True).infer_objects()
    if frame.shape[1] == 1 and pd.api.types.infer_dtype(frame.iloc[:, 0]) == "string":
        return Smiles(frame.iloc[:, 0].to_numpy(object), frame.columns[0] or None)
    for name, values in frame.items():
        is_gap = (values.isna() | values.isin([np.inf, -np.inf])).to_numpy()
        refuse_rows(is_gap, "a missing or infinite value", "drop or fill it", name)
        if values.dtype == object:
            is_text = np.array([isinstance(value, str) for value in values], dtype=bool)
            if not is_text.all():
                refuse_rows(is_text, "text among other values", "give the column one type", name)
    return frame
