"""How a campaign is going: each plate's hits against its forecast, and the series found."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from divsel.campaigns.ledger import Ledger
from divsel.data.molecules import NO_STRUCTURE
from divsel.model.objectives.new_hits import NewHits
from divsel.similarity import Similarity, similarity_of
from divsel.tables.terms import Terms

COLUMNS = [
    "plate",
    "kind",
    "wells",
    "returned",
    "expected",
    "low",
    "high",
    "hits",
    "new_distinct_hits",
]


@dataclass(frozen=True)
class Progress:
    """The plates, and the hits."""

    plates: pd.DataFrame  # what `Campaign.status` returns
    hits: pd.DataFrame  # each one's `compound`, `plate` (0 for none), `series` and `is_new`
    same_series: float

    @classmethod
    def of(cls, ledger: Ledger) -> Self:
        """A hit is new if it is close to no hit that was ordered or known before it."""
        hits = _hits_in_order(ledger)
        likeness, close = _likeness(ledger, hits.compound.to_numpy())
        hits["series"] = _series(likeness, close, hits.step.to_numpy())
        hits["is_new"] = hits.series == hits.index
        rows = []
        for number, plate in enumerate(ledger.plates, 1):
            good = ledger.outcomes_of(ledger.wells(plate), ledger.since(plate)).good
            counts = len(good), ledger.are_back(plate).sum()
            forecast = plate.facts["forecast"] or [np.nan] * 3
            new = hits.is_new[hits.plate == number].sum()
            rows.append((number, plate.facts["kind"], *counts, *forecast, good.sum(), new))
        return cls(pd.DataFrame(rows, columns=COLUMNS), hits, close)


def _hits_in_order(ledger: Ledger) -> pd.DataFrame:
    """By the step at which each was first ordered or given."""
    events = [ledger.measurements[["compound", "step"]].assign(plate=0)]
    for number, plate in enumerate(ledger.plates, 1):
        events.append(
            pd.DataFrame({"compound": ledger.wells(plate), "step": plate.number, "plate": number})
        )
    first = pd.concat(events).sort_values(["step", "compound"]).drop_duplicates("compound")
    hits = np.setdiff1d(ledger.hits, ledger.library.about["left out"].get(NO_STRUCTURE, []))
    return first[first.compound.isin(hits)].reset_index(drop=True)


def _likeness(ledger: Ledger, compounds: np.ndarray) -> tuple[Similarity, float]:
    """Among those compounds. Features are scaled on the whole library, as they are for a plate."""
    request = replace(ledger.library.request(size=1), group=[])
    table = ledger.described.take(compounds) if request.smiles else ledger.described
    terms = Terms.of(request, [table])
    objective = NewHits(terms.objective.similarity, close=request.close)
    likeness = similarity_of(objective.similarity, terms.attributes[0])
    return likeness if request.smiles else likeness.take(compounds), objective.same_series


def _series(likeness: Similarity, close: float, steps: np.ndarray) -> np.ndarray:
    """For each hit, the hit that began its series.

    Within a step the loneliest hits go first, so that as many as can be count as distinct.
    """
    series = np.full(len(steps), -1)
    for step in np.unique(steps):
        earlier, own = np.flatnonzero(steps < step), np.flatnonzero(steps == step)
        for hit in own if len(earlier) else ():
            alike = likeness.block(np.array([hit]), earlier)[0]
            if alike.max() > close:
                series[hit] = series[earlier[alike.argmax()]]
        own = own[series[own] < 0]
        pairs = likeness.take(own).close_pairs(close)
        assert pairs is not None
        neighbours = (pairs + pairs.T).tolil().rows
        for place in np.argsort([len(each) for each in neighbours], kind="stable"):
            if series[own[place]] < 0:
                joining = own[[place, *neighbours[place]]]
                series[joining[series[joining] < 0]] = own[place]
    return series
