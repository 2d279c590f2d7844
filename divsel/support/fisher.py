"""Fisher's exact test."""

import numpy as np
from scipy.special import gammaln, softmax


def fisher_tail(matches: np.ndarray, sizes: np.ndarray) -> float:
    """The chance that the first of two samples has so many of the matches, or more.

    This is `scipy.stats.hypergeom`, which takes longer to load than a small run takes in all.
    """
    first = np.arange(max(matches.sum() - sizes[1], 0), min(matches.sum(), sizes[0]) + 1)
    second = matches.sum() - first
    cells = np.array([first, sizes[0] - first, second, sizes[1] - second])
    return float(softmax(-gammaln(cells + 1).sum(axis=0))[first >= matches[0]].sum())
