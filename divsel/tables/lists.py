"""`include`, `exclude` and `owned`, from files, data frames or plain lists."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel.data.attributes import listed
from divsel.files.ids import restored
from divsel.files.table import Table, chemical_format
from divsel.support.errors import InputError
from divsel.support.wording import OPTION, Keyword, Text
from divsel.tables.request import Request
from divsel.tables.sources import is_path, open_table
from divsel.tables.terms import Terms, frame_of


def id_column_for(request: Request, candidates: Table) -> str | None:
    """A record or a list needs names for the candidates: without `id`, the first fit column."""
    needing = [key for key in ("record", "include", "exclude") if _is_given(getattr(request, key))]
    if request.id is not None or not needing:
        return request.id
    if (name := naming_column(candidates)) is None:
        raise InputError(
            t"{Keyword(needing[0])} needs {OPTION.id}: no column of {candidates.source} names each "
            t"row"
        )
    return name


def naming_column(table: Table) -> str | None:
    """The first column that has another value in each row."""
    columns = list(table.cells.items())
    if chemical_format(table.source) and (titles := table.title_place()) is not None:
        columns.insert(0, columns.pop(titles))  # there the structures always come first
    for name, cells in columns:
        if name.strip() and all(_are_names(part.tolist()) for part in (cells.head(1000), cells)):
            return name.strip()
    return None


def _is_given(source: Any) -> bool:
    return source is not None and not (isinstance(source, list | tuple | set) and not source)


def _are_names(cells: list[str]) -> bool:
    return len(set(map(str.strip, cells)) - {""}) == len(cells)


def read_lists(request: Request, ids: pd.Index, notes: list[Text]) -> dict[str, list[str]]:
    """The options `include` and `exclude`. `ids` are the candidates', under their column's name."""
    found: dict[str, list[str]] = {"include": [], "exclude": []}
    column, sources = str(ids.name), []
    for key in found:
        if not _is_given(source := getattr(request, key)):
            continue
        if isinstance(source, str) and (
            source in ids or not (Path(source).suffix or Path(source).exists())
        ):
            source = [source]  # one ID, and not a path
        table = _open(source, key, [column], bare=True, titles=column)
        given = restored(table.text(column).tolist(), ids, table.source)
        unknown, advice = np.array([i not in ids for i in given], dtype=bool), "correct or drop it"
        other = (
            t"{advice}. The candidates go by their {column!r}: for another column, give {OPTION.id}"
        )
        table.refuse(
            unknown, "an ID that no candidate has", other if all(unknown) else advice, column
        )
        found[key] = list(dict.fromkeys(given))
        sources.append(table.source)
        notes += table.notes
    if both := sorted(set(found["include"]) & set(found["exclude"])):
        raise InputError(f"{both[0]!r} is in both {' and '.join(sources)}: take it out of one")
    return found


def _open(source: Any, name: str, columns: list[str], **reading: Any) -> Table:
    """Where one column is wanted, a plain list will do."""
    if not (is_path(source) or hasattr(source, "columns") or isinstance(source, dict)):
        source = {columns[0]: list(source) if pd.api.types.is_list_like(source) else [source]}
    return open_table(source, name, columns, **reading)


def read_owned(request: Request, terms: Terms, notes: list[Text]) -> pd.DataFrame | None:
    """The columns that the objective reads, with the names and types that the candidates' have."""
    if not _is_given(request.owned):
        return None
    if terms.objective is None:
        raise InputError(
            t"{OPTION.owned} needs an objective, which says how the picks are to differ"
        )
    like, on = terms.attributes[-1], getattr(terms.objective, "on", None)
    keys = list(like) if on is None else [getattr(key, "column", key) for key in listed(on)]
    names = [str(key).rstrip() for key in keys]  # a column that is read twice has a second key
    table = _open(request.owned, "owned", names, decimal=request.decimal, structures=request.smiles)
    notes += table.notes

    return columns_like(like, table, dict(zip(keys, names)), request).set_axis(table.cells.index)


def columns_like(
    like: pd.DataFrame, table: Table, names: dict[Any, str], request: Request
) -> pd.DataFrame:
    """A table's columns, under the keys and with the types that those of `like` have."""

    def read(key: Any, name: str) -> Any:
        if pd.api.types.is_numeric_dtype(like[key]):
            return table.numbers(name)
        # A bad SMILES is left out later, and reported.
        return table.stripped(name) if name == request.smiles else table.text(name)

    return frame_of({key: read(key, name) for key, name in names.items()}, len(table))
