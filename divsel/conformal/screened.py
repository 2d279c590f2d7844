"""A walk that has ended. From here on, everything may be known."""

from dataclasses import dataclass

import numpy as np

from divsel.conformal.candidates import Candidates
from divsel.conformal.certificate import Certificate
from divsel.conformal.stopping.rule import StoppingRule
from divsel.conformal.sweep import Sweep
from divsel.conformal.view import View
from divsel.data import checks
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.model.constraints import Rows
from divsel.model.objectives.hits import ExpectedHits
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Screened:
    """The last stage of a walk, and the problems that it poses. Candidates go by position."""

    data: Data
    candidates: Candidates
    rows: np.ndarray  # the row of the data at each place of the view
    view: View  # at T, where the last stage began
    sweep: Sweep
    rule: StoppingRule | None  # a plate has none
    step: int  # where it stopped, or 0
    refits: int  # how often a model was trained during the screen
    left_by_rank: np.ndarray  # by place: the rows that left for their predictions alone
    most_passing: int  # the most candidates in any pool that passed at `fdr`

    @property
    def options(self) -> Options:
        """What was asked for."""
        return self.view.items.options

    @property
    def certificate(self) -> Certificate:
        """The arithmetic of this run's guarantee."""
        return self.view.items.certificate

    def eligible_at(self, step: int) -> np.ndarray:
        """The candidates in the pool at a step, in its order."""
        rows = self.rows[self.view.pool[:step]]
        return self.data.origin[rows[rows >= self.data.n]]

    def problem_at(self, step: int) -> Problem:
        """The choice among the candidates that are eligible at a step."""
        problem = self.problem_among(self.eligible_at(step), self.sweep.required_size(step))
        bad = self.certificate.bad_candidates(int(self.sweep.calibration[step]))
        unrounded = max(float(bad / self.options.alpha), self.view.items.size_limits[0])
        problem.unrounded_size = unrounded + len(self.candidates.included)
        return problem

    def problem_among(
        self, pickable: np.ndarray, required: int, *, by_hits: bool = False
    ) -> Problem:
        """The choice of `required` or more of those. The included candidates come first."""
        data, candidates, taken = self.data, self.candidates, len(self.candidates.included)
        positions, fewest = np.concatenate([candidates.included, pickable]), required + taken
        with data.naming(self.rows):
            places = candidates.place[positions]
            parts = [self.view.items.constraints(places, fewest, is_rough=False)]
        with data.naming(data.candidate_rows):
            among = data.rows_of(positions) - data.n
            parts += [Rows.of(*term, among, fewest) for term in data.final_terms]
        parts.append(Rows.forcing("include", taken, len(positions)))
        if by_hits:
            measure: Measure = ExpectedHits.of(candidates.chances[positions])
        else:
            measure = candidates.measure_of(positions)
        low, high = checks.size_limits(*self.options.sizes, len(positions))
        return Problem.of(
            measure,
            Rows.stack(parts, len(positions)),
            low=max(low, fewest),
            high=high,
            positions=positions,
            rank=np.argsort(np.argsort(candidates.scores[positions], kind="stable")),
        )
