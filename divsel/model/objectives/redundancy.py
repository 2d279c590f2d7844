"""Three ideas of a redundant row, for `Measure.leaving_keys`.

A row's priority to leave is ``caution · P(bad) + redundancy``. A row makes another redundant only
if it is a candidate, so each counts with the chance that it is.
"""

import numpy as np
import pandas as pd

from divsel.support.jit import kernel

TIE = 1e-9


def by_group(
    group: np.ndarray, bad: np.ndarray, is_candidate: np.ndarray, caution: float
) -> np.ndarray:
    """A row is redundant if its group has a candidate that is likelier to be good."""
    cells = pd.Series(np.log1p(-is_candidate.clip(max=0.99))).groupby([group, bad])
    totals = cells.sum()
    before = totals.groupby(level=0).cumsum() - totals
    is_covered = 1 - np.exp(before.to_numpy()[cells.ngroup()])
    return (caution * bad + 3 * is_covered).round(9)


def by_mean_similarity(
    matrix: np.ndarray, base: np.ndarray, bad: np.ndarray, is_candidate: np.ndarray, caution: float
) -> np.ndarray:
    """A row is redundant if it resembles the others on average. `base` adds to each row's sum."""
    crowding, keys = matrix @ is_candidate - is_candidate + base, np.empty(len(bad))
    unit = max(crowding.std() / is_candidate.sum(), 1e-6)
    _peel(matrix, caution * unit * bad, is_candidate, False, crowding, keys)
    return keys


def by_nearest(
    matrix: np.ndarray, bad: np.ndarray, is_candidate: np.ndarray, caution: float
) -> np.ndarray:
    """A row is redundant if it resembles any one other."""
    crowding = np.array([np.delete(row, i).max(initial=0) for i, row in enumerate(matrix)])
    unit, keys = max(crowding.std(), 1e-6), np.empty(len(bad))
    _peel(matrix, caution * unit * bad, is_candidate, True, crowding, keys)
    return keys


@kernel
def _peel(
    matrix: np.ndarray,
    risk: np.ndarray,
    weight: np.ndarray,
    is_nearest: bool,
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
        scale, highest = 1.0 if is_nearest else 1 / max(total, 1e-9), -np.inf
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
                if not is_nearest:
                    crowding[row] -= weight[leaver] * similar[row]
                elif crowding[row] == similar[row] > 0:
                    crowding[row] = 0.0
                    for other in left[:count]:
                        crowding[row] = max(crowding[row], matrix[row, other] * (other != row))
