"""The terms of a problem, which users may write themselves: an objective and constraints."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from divsel.data.attributes import Block
from divsel.support.errors import InputError


class BoundObjective(Protocol):
    """An objective on given rows. An attribute `empty` may give φ of the empty set, if not 0."""

    def value(self, indices: np.ndarray, /) -> float:
        """φ of the set of those rows."""

    def formulate(self, block: Any, x: Sequence[Any], size: Any, /) -> Any:
        """Add variables and rows to a Pyomo block; return a linear expression whose maximum is φ.

        ``x[i]`` is 1 if row `i` is picked, and `size` is their sum.
        """


class Objective(Protocol):
    """What to maximise. An attribute `on` may name the columns that it reads."""

    def bind(self, z: Block, /) -> BoundObjective:
        """The objective on the rows of `z`."""


class Constraint(Protocol):
    """What a set must meet. It may have the attributes `on` and `final_only`, as `Budget` has."""

    def rows(self, z: Block, /) -> tuple[Any, Any, Any]:
        """``(A, lower, upper)`` for lower ≤ A x ≤ upper. `A` has a column for each row of `z`."""


def checked_terms(objective: Any, constraints: Any) -> tuple[Constraint, ...]:
    """Refuse what is not an objective or a constraint; return the constraints as a tuple."""
    if objective is not None and (isinstance(objective, type) or not hasattr(objective, "bind")):
        raise InputError(
            f"objective must be None or an object such as divsel.Sharpe(), and is {objective!r}"
        )
    listed = constraints if isinstance(constraints, list | tuple) else [constraints]
    for constraint in () if constraints is None else listed:
        if isinstance(constraint, type) or not hasattr(constraint, "rows"):
            raise InputError(
                f"a constraint must be an object such as divsel.Budget(10), and is {constraint!r}"
            )
    return () if constraints is None else tuple(listed)
