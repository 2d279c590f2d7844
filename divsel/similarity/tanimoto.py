"""Σ min / Σ max, as in RDKit. On bits that is the shared bits over all bits."""

from typing import Any

import numpy as np
from scipy import sparse

from divsel.data.attributes import Block, numeric_matrix, smiles_of
from divsel.data.molecules import Molecules
from divsel.similarity.base import Similarity
from divsel.support.errors import refuse_rows
from divsel.support.jit import compressed, kernel


class Tanimoto(Similarity):
    """The features are a sparse matrix of bits or counts."""

    @classmethod
    def of(cls, block: Block) -> Tanimoto:
        """Take bits or counts as they are, and SMILES as their fingerprints."""
        if not isinstance(block, Molecules) and (column := smiles_of("tanimoto", block)):
            block = Molecules.of(column[1], column[0])
        if isinstance(block, Molecules):
            return cls(block.bits())
        counts = sparse.csr_array(numeric_matrix(block))
        counts.sum_duplicates()
        wrong = ((counts < 0) + (counts > 1e100)).sum(axis=1) > 0
        refuse_rows(
            wrong, "a value that is no count", "Tanimoto takes bits or counts; try 'cosine'"
        )
        return cls(counts)

    def compare(self, first: Any, second: Any) -> np.ndarray:
        matrix, totals = (
            np.zeros((first.shape[0], second.shape[0])),
            second.sum(axis=1, dtype=float),
        )
        _fill(*compressed(first), *compressed(second.tocsc()), totals, matrix)
        return matrix


@kernel
def _fill(
    starts: np.ndarray,
    features: np.ndarray,
    counts: np.ndarray,
    holder_starts: np.ndarray,
    holders: np.ndarray,
    held: np.ndarray,
    totals: np.ndarray,
    matrix: np.ndarray,
) -> None:
    """Fingerprints are sparse, so for each feature of a row, visit only the others that have it."""
    for row in range(len(matrix)):
        shared, total = matrix[row], 0.0
        for entry in range(starts[row], starts[row + 1]):
            feature, count = features[entry], counts[entry]
            total += count
            for place in range(holder_starts[feature], holder_starts[feature + 1]):
                shared[np.uint64(holders[np.uint64(place)])] += min(count, held[np.uint64(place)])
        for other in range(len(shared)):
            union = total + totals[other] - shared[other]
            shared[other] = shared[other] / union if union > 0 else 1.0
