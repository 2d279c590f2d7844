"""`select_regions`: informative prediction regions, with the false coverage rate controlled."""

from collections.abc import Iterable, Set
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from divsel.api.selecting import run
from divsel.cleaning.steps import clean
from divsel.data import checks, inputs
from divsel.data.options import Options
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data
from divsel.results.selection import Selection
from divsel.support.errors import InputError, refuse_rows
from divsel.support.notes import Kind, Note


def select_regions(
    regions_cal: Any,
    y_cal: Any,
    regions_new: Any,
    *,
    confidence_cal: Any,
    confidence_new: Any,
    fcr: float,
    max_width: float | None = None,
    exclude: Any = None,
    **options: Any,
) -> Selection:
    """Select diverse candidates whose regions are informative, and miss at a rate of at most `fcr`.

    The rule that makes the regions and the confidences must be fixed before the calibration rows
    are seen. Rows whose region is not informative are dropped from both tables. A calibration row
    is then good if its region holds its outcome.

    Parameters
    ----------
    regions_cal, regions_new
        Closed intervals, as (low, high) pairs. Or sets of labels: Python sets, or a boolean matrix
        with a column for each label (its name in a data frame, otherwise its position).
    y_cal : vector
    confidence_cal, confidence_new : vectors
        Anything that is higher where the region is likelier to hold the outcome.
    fcr : float
        The largest expected share of the selected regions that miss.
    max_width : float, optional
        A region that is wider, or has more labels, is not informative. Nor is an empty set.
    exclude : value or list of values, optional
        A region that holds one of these is not informative.
    **options
        Those of `select`, such as `objective`, `z_cal` and `z_new`.

    Returns
    -------
    Selection
        Over all candidates. One that is not informative is never eligible, and has the p-value 1.

    Examples
    --------
    >>> select_regions(
    ...     [(1, 2)] * 9, [1.5] * 9, [(1, 2), (-1, 1), (3, 9)],
    ...     confidence_cal=[1] * 9, confidence_new=[1, 1, 1], fcr=0.2, max_width=2, exclude=0,
    ... ).indices
    array([0])
    """
    checks.rate(fcr, "fcr")
    if clash := options.keys() & {"fdr", "good_above", "good_below", "missing"}:
        raise InputError(f"select_regions takes no {min(clash)}: good means covered, at level fcr")
    z_cal, z_new = options.pop("z_cal", None), options.pop("z_new", None)
    checked = Options.of(fdr=fcr, **options)
    labels_cal = inputs.row_labels(
        regions_cal=regions_cal, y_cal=y_cal, confidence_cal=confidence_cal, z_cal=z_cal
    )
    labels_new = inputs.row_labels(
        regions_new=regions_new, confidence_new=confidence_new, z_new=z_new
    )
    for name, regions in (("regions_cal", regions_cal), ("regions_new", regions_new)):
        inputs.refuse_masked(regions, name)
    kind = _LabelSets if any(map(_holds_labels, (regions_cal, regions_new))) else _Intervals
    with inputs.naming("regions_cal", labels_cal):
        calibration = kind(regions_cal)
    with inputs.naming("regions_new", labels_new):
        candidates = kind(regions_new)
    with inputs.naming("y_cal", labels_cal):
        covered = calibration.cover(inputs.vector(y_cal, "y_cal"))

    data = Data.of(
        pd.Series(inputs.predictions(confidence_cal, "confidence_cal", labels_cal), labels_cal),
        pd.Series(covered, labels_cal, name=getattr(y_cal, "name", None)),
        pd.Series(inputs.predictions(confidence_new, "confidence_new", labels_new), labels_new),
        *(z_cal, z_new, checked),
    )
    useful = np.concatenate(
        [_informative(r, max_width, exclude) for r in (calibration, candidates)]
    )
    data = clean(data.leaving_out(~useful, "its region is not informative"), checked)
    outcomes = Outcomes(data.good, data.outcomes.quality, "that a region holds its outcome")
    selection = run(replace(data, outcomes=outcomes), checked)
    remark = (
        f"{data.m:,} of {len(data.labels[1]):,} candidates have an informative region, and only "
        "they count below. One is bad if its region misses, so fdr is the false coverage rate."
    )
    if len(data.labels[1]) and not data.m:
        selection = replace(selection, why_empty="No candidate's region is informative.")
    return replace(selection, remarks=(Note(Kind.SCREEN, remark),))


class _Intervals:
    def __init__(self, regions: Any) -> None:
        try:
            ends = np.asarray(regions, dtype=float).reshape(len(regions), 2)
        except TypeError, ValueError:
            raise InputError(
                "regions must be (low, high) pairs, sets of labels, or a boolean matrix"
            ) from None
        self.low, self.high = ends.T
        in_order = (self.low <= self.high) & (self.low < np.inf) & (self.high > -np.inf)
        refuse_rows(~in_order, "an interval that is missing or reversed", "it must be (low, high)")
        self.usable = np.ones(len(ends), dtype=bool)
        # Less the rounding of the ends, so that x ± 0.05 has the width 0.1.
        size = np.abs(np.where(np.isfinite(ends), ends, 0)).sum(axis=1)
        self.width = self.high - self.low - 1e-15 * size

    def cover(self, outcomes: Any) -> np.ndarray:
        values = inputs.numbers(outcomes)
        return (self.low <= values) & (values <= self.high)

    def hold(self, value: Any) -> np.ndarray:
        return self.cover([checks.real(value, "exclude")])


class _LabelSets:
    def __init__(self, regions: Any) -> None:
        if _is_mask(regions):
            mask = np.asarray(regions).reshape(len(regions), -1)
            names = np.array(list(getattr(regions, "columns", range(mask.shape[1]))), dtype=object)
            regions = [names[row] for row in mask]
        elif hasattr(regions, "columns"):
            regions = np.asarray(regions)
        wrong = np.array([isinstance(r, str) or not isinstance(r, Iterable) for r in regions], bool)
        refuse_rows(wrong, "a region that is no set of labels", "write it as {label}")
        self.sets = [frozenset(region) for region in regions]
        self.width = np.array(list(map(len, self.sets)))
        self.usable = self.width > 0

    def cover(self, outcomes: Any) -> np.ndarray:
        refuse_rows(pd.isna(outcomes), "a missing value", "drop or fill it")
        if self.usable.any() and frozenset(outcomes).isdisjoint(frozenset().union(*self.sets)):
            raise InputError("no label of y_cal occurs in any region: give both the same labels")
        return np.array([y in region for y, region in zip(outcomes, self.sets)], dtype=bool)

    def hold(self, value: Any) -> np.ndarray:
        return np.array([value in region for region in self.sets], dtype=bool)


def _is_mask(regions: Any) -> bool:
    return hasattr(regions, "shape") and len(regions) > 0 and np.asarray(regions).dtype == bool


def _holds_labels(regions: Any) -> bool:
    """Anything but pairs of numbers is sets of labels."""
    if hasattr(regions, "shape") and len(regions.shape) > 1:
        return _is_mask(regions)
    return any(
        isinstance(region, Set)
        or (isinstance(region, list) and len(region) != 2)
        or (isinstance(region, Iterable) and any(isinstance(label, str) for label in region))
        for region in regions
    )


def _informative(regions: _Intervals | _LabelSets, max_width: Any, exclude: Any) -> np.ndarray:
    keep = regions.usable.copy()
    if max_width is not None:
        keep &= regions.width <= checks.real(max_width, "max_width", 0)
    if exclude is not None:
        for value in exclude if pd.api.types.is_list_like(exclude) else [exclude]:
            keep &= ~regions.hold(value)
    return keep
