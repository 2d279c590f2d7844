"""1 within a group, and 0 across."""

from typing import Any

import numpy as np

from divsel.data.attributes import Block
from divsel.data.grouping import Grouping
from divsel.similarity.base import Similarity


class SameGroup(Similarity):
    """The features are the groups' numbers."""

    @classmethod
    def of(cls, block: Block) -> SameGroup:
        """Group by the block's columns."""
        return cls(Grouping.of(block).codes)

    def compare(self, first: Any, second: Any) -> np.ndarray:
        return (first[:, None] == second).astype(float)
