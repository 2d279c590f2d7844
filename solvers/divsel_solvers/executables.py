"""CBC and GLPK: programs that Pyomo drives through files."""

import math
import shutil
import threading
import time
from dataclasses import replace
from typing import Any, ClassVar

from .backend import GAP, Backend
from .matrix import Matrix
from .protocol import Outcome, Point, SolverError, Status

_ONE_AT_A_TIME = threading.Lock()  # Pyomo keeps one stack of temporary files for all threads


class Executable(Backend):
    """A solver in Pyomo's `SolverFactory`. Options are its command-line flags."""

    interrupted = ("userInterrupt",)
    statuses: ClassVar = {
        "optimal": Status.OPTIMAL,
        "infeasible": Status.INFEASIBLE,
        **dict.fromkeys(("maxTimeLimit", "maxEvaluations", "maxIterations"), Status.UNKNOWN),
        **dict.fromkeys(("feasible", "intermediateNonInteger", "other"), Status.UNKNOWN),
    }

    def flags(self, time_limit: float) -> dict[str, Any]:
        """The program's words for the gap and the time limit."""
        raise NotImplementedError

    def stopped_short(self, ending: str, seconds: float, time_limit: float) -> bool:
        """Whether an "optimal" or "infeasible" after that many seconds may hide a limit."""
        return False

    def installed(self) -> bool:
        return shutil.which(self.needs) is not None

    def solve(self, model: Any, *, start: Point | None, time_limit: float) -> Outcome:
        import pyomo.environ as pyo
        from pyomo.common.collections import ComponentMap
        from pyomo.common.errors import ApplicationError

        warm = {}
        if start is not None and self.warm_start:
            warm = {"warmstart": True}
            for variable, value in start.items():
                variable.set_value(value)
        options = self.flags(min(time_limit, 1e6)) | dict(self.options)
        with _ONE_AT_A_TIME:
            began = time.perf_counter()
            try:
                program = pyo.SolverFactory(self.name)
                results = program.solve(model, options=options, load_solutions=False, **warm)
            except ApplicationError as error:
                raise self.failure(error) from error
            seconds = time.perf_counter() - began
        if any(f"No match for {option} " in program._log for option in self.options):  # CBC goes on
            raise SolverError(f"{self.name} does not take the options {dict(self.options)}")
        ending = str(results.solver.termination_condition)
        if ending in ("optimal", "infeasible") and self.stopped_short(ending, seconds, time_limit):
            ending = "other"
        point = None
        # Out of time with no integer point, CBC hands back a fractional one.
        if len(results.solution) and ending != "intermediateNonInteger":
            values, symbols = results.solution(0).variable, results._smap.bySymbol
            point = ComponentMap((symbols[name], v["Value"]) for name, v in values.items()
                                 if name in symbols)  # fmt: skip
        # Short of the optimum, the bound is scraped from a log, rounded: it is not a proof.
        bound = results.problem.upper_bound if ending == "optimal" else -math.inf
        return self.decode(ending, point, bound)


class Cbc(Executable):
    """COIN-OR branch and cut."""

    name = "cbc"
    needs = "cbc"
    install = "apt-get install coinor-cbc, or brew install cbc"
    # A relaxation that reaches the limit on iterations is taken for an infeasible one.
    cutoffs: ClassVar = {"cutoff": math.inf, "maxIterations": 2**31 - 1}

    def given(self, name: str) -> list[float]:
        # CBC ignores letter case, and takes the start of a name for the whole.
        options = self.options.items()
        return [float(v) for k, v in options if name.lower().startswith(k.lstrip("-").lower())]

    def stopped_short(self, ending: str, seconds: float, time_limit: float) -> bool:
        # Preprocessing that runs out of time says "infeasible".
        if seconds >= min(self.given("seconds"), default=time_limit):
            return True
        # CBC gives no bound with "optimal", so its point's cost is one only if the gap is tight.
        gaps = [*self.given("ratioGap"), *self.given("allowableGap"), *self.given("increment")]
        return ending == "optimal" and max(gaps, default=0) > GAP

    def flags(self, time_limit: float) -> dict[str, Any]:
        return {"ratioGap": GAP, "increment": 1e-9, "seconds": time_limit, "timeMode": "elapsed"}


class Glpk(Executable):
    """The GNU linear programming kit. Its time limit is in whole seconds."""

    name = "glpk"
    needs = "glpsol"
    install = "apt-get install glpk-utils, or brew install glpk"
    warm_start = False

    def flags(self, time_limit: float) -> dict[str, Any]:
        return {"tmlim": max(1, math.ceil(time_limit))}

    def solve(self, model: Any, *, start: Point | None, time_limit: float) -> Outcome:
        outcome = super().solve(model, start=start, time_limit=time_limit)
        # GLPK scales large costs down to 1,000, and its tolerances then grow with the largest.
        largest = float(abs(Matrix.of(model).cost).max(initial=0))
        return replace(outcome, bound=outcome.bound - 1e-8 * largest) if largest > 1001 else outcome
