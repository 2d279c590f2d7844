"""What a solver must do, and what it answers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol, runtime_checkable

Point = Mapping[Any, float]
"""Values by Pyomo variable. Variables are not hashable, so this is a `ComponentMap`."""


class Status(StrEnum):
    """How a solve ended."""

    OPTIMAL = "optimal"
    FEASIBLE = "feasible"  # stopped by a limit, with a point
    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"  # stopped by a limit, with no point


class SolverError(RuntimeError):
    """The solver is missing, unlicensed for this model, or failed."""


@dataclass(frozen=True)
class Outcome:
    """A solver's answer: its best point, if any, and a proven lower bound on the minimum."""

    status: Status
    point: Point | None = None
    bound: float = -math.inf


@runtime_checkable
class Solver(Protocol):
    """Anything with this method can be passed as ``solver=``."""

    def solve(self, model: Any, *, start: Point | None, time_limit: float) -> Outcome:
        """Minimise a linear Pyomo model to a relative gap of 1e-7 or less.

        `start` holds feasible values for some of the variables, and may be ignored.
        `time_limit` is in seconds, and may be infinite.
        """
