"""A path or a data frame becomes a `Table`, so that both are then read by the same rules."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from divsel.data.attributes import as_table
from divsel.files.header import Header, MissingColumn
from divsel.files.reading import read_table, refuse_totals
from divsel.files.table import Table, as_text, chemical_format, refuse_too_long
from divsel.support.errors import InputError
from divsel.support.wording import OPTION, Text
from divsel.tables.request import Request
from divsel.tables.terms import needs_structures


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
    if is_path(source):
        return read_table(os.fspath(source), wanted, decimal, **reading)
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
    table = Table(name, pd.DataFrame(texts.T, columns=names, dtype=object), decimal, original=frame)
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


def with_implied_smiles[R: Request](request: R, sources: Sequence[Any], notes: list[Text]) -> R:
    """An SDF or a SMILES file needs no `smiles` where the other keywords call for structures."""
    chemical = list(filter(chemical_format, paths_among(*sources)))
    if not chemical or request.described_by or not needs_structures(request):
        return request
    notes.append(t"Took {OPTION.smiles('smiles')}, since {chemical[0]} holds structures.")
    return replace(request, smiles="smiles")


def read_input(
    request: Request, source: Any, name: str, wanted: Sequence[str], *, candidates: bool = False
) -> Table:
    """A table that answers to the request's `smiles` and `id`, whatever it calls those columns."""
    smiles, id_column = request.smiles, request.id
    pairs = [(smiles, request.candidate_smiles), (id_column, request.candidate_id)]
    aliases = {asked: own for asked, own in pairs if candidates and asked and own}
    try:
        table = open_table(
            source,
            name,
            [aliases.get(column, column) for column in wanted],
            request.decimal,
            structures=None if smiles in aliases else smiles,
            titles=None if id_column in aliases else id_column,
            n_jobs=request.options.get("n_jobs"),
        )
    except MissingColumn as error:
        other = {smiles: OPTION.candidate_smiles, id_column: OPTION.candidate_id}.get(error.name)
        if not candidates or other is None:
            raise
        hint = t"{error.text} (if the candidates call it otherwise, give {other})"
        raise InputError(hint) from None
    aliases = {**table.aliases, **aliases}
    table = replace(
        table, aliases=aliases, structures=smiles, titles=id_column, id_column=id_column
    )
    if candidates and chemical_format(request.out or ""):
        table.structure_place()  # so that a lack of structures shows before the work is done
    return table
