"""What the forecast reads of `z`: a few columns that say where among the others each row lies."""

import numpy as np

from divsel.conformal.view import View
from divsel.similarity.given import FromFunction

MOST_GROUPS = 12
LANDMARKS, COMPONENTS = 48, 10


def neighbourhoods(view: View, rows: np.ndarray) -> np.ndarray | None:
    """Membership of the largest groups, or the leading components of the similarity."""
    similarity = view.items.measure.likeness
    if similarity is not None and not isinstance(similarity, FromFunction):  # which may be slow
        # Each row's likeness to a few landmarks places it, with no need for all the pairs.
        landmarks = rows[np.linspace(0, len(rows) - 1, LANDMARKS).astype(np.int64)]
        likeness = similarity.block(rows, np.unique(landmarks))
        spectrum, vectors = np.linalg.eigh(likeness[np.searchsorted(rows, np.unique(landmarks))])
        places = likeness @ (vectors / np.sqrt(np.maximum(spectrum, 0.05)))
        places -= places.mean(axis=0)
        places = places @ np.linalg.eigh(places.T @ places)[1][:, -COMPONENTS:]
        spread = np.sqrt((places**2).sum(axis=1).mean())
        return places / spread if spread > 1e-6 else None
    if (grouping := view.items.grouping) is None:
        return None
    counts = grouping.counts(rows)
    largest = np.argsort(-counts, kind="stable")[: min(MOST_GROUPS, np.count_nonzero(counts > 4))]
    return 1.0 * (grouping.codes[rows, None] == largest) if len(largest) > 1 else None
