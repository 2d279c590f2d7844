"""A table of results becomes a step. Nothing is stored unless all of it can be read."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel.campaigns.ledger import Ledger
from divsel.campaigns.store import with_nulls
from divsel.data.molecules import NO_STRUCTURE, Molecules, compounds, refuse_most_unparsed
from divsel.files.ids import restored
from divsel.files.numerals import readings
from divsel.files.table import Table, locating
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import OPTION, Text, first_few
from divsel.tables.columns import read_input
from divsel.tables.conditions import refuse_pooled
from divsel.tables.filters import passes
from divsel.tables.lists import columns_like
from divsel.tables.outcomes import criterion_of, readings_of, word
from divsel.tables.request import Request
from divsel.tables.terms import Terms
from divsel.tables.units import units_of

NOT_YET = ("", "pending")


def read_results(
    ledger: Ledger, request: Request, source: Any, name: str, notes: list[Text]
) -> dict[str, Any] | None:
    """The facts of the step, or None if the table has nothing new."""
    id_column = str(request.id)
    table = read_input(request, source, name, [id_column, *request.outcome_columns])
    try:
        table = _with_results(table, request, notes)
        rows, outsiders, is_usable = _rows_of(table, request, ledger, notes)
        table, rows = table.take(np.flatnonzero(is_usable)), rows[is_usable]
        found = readings_of(table, request, may_lack_hits=True)
        with locating({"z": table}):
            for comparison, each in zip(request.criteria, found):
                criterion_of(comparison, each)  # it refuses codes such as -999
    finally:
        notes += table.notes
    refuse_pooled(table, rows, [each.column for each in request.criteria])
    units = [units_of(table, each.column) for each in request.criteria]
    _refuse_other_units(table, units, ledger)

    facts = {
        "rows": rows.tolist(),
        "cells": table.cells.to_numpy().tolist(),
        "values": [with_nulls(each.values) for each in found],
        "signs": [each.signs.tolist() for each in found],
    }
    read = [table.place(column) for column in (id_column, *(c.column for c in request.criteria))]
    facts |= {"names": list(table.cells), "read": read}
    new = np.flatnonzero(~_are_repeats(facts, ledger))
    if repeats := len(rows) - len(new):
        notes.append(f"{repeats:,} of these results were added before, and are not added again.")
    if not len(new):
        return None
    for key in ("rows", "cells"):
        facts[key] = [facts[key][row] for row in new]
    for key in ("values", "signs"):
        facts[key] = [[column[row] for row in new] for column in facts[key]]
    return facts | {"source": Path(table.source).name, "outsiders": outsiders, "units": units}


def _with_results(table: Table, request: Request, notes: list[Text]) -> Table:
    """The rows that pass the filters, and have something in the place of an outcome."""
    for where in request.where:
        if where.column in table:
            table = _keeping(table, passes(table, where), f"they fail the filter {where}", notes)
    is_blank = np.ones(len(table), dtype=bool)
    for each in request.criteria:
        is_blank &= np.isin(list(map(str.casefold, table.stripped(each.column))), NOT_YET)
    return _keeping(table, ~is_blank, "they have no result yet", notes)


def _keeping(table: Table, kept: np.ndarray, reason: str, notes: list[Text]) -> Table:
    if numbers := table.cells.index[~kept].tolist():
        notes.append(
            f"Left out {len(numbers):,} rows of {table.source}, since {reason}: "
            f"{first_few(numbers)}."
        )
    return table.take(np.flatnonzero(kept))


def _rows_of(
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
        _keeping(table, is_usable, f"each has its {NO_STRUCTURE}", notes)
        notes.append(
            f"{len(outsiders):,} IDs are not in the library. They teach, and are never picked."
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


def _refuse_other_units(table: Table, units: list[dict[str, str]], ledger: Ledger) -> None:
    for step in ledger.batches:
        for now, before in zip(units, step.facts["units"]):
            for kind in now.keys() & before.keys():
                if now[kind] != before[kind]:
                    raise InputError(
                        f"{table.source} has the {kind} {now[kind]!r}, and {step.facts['source']} "
                        f"had {before[kind]!r}: one threshold cannot serve both, so convert them"
                    )


def _are_repeats(facts: dict[str, Any], ledger: Ledger) -> np.ndarray:
    """A result repeats an earlier one if it agrees in every column that both of them have.

    Each earlier one accounts for only one, so equal replicates within a table are all kept.
    """
    earlier = defaultdict(list)
    wanted = set(facts["rows"])
    for step in ledger.batches:
        for place, row in enumerate(step.facts["rows"]):
            if row in wanted:
                earlier[row].append(_as_compared(step.facts, place))
    repeats = np.zeros(len(facts["rows"]), dtype=bool)
    for place, row in enumerate(facts["rows"]):
        own = _as_compared(facts, place) if earlier[row] else {}
        for other in earlier[row]:
            if all(own[name] == other[name] for name in own.keys() & other.keys()):
                earlier[row].remove(other)
                repeats[place] = True
                break
    return repeats


def _as_compared(facts: dict[str, Any], place: int) -> dict[Any, Any]:
    """A result's cells, whichever program saved them."""
    cells = facts["cells"][place]
    numbers = np.fmin(*readings(cells).values())
    found: dict[Any, Any] = {
        plain_name(name): word(cell) if np.isnan(number) else f"{number:.9g}"
        for column, (name, cell, number) in enumerate(zip(facts["names"], cells, numbers))
        if column not in facts["read"] and cell.strip()
    }
    for criterion, (values, signs) in enumerate(zip(facts["values"], facts["signs"])):
        found[criterion] = None if values[place] is None else f"{signs[place]}{values[place]:.9g}"
    return found
