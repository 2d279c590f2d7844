"""The objective that reads the closest pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from divsel.data.attributes import Block
from divsel.model import reading
from divsel.model.linear import pyomo
from divsel.model.objectives import redundancy
from divsel.model.objectives.measure import Formula, SearchData, Statistic
from divsel.model.objectives.on_distances import DistanceMeasure, DistanceObjective
from divsel.similarity import Similarity, similarity_of
from divsel.similarity.base import BLOCK_ENTRIES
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
        return SmallestDistance.of(similarity_of(self.compared_by, z))


@dataclass(frozen=True, eq=False)
class SmallestDistance(DistanceMeasure):
    """`MaxMin`, bound. `linear` is each row's similarity to its nearest owned item, if any."""

    name = "smallest distance"
    route = "worst_pair"
    linear_key = "nearest_owned"
    to_owned: np.ndarray | None = None  # the same as a distance, which no rounding has touched

    @classmethod
    def of(cls, similarity: Similarity) -> Self:
        return cls(similarity, Formula(constant=similarity.scale, weight=-similarity.scale))

    @property
    def fewest_members(self) -> int:
        return 2 if self.linear is None else 1

    def take(self, rows: np.ndarray) -> Self:
        to_owned = None if self.to_owned is None else self.to_owned[rows]
        return replace(super().take(rows), to_owned=to_owned)

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        parts = np.array_split(rows, 1 + len(rows) * len(owned) // BLOCK_ENTRIES)
        blocks = (self.similarity.distance_block(part, owned) for part in parts)
        nearest = np.concatenate([block.min(axis=1, initial=np.inf) for block in blocks])
        nearest = np.minimum(self.distances_to_owned[rows], nearest)
        return replace(
            self.take(rows), linear=1 - nearest / self.similarity.scale, to_owned=nearest
        )

    @classmethod
    def load(cls, stored: dict[str, Any], n_rows: int) -> Self:
        measure = super().load(stored, n_rows)
        if "nearest_owned" not in stored:
            return measure
        return replace(measure, linear=reading.shares(stored, "nearest_owned", n_rows))

    @property
    def distance_terms(self) -> tuple[np.ndarray, float, float]:
        """A matrix, an offset and a sign that give the distances, so that none need be copied."""
        if isinstance(self.similarity, Distances):
            return self.similarity.distances, 0.0, 1.0
        return self.similarity.matrix, 1.0, -1.0

    @property
    def distances_to_owned(self) -> np.ndarray:
        """Each row's, to the nearest."""
        if self.to_owned is not None:
            return self.to_owned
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
