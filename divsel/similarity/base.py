"""What every kind of similarity gives: a block, the close pairs or the whole matrix."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from divsel.data.attributes import refuse_too_many_similar

BLOCK_ENTRIES = 2_000_000
"""The size of the blocks in which work on all pairs is done."""


@dataclass(frozen=True, eq=False)
class Similarity:
    """Rows' features, scaled on all rows. Similarities are computed on demand."""

    features: Any

    semidefinite: ClassVar[bool] = True  # whether xᵀΣx is convex on the sets of one size
    word: ClassVar[str] = "similarity"

    def compare(self, first: Any, second: Any) -> np.ndarray:
        """The similarities of some rows of `features` to some others."""
        raise NotImplementedError

    def __len__(self) -> int:
        return int(self.features.shape[0])

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The similarity of each of `rows` to each of `columns`."""
        if "matrix" in vars(self):
            return self.matrix[np.ix_(rows, columns)]
        if not len(rows) or not len(columns):
            return np.empty((len(rows), len(columns)))
        return self.compare(self.features[rows], self.features[columns]).clip(0, 1)

    @property
    def scale(self) -> float:
        """The distance of two rows whose similarity is 0."""
        return 1.0

    def shown(self, similarities: Any) -> Any:
        """What people are shown in their place, which is called `word`."""
        return similarities

    def distance_block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`block`, as distances."""
        return np.where(rows[:, None] == columns, 0, 1 - self.block(rows, columns))

    def sums(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The sum of each row's similarities to the others."""
        return np.concatenate([block.sum(axis=1) for block in self._blocks(rows, others)])

    def total(self, rows: np.ndarray) -> float:
        """The sum over all pairs of those rows. It is remembered, since the owned may be many."""
        known, key = vars(self).setdefault("totals", {}), rows.tobytes()
        if key not in known:
            known[key] = float(self.sums(rows, rows).sum())
        return float(known[key])

    def nearest(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The largest of each row's similarities to the others."""
        blocks = self._blocks(rows, others)
        return np.concatenate([block.max(axis=1, initial=0) for block in blocks])

    def _blocks(self, rows: np.ndarray, others: np.ndarray) -> Iterator[np.ndarray]:
        for some in np.array_split(rows, 1 + len(rows) * len(others) // BLOCK_ENTRIES):
            yield self.block(some, others)

    def close_pairs(self, above: float, most: float = np.inf) -> sparse.csr_array | None:
        """The similarities above a value, each pair once; None if there are more than `most`."""
        everyone, parts, count = np.arange(len(self)), [], 0
        for rows in np.array_split(everyone, 1 + len(self) ** 2 // BLOCK_ENTRIES):
            start = rows[0] if len(rows) else 0
            block = self.block(rows, everyone[start:])
            first, second = np.nonzero(np.triu(block > above, 1))
            if (count := count + len(first)) > most:
                return None
            parts.append((block[first, second], first + start, second + start))
        values, first, second = map(np.concatenate, zip(*parts))
        return sparse.csr_array((values, (first, second)), shape=(len(self),) * 2)

    @cached_property
    def matrix(self) -> np.ndarray:
        """The similarity of every pair."""
        refuse_too_many_similar(len(self))
        return tidy(self._all_pairs()) if len(self) else np.empty((0, 0))

    def _all_pairs(self) -> np.ndarray:
        return self.compare(self.features, self.features)

    def equal_rows(self) -> np.ndarray | None:
        """A number for each distinct row, or None unless most rows repeat.

        Merging such rows first saves computing the matrix of all of them.
        """
        refuse_too_many_similar(len(self))
        if len(self) < 500 or not self.semidefinite or sparse.issparse(self.features):
            return None
        codes = np.unique(self.features, axis=0, return_inverse=True)[1].ravel()
        return codes if 2 * codes.max() < len(self) else None

    def take(self, rows: np.ndarray) -> Similarity:
        """The same similarity over those rows. A matrix already computed is reused."""
        if "matrix" in vars(self):
            return (StoredSemidefinite if self.semidefinite else Stored)(rows, self.matrix)
        return replace(self, features=self.features[rows])


@dataclass(frozen=True, eq=False)
class Stored(Similarity):
    """The features are row numbers of a matrix."""

    whole: np.ndarray

    semidefinite: ClassVar[bool] = False

    def compare(self, first: Any, second: Any) -> np.ndarray:
        found = np.empty((len(first), len(second)))
        for start in range(0, len(first), 64):  # thrice as fast as indexing both ways at once
            self.whole[first[start : start + 64]].take(second, 1, found[start : start + 64], "clip")
        return found


class StoredSemidefinite(Stored):
    """Part of a matrix that is known to be positive semidefinite."""

    semidefinite = True


def tidy(matrix: np.ndarray) -> np.ndarray:
    """The matrix, changed in place to be free of rounding at its limits."""
    np.clip(matrix, 0.0, 1.0, out=matrix)
    np.fill_diagonal(matrix, 1.0)
    return matrix
