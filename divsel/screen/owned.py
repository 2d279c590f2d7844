"""The objective, bound to the rows of the walk and then to the items that the user owns."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.grouping import GroupLabels
from divsel.data.hashing import row_hashes
from divsel.data.molecules import Molecules
from divsel.data.tables import Data
from divsel.data.terms import Objective
from divsel.model.objectives.binding import bind
from divsel.model.objectives.measure import Measure
from divsel.support.errors import InputError, RowError

THE_SAME = 0.99
"""An owned item this similar to a row may be that row, saved with fewer digits."""


class Bound(NamedTuple):
    """A measure whose last rows are owned."""

    measure: Measure
    owned: np.ndarray


def bind_twice(objective: Objective | None, block: Block, n_rows: int, data: Data) -> list[Bound]:
    """For the screen, and for the final solve.

    Users own what they have measured, so a pool row that equals an owned item would be known for a
    calibration row. The screen therefore sees only the items that are in neither table. Only
    structures tell that for sure. With features, it sees none if any might be a row; of groups,
    none.
    """
    owned = data.owned
    whole = _bound(objective, block, n_rows, owned)
    if owned is None:
        return [whole, whole]
    is_foreign = np.zeros(owned.shape[0], dtype=bool)
    if isinstance(owned, Molecules):
        own, others = (row_hashes([z.counts], len(z)) for z in (owned, block))
        is_foreign = ~np.isin(own, others)
    elif (likeness := whole.measure.likeness) is not None and not data.attributes_changed:
        is_foreign[:] = likeness.nearest(whole.owned, np.arange(n_rows)).max() < THE_SAME
    foreign = attributes.take(owned, np.flatnonzero(is_foreign)) if is_foreign.any() else None
    return [whole if is_foreign.all() else _bound(objective, block, n_rows, foreign), whole]


def _bound(objective: Objective | None, block: Block, n_rows: int, owned: Block) -> Bound:
    if owned is None:
        return Bound(bind(objective, block, n_rows), np.empty(0, np.int64))
    total = n_rows + owned.shape[0]
    try:
        return Bound(bind(objective, _stacked(block, owned), total), np.arange(n_rows, total))
    except RowError as error:
        if error.rows.min() < n_rows:
            error.rows = error.rows[error.rows < n_rows]
            raise
        error.rows, error.table = error.rows - n_rows, "owned"
        raise InputError(str(error)) from None


def _stacked(block: Block, owned: Block) -> Block:
    if isinstance(block, Molecules):
        return block.followed_by(owned)
    if isinstance(block, pd.DataFrame) and not isinstance(owned, pd.DataFrame):
        values = attributes.dense(owned).reshape(owned.shape[0], -1)
        if values.shape[1] == block.shape[1]:
            owned = pd.DataFrame(values, columns=block.columns).infer_objects()
    both = attributes.read(_AllColumns(), {"z": block, "owned": owned})
    if isinstance(block, GroupLabels):
        both = GroupLabels(both)
        both.known = block.known
    return both


class _AllColumns:
    """A reader with no `on` takes all the columns that the tables share."""
