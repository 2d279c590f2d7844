"""MILP backends: a Pyomo model goes in, an `Outcome` comes out."""

from typing import Any

from .backend import Backend
from .cplex import Cplex
from .executables import Cbc, Glpk
from .gurobi import Gurobi
from .highs import Highs
from .protocol import Outcome, Solver, SolverError, Status
from .scip import Scip

__all__ = [
    "BACKENDS",
    "Cbc",
    "Cplex",
    "Glpk",
    "Gurobi",
    "Highs",
    "Outcome",
    "Scip",
    "Solver",
    "SolverError",
    "Status",
    "available_solvers",
    "get_solver",
]

BACKENDS: dict[str, type[Backend]] = {
    backend.name: backend for backend in (Highs, Scip, Gurobi, Cplex, Cbc, Glpk)
}


def get_solver(solver: str | Solver, **options: Any) -> Solver:
    """Return the solver of that name, with its native options. A `Solver` passes through.

    Raises
    ------
    SolverError
        If the name is unknown, or the solver is not installed.

    Examples
    --------
    >>> get_solver("highs", random_seed=1)
    Highs(options={'random_seed': 1})
    """
    if isinstance(solver, str) and solver.lower() in BACKENDS:
        solver = BACKENDS[solver.lower()](options)
    if isinstance(solver, type) or not isinstance(solver, Solver):
        raise SolverError(
            f"unknown solver {solver!r}: use one of {', '.join(BACKENDS)}, or a Solver object"
        )
    if isinstance(solver, Backend) and not solver.installed():
        raise SolverError(f"the solver {solver.name} is not installed: {solver.install}")
    return solver


def available_solvers() -> list[str]:
    """Names of the solvers that are installed, licensed, and solve a small model here."""
    return [name for name, backend in BACKENDS.items() if backend().fault() is None]
