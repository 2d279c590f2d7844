"""Plain conformal selection: Benjamini-Hochberg on conformal p-values."""

from fractions import Fraction

import numpy as np

from divsel.data.tables import Data
from divsel.screen.sweep import required_sizes


def plain_selection(data: Data, alpha: Fraction) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's p-value, and the positions that are picked."""
    bad = np.sort(data.scores[: data.n][~data.good])
    ahead = np.searchsorted(bad, data.scores[data.n :], side="right")
    reached = np.cumsum(np.bincount(ahead))  # in whole numbers, so that no rounding decides
    passes = reached >= required_sizes(len(reached), data.n, data.m, alpha)
    most_ahead = np.flatnonzero(passes).max(initial=-1)
    return (1 + ahead) / (data.n + 1), np.flatnonzero(ahead <= most_ahead)
