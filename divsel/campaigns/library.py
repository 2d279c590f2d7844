"""The library as a campaign keeps it: its cells, and which of its rows are one compound."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from divsel.campaigns import settings
from divsel.campaigns.store import Store
from divsel.data.molecules import NO_STRUCTURE, Molecules, refuse_most_unparsed
from divsel.files.table import Table, TypedNumber, locating
from divsel.similarity import similarity_of
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import OPTION, Text, first_few
from divsel.tables.columns import read_input
from divsel.tables.filters import passes
from divsel.tables.lists import naming_column
from divsel.tables.request import Request
from divsel.tables.terms import Terms, refuse_leak


def read_library(
    request: Request, source: Any, notes: list[Text]
) -> tuple[dict[str, Any], Molecules | None]:
    """The parts of a new campaign's file, and the library's parsed structures, if it has any."""
    wanted = [*filter(None, [request.id]), *request.attribute_columns]
    table = read_input(request, source, "the library", wanted, candidates=True)
    if not len(table):
        raise InputError(f"{table.source} has a header, but no rows")
    if (id_column := request.id or naming_column(table)) is None:
        raise InputError(
            t"a campaign needs {OPTION.id}: no column of {table.source} names each row"
        )
    if request.id is None:
        notes.append(t"Took {OPTION.id(id_column)}. Results must have that column too.")
    request, table = replace(request, id=id_column), replace(table, id_column=id_column)
    for name in request.attribute_columns:
        if plain_name(name) in map(plain_name, request.outcome_columns):
            refuse_leak(name)
    molecules, compounds, reasons = _compounds(request, table)
    for column in request.outcome_columns:
        if column in table and any(table.stripped(column)):
            notes.append(
                t"The library's column {column!r} is left out. Give outcomes that you know "
                t"already as {OPTION.history}, or to divsel campaign add."
            )
            table = _without(table, column)  # on a plate, it would pass for that plate's results
    notes += table.notes
    numbers, is_repeat = table.cells.index, compounds != np.arange(len(table))
    for reason, rows in [
        ("merged with an earlier row", is_repeat),
        *((r, reasons == r) for r in set(reasons) - {""}),
    ]:
        if rows.any():
            notes.append(
                f"Rows of {table.source} that are left out ({reason}): {rows.sum():,}, "
                f"at {first_few(numbers[rows])}."
            )

    read = [table.stripped(name).tolist() for name in (id_column, *request.described_by)]
    about = {
        "settings": settings.stored(request),
        "digest": hashlib.sha256(json.dumps(read).encode()).hexdigest(),
        **{"names": list(table.cells), "dtypes": table.dtypes, "aliases": table.aliases},
        "length": len(table),
        "repeats": np.column_stack([np.flatnonzero(is_repeat), compounds[is_repeat]]).tolist(),
        "left out": {r: np.flatnonzero(reasons == r).tolist() for r in set(reasons) - {""}},
    }
    parts = {"about": about, "row numbers": np.diff(numbers, prepend=0).tolist()}
    if molecules is not None:
        parts["skeletons"] = molecules.skeletons.tolist()
    for place, (_, column) in enumerate(table.cells.items()):
        cells = column.tolist()
        typed = [row for row, cell in enumerate(cells) if type(cell) is TypedNumber]
        parts[f"column {place}"] = {"cells": cells, "typed": typed}
    return parts, molecules


def _without(table: Table, column: str) -> Table:
    kept = np.delete(np.arange(table.cells.shape[1]), table.place(column))
    dtypes = [table.dtypes[place] for place in kept] if table.dtypes else ()
    return replace(table, cells=table.cells.iloc[:, kept], dtypes=dtypes)


def _compounds(request: Request, table: Table) -> tuple[Molecules | None, np.ndarray, np.ndarray]:
    """The structures; each row's compound, by its first row; and any reason against the row."""
    ids, reasons = table.text(str(request.id)), np.full(len(table), "", dtype=object)
    for where in request.where:
        if where.column in table:  # or else it is for the results
            reasons[~passes(table, where)] = f"it fails the filter {where}"
    molecules, terms = (
        None,
        Terms.of(replace(request, objective="distinct-hits", options={"size": 1}), [table]),
    )
    with locating({"z": table}):
        if request.smiles is None:
            features = terms.attributes[0][request.features]
            similarity_of(terms.objective.similarity, features)  # so that a bad value shows now
            codes, content = pd.factorize(ids)[0], pd.util.hash_pandas_object(features, index=False)
        else:
            n_jobs, smiles = request.options.get("n_jobs"), table.stripped(request.smiles)
            molecules = Molecules.of(smiles, request.smiles, to_learn=True, n_jobs=n_jobs)
            refuse_most_unparsed(~molecules.parsed, request.smiles)
            reasons[~molecules.parsed] = NO_STRUCTURE
            content = pd.Series(codes := molecules.structures(n_jobs))
    differs = (content != content.groupby(pd.factorize(ids)[0]).transform("first")).to_numpy()
    table.refuse(
        differs,
        "an ID that also names a different row",
        "give each compound its own",
        str(request.id),
    )
    return molecules, np.unique(codes, return_index=True)[1][codes], reasons


@dataclass(frozen=True, eq=False)
class Library:
    """It reads from the file only the columns that are asked for."""

    store: Store
    _columns: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def about(self) -> dict[str, Any]:
        """The settings, and all that is small."""
        return dict(self.store.part("about"))

    def __len__(self) -> int:
        return int(self.about["length"])

    def request(self, **given: Any) -> Request:
        """The campaign's keywords, with those of one step."""
        return settings.request_of(self.about["settings"], **given)

    @cached_property
    def compounds(self) -> np.ndarray:
        """For each row, the first row of its compound."""
        first = np.arange(len(self))
        rows, twins = np.array(self.about["repeats"], np.int64).reshape(-1, 2).T
        first[rows] = twins
        return first

    @cached_property
    def reasons(self) -> np.ndarray:
        """For each row, why it cannot be picked, or ""."""
        reasons = np.full(len(self), "", dtype=object)
        for reason, rows in self.about["left out"].items():
            reasons[rows] = reason
        return reasons

    def table(self, names: Sequence[str] | None = None) -> Table:
        """All the columns, or those that the keywords call so."""
        about, request = self.about, self.request()
        header = Table(
            "the library",
            pd.DataFrame(columns=about["names"]),
            request.decimal,
            about["aliases"],
            structures=request.smiles,
            titles=request.id,
            id_column=request.id,
        )
        places = range(len(about["names"])) if names is None else list(map(header.place, names))
        cells = pd.DataFrame(
            np.stack([self._column(place) for place in places]).T,
            np.cumsum(self.store.part("row numbers")),
            [about["names"][place] for place in places],
            dtype=object,
        )
        dtypes = [about["dtypes"][place] for place in places] if about["dtypes"] else ()
        return replace(header, cells=cells, dtypes=dtypes)

    def _column(self, place: int) -> np.ndarray:
        if place not in self._columns:
            column = self.store.part(f"column {place}")
            cells = column["cells"]
            for row in column["typed"]:
                cells[row] = TypedNumber(cells[row])
            self._columns[place] = np.fromiter(cells, object, len(cells))
        return self._columns[place]

    def with_their_type(self, ids: pd.Index) -> pd.Index:
        """IDs are read as text. Those that were whole numbers in a data frame go back to that."""
        dtypes = self.table([str(self.request().id)]).dtypes if self.about["dtypes"] else [""]
        return ids.astype(np.int64) if dtypes[0].lower().startswith(("int", "uint")) else ids
