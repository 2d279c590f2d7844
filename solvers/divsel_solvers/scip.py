"""SCIP."""

from typing import Any, ClassVar

from .backend import GAP, Backend, run_interruptibly
from .matrix import Matrix
from .protocol import Outcome, Point, SolverError, Status


class Scip(Backend):
    """SCIP through PySCIPOpt. Options are its parameters, such as ``limits/nodes``."""

    name = "scip"
    needs = "pyscipopt"
    install = "pip install pyscipopt (the extra 'scip')"
    interrupted = ("userinterrupt",)
    statuses: ClassVar = {
        "optimal": Status.OPTIMAL,
        "gaplimit": Status.OPTIMAL,
        "infeasible": Status.INFEASIBLE,
        "inforunbd": Status.INFEASIBLE,  # the models are bounded
        **dict.fromkeys(
            ("timelimit", "nodelimit", "totalnodelimit", "stallnodelimit", "memlimit", "sollimit"),
            Status.UNKNOWN,
        ),
        **dict.fromkeys(
            ("bestsollimit", "restartlimit", "primallimit", "duallimit", "unknown"), Status.UNKNOWN
        ),
    }

    def solve(self, model: Any, *, start: Point | None, time_limit: float) -> Outcome:
        import pyscipopt

        matrix, native = Matrix.of(model), pyscipopt.Model()
        native.hideOutput()
        ours = {"limits/gap": GAP, "limits/time": min(time_limit, 1e20), "misc/catchctrlc": False}
        try:
            native.setParams(ours | dict(self.options))
        except (KeyError, ValueError, TypeError) as error:
            raise SolverError(f"scip does not take the options {dict(self.options)}") from error
        x = [
            native.addVar(vtype="I" if integer else "C", lb=lower, ub=upper, obj=cost)
            for integer, lower, upper, cost in zip(
                matrix.integer, matrix.lower, matrix.upper, matrix.cost
            )
        ]
        native.addObjoffset(matrix.offset)
        for entries, sense, rhs in zip(matrix.row_entries(), matrix.senses, matrix.rhs.tolist()):
            body = pyscipopt.quicksum(weight * x[column] for column, weight in zip(*entries))
            native.addCons(body <= rhs if sense > 0 else body >= rhs if sense < 0 else body == rhs)
        if start is not None:
            partial = native.createPartialSol()
            for column, value in zip(*matrix.locate(start)):
                native.setSolVal(partial, x[column], value)
            native.addSol(partial)
        run_interruptibly(native.optimizeNogil, native.interruptSolve)
        point = matrix.point(map(native.getVal, x)) if native.getNSols() else None
        return self.decode(native.getStatus(), point, native.getDualbound())
