"""The facts of a finished run. The summary, the record and the plots read these."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from divsel.data.tables import LeftOut
from divsel.model.check import relative_gap
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution
from divsel.results.conformal import plain_selection
from divsel.results.reasons import why_empty, why_not_eligible
from divsel.screen.screened import Screened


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
    step: int
    required_size: int
    eligible: np.ndarray
    p_values: np.ndarray
    e_values: np.ndarray
    conformal: np.ndarray
    problem: Problem | None
    screened: Screened

    @classmethod
    def of(cls, screened: Screened, problem: Problem | None, solution: Solution | None) -> Self:
        """Gather a run's results. There is no problem or solution if the walk never stopped."""
        data, step, empty = screened.data, screened.step, screened.measure.empty
        p_values, conformal = plain_selection(data, screened.options.alpha)
        bound = empty if solution is None else max(solution.bound, empty)
        if problem is not None and solution is not None and solution.value >= empty:
            picks = screened.best_first(data.in_use(problem.positions[solution.indices]))
            value, status, reason = solution.value, solution.status, ""
        else:
            picks, value, status = np.empty(0, np.int64), empty, "empty"
            reason = why_empty(screened, p_values, problem, solution)
        eligible, all_p_values = np.zeros(len(data.labels[1]), bool), np.ones(len(data.labels[1]))
        eligible[data.positions[screened.eligible_at(step)]] = True
        all_p_values[data.positions] = p_values
        return cls(
            indices=data.positions[picks],
            ids=data.labels[1][data.positions[picks]].to_numpy(),
            value=value,
            bound=bound,
            gap=relative_gap(value, bound),
            status=status,
            proved_by=None if solution is None else solution.proved_by,
            reason=reason,
            step=step,
            required_size=screened.sweep.required_size(step) if step else 0,
            eligible=eligible,
            p_values=all_p_values,
            e_values=eligible * (data.n + 1) / (1 + screened.sweep.calibration[step]),
            conformal=data.positions[screened.best_first(conformal)],
            problem=problem,
            screened=screened,
        )

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def left_out(self) -> pd.DataFrame:
        """The `table`, `id` and `reason` of each row that was merged or left out."""
        rows = pd.DataFrame(sorted(self.screened.data.left_out), columns=LeftOut._fields)
        return rows.drop(columns="position")

    @property
    def conformal_value(self) -> float:
        """φ of plain conformal selection."""
        return self.screened.value(self.screened.data.in_use(self.conformal))

    @property
    def forecast(self) -> float:
        """The φ that the stopping rule expected before the walk; NaN if nothing passes."""
        return self.screened.rule.expected_value()

    def to_frame(self) -> pd.DataFrame:
        """A row for each candidate, in the input's order, with why it is in or out."""
        data, everyone = self.screened.data, np.arange(len(self.eligible))
        selected = np.isin(everyone, self.indices)
        reason = np.empty(len(everyone), dtype=object)
        reason[data.positions] = why_not_eligible(self.screened)
        reason[self.eligible] = (
            "eligible, but not in the best set" if len(self) else "eligible, but no set was chosen"
        )
        reason[selected] = "selected"
        for row in data.left_out:
            if row.table == "candidates":
                reason[row.position] = row.reason
        if data.predictions is None:
            prediction = np.full(len(everyone), np.nan)
            prediction[data.positions] = -self.screened.view.scores[self.screened.place]
        else:
            prediction = data.predictions[len(data.labels[0]) :]
        columns = {
            "prediction": prediction,
            "p_value": self.p_values,
            "e_value": self.e_values,
            "eligible": self.eligible,
            "conformal": np.isin(everyone, self.conformal),
            "selected": selected,
            "reason": reason,
        }
        return pd.DataFrame(columns, index=data.labels[1])
