"""What the chances read of `z`. A group or a neighbourhood can be worse than predicted."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from divsel.data.grouping import Grouping
from divsel.data.rows import Data
from divsel.similarity.neighbourhoods import Components, largest_groups
from divsel.similarity.of_rows import groups_of, likeness_of, similarity_option

BATCH = 20_000


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Columns for any row of the data or its history: how unusual it is, where, and its group."""

    components: Components | None
    typicalities: np.ndarray  # of the measured rows, in rising order
    grouping: Grouping | None
    groups: np.ndarray | None

    @classmethod
    def fit(cls, data: Data, measured: np.ndarray) -> Surroundings:
        """From the measured rows. A user's own similarity function may be slow, and is not read."""
        likeness = None if callable(similarity_option(data)) else likeness_of(data)
        components, typicalities = None, np.empty(0)
        if likeness is not None and len(measured) and measured.max() < len(likeness):
            components = Components.fit(likeness, measured)
        if components is not None:
            typicalities = np.sort(components.typicality(measured))
        grouping = groups_of(data)
        groups = None if grouping is None else largest_groups(grouping, measured)
        return cls(components, typicalities, grouping, groups)

    def of(self, rows: np.ndarray) -> np.ndarray:
        """A line for each row. Each column's effect is thought to be about as large."""
        return np.vstack([self._of(part) for part in np.array_split(rows, 1 + len(rows) // BATCH)])

    def _of(self, rows: np.ndarray) -> np.ndarray:
        columns = [np.empty((len(rows), 0))]
        if self.components is not None:
            known = self.typicalities
            below = known.searchsorted(self.components.typicality(rows))
            columns += [ndtri((below[:, None] + 0.5) / (len(known) + 1)), self.components.of(rows)]
        if self.grouping is not None and self.groups is not None:
            columns.append(1.0 * (self.grouping.codes[rows, None] == self.groups))
        return np.hstack(columns)
