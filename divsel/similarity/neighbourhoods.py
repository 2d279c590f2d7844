"""A few columns that say where among the others each row lies."""

from dataclasses import dataclass

import numpy as np

from divsel.data.grouping import Grouping
from divsel.similarity.base import Similarity

MOST_GROUPS = 12
LANDMARKS, COMPONENTS = 48, 10


@dataclass(frozen=True, eq=False)
class Components:
    """The leading components of a similarity. Each row's likeness to a few landmarks places it."""

    similarity: Similarity
    landmarks: np.ndarray
    projection: np.ndarray
    centre: np.ndarray

    @classmethod
    def fit(cls, similarity: Similarity, rows: np.ndarray) -> Components | None:
        """Scaled so that those rows lie at a mean square distance of 1; None if all are alike."""
        chosen = np.unique(np.linspace(0, len(rows) - 1, LANDMARKS).astype(np.int64))
        likeness = similarity.block(rows, rows[chosen])
        spectrum, vectors = np.linalg.eigh(likeness[chosen])
        whitening, centre = vectors / np.sqrt(np.maximum(spectrum, 0.05)), likeness.mean(axis=0)
        places = (likeness - centre) @ whitening
        axes = np.linalg.eigh(places.T @ places)[1][:, -COMPONENTS:]
        spread = np.sqrt(((places @ axes) ** 2).sum(axis=1).mean())
        if spread <= 1e-6:
            return None
        return cls(similarity, rows[chosen], whitening @ axes / spread, centre)

    def of(self, rows: np.ndarray) -> np.ndarray:
        """A line for each of those rows."""
        return (self.similarity.block(rows, self.landmarks) - self.centre) @ self.projection

    def typicality(self, rows: np.ndarray) -> np.ndarray:
        """Each row's mean similarity to the other landmarks."""
        likeness = self.similarity.block(rows, self.landmarks)
        is_other = rows[:, None] != self.landmarks
        return (likeness * is_other).sum(axis=1) / np.maximum(is_other.sum(axis=1), 1)


def largest_groups(grouping: Grouping, rows: np.ndarray) -> np.ndarray | None:
    """The numbers of the groups that have the most of those rows, if there are two or more."""
    counts = grouping.counts(rows)
    largest = np.argsort(-counts, kind="stable")[: min(MOST_GROUPS, np.count_nonzero(counts > 4))]
    return largest if len(largest) > 1 else None
