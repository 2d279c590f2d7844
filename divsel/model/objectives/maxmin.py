"""The objective that reads the closest pair."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from divsel.data.attributes import Block
from divsel.model import reading
from divsel.model.linear import pyomo
from divsel.model.objectives import redundancy
from divsel.model.objectives.measure import Formula, SearchData, Statistic
from divsel.model.objectives.on_distances import DistanceObjective
from divsel.model.objectives.pairs import PairMeasure
from divsel.similarity import similarity_of
from divsel.similarity.distances import Distances


class MaxMin(DistanceObjective):
    """Keep the closest two members as far apart as possible: φ = min d_ij.

    Fewer members are never closer, so give a `min_size`.

    Parameters
    ----------
    similarity, on, metric
        As in `MaxSum`.
    """

    aim = "The closest two picks as far apart as possible"

    def bind(self, z: Block) -> SmallestDistance:
        """This objective on the rows of `z`."""
        similarity = similarity_of(self.compared_by, z)
        return SmallestDistance(
            similarity, Formula(constant=similarity.scale, weight=-similarity.scale)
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

    @property
    def distances_as(self) -> tuple[np.ndarray, float, float]:
        """A matrix, an offset and a sign that give the distances, so that none need be copied."""
        if isinstance(self.similarity, Distances):
            return self.similarity.distances, 0.0, 1.0
        return self.similarity.matrix, 1.0, -1.0

    @property
    def distances_to_owned(self) -> np.ndarray:
        """Each row's, to the nearest."""
        if self.linear is None:
            return np.full(len(self.similarity), np.inf)
        return (1 - self.linear) * self.similarity.scale

    def value(self, rows: np.ndarray) -> float:
        """From the distances themselves, where there are any, so that nothing is rounded."""
        if len(rows) < self.fewest_members or not isinstance(self.similarity, Distances):
            return super().value(rows)
        pairs = self.similarity.take(rows).distances[np.triu_indices(len(rows), 1)]
        return float(pairs.min(initial=self.distances_to_owned[rows].min()))

    def statistic(self, rows: np.ndarray) -> float:
        among = np.triu(self.similarity.take(rows).matrix, 1).max()
        return float(max(among, self.linear_or_zeros[rows].max()))

    def search_data(self) -> SearchData:
        return SearchData(Statistic.WORST_PAIR, self.linear)

    def leaving_keys(self, bad: np.ndarray, is_candidate: np.ndarray, caution: float) -> np.ndarray:
        return redundancy.by_nearest(self.similarity.matrix, bad, is_candidate, caution)

    def row_classes(self) -> np.ndarray:
        return np.arange(len(self.similarity))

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
