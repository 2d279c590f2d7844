"""A file of distances: a square table with names, or a row for each pair."""

import os

import numpy as np
import pandas as pd

from divsel.files import numerals
from divsel.files.reading import read_table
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
    table = read_table(os.fspath(path), [], decimal)
    heads = pd.Index([name.strip() for name in table.cells], dtype=object)
    numbered = [f"column {place + 1}" for place in range(len(heads))]
    cells = table.cells.set_axis(numbered, axis=1)
    is_square = len(heads) == len(cells) + 1 and set(heads[1:]) == set(cells.iloc[:, 0].str.strip())
    if is_square:
        names, matrix = _square(Table(table.source, cells, decimal), heads[1:])
    elif len(heads) == 3:
        if numerals.are_numbers([heads[2]])[0]:  # there is no header, so that was the first pair
            first = pd.DataFrame(
                [list(heads)], [max(min(cells.index, default=2) - 1, 1)], numbered, object
            )
            cells = pd.concat([first, cells])
        names, matrix = _pairs(Table(table.source, cells, decimal))
    else:
        raise InputError(
            f"{table.source} has {len(cells):,} rows of {len(heads):,} cells. Give a square table "
            "with the same names along its top and down its first column; or three columns, with "
            "two "
            "names and their distance"
        )
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    if len(gaps := np.argwhere(np.isnan(matrix))):
        first, second = names[gaps[0]]
        raise InputError(
            f"{table.source} has no distance between {first!r} and {second!r}, and lacks "
            f"{len(gaps) // 2:,} in all: give one for every pair"
        )
    return pd.DataFrame(matrix, names, names)


def _square(table: Table, heads: pd.Index) -> tuple[pd.Index, np.ndarray]:
    names, matrix = table.ids("column 1").rename(None), np.full((len(table),) * 2, np.nan)
    for place, name in zip(names.get_indexer(heads), table.cells.columns[1:]):
        texts = table.stripped(name)
        filled = np.flatnonzero(texts != "")
        part = table if len(filled) == len(table) else table.take(filled)
        matrix[filled, place] = part.numbers(name, texts[filled])
    return names, matrix


def _pairs(table: Table) -> tuple[pd.Index, np.ndarray]:
    ends = np.column_stack([table.text("column 1"), table.text("column 2")])
    codes, names = pd.factorize(ends.ravel())
    if len(names) > MAX_NAMES:
        raise InputError(f"{table.source} has {len(names):,} names, and the limit is {MAX_NAMES:,}")
    first, second = codes.reshape(-1, 2).T
    values, matrix = table.numbers("column 3"), np.full((len(names),) * 2, np.nan)
    matrix[first, second] = values
    fault = "a distance that another row gives otherwise"
    table.refuse(matrix[first, second] != values, fault, "keep one of them", "column 3")
    return pd.Index(names, dtype=object), matrix
