"""What is known of the candidates once every outcome may be seen. They go by position here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from divsel.conformal.owned import bind_beside_owned
from divsel.data import checks
from divsel.data.options import Options
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data, Role, Terms
from divsel.learn.chances import Chances
from divsel.learn.surroundings import Surroundings
from divsel.model.constraints import Rows
from divsel.model.objectives.hits import ExpectedHits
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Candidates:
    """Their last scores, their chances, and the problem of choosing among any of them."""

    data: Data
    options: Options
    rows: np.ndarray  # the row of the data at each place. That order follows from their content
    terms: Terms  # by place
    measure: Measure  # by place, and then on the owned items
    owned: np.ndarray  # the rows of `measure` that the user owns
    row_scores: np.ndarray  # of the rows in use and then of the history; held out where measured

    @classmethod
    def of(
        cls,
        data: Data,
        options: Options,
        rows: np.ndarray,
        terms: Terms,
        measure: Measure,
        row_scores: np.ndarray,
    ) -> Candidates:
        """`measure` is the objective as the screen saw it, without what the user owns."""
        owned = np.empty(0, np.int64)
        if options.objective is None and options.is_plate:
            measure = ExpectedHits.of(np.zeros(len(rows)))  # `measure_of` fills the chances in
        elif data.lists.owned is not None:
            with data.naming(rows):
                measure, owned = bind_beside_owned(*terms[0], data.lists.owned)
        return cls(data, options, rows, terms, measure, owned, row_scores)

    def __len__(self) -> int:
        return len(self.data.labels[1])

    @cached_property
    def scores(self) -> np.ndarray:
        """The lowest is best; NaN for one that was left out."""
        data = self.data
        return data.by_position(self.row_scores[data.candidate_rows], np.nan, data.cut.scores)

    @cached_property
    def place(self) -> np.ndarray:
        """Each one's row in `measure`; −1 if it was left out or never examined."""
        return self.data.by_position(np.argsort(self.rows)[self.data.n :], -1, -1)

    @cached_property
    def included(self) -> np.ndarray:
        """Those that must be in the set."""
        return self.data.lists.included[np.argsort(self.place[self.data.lists.included])]

    @cached_property
    def pickable(self) -> np.ndarray:
        """Those in use that are on neither list, best predicted first."""
        return self.best_first(self.data.positions[~self.data.is_listed[self.data.n :]])

    @cached_property
    def _sample(self) -> tuple[np.ndarray, Outcomes, np.ndarray]:
        """The measured table's rows, whether they calibrate or not, with outcomes and weights."""
        data, start = self.data, len(self.data.origin)
        calibration = self.rows[self.rows < data.n]
        rows, parts = [calibration], [data.measured_rows(calibration)]
        for part in data.history:
            if part.role is Role.CALIBRATION:
                rows, parts = [*rows, start + np.arange(part.n)], [*parts, part]
            start += part.n
        weights = [np.ones(part.n) if part.weights is None else part.weights for part in parts]
        outcomes = Outcomes.joined([part.outcomes for part in parts])
        return np.concatenate(rows), outcomes, np.concatenate(weights)

    @cached_property
    def _surroundings(self) -> Surroundings:
        return Surroundings.fit(self.data, self._sample[0])

    @cached_property
    def curve(self) -> Chances:
        """From a score to the chance of being good."""
        rows, outcomes, weights = self._sample
        return Chances(self.row_scores[rows], outcomes, weights, self._surroundings.of(rows))

    def _around(self, positions: np.ndarray) -> np.ndarray:
        """Nothing is known of the surroundings of a candidate that was never examined."""
        rows = self.data.rows_of(positions)
        known = self._surroundings.of(rows[rows >= 0])
        around = np.tile(self.curve.surroundings.mean(axis=0), (len(rows), 1))
        around[rows >= 0] = known
        return around

    @cached_property
    def chances(self) -> np.ndarray:
        """Of being good; NaN for one that was left out."""
        chances, known = np.full(len(self), np.nan), np.flatnonzero(~np.isnan(self.scores))
        around = self._around(known) if self.curve.reads_surroundings else np.empty((len(known), 0))
        chances[known] = self.curve.of(self.scores[known], around).round(12)  # so that twins tie
        return chances

    def interval(self, positions: np.ndarray) -> tuple[int, int]:
        """Where the number of good ones among those should lie 9 times in 10."""
        positions = self.best_first(positions)
        return self.curve.interval(self.scores[positions], self._around(positions))

    def best_first(self, positions: np.ndarray) -> np.ndarray:
        """By their predictions, and by their content where those tie."""
        return positions[np.lexsort((self.place[positions], self.scores[positions]))]

    def are_in_use(self, positions: np.ndarray) -> bool:
        """Whether none of them was left out or unexamined."""
        return bool((self.place[positions] >= 0).all())

    def measure_of(self, positions: np.ndarray) -> Measure:
        """The objective over those candidates, beside what is owned."""
        measure = self.measure.take_beside(self.place[positions], self.owned)
        return measure.with_chances(self.chances[positions]) if measure.reads_chances else measure

    def value(self, positions: np.ndarray) -> float:
        """φ of any set; NaN if one of it is not in use."""
        if not self.are_in_use(positions):
            return np.nan
        in_order = positions[np.argsort(self.place[positions])]
        return self.measure_of(in_order).value(np.arange(len(positions)))

    def problem_among(
        self, pickable: np.ndarray, required: int, *, by_hits: bool = False
    ) -> Problem:
        """The choice of `required` or more of those. The included candidates come first."""
        data, taken = self.data, len(self.included)
        positions, fewest = np.concatenate([self.included, pickable]), required + taken
        with data.naming(self.rows):
            planned = self.terms[self.options.objective is not None :]
            parts = [Rows.of(*term, self.place[positions], fewest) for term in planned]
        with data.naming(data.candidate_rows):
            among = data.rows_of(positions) - data.n
            parts += [Rows.of(*term, among, fewest) for term in data.final_terms]
        parts.append(Rows.forcing("include", taken, len(positions)))
        low, high = checks.size_limits(*self.options.sizes, len(positions))
        return Problem.of(
            ExpectedHits.of(self.chances[positions]) if by_hits else self.measure_of(positions),
            Rows.stack(parts, len(positions)),
            low=max(low, fewest),
            high=high,
            positions=positions,
            rank=np.argsort(np.argsort(self.scores[positions], kind="stable")),
        )
