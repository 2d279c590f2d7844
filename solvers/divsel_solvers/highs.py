"""HiGHS, the default. Pyomo's own interface to it swallows Ctrl-C and hangs in threads."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from .backend import GAP, Backend, run_interruptibly
from .matrix import Matrix
from .protocol import Outcome, Point, SolverError, Status

SMALL = 64
"""With this few integer variables, searching the tree is quicker than these aids to it."""
SLOW_ON_SMALL_MODELS = (
    "mip_heuristic_run_rins",
    "mip_heuristic_run_rens",
    "mip_heuristic_run_root_reduced_cost",
    "mip_allow_cut_separation_at_nodes",
    "mip_allow_restart",
)
LARGE, FEW_ROWS = 2_000, 20
"""With more columns and so few rows, presolve is quadratic, gains little and ignores the clock."""


@dataclass(frozen=True)
class Highs(Backend):
    """HiGHS through highspy. Options are named as in its manual, such as ``mip_rel_gap``.

    `has_stalled` is given the count of nodes and the absolute gap, and may end the search.
    """

    has_stalled: Callable[[int, float], bool] | None = field(default=None, repr=False)

    name = "highs"
    needs = "highspy"
    install = "pip install highspy"
    interrupted = ("kInterrupt",)
    statuses: ClassVar = {
        "kOptimal": Status.OPTIMAL,
        "kInfeasible": Status.INFEASIBLE,
        "kUnboundedOrInfeasible": Status.INFEASIBLE,  # the models are bounded
        "kTimeLimit": Status.UNKNOWN,
        "kIterationLimit": Status.UNKNOWN,
        "kSolutionLimit": Status.UNKNOWN,
        "kObjectiveBound": Status.UNKNOWN,
        "kObjectiveTarget": Status.UNKNOWN,
        "kMemoryLimit": Status.UNKNOWN,
        "kUnknown": Status.UNKNOWN,
    }
    cutoffs: ClassVar = {"objective_bound": math.inf}

    def solve(self, model: Any, *, start: Point | None, time_limit: float) -> Outcome:
        import highspy

        deadline = time.perf_counter() + time_limit
        matrix, highs = Matrix.of(model), highspy.Highs()
        highs.silent()
        # Two start-up heuristics take most of a small solve. Not every version has both.
        highs.setOptionValue("mip_heuristic_run_feasibility_jump", False)
        highs.setOptionValue("mip_find_analytic_centre", False)
        if matrix.integer.sum() <= SMALL:
            for option in SLOW_ON_SMALL_MODELS:
                highs.setOptionValue(option, False)
            highs.setOptionValue("mip_heuristic_effort", 0.0)
        n_rows, n_columns = matrix.rows.shape
        if n_columns > LARGE and n_rows <= FEW_ROWS:
            highs.setOptionValue("presolve", "off")
        left = max(deadline - time.perf_counter(), 0.0)
        ours = {"mip_rel_gap": GAP, "mip_abs_gap": 0.0, "time_limit": left}
        for option, value in (ours | dict(self.options)).items():
            if highs.setOptionValue(option, value) != highspy.HighsStatus.kOk:
                raise SolverError(f"highs does not take the option {option}={value!r}")
        rows = matrix.rows
        passed = highs.passModel(
            *(rows.shape[1], rows.shape[0], rows.nnz),
            *(int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize)),
            *(matrix.offset, matrix.cost, matrix.lower, matrix.upper),
            np.where(matrix.senses <= 0, matrix.rhs, -np.inf),
            np.where(matrix.senses >= 0, matrix.rhs, np.inf),
            *(rows.indptr, rows.indices, rows.data, matrix.integer.astype(np.int32)),
        )
        if passed == highspy.HighsStatus.kError:
            raise SolverError("highs does not take the model: check its bounds and coefficients")
        if start is not None:
            columns, values = matrix.locate(start)
            highs.setSolution(len(columns), np.array(columns, np.int32), np.array(values))
        highs.HandleUserInterrupt = True
        stalls = self._watch(highs)
        if "time_limit" in self.options:
            deadline = math.inf
        if not run_interruptibly(lambda: _run(highs), highs.cancelSolve, deadline):
            return Outcome(Status.UNKNOWN)
        info, solution = highs.getInfo(), highs.getSolution()
        found = info.primal_solution_status == highspy.kSolutionStatusFeasible
        point = matrix.point(solution.col_value) if found else None
        # Unless a tree was searched, as with solve_relaxation, the bound is a placeholder of 0.
        bound = info.mip_dual_bound if info.mip_node_count >= 0 else -math.inf
        ending = highs.getModelStatus().name
        if stalls and ending == "kInterrupt":  # by us, and not by Ctrl-C
            ending = "kIterationLimit"
        return self.decode(ending, point, bound)

    def _watch(self, highs: Any) -> list[int]:
        """Stop the search when it stalls. The list then gets the count of nodes."""
        stalls, has_stalled = list[int](), self.has_stalled

        def check_progress(event: Any) -> None:
            seen = event.data_out
            gap = seen.mip_primal_bound - seen.mip_dual_bound
            if stalls or (has_stalled and has_stalled(seen.mip_node_count, gap)):
                stalls.append(seen.mip_node_count)
                event.interrupt()

        if has_stalled:
            highs.cbMipInterrupt.subscribe(check_progress)
        return stalls


def _run(highs: Any) -> None:
    """On Windows, a thread that ends with HiGHS's workers still alive can deadlock."""
    try:
        highs.run()
    finally:
        highs.resetThreadScheduler(False)
