"""`Selection`: what `select` returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike

import numpy as np
import pandas as pd

from divsel.data import checks, inputs
from divsel.data.tables import LeftOut
from divsel.model.check import Check, relative_gap
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution
from divsel.results import hindsight, record, summary
from divsel.results.audit import faults_of_edit
from divsel.results.conformal import plain_selection
from divsel.results.reasons import why_empty
from divsel.screen.pool import Pool
from divsel.stopping.rule import StoppingRule
from divsel.support.files import replacing


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """A shortlist, its proof, and how it came about. Print it for a summary.

    Attributes
    ----------
    indices, ids : numpy.ndarray
        The picks' positions in `pred_new`, best predicted first; and their index labels.
    value, bound, gap : float
        φ of the set, a proven upper bound at this step, and their relative difference.
    status : {"optimal", "feasible", "empty"}
        "optimal" means a gap of at most 1e-6. The guarantee holds for all three.
    reason : str
        Why the set is empty, if it is.
    step, required_size : int
        Where the sweep stopped, and the smallest set that the guarantee allows there; or 0.
    eligible, p_values, e_values : numpy.ndarray
        One entry for each candidate.
    conformal : numpy.ndarray
        The positions that plain conformal selection picks, best predicted first.
    problem : Problem or None
        What was solved at that step.
    """

    indices: np.ndarray
    ids: np.ndarray
    value: float
    bound: float
    gap: float
    status: str
    reason: str
    step: int
    required_size: int
    eligible: np.ndarray
    p_values: np.ndarray
    e_values: np.ndarray
    conformal: np.ndarray
    problem: Problem | None
    _pool: Pool = field(repr=False)
    _rule: StoppingRule = field(repr=False)

    @classmethod
    def of(
        cls,
        pool: Pool,
        rule: StoppingRule,
        step: int,
        problem: Problem | None,
        solution: Solution | None,
    ) -> "Selection":
        """Gather a run's results."""
        data, empty = pool.data, pool.measure.empty
        p_values, conformal = plain_selection(data, pool.options.alpha)
        eligible = pool.place < step
        bound = empty if solution is None else max(solution.bound, empty)
        if problem is not None and solution is not None and solution.value >= empty:
            indices = pool.best_first(problem.positions[solution.indices])
            value, status, reason = solution.value, solution.status, ""
        else:
            indices = np.empty(0, np.int64)
            value, status = empty, "empty"
            reason = why_empty(pool, p_values, step, problem, solution)
        if problem is not None:
            problem.positions = data.positions[problem.positions]

        def spread(values: np.ndarray, other: float) -> np.ndarray:
            everyone = np.full(len(data.labels[1]), other, values.dtype)
            everyone[data.positions] = values
            return everyone

        return cls(
            indices=data.positions[indices],
            ids=data.labels[1][data.positions[indices]].to_numpy(),
            value=value,
            bound=bound,
            gap=relative_gap(value, bound),
            status=status,
            reason=reason,
            step=step,
            required_size=pool.sweep.required_size(step) if step else 0,
            eligible=spread(eligible, False),
            p_values=spread(p_values, 1.0),
            e_values=spread(eligible * (data.n + 1) / (1 + pool.sweep.calibration[step]), 0.0),
            conformal=data.positions[pool.best_first(conformal)],
            problem=problem,
            _pool=pool,
            _rule=rule,
        )

    def __len__(self) -> int:
        return len(self.indices)

    def __repr__(self) -> str:
        return f"<Selection: {summary.headline(self)}>"

    def __str__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return summary.html(self)

    def _in_use(self, positions: np.ndarray) -> np.ndarray:
        """Candidates' numbers among those in use, or −1 for one that was left out."""
        return pd.Index(self._pool.data.positions).get_indexer(positions)

    @property
    def left_out(self) -> pd.DataFrame:
        """The `table`, `id` and `reason` of each row that was merged or left out."""
        rows = pd.DataFrame(sorted(self._pool.data.left_out), columns=LeftOut._fields)
        return rows.drop(columns="position")

    @property
    def conformal_value(self) -> float:
        """φ of plain conformal selection."""
        return self._pool.value(self._in_use(self.conformal))

    @property
    def forecast(self) -> float:
        """The φ that the stopping rule expected before the walk; NaN if nothing passes."""
        return self._rule.expected_value()

    def summary(self) -> str:
        """The selection beside plain conformal selection, the guarantee, and any warnings."""
        return summary.text(self)

    def check(self, indices: Iterable[int]) -> Check:
        """Whether an edited list of positions keeps the guarantee and the constraints.

        Returns
        -------
        Check
            With the list's φ, and its gap to this step's bound.
        """
        picks = inputs.positions(indices, len(self.eligible))
        ids = self._pool.data.labels[1]
        if (gone := picks[self._in_use(picks) < 0]).size:
            why = self.to_frame().reason.iloc[gone[0]]
            return Check(False, np.nan, np.nan, f"{ids[gone].tolist()[0]!r} was left out: {why}")
        faults = faults_of_edit(self.problem, self.required_size, picks, ids)
        value = self._pool.value(self._in_use(picks))
        return Check(not faults, value, relative_gap(value, self.bound), "; ".join(faults))

    def path(self, max_steps: int = 1000) -> pd.DataFrame:
        """The observed sweep, step by step: values only, since hindsight voids the guarantee.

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
        return hindsight.path(self, checks.whole(max_steps, "max_steps", 2))

    def to_frame(self) -> pd.DataFrame:
        """A row for each candidate, in the input's order, with why it is in or out."""
        data, everyone = self._pool.data, np.arange(len(self.eligible))
        selected = np.isin(everyone, self.indices)
        left_out = (
            "eligible, but not in the best set" if len(self) else "eligible, but no set was chosen"
        )
        beyond = "not eligible: ranked behind the cut-off" if self.step else "no one is eligible"
        columns = {
            "prediction": np.asarray(data.predictions)[len(data.labels[0]) :],
            "p_value": self.p_values,
            "e_value": self.e_values,
            "eligible": self.eligible,
            "conformal": np.isin(everyone, self.conformal),
            "selected": selected,
            "reason": np.where(selected, "selected", np.where(self.eligible, left_out, beyond)),
        }
        columns["reason"] = columns["reason"].astype(object)
        for row in data.left_out:
            if row.table == "candidates":
                columns["reason"][row.position] = row.reason
        return pd.DataFrame(columns, index=data.labels[1])

    def to_json(self, path: str | PathLike[str] | None = None) -> str:
        """The run record, which `divsel check` reads. It is also written to `path`, if given."""
        text = record.dumps(self)
        if path is not None:
            with replacing(path) as draft:
                draft.write_text(text, encoding="utf-8")
        return text
