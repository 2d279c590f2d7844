"""SDF and SMILES files as data frames, for Python. pandas reads and writes the other formats."""

import logging
import os
from pathlib import Path

import numpy as np
import pandas as pd

from divsel.chem.blocks import smiles_of_blocks
from divsel.files import numerals, sdf
from divsel.files.reading import read_table
from divsel.files.table import Table, as_text, chemical_format
from divsel.files.writing import deliver, packed, rows_bytes
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import spell

log = logging.getLogger(__name__)


def read_molecules(path: str | os.PathLike[str], *, n_jobs: int | None = None) -> pd.DataFrame:
    """Read an SDF or a SMILES file, as the command does.

    Parameters
    ----------
    path : str or path
        It ends in ``.sdf``, ``.sd``, ``.smi`` or ``.smiles``, and perhaps then ``.gz``.
    n_jobs : int, optional
        Workers that parse an SDF. By default, all cores if the file is large.

    Returns
    -------
    pandas.DataFrame
        The columns ``smiles``, ``name`` and the others, indexed by record or line number, from 1.
        A record that does not parse has an empty SMILES. A column of plain numbers has floats,
        with NaN for gaps. Any other stays text, such as one with ``>10`` or ``007``.
    """
    _format(path)
    table = read_table(os.fspath(path), [], n_jobs=n_jobs)
    for note in table.notes:
        log.warning("%s", spell(note))
    frame = table.cells.copy()
    for place, name in enumerate(frame):
        texts = frame.iloc[:, place].str.strip()
        filled = texts[texts != ""]
        is_code = plain_name(name) == "name" or filled.str.match(r"0\d|\d{16,}$").any()
        if len(filled) and not is_code and numerals.plain(filled.tolist()) is not None:
            frame.isetitem(place, texts.where(texts != "").to_numpy(float))
    return frame


def write_molecules(
    frame: pd.DataFrame,
    path: str | os.PathLike[str],
    *,
    smiles: str | None = None,
    name: str | None = None,
    source: str | os.PathLike[str] | None = None,
) -> None:
    """Write rows as an SDF or a SMILES file, by the path's ending.

    Parameters
    ----------
    frame : pandas.DataFrame
    path : str or path
    smiles, name : str, optional
        The columns of structures and of titles; by default, those of these names.
    source : str or path, optional
        The SDF that `read_molecules` read the rows from. Their records are copied as written, with
        coordinates, and gain the columns that they lack. The frame must have kept its index.
    """
    target, kind = os.fspath(path), _format(path)
    texts = [
        ["" if pd.isna(c) is True else as_text(c) for c in row] for row in frame.to_numpy(object)
    ]
    cells = pd.DataFrame(texts, frame.index, list(map(str, frame.columns)), dtype=object)
    table = Table("the data frame", cells, structures=smiles, titles=name)
    for column in filter(None, (smiles, name)):
        if column not in table:
            raise InputError(f"the data frame has no column {column!r}")
    if source is None:
        deliver({target: rows_bytes(table, np.arange(len(table)), {}, target)})
        return
    if (chemical_format(source), kind) != ("sdf", "sdf"):
        raise InputError("source is for copying records from one SDF to another: leave it out")
    if Path(path).exists() and Path(path).samefile(source):
        raise InputError(f"{path} is the source: choose another name")
    deliver({target: packed(_copied(cells, Path(source)), target)})


def _copied(cells: pd.DataFrame, source: Path) -> bytes:
    advice = "keep the index and the column 'smiles' that read_molecules gave"
    if "smiles" not in cells or cells.index.dtype.kind not in "iu" or (cells.index < 1).any():
        raise InputError(f"the rows cannot be found in {source}: {advice}")
    records = sdf.picked(source, cells.index.tolist())
    split = list(map(sdf.parts, records))
    if smiles_of_blocks([block for block, _ in split]) != cells["smiles"].tolist():
        raise InputError(f"the rows are not those records of {source}: {advice}")
    own = {"smiles", "name", "smiles_field", "name_field"}
    added = [
        [(k, v) for k, v in zip(cells, row) if v and k not in fields and k not in own]
        for row, (_, fields) in zip(cells.to_numpy(), split)
    ]
    return sdf.content(records, added)


def _format(path: str | os.PathLike[str]) -> str:
    if (kind := chemical_format(path)) is None:
        raise InputError(f"{path} must end in .sdf or .smi: pandas reads and writes other tables")
    return kind
