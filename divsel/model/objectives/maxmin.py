"""The objective that reads the closest pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from divsel.data.attributes import Block, On
from divsel.model import reading
from divsel.model.linear import pyomo
from divsel.model.objectives.measure import Core, Formula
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

    similarity: SimilarityOption = "rbf"
    on: On = None

    def bind(self, z: Block) -> SmallestDistance:
        """This objective on the rows of `z`."""
        return SmallestDistance(
            similarity_of(self.similarity, z), Formula(constant=1.0, weight=-1.0)
        )


@dataclass(frozen=True, eq=False)
class SmallestDistance(PairMeasure):
    """`MaxMin`, bound. `linear` is each row's similarity to its nearest owned item, if any."""

    name = "smallest distance"
    core = Core.WORST_PAIR
    linear: np.ndarray | None = None

    @property
    def fewest_members(self) -> int:
        return 2 if self.linear is None else 1

    @property
    def nearest_owned(self) -> np.ndarray:
        """`linear`, or zeros."""
        return np.zeros(len(self.similarity)) if self.linear is None else self.linear

    def take(self, rows: np.ndarray) -> Self:
        linear = None if self.linear is None else self.linear[rows]
        return replace(self, similarity=self.similarity.take(rows), linear=linear)

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        nearest = np.maximum(self.nearest_owned[rows], self.similarity.nearest(rows, owned))
        return replace(self.take(rows), linear=nearest)

    def store(self, n_rows: int) -> dict[str, Any] | None:
        stored = super().store(n_rows)
        if stored is not None and self.linear is not None:
            stored["nearest_owned"] = self.linear
        return stored

    @classmethod
    def load(cls, stored: dict[str, Any], n_rows: int) -> Self:
        measure = super().load(stored, n_rows)
        if "nearest_owned" not in stored:
            return measure
        return replace(measure, linear=reading.shares(stored, "nearest_owned", n_rows))

    def statistic(self, rows: np.ndarray) -> float:
        among = np.triu(self.similarity.take(rows).matrix, 1).max()
        return float(max(among, self.nearest_owned[rows].max()))

    def row_classes(self) -> np.ndarray:
        return np.arange(len(self.similarity.matrix))

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        pyo, matrix = pyomo(), self.similarity.matrix
        block.worst = pyo.Var(bounds=(0, 1))
        block.pairs = pyo.ConstraintList()
        for i, j in zip(*np.nonzero(np.triu(matrix > 1e-12, 1))):
            block.pairs.add(float(matrix[i, j]) * (x[i] + x[j] - 1) <= block.worst)
        for nearest, chosen in zip(self.nearest_owned.tolist(), x):
            if nearest > 1e-12:
                block.pairs.add(nearest * chosen <= block.worst)
        return 1 - block.worst
