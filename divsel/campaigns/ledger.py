"""What the steps so far come to: the plates, the measurements, and each compound's outcome.

A *row* here is one of the library's or, past its end, an outside compound that came with results.
A *compound* goes by its first row.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from divsel.campaigns.library import Library
from divsel.campaigns.store import Step, Store
from divsel.data.outcomes import Outcomes
from divsel.files.table import Table
from divsel.tables.outcomes import Readings, criterion_of

MEASURING = ("history", "results")
NOT_YET = ("", "pending", "tbd", "in progress", "not tested", "untested", "nt", "not measured")
"""What stands in the place of a result that is still to come."""


@dataclass(frozen=True, eq=False)
class Ledger:
    """It is read within a transaction, and does not see steps that are added later."""

    library: Library
    steps: list[Step]

    @classmethod
    def of(cls, store: Store) -> Ledger:
        """As the file stands."""
        return cls(Library(store), store.steps())

    def afresh(self) -> Ledger:
        """With the steps that were added since."""
        return replace(self, steps=self.library.store.steps())

    @cached_property
    def in_force(self) -> list[Step]:
        """The steps that were not withdrawn."""
        withdrawn = {step.facts["step"] for step in self.steps if step.kind == "undo"}
        return [s for s in self.steps if s.kind != "undo" and s.number not in withdrawn]

    @cached_property
    def plates(self) -> list[Step]:
        """The first is plate 1."""
        return [step for step in self.in_force if step.kind == "plate"]

    @cached_property
    def batches(self) -> list[Step]:
        """The steps that brought measurements."""
        return [step for step in self.in_force if step.kind in MEASURING]

    @cached_property
    def outsiders(self) -> list[dict[str, Any]]:
        """Each one's `cells`, for the ID and what describes it; its `compound`; its `skeleton`."""
        return [outsider for step in self.batches for outsider in step.facts["outsiders"]]

    @cached_property
    def compounds(self) -> np.ndarray:
        """For each row, its compound."""
        others = np.array([each["compound"] for each in self.outsiders], np.int64)
        return np.concatenate([self.library.compounds, others])

    @cached_property
    def described(self) -> Table:
        """Each row's ID, and its structure or its features."""
        request = self.library.request()
        table = self.library.table([str(request.id), *request.described_by])
        if not self.outsiders:
            return table
        others = [each["cells"] for each in self.outsiders]
        others = pd.DataFrame(others, np.zeros(len(others), np.int64), table.cells.columns, object)
        return replace(table, cells=pd.concat([table.cells, others]))

    @cached_property
    def measurements(self) -> pd.DataFrame:
        """The `row`, `compound` and `step` of each, and whether it `is_history`."""
        columns: dict[str, list[Any]] = {"row": [], "step": [], "is_history": []}
        for step in self.batches:
            columns["row"] += (rows := step.facts["rows"])
            columns["step"] += [step.number] * len(rows)
            columns["is_history"] += [step.kind == "history"] * len(rows)
        frame = pd.DataFrame(columns).astype(
            {"row": np.int64, "step": np.int64, "is_history": bool}
        )
        return frame.assign(compound=self.compounds[frame.row])

    @cached_property
    def _outcomes(self) -> Outcomes:
        """Of the measurements, and then of one more that is missing."""
        criteria = []
        for place, comparison in enumerate(self.library.request().criteria):
            values, signs = (
                [cell for step in self.batches for cell in step.facts[key][place]]
                for key in ("values", "signs")
            )
            readings = Readings(np.array([*values, None], float), np.array([*signs, ""], object))
            criteria.append(criterion_of(comparison, readings))
        return Outcomes.meeting(criteria)

    def outcomes_of(self, compounds: np.ndarray, counted: Any = True) -> Outcomes:
        """Each one's replicates, merged.

        `counted` marks the measurements to use. It may have a line of marks for each criterion.
        """
        criteria, merged = self._outcomes.criteria, []
        for criterion, marks in zip(
            criteria, np.broadcast_to(counted, (len(criteria), len(self.measurements)))
        ):
            own = np.where(marks, self.measurements.compound, -1)
            first = pd.Series(np.arange(len(own)), own).groupby(level=0).first()
            places = first.reindex(compounds, fill_value=len(own)).to_numpy()
            merged.append(criterion.shared_within(np.append(own, -2)).take(places))
        return Outcomes.meeting(merged)

    def are_filled(self, criterion: int) -> np.ndarray:
        """Marks the measurements that say anything on a criterion, if only that the well failed."""
        cells = [
            row[step.facts["read"][1 + criterion]]
            for step in self.batches
            for row in step.facts["cells"]
        ]
        return np.array([cell.strip().casefold() not in NOT_YET for cell in cells], dtype=bool)

    def superseding(self, among: Any = True) -> np.ndarray:
        """Marks the measurements that count: the history's, only where the campaign has none."""
        rows = self.measurements
        is_decided = among & ~rows.is_history & ~self._outcomes.missing[:-1]
        counts = ~rows.is_history | ~rows.compound.isin(rows.compound[is_decided])
        return np.asarray(among & counts)

    @cached_property
    def measured(self) -> np.ndarray:
        """The compounds with any result, even a failure."""
        return np.unique(self.measurements.compound)

    @cached_property
    def hits(self) -> np.ndarray:
        """The compounds that are known to be good."""
        return self.measured[self.outcomes_of(self.measured, self.superseding()).good]

    def wells(self, plate: Step) -> np.ndarray:
        """The compounds on a plate."""
        return self.compounds[np.array(plate.facts["rows"], np.int64)]

    def since(self, plate: Step) -> np.ndarray:
        """Marks the measurements that came after the plate was ordered."""
        return (self.measurements.step > plate.number).to_numpy()

    def are_back(self, plate: Step) -> np.ndarray:
        """Which of its wells have a result."""
        return np.isin(self.wells(plate), self.measurements.compound[self.since(plate)])

    @cached_property
    def ordered(self) -> np.ndarray:
        """The compounds on any plate."""
        return np.unique(np.concatenate([np.empty(0, np.int64), *map(self.wells, self.plates)]))

    @cached_property
    def pending(self) -> pd.Series:
        """The compounds that are ordered and not yet back, with their forecast chances."""
        chances: dict[int, float] = {}
        for plate in self.plates:
            forecasts = zip(self.wells(plate), plate.facts["chances"], self.are_back(plate))
            chances |= {compound: chance for compound, chance, is_back in forecasts if not is_back}
        return pd.Series(list(chances.values()), np.array(list(chances), np.int64), dtype=float)
