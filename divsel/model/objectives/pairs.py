"""Objectives that read the sum of the members' similarities, 1ᵀΣ1."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np

from divsel.data.attributes import Block, On
from divsel.data.checks import real
from divsel.model.linear import dot, pyomo
from divsel.model.objectives.measure import Core, Measure, Score, split_by_size
from divsel.similarity import Similarity, SimilarityOption, check_option, similarity_of
from divsel.support.errors import InputError


@dataclass(frozen=True)
class Sharpe:
    """φ = |S| / sqrt(1ᵀΣ1). Its square is the effective number of distinct members.

    Parameters
    ----------
    similarity : {"rbf", "cosine", "tanimoto", "group", "precomputed"} or callable
        How alike two rows are. A function takes two arrays of rows and returns their matrix.
    on : column name or list of names, optional
        The columns that the similarity reads.
    """

    similarity: SimilarityOption = "rbf"
    on: On = None

    def __post_init__(self) -> None:
        check_option(self.similarity)

    def bind(self, z: Block) -> "SharpeRatio":
        """This objective on the rows of `z`."""
        return SharpeRatio(similarity_of(self.similarity, z), Score(power=-0.5, size_power=-1.0))


@dataclass(frozen=True)
class Markowitz:
    """φ = |S| − (γ/2) 1ᵀΣ1: each member earns 1, and pays for resembling the others.

    Parameters
    ----------
    similarity, on
        As in `Sharpe`.
    gamma : float
        The price of similarity: about 1 / (wanted size × mean similarity).
    """

    similarity: SimilarityOption = "rbf"
    _: KW_ONLY
    gamma: float
    on: On = None

    def __post_init__(self) -> None:
        check_option(self.similarity)
        if real(self.gamma, "gamma") <= 0:
            raise InputError(f"gamma must be above 0, and is {self.gamma}")

    def bind(self, z: Block) -> "MeanVariance":
        """This objective on the rows of `z`."""
        score = Score(per_row=1.0, weight=-float(self.gamma) / 2)
        return MeanVariance(similarity_of(self.similarity, z), score)


@dataclass(frozen=True, eq=False)
class PairMeasure(Measure):
    """A measure of the members' similarities."""

    similarity: Similarity = field()  # overrides the default of None
    score: Score

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, similarity=self.similarity.take(rows))


class PairSum(PairMeasure):
    """A measure that, at each size, falls as 1ᵀΣ1 rises."""

    core = Core.PAIR_SUM

    def statistic(self, rows: np.ndarray) -> float:
        return float(self.similarity.take(rows).matrix.sum())

    def sum_at(self, size: Any, value: float) -> Any:
        """The 1ᵀΣ1 at which a set of that size has that φ."""
        score = self.score
        varying = value - score.constant - score.per_row * size
        return (varying * size**score.size_power / score.weight) ** (1 / score.power)

    def twins(self) -> np.ndarray:
        if (equal := self.similarity.equal_rows()) is not None:
            return equal
        matrix = self.similarity.matrix
        first = matrix.argmax(axis=1)  # the first row that is fully similar
        for row in np.flatnonzero(first != np.arange(len(first))):
            if not np.array_equal(matrix[row], matrix[first[row]]):
                first[row] = row
        return first

    def _sum_variable(self, block: Any, x: Sequence[Any]) -> Any:
        """The textbook linearisation of 1ᵀΣ1: a variable for each product."""
        pyo, matrix = pyomo(), self.similarity.matrix
        first, second = np.nonzero(np.triu(matrix > 1e-12, 1))
        block.both = pyo.Var(range(len(first)), bounds=(0, 1))
        block.products = pyo.ConstraintList()
        for both, i, j in zip(block.both.values(), first.tolist(), second.tolist()):
            block.products.add(x[i] + x[j] - both <= 1)
        weights = np.concatenate([np.ones(len(x)), 2 * matrix[first, second]])
        return dot(weights, [*x, *block.both.values()])


class SharpeRatio(PairSum):
    """`Sharpe`, bound."""

    name = "Sharpe ratio"

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        """Maximise −1 / φ² = −1ᵀΣ1 / |S|², scaled by the largest |S|²."""
        pair_sum = self._sum_variable(block, x)
        if size.lb == size.ub:
            return -pair_sum
        squares = np.arange(size.lb, size.ub + 1) ** 2
        return dot(-(size.ub**2) / squares, split_by_size(block, pair_sum, size, squares))


class MeanVariance(PairSum):
    """`Markowitz`, bound."""

    name = "Markowitz value"

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        """Maximise φ, scaled by 2 / γ so that solvers see the similarities."""
        return size / -self.score.weight - self._sum_variable(block, x)
