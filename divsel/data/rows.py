"""The rows of a selection, checked and stacked: calibration rows first, then candidates.

A candidate has two numbers. Its *position* is where it stands in the user's table, and is what
users see. Its *row* counts the rows that are in use, through both tables. `Data.origin` turns rows
into positions, and `Data.rows_of` and `Data.by_position` go the other way.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data import attributes, inputs, leaks
from divsel.data.attributes import Block, read_unparsed, refuse_unless_square
from divsel.data.grouping import GroupLabels
from divsel.data.hashing import row_hashes
from divsel.data.molecules import Molecules
from divsel.data.options import Options
from divsel.data.outcomes import Outcomes, outcome_vectors
from divsel.data.smiles import Smiles
from divsel.data.terms import traits
from divsel.support.errors import InputError, RowError, refuse_rows
from divsel.support.wording import OPTION

Terms = list[tuple[Any, Block]]
FIRST_PLATE = (
    "For a first plate, start a divsel campaign. Or draw compounds at random with divsel sample, "
    "and measure them: they then calibrate the rest"
)
MERGED, MEASURED, IN_HISTORY = "merged", "already measured", "in the history"


class Role(StrEnum):
    """What a row is for."""

    CALIBRATION = "calibration"  # measured, and a random sample: the guarantee rests on these
    CANDIDATE = "candidates"
    HISTORY = "history"  # measured, and only for the model to learn from
    OWNED = "owned"  # what the picks are to be unlike


class LeftOut(NamedTuple):
    """A row that was merged into another, or cannot be used."""

    role: Role
    position: int
    id: Any
    cause: str
    twin: Any = None  # the ID of the row that stands for its compound

    @property
    def reason(self) -> str:
        """The cause, with the twin."""
        link = {MERGED: " with", MEASURED: ", as", IN_HISTORY: ", as"}.get(self.cause)
        return self.cause if link is None else f"{self.cause}{link} {self.twin}"


@dataclass(frozen=True)
class CleaningLog:
    """What was done to the user's rows."""

    left_out: tuple[LeftOut, ...] = ()
    counted_bad: int = 0  # measured compounds that are bad only for being missing
    filtered: int = 0  # candidates that a filter on both tables left out
    set_aside: bool = False  # whether a filter on the measured table alone left gaps
    rounded: bool = False  # whether the predictions were brought to one precision

    def in_order(self) -> list[LeftOut]:
        """The rows that were left out, as they stand in the user's tables."""
        return sorted(self.left_out, key=lambda row: (row.role, row.position))


class Lists(NamedTuple):
    """The user's lists. The screen must not see them, since they could betray what was measured."""

    included: np.ndarray = np.empty(0, np.int64)  # positions
    excluded: np.ndarray = np.empty(0, np.int64)
    measured: np.ndarray = np.empty(0, np.int64)  # those of either list that have been measured
    owned: Block | None = None  # what the objective reads of the user's own items


class LibraryCut(NamedTuple):
    """The poorly predicted part of a huge library, which leaves the pool unexamined."""

    score: float = np.inf  # rows with worse scores have left before the walk begins
    positions: np.ndarray = np.empty(0, np.int64)
    scores: np.ndarray = np.empty(0)


