"""Similarities between rows: scaled on all rows, computed only among those that a run needs."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.attributes import Block, columns, dense, numeric_matrix, only_column
from divsel.data.checks import choice
from divsel.data.grouping import Grouping
from divsel.data.inputs import numbers
from divsel.data.molecules import Molecules
from divsel.support.errors import InputError, RowError, refuse_rows

MAX_SIMILAR_ROWS = 20_000
MOST_CATEGORIES = 50  # in a column where most rows have their own
ROUNDING = 1e-6

SimilarityOption = str | Callable[[Any, Any], Any]


@dataclass(frozen=True, eq=False)
class Similarity:
    """Rows' features, and the function that gives the matrix among some of them."""

    features: Any
    among: Callable[[Any], np.ndarray]
    semidefinite: bool = True  # known to be, by construction

    @classmethod
    def of(cls, option: SimilarityOption, block: Block) -> "Similarity":
        """Check and scale the block for a named similarity or a user's function."""
        if not callable(option):
            return NAMED[option](block)
        rows = block if sparse.issparse(block) else np.asarray(block)
        if isinstance(block, pd.DataFrame) and block.shape[1] == 1:
            rows = rows[:, 0]
        return cls(rows, partial(_from_function, option), semidefinite=False)

    @cached_property
    def matrix(self) -> np.ndarray:
        """The similarity of every pair."""
        count = self.features.shape[0]
        refuse_too_many(count)
        return self.among(self.features) if count else np.empty((0, 0))

    def equal_rows(self) -> np.ndarray | None:
        """A number for each distinct row, where there are so few that the matrix would be waste."""
        count = self.features.shape[0]
        refuse_too_many(count)
        if count < 500 or not self.semidefinite or sparse.issparse(self.features):
            return None
        codes = np.unique(self.features, axis=0, return_inverse=True)[1].ravel()
        return codes if 2 * codes.max() < count else None

    def take(self, rows: np.ndarray) -> "Similarity":
        """The same similarity over those rows. A matrix already computed is reused."""
        if "matrix" in vars(self):
            return Similarity(rows, partial(_submatrix, self.matrix), self.semidefinite)
        return Similarity(self.features[rows], self.among, self.semidefinite)


def check_option(option: SimilarityOption) -> None:
    """Refuse a similarity that is neither a known name nor a function."""
    if not callable(option):
        choice(option, "similarity", list(NAMED))


def smiles_of(option: Any, block: Block) -> tuple[Hashable | None, np.ndarray] | None:
    """The name and text of the column, if this similarity reads the block as SMILES."""
    is_column = not sparse.issparse(block) and (block.ndim == 1 or block.shape[1] == 1)
    if not (isinstance(option, str) and option == "tanimoto" and is_column):
        return None
    name, values = only_column(block, "Tanimoto")
    values = np.asarray(values)
    return (name, values) if any(isinstance(value, str) for value in values) else None


def refuse_too_many(count: int) -> None:
    """Refuse before the matrix is allocated."""
    if count > MAX_SIMILAR_ROWS:
        raise InputError(
            f"this needs the similarities among {count:,} rows, and the limit is "
            f"{MAX_SIMILAR_ROWS:,}: cluster the rows and use a group objective, lower fdr, "
            "or use fewer rows"
        )


