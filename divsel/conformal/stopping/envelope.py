"""The Snell envelope: what walking on is worth, if one then stops at the best moment.

Cell (j, k) is the j-th step at which the rule may stop, with c = ``before.first[j] + k``. Given c,
the chance that d of those calibration rows lie between steps j − 1 and j is proportional to
between_j(d) · before_{j−1}(c − d).
"""

import numpy as np

from divsel.conformal.stopping.counting import Counts
from divsel.support.jit import inner, kernel


@inner
def _moves(before: Counts, between: Counts, j: int, k: int, out: np.ndarray) -> tuple[int, int]:
    """Put the chance of moving from (j, k) to each (j − 1, i) in `out`; return the range of i."""
    top = before.first[j] + k - before.first[j - 1] - between.first[j]
    low, high = max(top - between.pmf.shape[1] + 1, 0), min(top + 1, len(out))
    total = 0.0
    for i in range(low, high):
        out[i] = between.pmf[j, top - i] * before.pmf[j - 1, i]
        total += out[i]
    if total == 0:
        return 0, 0
    for i in range(low, high):
        out[i] /= total
    return low, high


@kernel
def reach(before: Counts, between: Counts, start: int, visits: np.ndarray) -> None:
    """Fill in the chance that the walk from cell `start` of the last step visits each cell."""
    moves = np.zeros(visits.shape[1])
    visits[-1, start] = 1.0
    for j in range(len(visits) - 1, 0, -1):
        for k in range(len(moves)):
            if visits[j, k] > 0:
                low, high = _moves(before, between, j, k, moves)
                for i in range(low, high):
                    visits[j - 1, i] += visits[j, k] * moves[i]


@kernel
def snell(
    before: Counts,
    between: Counts,
    reward: np.ndarray,
    stop: np.ndarray,
    tolerance: float,
    envelope: np.ndarray,
    expected: np.ndarray,
) -> None:
    """Backward induction, in place.

    `stop` comes in as where stopping is allowed, and goes out as where it is best. `envelope` comes
    in as the reward of never stopping. `expected` comes in as each cell's φ, and goes out as the φ
    to expect under this rule.
    """
    moves = np.zeros(reward.shape[1])
    for j in range(1, len(reward)):
        for k in range(len(moves)):
            low, high = _moves(before, between, j, k, moves)
            go, go_value = 0.0, 0.0
            for i in range(low, high):
                go += moves[i] * envelope[j - 1, i]
                go_value += moves[i] * expected[j - 1, i]
            if low < high:
                envelope[j, k] = max(reward[j, k], go) if stop[j, k] else go
                stop[j, k] &= reward[j, k] >= go - tolerance
                if not stop[j, k]:
                    expected[j, k] = go_value
