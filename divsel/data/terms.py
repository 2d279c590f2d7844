"""The terms of a problem, which users may write themselves: an objective and constraints."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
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

    has_look_alikes: ClassVar[bool] = False  # its measure has `leaving_keys`, for the diverse order
    compares_rows: ClassVar[bool] = False  # it has a `similarity`, and so a limit on its rows
    reads_costs: ClassVar[bool] = False  # its column is never rounded
    reads_groups: ClassVar[bool] = False  # its columns hold the rows' groups
    minds_each_group: ClassVar[bool] = False  # a plate may need even a poorly predicted group

    @property
    def compared_by(self) -> Any:
        """If it compares rows: its similarity, or its metric."""
        return getattr(self, "similarity", None)

    def describe(self) -> list[str]:
        """What the term asks for, as lines of a report."""
        return [f"Your own: {type(self).__name__}"]

    def why_negative(self, min_size: int) -> str:
        """Which setting can make every set of that size or more worse than the empty set."""
        return ""

    def split_chances(self, z: Block) -> tuple[Block, np.ndarray | None]:
        """A `Problem`'s table as the objective is to read it, and the chances that it holds."""
        return z, None

    @property
    def named_groups(self) -> list[Hashable]:
        """The groups that the user named, which must occur in the data."""
        return []

    def wanted_shares(self, z: Block) -> tuple[Grouping, np.ndarray] | None:
        """Each group's wanted share in the balanced order, if this term sets one."""
        return None

    def check_for_selection(self) -> None:
        """Refuse settings that only a `Problem` can use."""


@dataclass(frozen=True)
class _UsersTerm(Traits):
    name: str

    def describe(self) -> list[str]:
        return [f"Your own: {self.name}"]


def traits(term: Any) -> Traits:
    """A user's own term has the defaults, whatever its attributes happen to be called."""
    return term if isinstance(term, Traits) else _UsersTerm(type(term).__name__)


def checked_terms(objective: Any, constraints: Any) -> tuple[Constraint, ...]:
    """Refuse what is not an objective or a constraint; return the constraints as a tuple."""
    if objective is not None and (isinstance(objective, type) or not hasattr(objective, "bind")):
        raise InputError(
            f"objective must be None or an object such as divsel.Sharpe(), and is {objective!r}"
        )
    if not isinstance(constraints, list | tuple):
        constraints = [] if constraints is None else [constraints]
    for constraint in constraints:
        if isinstance(constraint, type) or not hasattr(constraint, "rows"):
            raise InputError(
                f"a constraint must be an object such as divsel.Budget(10), and is {constraint!r}"
            )
    return tuple(constraints)
