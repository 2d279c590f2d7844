"""Diverse shortlists with a guaranteed false discovery rate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from divsel.model.objectives import OBJECTIVES

if TYPE_CHECKING:
    from divsel import heuristics as heuristics
    from divsel import plots as plots
    from divsel.api.estimator import DiverseSelector as DiverseSelector
    from divsel.api.picking import pick as pick
    from divsel.api.regions import select_regions as select_regions
    from divsel.api.sampling import sample as sample
    from divsel.api.selecting import select as select
    from divsel.campaigns.campaign import Campaign as Campaign
    from divsel.campaigns.replay import simulate_campaigns as simulate_campaigns
    from divsel.data.molecules import scaffolds as scaffolds
    from divsel.data.terms import BoundObjective as BoundObjective
    from divsel.data.terms import Constraint as Constraint
    from divsel.data.terms import Objective as Objective
    from divsel.files.distances import read_distances as read_distances
    from divsel.files.frames import read_molecules as read_molecules
    from divsel.files.frames import write_molecules as write_molecules
    from divsel.model.check import Check as Check
    from divsel.model.constraints import Apart as Apart
    from divsel.model.constraints import Budget as Budget
    from divsel.model.constraints import Quota as Quota
    from divsel.model.objectives.counts import Coverage as Coverage
    from divsel.model.objectives.counts import Underrepresentation as Underrepresentation
    from divsel.model.objectives.hits import DistinctHits as DistinctHits
    from divsel.model.objectives.maxmin import MaxMin as MaxMin
    from divsel.model.objectives.maxsum import MaxSum as MaxSum
    from divsel.model.objectives.pairs import Markowitz as Markowitz
    from divsel.model.objectives.pairs import Sharpe as Sharpe
    from divsel.model.objectives.representative import Representative as Representative
    from divsel.model.problem import Problem as Problem
    from divsel.optimise.solve import Solution as Solution
    from divsel.optimise.solve import solve as solve
    from divsel.results.selection import Selection as Selection
    from divsel.studies.compare import compare as compare
    from divsel.studies.simulate import simulate as simulate
    from divsel.studies.study import Study as Study
    from divsel.support.errors import InputError as InputError
    from divsel_solvers import Solver as Solver
    from divsel_solvers import SolverError as SolverError
    from divsel_solvers import available_solvers as available_solvers
    from divsel_solvers import get_solver as get_solver

__version__ = "0.3.0"

# Names load on first use, so that `divsel --help` does not wait for pandas and numba.
_MODULES = {
    "divsel_solvers": ("Solver", "SolverError", "available_solvers", "get_solver"),
    ".files.frames": ("read_molecules", "write_molecules"),
    ".files.distances": ("read_distances",),
    ".data.molecules": ("scaffolds",),
    ".model.constraints": ("Apart", "Budget", "Quota"),
    ".support.errors": ("InputError",),
    ".api.estimator": ("DiverseSelector",),
    ".data.terms": ("BoundObjective", "Constraint", "Objective"),
    ".model.check": ("Check",),
    ".model.problem": ("Problem",),
    ".optimise.solve": ("Solution", "solve"),
    ".campaigns.campaign": ("Campaign",),
    ".campaigns.replay": ("simulate_campaigns",),
    ".api.picking": ("pick",),
    ".api.sampling": ("sample",),
    ".api.regions": ("select_regions",),
    ".results.selection": ("Selection",),
    ".api.selecting": ("select",),
    ".studies.compare": ("compare",),
    ".studies.simulate": ("simulate",),
    ".studies.study": ("Study",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
_SUBMODULES = ("heuristics", "plots")
# A star import must work without the extra that DiverseSelector needs.
__all__ = sorted({*_HOMES, *_SUBMODULES} - {"DiverseSelector"})
__all__ += [listed.objective for listed in OBJECTIVES.values()]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f".{name}", __name__)
    if name in _HOMES:
        return getattr(import_module(_HOMES[name], __name__), name)
    for listed in OBJECTIVES.values():
        if listed.objective == name:
            return listed.classes()[0]
    raise AttributeError(f"module 'divsel' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "DiverseSelector"]
