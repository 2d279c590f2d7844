"""Orders that let redundant rows leave first. Each objective has its own idea of one.

A row's priority to leave is ``caution · P(bad) + redundancy``. A row makes another redundant only
if it is a candidate, so each counts with the chance that it is.
"""

import numpy as np
import pandas as pd

from divsel.model.objectives.measure import Core, Measure
from divsel.support.jit import kernel

TIE = 1e-9


def leaving_keys(
    measure: Measure, bad: np.ndarray, is_candidate: np.ndarray, caution: float
) -> np.ndarray:
    """Sort keys: the highest leaves first. Rows that tie in priority leave together."""
    if measure.similarity is None:
        grouping = measure.shown_grouping
        assert grouping is not None
        return (caution * bad + 3 * _covered_by_better(grouping.codes, bad, is_candidate)).round(9)
    matrix, by_nearest = measure.similarity.matrix, measure.core is Core.WORST_PAIR
    if by_nearest:
        crowding = np.array([np.delete(row, i).max(initial=0) for i, row in enumerate(matrix)])
        unit = crowding.std()
    else:
        crowding = matrix @ is_candidate - is_candidate
        crowding += 0 if measure.linear is None else measure.linear / 2
        unit = crowding.std() / is_candidate.sum()
    keys = np.empty(len(bad))
    _peel(matrix, caution * max(unit, 1e-6) * bad, is_candidate, by_nearest, crowding, keys)
    return keys


def _covered_by_better(group: np.ndarray, bad: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
    """The chance that a row's group has a candidate that is likelier to be good."""
    cells = pd.Series(np.log1p(-is_candidate.clip(max=0.99))).groupby([group, bad])
    totals = cells.sum()
    before = totals.groupby(level=0).cumsum() - totals
    return 1 - np.exp(before.to_numpy()[cells.ngroup()])


@kernel
def _peel(
    matrix: np.ndarray,
    risk: np.ndarray,
    weight: np.ndarray,
    by_nearest: bool,
    crowding: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Remove the rows with the highest priority, again and again.

    A row's redundancy is its mean similarity to those that are left, or its largest.
    """
    left, leaving, count, total = np.arange(len(risk)), np.arange(len(risk)), len(risk), 0.0
    for row in range(count):
        total += weight[row]
    while count:
        scale, highest = 1.0 if by_nearest else 1 / max(total, 1e-9), -np.inf
        for row in left[:count]:
            highest = max(highest, risk[row] + scale * crowding[row])
        kept, gone = 0, 0
        for row in left[:count]:
            if risk[row] + scale * crowding[row] >= highest - TIE:
                keys[row], leaving[gone], gone = count, row, gone + 1
            else:
                left[kept], kept = row, kept + 1
        count = kept
        for leaver in leaving[:gone]:
            similar, total = matrix[leaver], total - weight[leaver]
            for row in left[:count]:
                if not by_nearest:
                    crowding[row] -= weight[leaver] * similar[row]
                elif crowding[row] == similar[row] > 0:
                    crowding[row] = 0.0
                    for other in left[:count]:
                        crowding[row] = max(crowding[row], matrix[row, other] * (other != row))
