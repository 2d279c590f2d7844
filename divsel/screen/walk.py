"""The walk, which alone holds the hidden labels. Rows only ever leave its pool."""

import numpy as np

from divsel.data import attributes
from divsel.data.options import Options
from divsel.data.tables import Data
from divsel.model.objectives.binding import bind
from divsel.screen.numbering import blind_order
from divsel.screen.sweep import Sweep, required_sizes
from divsel.stopping.view import Items, Seen, View


class Walk:
    """It starts with all bad calibration rows and candidates in the pool, best predicted first.

    Attributes
    ----------
    view : View
        All that may be known now. Orders, learners and stopping rules get this, never the walk.
    rows : numpy.ndarray
        For each row of the view, its number in the data.
    """

    def __init__(self, data: Data, options: Options) -> None:
        outside = np.pad(data.good, (0, data.m))
        self.rows = blind_order(data, outside, options.seed)
        self._is_measured = self.rows < data.n
        self._merit = np.pad(data.outcomes.merit, (0, data.m), constant_values=np.nan)[self.rows]
        with data.naming(self.rows):
            items = _items(data, options, self.rows)
        outside = outside[self.rows]
        pool, scores = np.flatnonzero(~outside), data.scores[self.rows]
        self.view = View(
            items,
            pool,
            block_end=np.zeros(0, dtype=bool),
            calibration=int(self._is_measured[pool].sum()),
            seen=np.where(outside, Seen.GOOD, Seen.HIDDEN),
            merit=np.where(outside, self._merit, np.nan),
            scores=scores,
        ).ordered_by(scores[pool])

    def reorder(self, *keys: np.ndarray) -> None:
        """Sort the pool by keys that were computed from the view."""
        self.view = self.view.ordered_by(*keys)

    def advance(self, step: int) -> None:
        """Let the rows after a block end leave, and reveal what they were."""
        view, leaving = self.view, self.view.pool[step:]
        assert view.block_end[step]
        seen, merit, measured = view.seen.copy(), view.merit.copy(), self._is_measured[leaving]
        seen[leaving] = np.where(measured, Seen.BAD, Seen.CANDIDATE)
        merit[leaving] = self._merit[leaving]
        self.view = view.with_pool(
            np.arange(step),
            block_end=view.block_end[: step + 1],
            calibration=view.calibration - int(measured.sum()),
            seen=seen,
            merit=merit,
        )

    def advance_to_last_stage(self) -> Sweep:
        """Walk on to T, the first step with enough candidates. The order is then final."""
        view = self.view
        sweep = Sweep(self._is_measured[view.pool], view.block_end, view.items.required)
        self.advance(sweep.last)
        return sweep


def _items(data: Data, options: Options, rows: np.ndarray) -> Items:
    """Terms are bound to the rows in their blind order, so that no scaling can tell the tables."""
    terms = [(term, attributes.take_for(term, z, rows)) for term, z in data.terms]
    objective, block = (None, None) if options.objective is None else terms[0]
    return Items(
        data.n,
        data.m,
        options,
        None if data.features is None else attributes.take(data.features, rows),
        terms,
        bind(objective, block, len(rows)),
        required_sizes(int((~data.good).sum()) + 1, data.n, data.m, options.alpha),
    )
