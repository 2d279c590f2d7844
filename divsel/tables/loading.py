"""Whole tables become the clean rows and the options that a strategy takes."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel.cleaning.history import with_history
from divsel.cleaning.steps import clean
from divsel.data.attributes import read_unparsed
from divsel.data.molecules import Molecules
from divsel.data.options import Options
from divsel.data.outcomes import Outcomes
from divsel.data.rows import FIRST_PLATE, ID_PLACES, MERGED, Data, Role
from divsel.data.smiles import Smiles
from divsel.files.ids import refuse_confusable
from divsel.files.table import Table, locating
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import OPTION, Text
from divsel.tables.columns import read_input, with_implied_smiles
from divsel.tables.conditions import refuse_pooled
from divsel.tables.filters import NO_COMPOUND, Filtered, split_off_controls
from divsel.tables.lists import columns_like, id_column_for, read_lists, read_owned
from divsel.tables.outcomes import read_outcomes
from divsel.tables.request import Request
from divsel.tables.sources import is_path, paths_among
from divsel.tables.terms import Terms, refuse_leak


@dataclass(frozen=True, eq=False)
class Loaded:
    """The measured table and, if there is one, the candidates'; and what was made of them."""

    data: Data
    options: dict[str, Any]  # the keywords of `select`
    tables: Sequence[Table]
    left_out: pd.DataFrame  # each row that was merged or left out, with its file and its row there
    notes: list[Text]
    names: dict[str, str]  # of the files, by what each is for


def load(request: Request, measured: Any, candidates: Any = None) -> Loaded:
    """With no candidates, it is one table for a study to split."""
    notes: list[Text] = []
    request = with_implied_smiles(request, [measured, candidates], notes)
    tables = _read(request, measured, candidates)
    tables[0], controls = split_off_controls(request, tables[0])
    if not len(tables[0]):
        raise InputError(f"there are no measured rows. {FIRST_PLATE}")
    ids, terms = [row_names(table) for table in tables], Terms.of(request, tables)
    asked = keywords_of_select(request, terms, None if candidates is None else ids[1], notes)
    options = Options.of(**asked)
    data = _clean_rows(request, tables, ids, terms, options)
    by_role, without_compound = dict(zip(Role, tables)), {Role.CALIBRATION: controls}
    if request.history is not None:
        history, by_role[Role.HISTORY], without_compound[Role.HISTORY] = _history(
            request, terms, options
        )
        data = data if history is None else with_history(data, history, options)
    notes += [note for table in by_role.values() for note in table.notes]
    sources = {"Measured": measured, "Candidates": candidates, "History": request.history}
    names = {role: Path(source).name for role, source in sources.items() if is_path(source)}
    left_out = left_out_rows(data, by_role, without_compound, request.owned)
    return Loaded(data, asked, tables, left_out, notes, names)


def keywords_of_select(
    request: Request, terms: Terms, ids: pd.Index | None, notes: list[Text]
) -> dict[str, Any]:
    """What the request comes to, with its lists read. `ids` are the candidates'."""
    asked = request.options | _thresholds(request)
    asked |= {"objective": terms.objective, "constraints": terms.constraints}
    asked["owned"] = read_owned(request, terms, notes)
    if ids is not None:
        refuse_confusable(ids, request.out)
        asked |= read_lists(request, ids, notes)
    return asked


def _history(request: Request, terms: Terms, options: Options) -> tuple[Data | None, Table, Table]:
    """The clean rows, if there are any; their table; and its control wells.

    Only the outcomes and what the model reads are needed, so it may lack the groups and costs.
    """
    wanted = [*filter(None, [request.id]), *request.described_by, *request.outcome_columns]
    table = read_input(request, request.history, "the history", wanted)
    filters = [where for where in request.where if where.column in table]
    request = replace(request, prediction=None, weight=None, group=[], where=filters)
    table, controls = split_off_controls(request, table)
    if not len(table):
        return None, table, controls
    own, plain = terms_of_history(request, terms, options, table)
    rows = _clean_rows(request, [table], [row_names(table)], own, plain, Role.HISTORY)
    return rows, table, controls


def terms_of_history(
    request: Request, terms: Terms, options: Options, table: Table
) -> tuple[Terms, Options]:
    """What a model reads of the table, in the candidates' types; and the options that clean it."""
    names = {name: name for name in request.described_by}
    own = Terms(None, [], [columns_like(terms.attributes[-1], table, names, request)], None)
    return own, Options(fdr=0.5, missing=options.missing, seed=options.seed, n_jobs=options.n_jobs)


def _read(request: Request, measured: Any, candidates: Any) -> list[Table]:
    outcomes, budgets = request.outcome_columns, request.budget_columns
    for name in [request.prediction or "", *request.attribute_columns, *budgets]:
        if plain_name(name) in map(plain_name, outcomes):
            refuse_leak(name)
    if request.prediction is None and not request.described_by:
        raise InputError(
            t"give {OPTION.prediction}, or {OPTION.smiles} or {OPTION.features} to train a model on"
        )
    if request.prediction is None and request.options.get("best") is not None:
        raise InputError(t"{OPTION.best} needs {OPTION.prediction}")
    shared = [*filter(None, (request.id, request.prediction)), *request.attribute_columns]
    if candidates is None:
        table = read_input(request, measured, "the table", shared + outcomes + budgets)
        if not len(table):
            raise InputError(f"{table.source} has a header, but no rows")
        return [table]
    weights = [] if request.weight is None else [request.weight]
    known = read_input(request, measured, "the measured table", shared + outcomes + weights)
    new = read_input(request, candidates, "the library", shared + budgets, candidates=True)
    if len(known) and known.cells.equals(new.cells):
        raise InputError(
            f"{known.source} and {new.source} hold the same rows, and the guarantee "
            "needs other candidates. To try divsel on one table, use divsel simulate"
        )
    return [known, replace(new, id_column=id_column_for(request, new))]


