"""`distances`: a matrix, and perhaps a table with its rows' groups and costs."""

from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from divsel.files.distances import read_distances
from divsel.files.table import Table, locating
from divsel.model.objectives import OBJECTIVES
from divsel.similarity.distances import distances_of
from divsel.support.errors import InputError, RowError
from divsel.support.wording import OPTION
from divsel.tables.columns import read_input
from divsel.tables.request import SubsetRequest
from divsel.tables.terms import Terms


def with_distances(request: SubsetRequest, source: Any) -> tuple[Table, Terms]:
    """The rows, and terms whose `z` has the matrix's columns, numbered, beside the named ones."""
    takers = [
        name
        for name, each in OBJECTIVES.items()
        if "metric" in signature(each.classes()[0]).parameters
    ]
    if str(request.objective).lower() not in takers or request.metric or request.similarity:
        raise InputError(
            t"{OPTION.distances} needs {OPTION.objective} {' or '.join(takers)}, and takes no "
            t"{OPTION.metric} or {OPTION.similarity}"
        )
    matrix = read_distances(request.distances, request.decimal)
    try:
        distances_of("precomputed", matrix)
    except RowError as error:
        error.table, error.first = request.distances, repr(matrix.index[error.rows[0]])
        raise
    table = _rows_of(request, source, matrix.index)
    order = matrix.index.get_indexer(table.text(str(table.id_column)))
    with locating({"z": table}):
        terms = Terms.of(replace(request, objective="none"), [table])
    z = pd.concat(
        [pd.DataFrame(matrix.to_numpy()[np.ix_(order, order)]), terms.attributes[0]], axis=1
    )
    kind = OBJECTIVES[request.objective.lower()].classes()[0]
    objective = kind(on=range(len(order)), metric="precomputed")
    return table, replace(terms, objective=objective, attributes=[z])


def _rows_of(request: SubsetRequest, source: Any, names: pd.Index) -> Table:
    wanted = request.attribute_columns + request.budget_columns
    if source is None:
        if wanted:
            raise InputError(
                t"{wanted[0]!r} is a column of a table, so give one beside {OPTION.distances}"
            )
        name = request.id or "name"
        cells = pd.DataFrame({name: names}, np.arange(1, len(names) + 1), dtype=object)
        return Table(request.distances, cells, id_column=name)
    if request.id is None:
        raise InputError(
            t"give {OPTION.id}, to say which column has the names in {OPTION.distances}"
        )
    table = read_input(request, source, "the table", [request.id, *wanted], candidates=True)
    ids = table.ids(request.id)
    table.refuse(
        ~ids.isin(names), f"a name that {request.distances} lacks", "add its distances", request.id
    )
    if absent := len(names) - len(ids):
        table.notes.append(
            f"Names in {request.distances} that {table.source} lacks are left out: {absent:,}."
        )
    return table
