"""What the stopping rule asks of a way to compute rewards."""

from typing import NamedTuple, Protocol

import numpy as np

UNLIMITED = 2**40


class Cells(NamedTuple):
    """Cells in order of step, then of calibration rows, with the limits on a set's size in each."""

    step: np.ndarray
    calibration: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Rewards(Protocol):
    """A way to compute rewards, and how many it can afford."""

    most_steps: int
    most_cells: int
    every_cell: bool  # whether even the unlikeliest cells get a reward

    def estimate(self, cells: Cells, inclusion: np.ndarray) -> np.ndarray:
        """For each cell: the mean optimal φ, the mean size, and the chance of an empty set.

        They are the three rows of the result. `inclusion` is each row's probability of being a
        calibration row.
        """
