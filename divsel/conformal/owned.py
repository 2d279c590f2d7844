"""For the final solve: the objective on the rows of the walk, and then on the owned items."""

import numpy as np
import pandas as pd

from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.grouping import GroupLabels
from divsel.data.molecules import Molecules
from divsel.data.rows import stacked
from divsel.data.terms import Objective
from divsel.model.objectives.binding import bind
from divsel.model.objectives.measure import Measure
from divsel.support.errors import InputError, RowError


def bind_beside_owned(
    objective: Objective, block: Block, owned: Block
) -> tuple[Measure, np.ndarray]:
    """The measure, and which of its rows are owned. The screen never sees this.

    Users own what they have measured, and its near copies, so a row of the pool that
    is like an owned item would be known for a calibration row.
    """
    n_rows, total = block.shape[0], block.shape[0] + owned.shape[0]
    try:
        return bind(objective, _stacked(block, owned), total), np.arange(n_rows, total)
    except RowError as error:
        if error.rows.min() < n_rows:
            error.rows = error.rows[error.rows < n_rows]
            raise
        error.rows, error.table = error.rows - n_rows, "owned"
        raise InputError(str(error)) from None


def _stacked(block: Block, owned: Block) -> Block:
    if isinstance(block, Molecules):
        return stacked([block, owned])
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
