"""A walk that has ended. From here on, everything may be known."""

from dataclasses import dataclass

import numpy as np

from divsel.conformal.candidates import Candidates
from divsel.conformal.certificate import Certificate, Promise
from divsel.conformal.stopping.rule import StoppingRule
from divsel.conformal.sweep import Sweep
from divsel.conformal.view import View
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Screened:
    """The last stage of a walk, and the problems that it poses. Candidates go by position."""

    candidates: Candidates
    view: View  # at T, where the last stage began
    sweep: Sweep
    rule: StoppingRule | None  # a plate has none
    step: int  # where it stopped, or 0
    refits: int  # how often a model was trained during the screen
    left_by_rank: np.ndarray  # by place: the rows that left for their predictions alone
    most_passing: int  # the most candidates in any pool that passed at `fdr`

    @property
    def data(self) -> Data:
        """The rows, with any training share among the history."""
        return self.candidates.data

    @property
    def rows(self) -> np.ndarray:
        """The row of the data at each place of the view."""
        return self.candidates.rows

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

    @property
    def promise(self) -> Promise:
        """What is certified at the stop."""
        count = int(self.sweep.calibration[self.step])
        return Promise(self.certificate, count, self.eligible_at(self.step))

    def problem_at(self, step: int) -> Problem:
        """The choice among the candidates that are eligible at a step."""
        required = self.sweep.required_size(step)
        problem = self.candidates.problem_among(self.eligible_at(step), required)
        bad = self.certificate.bad_candidates(int(self.sweep.calibration[step]))
        unrounded = max(float(bad / self.options.alpha), self.view.items.size_limits[0])
        if self.certificate.confidence is not None:
            unrounded = max(unrounded, required)
        problem.unrounded_size = unrounded + len(self.candidates.included)
        return problem
