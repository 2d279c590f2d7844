"""(1 + cos) / 2. A row of zeros is like other such rows, and nothing else."""

from typing import Any

import numpy as np
from scipy import sparse

from divsel.data.attributes import Block, dense, numeric_matrix
from divsel.similarity.base import Similarity


class Cosine(Similarity):
    """The features have length 1, or 0."""

    @classmethod
    def of(cls, block: Block) -> Cosine:
        """Scale each row, first by its largest entry so that squares stay finite."""
        rows = numeric_matrix(block)
        if 0 in rows.shape:
            return cls(rows)
        rows = _divided(rows, dense(abs(rows).max(axis=1)).ravel())
        return cls(_divided(rows, np.sqrt((rows * rows).sum(axis=1))))

    def compare(self, first: Any, second: Any) -> np.ndarray:
        matrix = dense(first @ second.T)
        matrix += 1
        matrix /= 2
        rows, columns = (abs(part).sum(axis=1) == 0 for part in (first, second))
        matrix[rows], matrix[:, columns] = columns, rows[:, None]
        return matrix.round(14, out=matrix)


def _divided(rows: Any, divisors: np.ndarray) -> Any:
    return sparse.diags_array(1 / np.where(divisors == 0, 1, divisors)) @ rows
