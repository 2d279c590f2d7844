"""Ties that survive saving.

If one table went through float32 or was saved with few digits, values that were equal no longer
are, and every such tie breaks in favour of the same table. That voids the guarantee.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.attributes import Block
from divsel.data.molecules import Molecules

BY_CHANCE = 1e-3
"""A difference between the tables that is less likely than this is put down to saving."""
FLOAT32_ERROR = 1.2e-7
NEARLY_EQUAL = 1e-6
"""Relative. It covers float32, and anything saved with seven digits or more."""
ROUGHLY_EQUAL = 0.05
"""Relative. It covers float16, and digits that were cut off."""
DECIMALS, DIGITS = np.arange(16), np.arange(2, 7)


def at_equal_precision(values: np.ndarray, n: int) -> np.ndarray:
    """Both tables' values, the first `n` being one table's, at the coarser of their precisions.

    If the precisions do not plainly differ, this returns `values` itself.

    Examples
    --------
    >>> at_equal_precision(np.array([1 / 3, 2 / 3] * 10 + [0.33, 0.67] * 10), 20)[18:22]
    array([0.33, 0.67, 0.33, 0.67])
    """
    if n in (0, len(values)):
        return values
    with np.errstate(all="ignore"):  # scaling the largest and smallest floats may overflow
        return _joining_split_ties(_on_the_coarser_grid(values, n), n)


def block_at_equal_precision(block: Block, n: int) -> Block:
    """`at_equal_precision` for each column whose values repeat: no other has ties to lose."""
    if isinstance(block, Molecules) or sparse.issparse(block) or not 0 < n < len(block):
        return block
    is_frame = isinstance(block, pd.DataFrame)
    kinds = [t.kind for t in block.dtypes] if is_frame else [block.dtype.kind]
    if "f" not in kinds:
        return block
    places = np.flatnonzero(np.equal(kinds, "f")) if is_frame else np.arange(block[0].size)
    values: Any = block.iloc[:, places].to_numpy(float, na_value=np.nan) if is_frame else block
    values = values.reshape(len(block), -1).astype(float, copy=False)
    samples = [np.sort(part[:1000], axis=0) for part in (values[:n], values[n:])]
    repeats = np.max([(s[1:] == s[:-1]).sum(axis=0) / len(s) for s in samples], axis=0)
    are_bits = np.all([((s == 0) | (s == 1)).all(axis=0) for s in samples], 0)
    changed = {}
    for i in np.flatnonzero((repeats > 0.1) & ~are_bits & np.isfinite(values).all(axis=0)):
        if (alike := at_equal_precision(column := values[:, i], n)) is not column:
            changed[places[i]] = alike
    if changed:
        block = block.copy() if is_frame else block.astype(float, order="C")
    for place, column in changed.items():
        if is_frame:
            block.isetitem(place, column)
        else:
            block.reshape(len(block), -1)[:, place] = column
    return block


def _places(values: np.ndarray, grid: tuple[bool, np.ndarray]) -> np.ndarray:
    """The decimal places that a grid keeps: a fixed number, or a number of significant digits."""
    significant, count = grid
    if not significant:
        return count + np.zeros_like(values)
    return count - 1 - np.floor(np.log10(np.where(values == 0, 1, np.abs(values))))


def _on_grid(values: np.ndarray, grid: tuple[bool, np.ndarray]) -> np.ndarray:
    scaled = values * 10.0 ** _places(values, grid)
    return np.abs(scaled - np.rint(scaled)) <= FLOAT32_ERROR * np.abs(scaled)


def _grids_of(values: np.ndarray) -> list[tuple[bool, np.ndarray]]:
    """The fewest decimals, and the fewest significant digits, that write all the values."""
    found = []
    for significant, counts in ((False, DECIMALS), (True, DIGITS)):
        likely = counts[_on_grid(values[:32], (significant, counts[:, None])).all(axis=1)]
        for count in likely:
            if _on_grid(values, (significant, count)).all():
                found.append((significant, count))
                break
    return found


def _on_the_coarser_grid(values: np.ndarray, n: int) -> np.ndarray:
    """If one table is all round numbers and the other plainly is not, round both."""
    suspects = []
    for coarse, fine in ((values[:n], values[n:]), (values[n:], values[:n])):
        for grid in _grids_of(coarse):
            # The chance that all the values off the grid would fall in the same table.
            off = np.arange(np.count_nonzero(~_on_grid(fine, grid)))
            if np.prod((len(fine) - off) / (len(values) - off)) < BY_CHANCE:
                suspects.append(grid)
    if not suspects:
        return values
    scale = 10.0 ** min((_places(values, grid) for grid in suspects), key=np.mean)
    scaled = values * scale
    # Programs round a half up, down or to even, so both of its neighbours become one value.
    doubt = np.minimum(FLOAT32_ERROR * np.abs(scaled), 0.01)
    below, above = np.rint(scaled - doubt) / scale, np.rint(scaled + doubt) / scale
    levels = np.unique(np.concatenate([below, above]))
    joins_the_last = np.isin(levels, above[below < above])
    return _first_of_each_run(levels, joins_the_last)[np.searchsorted(levels, below)]


def _joining_split_ties(values: np.ndarray, n: int) -> np.ndarray:
    """Join neighbouring values that plainly go with the tables, whatever rounded them."""
    levels = np.unique(values)
    if len(levels) == len(values):
        return values
    level, share = np.searchsorted(levels, values), n / len(values)
    first, last = (np.bincount(part, minlength=len(levels)) for part in (level[:n], level[n:]))
    # The log of the chance that a value's rows would all be in the one table that has them.
    one_sided = first * (last == 0) * math.log(share) + last * (first == 0) * math.log(1 - share)
    evidence = one_sided[1:] + one_sided[:-1]
    gaps = np.diff(levels) / np.maximum(np.abs(levels[1:]), np.abs(levels[:-1]))
    near: np.ndarray = gaps <= NEARLY_EQUAL
    joined = near & (evidence[near].min(initial=0) < math.log(BY_CHANCE / max(near.sum(), 1)))
    # Wider gaps need far more evidence, each for itself. Whole numbers were not rounded.
    opposed = np.maximum(np.minimum(first[1:], last[:-1]), np.minimum(first[:-1], last[1:])) >= 5
    are_whole = (levels[1:] == np.rint(levels[1:])) & (levels[:-1] == np.rint(levels[:-1]))
    joined |= (gaps <= ROUGHLY_EQUAL) & opposed & ~are_whole & (evidence < 2 * math.log(BY_CHANCE))
    if not joined.any():
        return values
    return _first_of_each_run(levels, np.concatenate([[False], joined]))[level]


def _first_of_each_run(levels: np.ndarray, joins_the_last: np.ndarray) -> np.ndarray:
    starts = np.where(joins_the_last, 0, np.arange(len(levels)))
    return levels[np.maximum.accumulate(starts)]
