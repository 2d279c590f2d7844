"""Diverse shortlists with a guaranteed false discovery rate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from divsel_solvers import Solver as Solver
    from divsel_solvers import SolverError as SolverError
    from divsel_solvers import available_solvers as available_solvers
    from divsel_solvers import get_solver as get_solver

    from . import heuristics as heuristics
    from . import plots as plots
    from .chem import scaffolds as scaffolds
    from .constraints import Apart as Apart
    from .constraints import Budget as Budget
    from .constraints import Quota as Quota
    from .errors import InputError as InputError
    from .estimator import DiverseSelector as DiverseSelector
    from .exact.problem import Check as Check
    from .exact.problem import Problem as Problem
    from .exact.solve import Solution as Solution
    from .exact.solve import solve as solve
    from .objectives import Coverage as Coverage
    from .objectives import Markowitz as Markowitz
    from .objectives import MaxMin as MaxMin
    from .objectives import Sharpe as Sharpe
    from .objectives import Underrepresentation as Underrepresentation
    from .regions import select_regions as select_regions
    from .result import Selection as Selection
    from .selection import select as select
    from .verify.compare import compare as compare
    from .verify.simulate import simulate as simulate
    from .verify.study import Study as Study

__version__ = "0.1.0"

# Names load on first use, so that `divsel --help` does not wait for pandas and numba.
_MODULES = {
    "divsel_solvers": ("Solver", "SolverError", "available_solvers", "get_solver"),
    ".chem": ("scaffolds",),
    ".constraints": ("Apart", "Budget", "Quota"),
    ".errors": ("InputError",),
    ".estimator": ("DiverseSelector",),
    ".exact.problem": ("Check", "Problem"),
    ".exact.solve": ("Solution", "solve"),
    ".objectives": ("Coverage", "Markowitz", "MaxMin", "Sharpe", "Underrepresentation"),
    ".regions": ("select_regions",),
    ".result": ("Selection",),
    ".selection": ("select",),
    ".verify.compare": ("compare",),
    ".verify.simulate": ("simulate",),
    ".verify.study": ("Study",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
_SUBMODULES = ("heuristics", "plots")
# A star import must work without the extra that DiverseSelector needs.
__all__ = sorted({*_HOMES, *_SUBMODULES} - {"DiverseSelector"})


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f".{name}", __name__)
    if name in _HOMES:
        return getattr(import_module(_HOMES[name], __name__), name)
    raise AttributeError(f"module 'divsel' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "DiverseSelector"]
