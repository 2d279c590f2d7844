"""Plain conformal selection: Benjamini-Hochberg on conformal p-values."""

import numpy as np

from divsel.conformal.screened import Screened


def plain_selection(screened: Screened) -> tuple[np.ndarray, np.ndarray]:
    """A p-value for each candidate, and the positions that pass at the error rate, best first."""
    data, certificate = screened.data, screened.certificate.on_average
    scores = data.by_position(data.scores[data.n :], np.nan, data.cut.scores)
    bad, pickable = np.sort(data.scores[: data.n][~data.good]), ~np.isnan(scores)
    ahead = np.where(pickable, np.searchsorted(bad, scores, side="right"), data.n)
    if certificate.alpha is None:
        return certificate.p_value(ahead), np.empty(0, np.int64)

    pickable[data.lists.excluded] = False
    reached = np.cumsum(np.bincount(ahead[pickable]))  # whole numbers, so that no rounding decides
    passes = reached >= certificate.required_sizes(len(reached))
    picks = np.flatnonzero(pickable & (ahead <= np.flatnonzero(passes).max(initial=-1)))
    order = np.lexsort((screened.candidates.place[picks], scores[picks]))
    return certificate.p_value(ahead), picks[order]
