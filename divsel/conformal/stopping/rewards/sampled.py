"""Rewards by Monte Carlo, with a closed form or local search in each draw.

A draw gives each row a random key, lower for likelier rows. In cell (t, c) the calibration rows are
the c lowest keys among the first t rows. This is Pareto sampling: very close to the forecast's own
law, and neighbouring cells differ in one row, so noise cancels and each search starts nearly done.
"""

from dataclasses import replace

import numpy as np

from divsel.conformal.stopping.rewards.cells import Cells
from divsel.data.options import Options
from divsel.model.problem import Problem
from divsel.optimise.kinds import Kinds
from divsel.optimise.search import search
from divsel.support.jit import kernel
from divsel.support.parallel import in_threads, progress_bar

WORK = 1_000_000
"""The budget of one draw: its number of cells times the work of one move of the search."""
ALL_WORK = 250_000_000
"""The budget of all draws together, in the same unit. It takes about a second."""
BREADTH = 2
ROUGH_DRAWS, ROUGH_STEPS = 6, 32


class Sampled:
    """Rewards as means over random draws. `rough` ones are quick, and only compare orders."""

    every_cell = False

    def __init__(self, problem: Problem, options: Options, *, rough: bool = False) -> None:
        self.kinds, self.options = Kinds(problem), options
        constrained = len(problem.rows) > 0  # then the chance of no valid set needs more draws
        self.searched = constrained or not problem.measure.has_closed_form
        move = len(self.kinds) * problem.measure.move_cost + self.kinds.rows[0].nnz // 2 + 50
        sizes_tried = (1 + self.kinds.size_tries) // 2 if self.searched else 1
        self.most_cells = max(WORK // (4 if constrained else 1) // (move * sizes_tried), 200)
        self.most_steps = self.most_cells // 5
        wanted, affordable = 64 if constrained else 10, ALL_WORK
        if rough:
            self.most_steps, self.most_cells = ROUGH_STEPS, 3 * ROUGH_STEPS
            wanted, affordable = ROUGH_DRAWS, ALL_WORK // 10
            self.options = replace(options, progress=False, draws=None)
        # Each row costs about a move, and each cell a few. Large pools vary least between draws.
        each = move * (problem.n_rows + 8 * self.most_cells * sizes_tried) * self.searched
        if each > affordable and not rough:  # even two draws are too many, so use fewer cells
            self.most_steps, self.most_cells = 20, 60
        self.draws = self.options.draws or min(wanted, max(2, affordable // (2 * each + 1) * 2))

    def estimate(self, cells: Cells, inclusion: np.ndarray) -> np.ndarray:
        kinds, options, measure = self.kinds, self.options, self.kinds.measure
        # Alternate the direction through each step's cells, so that each search starts nearby.
        backwards = np.unique(cells.step, return_inverse=True)[1] % 2
        tour = np.lexsort((cells.calibration * (1 - 2 * backwards), cells.step))
        step, calibration, low, high = (column[tour] for column in cells)
        arrays = kinds.arrays if self.searched else None

        def draw(number: int) -> np.ndarray:
            u = np.random.default_rng([options.seed, 2, number // 2]).uniform(
                1e-12, 1, len(inclusion)
            )
            u = 1 - u if number % 2 else u  # draws come in opposite pairs, which lowers the noise
            by_key = np.argsort(u * (1 - inclusion) / ((1 - u) * inclusion))
            cases = np.empty((len(step), len(kinds)), np.int64)
            _available(by_key, kinds.of_row, step, calibration, cases)
            if arrays is None:
                return np.array([*measure.optima(cases, low, high), np.zeros(len(step))])
            value = search(arrays, cases, low, high, 0 * kinds.count, BREADTH, kinds.size_tries)
            found = value >= measure.empty
            value[~found] = measure.empty
            return np.array([value, found * cases.sum(axis=1), ~found])

        # On so little work, threads would cost more than they save.
        small = len(step) * (len(kinds) + 100 * self.searched) < 20_000
        draws = in_threads(draw, range(self.draws), 1 if small else options.n_jobs)
        mean = np.empty((3, len(step)))
        mean[:, tour] = sum(progress_bar(options.progress, "rewards", draws, total=self.draws))
        return mean / self.draws


@kernel
def _available(
    by_key: np.ndarray, kind: np.ndarray, step: np.ndarray, calibration: np.ndarray, out: np.ndarray
) -> None:
    """Each cell's candidates, counted by kind."""
    counts, lowest = np.zeros(out.shape[1], np.int64), np.zeros(len(by_key), np.int64)
    swept, removed, listed, scanned = 0, 0, 0, 0
    for cell in range(len(step)):
        if step[cell] > swept:
            for i in range(removed):
                counts[lowest[i]] += 1
            for row in range(swept, step[cell]):
                counts[kind[row]] += 1
            swept, removed, listed, scanned = step[cell], 0, 0, 0
        while listed < calibration[cell]:
            lowest[listed] = kind[by_key[scanned]]
            listed, scanned = listed + (by_key[scanned] < swept), scanned + 1
        for i in range(removed, calibration[cell]):
            counts[lowest[i]] -= 1
        for i in range(calibration[cell], removed):
            counts[lowest[i]] += 1
        removed = calibration[cell]
        for i in range(len(counts)):
            out[cell, i] = counts[i]
