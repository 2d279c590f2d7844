"""All that an order, a learner or a stopping rule may know.

Nothing here changes if a bad calibration row and a candidate that are both in the pool trade
tables. So whatever is computed from a `View` keeps the guarantee.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from divsel.conformal.certificate import Certificate
from divsel.data import checks
from divsel.data.attributes import Block
from divsel.data.grouping import Grouping
from divsel.data.options import Options
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Terms
from divsel.model.constraints import Quota, Rows
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem


class Seen(IntEnum):
    """What is known of a row."""

    LISTED = -1  # the user included or excluded it, so it could betray its near copies
    HIDDEN = 0  # it is in the pool: a bad calibration row, or a candidate
    CANDIDATE = 1
    BAD = 2
    GOOD = 3


@dataclass(frozen=True, eq=False)
class BlindRows:
    """The rows of both tables, in an order that follows from their content alone, with no index."""

    certificate: Certificate
    options: Options
    features: Block | None  # what a learner reads: of these rows, then of the history
    history: Outcomes | None
    terms: Terms
    measure: Measure
    n_included: int  # which rows they are, and what the user owns, is for the final solve alone
    has_owned: bool
    required: np.ndarray  # K, by the count of calibration rows in the pool

    @cached_property
    def grouping(self) -> Grouping | None:
        """The rows' groups, from the objective or else from the first quota."""
        quotas = (Grouping.of(block) for term, block in self.terms if isinstance(term, Quota))
        return self.measure.shown_grouping or next(quotas, None)

    def problem(self, rows: np.ndarray, chances: np.ndarray | None) -> Problem:
        """The choice among those rows, as if all were candidates."""
        measure = self.measure if chances is None else self.measure.with_chances(chances)
        planned, fewest = self.terms[self.options.objective is not None :], self.size_limits[0]
        limits = [Rows.of(*term, rows, fewest, is_rough=True) for term in planned]
        measure = measure if self.options.rewards == "exact" else measure.roughly()
        return Problem.of(measure.take(rows), Rows.stack(limits, len(rows)), *self.size_limits)

    @cached_property
    def size_limits(self) -> tuple[int, int]:
        """What the user and the objective allow of the picks, if there are any."""
        taken = self.n_included
        low, high = checks.size_limits(*self.options.sizes, self.certificate.m)
        fewest = 1 if taken or self.has_owned else self.measure.fewest_members
        return max(low - taken, fewest), high - taken


@dataclass(frozen=True, eq=False)
class View:
    """The walk at one moment. Rows are numbered as in `items`."""

    items: BlindRows
    pool: np.ndarray  # best first
    block_end: np.ndarray  # by step, from 0: whether the first t rows of the pool split no tie
    calibration: int  # c: how many of the pool's rows are calibration rows
    seen: np.ndarray
    quality: np.ndarray  # of each measured row that is not in the pool; otherwise NaN
    scores: np.ndarray  # lowest is best. A candidate that has left keeps the last one that it had
    chances: np.ndarray | None = None  # of being good, for an objective that reads them
    is_held_out: bool = True  # whether the measured rows' scores are of the pool's model

    @property
    def step(self) -> int:
        """The size of the pool."""
        return len(self.pool)

    @property
    def eligible(self) -> int:
        """How many of the pool's rows are candidates."""
        return self.step - self.calibration

    @property
    def scored_rows(self) -> np.ndarray:
        """The rows to fit chances to. Candidates that have left add little, and may be stale."""
        has_left = self.seen == Seen.CANDIDATE
        are_fresh = self.items.history is None and has_left.sum() < 20_000
        return np.flatnonzero((self.seen != Seen.LISTED) & (~has_left | are_fresh))

    def is_within(self, level: float | None) -> bool:
        """Whether the pool's estimated share of bad candidates is at most `level`.

        With no level: whether the guarantee and the size limits allow some set now.
        """
        return bool(self.are_within(np.array(self.step), np.array(self.calibration), level))

    def are_within(self, step: np.ndarray, count: np.ndarray, level: float | None) -> np.ndarray:
        """`is_within`, at each step with that count c."""
        if level is None:
            return self.are_valid(step, count)
        return self.items.certificate.is_within(count, step - count, level)

    def are_valid(self, step: np.ndarray, count: np.ndarray) -> np.ndarray:
        """Whether some set is allowed, at each step with that count c."""
        return np.less_equal(*self.size_limits(step, count))

    @cached_property
    def problem(self) -> Problem:
        """The choice among the pool's rows, in their order."""
        return self.items.problem(self.pool, self.chances)

    def size_limits(self, step: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The smallest and largest size of a valid set, at each step with that count c."""
        low, high = self.items.size_limits
        return np.maximum(self.items.required[count], low), np.minimum(step - count, high)

    def ordered_by(self, *keys: np.ndarray) -> View:
        """The view with the pool sorted by the keys, lowest first. Rows that tie form a block."""
        places = np.lexsort([self.pool, *keys[::-1]])
        differ = np.any([key[places][1:] != key[places][:-1] for key in keys], axis=0)
        block_end = np.concatenate([[True], differ, [True]])[: self.step + 1]
        return self.with_pool(places, block_end=block_end)

    def with_pool(self, places: np.ndarray, **changes: object) -> View:
        """The view whose pool is those places of this one. Similarities are not computed again."""
        view = replace(self, pool=self.pool[places], **changes)  # type: ignore[arg-type]
        if "problem" in vars(self):
            vars(view)["problem"] = self.problem.restrict(places, 0)
        return view
