"""The facts of a finished run. The summary, the record and the plots read these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from divsel.conformal.plain import plain_selection
from divsel.conformal.screened import Screened
from divsel.data.rows import LeftOut
from divsel.model.check import relative_gap
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution
from divsel.strategies.reasons import why_empty, why_not_eligible


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """See `Selection`."""

    indices: np.ndarray
    ids: np.ndarray
    value: float
    bound: float
    gap: float
    status: str
    proved_by: str | None
    reason: str
    level: float | None
    step: int
    required_size: int
    eligible: np.ndarray
    p_values: np.ndarray
    e_values: np.ndarray
    conformal: np.ndarray
    problem: Problem | None
    screened: Screened

    @classmethod
    def of(
        cls,
        screened: Screened,
        problem: Problem | None,
        solution: Solution | None,
        level: float | None = None,
    ) -> Self:
        """Gather a run's results. There is no problem or solution if the walk never stopped."""
        data, is_plate, empty = screened.data, screened.options.is_plate, screened.measure.empty
        p_values, conformal = plain_selection(screened)
        # A set of a fixed size is wanted whatever its φ. Any other must beat the empty set.
        least = -np.inf if screened.options.size else empty
        picks, value, status, reason = np.empty(0, np.int64), empty, "empty", ""
        if problem is not None and solution is not None and solution.value >= least:
            picks = screened.best_first(data.in_use(problem.positions[solution.indices]))
            value, status = solution.value, solution.status
        else:
            level, reason = None, why_empty(screened, p_values, problem, solution)
        bound = value if solution is None else max(solution.bound, value)
        step = 0 if is_plate and level is None else screened.step
        eligible = np.zeros(len(data.labels[1]), dtype=bool)
        if problem is not None and (len(picks) or not is_plate):
            eligible[problem.positions[len(data.included) :]] = True
        return cls(
            indices=data.positions[picks],
            ids=data.labels[1][data.positions[picks]].to_numpy(),
            value=value,
            bound=bound,
            gap=relative_gap(value, bound),
            status=status,
            proved_by=None if solution is None else solution.proved_by,
            reason=reason,
            level=level,
            step=step,
            required_size=screened.sweep.required_size(step) if step else 0,
            eligible=eligible,
            p_values=p_values,
            e_values=eligible * (step > 0) * (data.n + 1) / (1 + screened.sweep.calibration[step]),
            conformal=conformal,
            problem=problem if len(picks) or not is_plate else None,
            screened=screened,
        )

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def left_out(self) -> pd.DataFrame:
        """The `table`, `id` and `reason` of each row that was merged or left out."""
        rows = pd.DataFrame(sorted(self.screened.data.left_out), columns=LeftOut._fields)
        return rows.drop(columns="position")

    @cached_property
    def chance(self) -> np.ndarray:
        """Each candidate's fitted chance of being good; NaN for one that was left out."""
        screened = self.screened
        unexamined = screened.curve.of(screened.data.unexamined_scores)
        return screened.for_everyone(screened.chances[screened.place], unexamined, np.nan)

    @property
    def expected_good(self) -> float:
        """The estimated number of good picks. It rests on `chance`, and is not guaranteed."""
        return float(self.chance[self.indices].sum())

    @property
    def expected_good_interval(self) -> tuple[int, int]:
        """Where that number should lie 9 times in 10. This is an estimate too."""
        screened = self.screened
        places = screened.place[screened.data.in_use(self.indices)]
        return screened.curve.interval(screened.scores[places])

    @cached_property
    def best_predicted(self) -> np.ndarray:
        """The positions of the best predicted set of the same size, with those that must be in."""
        screened = self.screened
        chosen = np.concatenate([screened.included, screened.pickable])[: len(self)]
        return screened.data.positions[screened.best_first(chosen)]

    def value_of(self, positions: np.ndarray) -> float:
        """φ of any candidates; NaN if one was left out or never examined."""
        candidates = self.screened.data.in_use(positions)
        return self.screened.value(candidates) if (candidates >= 0).all() else np.nan

    @property
    def conformal_value(self) -> float:
        """φ of plain conformal selection."""
        return self.value_of(self.conformal)

    @property
    def forecast(self) -> float:
        """The φ that the stopping rule expected in its last stage; NaN if it had none."""
        return np.nan if self.screened.rule is None else self.screened.rule.expected_value()

    def to_frame(self) -> pd.DataFrame:
        """A row for each candidate, in the input's order, with why it is in or out."""
        data, everyone = self.screened.data, np.arange(len(self.eligible))
        selected = np.isin(everyone, self.indices)
        reason = np.empty(len(everyone), dtype=object)
        reason[data.positions] = why_not_eligible(self.screened)
        reason[data.unexamined] = "not eligible: ranked behind the part of the library examined"
        reason[self.eligible] = (
            "eligible, but not in the best set" if len(self) else "eligible, but no set was chosen"
        )
        reason[selected] = "selected"
        reason[data.included] = "included" if len(self) else "included, but no set was chosen"
        reason[data.excluded] = "excluded"
        for row in data.left_out:
            if row.table == "candidates":
                reason[row.position] = row.reason
        if data.predictions is None:
            scores = self.screened.scores[self.screened.place]
            prediction = self.screened.for_everyone(-scores, np.nan, np.nan)
        else:
            prediction = data.predictions[len(data.labels[0]) :]
        columns = {
            "prediction": prediction,
            "chance": self.chance,
            "p_value": self.p_values,
            "e_value": self.e_values,
            "eligible": self.eligible,
            "conformal": np.isin(everyone, self.conformal),
            "selected": selected,
            "reason": reason,
        }
        return pd.DataFrame(columns, index=data.labels[1])
