"""Objectives that read each row's chance of being good."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from divsel.data import attributes
from divsel.data.attributes import Block, On
from divsel.data.checks import real
from divsel.data.inputs import numbers
from divsel.model import reading
from divsel.model.linear import dot
from divsel.model.objectives.measure import Formula, Measure, SearchData, Statistic
from divsel.model.objectives.pairs import PairObjective, PairSum, product_variables
from divsel.similarity import Similarity, SimilarityOption, similarity_of
from divsel.similarity.overlap import Overlap, SparseSimilarity
from divsel.support.errors import InputError, refuse_rows
from divsel.support.wording import OPTION

USUAL_CLOSE = {"tanimoto": 0.3, "rbf": 0.7, "cosine": 0.9}
OTHER_CLOSE = 0.5
MAX_ROWS, MAX_CLOSE_PAIRS, MAX_STORED_PAIRS = 50_000, 5_000_000, 500_000
FEW_ROWS = 1_000
"""Up to this many, the close pairs come from the matrix, which checks a user's function too."""


@dataclass(frozen=True)
class DistinctHits(PairObjective):
    """The expected number of distinct good members: φ = Σ p_i − Σ_{i<j} w_ij.

    `p` is a row's chance of being good. `w` is 0 up to the similarity `close`, and rises to 1 at a
    similarity of 1.

    Parameters
    ----------
    similarity, on
        As in `Sharpe`.
    close : float, optional
        By default 0.3 for "tanimoto", 0.7 for "rbf", 0.9 for "cosine", and otherwise 0.5.
    chance : column name, optional
        In a `Problem`, where the chances are; without it they are all 1. `select` fits its own.
    """

    aim = "The most distinct good picks"
    similarity: SimilarityOption = "rbf"
    on: On = None
    close: float | None = None
    chance: Hashable = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.close is not None and not 0 <= real(self.close, "close") < 1:
            raise InputError(t"{OPTION.close} must be at least 0 and below 1, and is {self.close}")
        if self.chance is not None and self.chance in attributes.listed(self.on):
            raise InputError(
                f"{self.chance!r} holds the chances, so it cannot be a feature too: "
                "leave it out of the columns to compare"
            )

    def describe(self) -> list[str]:
        return [
            super().describe()[0] + ("" if self.close is None else f", with close {self.close}")
        ]

    def check_for_selection(self) -> None:
        if self.chance is not None:
            raise InputError(
                "a selection fits its own chances, so leave out DistinctHits' chance: it is for "
                "a Problem. To rank by that column, give it as the prediction"
            )

    def bind(self, z: Block) -> ExpectedDistinctHits:
        """This objective on the rows of `z`, with every chance 1."""
        name = self.similarity if isinstance(self.similarity, str) else ""
        close = USUAL_CLOSE.get(name, OTHER_CLOSE) if self.close is None else float(self.close)
        overlap = Overlap(similarity_of(self.similarity, z), close)
        return ExpectedDistinctHits.of(overlap, np.ones(len(overlap)))

    def split_chances(self, z: Block) -> tuple[Block, np.ndarray | None]:
        if self.chance is None:
            return z, None
        column = attributes.read(replace(self, on=[self.chance], chance=None), {"z": z})
        name, values = attributes.only_column(column, "DistinctHits")
        chances = numbers(values, name)
        refuse_rows(
            (chances < 0) | (chances > 1),
            f"a chance in {self.chance!r} that is not between 0 and 1",
            "give chances, not percentages or scores",
        )
        return attributes.without(z, self.chance) if self.on is None else z, chances


