"""Users' vectors and numbers become checked arrays, once."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from divsel.support.errors import MAX_ROWS, InputError, RowError, refuse_rows

AS_DAYS = "turn it into a number, such as the days since a start"


def numbers(values: Any, column: Hashable | None = None) -> np.ndarray:
    """A vector as finite floats."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        missing = pd.isna(array)
        cells = pd.Series(array, dtype=object)
        times = [isinstance(cell, date | time | timedelta | pd.Period) for cell in cells]
        is_time = (np.array(times, bool) | (array.dtype.kind in "mM")) & ~missing
        refuse_rows(is_time, "a date or a time", AS_DAYS, column)
        array = pd.to_numeric(cells, errors="coerce")
        if array.dtype.kind == "c":
            raise InputError("complex numbers cannot be ranked or added up: pass real ones")
        array = array.to_numpy(float, na_value=np.nan)
        refuse_rows(np.isnan(array) & ~missing, "text", "it must be a number", column)
    array = array.astype(float, copy=False)
    refuse_rows(~np.isfinite(array), "a missing or infinite value", "drop or fill it", column)
    return array


def refuse_masked(values: Any, name: str) -> None:
    """NumPy would drop the mask, and use whatever lies under it."""
    if np.ma.is_masked(values) and isinstance(values, np.ndarray):
        rows = np.flatnonzero(np.ma.getmaskarray(values).reshape(len(values), -1).any(axis=1))
        raise RowError("a masked value", "drop or fill it", rows, table=name)


def vector(values: Any, name: str) -> np.ndarray:
    """One value per row, of any type."""
    refuse_masked(values, name)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must hold one value per row ({error})") from error
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 2:
        raise InputError(
            f"{name} has {array.shape[1]} columns, and must have one. From predict_proba, "
            "pass the column of the good class, such as [:, 1]"
        )
    if array.ndim != 1:
        raise InputError(f"{name} must be a vector with one value per row")
    if len(array) > MAX_ROWS:
        raise InputError(
            f"{name} has {len(array):,} rows, and the limit is {MAX_ROWS:,}: "
            "use a random sample, or drop rows by a rule that treats both tables alike"
        )
    return array


def predictions(values: Any, name: str, labels: pd.Index | None) -> np.ndarray:
    """Finite predictions."""
    with naming(name, labels):
        return numbers(vector(values, name), getattr(values, "name", None))


def row_labels(**columns: Any) -> pd.Index | None:
    """The index that one table's arguments share, if any has one. Their lengths must agree."""
    given = {name: value for name, value in columns.items() if value is not None}
    lengths = {name: length(value, name) for name, value in given.items()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {count}" for name, count in lengths.items())
        raise InputError(f"lengths differ, and must be the same: {listed} rows")
    indexed = [(k, v.index) for k, v in given.items() if isinstance(v, pd.Series | pd.DataFrame)]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            raise InputError(
                f"{indexed[0][0]} and {name} have different indexes, so their rows may not match: "
                "align them, or pass plain arrays if they are in the same order"
            )
    return indexed[0][1] if indexed else None


def length(value: Any, name: str) -> int:
    """How many rows a vector or table has."""
    if isinstance(value, dict):
        return max((length(column, name) for column in value.values()), default=0)
    try:
        return int(value.shape[0]) if hasattr(value, "shape") else len(value)
    except TypeError, IndexError:
        raise InputError(f"{name} must have one entry per row, and is {value!r}") from None


def locate(error: RowError, table: str, labels: pd.Index | None) -> RowError:
    """Say in `error` which table its rows are in, and name the first as the user does."""
    error.table = table
    if labels is not None and not labels.equals(pd.RangeIndex(len(labels))):
        error.first = f"row {labels[error.rows[:1]].tolist()[0]!r}"
    return error


@contextmanager
def naming(table: str, labels: pd.Index | None) -> Iterator[None]:
    """Place each `RowError` raised inside in this table."""
    try:
        yield
    except RowError as error:
        raise locate(error, table, labels) from None


def positions(indices: Any, n_rows: int) -> np.ndarray:
    """Distinct row positions."""
    if not hasattr(indices, "__iter__"):
        raise InputError(f"indices must be a list of positions, and is {indices!r}")
    if isinstance(indices, np.ndarray) and indices.ndim == 1 and indices.dtype.kind in "iu":
        array = indices
    else:
        listed = list(indices)
        if not all(isinstance(i, Integral) and not isinstance(i, bool) for i in listed):
            raise InputError(
                "indices must be integer positions, not a mask, labels or floats: "
                "use np.flatnonzero(mask), or table.index.get_indexer(labels)"
            )
        array = np.array(listed, dtype=object)
    outside = array[(array < 0) | (array >= n_rows)]
    if len(outside):
        raise InputError(f"position {outside[0]} is out of range for {n_rows} rows")
    array = array.astype(np.int64)
    counts = np.bincount(array)
    if counts.max(initial=0) > 1:
        raise InputError(f"position {counts.argmax()} is repeated")
    return array
