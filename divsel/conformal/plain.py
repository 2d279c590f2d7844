"""Plain conformal selection: Benjamini-Hochberg on conformal p-values."""

import numpy as np

from divsel.conformal.screened import Screened
from divsel.conformal.sweep import required_sizes


def plain_selection(screened: Screened) -> tuple[np.ndarray, np.ndarray]:
    """A p-value for each candidate that was given, and the positions that pass, best first."""
    data, options = screened.data, screened.options
    scores = screened.for_everyone(data.scores[data.n :], data.unexamined_scores, np.nan)
    bad = np.sort(data.scores[: data.n][~data.good])
    ahead = np.where(np.isnan(scores), data.n, np.searchsorted(bad, scores, side="right"))
    p_values, pickable = (1 + ahead) / (data.n + 1), ~np.isnan(scores)
    if options.is_plate:
        return p_values, np.empty(0, np.int64)
    pickable[data.excluded] = False
    reached = np.cumsum(np.bincount(ahead[pickable]))  # whole numbers, so that no rounding decides
    passes = reached >= required_sizes(len(reached), data.n, data.m_counted, options.alpha)
    picks = np.flatnonzero(pickable & (ahead <= np.flatnonzero(passes).max(initial=-1)))
    places = screened.for_everyone(screened.place, len(screened.rows), 0)
    return p_values, picks[np.lexsort((places[picks], scores[picks]))]
