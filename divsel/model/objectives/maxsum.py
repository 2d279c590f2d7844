"""The sum of the distances between members: the maximum diversity problem."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from divsel.data.attributes import Block
from divsel.model.linear import dot
from divsel.model.objectives.measure import Formula, evaluate, split_by_size
from divsel.model.objectives.on_distances import DistanceMeasure, DistanceObjective
from divsel.model.objectives.pairs import PairSum
from divsel.similarity import Similarity, similarity_of
from divsel.similarity.distances import Distances


class MaxSum(DistanceObjective):
    """φ = Σ_{i<j} d_ij. More members are never worse, so give a `max_size`.

    Parameters
    ----------
    similarity, on
        As in `Sharpe`. The distance is then 1 less the similarity.
    metric : str, optional
        In place of a similarity: "precomputed" for a matrix of distances, or a name that SciPy's
        `cdist` knows, such as "euclidean", on the columns as they are.

    Examples
    --------
    >>> import divsel
    >>> problem = divsel.Problem([0, 1, 5, 9], divsel.MaxSum(metric="euclidean"), max_size=2)
    >>> divsel.solve(problem).value
    9.0
    """

    aim = "The largest sum of distances between picks"

    def bind(self, z: Block) -> SumOfDistances:
        """This objective on the rows of `z`."""
        return SumOfDistances.of(similarity_of(self.compared_by, z))


class SumOfDistances(DistanceMeasure, PairSum):
    """`MaxSum`, bound. In the similarity's terms it is (|S|² − 1ᵀΣ1) / 2."""

    name = "sum of distances"
    route = "distance_sum"

    @classmethod
    def of(cls, similarity: Similarity) -> Self:
        half = similarity.scale / 2
        return cls(similarity, Formula(weight=-half, per_square=half))

    @property
    def empty(self) -> float:
        """What the owned items are worth alone."""
        return float(evaluate(self.formula, 0.0, self.constant)) if self.formula.owned else 0.0

    @cached_property
    def step(self) -> float:  # type: ignore[override]
        if not isinstance(self.similarity, Distances) or self.formula.owned:
            return 0.0
        distances = self.similarity.distances
        return 1.0 if all((row == np.rint(row)).all() for row in distances) else 0.0

    def value(self, rows: np.ndarray) -> float:
        """From the distances themselves, where there are any, so that nothing is rounded."""
        if self.formula.owned or not isinstance(self.similarity, Distances):
            return super().value(rows)
        return float(self.similarity.take(rows).distances.sum() / 2)

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        """Maximise |S|² − 1ᵀΣ1."""
        pair_sum = self._sum_variable(block, x)
        if size.lb == size.ub:
            return -pair_sum
        sizes = np.arange(size.lb, size.ub + 1)
        ones = split_by_size(block, 1, size, np.ones(len(sizes)))
        return dot((sizes + self.formula.owned) ** 2.0, ones) - pair_sum