@dataclass(frozen=True, eq=False)
class Data:
    """Everything that a selection reads from its input.

    `labels` and `predictions` are of all the rows that the user gave. The other arrays are of the
    rows in use.
    """

    labels: tuple[pd.Index, pd.Index]
    predictions: np.ndarray | None  # None if they are to be learned
    origin: np.ndarray
    scores: np.ndarray  # the predictions, turned so that the lowest is best; or zeros
    outcomes: Outcomes
    terms: Terms  # the objective, if any, then the planned constraints
    final_terms: Terms  # on the candidates alone
    features: Block | None = None  # what a model reads
    weights: np.ndarray | None = None  # how many candidates each calibration row stands for
    role: Role = Role.CALIBRATION  # of the table that the measured rows came from
    history: tuple[Data, ...] = ()  # tables of measured rows that teach, and do not calibrate
    lists: Lists = field(default_factory=Lists)
    cut: LibraryCut = field(default_factory=LibraryCut)
    log: CleaningLog = field(default_factory=CleaningLog)

    @classmethod
    def of(
        cls,
        pred_cal: Any,
        y_cal: Any,
        pred_new: Any,
        z_cal: Any,
        z_new: Any,
        options: Options,
        features: Block | None = None,
    ) -> Data:
        """Check the arguments of `select`. With no candidates, it is one table to `split`."""
        is_whole = pred_new is None and z_new is None
        pred, y, z = ("pred", "y", "z") if is_whole else ("pred_cal", "y_cal", "z_cal")
        labels_cal = inputs.row_labels(**{pred: pred_cal, y: y_cal, z: z_cal})
        labels_new = inputs.row_labels(pred_new=pred_new, z_new=z_new)
        predictions = None
        if pred_cal is not None or features is None:
            parts = [inputs.predictions(pred_cal, pred, labels_cal)]
            parts += [] if is_whole else [inputs.predictions(pred_new, "pred_new", labels_new)]
            predictions = np.concatenate(parts)
        outcomes = y_cal
        if not isinstance(outcomes, Outcomes):  # or else the caller has read and checked them
            outcomes = Outcomes.of(y_cal, y, labels_cal, options.good_above, options.good_below)
            if not len(outcomes):
                raise InputError(f"there are no measured rows. {FIRST_PLATE}")
        n = len(outcomes)
        m = inputs.length(features if predictions is None else predictions, "X") - n
        given = {z: z_cal} if is_whole else {z: z_cal, "z_new": z_new}
        terms, final_terms = _read_terms(options, given, y_cal)
        return cls(
            (_or_positions(labels_cal, n), _or_positions(labels_new, m)),
            predictions,
            np.concatenate([np.arange(n), np.arange(m)]),
            np.zeros(n + m) if predictions is None else scores_of(predictions, options),
            outcomes,
            terms,
            final_terms,
            features,
        )

    @property
    def n(self) -> int:
        """The number of calibration rows."""
        return len(self.outcomes)

    @property
    def m(self) -> int:
        """The number of candidates."""
        return len(self.origin) - self.n

    @property
    def m_counted(self) -> int:
        """The m of the guarantee. Unless all candidates were examined, every row counts."""
        return len(self.labels[1]) - self.log.filtered if len(self.cut.positions) else self.m

    @property
    def is_listed(self) -> np.ndarray:
        """Which rows of both tables are included or excluded."""
        listed = np.isin(self.positions, np.concatenate([self.lists.included, self.lists.excluded]))
        return np.pad(listed, (self.n, 0))

    @property
    def good(self) -> np.ndarray:
        """Which calibration rows are good."""
        return self.outcomes.good

    @property
    def positions(self) -> np.ndarray:
        """Where each candidate is among those that the user gave."""
        return self.origin[self.n :]

    @property
    def candidate_rows(self) -> np.ndarray:
        """The rows that are candidates."""
        return np.arange(self.n, len(self.origin))

    def rows_of(self, positions: np.ndarray) -> np.ndarray:
        """The rows of those candidates, with −1 for one that is not in use."""
        return self.by_position(self.candidate_rows, -1, -1)[positions]

    def by_position(self, in_use: np.ndarray, left_out: Any, unexamined: Any) -> np.ndarray:
        """A value for each candidate that the user gave, from one for each that is in use."""
        values = np.full(len(self.labels[1]), left_out, in_use.dtype)
        values[self.positions], values[self.cut.positions] = in_use, unexamined
        return values

    def ids_of(self, table: int) -> pd.Index:
        """The index labels of the calibration rows (0) or the candidates (1)."""
        rows = self.positions if table else self.origin[: self.n]
        is_all = np.array_equal(rows, np.arange(len(self.labels[table])))
        return self.labels[table] if is_all else self.labels[table][rows]

    @property
    def molecules(self) -> Molecules | None:
        """The rows' structures, if the model or any term reads them, once they are parsed."""
        return next((z for z in (self.features, *self.blocks) if isinstance(z, Molecules)), None)

    @property
    def blocks(self) -> list[Block]:
        """What the model and the terms read of both tables."""
        return [self.features] * (self.features is not None) + [z for _, z in self.terms]

    def logging(self, **facts: Any) -> Data:
        """The data with those entries in its log."""
        return replace(self, log=replace(self.log, **facts))

    def leaving_out(self, goes: np.ndarray, causes: Any, twins: Any = None) -> Data:
        """The data without the rows that a mask marks. Give one cause, or one for each such row."""
        rows, stay = np.flatnonzero(goes), np.flatnonzero(~goes)
        first, last = self.origin[rows[rows < self.n]], self.origin[rows[rows >= self.n]]
        listed = map(
            LeftOut,
            [self.role] * len(first) + [Role.CANDIDATE] * len(last),
            self.origin[rows].tolist(),
            self.labels[0][first].tolist() + self.labels[1][last].tolist(),
            [causes] * len(rows) if isinstance(causes, str) else causes,
            [None] * len(rows) if twins is None else twins,
        )
        kept = self.take(stay[stay < self.n], stay[stay >= self.n])
        return kept.logging(left_out=(*self.log.left_out, *listed))

    def take(self, calibration: np.ndarray, candidates: np.ndarray) -> Data:
        """The data with only those rows, which are numbered through both tables."""
        rows, total = np.concatenate([calibration, candidates]), len(self.origin)
        last = candidates if self.m or len(candidates) else calibration  # one table, yet to split
        features = None if self.features is None else attributes.take(self.features, rows)
        # A large library's molecules serve both the model and a term, and are copied once.
        shared = self.features if isinstance(self.features, Molecules) else None
        return replace(
            self,
            origin=self.origin[rows],
            scores=self.scores[rows],
            outcomes=self.outcomes.take(calibration),
            weights=None if self.weights is None else self.weights[calibration],
            terms=[
                (term, features) if z is shared else _subset(term, z, rows)
                for term, z in self.terms
            ],
            final_terms=[
                _subset(term, z, last - (total - z.shape[0])) for term, z in self.final_terms
            ],
            features=features,
        )

    def measured_rows(self, rows: np.ndarray) -> Data:
        """Those calibration rows, and no candidate."""
        return replace(self, final_terms=[]).take(rows, rows[:0])

    def setting_aside(self, rows: np.ndarray) -> Data:
        """The data with those calibration rows as one more part of the history."""
        part = replace(self.measured_rows(rows), history=())
        kept = self.take(np.setdiff1d(np.arange(self.n), rows), self.candidate_rows)
        return replace(kept, history=(*self.history, part) if len(rows) else self.history)

    def weighted(self, weights: Any, name: str) -> Data:
        """The data, before any cleaning, with a weight for each measured row."""
        values, column = (
            inputs.predictions(weights, name, self.labels[0]),
            getattr(weights, "name", None),
        )
        with inputs.naming(name, self.labels[0]):
            advice = "a weight is how many candidates the row stands for"
            refuse_rows(values < 0, "a negative weight", advice, column)
        return replace(self, weights=values)

    def content(self) -> np.ndarray:
        """A number for each row that follows from what it holds, and not from where it stands."""
        blocks = [
            z.skeletons if isinstance(z, Molecules) else z
            for z in [
                self.features,
                *(z for t, z in self.terms if not attributes.is_precomputed(t)),
            ]
            if z is not None
        ]
        quality = np.pad(self.outcomes.quality, (0, self.m))
        return row_hashes([self.scores, quality, *blocks], len(self.origin))

    def in_content_order(self) -> Data:
        """A table of measured rows, in an order that the input's does not change."""
        order = np.argsort(self.content(), kind="stable")
        return self.take(order, order[:0])

    def split(self, calibration: np.ndarray, candidates: np.ndarray) -> Data:
        """Two tables from the rows of one, as if the user had given only those."""
        data, ids = self.take(calibration, candidates), self.ids_of(0)
        return replace(
            data,
            labels=(ids[calibration], ids[candidates]),
            predictions=None if self.predictions is None else self.predictions[data.origin],
            origin=np.concatenate([np.arange(data.n), np.arange(data.m)]),
            outcomes=data.outcomes.rescaled(),
            log=CleaningLog(),
        )

    @contextmanager
    def naming(
        self, order: np.ndarray, names: Sequence[str] = ("z_cal", "z_new")
    ) -> Iterator[None]:
        """Trace a `RowError` about rows in that order back to the user's tables."""
        try:
            yield
        except RowError as error:
            rows = np.sort(order[error.rows])
            table = int(rows[0] >= self.n)
            error.rows = self.origin[rows if table else rows[rows < self.n]]
            raise inputs.locate(error, names[table], self.labels[table]) from None

    def refuse_ids(self, wrong: np.ndarray, fault: str, advice: str) -> None:
        """Raise an error about the first ID that a mask marks, if any."""
        with self.naming(np.arange(len(wrong)), ID_PLACES):
            refuse_rows(wrong, fault, advice, self.labels[1].name or self.labels[0].name)


