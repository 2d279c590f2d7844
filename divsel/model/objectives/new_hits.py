"""A campaign's objective: hits that are unlike each other, and unlike those already found."""

from dataclasses import dataclass, field, replace
from typing import Self, cast

import numpy as np

from divsel.data.attributes import Block
from divsel.model.objectives.hits import DistinctHits, ExpectedDistinctHits
from divsel.similarity import similarity_of
from divsel.similarity.base import BLOCK_ENTRIES
from divsel.similarity.overlap import SharedHits

SAME_SERIES = {"tanimoto": 0.4, "rbf": 0.7, "cosine": 0.9}
"""By default, two hits that are more alike than this count as one distinct hit."""
KNOWN_HIT_WORTH = 0.02
"""Of a new one. It makes the likelier of two rows win where neither can be new."""


@dataclass(frozen=True)
class NewHits(DistinctHits):
    """φ = Σ g_i − Σ_{i<j} w_ij g_i g_j, where g is a row's chance of being a hit that is new.

    `w` says how much two rows are of one series. A hit is new if no owned item of its series is a
    hit. `owned_chances` has 1 for a known hit, and the forecast for a well that is not yet back.
    """

    aim = "The most new distinct hits"
    owned_chances: tuple[float, ...] = field(default=(), repr=False)

    @property
    def same_series(self) -> float:
        """The similarity above which two hits are one."""
        return SAME_SERIES[str(self.similarity)] if self.close is None else float(self.close)

    def bind(self, z: Block) -> ExpectedNewHits:
        """This objective on the rows of `z`, with every chance 1."""
        ones = np.ones(z.shape[0])
        shared = SharedHits(similarity_of(self.similarity, z), self.same_series, ones)
        return ExpectedNewHits(
            shared,
            ExpectedDistinctHits.of(shared, ones[:0]).formula,
            chances=ones,
            owned_overlap=np.zeros(len(ones)),
            novelty=ones,
            owned_chances=np.array(self.owned_chances),
        )


@dataclass(frozen=True, eq=False)
class ExpectedNewHits(ExpectedDistinctHits):
    """`NewHits`, bound."""

    name = "score of new distinct hits"
    novelty: np.ndarray = field(kw_only=True)  # the chance that no owned item of its series is good
    owned_chances: np.ndarray = field(kw_only=True)

    def take(self, rows: np.ndarray) -> Self:
        return replace(super().take(rows), novelty=self.novelty[rows])

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        parts = np.array_split(rows, 1 + len(rows) * len(owned) // BLOCK_ENTRIES)
        blocks = (self.similarity.block(part, owned) for part in parts)
        novelty = np.concatenate([(1 - w * self.owned_chances).prod(axis=1) for w in blocks])
        return replace(self.take(rows), novelty=novelty)

    def with_chances(self, chances: np.ndarray) -> Self:
        new = chances * self.novelty
        return replace(
            super().with_chances(chances),
            similarity=replace(cast(SharedHits, self.similarity), weights=new),
            owned_overlap=(chances - new) * (1 - KNOWN_HIT_WORTH),
        )

    def figure(self, rows: np.ndarray) -> tuple[str, str]:
        """A new hit counts, unless a likelier one of its series is a new hit too."""
        new = self.chances * self.novelty
        order = rows[np.argsort(-new[rows], kind="stable")]
        pairs, stays_distinct = self.take(order).pairs.tocoo(), np.ones(len(rows))
        np.multiply.at(stays_distinct, pairs.col, 1 - pairs.data / new[order][pairs.col])
        return "new distinct hits (estimate)", f"{new[order] @ stays_distinct:,.1f}"
