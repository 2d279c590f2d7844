"""What the rest of divsel knows about an objective."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numba.extending import register_jitable

from divsel.data.grouping import Grouping
from divsel.model.linear import dot, pyomo, total
from divsel.similarity import Similarity


class Statistic(IntEnum):
    """What local search tracks of a set besides its size. Only its kernel branches on this."""

    SIZE = 0
    FEWEST = 1  # the smallest group count
    COVERED = 2  # the number of groups present
    PAIR_SUM = 3  # 1ᵀΣ1, plus any linear term and constant
    WORST_PAIR = 4  # the largest similarity of two members
    CHANCE_SUM = 5  # the sum of the members' chances
    NEAREST_SUM = 6  # the sum of each client's distance to the nearest member


class SearchData(NamedTuple):
    """What local search reads of a measure, besides its formula and similarity."""

    statistic: Statistic
    linear: np.ndarray | None = None  # each row's own term in the statistic
    constant: float = 0.0
    group: np.ndarray | None = None  # each row's number among the counted groups
    owned_counts: np.ndarray = np.empty(0, np.int64)  # one for each counted group
    costs: np.ndarray = np.empty((0, 0))  # a line for each client, with its distance to each row
    ceiling: np.ndarray = np.empty(0)  # what each client pays at most


class Formula(NamedTuple):
    """φ = constant + per_row · size + per_square · size² + the varying part.

    That is weight · statistic^power / size^size_power. The size counts the set's members, and
    `owned` more.
    """

    constant: float = 0.0
    per_row: float = 0.0
    weight: float = 1.0
    power: float = 1.0
    size_power: float = 0.0
    owned: float = 0.0
    per_square: float = 0.0


@register_jitable
def evaluate(formula: Formula, size: Any, statistic: Any) -> Any:
    """φ of a set that is not empty, in Python and in kernels."""
    size = size + formula.owned
    varying = formula.weight * statistic**formula.power / size**formula.size_power
    return formula.constant + (formula.per_row + formula.per_square * size) * size + varying


class Measure:
    """An objective bound to rows. It declares all that search, proofs and the walk need of it.

    Attributes
    ----------
    route : str
        The module of ``divsel.optimise.routes`` that proves its optimum.
    fast_rewards : {"sampled", "scarcest", "solved"}
        The module of ``divsel.conformal.stopping.rewards`` that ``rewards="fast"`` uses.
    is_searchable : bool
        Whether it has `search_data`.
    has_closed_form : bool
        Whether it has `optima`.
    reads_chances : bool
        Whether φ depends on the chances that `with_chances` gives it.
    move_cost : int
        How many times as long as usual a move of local search takes.
    """

    route: ClassVar[str]
    fast_rewards: ClassVar[Literal["sampled", "scarcest", "solved"]] = "sampled"
    is_searchable: ClassVar[bool] = True
    has_closed_form: ClassVar[bool] = False
    reads_chances: ClassVar[bool] = False
    move_cost: ClassVar[int] = 1
    name: str
    formula: Formula
    similarity: Similarity | None = None

    @property
    def fewest_members(self) -> int:
        """The smallest size at which φ is defined."""
        return 1

    @property
    def likeness(self) -> Similarity | None:
        """The plain similarity, for summaries and plots."""
        return self.similarity

    @property
    def empty(self) -> float:
        """φ of the empty set."""
        return 0.0

    @property
    def shown_grouping(self) -> Grouping | None:
        """The user's groups, if the objective has any."""
        return None

    def take(self, rows: np.ndarray) -> Self:
        """The same measure over those rows."""
        raise NotImplementedError

    def sparse_pairs(self) -> Any:
        """The similarities above 0, if they are few enough to search in place of the matrix."""
        return None

    def roughly(self) -> Self:
        """A measure that is quicker to search, and good enough for the walk to plan with."""
        return self

    def take_beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        """`take`, for sets that join the rows `owned`. Those count in φ, and in no limit."""
        return self._beside(rows, owned) if len(owned) else self.take(rows)

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        return self.take(rows)

    def with_chances(self, chances: np.ndarray) -> Self:
        """The same measure with each row's chance of being good, if it reads those."""
        return self

    def statistic(self, rows: np.ndarray) -> float:
        """The one number, besides its size, that `formula` reads of a set."""
        raise NotImplementedError

    def value(self, rows: np.ndarray) -> float:
        """φ of a set."""
        if len(rows) < self.fewest_members:
            return self.empty
        return float(evaluate(self.formula, len(rows), self.statistic(rows)))

    def figure(self, rows: np.ndarray) -> tuple[str, str]:
        """What to show people of a set: a name, and a number as text."""
        return self.name, f"{self.value(rows):.4g}"

    def groups_lacking(self, rows: np.ndarray) -> list[Any]:
        """The labels of the groups that φ needs a member of, and that none of those rows is in."""
        return []

    def search_data(self) -> SearchData:
        """What local search needs to track the statistic."""
        raise NotImplementedError

    def optima(self, available: np.ndarray, low: Any, high: Any) -> tuple[Any, Any]:
        """φ and size of the largest optimal set in each of many cases, with no constraints.

        ``available[case, row]`` is how many copies of the row there are. No two rows share a class.
        """
        raise NotImplementedError

    def leaving_keys(self, bad: np.ndarray, is_candidate: np.ndarray, caution: float) -> np.ndarray:
        """Sort keys for the diverse order: the highest leaves first, and ties leave together.

        `bad` and `is_candidate` are probabilities, and `caution` weighs `bad` against redundancy.
        """
        raise NotImplementedError

    def row_classes(self) -> np.ndarray:
        """A number for each row, equal only for rows that this measure cannot tell apart."""
        raise NotImplementedError

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        """Add rows to a Pyomo block, and return an expression that is largest where φ is."""
        raise NotImplementedError

    def store(self, n_rows: int) -> dict[str, Any] | None:
        """What a run record needs to compute φ; None if it cannot hold that."""
        return None

    @classmethod
    def load(cls, stored: dict[str, Any], n_rows: int) -> Self:
        """The measure that `store` described. Damage raises a ValueError or a KeyError."""
        raise NotImplementedError


def split_by_size(block: Any, amount: Any, size: Any, most: np.ndarray) -> list[Any]:
    """Variables that hold `amount` at the set's size and 0 at every other, to linearise a ratio.

    `most` bounds the amount at each size from ``size.lb`` to ``size.ub``.
    """
    pyo, sizes = pyomo(), range(size.lb, size.ub + 1)
    block.has_size = pyo.Var(sizes, domain=pyo.Binary)
    block.part = pyo.Var(sizes, domain=pyo.NonNegativeReals)
    block.split = pyo.ConstraintList()
    block.split.add(total(block.has_size.values()) == 1)
    block.split.add(dot(sizes, block.has_size.values()) == size)
    block.split.add(total(block.part.values()) == amount)
    for k, limit in zip(sizes, most.tolist()):
        block.split.add(block.part[k] <= limit * block.has_size[k])
    return list(block.part.values())
