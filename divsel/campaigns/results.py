"""A table of results becomes a step. Nothing is stored unless all of it can be read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel.campaigns.ledger import NOT_YET, Ledger
from divsel.campaigns.matching import rows_named_by
from divsel.campaigns.repeats import are_repeats
from divsel.campaigns.store import with_nulls
from divsel.data.molecules import NO_STRUCTURE
from divsel.files.header import Header, MissingColumn
from divsel.files.table import Table, locating
from divsel.learn.learner import FEWEST_ROWS
from divsel.support.errors import InputError, RowError
from divsel.support.names import plain_name
from divsel.support.wording import OPTION, Text, first_few
from divsel.tables.columns import read_input
from divsel.tables.conditions import refuse_pooled
from divsel.tables.filters import passes
from divsel.tables.outcomes import Readings, are_equal, criterion_of, readings_of
from divsel.tables.request import Request
from divsel.tables.units import units_of

HISTORY = "the history"
NO_NUMBER_ADVICE = (
    'write a number, a bound such as ">30", "failed" for a well that gave no result, or "pending"'
)


def read_results(
    ledger: Ledger,
    request: Request,
    source: Any,
    name: str,
    notes: list[Text],
    needed: Sequence[str] = (),
) -> dict[str, Any] | None:
    """The facts of the step, or None if the table has nothing new."""
    id_column, table = str(request.id), _table(ledger, request, source, name)
    Header(table.source, list(table.cells), 1, needed)  # so that a misspelt filter is refused
    read_notes, table = table.notes, _with_results(table, request, notes)
    rows, outsiders, is_usable = rows_named_by(table, request, ledger, notes)
    table, rows = _keeping(table, is_usable, NO_STRUCTURE, notes), rows[is_usable]
    found = _readings(table, request)
    notes += read_notes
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
    is_repeat = are_repeats(facts, ledger)
    notes += _on_earlier_results(table, rows, is_repeat, ledger)
    notes += _on_the_range(found, request, ledger)
    new = np.flatnonzero(~is_repeat)
    if not len(new):
        return None
    for key in ("rows", "cells"):
        facts[key] = [facts[key][row] for row in new]
    for key in ("values", "signs"):
        facts[key] = [[column[row] for row in new] for column in facts[key]]
    return facts | {"source": Path(table.source).name, "outsiders": outsiders, "units": units}


def _table(ledger: Ledger, request: Request, source: Any, name: str) -> Table:
    """A plate's own file comes back with the library's names. A history may have no IDs."""
    id_column, outcomes = str(request.id), request.outcome_columns
    try:
        return read_input(request, source, name, [id_column, *outcomes])
    except MissingColumn as error:
        if error.name != id_column:
            raise
        if (own := ledger.library.about["aliases"].get(id_column)) is not None:
            as_in_the_library = replace(request, candidate_id=own)
            with suppress(MissingColumn):
                wanted = [id_column, *outcomes]
                return read_input(as_in_the_library, source, name, wanted, candidates=True)
        if ledger.steps or name != HISTORY:
            raise
    table = read_input(request, source, name, [*request.described_by, *outcomes])
    ids = pd.Series(
        [f"history {number}" for number in table.cells.index], table.cells.index, object
    )
    return replace(table, cells=table.cells.assign(**{id_column: ids}), dtypes=(), original=None)


def _with_results(table: Table, request: Request, notes: list[Text]) -> Table:
    """The rows that pass the filters, and have something in the place of an outcome."""
    for where in request.where:
        if plain_name(where.column) in map(plain_name, request.outcome_columns):
            raise InputError(t"{OPTION.where} reads the outcome {where.column!r}: add every result")
        if where.column in table:
            table = _keeping(table, passes(table, where), f"it fails the filter {where}", notes)
    if "withdrawn" in table and "step" in table:  # it is a campaign's own export
        in_force = ~are_equal(table.stripped("withdrawn"), "true")
        table = _keeping(table, in_force, "it was withdrawn", notes)
    is_blank = np.ones(len(table), dtype=bool)
    for each in request.criteria:
        is_blank &= np.isin(list(map(str.casefold, table.stripped(each.column))), NOT_YET)
    return _keeping(table, ~is_blank, "it has no result yet", notes)


def _readings(table: Table, request: Request) -> list[Readings]:
    try:
        found = readings_of(table, request, may_lack_hits=True)
    except RowError as error:
        if error.advice == "drop or fix it":
            error.advice = NO_NUMBER_ADVICE
        raise
    with locating({"z": table}):
        for comparison, each in zip(request.criteria, found):
            criterion_of(comparison, each)  # it refuses codes such as -999
    return found


def _on_earlier_results(
    table: Table, rows: np.ndarray, is_repeat: np.ndarray, ledger: Ledger
) -> list[str]:
    in_library = np.where(rows < len(ledger.compounds), rows, 0)
    compounds = np.where(rows < len(ledger.compounds), ledger.compounds[in_library], -1)
    is_pending, notes = np.isin(compounds, ledger.pending.index), []
    if is_repeat.any():
        notes.append(
            f"Results that were added before, and are not added again: {is_repeat.sum():,}."
        )
    if numbers := table.cells.index[is_repeat & is_pending].tolist():
        notes.append(
            f"Of those, these rows are for compounds that were ordered again: "
            f"{first_few(numbers)}. "
            "If they are new results, give each its date or its run in a column, and add them."
        )
    is_retest = ~is_repeat & ~is_pending & np.isin(compounds, ledger.measured)
    if numbers := table.cells.index[is_retest].tolist():
        notes.append(
            f"Rows for compounds that have a result already: {len(numbers):,} "
            f"({first_few(numbers)}). "
            "They count as replicates. If they correct an earlier table, undo this one and that "
            "one, and add the right one."
        )
    return notes


def _on_the_range(found: list[Readings], request: Request, ledger: Ledger) -> list[str]:
    """Other units often show only in the numbers."""
    notes = []
    for place, (criterion, (values, _)) in enumerate(zip(request.criteria, found)):
        before = [
            v for step in ledger.batches for v in step.facts["values"][place] if v is not None
        ]
        now = values[~np.isnan(values)]
        if criterion.is_numeric and len(before) >= FEWEST_ROWS and len(now):
            low, high = min(before), max(before)
            if not 2 * low - high <= np.median(now) <= 2 * high - low:
                notes.append(
                    f"Warning: {criterion.column!r} is typically {np.median(now):.3g} here, and "
                    f"was "
                    f"{low:.3g} to {high:.3g} before. If the units are wrong, undo this step."
                )
    return notes


def _keeping(table: Table, kept: np.ndarray, reason: str, notes: list[Text]) -> Table:
    if numbers := table.cells.index[~kept].tolist():
        notes.append(
            f"Rows of {table.source} that are left out ({reason}): {len(numbers):,}, "
            f"at {first_few(numbers)}."
        )
    return table.take(np.flatnonzero(kept))


def _refuse_other_units(table: Table, units: list[dict[str, str]], ledger: Ledger) -> None:
    for step in ledger.batches:
        for now, before in zip(units, step.facts["units"]):
            for kind in now.keys() & before.keys():
                if now[kind] != before[kind]:
                    raise InputError(
                        f"{table.source} has the {kind} {now[kind]!r}, and {step.facts['source']} "
                        f"had {before[kind]!r}: one threshold cannot serve both, so convert them"
                    )
