"""Parquet files: as text for the command, and with their types for a Parquet output."""

import io
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel.cli.files.table import TypedNumber, as_text, refuse_too_long
from divsel.support.errors import InputError, optional

ENDINGS = (".parquet", ".pq")
FIRST_ROW = 2  # as in a spreadsheet, where row 1 is the header


def cells(path: Path) -> pd.DataFrame:
    """Every column as text, indexed by row number, less the rows that are blank."""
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
    return pd.DataFrame(texts.T, numbers, table.column_names, dtype=object)[is_filled]


def copy_rows(path: Path, numbers: np.ndarray, added: Mapping[str, Any]) -> bytes:
    """A Parquet file of the rows with those numbers, and with more columns."""
    arrow, parquet = _modules()
    table = _typed(path).take(numbers - FIRST_ROW)
    for name, values in added.items():
        table = table.append_column(name, arrow.array(values))
    parquet.write_table(table, content := io.BytesIO())
    return content.getvalue()


def _modules() -> list[Any]:
    return [optional(module, "pyarrow", "parquet") for module in ("pyarrow", "pyarrow.parquet")]


def _typed(path: Path) -> Any:
    """The Arrow table, in which a data frame's index is a column like any other."""
    (arrow, parquet), content = _modules(), path.read_bytes()
    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        refuse_too_long(path, file.metadata.num_rows)
        table = file.read()
        for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
            # Of evenly spaced whole numbers, pandas stores only the range.
            if isinstance(index, dict) and index["name"] not in (None, *table.column_names):
                values = np.arange(index["start"], index["stop"], index["step"])
                if len(values) == table.num_rows:  # or else rows were cut since it was stored
                    table = table.append_column(str(index["name"]), arrow.array(values))
        names = table.column_names
    except InputError:
        raise
    except (arrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error
    if "index" not in names:
        names = ["index" if name == "__index_level_0__" else name for name in names]
    return table.rename_columns(names).replace_schema_metadata()


def _texts(column: Any) -> list[str]:
    arrow, _ = _modules()
    kind = column.type.value_type if arrow.types.is_dictionary(column.type) else column.type
    with suppress(arrow.ArrowException):  # this keeps a float32's short form
        column = column.cast(arrow.string())
    if arrow.types.is_floating(kind) or arrow.types.is_decimal(kind):
        return ["" if cell is None else TypedNumber(cell) for cell in column.to_pylist()]
    return list(map(as_text, column.to_pylist()))
