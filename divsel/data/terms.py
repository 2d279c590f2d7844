"""The terms of a problem, which users may write themselves: an objective and constraints."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, Protocol

import numpy as np

from divsel.data.attributes import Block
from divsel.data.grouping import Grouping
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


class Traits:
    """What a built-in term declares, so that no other code needs to know its class."""

    has_look_alikes: ClassVar[bool] = False  # an objective to which the diverse order applies
    compares_rows: ClassVar[bool] = False  # it has a `similarity`, and so a limit on its rows
    reads_costs: ClassVar[bool] = False  # its column is never rounded
    minds_each_group: ClassVar[bool] = False  # a plate may need even a poorly predicted group

    @property
    def named_groups(self) -> list[Hashable]:
        """The groups that the user named, which must occur in the data."""
        return []

    def wanted_shares(self, z: Block) -> tuple[Grouping, np.ndarray] | None:
        """Each group's wanted share in the balanced order, if this term sets one."""
        return None

    def check_for_selection(self) -> None:
        """Refuse settings that only a `Problem` can use."""


def traits(term: Any) -> Traits:
    """A user's own term has the defaults, whatever its attributes happen to be called."""
    return term if isinstance(term, Traits) else Traits()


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
