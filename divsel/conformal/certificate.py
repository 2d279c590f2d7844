"""The arithmetic of the guarantee. `docs/method.md` has the proof, with the same symbols."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Certificate:
    """What follows from `c`, the number of bad calibration rows that are still in the pool.

    There are `n` calibration rows and `m` candidates. Either the error rate `alpha` is fixed and
    the size follows, or a plate's `wells` are and its level follows.
    """

    n: int
    m: int
    alpha: Fraction | None = None
    wells: int | None = None  # less those that included candidates take

    def p_value(self, c: Any) -> Any:
        """Of a candidate that has `c` bad calibration rows predicted at least as well."""
        return (1 + c) / (self.n + 1)

    def e_value(self, c: int) -> float:
        """Of each eligible candidate."""
        return (self.n + 1) / (1 + c)

    def bad_candidates(self, c: int) -> Fraction:
        """m (1 + c) / (n + 1), which estimates how many of the eligible are bad."""
        return Fraction(self.m * (1 + c), self.n + 1)

    def is_within(self, c: Any, eligible: Any, rate: float) -> Any:
        """Whether that estimate is at most `rate` of the eligible."""
        return self.m * (1 + c) <= rate * (self.n + 1) * eligible

    def level(self, c: int) -> float | None:
        """A plate's estimated bad candidates for each well. A run with an error rate has none."""
        return float(self.bad_candidates(c) / self.wells) if self.wells else None

    def required_size(self, c: int) -> int:
        """K(c), the size of the smallest self-consistent set. Floats could miss it by one."""
        if self.alpha is None:
            return self.wells or 0
        return -(
            -self.m * (1 + c) * self.alpha.denominator // (self.alpha.numerator * (self.n + 1))
        )

    def required_sizes(self, length: int) -> np.ndarray:
        """K(0), K(1), …, with m + 1 for any that is out of reach."""
        if self.alpha is None:
            return np.full(length, self.wells)
        sizes = np.full(length, self.m + 1)
        reachable = min(length, int(self.alpha * (self.n + 1))) if self.m else 0
        sizes[:reachable] = [self.required_size(c) for c in range(reachable)]
        return sizes

    def rows_needed_for(self, size: int) -> int:
        """The fewest calibration rows with which the error rate could allow a set of that size."""
        assert self.alpha is not None
        return math.ceil(self.m / (self.alpha * size)) - 1
