"""All that an order, a learner or a stopping rule may know.

Nothing here changes if a bad calibration row and a candidate that are both in the pool trade
tables. So whatever is computed from a `View` keeps the guarantee.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from divsel.data import checks
from divsel.data.attributes import Block
from divsel.data.options import Options
from divsel.data.tables import Terms
from divsel.model.constraints import Rows
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem


class Seen(IntEnum):
    """What is known of a row."""

    HIDDEN = 0  # it is in the pool: a bad calibration row, or a candidate
    CANDIDATE = 1
    BAD = 2
    GOOD = 3


@dataclass(frozen=True, eq=False)
class Items:
    """The rows of both tables, in an order that follows from their content alone, with no index."""

    n: int
    m: int
    options: Options
    features: Block | None  # what a learner reads
    terms: Terms
    measure: Measure
    required: np.ndarray  # K, by the count of calibration rows in the pool

    def problem(self, rows: np.ndarray) -> Problem:
        """The choice among those rows, as if all were candidates."""
        options, constraints = self.options, self.terms[self.options.objective is not None :]
        parts = [Rows.of(*term, rows) for term in constraints]
        low, high = checks.size_limits(options.min_size, options.max_size, len(rows))
        return Problem.of(self.measure.take(rows), Rows.stack(parts, len(rows)), low, high)


@dataclass(frozen=True, eq=False)
class View:
    """The walk at one moment. Rows are numbered as in `items`."""

    items: Items
    pool: np.ndarray  # best first
    block_end: np.ndarray  # by step, from 0: whether the first t rows of the pool split no tie
    calibration: int  # c: how many of the pool's rows are calibration rows
    seen: np.ndarray
    merit: np.ndarray  # of each measured row that is not in the pool; otherwise NaN
    scores: np.ndarray  # the present predictions, lowest best

    @property
    def step(self) -> int:
        """The size of the pool."""
        return len(self.pool)

    @property
    def eligible(self) -> int:
        """How many of the pool's rows are candidates."""
        return self.step - self.calibration

    @cached_property
    def problem(self) -> Problem:
        """The choice among the pool's rows, in their order."""
        return self.items.problem(self.pool)

    def size_limits(self, step: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The smallest and largest size of a valid set, at each step with that count c."""
        low = np.maximum(self.items.required[count], self.problem.min_size)
        return low, np.minimum(step - count, self.problem.max_size)

    def ordered_by(self, *keys: np.ndarray) -> "View":
        """The view with the pool sorted by the keys, lowest first. Rows that tie form a block."""
        places = np.lexsort(keys[::-1])
        differ = np.any([key[places][1:] != key[places][:-1] for key in keys], axis=0)
        block_end = np.concatenate([[True], differ, [True]])[: self.step + 1]
        return self.with_pool(places, block_end=block_end)

    def with_pool(self, places: np.ndarray, **changes: object) -> "View":
        """The view whose pool is those places of this one. Similarities are not computed again."""
        view = replace(self, pool=self.pool[places], **changes)  # type: ignore[arg-type]
        if "problem" in vars(self):
            vars(view)["problem"] = self.problem.restrict(places, 0)
        return view
