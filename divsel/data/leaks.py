"""Keeping the outcomes out of what objectives and constraints read.

A column that holds the calibration rows' outcomes, and something else for the candidates, tells
which rows of the pool are candidates.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.attributes import Block, columns, is_precomputed
from divsel.support.errors import InputError

FEWEST_ROWS = 20  # with fewer, an honest column could match the outcomes by chance


def without_outcomes(term: Any, block: Block, z_cal: Any, y_cal: Any) -> Block:
    """The block, less the columns that betray the outcomes. If the term asks for one, refuse."""
    refuse_by_name(term, block, z_cal, y_cal)
    is_users = not type(term).__module__.startswith("divsel.")
    if sparse.issparse(block) or is_precomputed(term) or not (is_users or block.shape[-1] <= 200):
        return block
    y, outcome = np.asarray(y_cal).ravel(), getattr(y_cal, "name", None)
    if y.shape != (len(y_cal),):  # not a vector, which is refused elsewhere
        return block
    found = [
        name
        for name, values in columns(block)
        if (isinstance(outcome, str) and name == outcome)
        or _betrays(np.asarray(values), y, is_users)
    ]
    if found and (getattr(term, "on", None) is not None or not isinstance(block, pd.DataFrame)):
        _refuse(term, "z" if found[0] is None else found[0])
    if found and not is_users:
        _refuse(term, found[0])
    return block.drop(columns=found) if found else block


def refuse_by_name(term: Any, block: Block, z_cal: Any, y_cal: Any) -> None:
    """Refuse a term that names, or can only mean, the column that the outcomes came from."""
    outcome = getattr(y_cal, "name", None)
    if isinstance(block, pd.DataFrame):
        read = list(block) if hasattr(term, "on") else []
    else:
        read = [getattr(z_cal, "name", None)]
    if isinstance(outcome, str) and outcome in read:
        _refuse(term, outcome)


def refuse_measured_only(features: Block, n: int) -> None:
    """Refuse a feature that no candidate has. An estimator that takes gaps would see the tables."""
    if sparse.issparse(features) or features.shape[0] - n < FEWEST_ROWS:
        return
    is_gap = np.asarray(pd.isna(features)).reshape(len(features), -1)
    # A feature that most measured rows lack too may be missing by chance.
    betraying = np.flatnonzero(is_gap[n:].all(axis=0) & (is_gap[:n].sum(axis=0) < 0.7 * n))
    if len(betraying):
        names = getattr(features, "columns", range(is_gap.shape[1]))
        raise InputError(
            f"the feature {list(names)[betraying[0]]!r} is known only for measured rows, which "
            "would tell the model which rows are candidates: leave it out of X and X_new"
        )


def _betrays(values: np.ndarray, y: np.ndarray, is_users: bool) -> bool:
    """Whether the column is the outcomes, or is filled in only for the measured rows.

    A built-in term was asked to read its columns, and refuses gaps with a better message. So for
    it, only the outcomes with a filler count.
    """
    measured, new = values[: len(y)], values[len(y) :]
    if is_users and len(new) and pd.isna(new).all() and not pd.isna(measured).all():
        return True
    if len(y) < FEWEST_ROWS:
        return False
    is_filler = len(new) >= FEWEST_ROWS and all(len(pd.unique(v)) == 1 for v in (new[:20], new))
    if not (is_users or is_filler):
        return False
    is_outcome = len(pd.unique(y)) > 1 and pd.Series(measured).eq(pd.Series(y)).all()
    if not is_users:
        return bool(is_outcome)
    return bool(is_outcome or (is_filler and pd.Series(measured).eq(new[0]).mean() < 0.7))


def _refuse(term: Any, column: Hashable) -> None:
    raise InputError(
        f"{type(term).__name__} reads {column!r}, which is the outcome or is known only for "
        "measured rows: that would leak the answer. Name other columns with on="
    )
