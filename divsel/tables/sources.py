"""A path or a data frame becomes a `Table`, so that both are then read by the same rules."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from divsel.files.header import Header
from divsel.files.reading import read_table, refuse_totals
from divsel.files.table import Table, as_text, refuse_too_long
from divsel.support.errors import InputError


def is_path(source: Any) -> bool:
    """Whether a table was given as a file."""
    return isinstance(source, str | os.PathLike)


def paths_among(*sources: Any) -> list[str]:
    """Those of the sources that are files."""
    return [os.fspath(source) for source in sources if is_path(source)]


def open_table(
    source: Any, name: str, wanted: Sequence[str], decimal: str | None = None, **reading: Any
) -> Table:
    """The table that has the `wanted` columns. `name` is what messages call a data frame."""
    if isinstance(source, Table):
        return source
    if is_path(source):
        return read_table(os.fspath(source), wanted, decimal, **reading)
    from divsel.data.attributes import as_table  # it loads SciPy, which a file does not need

    if isinstance(source, pd.DataFrame) and _index_is_data(source):
        source = source.reset_index()
    is_frame = hasattr(source, "columns") or isinstance(source, dict)
    if not is_frame or not isinstance(frame := as_table(source, name), pd.DataFrame):
        raise InputError(f"{name} must be a data frame or a path, and is a {type(source).__name__}")
    refuse_too_long(name, len(frame))
    names = list(map(str, frame.columns))
    Header(name, names, 1, wanted)
    texts = np.empty((len(names), len(frame)), dtype=object)
    for place, (_, column) in enumerate(frame.items()):
        texts[place] = texts_of(column)
    cells = pd.DataFrame(texts.T, columns=names, dtype=object)
    table = Table(name, cells, decimal, original=frame, dtypes=list(map(str, frame.dtypes)))
    refuse_totals(table)
    return table


def _index_is_data(frame: pd.DataFrame) -> bool:
    """Numbers with no name are mere positions. Any other index is a column, as in Parquet."""
    names = [name for name in frame.index.names if name is not None]
    if set(names or ["index"]) & set(frame.columns):
        return False
    return bool(names) or (len(frame) > 0 and frame.index.dtype.kind not in "iu")


def texts_of(column: pd.Series) -> np.ndarray:
    """The cells as a file would hold them, with nothing for a gap."""
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # such as a column of lists, which is only passed through
        codes, distinct = pd.factorize(column.map(str))
    if (values := np.asarray(distinct)).dtype.kind == "f" and values.dtype.itemsize < 8:
        distinct = values.astype(str).astype(float)  # through text, so that it gains no digits
    return np.array([*map(as_text, distinct.tolist()), ""], dtype=object)[codes]
