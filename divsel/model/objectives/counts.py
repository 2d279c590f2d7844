"""Objectives that read only how many members each group has."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from divsel.data.attributes import Block, On
from divsel.data.grouping import Grouping, turns
from divsel.data.terms import Traits
from divsel.model import reading
from divsel.model.describing import columns_read
from divsel.model.linear import dot, pyomo, total
from divsel.model.objectives import redundancy
from divsel.model.objectives.measure import Formula, Measure, SearchData, Statistic, split_by_size
from divsel.support.errors import InputError


@dataclass(frozen=True)
class Underrepresentation(Traits):
    """Make the smallest group's share as large as possible: φ = min_g N_g / |S|.

    Parameters
    ----------
    on : column name or list of names, optional
        Where the groups are. Several columns group by their combination.
    groups : list, optional
        The groups to balance. By default, all that occur in either table.
    """

    reads_groups = minds_each_group = True
    on: On = None
    groups: Iterable[Hashable] | None = None

    def __post_init__(self) -> None:
        if self.groups is not None:
            listed = [self.groups] if isinstance(self.groups, str) else self.groups
            object.__setattr__(self, "groups", tuple(dict.fromkeys(listed)))
            if not self.groups:
                raise InputError("groups is empty: name the groups to balance, or leave it out")

    @property
    def named_groups(self) -> list[Hashable]:
        """The groups to balance, if they were named."""
        return list(self.groups or ())

    def describe(self) -> list[str]:
        return [f"The largest share for the least represented group{columns_read(self.on, ', by')}"]

    def bind(self, z: Block) -> SmallestShare:
        """This objective on the rows of `z`."""
        grouping = Grouping.of(z, self.named_groups)
        counted = np.full(len(grouping.labels), self.groups is None)
        counted[[grouping.code(label) for label in self.named_groups]] = True
        return SmallestShare(grouping, counted)

    def wanted_shares(self, z: Block) -> tuple[Grouping, np.ndarray]:
        """Each group's wanted share in the balanced order."""
        measure = self.bind(z)
        return measure.grouping, measure.counted.astype(float)


@dataclass(frozen=True)
class Coverage(Traits):
    """Cover as many groups as possible, such as scaffolds on a plate of a given size.

    Parameters
    ----------
    on : column name or list of names, optional
        Where the groups are.
    """

    reads_groups = has_look_alikes = True
    on: On = None

    def describe(self) -> list[str]:
        return [f"The most groups covered{columns_read(self.on, ', by')}"]

    def bind(self, z: Block) -> GroupsCovered:
        """This objective on the rows of `z`."""
        grouping = Grouping.of(z)
        return GroupsCovered(grouping, np.ones(len(grouping.labels), dtype=bool))


