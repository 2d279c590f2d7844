"""`Selection`: what `pick` and `select` return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from os import PathLike
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from divsel.conformal.candidates import Candidates
from divsel.conformal.certificate import Promise
from divsel.conformal.plain import plain_selection
from divsel.conformal.screened import Screened
from divsel.data import checks, inputs
from divsel.data.options import Options
from divsel.data.rows import Data, Role
from divsel.files.table import Table
from divsel.files.typed import typed_rows
from divsel.model.check import Check, relative_gap
from divsel.model.problem import Problem
from divsel.report import page, summary
from divsel.results import evidence, record
from divsel.results.audit import faults_of_edit
from divsel.strategies import hindsight, reasons
from divsel.strategies.strategy import Answer
from divsel.support.errors import InputError
from divsel.support.files import replacing
from divsel.support.notes import Note
from divsel.support.wording import Text, spell


class Source(NamedTuple):
    """What `pick` knows of the tables that the rows came from."""

    candidates: Table
    left_out: pd.DataFrame
    names: dict[str, str]  # of the files or frames, by what each is for


class Occasion(NamedTuple):
    """Which of a campaign's plates a selection is."""

    number: int
    kind: str  # "random", "pilot" or "learned"
    is_estimated: bool
    can_certify: bool  # whether it is a uniform draw, so that a shortlist can follow


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """A shortlist, its proof, and how it came about. Print it for a summary.

    Attributes
    ----------
    indices : numpy.ndarray
        The picks' positions among the candidates, best predicted first.
    value, bound : float
        φ of the set, and a proven upper bound at this step.
    status : {"optimal", "feasible", "empty"}
        "optimal" means a gap of at most 1e-6. It has no bearing on what is certified.
    proved_by : str or None
        Whose bound is the proof: a solver's name, "native", "presolve" or "closed form".
    step : int
        Where the walk stopped; 0 if no step covers the set.
    eligible, p_values : numpy.ndarray
        One entry for each candidate.
    conformal : numpy.ndarray
        The positions that plain conformal selection picks, best predicted first.
    problem : Problem or None
        What was solved at that step.
    differences : list of str
        What plainly differs between the tables; empty if nothing does.
    """

    indices: np.ndarray
    value: float
    bound: float
    status: str
    proved_by: str | None
    step: int
    eligible: np.ndarray
    p_values: np.ndarray
    conformal: np.ndarray
    problem: Problem | None
    differences: list[str]

    # What the summary, the report and the record are made from.
    candidates: Candidates
    promise: Promise | None  # None where there was no screen
    why_empty: Text
    why_not_eligible: pd.Categorical
    last_stage: Screened | None  # only `path` and `forecast` read it; a plate has none
    source: Source | None = None
    occasion: Occasion | None = None
    remarks: tuple[Note, ...] = ()
    day: date = field(default_factory=date.today)

    @classmethod
    def of(cls, answer: Answer, differences: list[str]) -> Self:
        """Gather the results of a run."""
        candidates, choice, screened = answer
        solution, value, status = choice.solution, candidates.measure.empty, "empty"
        if solution is not None and len(choice.positions):
            value, status = solution.value, solution.status
        eligible = np.zeros(len(candidates), dtype=bool)
        p_values, conformal = np.full(len(candidates), np.nan), np.empty(0, np.int64)
        if screened is not None:
            p_values, conformal = plain_selection(screened)
            eligible[screened.promise.eligible] = choice.problem is not None
        elif choice.problem is not None:
            eligible[choice.problem.positions[len(candidates.included) :]] = True
        return cls(
            indices=candidates.best_first(choice.positions),
            value=value,
            bound=value if solution is None else max(solution.bound, value),
            status=status,
            proved_by=None if solution is None else solution.proved_by,
            step=choice.step,
            eligible=eligible,
            p_values=p_values,
            conformal=conformal,
            problem=choice.problem,
            differences=differences,
            candidates=candidates,
            promise=None if screened is None else screened.promise,
            why_empty=choice.why_empty,
            why_not_eligible=reasons.why_not_eligible(screened, len(candidates)),
            last_stage=screened if screened is not None and screened.rule else None,
        )

    @property
    def data(self) -> Data:
        """The clean rows."""
        return self.candidates.data

    @property
    def options(self) -> Options:
        """What was asked for."""
        return self.candidates.options

    @property
    def is_estimated(self) -> bool:
        """Whether the measured rows can bear out the chances. If not, those are withheld."""
        return self.occasion.is_estimated if self.occasion else self.promise is not None

    @property
    def is_drawn(self) -> bool:
        """Whether chance chose the picks."""
        return self.occasion is not None and self.occasion.kind != "learned"

    def __len__(self) -> int:
        return len(self.indices)

    def __repr__(self) -> str:
        return f"<Selection: {summary.headline(self)}>"

    def __str__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return page.for_notebook(self)

    @property
    def ids(self) -> np.ndarray:
        """The picks' IDs, or their index labels."""
        return self.data.labels[1][self.indices].to_numpy()

    @property
    def picks(self) -> pd.DataFrame:
        """A row for each pick. From `pick`, it is the table that the command writes."""
        if self.source is None:
            return self.to_frame()[["prediction"]].iloc[self.indices].assign(**self.added_columns)
        return typed_rows(self.source.candidates, self.indices, self.added_columns)

    @cached_property
    def added_columns(self) -> dict[str, np.ndarray]:
        """What divsel adds to the picks' own columns."""
        added = {} if self.occasion else {"p_value": self.p_values[self.indices]}
        if self.options.is_plate and (self.is_estimated or not self.occasion):
            added["chance"] = self.chance[self.indices].round(4)
        return added | evidence.columns(self.candidates, self.indices, self.nearest_measured)

    @cached_property
    def nearest_measured(self) -> evidence.Nearest | None:
        """For each pick, the measured row that is most like it, where there is a similarity."""
        return evidence.nearest_measured(self.candidates, self.indices)

    @property
    def gap(self) -> float:
        """How far `value` is below `bound`, relatively."""
        return relative_gap(self.value, self.bound)

    @property
    def reason(self) -> str:
        """Why the set is empty, if it is."""
        return spell(self.why_empty)

    @property
    def at_least(self) -> int | None:
        """If the measured rows are a random sample of the candidates' pool, so many picks are good.

        That holds with the `confidence`, which for a plate is 0.9 by default. It is None where the
        tables plainly differ, and with `fdr` alone.
        """
        return self.promise.at_least(self.indices) if self.promise else None

    @property
    def level(self) -> float | None:
        """On the same condition, a plate's share of bad picks over its level averages at most 1.

        It is no promise about one plate, and at 1 or more it certifies nothing. It is None if the
        plate was not filled from the eligible alone, and for a run with `fdr`.
        """
        promise = self.promise
        return promise.certificate.level(promise.c) if promise and self.step else None

    @property
    def required_size(self) -> int:
        """The smallest set that the guarantee allows at this step, or 0."""
        promise = self.promise
        return promise.certificate.required_size(promise.c) if promise and self.step else 0

    @property
    def e_values(self) -> np.ndarray:
        """Each candidate's e-value at this step."""
        promise = self.promise
        return self.eligible * (
            promise.certificate.e_value(promise.c) if promise and self.step else 0.0
        )

    @property
    def left_out(self) -> pd.DataFrame:
        """The `table`, `id` and `reason` of each row that was merged or left out."""
        if self.source is not None:
            return self.source.left_out.copy()
        rows = [(row.role.value, row.id, row.reason) for row in self.data.log.in_order()]
        return pd.DataFrame(rows, columns=["table", "id", "reason"])

    @property
    def chance(self) -> np.ndarray:
        """Each candidate's fitted chance of being good; NaN if it was left out, or if withheld."""
        return (
            self.candidates.chances if self.is_estimated else np.full(len(self.candidates), np.nan)
        )

    @property
    def expected_good(self) -> float:
        """The estimated number of good picks. It rests on `chance`, and is not guaranteed."""
        return float(self.chance[self.indices].sum()) if self.is_estimated else np.nan

    @property
    def expected_good_interval(self) -> tuple[int, int]:
        """Where that number should lie 9 times in 10. This is an estimate too."""
        return self.candidates.interval(self.indices) if self.is_estimated else (0, len(self))

    @property
    def best_predicted(self) -> np.ndarray:
        """The positions of the best predicted set of the same size, with those that must be in."""
        chosen = np.concatenate([self.candidates.included, self.candidates.pickable])
        return self.candidates.best_first(chosen[: len(self)])

    def value_of(self, positions: Iterable[int]) -> float:
        """φ of any candidates; NaN if one was left out or never examined."""
        return self.candidates.value(inputs.positions(positions, len(self.candidates)))

    @property
    def conformal_value(self) -> float:
        """φ of plain conformal selection."""
        return self.value_of(self.conformal)

    @property
    def forecast(self) -> float:
        """The φ that the stopping rule expected in its last stage; NaN if it had none."""
        rule = self.last_stage and self.last_stage.rule
        return rule.expected_value() if rule else np.nan

    @property
    def predictions(self) -> np.ndarray:
        """Each candidate's prediction. Where divsel learned it, higher is better."""
        if self.data.predictions is None:
            return -self.candidates.scores
        return self.data.predictions[len(self.data.labels[0]) :]

    def to_frame(self) -> pd.DataFrame:
        """A row for each candidate, in the input's order, with why it is in or out."""
        data, everyone = self.data, np.arange(len(self.candidates))
        reason = np.array(self.why_not_eligible, dtype=object)
        reason[data.cut.positions] = "not eligible: ranked behind the part of the library examined"
        reason[self.eligible] = (
            "eligible, but not in the best set" if len(self) else "eligible, but no set was chosen"
        )
        reason[self.indices] = "selected"
        reason[data.lists.included] = "included" if len(self) else "included, but no set was chosen"
        reason[data.lists.excluded] = "excluded"
        for row in data.log.left_out:
            if row.role is Role.CANDIDATE:
                reason[row.position] = row.reason
        columns = {
            "prediction": self.predictions,
            "chance": self.chance,
            "p_value": self.p_values,
            "e_value": self.e_values,
            "eligible": self.eligible,
            "conformal": np.isin(everyone, self.conformal),
            "selected": np.isin(everyone, self.indices),
            "reason": reason,
        }
        return pd.DataFrame(columns, index=data.labels[1])

    def summary(self) -> str:
        """The promise with its condition, the estimate, what to do next, and the details."""
        return summary.text(self)

    def check(self, indices: Iterable[int]) -> Check:
        """Whether an edited list of positions keeps the guarantee and the constraints.

        Returns
        -------
        Check
            With the list's φ, its gap to this step's bound, and its `at_least`, valid or not.
        """
        picks, ids = inputs.positions(indices, len(self.candidates)), self.data.labels[1]
        at_least = self.promise.at_least(picks) if self.promise else None
        if (gone := picks[self.candidates.place[picks] < 0]).size:
            why = self.to_frame().reason.iloc[gone[0]]
            fault = f"{ids[gone].tolist()[0]!r} was left out ({why})"
            return Check(False, np.nan, np.nan, fault, at_least)
        faults = faults_of_edit(self.problem, self.required_size, picks, ids)
        value = self.value_of(picks)
        return Check(
            not faults, value, relative_gap(value, self.bound), "; ".join(faults), at_least
        )

    def path(self, max_steps: int = 1000) -> pd.DataFrame:
        """The last stage of the screen, step by step. Values only: hindsight voids the guarantee.

        Parameters
        ----------
        max_steps : int
            A longer sweep is thinned to about this many steps.

        Returns
        -------
        pandas.DataFrame
            `step`, `calibration`, `eligible`, `required_size`; the rule's `reward` and `envelope`
            (NaN off its grid); and the `optimum`, which is NaN where it was not proven in time.
        """
        if self.options.is_plate:
            raise InputError("a plate has no path: it is for a run with fdr")
        if self.last_stage is None:  # the tables differ, so there was no walk
            counts = ["step", "calibration", "eligible", "required_size"]
            return pd.DataFrame(columns=[*counts, "reward", "envelope", "optimum"])
        return hindsight.path(self.last_stage, checks.whole(max_steps, "max_steps", 2))

    def to_html(
        self, path: str | PathLike[str] | None = None, table: pd.DataFrame | None = None
    ) -> str:
        """The report: one page that works offline. It is also written to `path`, if given.

        It has plots if Matplotlib is installed, and structures if RDKit is.

        Parameters
        ----------
        path : str or path, optional
        table : pandas.DataFrame, optional
            More columns to show for each pick; after `pick`, the candidates' own by default. Its
            index holds the candidates' IDs; if they have none, it has a row for each, in their
            order. If the selection read no SMILES, a column called `smiles` gives the structures.
        """
        return _saved(page.whole(self, table), path)

    def to_json(self, path: str | PathLike[str] | None = None) -> str:
        """The run record, which `divsel check` reads. It is also written to `path`, if given."""
        return _saved(record.dumps(self), path)


def _saved(text: str, path: str | PathLike[str] | None) -> str:
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
    return text
