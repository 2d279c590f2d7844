"""Constraints as the rows A x ≤ limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from divsel.data.attributes import Block
from divsel.data.terms import Constraint
from divsel.support.errors import InputError

LARGEST = 1e100
ROUNDING = 1e-13
"""Relative slack for sums of floats, so that 0.1 + 0.2 fits a limit of 0.3."""


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of several constraints. Row `r` belongs to ``names[owner[r]]``."""

    matrix: sparse.csr_array
    limits: np.ndarray
    owner: np.ndarray
    names: tuple[str, ...]

    @classmethod
    @lru_cache(maxsize=256)  # even an empty sparse matrix takes long to make beside a small proof
    def none(cls, n_columns: int) -> Rows:
        """No constraint."""
        return cls(sparse.csr_array((0, n_columns)), np.empty(0), np.empty(0, np.int64), ())

    @classmethod
    def of(
        cls,
        constraint: Constraint,
        z: Block,
        among: np.ndarray,
        fewest: int = 1,
        *,
        is_rough: bool = False,
    ) -> Rows:
        """One constraint on the rows `among`, with its groups and scaling from all of `z`.

        It need hold only for sets of `fewest` or more and, if it `is_rough`, only roughly.
        """
        plain = type(constraint).__repr__ is object.__repr__
        name = type(constraint).__name__ if plain else repr(constraint)
        if hasattr(constraint, "rows_among"):  # a built-in one that is costly on all rows
            rows = constraint.rows_among(z, among, fewest, is_rough)
            matrix, lower, upper = _checked(name, rows, len(among))
        else:
            matrix, lower, upper = _checked(name, constraint.rows(z), z.shape[0])
            matrix = matrix[:, among]
        limits = np.concatenate([upper, -lower])
        finite = np.flatnonzero(limits < np.inf)
        matrix = sparse.csr_array(sparse.vstack([matrix, -matrix]))[finite]
        return cls(matrix, limits[finite], np.zeros(len(finite), np.int64), (name,))

    @classmethod
    def stack(cls, parts: Sequence[Rows], n_columns: int) -> Rows:
        """All the rows of several parts, less those that no set can break."""
        parts = [part for part in parts if part.names]
        if not parts:
            return cls.none(n_columns)
        firsts = np.cumsum([0, *(len(part.names) for part in parts)])
        return cls(
            sparse.csr_array(sparse.vstack([part.matrix for part in parts])),
            np.concatenate([part.limits for part in parts]),
            np.concatenate([part.owner + first for part, first in zip(parts, firsts)]),
            tuple(name for part in parts for name in part.names),
        )._breakable()

    def __len__(self) -> int:
        return len(self.limits)

    def take(self, columns: np.ndarray) -> Rows:
        """The constraints on a set drawn from those columns only."""
        if not self.names:
            return Rows.none(len(columns))
        return Rows(self.matrix[:, columns], self.limits, self.owner, self.names)._breakable()

    @classmethod
    def at_least(cls, name: str, weights: np.ndarray, limit: float) -> Rows:
        """One row: the members' weights add up to `limit` or more."""
        matrix = sparse.csr_array(-np.asarray(weights, dtype=float)[None])
        return cls(matrix, np.array([-float(limit)]), np.zeros(1, np.int64), (name,))

    @classmethod
    def forcing(cls, name: str, count: int, n_columns: int) -> Rows:
        """Rows that force the first `count` columns to be members."""
        if not count:
            return cls.none(n_columns)
        matrix = sparse.csr_array(-sparse.eye_array(count, n_columns))
        return cls(matrix, -np.ones(count), np.zeros(count, np.int64), (name,))

    def only(self, wanted: np.ndarray) -> Rows:
        """The rows that a mask marks."""
        kept = np.flatnonzero(wanted)
        return Rows(self.matrix[kept], self.limits[kept], self.owner[kept], self.names)

    def _breakable(self) -> Rows:
        return self.only(self.matrix.maximum(0).sum(axis=1) > self.limits)

    def forced(self) -> np.ndarray:
        """A mask of the columns that a row with no other entry forces into every set."""
        single = np.flatnonzero((np.diff(self.matrix.indptr) == 1) & (self.limits < 0))
        forced = np.zeros(self.matrix.shape[1], dtype=bool)
        forced[self.matrix.indices[self.matrix.indptr[single]]] = True
        return forced

    def broken(self, members: np.ndarray) -> list[str]:
        """The constraints that a set breaks."""
        if not len(self):
            return []
        chosen = np.bincount(members, minlength=self.matrix.shape[1]).astype(float)
        over = self.matrix @ chosen - self.limits > ROUNDING * (abs(self.matrix) @ chosen)
        return [self.names[owner] for owner in np.unique(self.owner[over])]

    @cached_property
    def scaled(self) -> tuple[sparse.csr_array, np.ndarray]:
        """The same conditions with entries of at most 1, as search and solvers need them."""
        if not len(self):
            return self.matrix, self.limits
        matrix = self.matrix.copy()
        row = np.repeat(np.arange(len(self)), np.diff(matrix.indptr))
        # An entry that breaks its row whatever else is chosen need not dwarf the others.
        room = self.limits - matrix.minimum(0).sum(axis=1)
        matrix.data = np.minimum(matrix.data, np.where(room > 0, 2 * room, np.inf)[row])
        largest = np.zeros(len(self))
        np.maximum.at(largest, row, np.abs(matrix.data))
        scale = 2.0 ** np.ceil(np.log2(np.where(largest > 0, largest, 1)))  # loses no bit
        matrix.data /= scale[row]
        unreachable = -matrix.shape[1] - 1.0
        return matrix, np.maximum(self.limits, unreachable * scale) / scale


def _checked(name: str, rows: Any, n_columns: int) -> tuple[Any, np.ndarray, np.ndarray]:
    try:
        matrix, lower, upper = rows
        matrix = sparse.csr_array(matrix if sparse.issparse(matrix) else np.atleast_2d(matrix))
        matrix = matrix.astype(float)
        lower, upper = (np.broadcast_to(b, matrix.shape[:1]).astype(float) for b in (lower, upper))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}.rows(z) must return (A, lower, upper): {error}") from error
    if matrix.shape[1] != n_columns:
        raise InputError(f"{name}.rows(z) must give A a column for each of the {n_columns} rows")
    if not (np.isfinite(matrix.data).all() and (lower < np.inf).all() and (upper > -np.inf).all()):
        raise InputError(f"{name}.rows(z) has NaN or a misplaced infinity; no limit is ±inf")
    if np.abs(matrix.data).max(initial=0) > LARGEST:
        raise InputError(f"{name} reads a number beyond {LARGEST:g}: rescale its column")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix, lower, upper
