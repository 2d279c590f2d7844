"""CPLEX."""

import math
from functools import reduce
from typing import Any, ClassVar

from .backend import GAP, Backend, run_interruptibly
from .matrix import Matrix
from .protocol import Outcome, Point, SolverError, Status


class Cplex(Backend):
    """CPLEX. Options are paths under ``parameters``, such as ``emphasis.mip``."""

    name = "cplex"
    needs = "cplex"
    install = "pip install cplex (the extra 'cplex')"
    interrupted = (13, 113, 114)
    statuses: ClassVar = {
        101: Status.OPTIMAL,
        102: Status.OPTIMAL,  # within the gap
        115: Status.UNKNOWN,  # optimal, but the point breaks a row once unscaled
        103: Status.INFEASIBLE,
        119: Status.INFEASIBLE,  # or unbounded, and the models are bounded
        # Limits on solutions, nodes, time, memory and deterministic time.
        **dict.fromkeys((104, 105, 106, 107, 108, 111, 112, 131, 132), Status.UNKNOWN),
        # Out of memory, with the tree lost; a point that was not searched on from; pool limits.
        **dict.fromkeys((116, 117, 127, 128), Status.UNKNOWN),
        # A relaxation's limits on iterations, time and its objective.
        **dict.fromkeys((10, 11, 12, 21, 22, 25), Status.UNKNOWN),
    }
    cutoffs: ClassVar = {
        "mip.tolerances.uppercutoff": math.inf,
        "mip.tolerances.objdifference": 0.0,
        "mip.tolerances.relobjdifference": 0.0,
    }

    def solve(self, model: Any, *, start: Point | None, time_limit: float) -> Outcome:
        import cplex

        matrix, native = Matrix.of(model), cplex.Cplex()
        for stream in ("log", "results", "warning", "error"):
            getattr(native, f"set_{stream}_stream")(None)
        ours = {
            "mip.tolerances.mipgap": GAP,
            "mip.tolerances.absmipgap": 0.0,
            "timelimit": min(time_limit, 1e75),
        }
        for option, value in (ours | dict(self.options)).items():
            try:
                reduce(getattr, option.split("."), native.parameters).set(value)
            except (AttributeError, TypeError, cplex.exceptions.CplexError) as error:
                raise SolverError(f"cplex does not take the option {option}={value!r}") from error
        native.variables.add(
            *(matrix.cost.tolist(), matrix.lower.tolist(), matrix.upper.tolist()),
            types="".join("I" if integer else "C" for integer in matrix.integer),
        )
        native.objective.set_offset(matrix.offset)
        senses = "".join("GEL"[sense + 1] for sense in matrix.senses)
        native.linear_constraints.add(matrix.row_entries(), senses, matrix.rhs.tolist())
        if start is not None:
            native.MIP_starts.add(matrix.locate(start), native.MIP_starts.effort_level.solve_MIP)
        aborter = native.use_aborter(cplex.Aborter())
        try:
            run_interruptibly(native.solve, aborter.abort)
        except cplex.exceptions.CplexSolverError as error:
            codes = cplex.exceptions.error_codes
            if error.args[2] == codes.CPXERR_SUBPROB_SOLVE:  # also raised at a relaxation's limit
                return self.decode(native.solution.MIP.get_subproblem_status(), None, -math.inf)
            too_large = error.args[2] == codes.CPXERR_RESTRICTED_VERSION
            raise self.failure(error, licence=too_large) from error
        solution = native.solution
        point = matrix.point(solution.get_values()) if solution.is_primal_feasible() else None
        try:
            bound = solution.MIP.get_best_objective()
        except cplex.exceptions.CplexSolverError:  # it stopped before it had a tree, or lost it
            bound = -math.inf
        status, goals = solution.get_status(), self.given("mip.limits.lowerobjstop")
        # CPLEX gives one status for Ctrl-C and for a point that reaches the user's goal.
        if status == 113 and any(solution.get_objective_value() <= goal for goal in goals):
            status = 104
        return self.decode(status, point, bound)
