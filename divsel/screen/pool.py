"""The rows in sweep order. This is the wall: only `visible` crosses to the stopping rule."""

from functools import cached_property

import numpy as np

from divsel.data import attributes, checks
from divsel.data.options import Options
from divsel.data.tables import Data, Terms
from divsel.model.constraints import Rows
from divsel.model.objectives.binding import bind
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem
from divsel.screen.ordering import sweep_order
from divsel.screen.sweep import Sweep
from divsel.stopping.visible import Visible


def bind_terms(
    terms: Terms, options: Options, n_rows: int, among: np.ndarray
) -> tuple[Measure, list[Rows]]:
    """The objective on all rows, and the constraints on those `among` them."""
    objective, block = (None, None) if options.objective is None else terms[0]
    constraints = terms if options.objective is None else terms[1:]
    return bind(objective, block, n_rows), [Rows.of(*term, among) for term in constraints]


class Pool:
    """The sweep over the data, and the objective and constraints bound to it.

    They are bound to rows in sweep order with no index, so that not even their scaling or their
    numbering of groups can tell which table a row came from.
    """

    def __init__(self, data: Data, options: Options) -> None:
        self.data, self.options = data, options
        self.order, block_end = sweep_order(data, options)
        is_calibration = self.order[: len(block_end) - 1] < data.n
        self.sweep = Sweep.of(is_calibration, block_end, data.n, data.m, options.alpha)
        self.terms = [(term, attributes.take_for(term, z, self.order)) for term, z in data.terms]
        swept = np.arange(self.sweep.last)
        with data.naming(self.order):
            self.measure, parts = bind_terms(self.terms, options, len(self.order), swept)
        low, high = checks.size_limits(options.min_size, options.max_size, len(swept))
        self._swept = Problem.of(self.measure.take(swept), Rows.stack(parts, len(swept)), low, high)
        candidates = self.order[swept] - data.n
        with data.naming(data.n + np.arange(data.m)):
            among = candidates[candidates >= 0]
            self._final = [Rows.of(*term, among) for term in data.final_terms]

    @cached_property
    def visible(self) -> Visible:
        """What the stopping rule may know."""
        sweep = self.sweep
        return Visible(
            n=self.data.n,
            m=self.data.m,
            scores=self.data.scores[self.order],
            later_is_calibration=sweep.is_calibration[sweep.last :].copy(),
            calibration=int(sweep.calibration[sweep.last]),
            block_end=sweep.block_end[: sweep.last + 1],
            required=sweep.required[: sweep.calibration[sweep.last] + 1],
            problem=self._swept,
        )

    @cached_property
    def place(self) -> np.ndarray:
        """Each candidate's place in the sweep order."""
        place = np.empty_like(self.order)
        place[self.order] = np.arange(len(place))
        return place[self.data.n :]

    def problem_at(self, step: int) -> Problem:
        """The choice among the candidates that are eligible at a step."""
        rows = np.flatnonzero(~self.sweep.is_calibration[:step])
        planned = self._swept.restrict(rows, self.sweep.required_size(step))
        final = [part.take(np.arange(len(rows))) for part in self._final]
        by_score = np.argsort(self.data.scores[self.order[rows]], kind="stable")
        problem = Problem.of(
            planned.measure,
            Rows.stack([planned.rows, *final], len(rows)),
            *(planned.min_size, planned.max_size),
            positions=self.order[rows] - self.data.n,
            rank=np.argsort(by_score),
        )
        count, data = int(self.sweep.calibration[step]), self.data
        unrounded = data.m * (1 + count) / (self.options.alpha * (data.n + 1))
        problem.unrounded_size = max(float(unrounded), self._swept.min_size)
        return problem

    def value(self, positions: np.ndarray) -> float:
        """φ of any set of candidates."""
        return self.measure.value(np.sort(self.place[positions]))

    def best_first(self, positions: np.ndarray) -> np.ndarray:
        """Candidates by their predictions, and by the sweep where those tie."""
        scores = self.data.scores[self.data.n + positions]
        return positions[np.lexsort((self.place[positions], scores))]
