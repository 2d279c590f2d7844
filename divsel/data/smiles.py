"""SMILES that have not been parsed, so that rows can be left out before any work is done."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from divsel.data.molecules import Molecules, refuse_unparsed, scaffolds_or_none


@dataclass(frozen=True)
class ScaffoldOf:
    """As a term's `on`: the groups are the Murcko scaffolds of this column of SMILES."""

    column: Hashable


@dataclass(frozen=True, eq=False)
class Smiles:
    """A block that stands for molecules, or for their scaffolds. As an array, it is the text."""

    texts: np.ndarray
    name: Hashable | None = None
    as_scaffolds: bool = False
    known: Molecules | None = None  # those that were parsed before, as a campaign keeps them

    ndim = 1

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: Any) -> Smiles:
        return replace(self, texts=self.texts[rows])

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(self.texts, dtype=dtype, copy=copy)

    @property
    def shape(self) -> tuple[int]:
        """As of a vector."""
        return (len(self),)

    def scaffolds(self) -> pd.DataFrame:
        """The block of their scaffolds. Every SMILES must be a structure."""
        found = scaffolds_or_none(self.texts)
        refuse_unparsed(pd.isna(found), self.name)
        return pd.DataFrame({"scaffold": found})