ID_PLACES = ("the calibration rows' index", "the candidates' index")


def stacked(blocks: Sequence[Block]) -> Block:
    """Blocks with the same columns, one under another."""
    if len(blocks) == 1:
        return blocks[0]
    if isinstance(blocks[0], Molecules):
        return Molecules.joined(blocks)
    if isinstance(blocks[0], pd.DataFrame):
        return pd.concat(map(pd.DataFrame, blocks), ignore_index=True)
    is_sparse = sparse.issparse(blocks[0])
    return sparse.csr_array(sparse.vstack(blocks)) if is_sparse else np.concatenate(blocks)


def scores_of(predictions: np.ndarray, options: Options) -> np.ndarray:
    """Predictions, turned so that the lowest is best."""
    if options.best is None:
        raise InputError(
            t"some criteria want high values and some low, so say which predictions rank first: "
            t"{OPTION.best('high')} or {OPTION.best('low')}"
        )
    return (predictions if options.best == "low" else -predictions) + 0.0  # -0.0 becomes 0.0


def _or_positions(labels: pd.Index | None, n_rows: int) -> pd.Index:
    return pd.RangeIndex(n_rows) if labels is None else labels


def knowing_its_groups(term: Any, block: Block) -> tuple[Any, Block]:
    """A group that the term names must be in the whole block, but need not be in a part of it."""
    if (named := traits(term).named_groups) and not isinstance(block, Smiles):
        block = GroupLabels.of(block, named)
    return term, block


