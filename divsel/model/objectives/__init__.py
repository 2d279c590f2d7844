"""Measures of diversity. An objective holds no data; bound to rows, it becomes a `Measure`."""

from typing import Any

from divsel.data.attributes import Block
from divsel.model.objectives.counts import Coverage, Size, Underrepresentation
from divsel.model.objectives.custom import Custom
from divsel.model.objectives.maxmin import MaxMin
from divsel.model.objectives.measure import Measure
from divsel.model.objectives.pairs import Markowitz, Sharpe

__all__ = ["Coverage", "Markowitz", "MaxMin", "Sharpe", "Underrepresentation", "bind"]


def bind(objective: Any, block: Block, n_rows: int) -> Measure:
    """The objective as a function of sets of the block's rows."""
    if objective is None:
        return Size.of(n_rows)
    bound = objective.bind(block)
    return bound if isinstance(bound, Measure) else Custom.of(objective, bound, n_rows)
