"""All that the stopping rule may know when it starts."""

from dataclasses import dataclass

import numpy as np

from divsel.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Visible:
    """Nothing here changes if a bad calibration row and a candidate before T trade tables."""

    n: int
    m: int
    scores: np.ndarray  # lowest is best: the pool in order, then the good calibration rows
    later_is_calibration: np.ndarray  # for the pool rows after T
    calibration: int  # c at T
    block_end: np.ndarray  # for steps 0 to T
    required: np.ndarray  # K by c
    problem: Problem  # over the first T rows, as if all were candidates

    @property
    def last(self) -> int:
        """T."""
        return len(self.block_end) - 1

    def size_limits(
        self, step: np.ndarray, calibration: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The smallest and largest size of a valid set in each cell."""
        low = np.maximum(self.required[calibration], self.problem.min_size)
        return low, np.minimum(step - calibration, self.problem.max_size)
