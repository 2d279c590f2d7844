"""A campaign's rows become what `select` takes, so that the same steps clean, learn and solve."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from divsel.campaigns import cache
from divsel.campaigns.ledger import Ledger
from divsel.cleaning.steps import clean
from divsel.data.molecules import NO_STRUCTURE
from divsel.data.options import Options
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data, Role
from divsel.files.table import Table
from divsel.results.selection import Selection, Source
from divsel.strategies.strategy import Answer
from divsel.support.errors import InputError
from divsel.support.notes import Kind, Note
from divsel.support.wording import OPTION, Text
from divsel.tables.loading import left_out_rows, row_names, rows_of, terms_of_history, tracing
from divsel.tables.request import Request
from divsel.tables.terms import Terms


class Known(NamedTuple):
    """Some measured compounds."""

    compounds: np.ndarray
    outcomes: Outcomes

    @classmethod
    def of(cls, ledger: Ledger, compounds: np.ndarray, among: Any = True) -> Known:
        """Those that can teach. A failed well cannot, unless the campaign counts it as bad.

        `among` marks the measurements that may be read.
        """
        library, counted = ledger.library, ledger.superseding(among)
        unparsed = library.about["left out"].get(NO_STRUCTURE, [])
        compounds = compounds[np.isin(compounds, ledger.measured) & ~np.isin(compounds, unparsed)]
        if library.about["settings"]["missing"] != "bad":
            compounds = compounds[~ledger.outcomes_of(compounds, counted).missing]
        return cls(compounds, ledger.outcomes_of(compounds, counted))


def whole_library(ledger: Ledger, request: Request) -> Table:
    """With a check that it has the columns that the step's limits name."""
    table = ledger.library.table()
    for name in [*request.group, *request.budget_columns]:
        if name not in table:
            raise InputError(f"the library has no column {name!r}: it has {', '.join(table.cells)}")
    return table


@dataclass(frozen=True)
class Posing:
    """One step's measured table and candidates, with what is asked of them."""

    path: Path
    ledger: Ledger
    request: Request
    tables: list[Table]
    terms: Terms
    options: Options

    def data(self, outcomes: Outcomes, history: Known, reasons: np.ndarray) -> Data:
        """The clean rows. A candidate that has a reason against it is left out."""
        request, options, known = self.request, self.options, None
        if request.smiles is not None:
            library = self.ledger.library
            smiles = library.table([request.smiles]).stripped(request.smiles)
            known = cache.molecules_of(
                self.path, library.about["digest"], smiles, request.smiles, options.n_jobs
            )
            # Which rows are one compound was settled at the start, and need not be found again.
            known = replace(known, skeletons=library.compounds.astype(np.uint64) + 1)
        ids = [row_names(table) for table in self.tables]
        if len(barred := ids[1][(reasons != "") & ids[1].isin(options.include)]):
            raise InputError(
                t"{OPTION.include} names {barred[0]!r}, and {reasons[ids[1] == barred[0]][0]}"
            )
        with tracing(self.tables):
            data = rows_of(request, self.tables, ids, self.terms, options, outcomes, known)
            goes = np.pad(reasons != "", (data.n, 0))
            data = clean(data.leaving_out(goes, reasons[reasons != ""].tolist()), options)
        if not len(history.compounds):
            return data
        table = self.ledger.described.take(history.compounds)
        terms, plain = terms_of_history(request, self.terms, options, table)
        part = rows_of(request, [table], [row_names(table)], terms, plain, history.outcomes, known)
        part = clean(replace(part, role=Role.HISTORY), plain)
        return replace(data, history=(part.in_content_order(),))

    def selection(self, answer: Answer, notes: list[Text], **facts: Any) -> Selection:
        """The result, which knows its table as one from `pick` does."""
        candidates, table = answer.candidates, self.tables[1]
        left_out = left_out_rows(candidates.data, dict(zip(Role, self.tables)), {}, None)
        first, last = map(self.ledger.library.with_their_type, candidates.data.labels)
        data = replace(candidates.data, labels=(first, last))
        selection = Selection.of(answer._replace(candidates=replace(candidates, data=data)), [])
        remarks = [Note(Kind.READING, text) for text in [*notes, *table.notes]]
        return replace(
            selection,
            source=Source(table, left_out, {"Campaign": self.path.name}),
            remarks=(*remarks, *facts.pop("remarks", ())),
            **facts,
        )
