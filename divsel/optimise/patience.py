"""When a proof has stalled.

Work is counted, never timed, so that a solve stops at the same point on every machine. Its unit is
about what one core does in a second.
"""

import math
from collections.abc import Callable

USUAL_LIMIT = 30.0
"""A shorter time limit does not make a solve less patient: the clock ends it."""
STRETCHES = 6
"""A time limit's worth of work is cut into this many stretches. The gap is checked after each."""
LARGE = 1_000
"""With more kinds than this, one step of a proof takes long enough to be weighed beforehand."""
NODE_WORK = 1.2e-5
"""The work of one node of a solver's tree, for each row of the model."""


class Patience:
    """A count of work. With no time limit, a proof never stalls."""

    def __init__(self, time_limit: float) -> None:
        self.is_usual = time_limit <= USUAL_LIMIT
        self.stretch = max(time_limit, USUAL_LIMIT) / STRETCHES
        self._work, self._gap, self._n_open = 0.0, math.inf, 0
        self.total = 0.0

    def spend(self, work: float) -> None:
        """Count work that has been done."""
        self._work += work
        self.total += work

    def is_spent(self) -> bool:
        """Whether so much work is done that another round of it would meet the time limit."""
        return self.total > self.stretch * STRETCHES * (0.3 if self.is_usual else 0.6)

    def has_stalled(self, gap: float, n_open: int) -> bool:
        """Whether the gap, at its pace over a whole stretch, would outlast the time limit.

        A search with fewer open subproblems than before is on its way to a proof, whatever the gap.
        """
        if self._work < self.stretch:
            return False
        stalled = gap > self._gap * (1 - 1 / STRETCHES) and n_open > self._n_open
        self._work, self._gap, self._n_open = 0.0, gap, n_open
        return stalled

    def watch(self, n_rows: int) -> Callable[[int, float], bool]:
        """The same test for one call of a solver, from its count of nodes and its gap."""
        own, counted = Patience(self.stretch * STRETCHES), 0

        def has_stalled(nodes: int, gap: float) -> bool:
            nonlocal counted
            own.spend(NODE_WORK * n_rows * max(nodes - counted, 0))
            counted = nodes
            return own.has_stalled(gap, nodes)  # how many of its nodes are open is not known

        return has_stalled
