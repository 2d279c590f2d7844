"""The objective that reads the closest pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from divsel.data.attributes import Block, On
from divsel.model import reading
from divsel.model.linear import pyomo
from divsel.model.objectives import redundancy
from divsel.model.objectives.measure import Formula, SearchData, Statistic
from divsel.model.objectives.pairs import PairMeasure, PairObjective
from divsel.similarity import SimilarityOption, similarity_of


@dataclass(frozen=True)
class MaxMin(PairObjective):
    """Keep the closest two members as far apart as possible: φ = min 1 − Σ_ij.

    Fewer members are never closer, so give a `min_size`.

    Parameters
    ----------
    similarity, on
        As in `Sharpe`.
    """

    aim = "The closest two picks as far apart as possible"
    similarity: SimilarityOption = "rbf"
    on: On = None

    def bind(self, z: Block) -> SmallestDistance:
        """This objective on the rows of `z`."""
        return SmallestDistance(
            similarity_of(self.similarity, z), Formula(constant=1.0, weight=-1.0)
        )


class SmallestDistance(PairMeasure):
    """`MaxMin`, bound. `linear` is each row's similarity to its nearest owned item, if any."""

    name = "smallest distance"
    route = "worst_pair"
    linear_key = "nearest_owned"

    @property
    def fewest_members(self) -> int:
        return 2 if self.linear is None else 1

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        nearest = np.maximum(self.linear_or_zeros[rows], self.similarity.nearest(rows, owned))
        return replace(self.take(rows), linear=nearest)

    @classmethod
    def load(cls, stored: dict[str, Any], n_rows: int) -> Self:
        measure = super().load(stored, n_rows)
        if "nearest_owned" not in stored:
            return measure
        return replace(measure, linear=reading.shares(stored, "nearest_owned", n_rows))

    def statistic(self, rows: np.ndarray) -> float:
        among = np.triu(self.similarity.take(rows).matrix, 1).max()
        return float(max(among, self.linear_or_zeros[rows].max()))

    def search_data(self) -> SearchData:
        return SearchData(Statistic.WORST_PAIR, self.linear)

    def leaving_keys(self, bad: np.ndarray, is_candidate: np.ndarray, caution: float) -> np.ndarray:
        return redundancy.by_nearest(self.similarity.matrix, bad, is_candidate, caution)

    def row_classes(self) -> np.ndarray:
        return np.arange(len(self.similarity.matrix))

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        pyo, pairs = pyomo(), self._similar_pairs()
        block.worst = pyo.Var(bounds=(0, 1))
        block.pairs = pyo.ConstraintList()
        for i, j, similarity in zip(pairs.row, pairs.col, pairs.data.tolist()):
            block.pairs.add(similarity * (x[i] + x[j] - 1) <= block.worst)
        for nearest, chosen in zip(self.linear_or_zeros.tolist(), x):
            if nearest > 1e-12:
                block.pairs.add(nearest * chosen <= block.worst)
        return 1 - block.worst
