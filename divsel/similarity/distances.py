"""Distances in the user's own units: a matrix, or one of SciPy's metrics on the columns."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from divsel.data.attributes import (
    Block,
    dense,
    numeric_matrix,
    refuse_too_many_similar,
    refuse_unless_square,
)
from divsel.similarity.base import BLOCK_ENTRIES, Similarity, Stored
from divsel.support.errors import InputError, refuse_rows

ROUNDING = 1e-6
TILE = 256
MOST_SCANNED = 2_000
"""Up to this many rows, the largest distance is found. Of more, it is bounded."""
NEGATIVE_TYPE = ("euclidean", "sqeuclidean", "seuclidean", "mahalanobis", "cityblock", "cosine")
"""Under these, the sum over pairs is concave at any fixed size."""
OTHER_METRICS = ("chebyshev", "minkowski", "hamming", "jaccard", "canberra", "correlation")


class Metric(str):
    """The name of a distance, where the name of a similarity might stand."""

    __slots__ = ()


@dataclass(frozen=True, eq=False)
class Distances(Similarity):
    """As a similarity it is 1 − d / `unit`, so that search and proofs serve both.

    The unit is a power of two that no distance exceeds, which keeps whole distances exact.
    """

    unit: float

    word = "distance"

    def shown(self, similarities: Any) -> Any:
        return (1 - similarities) * self.unit

    @property
    def scale(self) -> float:
        return self.unit

    def between(self, first: Any, second: Any) -> np.ndarray:
        """The distances from some rows of `features` to some others."""
        raise NotImplementedError

    def distance_block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        block = self.between(self.features[rows], self.features[columns])
        block[rows[:, None] == columns] = 0  # not every metric of SciPy's says so
        return block

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._as_similarity(self.distance_block(rows, columns))

    def with_its_own_unit(self) -> Distances:
        """A far row that is no longer among these must not blur their similarities."""
        return (
            replace(self, unit=_unit(self.distances.max(initial=0)))
            if len(self) <= MOST_SCANNED
            else self
        )

    @cached_property
    def distances(self) -> np.ndarray:
        """Of every pair."""
        refuse_too_many_similar(len(self))
        matrix = self.between(self.features, self.features)
        np.fill_diagonal(matrix, 0)
        return matrix

    def compare(self, first: Any, second: Any) -> np.ndarray:
        return self._as_similarity(self.between(first, second))

    def _all_pairs(self) -> np.ndarray:
        return self._as_similarity(self.distances)

    def _as_similarity(self, distances: np.ndarray) -> np.ndarray:
        similarities = distances / -self.unit
        similarities += 1
        return similarities

    def take(self, rows: np.ndarray) -> Distances:
        return replace(self, features=self.features[rows])


@dataclass(frozen=True, eq=False)
class GivenDistances(Distances):
    """The features are row numbers of a matrix."""

    whole: np.ndarray

    semidefinite = False

    def between(self, first: Any, second: Any) -> np.ndarray:
        return Stored(first, self.whole).compare(first, second)

    @cached_property
    def distances(self) -> np.ndarray:
        is_whole = np.array_equal(self.features, np.arange(len(self.whole)))
        return self.whole if is_whole else self.between(self.features, self.features)


@dataclass(frozen=True, eq=False)
class ComputedDistances(Distances):
    """The features are the columns as they are."""

    metric: str
    settings: dict[str, Any]

    @property
    def semidefinite(self) -> bool:  # type: ignore[override]
        return self.metric in NEGATIVE_TYPE

    def between(self, first: Any, second: Any) -> np.ndarray:
        from scipy.spatial.distance import cdist

        matrix = cdist(first, second, self.metric, **self.settings)
        if self.metric == "jensenshannon":  # for rows in proportion, SciPy takes the root of −1e-17
            are_valid = np.outer(*((rows >= 0).all(1) & rows.any(1) for rows in (first, second)))
            matrix[np.isnan(matrix) & are_valid] = 0
        if not (matrix.max(initial=0) <= self.unit and matrix.min(initial=0) >= -1e-9):
            raise InputError(
                f"the metric {self.metric!r} gives a distance that is missing, negative or out of "
                "all proportion for these rows, as a row of zeros can: check them, or use another"
            )
        return np.maximum(matrix, 0, out=matrix)


def check_metric(metric: Any) -> None:
    """Refuse anything but "precomputed" and the names that SciPy's `cdist` knows."""
    from scipy.spatial.distance import cdist

    try:
        if not isinstance(metric, str):
            raise ValueError
        if metric != "precomputed":
            points = np.array([[1.0, 0.0], [0.0, 1.0], [2.0, 3.0]])
            cdist(points, points, metric)
    except ValueError:
        raise InputError(
            'metric must be "precomputed", or a name that SciPy\'s cdist knows, such as '
            f'"euclidean" or "cityblock", and is {metric!r}'
        ) from None


