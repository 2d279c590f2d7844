"""The arithmetic of the guarantee. `docs/method.md` has the proofs, with the same symbols."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

USUAL_CONFIDENCE = 0.9


@dataclass(frozen=True)
class Certificate:
    """What follows from `c`, the number of bad calibration rows that are still in the pool.

    There are `n` calibration rows and `m` candidates. Either the error rate `alpha` is fixed and
    the size follows, or there is none and a plate's size is fixed.
    """

    n: int
    m: int
    alpha: Fraction | None = None
    wells: int | None = None  # a plate's, or the most that is allowed; less the included rows
    confidence: float | None = None  # of `at_least`, if there is to be one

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
        is_plate = self.alpha is None
        return float(self.bad_candidates(c) / self.wells) if is_plate and self.wells else None

    @cached_property
    def most_bad(self) -> tuple[int, ...]:
        """b(0), b(1), …: with the confidence, no pool ever has more bad candidates than b(c).

        It ends where it could no longer certify anything. From there on, b is infinite.
        """
        from divsel.conformal import urn  # it loads SciPy, which `divsel sample` seldom needs

        if self.confidence is None:
            return ()
        most = self.m if self.wells is None else min(self.wells, self.m)
        below, counts = self.wells or 0, self.n
        if self.alpha is not None:
            below = math.floor(self.alpha * most) + 1
            counts = math.floor(self.alpha * most / self.bad_candidates(0)) if self.m else 0
        return urn.bounds(self.n, self.m, below, counts, 1 - self.confidence)

    def at_least(self, c: int, eligible_members: int) -> int | None:
        """The good members that any list is certified to have; None without a confidence."""
        if self.confidence is None:
            return None
        return max(eligible_members - self.most_bad[c], 0) if c < len(self.most_bad) else 0

    def required_size(self, c: int) -> int:
        """The size of the smallest set that is allowed. Floats could miss it by one.

        That is K(c), which keeps the FDR, and with a confidence at least b(c) / α too.
        """
        if self.alpha is None:
            return self.wells or 0
        over, under = self.alpha.denominator, self.alpha.numerator
        size = -(-self.m * (1 + c) * over // (under * (self.n + 1)))
        if self.confidence is None:
            return size
        return max(
            size, -(-self.most_bad[c] * over // under) if c < len(self.most_bad) else self.m + 1
        )

    def required_sizes(self, length: int) -> np.ndarray:
        """For c = 0, 1, …, with m + 1 for any that is out of reach."""
        if self.alpha is None:
            return np.full(length, self.wells)
        sizes = np.full(length, self.m + 1)
        reachable = min(length, int(self.alpha * (self.n + 1))) if self.m else 0
        sizes[:reachable] = [self.required_size(c) for c in range(reachable)]
        return sizes

    @property
    def on_average(self) -> Certificate:
        """The same, for the FDR alone."""
        return replace(self, confidence=None)

    def rows_needed_for(self, size: int) -> int:
        """The fewest calibration rows with which the FDR could allow a set of that size."""
        assert self.alpha is not None
        return math.ceil(self.m / (self.alpha * size)) - 1


@dataclass(frozen=True, eq=False)
class Promise:
    """A certificate at the step where the walk stopped."""

    certificate: Certificate
    c: int
    eligible: np.ndarray  # the candidates that were in the pool there

    def at_least(self, members: Any) -> int | None:
        """The good ones that any list of candidates is certified to have."""
        return self.certificate.at_least(self.c, int(np.isin(members, self.eligible).sum()))