@dataclass(frozen=True, eq=False)
class ExpectedDistinctHits(PairSum):
    """`DistinctHits`, bound. Its `similarity` is w, and `linear` follows from the gains."""

    name = "distinct-hits score"
    route = "distinct_hits"
    reads_chances = True
    chances: np.ndarray = field(kw_only=True)
    owned_overlap: np.ndarray = field(kw_only=True)  # each row's Σ w with the owned items

    def __post_init__(self) -> None:
        object.__setattr__(self, "linear", 2 * (1 - self.gains))
        super().__post_init__()

    @classmethod
    def of(cls, overlap: Similarity, chances: np.ndarray) -> Self:
        """The measure with nothing owned. Its formula turns the sum over pairs into Σ p − Σ w."""
        formula = Formula(per_row=1.5, weight=-0.5)
        return cls(overlap, formula, chances=chances, owned_overlap=np.zeros(len(chances)))

    @property
    def likeness(self) -> Similarity:
        overlap = self.similarity
        return overlap.features if isinstance(overlap, Overlap) else overlap

    @property
    def gains(self) -> np.ndarray:
        """What each row is worth by itself."""
        return self.chances - self.owned_overlap

    @cached_property
    def pairs(self) -> sparse.csr_array:
        """The w of each close pair, once."""
        if len(self.chances) <= FEW_ROWS:
            return sparse.csr_array(np.triu(self.similarity.matrix, 1))
        if len(self.chances) > MAX_ROWS:
            raise InputError(
                f"DistinctHits would compare {len(self.chances):,} rows, and the limit is "
                f"{MAX_ROWS:,}: keep the rows with the best chances"
            )
        if (pairs := self.similarity.close_pairs(0, MAX_CLOSE_PAIRS)) is None:
            raise InputError(
                f"DistinctHits takes up to {MAX_CLOSE_PAIRS:,} close pairs, and these "
                f"{len(self.chances):,} rows have more: raise close, or use fewer rows"
            )
        return pairs

    def sparse_pairs(self) -> sparse.csr_array | None:
        try:
            return self.pairs
        except InputError:  # most pairs are close, as within one series
            return None

    def with_chances(self, chances: np.ndarray) -> Self:
        return replace(self, chances=_checked(chances))

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            similarity=self.similarity.take(rows),
            chances=self.chances[rows],
            owned_overlap=self.owned_overlap[rows],
        )

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        overlap = self.owned_overlap[rows] + self.similarity.sums(rows, owned)
        return replace(self.take(rows), owned_overlap=overlap)

    def value(self, rows: np.ndarray) -> float:
        """φ, computed directly: the sum over pairs would lose small chances to rounding."""
        if not len(rows):
            return self.empty
        pairs = self.pairs[rows][:, rows] if "pairs" in vars(self) else self.take(rows).pairs
        return float(self.gains[rows].sum() - pairs.sum())

    def figure(self, rows: np.ndarray) -> tuple[str, str]:
        """Among many close pairs φ falls far below 0, so people are shown a count instead.

        A good row counts, less its overlap with each likelier row that is good too.
        """
        chosen = self.take(rows[np.argsort(-self.chances[rows], kind="stable")])
        pairs, stays_distinct = chosen.pairs.tocoo(), np.ones(len(rows))
        np.multiply.at(stays_distinct, pairs.col, 1 - pairs.data * chosen.chances[pairs.row])
        return "distinct good picks (estimate)", f"{chosen.chances @ stays_distinct:,.1f}"

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        pairs = self.pairs.tocoo()
        return dot(np.append(self.gains, -pairs.data), [*x, *product_variables(block, x, pairs)])

    def store(self, n_rows: int) -> dict[str, Any] | None:
        try:
            pairs = self.pairs.tocoo()
        except InputError:  # too many rows or pairs to list
            return None
        if pairs.nnz > MAX_STORED_PAIRS:
            return None
        stored = {"first": pairs.row, "second": pairs.col, "overlap": pairs.data.round(12)}
        return stored | {"chances": self.chances, "owned_overlap": self.owned_overlap}

    @classmethod
    def load(cls, stored: dict[str, Any], n_rows: int) -> Self:
        overlap = reading.shares(stored, "overlap")
        first = reading.array(stored, "first", int, len(overlap), below=n_rows)
        second = reading.array(stored, "second", int, len(overlap), below=n_rows)
        pairs = sparse.csr_array((overlap, (first, second)), shape=(n_rows, n_rows))
        reading.require((first < second).all() and pairs.nnz == len(overlap), "first")
        owned = reading.array(stored, "owned_overlap", float, n_rows)
        reading.require((np.isfinite(owned) & (owned >= 0)).all(), "owned_overlap")
        measure = cls.of(SparseSimilarity.of(pairs), reading.shares(stored, "chances", n_rows))
        return replace(measure, owned_overlap=owned)


@dataclass(frozen=True, eq=False)
class ExpectedHits(Measure):
    """φ = Σ p_i, which is what a plate with no objective maximises."""

    name = "expected hits"
    route = "chance_sum"
    formula = Formula()
    reads_chances = True
    chances: np.ndarray

    @classmethod
    def of(cls, chances: np.ndarray) -> Self:
        """The sum of those chances."""
        return cls(_checked(chances))

    def with_chances(self, chances: np.ndarray) -> Self:
        return self.of(chances)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, chances=self.chances[rows])

    def statistic(self, rows: np.ndarray) -> float:
        return float(self.chances[rows].sum())

    def search_data(self) -> SearchData:
        return SearchData(Statistic.CHANCE_SUM, self.chances)

    def row_classes(self) -> np.ndarray:
        return np.unique(self.chances, return_inverse=True)[1]

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        return dot(self.chances, x)

    def store(self, n_rows: int) -> dict[str, Any]:
        return {"chances": self.chances}

    @classmethod
    def load(cls, stored: dict[str, Any], n_rows: int) -> Self:
        return cls(reading.shares(stored, "chances", n_rows))


def _checked(chances: np.ndarray) -> np.ndarray:
    chances = np.array(chances, dtype=float)
    if not ((chances >= 0) & (chances <= 1)).all():
        raise ValueError("chances must be between 0 and 1")
    return chances
