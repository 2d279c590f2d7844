"""Tables of text become the library's clean `Data`."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from divsel.cleaning.steps import clean
from divsel.data.options import Options
from divsel.data.rows import ID_PLACES, TABLES, Data
from divsel.data.smiles import Smiles
from divsel.files.table import Table, locating
from divsel.support.errors import InputError
from divsel.tables.conditions import refuse_pooled
from divsel.tables.filters import NO_COMPOUND, Filtered
from divsel.tables.outcomes import read_outcomes
from divsel.tables.request import Request, comparisons, described_by


def load(
    args: Namespace,
    tables: Sequence[Table],
    ids: Sequence[pd.Index],
    request: Request,
    options: Options,
) -> Data:
    """The measured table and, if there is one, the candidates'."""
    filtered = Filtered.of(args, tables)
    outcomes = read_outcomes(tables[0], args, filtered.passing)
    in_use = tables[0].take(passing := np.flatnonzero(filtered.passing))
    columns = [each.column for each in comparisons(args)]
    # The IDs are tried first, since cleaning would refuse one whose rows differ for another cause.
    refuse_pooled(in_use, ids[0].to_numpy()[passing], columns)
    predictions = list[Any]([None, None])
    if args.prediction is not None:
        predictions[: len(tables)] = [table.numbers(args.prediction) for table in tables]
    elif not described_by(args):
        raise InputError("give --prediction, or --smiles or --features to train a model on")
    elif args.best is not None:
        raise InputError("--best needs --prediction")
    z = [frame.set_axis(labels) for frame, labels in zip(request.attributes, ids)] + [None]
    features: Any = None
    if described_by(args):
        features = pd.concat([a[described_by(args)] for a in request.attributes], ignore_index=True)
    if features is not None and args.smiles is not None:
        features = Smiles(features[args.smiles].to_numpy(object), args.smiles)
    with tracing(tables):
        data = Data.of(predictions[0], outcomes, predictions[1], z[0], z[1], options, features)
        data = clean(_without(data, filtered.reasons, options), options, strict_ids=True)
    refuse_pooled(in_use, _compounds(data)[passing], columns)
    return data


def _compounds(data: Data) -> np.ndarray:
    """For each measured row, the ID of the row that it was merged with, or else its own."""
    ids = np.array(list(map(str, data.labels[0])), dtype=object)
    for row in data.left_out:
        if row.table == TABLES[0] and row.reason.startswith("merged with "):
            ids[row.position] = row.reason.removeprefix("merged with ")
    return ids


def _without(data: Data, reasons: np.ndarray, options: Options) -> Data:
    """The data less the rows that a filter on both tables gives a reason against."""
    if not (goes := reasons != "").any():
        return data
    gone = data.labels[1][goes[data.n :]]
    if len(included := gone[gone.isin(options.include)]):
        raise InputError(f"--include names {included[0]!r}, which fails --where: change either")
    return replace(data.leaving_out(goes, reasons[goes].tolist()), filtered=len(gone))


def tracing(tables: Sequence[Table]) -> AbstractContextManager[None]:
    """Trace the library's errors about rows back to the files."""
    names = ("z", "z_new"), ("z_cal", "z_new"), ("y_cal",), ID_PLACES
    return locating({name: table for pair in names for name, table in zip(pair, tables)})


def row_names(table: Table, column: str | None) -> pd.Index:
    """The IDs or, with no such column, the rows' numbers in the file."""
    if column is None:
        return pd.Index(table.cells.index, dtype=np.int64).rename(None)
    return pd.Index(table.text(column), dtype=object, name=table.own_name(column))


def left_out_table(
    data: Data, tables: Sequence[Table], owned: str | None, controls: Table
) -> pd.DataFrame:
    """The rows that were merged or left out, each with its file and its row there."""
    column, numbers = data.labels[0].name, controls.cells.index
    ids = numbers if column is None else controls.stripped(column)
    listed: list[tuple[Any, ...]] = [
        (TABLES[0], i, NO_COMPOUND, controls.source, row) for i, row in zip(ids, numbers)
    ]
    for row in sorted(data.left_out):
        if row.table == "owned":  # its IDs are its rows' numbers
            listed.append((row.table, row.id, row.reason, owned, row.id))
            continue
        table = tables[TABLES.index(row.table)]
        listed.append(
            (row.table, row.id, row.reason, table.source, table.cells.index[row.position])
        )
    return pd.DataFrame(listed, columns=["table", "id", "reason", "file", "row"])
