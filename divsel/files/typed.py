"""A table's cells with their types back, for a data frame or a Parquet file."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from divsel.files import parquet
from divsel.files.table import Table
from divsel.support.errors import InputError
from divsel.support.names import names_titles

_NO_QUANTITY = re.compile(r"[^-+\d.,eE%\0]|\0[-+]?(0\d|\d{19})|-\0")  # such as 007, or a barcode


def typed_rows(table: Table, rows: np.ndarray, added: Mapping[str, Any]) -> pd.DataFrame:
    """Some rows, with more columns. A data frame's or a Parquet file's keep their own types."""
    numbers = table.cells.index.to_numpy()[rows]
    if isinstance(table.original, pd.DataFrame):
        frame = table.original.iloc[numbers]
    elif table.original is not None:
        frame = parquet.taken(table.original, numbers).to_pandas()
    else:
        columns = {place: typed_cells(table, name)[rows] for place, name in enumerate(table.cells)}
        frame = pd.DataFrame(columns).set_axis(table.cells.columns, axis=1)
    return frame.reset_index(drop=True).assign(**table.with_free_names(added))


def typed_cells(table: Table, name: str) -> Any:
    """A column as numbers, if it holds only those. IDs must read back as they are written."""
    place = table.place(name)
    if isinstance(table.original, pd.DataFrame):
        return table.original.iloc[table.cells.index, place].array
    texts = table.stripped(name)
    filled = texts != ""
    joined = "\0".join(["", *texts[filled], ""])
    was_text = bool(table.dtypes) and table.dtypes[place] in ("str", "string", "object", "category")
    if filled.any() and not was_text and not _NO_QUANTITY.search(joined):
        with suppress(InputError):
            values = np.full(len(texts), np.nan)
            values[filled] = table.take(np.flatnonzero(filled)).numbers(name, texts[filled])
            if not re.search(r"[.,eE%+]|-0", joined):
                whole = pd.array([int(text) if text else None for text in texts], "Int64")
                return whole.astype(np.int64) if filled.all() else whole
            is_id = table.id_column is not None and place == table.place(table.id_column)
            if not (is_id or names_titles(name)):
                return values
    return table.cells.iloc[:, place].to_numpy(object)
