"""The two tables of a selection, checked and stacked: calibration rows first, then candidates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from . import attributes, inputs
from .attributes import Block
from .errors import InputError, RowError, refuse_rows
from .options import Options
from .similarity import refuse_unless_square


@dataclass(frozen=True, eq=False)
class Data:
    """Everything that a selection reads from its input."""

    predictions: np.ndarray
    scores: np.ndarray  # the predictions, turned so that the lowest is best
    good: np.ndarray  # of the calibration rows
    labels: tuple[pd.Index | None, pd.Index | None]
    terms: list[tuple[Any, Block]]  # the objective, if any, then the planned constraints
    final_terms: list[tuple[Any, Block]]  # on the candidates alone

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
        readers = [options.objective] * (options.objective is not None) + options.planned
        tables = {
            name: None
            if z is None or not (readers or options.final_only)
            else attributes.as_table(z, name)
            for name, z in (("z_cal", z_cal), ("z_new", z_new))
        }
        terms = [(term, attributes.read(term, tables)) for term in readers]
        for term, block in terms:
            _refuse_outcome(term, block, z_cal, getattr(y_cal, "name", None))
            if attributes.is_precomputed(term):
                refuse_unless_square(block)
        final = [(c, attributes.read(c, {"z_new": tables["z_new"]})) for c in options.final_only]
        scores = predictions if options.best == "low" else -predictions
        return cls(predictions, scores + 0.0, good, (labels_cal, labels_new), terms, final)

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


def _refuse_outcome(term: Any, block: Block, z_cal: Any, outcome: Any) -> None:
    if isinstance(outcome, str) and hasattr(term, "on"):
        read = list(block) if isinstance(block, pd.DataFrame) else [getattr(z_cal, "name", None)]
        if outcome in read:
            raise InputError(
                f"{type(term).__name__} reads {outcome!r}, which is the outcome: that would leak "
                "the answer. Name other columns with on="
            )
