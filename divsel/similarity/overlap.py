"""How much of a hit two rows share: nothing unless they are close, and all of it if equal."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from divsel.similarity.base import Similarity


def ramp(similarity: np.ndarray, close: float) -> np.ndarray:
    """The overlap. Any shape will do that is 0 up to `close`, and rises to 1 at 1."""
    return np.clip((similarity - close) / (1 - close), 0, 1)


@dataclass(frozen=True, eq=False)
class Overlap(Similarity):
    """The `ramp` of another similarity, which is held in place of the features."""

    features: Similarity
    close: float

    semidefinite: ClassVar[bool] = False

    def __len__(self) -> int:
        return len(self.features)

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if "matrix" in vars(self):
            return self.matrix[np.ix_(rows, columns)]
        return ramp(self.features.block(rows, columns), self.close)

    def close_pairs(self, above: float, most: float = np.inf) -> sparse.csr_array | None:
        pairs = self.features.close_pairs(self.close + above * (1 - self.close), most)
        if pairs is not None:
            pairs.data = ramp(pairs.data, self.close)
        return pairs

    def _all_pairs(self) -> np.ndarray:
        return ramp(self.features.matrix, self.close)

    def equal_rows(self) -> Any:
        return self.features.equal_rows()

    def take(self, rows: np.ndarray) -> Overlap:
        return replace(self, features=self.features.take(rows))


@dataclass(frozen=True, eq=False)
class SharedHits(Overlap):
    """How much two rows are of one series, times the weights of both.

    That rises steeply about `close`, since a chemist counts a hit either as new or as known.
    """

    weights: np.ndarray

    @property
    def margin(self) -> float:
        """The doubt about `close`, on either side of it."""
        return (1 - self.close) / 12

    def _steep(self, similarity: np.ndarray) -> np.ndarray:
        return np.clip((similarity - self.close + self.margin) / (2 * self.margin), 0, 1)

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if "matrix" in vars(self):
            return self.matrix[np.ix_(rows, columns)]
        weights = np.outer(self.weights[rows], self.weights[columns])
        return self._steep(self.features.block(rows, columns)) * weights

    def close_pairs(self, above: float, most: float = np.inf) -> sparse.csr_array | None:
        return Similarity.close_pairs(self, above, most)

    def _all_pairs(self) -> np.ndarray:
        return self._steep(self.features.matrix) * np.outer(self.weights, self.weights)

    def equal_rows(self) -> None:
        return None

    def take(self, rows: np.ndarray) -> SharedHits:
        return replace(self, features=self.features.take(rows), weights=self.weights[rows])


class SparseSimilarity(Similarity):
    """Similarities that are mostly 0, as a record holds them."""

    semidefinite: ClassVar[bool] = False

    @classmethod
    def of(cls, pairs: sparse.csr_array) -> SparseSimilarity:
        """From each pair once. The features are the whole sparse matrix."""
        whole = pairs + pairs.T + sparse.eye_array(pairs.shape[0])
        return cls(sparse.csr_array(whole))

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.features[rows][:, columns].toarray()

    def _all_pairs(self) -> np.ndarray:
        return self.features.toarray()

    def take(self, rows: np.ndarray) -> SparseSimilarity:
        return SparseSimilarity(self.features[rows][:, rows])
