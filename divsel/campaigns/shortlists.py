"""A shortlist: the latest pilot calibrates the rest of what it was drawn from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from divsel.campaigns.ledger import Ledger
from divsel.campaigns.posing import Known, Posing, whole_library
from divsel.campaigns.store import Step
from divsel.data.attributes import only_column
from divsel.data.options import Options
from divsel.data.outcomes import Outcomes
from divsel.data.terms import Traits
from divsel.learn.kernel_ridge import KernelRidge
from divsel.results.selection import Selection
from divsel.strategies import screening_strategy
from divsel.support.errors import InputError
from divsel.support.notes import Kind, Note
from divsel.support.wording import OPTION, Text
from divsel.tables.loading import keywords_of_select, row_names, tracing
from divsel.tables.request import Request
from divsel.tables.terms import Terms

NEW_PILOT = t"order one with divsel campaign next and {OPTION.pilot}, and add its results"


@dataclass(frozen=True)
class NotMeasuredSince(Traits):
    """Only the final solve bars such candidates. To the screen they are like any other."""

    on: str = "measured since the pilot was drawn"
    final_only: bool = True

    def describe(self) -> list[str]:
        return [f"None that was {self.on}"]

    def rows(self, z: Any) -> tuple[Any, Any, Any]:
        """One row, which allows none of them."""
        return only_column(z, "the shortlist")[1] * 1.0, -np.inf, 0


def shortlist(path: Path, ledger: Ledger, request: Request) -> tuple[Selection, dict[str, Any]]:
    """The selection, and the facts of its step."""
    pilot, notes = _latest_pilot(ledger), list[Text]()
    library, wells = whole_library(ledger, request), np.sort(pilot.facts["rows"])
    rest = np.setdiff1d(pilot.facts["drawn from"], wells)
    tables = [library.take(wells), library.take(rest)]
    terms = Terms.of(request, tables)
    asked = keywords_of_select(request, terms, row_names(library), notes) | {"missing": "bad"}
    ids = row_names(tables[1])
    if outside := [each for each in asked["include"] if each not in ids]:
        raise InputError(
            t"{OPTION.include} names {outside[0]!r}, which the pilot does not stand for"
        )
    # A list may name a compound by any of its IDs.
    excluded = ledger.compounds[np.flatnonzero(row_names(library).isin(asked["exclude"]))]
    asked["exclude"] = ids[np.isin(ledger.compounds[rest], excluded)].tolist()
    if (is_barred := np.isin(ledger.compounds[rest], ledger.measured)).any():
        barring = NotMeasuredSince()
        terms.attributes[1][barring.on] = is_barred & ~ids.isin(asked["include"])
        asked["constraints"] = [*terms.constraints, barring]
    options = Options.of(**asked)

    history = _history(ledger, pilot)
    posing = Posing(path, ledger, request, tables, terms, options)
    data = posing.data(
        _first_results(ledger, pilot, wells), history, np.full(len(rest), "", object)
    )
    with tracing(tables):  # a pilot is random by construction, so the tables need no check
        answer = screening_strategy(options).answer(data, KernelRidge(options.n_jobs))

    facts = {"pilot": wells.tolist(), "rows": np.sort(rest[answer.choice.positions]).tolist()}
    remarks = [Note(Kind.WARNING, text) for text in _warnings(ledger, pilot, facts)]
    return posing.selection(answer, notes, remarks=remarks), facts


def _warnings(ledger: Ledger, pilot: Step, facts: dict[str, Any]) -> Iterator[str]:
    if missing := int((~ledger.are_back(pilot)).sum()):
        yield f"the pilot's wells that are not back count as bad, and there are {missing:,}."
    # Withdrawn steps count too. A pilot goes by its wells, since one can undo it and draw it again.
    wells, served = set(facts["pilot"]), {tuple(facts["rows"])}
    for earlier in (step.facts for step in ledger.steps if step.kind == "shortlist"):
        if 2 * len(wells.intersection(earlier["pilot"])) > min(len(wells), len(earlier["pilot"])):
            served.add(tuple(earlier["rows"]))
    if len(served) > 1:
        yield (
            f"this pilot has now served {len(served)} different shortlists. The guarantee is for "
            f"one "
            "that was asked for beforehand, and does not cover choosing among them."
        )


def _latest_pilot(ledger: Ledger) -> Step:
    pilots = [n for n, plate in enumerate(ledger.plates, 1) if plate.facts["drawn from"]]
    if not pilots:
        raise InputError(t"a shortlist needs a pilot: {NEW_PILOT}")
    if pilots[-1] < len(ledger.plates):
        raise InputError(
            t"plate {len(ledger.plates)} was ordered after the last pilot, plate {pilots[-1]}, so "
            t"what is left is no random sample any more. A shortlist needs a new pilot: {NEW_PILOT}"
        )
    if not ledger.are_back(pilot := ledger.plates[-1]).any():
        raise InputError(f"the pilot, plate {pilots[-1]}, has no results yet: add them first")
    return pilot


def _history(ledger: Ledger, pilot: Step) -> Known:
    """What was known before the draw, and the first results of the wells that were then pending.

    Any other later result may have been sought because of what the pilot showed.
    """
    rows, is_later = ledger.measurements, ledger.since(pilot)
    was_pending = np.zeros(len(rows), dtype=bool)
    for plate in ledger.plates[:-1]:
        were_back = rows.compound[ledger.since(plate) & ~is_later]
        was_pending |= np.isin(rows.compound, np.setdiff1d(ledger.wells(plate), were_back))
    first = rows.step.where(is_later).groupby(rows.compound).transform("min")
    among = ~is_later | (was_pending & (rows.step == first).to_numpy())
    return Known.of(ledger, np.unique(rows.compound[among]), among)


def _first_results(ledger: Ledger, pilot: Step, wells: np.ndarray) -> Outcomes:
    """Which wells are retested depends on their results, so a retest must not change those.

    Retests may come in the first table too, so only as many replicates count as every well has.
    """
    compounds, counted = ledger.compounds[wells], []
    is_of_the_pilot = ledger.since(pilot) & ledger.measurements.compound.isin(compounds)
    for criterion in range(len(ledger.library.request().criteria)):
        rows = ledger.measurements[is_of_the_pilot & ledger.are_filled(criterion)]
        by_well = rows[rows.step == rows.groupby("compound").step.transform("min")].groupby(
            "compound"
        )
        first = by_well.head(by_well.size().min() if len(rows) else 0)
        counted.append(ledger.measurements.index.isin(first.index))
    return ledger.outcomes_of(compounds, np.array(counted))
