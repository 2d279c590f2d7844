"""Any objective becomes a `Measure`: a built-in one is that already, and a user's is wrapped."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from divsel.data.attributes import Block
from divsel.data.terms import BoundObjective, Objective
from divsel.model.linear import pyomo
from divsel.model.objectives.counts import Size
from divsel.model.objectives.measure import Measure
from divsel.support.errors import InputError


def bind(objective: Objective | None, block: Block, n_rows: int) -> Measure:
    """The objective as a function of sets of the block's rows."""
    if objective is None:
        return Size.of(n_rows)
    name, bound = type(objective).__name__, objective.bind(block)
    if isinstance(bound, Measure):
        return bound
    if not (hasattr(bound, "value") and hasattr(bound, "formulate")):
        raise InputError(
            f"{name}.bind(z) must return an object with value(indices) and "
            "formulate(block, x, size)"
        )
    return Custom(name, bound, n_rows, np.arange(n_rows))


@dataclass(frozen=True, eq=False)
class Custom(Measure):
    """What a user's ``bind(z)`` returned, restricted to some of the rows of `z`."""

    route = "formulated"
    fast_rewards = "solved"
    is_searchable = False
    name: str
    bound: BoundObjective
    n_bound: int
    rows: np.ndarray
    owned: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def empty(self) -> float:
        if len(self.owned):
            return float(self.bound.value(self.owned))
        return float(getattr(self.bound, "empty", 0.0))

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, rows=self.rows[rows])

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        return replace(self.take(rows), owned=np.union1d(self.owned, self.rows[owned]))

    def value(self, rows: np.ndarray) -> float:
        members = np.concatenate([self.rows[rows], self.owned]) if len(rows) else None
        value = self.empty if members is None else float(self.bound.value(members))
        if not math.isfinite(value):
            raise InputError(f"{self.name}'s value must be finite, and is {value}")
        return value

    def row_classes(self) -> np.ndarray:
        return np.arange(len(self.rows))

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        pyo = pyomo()
        block.absent = pyo.Var(domain=pyo.Binary)  # stands for every row outside this problem
        block.absent.fix(0)
        block.own = pyo.Block()
        padded = [block.absent] * self.n_bound
        for row, variable in zip(self.rows, x):
            padded[row] = variable
        if n_owned := len(self.owned):
            block.present = pyo.Var(domain=pyo.Binary)
            block.present.fix(1)
            for row in self.owned:
                padded[row] = block.present
            limits = (size.lb + n_owned, size.ub + n_owned)
            block.joined = pyo.Var(domain=pyo.Integers, bounds=limits)
            block.joining = pyo.Constraint(expr=block.joined == size + n_owned)
            size = block.joined
        return self.bound.formulate(block.own, padded, size)
