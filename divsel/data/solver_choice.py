"""What ``solver=`` may be."""

from divsel.support.errors import InputError
from divsel_solvers import BACKENDS, Solver, SolverError, get_solver

OWN_CHOICES = {
    "auto": "the default: a closed form, HiGHS or native, whichever suits the problem",
    "native": "divsel's own closed forms and branch and bound",
}


def check_solver(solver: str | Solver, presolve: bool) -> str | Solver:
    """Return "auto", "native", or the MILP solver that was asked for. Nothing is loaded."""
    if not isinstance(solver, str) or solver.lower() in BACKENDS:
        return get_solver(solver)
    if solver.lower() not in OWN_CHOICES:
        names = ", ".join([*OWN_CHOICES, *BACKENDS])
        raise SolverError(f"unknown solver {solver!r}: use one of {names}, or a Solver object")
    if solver.lower() == "native" and not presolve:
        raise InputError(
            "presolve=False leaves the whole proof to a MILP solver, and solver='native' calls "
            "none: use solver='highs', or leave presolve on"
        )
    return solver.lower()
