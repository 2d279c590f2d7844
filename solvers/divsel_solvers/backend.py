"""What the built-in solvers share."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, ClassVar

from .protocol import Outcome, Point, SolverError, Status

GAP = 1e-8
"""The relative gap asked of every solver. Their defaults, near 1e-4, prove too little."""
GRACE = 0.8
"""Seconds for which a solver may overrun its time limit."""


@dataclass(frozen=True)
class Backend:
    """A built-in solver. `options` are its own, and override ours."""

    options: Mapping[str, Any] = field(default_factory=dict)

    name: ClassVar[str]
    needs: ClassVar[str]  # the module or program
    install: ClassVar[str]
    statuses: ClassVar[Mapping[Any, Status]]  # every kind of limit maps to UNKNOWN
    interrupted: ClassVar[tuple[Any, ...]] = ()  # statuses of a solver that takes Ctrl-C for itself
    warm_start: ClassVar[bool] = True
    # Options under which the solver drops part of its search, and still says "optimal" or
    # "infeasible". Each has the value at which it drops nothing.
    cutoffs: ClassVar[Mapping[str, float]] = {}

    def solve(self, model: Any, *, start: Point | None, time_limit: float) -> Outcome:
        """See `Solver.solve`."""
        raise NotImplementedError

    def installed(self) -> bool:
        """Whether the solver is there. This does not load it."""
        return find_spec(self.needs) is not None

    def fault(self) -> str | None:
        """Why the solver does not work here, found by solving a small model; None if it works."""
        if not self.installed():
            return f"not installed: {self.install}"
        import pyomo.environ as pyo

        model = pyo.ConcreteModel()
        model.x = pyo.Var(domain=pyo.Integers, bounds=(0, 5))
        model.row = pyo.Constraint(expr=2 * model.x >= 3)
        model.cost = pyo.Objective(expr=model.x)
        try:
            outcome = self.solve(model, start=None, time_limit=10.0)
        except (SolverError, ImportError) as error:
            return str(error)
        return None if outcome.status is Status.OPTIMAL else f"a test solve was {outcome.status}"

    def given(self, name: str) -> list[float]:
        """The user's values for a numeric option, under any spelling that the solver takes."""
        return [float(value) for option, value in self.options.items() if option == name]

    def cuts_off(self) -> bool:
        """Whether the user's options make the solver's bounds, and its "infeasible", no proof."""
        return any(
            min(value, 1e20) != min(harmless, 1e20)  # solvers differ on what is infinite
            for name, harmless in self.cutoffs.items()
            for value in self.given(name)
        )

    def decode(self, native: Any, point: Point | None, bound: float) -> Outcome:
        """Translate the solver's own status through its table."""
        if native in self.interrupted:
            raise KeyboardInterrupt
        if native not in self.statuses:
            raise SolverError(f"{self.name} failed with the status {native!s}")
        status = self.statuses[native]
        if self.cuts_off():
            status, bound = Status.UNKNOWN, -math.inf
        if status is Status.INFEASIBLE:
            return Outcome(status, None, math.inf)
        if status is Status.UNKNOWN and point is not None:
            status = Status.FEASIBLE
        return Outcome(status, point, bound if abs(bound) < 1e19 else -math.inf)

    def failure(self, error: Exception, *, licence: bool = False) -> SolverError:
        """The solver's own exception, as ours."""
        if licence:
            return SolverError(
                f"the {self.name} licence is too small for this model: "
                f"get a full licence, or use the solver highs ({error})"
            )
        return SolverError(f"{self.name} failed: {error}")


def in_background[T](work: Callable[[], T], *, uses_blas: bool = False) -> Future[T]:
    """Start compiled code in a thread, so that the caller stays free to answer Ctrl-C.

    If it `uses_blas`, the process waits for it at exit: OpenBLAS hangs if it is closed at work.
    """
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=not uses_blas).start()
    return future


def run_interruptibly(
    work: Callable[[], object], stop: Callable[[], object], deadline: float = math.inf
) -> bool:
    """Run a solver, and on Ctrl-C tell it to stop. Returns whether it ended.

    One that is still at work well past the deadline is told to stop too, and is left behind.
    """
    future = in_background(work)
    try:
        while not wait([future], timeout=0.1).done:  # an untimed wait ignores Ctrl-C on Windows
            if time.perf_counter() > deadline + GRACE:
                stop()
                return False
    except BaseException:
        stop()
        wait([future], timeout=1.0)
        raise
    future.result()
    return True
