"""A limit on a column's sum."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from divsel.data.attributes import Block, On, dense, only_column
from divsel.data.checks import real
from divsel.data.inputs import numbers
from divsel.data.terms import Traits
from divsel.model.describing import columns_read


@dataclass(frozen=True)
class Budget(Traits):
    """The members' costs add up to at most `limit`.

    Parameters
    ----------
    limit : float
    on : column name, optional
        Where the costs are.
    final_only : bool
        Apply it to the final set alone, without the stopping rule planning for it. A column that
        only the candidates have needs this.
    """

    reads_costs = True
    limit: float
    on: On = None
    _: KW_ONLY
    final_only: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        real(self.limit, "a Budget's limit")

    def describe(self) -> list[str]:
        return [f"A total{columns_read(self.on, '') or ' cost'} of at most {self.limit:,.12g}"]

    def rows(self, z: Block) -> tuple[Any, Any, Any]:
        """One row: the costs."""
        name, costs = only_column(z, "Budget")
        return numbers(dense(costs), name), -np.inf, self.limit