def _submatrix(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return matrix[np.ix_(rows, rows)]


def _products(features: Any) -> np.ndarray:
    """All inner products. Dense BLAS beats sparse products on the columns in use, if they fit."""
    if sparse.issparse(features):
        used = np.unique(features.indices)
        if len(used) > 4096:
            return (features @ features.T).toarray()
        features = features[:, used].toarray()
    return features @ features.T


def _tidy(matrix: np.ndarray) -> np.ndarray:
    np.clip(matrix, 0.0, 1.0, out=matrix)
    np.fill_diagonal(matrix, 1.0)
    return matrix


def _rbf(block: Block) -> Similarity:
    scaled, categories = [], []
    for name, values in columns(block):
        if _holds_categories(values):
            grouping = Grouping.of_column(values, name)
            if len(grouping.labels) > max(MOST_CATEGORIES, len(grouping.codes) / 2):
                raise InputError(
                    f"{'z' if name is None else repr(name)} holds text that hardly repeats, so as "
                    "categories all rows would be equally unlike. For SMILES, use "
                    "the similarity 'tanimoto' (in the command, --smiles); leave out IDs"
                )
            if len(grouping.labels) > 1:
                # Unlike categories are as far apart as two rows of a standardised column are on
                # average, a squared distance of 2.
                shares = grouping.counts() / len(grouping.codes)
                categories.append((grouping.codes, 2 / (1 - shares @ shares)))
        elif len(column := numbers(values, name)) and column.min() < column.max():
            column = column / np.abs(column).max()  # so that squares stay finite
            scaled.append((column - column.mean()) / column.std())
    stacked = scaled + [codes for codes, _ in categories]
    features = np.column_stack(stacked) if stacked else np.empty((block.shape[0], 0))
    return Similarity(features, partial(_rbf_among, [apart for _, apart in categories]))


def _holds_categories(values: Any) -> bool:
    """A column that is mostly numbers is numeric, so that a stray "n/a" is refused."""
    kind = pd.api.types.infer_dtype(values)
    if kind == "string" or kind.startswith("mixed"):
        return bool(pd.to_numeric(pd.Series(values), errors="coerce").isna().mean() >= 0.5)
    return bool(kind == "categorical")


def _rbf_among(category_distances: list[float], features: np.ndarray) -> np.ndarray:
    distinct, inverse = np.unique(features, axis=0, return_inverse=True)
    numeric = features.shape[1] - len(category_distances)
    squares = _products(np.ascontiguousarray(distinct[:, :numeric], dtype=float))
    lengths = squares.diagonal().copy()
    squares *= -2
    squares += np.add.outer(lengths, lengths)
    for codes, distance in zip(distinct[:, numeric:].T, category_distances):
        squares += distance * (codes[:, None] != codes)
    squares /= -max(features.shape[1], 1)
    # Equal rows get equal similarities to the last bit, which lets presolve merge them.
    return _submatrix(_tidy(np.exp(squares, out=squares)), inverse.ravel())


def _cosine(block: Block) -> Similarity:
    return Similarity(numeric_matrix(block), _cosine_among)


def _cosine_among(features: Any) -> np.ndarray:
    largest = dense(abs(features).max(axis=1)).ravel()
    zero = largest == 0
    matrix = _products(sparse.diags_array(1 / np.where(zero, 1, largest)) @ features)
    lengths = np.where(zero, 1, np.sqrt(matrix.diagonal()))
    matrix /= 2 * np.outer(lengths, lengths)
    matrix += 0.5
    matrix[zero], matrix[:, zero] = zero, zero[:, None]
    return _tidy(matrix.round(14))


def _tanimoto(block: Block) -> Similarity:
    if not isinstance(block, Molecules) and (column := smiles_of("tanimoto", block)):
        block = Molecules.of(column[1], column[0])
    if isinstance(block, Molecules):
        return Similarity(block.bits(), _tanimoto_among)
    counts = numeric_matrix(block)
    wrong = ((counts < 0) + (counts > 1e100)).sum(axis=1) > 0
    refuse_rows(wrong, "a value that is no count", "Tanimoto takes bits or counts; try 'cosine'")
    return Similarity(counts, _tanimoto_among)


def _tanimoto_among(features: Any) -> np.ndarray:
    """Σ min / Σ max, as in RDKit. On bits that is shared bits over all bits."""
    values = features.data if sparse.issparse(features) else features
    if ((values == 0) | (values == 1)).all():
        shared = _products(features)
    else:
        shared, by_column = np.zeros((features.shape[0],) * 2), sparse.csc_array(features)
        for a, b in zip(by_column.indptr, by_column.indptr[1:]):
            rows, counts = by_column.indices[a:b], by_column.data[a:b]
            shared[np.ix_(rows, rows)] += np.minimum.outer(counts, counts)
    totals = shared.diagonal().copy()
    union = np.add.outer(totals, totals)
    union -= shared
    zero = np.ix_(totals == 0, totals == 0)
    shared[zero] = union[zero] = 1.0
    shared /= union
    return _tidy(shared)


def _group(block: Block) -> Similarity:
    return Similarity(Grouping.of(block).codes, _group_among)


def _group_among(codes: np.ndarray) -> np.ndarray:
    return (codes[:, None] == codes).astype(float)


def _precomputed(block: Block) -> Similarity:
    matrix = _checked(numeric_matrix(dense(block)))
    return Similarity(np.arange(len(matrix)), partial(_submatrix, matrix), semidefinite=False)


def refuse_unless_square(block: Block) -> None:
    """A precomputed matrix has a column for each row."""
    if block.shape != (block.shape[0],) * 2:
        raise InputError(
            f"a precomputed similarity needs a column for each of the {block.shape[0]} rows, and "
            f"has shape {block.shape}. In select, pass z_cal=S[:n] and z_new=S[n:]"
        )
    refuse_too_many(block.shape[0])


def _from_function(function: Callable[[Any, Any], Any], rows: Any) -> np.ndarray:
    matrix = dense(function(rows, rows)).astype(float)
    if matrix.shape != (rows.shape[0],) * 2:
        raise InputError(
            f"the similarity function got two blocks of {rows.shape[0]} rows, and must return "
            f"their matrix; it returned shape {matrix.shape}"
        )
    try:
        return _checked(numeric_matrix(matrix))
    except RowError as error:  # these rows are a subset, so their positions would mislead
        raise InputError(f"the similarity function gave {error.fault}: {error.advice}") from None


def _checked(matrix: np.ndarray) -> np.ndarray:
    """A user's matrix, freed of rounding."""
    refuse_unless_square(matrix)
    refuse_rows(
        np.abs(matrix.diagonal() - 1) > ROUNDING,
        "a diagonal entry that is not 1",
        "a row is fully similar to itself. If these are distances, convert them, as in 1 - d",
    )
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
    mean = matrix + matrix.T
    mean /= 2
    refuse_rows(
        (matrix - mean).max(axis=1, initial=0) > ROUNDING / 2,
        "a similarity that is not symmetric",
        "S[i, j] must equal S[j, i]",
    )
    return _tidy(mean)


NAMED: dict[str, Callable[[Block], Similarity]] = {
    "rbf": _rbf,
    "cosine": _cosine,
    "tanimoto": _tanimoto,
    "group": _group,
    "precomputed": _precomputed,
}
