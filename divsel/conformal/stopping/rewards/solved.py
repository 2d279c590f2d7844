"""Rewards from proven optima: the exact mode and, on a coarse grid, a user's own objective."""

import logging
import math
import time
from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
from scipy import sparse

from divsel.conformal.stopping.counting import count_distributions
from divsel.conformal.stopping.rewards.cells import UNLIMITED, Cells
from divsel.conformal.view import View
from divsel.data.checks import seconds
from divsel.data.options import Options
from divsel.model.problem import Problem
from divsel.optimise.kinds import Kinds
from divsel.optimise.solve import solve_one_of_many
from divsel.support.errors import InputError
from divsel.support.jit import kernel
from divsel.support.parallel import in_workers, progress_bar, workers

log = logging.getLogger(__name__)

MAX_LABELLINGS = 10_000_000
MAX_HOURS = 24
PILOT = 20
INSTEAD = "use rewards='fast', which has the same guarantee, or fewer rows or draws"

Task = tuple[bytes, int]  # the eligible rows as packed bits, and the smallest size


class Solved:
    """Rewards as means over labellings of the pool, each of which is solved to optimality."""

    def __init__(self, view: View, options: Options) -> None:
        self.problem, self.options, self.kinds = view.problem, options, Kinds(view.problem)
        self.every_cell = exact = options.rewards == "exact"
        self.most_steps, self.most_cells = (UNLIMITED, UNLIMITED) if exact else (20, 60)
        # Up to 12 rows, every labelling is affordable.
        self.draws = options.draws or (5 if not exact else 1000 if view.step <= 12 else 50)
        cells = (view.step - view.calibration) * (view.calibration + 1)
        fullest = min(view.calibration, view.step // 2)
        each = min(self.draws, _n_labellings(view.step, fullest, self.draws))
        if exact and cells * each > MAX_LABELLINGS:
            raise InputError(
                f"the exact mode would draw about {cells * each:,} labellings, and the limit is "
                f"{MAX_LABELLINGS:,}: {INSTEAD}"
            )

    def estimate(self, cells: Cells, inclusion: np.ndarray) -> np.ndarray:
        kinds, n_rows, numbers = self.kinds, self.problem.n_rows, dict[Task, int]()
        of_kind = sparse.csr_array((np.ones(n_rows), (np.arange(n_rows), kinds.of_row)))
        mixtures = []
        for low, (eligible, weights) in zip(cells.low.tolist(), self._labellings(cells, inclusion)):
            # Labellings that leave the same number of each kind pose the same problem.
            counts = eligible @ of_kind[: eligible.shape[1]]
            packed = np.packbits(kinds.place < counts[:, kinds.of_row], axis=1)
            tasks = [numbers.setdefault((bits.tobytes(), low), len(numbers)) for bits in packed]
            mixtures.append((np.array(tasks), weights))
        optima = self._solve_all(list(numbers))
        optima = np.column_stack([optima, optima[:, 1] == 0])
        return np.array([weights @ optima[tasks] for tasks, weights in mixtures]).T

    def _labellings(
        self, cells: Cells, inclusion: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each cell, which rows are eligible in each labelling, and the labellings' weights."""
        steps, most = np.arange(cells.step[-1] + 1), int(cells.calibration.max())
        before = count_distributions(inclusion, steps, most, whole=True).pmf
        # The chance that row t is a calibration row, given c among the first t.
        is_last = np.zeros_like(before)
        is_last[1:, 1:] = (
            inclusion[steps[:-1], None] * before[:-1, :-1] / before[1:, 1:].clip(1e-300)
        )
        uniform = np.random.default_rng([self.options.seed, 2]).random
        shared = None
        for step, count in zip(cells.step.tolist(), cells.calibration.tolist()):
            if _n_labellings(step, count, self.draws) <= self.draws:
                eligible = np.ones((math.comb(step, count), step), dtype=bool)
                for labelling, rows in zip(eligible, combinations(range(step), count)):
                    labelling[list(rows)] = False
                logs = ~eligible @ np.log(inclusion[:step] / (1 - inclusion[:step]))
                weights = np.exp(logs - logs.max())
            else:
                shared = uniform((len(steps), self.draws)) if shared is None else shared
                eligible, weights = np.empty((self.draws, step), dtype=bool), np.ones(self.draws)
                _draw_labellings(is_last, shared, count, eligible)
            yield eligible, weights / weights.sum()

    def _solve_all(self, tasks: list[Task]) -> np.ndarray:
        """Each task's optimal φ and size. A random order makes the estimates of time hold."""
        options, order = self.options, np.random.default_rng(0).permutation(len(tasks))
        shuffled, work = [tasks[i] for i in order], partial(_solve_batch, self.problem, options)
        optima, n_workers = [], workers(options.n_jobs)
        with progress_bar(options.progress, "exact rewards", total=len(tasks), unit="solve") as bar:
            optima += work(shuffled[:1])  # compiles, so it is not timed
            began, pilot = time.perf_counter(), shuffled[1:PILOT]
            for done, task in enumerate(pilot, 1):
                optima += work([task])
                spent = time.perf_counter() - began
                if (hours := spent / max(done, 5) * len(tasks) / n_workers / 3600) > MAX_HOURS:
                    raise InputError(
                        f"these {len(tasks):,} solves would take over {hours:,.0f} hours, and the "
                        f"limit is {MAX_HOURS}: {INSTEAD}"
                    )
            bar.update(len(optima))
            each = (time.perf_counter() - began) / max(len(pilot), 1)
            if (minutes := each * len(tasks) / n_workers / 60) > 1:
                log.warning("The exact rewards will take about %.0f minutes.", minutes)
            batch = int(np.clip(0.1 / (each + 1e-9), 1, 1 + len(tasks) // (4 * n_workers)))
            batches = [shuffled[i : i + batch] for i in range(PILOT, len(tasks), batch)]
            for found in in_workers(work, batches, options.n_jobs):
                optima += found
                bar.update(len(found))
        return np.array(optima)[np.argsort(order)]


def _n_labellings(step: int, count: int, cap: int) -> int:
    """C(step, count) if that is at most `cap`, and otherwise some small number above `cap`."""
    return math.comb(step, min(count, step - count, cap.bit_length()))


def _solve_batch(problem: Problem, options: Options, tasks: list[Task]) -> list[tuple[float, int]]:
    """The empty set is always allowed, so it is the optimum where nothing beats it."""
    empty, optima = problem.measure.empty, []
    exact = options.rewards == "exact"
    limit = max(seconds(options.time_limit), 30.0) if exact else 5.0
    for bits, low in tasks:
        rows = np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8)))
        drawn = problem.restrict(rows, low)
        solution = solve_one_of_many(drawn, options.solver, options.presolve, limit)
        if exact and solution.status in ("feasible", "unknown"):
            raise InputError(
                f"the exact mode could not prove a step with {len(rows)} candidates in "
                f"{limit:g} s: raise time_limit, or {INSTEAD}"
            )
        optima.append(
            (solution.value, len(solution.indices)) if solution.value >= empty else (empty, 0)
        )
    return optima


@kernel
def _draw_labellings(
    is_last: np.ndarray, uniform: np.ndarray, count: int, eligible: np.ndarray
) -> None:
    for draw in range(len(eligible)):
        left = count
        for step in range(eligible.shape[1], 0, -1):
            is_calibration = left == step or uniform[step, draw] < is_last[step, left]
            eligible[draw, step - 1] = not is_calibration
            left -= is_calibration
