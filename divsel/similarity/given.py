"""A user's own similarities: a matrix, or a function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.attributes import Block, dense, numeric_matrix, refuse_unless_square
from divsel.similarity.base import Similarity, Stored, tidy
from divsel.support.errors import InputError, RowError, refuse_rows

ROUNDING = 1e-6


def precomputed(block: Block) -> Stored:
    """The block is the matrix."""
    matrix = _checked(numeric_matrix(dense(block)))
    return Stored(np.arange(len(matrix)), matrix)


@dataclass(frozen=True, eq=False)
class FromFunction(Similarity):
    """The features are the rows as they were given."""

    function: Callable[[Any, Any], Any]

    semidefinite: ClassVar[bool] = False

    @classmethod
    def of(cls, function: Callable[[Any, Any], Any], block: Block) -> FromFunction:
        """A frame of one column reaches the function as a vector."""
        rows = block if sparse.issparse(block) else np.asarray(block)
        is_column = isinstance(block, pd.DataFrame) and block.shape[1] == 1
        return cls(rows[:, 0] if is_column else rows, function)

    def compare(self, first: Any, second: Any) -> np.ndarray:
        matrix = dense(self.function(first, second)).astype(float)
        if matrix.shape != (first.shape[0], second.shape[0]):
            raise InputError(
                f"the similarity function got blocks of {first.shape[0]} and {second.shape[0]} "
                f"rows, and must return their matrix; it returned shape {matrix.shape}"
            )
        try:
            matrix = numeric_matrix(matrix)
            return _checked(matrix) if second is first else _in_range(matrix)
        except RowError as error:  # these rows are a subset, so their positions would mislead
            raise InputError(
                f"the similarity function gave {error.fault}: {error.advice}"
            ) from None


def _checked(matrix: np.ndarray) -> np.ndarray:
    """A user's matrix, freed of rounding."""
    refuse_unless_square(matrix)
    refuse_rows(
        np.abs(matrix.diagonal() - 1) > ROUNDING,
        "a diagonal entry that is not 1",
        "a row is fully similar to itself. If these are distances, convert them, as in 1 - d",
    )
    mean = _in_range(matrix) + matrix.T
    mean /= 2
    refuse_rows(
        (matrix - mean).max(axis=1, initial=0) > ROUNDING / 2,
        "a similarity that is not symmetric",
        "S[i, j] must equal S[j, i]",
    )
    return tidy(mean)


def _in_range(matrix: np.ndarray) -> np.ndarray:
    refuse_rows(
        matrix.min(axis=1, initial=0) < -ROUNDING,
        "a negative similarity",
        "similarities lie in [0, 1]; for correlations, use (1 + r) / 2",
    )
    refuse_rows(
        matrix.max(axis=1, initial=0) > 1 + ROUNDING,
        "a similarity above 1",
        "similarities lie in [0, 1]",
    )
    return matrix
