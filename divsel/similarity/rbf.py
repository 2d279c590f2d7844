"""exp(−d² / p), over the p columns that vary."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from divsel.data.attributes import Block, columns
from divsel.data.grouping import Grouping
from divsel.data.inputs import AS_DAYS, numbers
from divsel.similarity.base import Similarity, tidy
from divsel.support.errors import InputError

MOST_CATEGORIES = 50  # in a column where most rows have their own
_DATE = re.compile(
    r"(\d{1,4}[-/. ](\d\d?|[a-z]{3,9})[-/. ]|[a-z]{3,9} \d\d?, )\d{1,4}([ T]\d\d?:.*)?"
    r"|\d{4}-\d\d|\d\d?:\d\d(:[\d.]+)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Rbf(Similarity):
    """The features are the numeric columns, then those of categories."""

    category_distances: tuple[float, ...]

    @classmethod
    def of(cls, block: Block) -> Rbf:
        """Standardise the numeric columns, and number the categories."""
        scaled, categories = [], []
        for name, values in columns(block):
            if _holds_categories(values):
                grouping = Grouping.of_column(values, name)
                if len(grouping.labels) > max(MOST_CATEGORIES, len(grouping.codes) / 2):
                    column_name = "z" if name is None else repr(name)
                    if all(_DATE.fullmatch(str(label)) for label in grouping.labels):
                        raise InputError(f"{column_name} holds a date or a time: {AS_DAYS}")
                    raise InputError(
                        f"{column_name} holds text that hardly repeats, so "
                        "as categories all rows would be equally unlike. For SMILES, use "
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
        return cls(features, tuple(apart for _, apart in categories))

    def compare(self, first: Any, second: Any) -> np.ndarray:
        numeric = first.shape[1] - len(self.category_distances)
        a = np.ascontiguousarray(first[:, :numeric], dtype=float)
        b = a if second is first else np.ascontiguousarray(second[:, :numeric], dtype=float)
        squares = a @ b.T
        squares *= -2
        squares += np.add.outer((a * a).sum(axis=1), (b * b).sum(axis=1))
        for place, distance in enumerate(self.category_distances, numeric):
            squares += distance * (first[:, place, None] != second[:, place])
        squares /= -max(first.shape[1], 1)
        return np.exp(squares, out=squares)

    def _all_pairs(self) -> np.ndarray:
        """Equal rows get equal similarities to the last bit, which lets presolve merge them."""
        distinct, inverse = np.unique(self.features, axis=0, return_inverse=True)
        if len(distinct) == len(self):
            return self.compare(self.features, self.features)
        return tidy(self.compare(distinct, distinct))[np.ix_(inverse.ravel(), inverse.ravel())]


def _holds_categories(values: Any) -> bool:
    """A column that is mostly numbers is numeric, so that a stray "n/a" is refused."""
    kind = pd.api.types.infer_dtype(values)
    if kind == "string" or kind.startswith("mixed"):
        return bool(pd.to_numeric(pd.Series(values), errors="coerce").isna().mean() >= 0.5)
    return bool(kind == "categorical")
