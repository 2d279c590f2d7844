"""Objectives that read the sum of the members' similarities, 1ᵀΣ1."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from divsel.data.attributes import Block, On
from divsel.data.checks import real
from divsel.data.terms import Traits
from divsel.model import reading
from divsel.model.describing import similarity_read
from divsel.model.linear import dot, pyomo
from divsel.model.objectives import redundancy
from divsel.model.objectives.measure import (
    Formula,
    Measure,
    SearchData,
    Statistic,
    evaluate,
    split_by_size,
)
from divsel.similarity import Similarity, SimilarityOption, check_option, similarity_of
from divsel.support.errors import InputError
from divsel.support.wording import OPTION

MAX_STORED_ROWS, MAX_EXPORTED_ROWS = 1_000, 2_000


class PairObjective(Traits):
    """The base of the objectives that read a similarity."""

    has_look_alikes = compares_rows = True
    aim: ClassVar[str]  # what it maximises, in a report's words
    similarity: SimilarityOption
    on: On

    def __post_init__(self) -> None:
        check_option(self.similarity)

    def describe(self) -> list[str]:
        return [f"{self.aim}, by {similarity_read(self.similarity, self.on)}"]


@dataclass(frozen=True)
class Sharpe(PairObjective):
    """φ = |S| / sqrt(1ᵀΣ1). Its square is the effective number of distinct members.

    Parameters
    ----------
    similarity : {"rbf", "cosine", "tanimoto", "group", "precomputed"} or callable
        How alike two rows are. A function takes two arrays of rows and returns their matrix.
    on : column name or list of names, optional
        The columns that the similarity reads.
    """

    aim = "The most variety (Sharpe)"
    similarity: SimilarityOption = "rbf"
    on: On = None

    def bind(self, z: Block) -> SharpeRatio:
        """This objective on the rows of `z`."""
        return SharpeRatio(similarity_of(self.similarity, z), Formula(power=-0.5, size_power=-1.0))


@dataclass(frozen=True)
class Markowitz(PairObjective):
    """φ = |S| − (γ/2) 1ᵀΣ1: each member earns 1, and pays for resembling the others.

    Parameters
    ----------
    similarity, on
        As in `Sharpe`.
    gamma : float
        The price of similarity: about 1 / (wanted size × mean similarity).
    """

    aim = "Many picks that are little alike (Markowitz)"
    similarity: SimilarityOption = "rbf"
    _: KW_ONLY
    gamma: float
    on: On = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if real(self.gamma, "gamma") <= 0:
            raise InputError(t"{OPTION.gamma} must be above 0, and is {self.gamma}")

    def describe(self) -> list[str]:
        return [f"{super().describe()[0]}, with gamma {self.gamma}"]

    def why_negative(self, min_size: int) -> str:
        return (
            f"gamma = {self.gamma:g} is too large for sets of size {min_size}, the smallest allowed"
        )

    def bind(self, z: Block) -> MeanVariance:
        """This objective on the rows of `z`."""
        formula = Formula(per_row=1.0, weight=-float(self.gamma) / 2)
        return MeanVariance(similarity_of(self.similarity, z), formula)


@dataclass(frozen=True, eq=False)
class PairMeasure(Measure):
    """A measure of the members' similarities, with an optional `linear` term for each row."""

    powers: ClassVar = (1.0, 0.0)  # the formula's `power` and `size_power`, to check a record by
    linear_key: ClassVar = "linear"  # what a record calls `linear`
    similarity: Similarity = field()  # overrides the default of None
    formula: Formula
    linear: np.ndarray | None = None

    @property
    def linear_or_zeros(self) -> np.ndarray:
        """`linear`, or zeros if there is none."""
        return np.zeros(len(self.similarity)) if self.linear is None else self.linear

    def take(self, rows: np.ndarray) -> Self:
        linear = None if self.linear is None else self.linear[rows]
        return replace(self, similarity=self.similarity.take(rows), linear=linear)

    def _similar_pairs(self) -> sparse.coo_array:
        """Each pair that is at all alike, once. A textbook model has a row for each."""
        if len(self.similarity) > MAX_EXPORTED_ROWS:
            raise InputError(
                f"this model has a row for each pair of {len(self.similarity):,} rows, and the "
                f"limit is {MAX_EXPORTED_ROWS:,} rows: use divsel.solve"
            )
        matrix = self.similarity.matrix
        return sparse.coo_array(np.triu(matrix * (matrix > 1e-12), 1))

    def store(self, n_rows: int) -> dict[str, Any] | None:
        if n_rows > MAX_STORED_ROWS:
            return None
        pairs = self.similarity.matrix[np.triu_indices(n_rows, 1)]
        if self.similarity.scale == 1:  # in a larger unit, the last digits may be all that differs
            pairs = pairs.round(12)
        stored = {"score": self.formula._asdict(), "pairs": pairs}
        return stored if self.linear is None else stored | {self.linear_key: self.linear}

    @classmethod
    def load(cls, stored: dict[str, Any], n_rows: int) -> Self:
        pairs = reading.array(stored, "pairs", float, n_rows * (n_rows - 1) // 2)
        square = np.eye(n_rows) / 2
        square[np.triu_indices(n_rows, 1)] = pairs
        terms = reading.field(stored, "score", dict)
        terms = {"owned": 0, "per_square": 0} | terms  # which earlier versions lack
        formula = Formula(*(reading.number(terms, name) for name in Formula._fields))
        reading.require(formula.owned >= 0, "score")
        reading.require((formula.power, formula.size_power) == cls.powers, "score")
        return cls(similarity_of("precomputed", square + square.T), formula)


@dataclass(frozen=True, eq=False)
class PairSum(PairMeasure):
    """A measure that, at each size, falls as the sum xᵀΣx + linearᵀx + constant rises.

    `linear` is what each row costs by itself. Neither it nor `constant` may be negative: proofs
    rely on the sum being at least the size.
    """

    route = "pair_sum"
    step: ClassVar[float] = 0.0  # if it is above 0, every φ is a multiple of it
    constant: float = 0.0

    def __post_init__(self) -> None:
        for name, values in (("linear", self.linear), ("constant", self.constant)):
            if values is not None and not np.all(np.isfinite(values) & (values >= 0)):
                raise ValueError(f"the measure's {name!r} must be finite and not negative")

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        alone = self.linear_or_zeros
        among_owned = self.similarity.total(owned) + alone[owned].sum()
        return replace(
            self.take(rows),
            formula=self.formula._replace(owned=self.formula.owned + len(owned)),
            linear=alone[rows] + 2 * self.similarity.sums(rows, owned),
            constant=self.constant + float(among_owned),
        )

    def statistic(self, rows: np.ndarray) -> float:
        linear = 0.0 if self.linear is None else self.linear[rows].sum()
        return float(self.similarity.take(rows).matrix.sum() + linear + self.constant)

    def search_data(self) -> SearchData:
        return SearchData(Statistic.PAIR_SUM, self.linear, self.constant)

    def leaving_keys(self, bad: np.ndarray, is_candidate: np.ndarray, caution: float) -> np.ndarray:
        matrix, base = self.similarity.matrix, self.linear_or_zeros / 2
        return redundancy.by_mean_similarity(matrix, base, bad, is_candidate, caution)

    def largest_sum(self, size: Any) -> Any:
        """No set of that size has a larger sum."""
        costliest = 0.0 if self.linear is None else float(self.linear.max(initial=0))
        return size**2 + size * costliest + self.constant

    def store(self, n_rows: int) -> dict[str, Any] | None:
        stored = super().store(n_rows)
        if stored is not None and self.constant:
            stored["constant"] = self.constant
        return stored

    @classmethod
    def load(cls, stored: dict[str, Any], n_rows: int) -> Self:
        linear = reading.array(stored, "linear", float, n_rows) if "linear" in stored else None
        constant = reading.number(stored, "constant") if "constant" in stored else 0.0
        return replace(super().load(stored, n_rows), linear=linear, constant=constant)

    def sum_at(self, size: Any, value: float) -> Any:
        """The sum at which a set of that size has that φ."""
        formula, size = self.formula, size + self.formula.owned
        varying = value - formula.constant - (formula.per_row + formula.per_square * size) * size
        return (varying * size**formula.size_power / formula.weight) ** (1 / formula.power)

    def row_classes(self) -> np.ndarray:
        alike = self._equally_similar()
        if self.linear is None:
            return alike
        both = np.column_stack([alike, self.linear])
        return np.unique(both, axis=0, return_inverse=True)[1].ravel()

    def _equally_similar(self) -> np.ndarray:
        if (equal := self.similarity.equal_rows()) is not None:
            return equal
        matrix = self.similarity.matrix
        first = matrix.argmax(axis=1)  # the first row that is fully similar
        for row in np.flatnonzero(first != np.arange(len(first))):
            if not np.array_equal(matrix[row], matrix[first[row]]):
                first[row] = row
        return first

    def _sum_variable(self, block: Any, x: Sequence[Any]) -> Any:
        """The textbook linearisation of the sum: a variable for each product."""
        pairs = self._similar_pairs()
        weights = np.concatenate([1 + self.linear_or_zeros, 2 * pairs.data])
        return dot(weights, [*x, *product_variables(block, x, pairs)]) + self.constant


def product_variables(block: Any, x: Sequence[Any], pairs: sparse.coo_array) -> list[Any]:
    """A variable for each pair that is at least x_i x_j, and equals it wherever it has a cost."""
    block.both = pyomo().Var(range(pairs.nnz), bounds=(0, 1))
    block.products = pyomo().ConstraintList()
    for both, i, j in zip(block.both.values(), pairs.row.tolist(), pairs.col.tolist()):
        block.products.add(dot([1, 1, -1], [x[i], x[j], both]) <= 1)
    return list(block.both.values())


class SharpeRatio(PairSum):
    """`Sharpe`, bound."""

    name = "Sharpe ratio"
    powers = (-0.5, -1.0)

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        """Maximise −1 / φ² = −1ᵀΣ1 / |S|², scaled by the largest |S|²."""
        pair_sum = self._sum_variable(block, x)
        if size.lb == size.ub:
            return -pair_sum
        sizes = np.arange(size.lb, size.ub + 1)
        parts = split_by_size(block, pair_sum, size, self.largest_sum(sizes))
        joined = sizes + self.formula.owned
        return dot(-((joined[-1] / joined) ** 2), parts)


class MeanVariance(PairSum):
    """`Markowitz`, bound."""

    name = "Markowitz value"

    @property
    def empty(self) -> float:
        """What the owned items are worth alone, which may be far below 0."""
        return float(evaluate(self.formula, 0, self.constant)) if self.formula.owned else 0.0

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        """Maximise φ, scaled by 2 / γ so that solvers see the similarities."""
        return self.formula.per_row * size / -self.formula.weight - self._sum_variable(block, x)
