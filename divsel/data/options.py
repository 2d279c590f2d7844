"""The options of a selection, checked."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any

from divsel.data import checks
from divsel.data.solver_choice import check_solver
from divsel.data.terms import checked_terms
from divsel.support.errors import InputError
from divsel_solvers import Solver


@dataclass(frozen=True)
class Options:
    """See `divsel.select`."""

    fdr: float
    good_above: float | None
    good_below: float | None
    best: str | None
    objective: Any
    min_size: int | None
    max_size: int | None
    constraints: Any
    order: str
    forecast: str
    rewards: str
    draws: int | None
    size_bonus: float
    solver: str | Solver
    presolve: bool
    time_limit: float | None
    seed: int
    n_jobs: int | None
    progress: bool | None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Options":
        """The options among a call's arguments."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls)})

    def __post_init__(self) -> None:
        checks.rate(self.fdr, "fdr")
        if self.best is None:
            object.__setattr__(self, "best", "high" if self.good_below is None else "low")
        object.__setattr__(self, "constraints", checked_terms(self.objective, self.constraints))
        checks.choice(self.best, "best", ["high", "low"])
        checks.choice(self.order, "order", ["prediction", "balanced"])
        checks.choice(self.forecast, "forecast", ["informed", "exchangeable"])
        checks.choice(self.rewards, "rewards", ["fast", "exact"])
        checks.size_limits(self.min_size, self.max_size, 0)
        checks.real(self.size_bonus, "size_bonus", 0)
        checks.seconds(self.time_limit)
        object.__setattr__(self, "seed", checks.whole(self.seed, "seed"))
        if self.draws is not None:
            checks.real(self.draws, "draws", 1, 1_000_000)
            object.__setattr__(self, "draws", checks.whole(self.draws, "draws"))
        if self.n_jobs is not None and checks.whole(self.n_jobs, "n_jobs", -1024) == 0:
            raise InputError("n_jobs must not be 0: give a number of cores, or None for all")
        check_solver(self.solver, self.presolve)

    @property
    def alpha(self) -> Fraction:
        """`fdr`, exactly."""
        return checks.rate(self.fdr, "fdr")

    @property
    def planned(self) -> list[Any]:
        """The constraints that the stopping rule plans for."""
        return [c for c in self.constraints if not getattr(c, "final_only", False)]

    @property
    def final_only(self) -> list[Any]:
        """The constraints that only the final set meets."""
        return [c for c in self.constraints if getattr(c, "final_only", False)]
