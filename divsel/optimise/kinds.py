"""Rows that neither the objective nor a constraint can tell apart are one *kind*.

A set is then a count for each kind, and takes each kind's best-ranked rows.
"""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.grouping import turns
from divsel.model.constraints.rows import ROUNDING
from divsel.model.problem import Problem
from divsel.optimise.search import ProblemArrays, search
from divsel.support.errors import InputError
from divsel.support.jit import compressed

MAX_SEARCHED_KINDS = 100_000
MANY_ROWS = 4_000
"""With more, to merge a few of them is not worth a second matrix of similarities."""


def constraint_classes(problem: Problem) -> np.ndarray:
    """A number for each row, which is equal for the rows that no constraint tells apart."""
    by_column = problem.rows.matrix.tocsc()
    keys = [
        (by_column.indices[a:b].tobytes(), by_column.data[a:b].tobytes())
        for a, b in pairwise(by_column.indptr.tolist())
    ]
    return np.asarray(pd.factorize(np.fromiter(keys, dtype=object, count=len(keys)))[0], np.int64)


class Kinds:
    """A problem's rows, merged.

    Given the similarities above 0 as `pairs`, each row is its own kind, and no matrix is made.
    """

    def __init__(self, problem: Problem, pairs: sparse.csr_array | None = None) -> None:
        self.problem, self.pairs = problem, pairs
        row_classes = problem.measure.row_classes() if pairs is None else np.arange(problem.n_rows)
        if len(problem.rows) and pairs is None:
            row_classes = pd.factorize(row_classes)[0] * problem.n_rows + constraint_classes(
                problem
            )
        if problem.n_rows > MANY_ROWS and len(pd.unique(row_classes)) > 0.9 * problem.n_rows:
            is_dense = pairs is None and problem.measure.similarity is not None
            row_classes = np.arange(problem.n_rows) if is_dense else row_classes
        self.of_row: np.ndarray = pd.factorize(row_classes)[0].astype(np.int64)
        self.count = np.bincount(self.of_row)
        self._by_kind = np.lexsort((problem.rank, self.of_row))
        self._starts = np.cumsum(self.count) - self.count
        self.first = self._by_kind[self._starts]
        self.place = np.empty(problem.n_rows, np.int64)  # each row's rank within its kind
        self.place[self._by_kind] = turns(self.of_row[self._by_kind])
        self._merged = len(self.count) < problem.n_rows
        self.measure = problem.measure.take(self.first) if self._merged else problem.measure

    def __len__(self) -> int:
        return len(self.count)

    def members(self, counts: np.ndarray) -> np.ndarray:
        """The rows of a set, in ascending order."""
        return np.flatnonzero(self.place < counts[self.of_row])

    def counts(self, members: np.ndarray) -> np.ndarray:
        """How many of those rows each kind has."""
        return np.bincount(self.of_row[members], minlength=len(self))

    @cached_property
    def rows(self) -> tuple[Any, np.ndarray]:
        """The scaled constraints, on the counts."""
        matrix, limits = self.problem.rows.scaled
        return matrix[:, self.first] if self._merged else matrix, limits

    @cached_property
    def forced(self) -> np.ndarray:
        """A mask of the kinds that every valid set has. Each is one row."""
        return self.problem.rows.forced()[self.first]

    @cached_property
    def arrays(self) -> ProblemArrays:
        """What local search needs."""
        if len(self) > MAX_SEARCHED_KINDS:
            raise InputError(
                f"the constraints tell {len(self):,} rows apart, and the limit is "
                f"{MAX_SEARCHED_KINDS:,}: round the costs, or use fewer rows"
            )
        measure, (matrix, limits) = self.measure, self.rows
        data, bias = measure.search_data(), np.zeros(len(self))
        # A sparse matrix takes long to make beside a small proof, so none is made to hold nothing.
        nothing = np.zeros(len(self) + 1, np.int64), np.empty(0, np.int64), np.empty(0)
        starts, row, weight = compressed(matrix.tocsc()) if len(limits) else nothing
        if data.group is not None:
            # Where the counts do not decide, lean to the kinds that use up least of the limits.
            use = np.maximum(weight, 0) / np.maximum(limits[row], 1e-9) * (limits[row] > 0)
            np.add.at(bias, np.repeat(np.arange(len(self)), np.diff(starts)), use)
            bias /= 2 * bias.max() + 1e-300
        # The slack must be at least that of `Rows.broken`, or presolve would rule out valid sets.
        slack = (
            ROUNDING * (np.abs(limits) - 2 * (matrix.minimum(0) @ self.count)) if len(limits) else 0
        )
        dense, listed = data.costs, nothing
        if self.pairs is not None:
            listed = compressed(
                sparse.csr_array(self.pairs + self.pairs.T + sparse.eye_array(len(self)))
            )
        elif measure.similarity is not None:
            dense = measure.similarity.matrix
        return ProblemArrays(
            int(data.statistic),
            measure.formula,
            *(dense, *listed),
            np.empty(0) if data.linear is None else np.ascontiguousarray(data.linear, float),
            float(data.constant),
            data.ceiling,
            np.zeros(len(self), np.int64) if data.group is None else data.group,
            *(len(data.owned_counts), data.owned_counts, bias),
            *(starts, row, weight, limits + slack, self.forced),
            *(self._starts, np.zeros(self.problem.n_rows, np.int64)),
        )

    def search_at(
        self, size: int, start: np.ndarray, breadth: int, arrays: ProblemArrays | None = None
    ) -> np.ndarray:
        """The set of that size that local search reaches from `start`. It may not be valid."""
        found, sizes = self.count[None].copy(), np.array([size])
        search(self.arrays if arrays is None else arrays, found, sizes, sizes, start, breadth, 0)
        return found[0]

    def limits_at(self, size: int) -> np.ndarray:
        """The constraints' limits for sets of just that size, rounded down where that is safe.

        A row with only two weights, as a share has, is then a limit on a whole count: 18% of 60
        members is 11 of them. A relaxation that may take 10.8 is far weaker.
        """
        (rows, base, step), limits = self._two_weights, self.arrays.limits.copy()
        # Both margins loosen the limit, by far more than rounding can tighten it at such a step.
        count = np.floor((limits[rows] - base * size) / step + 1e-6)
        limits[rows] = np.minimum(limits[rows], base * size + step * (count + 1e-7))
        return limits

    @cached_property
    def _two_weights(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows whose weights take two values well apart; the lower; and the step between."""
        matrix = sparse.csr_array(self.rows[0])
        low, high = (ends.toarray().ravel() for ends in (matrix.min(axis=1), matrix.max(axis=1)))
        lengths = np.diff(matrix.indptr)
        row = np.repeat(np.arange(len(low)), lengths)
        has_third = (lengths < len(self)) & (low != 0) & (high != 0)  # a 0 that is not stored
        has_third[row[(matrix.data != low[row]) & (matrix.data != high[row])]] = True
        rows = np.flatnonzero(~has_third & (high - low > 1e-3))
        return rows, low[rows], (high - low)[rows]

    @property
    def ranked_arrays(self) -> ProblemArrays:
        """The same arrays, in which rank alone breaks ties."""
        rank = self.problem.rank[self._by_kind].astype(np.int64)
        return self.arrays._replace(bias=np.zeros(len(self)), rank=rank)

    @cached_property
    def size_tries(self) -> int:
        """After how many sizes without a gain search stops. Shares fit only some sizes."""
        arrays = self.arrays
        cycle = arrays.n_groups + 1 if arrays.formula.size_power > 0 else 1
        return max(cycle, 10 if (arrays.weight < 0).any() else 1)
