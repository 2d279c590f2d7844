"""Measures of diversity. An objective holds no data; bound to rows, it becomes a `Measure`."""

from typing import Any

from ..attributes import Block
from .counts import Coverage, Size, Underrepresentation
from .custom import Custom
from .maxmin import MaxMin
from .measure import Measure
from .pairs import Markowitz, Sharpe

__all__ = ["Coverage", "Markowitz", "MaxMin", "Sharpe", "Underrepresentation", "bind"]


def bind(objective: Any, block: Block, n_rows: int) -> Measure:
    """The objective as a function of sets of the block's rows."""
    if objective is None:
        return Size.of(n_rows)
    bound = objective.bind(block)
    return bound if isinstance(bound, Measure) else Custom.of(objective, bound, n_rows)
