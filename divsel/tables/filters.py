"""`where`: which rows to keep, and which measurements to read.

A filter that treats both tables alike keeps them exchangeable. One on the measured table alone
would not, so it removes no compound: it only sets measurements aside, which leaves gaps.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from divsel.data.criteria import signs_and_values
from divsel.data.molecules import Molecules
from divsel.files import numerals
from divsel.files.table import Table
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import OPTION, first_few
from divsel.tables.conditions import kind_of
from divsel.tables.outcomes import are_equal, read_limit, read_numbers
from divsel.tables.relations import is_relation
from divsel.tables.request import Request
from divsel.tables.units import describing
from divsel.tables.values import Comparison

_COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
FEWEST_ROWS = 10  # with fewer, an honest column could follow the outcome by chance
NO_COMPOUND = "it fails a filter, and describes no compound"


@dataclass(frozen=True)
class Filtered:
    """What the filters decide."""

    reasons: np.ndarray  # for each row of both tables, why it is left out, or ""
    passing: np.ndarray  # the measured rows whose outcomes are to be read

    @classmethod
    def of(cls, request: Request, tables: Sequence[Table]) -> Filtered:
        """Apply each filter."""
        measured = tables[0]
        reasons = np.full(sum(map(len, tables)), "", dtype=object)
        passing = np.ones(len(measured), dtype=bool)
        for where in request.where:
            column = where.column
            if column not in measured:
                raise InputError(
                    t"{measured.source} has no column {column!r} for {OPTION.where}. A filter on "
                    t"the candidates alone would void the guarantee: list such rows in "
                    t"{OPTION.exclude}"
                )
            names_the_assay = _names_the_assay(measured, column, request)
            # One target or dose may give higher outcomes throughout, and is no verdict on them.
            kind = kind_of(column, measured.cells.iloc[:, measured.place(column)])
            picks_one = kind is not None and not where.is_numeric
            _refuse_outcome(measured, where, request, names_the_assay or picks_one)
            if len(tables) == 1:
                reads_all = not names_the_assay
            else:
                reads_all = column in tables[1] and any(tables[1].stripped(column))
            kept = [passes(table, where) for table in (tables if reads_all else tables[:1])]
            passing &= kept[0]
            if reads_all:
                reasons[~np.concatenate(kept) & (reasons == "")] = f"it fails the filter {where}"
            elif count := int((~kept[0]).sum()):
                measured.notes.append(
                    t"{OPTION.where} {where} sets aside {count:,} of the measurements in "
                    t"{measured.source}. A compound with no other has a missing outcome."
                )
            if len(measured) and not passing.any():
                seen = first_few(map(repr, pd.unique(measured.stripped(column))), most=8)
                raise InputError(
                    t"no row of {measured.source} is left after {OPTION.where} {where}: its column "
                    t"{column!r} has values such as {seen}"
                )
        return cls(reasons, passing)


def split_off_controls(request: Request, measured: Table) -> tuple[Table, Table]:
    """The measured table's compounds, and then its rows that fail a filter and are no compound.

    Control wells have no structure, prediction or ID, so no candidate could be like them.
    """
    fails = np.zeros(len(measured), dtype=bool)
    for where in request.where:
        if where.column in measured:
            fails |= ~passes(measured, where)
    if not fails.any():
        return measured, measured.take(np.flatnonzero(fails))
    failing = measured.take(np.flatnonzero(fails))
    lacks = np.zeros(len(failing), dtype=bool)
    for name in filter(None, [request.id, *request.attribute_columns]):
        lacks |= failing.stripped(name) == ""
    if request.prediction is not None:
        lacks |= ~numerals.are_numbers(failing.stripped(request.prediction))
    if request.smiles is not None:
        lacks |= ~Molecules.of(failing.stripped(request.smiles)).parsed
    fails[fails] = lacks
    if numbers := measured.cells.index[fails].tolist():
        measured.notes.append(
            f"Left out these rows of {measured.source} ({NO_COMPOUND}): {first_few(numbers)}."
        )
    return measured.take(np.flatnonzero(~fails)), measured.take(np.flatnonzero(fails))


def passes(table: Table, where: Comparison) -> np.ndarray:
    """An empty cell is neither above nor below a number, and equals only the empty text."""
    texts = table.stripped(where.column)
    if where.is_numeric:
        limit = read_limit(table, where)
        return _COMPARE[where.sign](read_numbers(table, where.column, texts), limit)
    return are_equal(texts, str(where.value)) == (where.sign == "=")


def _names_the_assay(table: Table, column: str, request: Request) -> bool:
    names = [name for each in request.criteria for name in describing(table, each.column)]
    return plain_name(column) in map(plain_name, names)


def _refuse_outcome(table: Table, where: Comparison, request: Request, is_unit: bool) -> None:
    name, what = where.column, None
    if plain_name(name) in (plain_name(each.column) for each in request.criteria):
        what = "is an outcome"
    elif plain_name(name) in map(plain_name, request.outcome_columns) or is_relation(
        name, table.cells.iloc[:, table.place(name)]
    ):
        what = "qualifies an outcome with > and <"
    elif not is_unit and plain_name(name) != plain_name(request.prediction or ""):
        sources = [each.column for each in request.criteria if _follows(table, where, each)]
        what = f"seems to be derived from the outcome {sources[0]!r}" if sources else None
    if what is not None:
        raise InputError(
            t"{OPTION.where} reads {name!r}, which {what}. To keep rows for their outcomes would "
            t"void the guarantee: say what is good with {OPTION.good}, and what a gap is with "
            t"{OPTION.missing}"
        )


def _follows(table: Table, where: Comparison, outcome: Comparison) -> bool:
    """Whether a column ranks the rows as the outcome does, or is a verdict on it."""
    column, measured = _numbers(table, where.column), _numbers(table, outcome.column)
    if not outcome.is_numeric:
        good = passes(table, outcome)
        return _splits(column, good) or _splits(good * 1.0, passes(table, where))
    ranks = pd.DataFrame({"column": column, "outcome": measured}).dropna().rank()
    if (ranks.nunique() >= FEWEST_ROWS).all() and abs(ranks.column.corr(ranks.outcome)) > 0.98:
        return True
    texts = table.stripped(where.column)
    classes = pd.unique(texts) if len(set(texts)) <= 5 else []
    return any(_splits(measured, texts == each) for each in classes)


def _numbers(table: Table, column: str) -> np.ndarray:
    return np.fmax(*numerals.readings(signs_and_values(table.stripped(column))[1]).values())


def _splits(values: np.ndarray, marked: np.ndarray) -> bool:
    """Whether all but surely, a marked row lies on one side of a row that is not."""
    marked, ranks = marked[~np.isnan(values)], pd.Series(values).dropna().rank().to_numpy()
    count, others = marked.sum(), (~marked).sum()
    if min(count, others) < FEWEST_ROWS:
        return False
    above = (ranks[marked].mean() - (count + 1) / 2) / others
    return not 0.02 < above < 0.98
