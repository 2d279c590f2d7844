"""The tables of features that a model reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.hashing import row_hashes
from divsel.data.smiles import Smiles
from divsel.support.errors import InputError, refuse_rows


@dataclass(frozen=True)
class Features:
    """Stands for the model among the terms that read columns."""

    on: Any = None


def stack(first: Any, second: Any) -> Block:
    """Two tables of features as one block."""
    tables = {"X": as_block(first), "X_new": as_block(second)}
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


def as_block(X: Any) -> Block:
    """Any table of features, with images or other arrays flattened to a row each."""
    return attributes.as_table(X if np.ndim(X) < 3 else np.reshape(X, (len(X), -1)), "X")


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
