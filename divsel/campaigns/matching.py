"""Which compound each result is for: one of the library's, or one from outside it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from divsel.campaigns.ledger import Ledger
from divsel.data.molecules import Molecules, compounds, refuse_most_unparsed
from divsel.files.ids import restored
from divsel.files.numerals import readings
from divsel.files.table import Table, locating
from divsel.support.wording import OPTION, Text, first_few
from divsel.tables.lists import columns_like
from divsel.tables.request import Request
from divsel.tables.terms import Terms


def rows_named_by(
    table: Table, request: Request, ledger: Ledger, notes: list[Text]
) -> tuple[np.ndarray, list[dict[str, Any]], np.ndarray]:
    """Each result's row; the outside compounds that are new; and which results can be used."""
    id_column, own = str(request.id), ledger.library.request()
    controls = t"correct it or, if it is a control well, leave it out with {OPTION.where}"
    table.refuse(table.stripped(id_column) == "", "no ID", controls, id_column)
    known = pd.Index(ledger.described.text(str(own.id)), dtype=object)
    first = pd.Series(np.arange(len(known)), known)
    first = first if known.is_unique else first[~known.duplicated()]
    ids = np.array(restored(table.text(id_column).tolist(), first.index, table.source), object)
    # A spreadsheet or a data frame may have made 17.0 of the ID 17.
    ids[:] = [i[:-2] if i.endswith(".0") and i not in first and i[:-2] in first else i for i in ids]
    rows = first.reindex(ids, fill_value=-1).to_numpy(copy=True)

    is_described = np.full(len(table), all(name in table for name in request.described_by))
    for name in request.described_by if is_described.any() else ():
        is_described &= table.stripped(name) != ""
    needs = "its structure" if request.smiles else "its features"
    advice = t"give {needs}, under {first_few(map(repr, request.described_by))}; or {controls}"
    table.refuse((rows < 0) & ~is_described, "an ID that is not in the library", advice, id_column)

    is_usable, outsiders = np.ones(len(table), dtype=bool), list[dict[str, Any]]()
    if len(places := np.flatnonzero(rows < 0)):
        outsiders, rows[places] = _outsiders(table.take(places), ids[places], request, ledger)
        is_usable = rows >= 0
        notes.append(
            f"IDs that are not in the library: {len(outsiders):,}. They teach, and are never "
            f"picked."
        )
    if len(places := np.flatnonzero(is_described & is_usable)):
        _refuse_other_content(table.take(places), rows[places], outsiders, request, ledger)
    return rows, outsiders, is_usable


def _content(table: Table, request: Request, ledger: Ledger) -> list[list[str]]:
    """Each row's structure or features. Numbers are spelled as the library's reader needs them."""
    if request.smiles is not None:
        return table.stripped(request.smiles)[:, None].tolist()
    own = replace(request, group=[], options={"size": 1})
    like = Terms.of(own, [ledger.described]).attributes[0]
    frame = columns_like(like, table, {name: name for name in request.features}, request)
    return [
        [cell if isinstance(cell, str) else repr(float(cell)) for cell in row]
        for row in frame.to_numpy(object)
    ]


def _outsiders(
    table: Table, ids: np.ndarray, request: Request, ledger: Ledger
) -> tuple[list[dict[str, Any]], np.ndarray]:
    """The new compounds, and each result's row, which is −1 if its SMILES does not parse."""
    content, start = _content(table, request, ledger), len(ledger.compounds)
    is_first = ~pd.Index(ids).duplicated()
    skeletons = np.zeros(len(table), np.uint64)
    if request.smiles is not None:
        molecules = Molecules.of(table.stripped(request.smiles), request.smiles)
        with locating({"z": table}):
            refuse_most_unparsed(~molecules.parsed, request.smiles)
        is_first, skeletons = is_first & molecules.parsed, molecules.skeletons
    firsts = np.flatnonzero(is_first)
    rows = compound = start + np.arange(len(firsts))
    if request.smiles is not None:  # it may be a compound that is known by another name
        known = ledger.library.store.part("skeletons") + [o["skeleton"] for o in ledger.outsiders]
        alike = np.flatnonzero(np.isin(np.array(known, skeletons.dtype), skeletons[firsts]))
        smiles = ledger.described.take(alike).stripped(str(ledger.library.request().smiles))
        codes = compounds(np.concatenate([smiles, molecules.smiles[firsts]]))
        everyone = pd.Series(np.concatenate([ledger.compounds[alike], rows]))
        compound = everyone.groupby(codes).transform("min").to_numpy()[len(alike) :]
    found = [
        {"cells": [ids[i], *content[i]], "compound": int(own), "skeleton": int(skeletons[i])}
        for i, own in zip(firsts, compound)
    ]
    return found, pd.Series(rows, ids[firsts]).reindex(ids, fill_value=-1).to_numpy()


def _refuse_other_content(
    table: Table,
    rows: np.ndarray,
    outsiders: list[dict[str, Any]],
    request: Request,
    ledger: Ledger,
) -> None:
    """Another lab's numbering, or a column that has slipped, would credit the wrong compounds."""
    count, given = len(ledger.compounds), _content(table, request, ledger)
    held = iter(
        _content(ledger.described.take(rows[rows < count]), ledger.library.request(), ledger)
    )
    known = [next(held) if row < count else outsiders[row - count]["cells"][1:] for row in rows]
    differs = np.array([first != second for first, second in zip(given, known)])
    first, second = (np.array(each, object)[differs] for each in (given, known))
    if request.smiles is not None and differs.any():
        codes = compounds(np.concatenate([first[:, 0], second[:, 0]]))
        differs[differs] = codes[: len(first)] != codes[len(first) :]
    elif differs.any():  # they may have been saved with fewer digits
        a, b = (readings(each.ravel())["point"].reshape(each.shape) for each in (first, second))
        differs[differs] = ~((first == second) | np.isclose(a, b, rtol=0.01, atol=0.01)).all(axis=1)
    other = "another structure" if request.smiles else "other features"
    advice = f"correct it, or drop the column {request.described_by[0]!r} if the IDs are right"
    table.refuse(differs, f"an ID that the campaign knows with {other}", advice, str(request.id))
