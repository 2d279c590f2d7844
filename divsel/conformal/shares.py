"""Whether two tables' values plainly differ, by exact tests of their shares beyond a few cuts."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from divsel.support.fisher import fisher_tail

SLIGHT_ODDS = 1.5
"""A smaller odds ratio is let pass, however sure it is, so that huge tables may drift a little."""
FEWEST_BEYOND = 6
"""A cut with fewer rows beyond it could hardly show anything, and would only cost power."""


class Gap(NamedTuple):
    """The part of the values in which the tables' shares differ most surely."""

    p_value: float  # corrected for the number of parts that were tried
    calibration: float
    candidates: float
    edge: object  # a label, or the value at the cut
    side: int  # −1 for the values up to the edge, 1 for those from it on, 0 for a label
    share: float  # of both tables' rows


def widest_gap(values: np.ndarray, n: int) -> Gap | None:
    """The first `n` values are the calibration rows'. None means that no part stands out."""
    total, is_numeric = len(values), values.dtype.kind in "biuf"
    if is_numeric:
        ordered, own = np.sort(values), np.sort(values[:n])
        halvings = total >> np.arange(1, max(int(math.log2(total / FEWEST_BEYOND)), 1) + 1)
        low, high = np.unique(ordered[halvings - 1]), np.unique(ordered[total - halvings])
        both, first = (
            np.append(each.searchsorted(low, "right"), len(each) - each.searchsorted(high))
            for each in (ordered, own)
        )
        edges, sides = np.append(low, high), np.repeat([-1, 1], [len(low), len(high)])
    else:
        codes, edges = pd.factorize(values)
        both, first = (np.bincount(c[c >= 0], minlength=len(edges)) for c in (codes, codes[:n]))
        sides = np.zeros(len(edges), np.int64)

    # Which parts are tried follows from both tables' values as one set, so each test stays exact.
    tried = np.flatnonzero((both >= FEWEST_BEYOND) & (both < total))
    both, first, m = both[tried], first[tried], total - n
    second = both - first
    odds = (first + 0.5) * (m - second + 0.5) / ((second + 0.5) * (n - first + 0.5))
    variance = both * (1 - both / total) * n * m / total**2
    is_far = (first - both * n / total) ** 2 > 4 * variance  # no other could be significant
    gaps = []
    for i in np.flatnonzero(is_far & (np.abs(np.log(odds)) > math.log(SLIGHT_ODDS))):
        turn = 1 if odds[i] > 1 else -1
        tail = fisher_tail(np.array([first[i], second[i]])[::turn], np.array([n, m])[::turn])
        part = edges[tried[i]], int(sides[tried[i]]), both[i] / total
        gaps.append(Gap(2 * len(tried) * tail, first[i] / n, second[i] / m, *part))
    return min(gaps, key=lambda gap: gap.p_value, default=None)
