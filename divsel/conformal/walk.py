"""The walk, which alone holds the hidden labels. Rows only ever leave its pool."""

from dataclasses import replace

import numpy as np

from divsel.conformal.certificate import Certificate
from divsel.conformal.numbering import blind_order, terms_for_the_walk
from divsel.conformal.sweep import Sweep
from divsel.conformal.view import BlindRows, Seen, View
from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.learn.learner import history_outcomes


class Walk:
    """It starts with all bad calibration rows and candidates in the pool, best predicted first.

    Attributes
    ----------
    view : View
        All that may be known now. Orders, learners and stopping rules get this, never the walk.
    rows : numpy.ndarray
        For each *place*, which is a row's number in the view, its row in the data.
    most_passing : int
        The most candidates at any step left behind that had enough of them.
    """

    def __init__(
        self, data: Data, options: Options, certificate: Certificate, features: Block | None
    ) -> None:
        """`features` is what a learner reads: of the rows in use, and then of the history."""
        is_good, is_listed = np.pad(data.good, (0, data.m)), data.is_listed
        outside = is_good + 2 * is_listed  # 0 for the rows of the pool
        self.rows, self._twins = blind_order(data, outside, options)
        self.most_passing = 0
        self._is_measured = self.rows < data.n
        self._quality = np.pad(data.outcomes.quality, (0, data.m), constant_values=np.nan)[
            self.rows
        ]
        with data.naming(self.rows):
            items = _blind_rows(data, options, self.rows, certificate, features)
        seen = np.select([is_good, is_listed], [Seen.GOOD, Seen.LISTED], Seen.HIDDEN)[self.rows]
        pool, scores = np.flatnonzero(seen == Seen.HIDDEN), data.scores[self.rows]
        self.view = View(
            items,
            pool,
            block_end=np.zeros(0, dtype=bool),
            calibration=int(self._is_measured[pool].sum()),
            seen=seen,
            quality=np.where(seen == Seen.GOOD, self._quality, np.nan),
            scores=scores,
        ).ordered_by(scores[pool])
        if len(data.cut.positions):  # those have left, and so must the measured rows among them
            self.advance(int((scores[pool] <= data.cut.score).sum()))

    def reorder(self, *keys: np.ndarray) -> None:
        """Sort the pool by keys that were computed from the view.

        Rows that look the same get the same keys, whatever the caller made of their places.
        """
        twins = self._twins[self.view.pool]
        first = np.zeros(len(self.rows), np.int64)
        first[twins[::-1]] = np.arange(len(twins))[::-1]
        self.view = self.view.ordered_by(*(key[first[twins]] for key in keys))

    def rescore(self, scores: np.ndarray, is_held_out: bool) -> None:
        """Take a learner's new scores."""
        self.view = replace(self.view, scores=scores, is_held_out=is_held_out)

    def give_chances(self, chances: np.ndarray) -> None:
        """Take the pool's blind chances of being good, for an objective that reads them."""
        everyone = np.full(len(self.rows), 0.5)
        everyone[self.view.pool] = chances
        self.view = replace(self.view, chances=everyone)

    def end(self) -> View:
        """For after the stop: the view in which every row has left."""
        return self._after(0)

    def advance_until(self, target: int, level: float | None) -> None:
        """Go to the last block end that is not past `target`, or at least to the next one.

        If the pool is not yet within `level`, halt as soon as it is.
        """
        view = self.view
        ends = np.flatnonzero(view.block_end[:-1])
        ends = ends[ends >= min(target, ends[-1])]
        step = ends[0]
        if not view.is_within(level):
            within = view.are_within(ends, self._sweep().calibration[ends], level)
            step = ends[within].max(initial=step)
        self.advance(int(step))

    def _sweep(self) -> Sweep:
        view = self.view
        return Sweep(self._is_measured[view.pool], view.block_end, view.items.required)

    def advance(self, step: int) -> None:
        """Let the rows after a block end leave, and reveal what they were."""
        assert self.view.block_end[step]
        if (sweep := self._sweep()).last > step:
            self.most_passing = max(self.most_passing, sweep.last - sweep.calibration[sweep.last])
        self.view = self._after(step)

    def _after(self, step: int) -> View:
        view, leaving = self.view, self.view.pool[step:]
        seen, quality, measured = view.seen.copy(), view.quality.copy(), self._is_measured[leaving]
        seen[leaving] = np.where(measured, Seen.BAD, Seen.CANDIDATE)
        quality[leaving] = self._quality[leaving]
        return view.with_pool(
            np.arange(step),
            block_end=view.block_end[: step + 1],
            calibration=view.calibration - int(measured.sum()),
            seen=seen,
            quality=quality,
        )

    def advance_to_last_stage(self) -> Sweep:
        """Walk on to T, the first step with enough candidates. The order is then final."""
        sweep = self._sweep()
        self.advance(sweep.last)
        return sweep


def _blind_rows(
    data: Data, options: Options, rows: np.ndarray, certificate: Certificate, features: Block | None
) -> BlindRows:
    terms, measure = terms_for_the_walk(data, options, rows)
    if features is not None:
        history = np.arange(len(rows), features.shape[0])
        features = attributes.take(features, np.concatenate([rows, history]))
    return BlindRows(
        certificate=certificate,
        options=options,
        features=features,
        history=None if features is None else history_outcomes(data),
        terms=terms,
        measure=measure,
        n_included=len(data.lists.included),
        has_owned=data.lists.owned is not None,
        required=certificate.required_sizes(int((~data.good).sum()) + 1),
    )
