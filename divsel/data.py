"""The two tables of a selection, checked and stacked: calibration rows first, then candidates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from . import attributes, inputs
from .attributes import Block
from .errors import InputError, RowError, refuse_rows
from .grouping import Grouping
from .options import Options
from .similarity import refuse_unless_square

Terms = list[tuple[Any, Block]]


@dataclass(frozen=True, eq=False)
class Data:
    """Everything that a selection reads from its input."""

    predictions: np.ndarray
    scores: np.ndarray  # the predictions, turned so that the lowest is best
    good: np.ndarray  # of the calibration rows
    labels: tuple[pd.Index | None, pd.Index | None]
    terms: Terms  # the objective, if any, then the planned constraints
    final_terms: Terms  # on the candidates alone

    @classmethod
    def of(
        cls, pred_cal: Any, y_cal: Any, pred_new: Any, z_cal: Any, z_new: Any, options: Options
    ) -> "Data":
        """Check the arguments of `select`."""
        labels_cal = inputs.row_labels(pred_cal=pred_cal, y_cal=y_cal, z_cal=z_cal)
        labels_new = inputs.row_labels(pred_new=pred_new, z_new=z_new)
        if labels_new is not None:
            with inputs.naming("the candidates' index", labels_new):
                refuse_rows(labels_new.duplicated(), "a repeated ID", "give each row its own")
        predictions = np.concatenate(
            [
                inputs.predictions(pred_cal, "pred_cal", labels_cal),
                inputs.predictions(pred_new, "pred_new", labels_new),
            ]
        )
        good = inputs.good_rows(y_cal, "y_cal", labels_cal, options.good_above, options.good_below)
        terms = _read_terms(options, {"z_cal": z_cal, "z_new": z_new}, y_cal)
        return cls(
            predictions, _scores(predictions, options), good, (labels_cal, labels_new), *terms
        )

    @classmethod
    def of_table(cls, pred: Any, y: Any, z: Any, options: Options) -> "Data":
        """Check one table in which every row has an outcome. `split` makes two of it."""
        labels = inputs.row_labels(pred=pred, y=y, z=z)
        predictions = inputs.predictions(pred, "pred", labels)
        good = inputs.good_rows(y, "y", labels, options.good_above, options.good_below)
        terms = _read_terms(options, {"z": z}, y)
        return cls(predictions, _scores(predictions, options), good, (labels, None), *terms)

    def split(self, calibration: np.ndarray, candidates: np.ndarray) -> "Data":
        """The data with only those rows, numbered through both tables. They keep their names."""
        rows, total = np.concatenate([calibration, candidates]), len(self.scores)
        first = pd.RangeIndex(self.n) if self.labels[0] is None else self.labels[0]
        last = self.ids if self.m else first
        return Data(
            self.predictions[rows],
            self.scores[rows],
            self.good[calibration],
            (first[calibration], last[candidates - (total - len(last))]),
            [_subset(term, z, rows) for term, z in self.terms],
            [_subset(term, z, candidates - (total - z.shape[0])) for term, z in self.final_terms],
        )

    @property
    def n(self) -> int:
        """The number of calibration rows."""
        return len(self.good)

    @property
    def m(self) -> int:
        """The number of candidates."""
        return len(self.scores) - self.n

    @property
    def ids(self) -> pd.Index:
        """The candidates' index labels, or their positions."""
        return pd.RangeIndex(self.m) if self.labels[1] is None else self.labels[1]

    @contextmanager
    def naming(self, order: np.ndarray) -> Iterator[None]:
        """Trace a `RowError` about rows in that order back to the user's tables."""
        try:
            yield
        except RowError as error:
            rows = np.sort(order[error.rows])
            is_new = int(rows[0] >= self.n)
            error.rows = rows - self.n if is_new else rows[rows < self.n]
            raise inputs.locate(error, ("z_cal", "z_new")[is_new], self.labels[is_new]) from None


def _subset(term: Any, block: Block, rows: np.ndarray) -> tuple[Any, Block]:
    """A group that the term names must be in the whole block, but need not be in these rows."""
    if named := getattr(term, "named_groups", None):
        grouping = Grouping.of(block)
        term = replace(term, _vouched=tuple(grouping.labels[grouping.code(g)] for g in named))
    return term, attributes.take_for(term, block, rows)


def _scores(predictions: np.ndarray, options: Options) -> np.ndarray:
    return (predictions if options.best == "low" else -predictions) + 0.0  # -0.0 becomes 0.0


def _read_terms(options: Options, given: dict[str, Any], outcomes: Any) -> tuple[Terms, Terms]:
    """The terms that read every table, and those that read only the last."""
    readers = [options.objective] * (options.objective is not None) + options.planned
    if not readers and not options.final_only:
        return [], []
    tables = {
        name: None if z is None else attributes.as_table(z, name) for name, z in given.items()
    }
    first, last = next(iter(tables)), next(reversed(tables))
    terms = [(term, attributes.read(term, tables)) for term in readers]
    final = [(term, attributes.read(term, {last: tables[last]})) for term in options.final_only]
    for term, block in terms + final:
        _refuse_outcome(term, block, given[first], getattr(outcomes, "name", None))
        if attributes.is_precomputed(term):
            refuse_unless_square(block)
    return terms, final


def _refuse_outcome(term: Any, block: Block, z_cal: Any, outcome: Any) -> None:
    if isinstance(outcome, str) and hasattr(term, "on"):
        read = list(block) if isinstance(block, pd.DataFrame) else [getattr(z_cal, "name", None)]
        if outcome in read:
            raise InputError(
                f"{type(term).__name__} reads {outcome!r}, which is the outcome: that would leak "
                "the answer. Name other columns with on="
            )
