"""The sweep of conformal e-values over the pool in one order. It holds the hidden labels.

At step t the first t rows hold c calibration rows and t − c candidates. Those are eligible, each
with the e-value (n + 1) / (1 + c), and any K(c) or more of them are a self-consistent set.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Sweep:
    """`is_calibration` is by place in the pool, `block_end` by step from 0, `required` by c."""

    is_calibration: np.ndarray
    block_end: np.ndarray
    required: np.ndarray

    @cached_property
    def calibration(self) -> np.ndarray:
        """c, by step."""
        return np.concatenate([[0], np.cumsum(self.is_calibration)])

    @cached_property
    def last(self) -> int:
        """T: the last block end with enough eligible candidates, or 0."""
        eligible = np.arange(len(self.calibration)) - self.calibration
        passes = self.block_end & (eligible >= self.required[self.calibration])
        return int(np.flatnonzero(passes).max(initial=0))

    @property
    def steps(self) -> np.ndarray:
        """The block ends from 1 to T."""
        return np.flatnonzero(self.block_end[: self.last + 1])[1:]

    def required_size(self, step: int) -> int:
        """K at a step."""
        return int(self.required[self.calibration[step]])

    def walk(self, stops: Callable[[int, int], bool]) -> int:
        """Walk down from T, revealing only c, until the rule stops; 0 if it never does."""
        steps = self.steps[::-1].tolist()
        return next((step for step in steps if stops(step, int(self.calibration[step]))), 0)
