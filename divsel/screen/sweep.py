"""The sweep of conformal e-values over the pool: bad calibration rows and candidates, best first.

At step t the first t rows hold c calibration rows and t − c candidates. Those are eligible, each
with the e-value (n + 1) / (1 + c), and any K(c) or more of them are a self-consistent set.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from divsel.support.jit import kernel


def required_size(c: int, n: int, m: int, alpha: Fraction) -> int:
    """K(c) = ⌈m (1 + c) / (α (n + 1))⌉, in Python integers since floats can miss by one."""
    return -(-m * (1 + c) * alpha.denominator // (alpha.numerator * (n + 1)))


def required_sizes(length: int, n: int, m: int, alpha: Fraction) -> np.ndarray:
    """K(0), K(1), …, with m + 1 for any that is out of reach."""
    sizes = np.full(length, m + 1)
    reachable = min(length, int(alpha * (n + 1))) if m else 0
    sizes[:reachable] = [required_size(c, n, m, alpha) for c in range(reachable)]
    return sizes


@kernel
def _count(
    is_calibration: np.ndarray, block_end: np.ndarray, required: np.ndarray, calibration: np.ndarray
) -> int:
    """Fill in c at each step, and return the last step with enough eligible candidates."""
    last = 0
    for step in range(1, len(calibration)):
        c = calibration[step - 1] + is_calibration[step - 1]
        calibration[step] = c
        if block_end[step] and step - c >= required[c]:
            last = step
    return last


@dataclass(frozen=True, eq=False)
class Sweep:
    """Arrays by step, from step 0; `is_calibration` by row; `required` by c."""

    is_calibration: np.ndarray
    block_end: np.ndarray
    calibration: np.ndarray
    required: np.ndarray
    last: int  # T

    @classmethod
    def of(
        cls, is_calibration: np.ndarray, block_end: np.ndarray, n: int, m: int, alpha: Fraction
    ) -> "Sweep":
        """Sweep a sorted pool."""
        required = required_sizes(int(is_calibration.sum()) + 1, n, m, alpha)
        calibration = np.zeros(len(block_end), np.int64)
        last = _count(is_calibration, block_end, required, calibration)
        return cls(is_calibration, block_end, calibration, required, int(last))

    @property
    def steps(self) -> np.ndarray:
        """The block ends from 1 to T."""
        return np.flatnonzero(self.block_end[: self.last + 1])[1:]

    def required_size(self, step: int) -> int:
        """K at a step."""
        return int(self.required[self.calibration[step]])

    def walk(self, stops: Callable[[int, int], bool]) -> int:
        """Walk down from T, revealing only c, until the rule stops; 0 if it never does."""
        for step in self.steps[::-1].tolist():
            if stops(step, int(self.calibration[step])):
                return step
        return 0