def distances_of(metric: str, block: Block) -> Distances:
    """Check the block, and find its unit."""
    values = numeric_matrix(dense(block))
    if metric == "precomputed":
        matrix = _checked(values)
        return GivenDistances(np.arange(len(matrix)), _unit(matrix.max(initial=0)), matrix)
    unbounded = ComputedDistances(values, np.finfo(float).max, metric, _scales(metric, values))
    # No two rows are farther apart than four times the farthest from the first, even when squared.
    is_bounded = len(values) > MOST_SCANNED and metric in (*NEGATIVE_TYPE, *OTHER_METRICS)
    rows, factor = (values[:1], 4) if is_bounded else (values, 1 + 1e-9)
    parts = np.array_split(rows, 1 + len(rows) * len(values) // BLOCK_ENTRIES)
    largest = max(unbounded.between(part, values).max(initial=0) for part in parts)
    return replace(unbounded, unit=_unit(factor * largest))


def _scales(metric: str, values: np.ndarray) -> dict[str, Any]:
    """SciPy would take these afresh from each block, so that blocks would disagree."""
    spreads = values.std(axis=0, ddof=1) if len(values) > 1 else np.ones(values.shape[1])
    spreads[spreads == 0] = 1
    if metric.lower() in ("seuclidean", "se", "s"):
        return {"V": spreads**2}
    if metric.lower() in ("mahalanobis", "mahal", "mah"):
        scaled = (values - values.mean(axis=0)) / spreads  # or a small column would pass for noise
        correlations = scaled.T @ scaled / max(len(values) - 1, 1)
        return {"VI": np.linalg.pinv(correlations, hermitian=True) / np.outer(spreads, spreads)}
    return {}


def _unit(largest: float) -> float:
    if largest > 1e150:
        raise InputError(f"a distance of {largest:.3g} is too large to add up: scale them down")
    return 2.0 ** math.ceil(math.log2(largest) + 1e-12) if largest > 0 else 1.0


def _checked(matrix: np.ndarray) -> np.ndarray:
    """A user's matrix, freed of rounding. It is copied only if it has any."""
    refuse_unless_square(matrix)
    matrix = np.ascontiguousarray(matrix)
    largest, least = matrix.max(axis=1, initial=0), matrix.min(axis=1, initial=0)
    refuse_rows(least < -1e-12 * largest, "a negative distance", "distances are 0 or more")
    refuse_rows(
        np.abs(matrix.diagonal()) > ROUNDING * largest,
        "a diagonal entry that is not 0",
        'a row is at no distance from itself. For similarities, give similarity="precomputed"',
    )
    is_exact = not (least.any() or matrix.diagonal().any())
    for i in range(0, len(matrix), TILE):  # in tiles, which is several times faster
        for j in range(i, len(matrix), TILE):
            one, other = matrix[i : i + TILE, j : j + TILE], matrix[j : j + TILE, i : i + TILE].T
            if not np.array_equal(one, other):
                is_exact, wrong = False, np.zeros(len(matrix), dtype=bool)
                slack = 1e-12 * largest.max()
                wrong[i : i + TILE] = ~np.isclose(one, other, ROUNDING, slack).all(axis=1)
                refuse_rows(wrong, "a distance that is not symmetric", "D[i, j] must equal D[j, i]")
    if not is_exact:
        matrix = np.maximum((matrix + matrix.T) / 2, 0)
        np.fill_diagonal(matrix, 0)
    return matrix
