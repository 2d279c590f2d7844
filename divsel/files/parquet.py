"""Parquet files: as text for the command, and with their types for a Parquet output."""

import io
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel.files.table import TypedNumber, as_text, refuse_too_long
from divsel.support.errors import InputError, optional

ENDINGS = (".parquet", ".pq")
FIRST_ROW = 2  # as in a spreadsheet, where row 1 is the header


def read(path: Path) -> tuple[pd.DataFrame, Any]:
    """Every column as text, indexed by row number, less the blank rows; and the Arrow table."""
    table = _typed(path)
    texts = np.empty((table.num_columns, table.num_rows), dtype=object)
    is_filled = np.zeros(table.num_rows, dtype=bool)
    for place, column in enumerate(table.columns):
        try:
            texts[place] = np.array(_texts(column), dtype=object)
        except (ValueError, OverflowError) as error:
            name = table.column_names[place]
            raise InputError(f"{path} column {name!r} cannot be read: {error}") from error
        is_filled[~is_filled] = [bool(text.strip()) for text in texts[place, ~is_filled]]
    numbers = np.arange(table.num_rows) + FIRST_ROW
    return pd.DataFrame(texts.T, numbers, table.column_names, dtype=object)[is_filled], table


def taken(whole: Any, numbers: np.ndarray) -> Any:
    """The rows of an Arrow table that have those numbers."""
    columns = [_taken(column, numbers - FIRST_ROW) for column in whole.columns]
    return _modules()[0].table(columns, schema=whole.schema)


def copy_rows(whole: Any, numbers: np.ndarray, added: Mapping[str, Any]) -> bytes:
    """A Parquet file of the rows with those numbers, and with more columns."""
    (arrow, parquet), table = _modules(), taken(whole, numbers)
    for name, values in added.items():
        table = table.append_column(name, arrow.array(values))
    parquet.write_table(table, content := io.BytesIO())
    return content.getvalue()


def _taken(column: Any, rows: np.ndarray) -> Any:
    arrow, _ = _modules()
    try:
        return column.take(rows)
    except arrow.ArrowNotImplementedError:  # Arrow cannot take rows of its view types
        values = column.to_pylist()
        return arrow.array([values[row] for row in rows], column.type)


def _modules() -> list[Any]:
    return [optional(module, "pyarrow", "parquet") for module in ("pyarrow", "pyarrow.parquet")]


def _typed(path: Path) -> Any:
    """The Arrow table, in which a data frame's index is a column like any other."""
    (arrow, parquet), content = _modules(), path.read_bytes()
    pd.DataFrame().to_parquet()  # pandas tells Arrow of its types, such as periods, on first use
    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        refuse_too_long(path, file.metadata.num_rows)
        table = file.read()
        notes = table.schema.pandas_metadata or {}
        for index in notes.get("index_columns", []):
            # Of evenly spaced whole numbers, pandas stores only the range.
            if isinstance(index, dict) and index["name"] not in (None, *table.column_names):
                values = np.arange(index["start"], index["stop"], index["step"])
                if len(values) == table.num_rows:  # or else rows were cut since it was stored
                    table = table.append_column(str(index["name"]), arrow.array(values))
        names = table.column_names
        # These say which columns are nullable, so pandas needs them to read the types back.
        types = [c | {"name": c["field_name"]} for c in notes.get("columns", []) if c["name"]]
    except InputError:
        raise
    except (arrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error
    if "index" not in names:
        names = ["index" if name == "__index_level_0__" else name for name in names]
    kept = json.dumps({"index_columns": [], "column_indexes": [], "columns": types})
    return table.rename_columns(names).replace_schema_metadata({"pandas": kept} if types else None)


def _texts(column: Any) -> list[str]:
    arrow, _ = _modules()
    kind = column.type.value_type if arrow.types.is_dictionary(column.type) else column.type
    if isinstance(kind, arrow.BaseExtensionType) or arrow.types.is_duration(kind):
        # To cast these would give the bare numbers that they are stored as.
        return ["" if pd.isna(cell) is True else str(cell) for cell in column.to_pandas()]
    with suppress(arrow.ArrowException):  # this keeps a float32's short form
        column = column.cast(arrow.string())
    cells = column.to_pylist()
    if arrow.types.is_floating(kind) or arrow.types.is_decimal(kind):
        # Arrow writes 10000000021 with an exponent, which would change an ID.
        return [
            "" if cell is None else as_text(float(cell)) if "e+" in cell else TypedNumber(cell)
            for cell in cells
        ]
    return list(map(as_text, cells))
