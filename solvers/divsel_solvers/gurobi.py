"""Gurobi."""

import math
from typing import Any, ClassVar

import numpy as np

from .backend import GAP, Backend, run_interruptibly
from .matrix import Matrix
from .protocol import Outcome, Point, Status


class Gurobi(Backend):
    """Gurobi through gurobipy. Options are its parameters, such as ``Threads``."""

    name = "gurobi"
    needs = "gurobipy"
    install = "pip install gurobipy (the extra 'gurobi')"
    interrupted = (11,)
    statuses: ClassVar = {
        2: Status.OPTIMAL,
        3: Status.INFEASIBLE,
        4: Status.INFEASIBLE,  # or unbounded, and the models are bounded
        # Limits on iterations, nodes, time, solutions, the objective, work and memory.
        **dict.fromkeys((7, 8, 9, 10, 15, 16, 17), Status.UNKNOWN),
        6: Status.UNKNOWN,  # nothing is below the cut-off
        13: Status.UNKNOWN,  # a point that misses the tolerances for optimality
    }
    cutoffs: ClassVar = {"Cutoff": math.inf}

    def given(self, name: str) -> list[float]:
        # Gurobi ignores letter case and underscores.
        options = self.options.items()
        return [float(v) for k, v in options if k.replace("_", "").lower() == name.lower()]

    def solve(self, model: Any, *, start: Point | None, time_limit: float) -> Outcome:
        import gurobipy

        matrix = Matrix.of(model)
        ours = {"OutputFlag": 0, "MIPGap": GAP, "MIPGapAbs": 0.0, "TimeLimit": time_limit}
        try:
            native = gurobipy.Model(env=gurobipy.Env(params=ours | dict(self.options)))
            x = native.addMVar(
                len(matrix.cost),
                *(matrix.lower, matrix.upper, matrix.cost),
                vtype=np.where(matrix.integer, "I", "C"),
            )
            native.ObjCon = matrix.offset
            native.addMConstr(matrix.rows, x, np.array(list(">=<"))[matrix.senses + 1], matrix.rhs)
            if start is not None:
                columns, values = matrix.locate(start)
                x[columns].Start = values
            run_interruptibly(native.optimize, native.terminate)
        except gurobipy.GurobiError as error:
            too_large = error.errno == gurobipy.GRB.Error.SIZE_LIMIT_EXCEEDED
            raise self.failure(error, licence=too_large) from error
        point = matrix.point(x.X) if native.SolCount else None
        return self.decode(native.Status, point, getattr(native, "ObjBound", -math.inf))
