"""A file of distances: a square table with names, or a row for each pair."""

import os
import unicodedata

import numpy as np
import pandas as pd

from divsel.files import numerals, parquet
from divsel.files.reading import read_grid, read_table
from divsel.files.table import Table
from divsel.support.errors import InputError

MAX_NAMES = 20_000


def read_distances(path: str | os.PathLike[str], decimal: str | None = None) -> pd.DataFrame:
    """A square data frame, whose index and columns are the names.

    Parameters
    ----------
    path : str or path
        A table with the names along its top and down its first column, in which one triangle may
        be blank. Or three columns: two names and their distance, with each pair at least once.
    decimal : {"point", "comma"}, optional
        How to read 1,234 and 1.234, where the file leaves that open.
    """
    table = _grid(os.fspath(path), decimal)
    (height, width), top = table.cells.shape, list(map(_name, table.cells.iloc[0]))
    down = list(map(_name, table.cells.iloc[1:, 0]))
    starts_with_0 = numerals.readings(top[:1])["point"][0] == 0
    across = pd.Index(top[1:] if top[-1] else top[:-1])  # R writes no cell in the corner
    if height == width and starts_with_0 and (top[1:] == down or not any(top[1:]) or not any(down)):
        names = pd.Index(map(str, range(1, width + 1)), dtype=object)  # it has no names
        matrix = _numbers(table, table.cells.columns)
    elif height == width and sorted(down) == sorted(across):
        body = table.take(np.arange(1, height))
        names = body.ids(table.cells.columns[0]).rename(None)
        matrix = _numbers(body, table.cells.columns[1:][across.get_indexer(names)])
    elif width == 3:
        has_header = not any(np.isfinite(each[0]) for each in numerals.readings(top[2:]).values())
        names, matrix = _pairs(table.take(np.arange(int(has_header), height)))
    else:
        raise InputError(
            f"{table.source} has {height:,} rows of {width:,} cells. Give a square table with the "
            "same names along its top and down its first column; or three columns, with two names "
            "and their distance"
        )
    if len(names) < 2:
        raise InputError(f"{table.source} has no distances")
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    if len(gaps := np.argwhere(np.isnan(matrix))):
        first, second = names[gaps[0]]
        raise InputError(
            f"{table.source} has no distance between {first!r} and {second!r}, and lacks "
            f"{len(gaps) // 2:,} in all: give one for every pair"
        )
    return pd.DataFrame(matrix, names, names)


def _name(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).strip()


def _grid(source: str, decimal: str | None) -> Table:
    if not source.lower().endswith(tuple(parquet.ENDINGS)):
        return read_grid(source, decimal)
    cells = read_table(source, []).cells
    numbered = [f"column {place + 1}" for place in range(cells.shape[1])]
    return Table(
        source,
        pd.DataFrame(np.vstack([cells.columns, cells]), columns=numbered, dtype=object),
        decimal,
    )


def _numbers(table: Table, columns: pd.Index) -> np.ndarray:
    """With NaN for an empty cell."""
    matrix = np.full((len(table), len(columns)), np.nan)
    for place, name in enumerate(columns):
        texts = table.stripped(name)
        filled = np.flatnonzero(texts != "")
        part = table if len(filled) == len(table) else table.take(filled)
        matrix[filled, place] = part.numbers(name, texts[filled])
    return matrix


def _pairs(table: Table) -> tuple[pd.Index, np.ndarray]:
    one, other, distance = table.cells.columns
    ends = np.column_stack([table.text(one), table.text(other)])
    codes, names = pd.factorize(ends.ravel())
    if len(names) > MAX_NAMES:
        raise InputError(f"{table.source} has {len(names):,} names, and the limit is {MAX_NAMES:,}")
    first, second = codes.reshape(-1, 2).T
    values, matrix = table.numbers(distance), np.full((len(names),) * 2, np.nan)
    matrix[first, second] = values
    fault = "a distance that another row gives otherwise"
    table.refuse(matrix[first, second] != values, fault, "keep one of them", distance)
    return pd.Index(names, dtype=object), matrix
