"""The measured rows' outcomes: which are good, and by how much."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from divsel.data import checks, inputs
from divsel.data.criteria import NO_NUMBER, Criterion, are_missing, signs_and_values
from divsel.support.errors import InputError, RowError, refuse_rows
from divsel.support.wording import OPTION

CHOICES = (
    t"give {OPTION.missing('bad')} to count such a row as bad, which is always safe, or "
    t"{OPTION.missing('drop')} to leave it out, which is safe only if the gap has nothing to do "
    t"with the row or its outcome"
)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A row's `quality` is its outcome, turned so that higher is better. For labels it is 0 or 1.

    With several criteria it is their joint margin. A row that is missing is not good, and its
    quality is the threshold, which tells a model least.
    """

    good: np.ndarray
    quality: np.ndarray
    meaning: str = "a true outcome"  # of good, to finish the sentence "Good means ..."
    criteria: tuple[Criterion, ...] = ()
    name: str = "y_cal"  # of the argument, for messages

    @classmethod
    def of(cls, y: Any, name: str, labels: pd.Index | None, above: Any, below: Any) -> Outcomes:
        """Check a user's outcomes against `good_above` and `good_below`."""
        limits = [(">", "good_above", above), ("<", "good_below", below)]
        limits = [limit for limit in limits if limit[2] is not None]
        with inputs.naming(name, labels):
            if are_by_column(above, below):
                _require_columns(y, name, [c for _, key, by in limits for c in _checked(by, key)])
                criteria = [
                    _compared(y[column], name, column, comparison, checks.real(limit, option))
                    for comparison, option, by_column in limits
                    for column, limit in by_column.items()
                ]
            elif len(limits) == 2:
                raise InputError(
                    "give good_above or good_below, not both. For a window or several criteria, "
                    f"pass a data frame as {name}, and name its columns: good_above={{'a': 7}}"
                )
            elif limits:
                (comparison, option, limit), column = limits[0], getattr(y, "name", None)
                criteria = [_compared(y, name, column, comparison, checks.real(limit, option))]
            else:
                criteria = [_yes_or_no(y, name)]
        return cls.meeting(criteria, name)

    @classmethod
    def meeting(cls, criteria: Sequence[Criterion], name: str = "y_cal") -> Outcomes:
        """A row is good if it is known to meet all the criteria."""
        good = np.all([criterion.passes for criterion in criteria], axis=0)
        if len(criteria) == 1:
            quality = np.where(
                np.isnan(criteria[0].quality), criteria[0].threshold, criteria[0].quality
            )
        else:
            quality = _joint_margin(criteria, good)
        meaning = " and ".join(criterion.meaning for criterion in criteria)
        return cls(good, quality, meaning, tuple(criteria), name)

    @classmethod
    def joined(cls, parts: Sequence[Outcomes]) -> Outcomes:
        """The rows of several, in turn. The criteria are kept if all of them have theirs."""
        good = np.concatenate([np.empty(0, bool), *(part.good for part in parts)])
        quality = np.concatenate([np.empty(0), *(part.quality for part in parts)])
        by_criterion = zip(*(part.criteria for part in parts))
        criteria = tuple(reduce(Criterion.followed_by, each) for each in by_criterion)
        return cls(good, quality, criteria=criteria)

    def __len__(self) -> int:
        return len(self.good)

    @property
    def missing(self) -> np.ndarray:
        """The rows that could be good or bad. One that fails any criterion is bad."""
        return ~self.good & ~np.any([criterion.fails for criterion in self.criteria], axis=0)

    def gaps(self) -> list[str]:
        """What each missing row has in place of an outcome."""
        rows = np.flatnonzero(self.missing)
        return [self._undecided_by(row).gap[row] for row in rows.tolist()]

    def _undecided_by(self, row: int) -> Criterion:
        return next(criterion for criterion in self.criteria if np.isnan(criterion.quality[row]))

    def refuse_missing(self) -> None:
        """Raise an error about the first missing row, if any."""
        if len(rows := np.flatnonzero(self.missing)):
            criterion = self._undecided_by(rows[0])
            raise RowError(criterion.gap[rows[0]], CHOICES, rows, criterion.column)

    def take(self, rows: np.ndarray) -> Outcomes:
        """Those rows, with the qualities that they have now."""
        return replace(
            self,
            good=self.good[rows],
            quality=self.quality[rows],
            criteria=tuple(criterion.take(rows) for criterion in self.criteria),
        )

    def rescaled(self) -> Outcomes:
        """With a joint margin that depends on these rows alone."""
        return self.meeting(self.criteria, self.name) if len(self.criteria) > 1 else self

    def shared_within(self, compound: np.ndarray) -> Outcomes:
        """Give each row its compound's outcome, merged criterion by criterion."""
        return self.meeting([each.shared_within(compound) for each in self.criteria], self.name)