def _thresholds(request: Request) -> dict[str, Any]:
    """Which predictions rank first: as the user says, or else as the criteria agree."""
    ends = {
        "high" if each.sign[0] == ">" else "low" for each in request.criteria if each.is_numeric
    }
    best = request.options.get("best")
    if best is None and request.prediction is not None and len(ends) > 1:
        raise InputError(
            t"some criteria want high values and some low, so say which predictions rank first: "
            t"{OPTION.best('high')} or {OPTION.best('low')}"
        )
    best = best or (ends.pop() if len(ends) == 1 else None)
    return {"best": best, "good_above": request.good_above, "good_below": request.good_below}


def row_names(table: Table) -> pd.Index:
    """The IDs or, with no such column, the rows' numbers."""
    if table.id_column is None:
        return pd.Index(table.cells.index, dtype=np.int64).rename(None)
    return pd.Index(table.text(table.id_column), dtype=object, name=table.own_name(table.id_column))


def _clean_rows(
    request: Request,
    tables: list[Table],
    ids: list[pd.Index],
    terms: Terms,
    options: Options,
    role: Role = Role.CALIBRATION,
) -> Data:
    filtered = Filtered.of(request, tables)
    outcomes = read_outcomes(tables[0], request, filtered.passing)
    in_use = tables[0].take(passing := np.flatnonzero(filtered.passing))
    columns = [each.column for each in request.criteria]
    # The IDs are tried first, since cleaning would refuse one whose rows differ for another cause.
    compounds = ids[0].to_numpy(object, copy=True)
    refuse_pooled(in_use, compounds[passing], columns)

    with tracing(tables):
        data = rows_of(request, tables, ids, terms, options, outcomes)
        if request.weight is not None:
            weights = pd.Series(tables[0].numbers(request.weight), name=request.weight)
            data = data.weighted(weights, "y_cal")
        is_set_aside = ~filtered.passing & (filtered.reasons[: data.n] == "")
        data = replace(data, role=role).logging(set_aside=bool(is_set_aside.any()))
        data = clean(_without(data, filtered.reasons, options), options, strict_ids=True)

    for row in data.log.left_out:
        if row.role is role and row.cause == MERGED:
            compounds[row.position] = row.twin
    refuse_pooled(in_use, compounds[passing], columns)
    return data


def rows_of(
    request: Request,
    tables: Sequence[Table],
    ids: Sequence[pd.Index],
    terms: Terms,
    options: Options,
    outcomes: Outcomes,
    known: Molecules | None = None,
) -> Data:
    """The tables' rows, before any cleaning. The SMILES that are `known` need no parsing."""
    predictions: list[Any] = [None, None]
    if request.prediction is not None:
        predictions[: len(tables)] = [table.numbers(request.prediction) for table in tables]
    z = [frame.set_axis(labels) for frame, labels in zip(terms.attributes, ids)] + [None]
    features: Any = None
    if request.described_by:
        features = pd.concat([a[request.described_by] for a in terms.attributes], ignore_index=True)
    elif request.prediction is None:  # a history of mere IDs, which only bars its compounds
        predictions[0] = np.zeros(len(tables[0]))
    if request.smiles is not None:
        features = Smiles(features[request.smiles].to_numpy(object), request.smiles, known=known)
    data = Data.of(predictions[0], outcomes, predictions[1], z[0], z[1], options, features)
    if terms.shown is None:
        return data
    both = dict(zip(("z_cal", "z_new"), terms.attributes))
    if terms.shown.final_only:
        shown = terms.shown, read_unparsed(terms.shown, {"z_new": both["z_new"]})
        return replace(data, final_terms=[*data.final_terms, shown])
    return replace(data, terms=[*data.terms, (terms.shown, read_unparsed(terms.shown, both))])


def _without(data: Data, reasons: np.ndarray, options: Options) -> Data:
    """The data less the rows that a filter on both tables gives a reason against."""
    if not (goes := reasons != "").any():
        return data
    gone = data.labels[1][goes[data.n :]]
    if len(included := gone[gone.isin(options.include)]):
        raise InputError(
            t"{OPTION.include} names {included[0]!r}, which fails {OPTION.where}: change either"
        )
    return data.leaving_out(goes, reasons[goes].tolist()).logging(filtered=len(gone))


def tracing(tables: Sequence[Table]) -> AbstractContextManager[None]:
    """Trace errors about rows back to the tables that they came from."""
    names = ("z", "z_new"), ("z_cal", "z_new"), ("y_cal",), ID_PLACES
    return locating({name: table for pair in names for name, table in zip(pair, tables)})


def left_out_rows(
    data: Data, tables: dict[Role, Table], controls: dict[Role, Table], owned: Any
) -> pd.DataFrame:
    listed = []
    for role, table in controls.items():
        numbers = table.cells.index
        ids = numbers if table.id_column is None else table.stripped(table.id_column)
        listed += [(role.value, i, NO_COMPOUND, table.source, row) for i, row in zip(ids, numbers)]
    for row in data.log.in_order():
        if row.role is Role.OWNED:  # its IDs are its rows' numbers
            source, number = next(iter(paths_among(owned)), "owned"), row.id
        else:
            source, number = tables[row.role].source, tables[row.role].cells.index[row.position]
        listed.append((row.role.value, row.id, row.reason, source, number))
    return pd.DataFrame(listed, columns=["table", "id", "reason", "file", "row"])