def _subset(term: Any, block: Block, rows: np.ndarray) -> tuple[Any, Block]:
    return term, attributes.take_for(*knowing_its_groups(term, block), rows)


def _read_terms(options: Options, given: dict[str, Any], outcomes: Any) -> tuple[Terms, Terms]:
    """The terms that read every table, and those that read only the last."""
    readers = [options.objective] * (options.objective is not None) + options.planned
    if not readers and not options.final_only:
        return [], []
    tables = {
        name: None if z is None else attributes.as_table(z, name) for name, z in given.items()
    }
    first, last = next(iter(given)), next(reversed(given))
    terms = [(term, read_unparsed(term, tables)) for term in readers]
    final = [(term, read_unparsed(term, {last: tables[last]})) for term in options.final_only]
    # `pick` has checked the names of its columns, and passes outcomes that are already read.
    is_read = isinstance(outcomes, Outcomes)
    for y in [] if is_read else outcome_vectors(outcomes, options.good_above, options.good_below):
        terms = [(term, leaks.without_outcomes(term, z, given[first], y)) for term, z in terms]
        for term, block in final:
            leaks.refuse_by_name(term, block, given[first], y)
    for term, block in terms + final:
        if attributes.is_precomputed(term):
            refuse_unless_square(block)
        attributes.refuse_distances_as_features(term, block)
    return terms, final
