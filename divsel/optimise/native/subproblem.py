"""The sets of one size, within limits on each kind's count, under the sum over pairs."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from divsel.optimise.kinds import Kinds
from divsel.optimise.native import branch
from divsel.support.jit import compressed


class Next(Enum):
    """What to try next on a subproblem."""

    PROBE = auto()
    SHIFT = auto()
    SPLIT = auto()  # or, where a solver does the branching, hand it over


@dataclass
class Subproblem:
    """Presolve narrows `low` and `high`, and raises `bound`, a lower bound on 1ᵀΣ1."""

    size: int
    low: np.ndarray
    high: np.ndarray
    shift: np.ndarray  # the diagonal that makes the relaxation convex on the open kinds
    relaxed: np.ndarray  # the relaxation's latest minimiser
    prices: np.ndarray  # the constraints' Lagrange multipliers there, where positive
    bound: float
    next: Next = Next.PROBE

    @property
    def open(self) -> np.ndarray:
        """The kinds whose count is not yet fixed."""
        return (self.low < self.high).nonzero()[0]

    def kind_to_split(self) -> int:
        """The kind whose split raises both halves most: fractional, and steeply curved."""
        kinds = self.open
        fraction, curvature = self.relaxed[kinds] % 1, 1 - self.shift[kinds]
        return int(kinds[(fraction * (1 - fraction) * curvature).argmax()])

    def split(self, kind: int) -> list[Subproblem]:
        """Two halves, divided on that kind's count. The one nearer to the relaxation is first."""
        cut = np.clip(math.floor(self.relaxed[kind]), self.low[kind], self.high[kind] - 1)
        below = replace(self, high=self.high.copy(), next=Next.SHIFT)
        above = replace(self, low=self.low.copy(), next=Next.SHIFT)
        below.high[kind], above.low[kind] = cut, cut + 1
        return [below, above] if self.relaxed[kind] < cut + 0.5 else [above, below]


class Reduced:
    """A subproblem in terms of what its open kinds add to their lower limits.

    If its constraints are `rounded`, they hold for the subproblem's own size alone.
    """

    def __init__(self, kinds: Kinds, part: Subproblem, *, rounded: bool = False) -> None:
        arrays, self.open = kinds.arrays, part.open
        whole = len(self.open) == len(kinds)
        self.matrix = arrays.matrix if whole else arrays.matrix[self.open].take(self.open, axis=1)
        held = np.flatnonzero(part.low)
        crowding = part.low[held] @ arrays.matrix[held]
        self.constant, self.linear = float(crowding @ part.low), 2 * crowding[self.open]
        self.constant += arrays.constant
        if len(arrays.linear):
            self.constant += float(arrays.linear @ part.low)
            self.linear += arrays.linear[self.open]
        self.held = int(part.low.sum())
        self.room = (part.high - part.low)[self.open]
        self.rows: Any = None
        self.binding, self.limits = np.empty(0, np.int64), np.empty(0)
        if len(arrays.limits):
            limits = kinds.limits_at(part.size) if rounded else arrays.limits
            rows, limits = kinds.rows[0][:, self.open], limits - kinds.rows[0] @ part.low
            self.binding = np.flatnonzero(rows.maximum(0) @ self.room > limits)
            self.rows, self.limits = rows[self.binding], limits[self.binding]

    def pull(self, part: Subproblem) -> np.ndarray | float:
        """What the rows' multipliers add to each open kind's cost."""
        return 0.0 if self.rows is None else np.maximum(part.prices[self.binding], 0) @ self.rows

    def point(self, part: Subproblem) -> np.ndarray:
        """The relaxation's latest minimiser, within the limits."""
        return np.minimum(np.maximum((part.relaxed - part.low)[self.open], 0), self.room)

    def kernel_input(self, part: Subproblem) -> tuple[branch.Form, np.ndarray]:
        """The form and root node for `branch.explore`."""
        n, n_rows, shift = len(self.open), len(self.limits), part.shift[self.open]
        y = self.point(part)
        root = np.zeros((8, max(n, n_rows)))
        root[branch.Y, :n], root[branch.HIGH, :n] = y, self.room
        root[branch.SLOPE, :n] = 2 * (self.matrix @ y - shift * y) + self.linear + self.pull(part)
        by_column = by_row = (np.zeros(n + 1, np.int64), np.empty(0, np.int64), np.empty(0))
        if n_rows:
            root[branch.EXCESS, :n_rows] = self.rows @ y - self.limits
            root[branch.PRICE, :n_rows] = part.prices[self.binding]
            by_column = compressed(self.rows.tocsc())
            by_row = compressed(self.rows)
        return branch.Form(self.matrix, shift, self.linear, *by_column, *by_row, self.limits), root

    def absorb(self, root: np.ndarray, part: Subproblem) -> None:
        """Write what the kernel learned at the root back into the subproblem."""
        n, base = len(self.open), part.low[self.open]
        part.relaxed = part.low.astype(float)
        part.relaxed[self.open] += root[branch.Y, :n]
        part.low, part.high, part.prices = part.low.copy(), part.high.copy(), part.prices * 0
        part.low[self.open] = base + root[branch.LOW, :n]
        part.high[self.open] = base + root[branch.HIGH, :n]
        part.prices[self.binding] = root[branch.PRICE, : len(self.limits)]
