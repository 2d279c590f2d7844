"""The objective that reads the closest pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from divsel.data.attributes import Block, On
from divsel.model.linear import pyomo
from divsel.model.objectives.measure import Core, Score
from divsel.model.objectives.pairs import PairMeasure
from divsel.similarity import SimilarityOption, check_option, similarity_of


@dataclass(frozen=True)
class MaxMin:
    """Keep the closest two members as far apart as possible: φ = min 1 − Σ_ij.

    Fewer members are never closer, so give a `min_size`.

    Parameters
    ----------
    similarity, on
        As in `Sharpe`.
    """

    has_look_alikes: ClassVar = True  # so the diverse order applies
    similarity: SimilarityOption = "rbf"
    on: On = None

    def __post_init__(self) -> None:
        check_option(self.similarity)

    def bind(self, z: Block) -> "SmallestDistance":
        """This objective on the rows of `z`."""
        return SmallestDistance(similarity_of(self.similarity, z), Score(constant=1.0, weight=-1.0))


class SmallestDistance(PairMeasure):
    """`MaxMin`, bound."""

    name = "smallest distance"
    core = Core.WORST_PAIR
    fewest_members = 2

    def statistic(self, rows: np.ndarray) -> float:
        return float(np.triu(self.similarity.take(rows).matrix, 1).max())

    def twins(self) -> np.ndarray:
        return np.arange(len(self.similarity.matrix))

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        pyo, matrix = pyomo(), self.similarity.matrix
        block.worst = pyo.Var(bounds=(0, 1))
        block.pairs = pyo.ConstraintList()
        for i, j in zip(*np.nonzero(np.triu(matrix > 1e-12, 1))):
            block.pairs.add(float(matrix[i, j]) * (x[i] + x[j] - 1) <= block.worst)
        return 1 - block.worst
