"""What is known of the candidates once the walk has ended. Every array here is by position."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from divsel.learn.chances import Chances
from divsel.model.objectives.measure import Measure


@dataclass(frozen=True, eq=False)
class Candidates:
    """Their last scores, their chances, and the objective's value of any set of them."""

    scores: np.ndarray  # the lowest is best; NaN for one that was left out
    place: np.ndarray  # each one's row in `measure`; −1 if it was left out or never examined
    is_listed: np.ndarray  # whether it was included or excluded
    included: np.ndarray  # positions
    curve: Chances
    measure: Measure
    owned: np.ndarray  # the rows of `measure` that the user owns

    def __len__(self) -> int:
        return len(self.place)

    @cached_property
    def chances(self) -> np.ndarray:
        """Of being good; NaN for one that was left out."""
        chances, known = np.full(len(self), np.nan), ~np.isnan(self.scores)
        chances[known] = self.curve.of(self.scores[known])
        return chances

    @cached_property
    def pickable(self) -> np.ndarray:
        """Those in use that are on neither list, best predicted first."""
        return self.best_first(np.flatnonzero((self.place >= 0) & ~self.is_listed))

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