def _joint_margin(criteria: Sequence[Criterion], good: np.ndarray) -> np.ndarray:
    """A good row's narrowest margin, or the sum of a bad row's shortfalls."""
    margins = np.nan_to_num([criterion.margin(good) for criterion in criteria])
    narrowest = np.maximum(margins.min(axis=0), np.finfo(float).tiny)
    return np.where(good, narrowest, np.minimum(margins, 0).sum(axis=0))


def are_by_column(above: Any, below: Any) -> bool:
    """Whether the thresholds name columns of a table of outcomes."""
    return isinstance(above, Mapping) or isinstance(below, Mapping)


def outcome_vectors(y: Any, above: Any, below: Any) -> list[Any]:
    """Each column that a criterion reads, of outcomes that have been checked."""
    if not are_by_column(above, below):
        return [y]
    return [y[name] for name in {**(above or {}), **(below or {})}]


def _checked(by_column: Any, option: str) -> Mapping[Any, Any]:
    if not isinstance(by_column, Mapping) or not by_column:
        raise InputError(f"{option} must name its columns too, as in {option}={{'a': 7}}")
    return by_column


def _require_columns(y: Any, name: str, wanted: Sequence[Any]) -> None:
    columns = list(y) if isinstance(y, dict) else list(getattr(y, "columns", ()))
    if not columns:
        raise InputError(f"the thresholds name columns, so {name} must be a data frame")
    for column in wanted:
        if columns.count(column) != 1:
            raise InputError(
                f"{name} must have one column {column!r}, and has {', '.join(map(repr, columns))}"
            )
    inputs.row_labels(**{f"{name}[{column!r}]": y[column] for column in wanted})


def _compared(y: Any, name: str, column: Any, comparison: str, limit: float) -> Criterion:
    cells = inputs.vector(y, name)
    signs = np.full(len(cells), "", dtype=object)
    if cells.dtype.kind in "OUT":
        cells = cells.astype(object)
        is_text = np.array([isinstance(cell, str) for cell in cells], dtype=bool)
        texts = np.where(are_missing(cells[is_text], NO_NUMBER), "", cells[is_text])
        signs[is_text], cells[is_text] = signs_and_values(texts)
    return Criterion.of_numbers(column, comparison, limit, _values(cells, name, column), signs)


def _yes_or_no(y: Any, name: str) -> Criterion:
    column = getattr(y, "name", None)
    values = _values(inputs.vector(y, name), name, column)
    if not np.isin(values[~np.isnan(values)], [0, 1]).all():
        raise InputError(
            f"{name} is numeric, so it needs a threshold: give good_above or good_below"
        )
    return Criterion.of_labels(column, "a true outcome", values)


def _values(cells: np.ndarray, name: str, column: Any) -> np.ndarray:
    """Numbers, with NaN for the gaps."""
    is_gap = pd.isna(cells)
    if cells.dtype.kind in "OU":
        is_gap |= are_missing(np.array([c if isinstance(c, str) else "0" for c in cells], object))
        cells = cells.astype(object)
    elif cells.dtype.kind == "f":
        refuse_rows(np.isinf(cells), "an infinite value", "give a bound, such as '>30'", column)
    try:
        values = inputs.numbers(np.where(is_gap, 0, cells) if is_gap.any() else cells, column)
    except RowError as error:
        if error.fault == "text":
            error.advice = f"say which value is good by passing booleans, {name} == 'value'"
        raise
    return np.where(is_gap, np.nan, values)