@dataclass(frozen=True, eq=False)
class GroupCounts(Measure):
    """A measure of the counts of the `counted` groups."""

    route = "counts"
    has_closed_form = True
    tracked: ClassVar[Statistic]
    grouping: Grouping
    counted: np.ndarray

    @property
    def owned_counts(self) -> np.ndarray:
        """How many owned items each group has."""
        return np.zeros(len(self.counted), np.int64)

    @property
    def shown_grouping(self) -> Grouping | None:
        return self.grouping if self.counted.any() else None

    @property
    def counted_codes(self) -> np.ndarray:
        """Each row's number among the counted groups. All other groups share the next number."""
        numbers = np.where(self.counted, np.cumsum(self.counted) - 1, self.counted.sum())
        return numbers[self.grouping.codes]

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, grouping=self.grouping.take(rows))

    def search_data(self) -> SearchData:
        owned_counts = self.owned_counts[self.counted].astype(np.int64)
        return SearchData(self.tracked, group=self.counted_codes, owned_counts=owned_counts)

    def optima(self, available: np.ndarray, low: Any, high: Any) -> tuple[Any, Any]:
        by_group = np.zeros((len(available), len(self.counted)), np.int64)
        by_group[:, self.grouping.codes] = available
        return self.optimum(by_group, low, high)

    def row_classes(self) -> np.ndarray:
        return self.grouping.codes

    def store(self, n_rows: int) -> dict[str, Any]:
        return {"groups": self.grouping.codes, "counted": self.counted}

    @classmethod
    def load(cls, stored: dict[str, Any], n_rows: int) -> Self:
        counted = reading.array(stored, "counted", bool)
        codes = reading.array(stored, "groups", int, n_rows, below=len(counted))
        return cls(Grouping(codes, tuple(range(len(counted)))), counted)

    def optimum(self, available: np.ndarray, low: Any, high: Any) -> tuple[Any, Any]:
        """φ and size of the largest optimal set, with no constraints.

        `available` has the group counts on its last axis, and low ≤ high ≤ their sum.
        """
        raise NotImplementedError

    def most_even(self, size: int, rank: np.ndarray) -> np.ndarray:
        """The most even set of that size: the groups take turns, each with its best ranked."""
        order = np.argsort(rank)
        codes = self.grouping.codes[order]
        turn = np.where(self.counted[codes], turns(codes) + self.owned_counts[codes], np.inf)
        return order[np.argsort(turn, kind="stable")[:size]]

    def count_variable(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        """An integer expression that can rise to the statistic, and no further."""
        raise NotImplementedError

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        return self.count_variable(block, x, size)

    def _members(self, x: Sequence[Any]) -> list[list[Any]]:
        members: list[list[Any]] = [[] for _ in self.counted]
        for code, variable in zip(self.grouping.codes, x):
            members[code].append(variable)
        return [group for group, counted in zip(members, self.counted) if counted]


class Size(GroupCounts):
    """No objective: the larger the set, the better."""

    name = "size"
    tracked = Statistic.SIZE
    formula = Formula()

    @classmethod
    def of(cls, n_rows: int) -> Size:
        """The size of sets of that many rows."""
        return cls(Grouping(np.zeros(n_rows, np.int64), ("all",)), np.zeros(1, dtype=bool))

    def statistic(self, rows: np.ndarray) -> float:
        return len(rows)

    def optimum(self, available: np.ndarray, low: Any, high: Any) -> tuple[Any, Any]:
        return high, high

    def count_variable(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        return size


@dataclass(frozen=True, eq=False)
class SmallestShare(GroupCounts):
    """`Underrepresentation`, bound. `owned` has each group's count of owned items."""

    name = "smallest share"
    tracked = Statistic.FEWEST
    fast_rewards = "scarcest"
    owned: np.ndarray | None = None

    def __post_init__(self) -> None:
        formula = Formula(size_power=1.0, owned=float(self.owned_counts.sum()))
        object.__setattr__(self, "formula", formula)

    @property
    def owned_counts(self) -> np.ndarray:
        return super().owned_counts if self.owned is None else self.owned

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        return replace(self.take(rows), owned=self.owned_counts + self.grouping.counts(owned))

    def store(self, n_rows: int) -> dict[str, Any]:
        return super().store(n_rows) | ({} if self.owned is None else {"owned": self.owned})

    @classmethod
    def load(cls, stored: dict[str, Any], n_rows: int) -> Self:
        measure = super().load(stored, n_rows)
        reading.require(measure.counted.any(), "counted")
        if "owned" not in stored:
            return measure
        owned = reading.array(stored, "owned", int, len(measure.counted), below=2**40)
        return replace(measure, owned=owned)

    @property
    def empty(self) -> float:
        return -1 / max(int(self.counted.sum()), 1)

    def groups_lacking(self, rows: np.ndarray) -> list[Any]:
        lacking = self.counted & (self.grouping.counts(rows) == 0)
        return [self.grouping.labels[group] for group in np.flatnonzero(lacking)]

    def statistic(self, rows: np.ndarray) -> float:
        return int((self.grouping.counts(rows) + self.owned_counts)[self.counted].min())

    def optimum(self, available: np.ndarray, low: Any, high: Any) -> tuple[Any, Any]:
        joined = (available + self.owned_counts)[..., self.counted]
        return self.optimum_given(joined.min(axis=-1), low, high)

    def optimum_given(self, fewest: Any, low: Any, high: Any) -> tuple[Any, Any]:
        """`optimum`, from the count of the scarcest group, including its owned items.

        Filling every group to a higher count never lowers the share, so take the highest count that
        the size allows.
        """
        owned = np.sort(self.owned_counts[self.counted])
        totals = np.cumsum(owned)
        # `filling[g]` picks bring every group up to the owned count of group g.
        filling = np.arange(1, len(owned) + 1) * owned - totals
        filled = np.searchsorted(filling, high, side="right")
        each = np.minimum(fewest, (high + totals[filled - 1]) // filled)
        below = np.searchsorted(owned, each)
        needed = below * each - np.append(0, totals)[below]
        size = np.where(each > 0, np.maximum(low, needed), high)
        return each / (size + self.formula.owned), size

    def count_variable(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        pyo, owned = pyomo(), self.owned_counts[self.counted].tolist()
        block.fewest = pyo.Var(domain=pyo.Integers, bounds=(0, size.ub + min(owned)))
        block.groups = pyo.ConstraintList()
        for members, n_owned in zip(self._members(x), owned):
            block.groups.add(block.fewest <= total(members) + n_owned)
        return block.fewest

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        sizes = np.arange(size.lb, size.ub + 1) + self.formula.owned
        fewest = self.count_variable(block, x, size)
        parts = split_by_size(block, fewest, size, sizes // self.counted.sum())
        return dot(sizes[-1] ** 2 / sizes, parts)  # so that unequal shares differ by 1 or more


class GroupsCovered(GroupCounts):
    """`Coverage`, bound. A group that an owned item covers is not counted."""

    name = "groups covered"
    tracked = Statistic.COVERED
    formula = Formula()

    @property
    def shown_grouping(self) -> Grouping:
        return self.grouping

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        return replace(self.take(rows), counted=self.counted & (self.grouping.counts(owned) == 0))

    def leaving_keys(self, bad: np.ndarray, is_candidate: np.ndarray, caution: float) -> np.ndarray:
        return redundancy.by_group(self.grouping.codes, bad, is_candidate, caution)

    def statistic(self, rows: np.ndarray) -> float:
        return int(np.count_nonzero(self.grouping.counts(rows)[self.counted]))

    def optimum(self, available: np.ndarray, low: Any, high: Any) -> tuple[Any, Any]:
        return np.minimum(np.count_nonzero(available[..., self.counted], axis=-1), high), high

    def count_variable(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        pyo, present = pyomo(), [members for members in self._members(x) if members]
        present = present or [[]]  # solvers need a variable, even where nothing is left to cover
        block.covered = pyo.Var(range(len(present)), domain=pyo.Binary)
        block.groups = pyo.ConstraintList()
        for covered, members in zip(block.covered.values(), present):
            block.groups.add(covered <= total(members))
        return total(block.covered.values())
