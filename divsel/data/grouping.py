"""Group labels become numbered groups."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from divsel.data.attributes import Block, columns, dense
from divsel.support.errors import InputError, refuse_rows
from divsel.support.wording import first_few

_RING_SMILES = re.compile(
    r"(?=.*1.*[A-Za-z].*[A-Za-z].*1)(Cl|Br|[BCNOPSFIbcnops]|\[[^]]+]|[-\d()=#/\\%.*])+"
)
_STRAY_MARKS = re.compile(r"""^["'“‘.](?=[^\W\d])|[\s.,;:!?。]+$|(?<=[^\W\d]{2})["'”’]$""")
_WORD_BREAKS = re.compile(r"(?<=[^\W\d_]{2})[-_\s]+(?=[^\W\d_]{2})|(?<=\s)\s")


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each row's group. Groups are numbered as they first appear, so no name affects a result."""

    codes: np.ndarray
    labels: tuple[Hashable, ...]

    @classmethod
    def of(cls, block: Block, named: Iterable[Hashable] = ()) -> Grouping:
        """Group by the block's column, or by the combination of its columns.

        A group that the user has `named` stays, with no rows, if the block has lost them all.
        """
        parts = [cls.of_column(values, name) for name, values in columns(block)]
        if not parts:
            raise InputError("there is no column to take the groups from")
        codes, labels = parts[0].codes, parts[0].labels
        if len(parts) > 1:
            codes, pairs = pd.MultiIndex.from_arrays([part.codes for part in parts]).factorize()
            labels = tuple(tuple(part.labels[i] for part, i in zip(parts, pair)) for pair in pairs)
        if isinstance(block, GroupLabels):
            labels = tuple(dict.fromkeys([*labels, *(g for g in named if g in block.known)]))
        return cls(codes.astype(np.int64, copy=False), labels)

    @classmethod
    def of_column(cls, values: Any, name: Hashable | None = None) -> Grouping:
        """Group by one column."""
        codes, found = pd.factorize(np.asarray(values))
        refuse_rows(codes < 0, "a missing group", "drop the row, or name its group", name)
        labels = tuple(found.tolist())
        seen: dict[str, Hashable] = {}
        for code, label in enumerate(labels):
            twin = seen.setdefault(_plain(label), label)
            if twin is not label:
                fault = f"the group {label!r}, which differs from {twin!r} only in spelling,"
                refuse_rows(codes == code, fault, "write each group one way", name)
        return cls(codes.astype(np.int64), labels)

    def take(self, rows: np.ndarray) -> Grouping:
        """The same groups, over those rows."""
        return Grouping(self.codes[rows], self.labels)

    def counts(self, rows: Any = slice(None)) -> np.ndarray:
        """How many of those rows each group has."""
        return np.bincount(self.codes[rows], minlength=len(self.labels))

    def code(self, label: Hashable) -> int:
        """The number of a group that the user names."""
        if label not in self.labels:
            known = first_few(sorted(map(repr, self.labels)), 20)
            raise InputError(f"there is no group {label!r}; the groups are {known}")
        return self.labels.index(label)


class GroupLabels(pd.DataFrame):
    """A block that still knows all its groups after rows are taken from it."""

    _metadata = ["known"]  # noqa: RUF012  pandas hands these on to a subset
    known: frozenset[Hashable]

    @property
    def _constructor(self) -> type[GroupLabels]:
        return GroupLabels

    @classmethod
    def of(cls, block: Block, named: Iterable[Hashable]) -> GroupLabels:
        """The block with its groups, which must include those that the user has named."""
        if isinstance(block, cls):
            return block
        grouping = Grouping.of(block)
        for label in named:
            grouping.code(label)
        if not isinstance(block, pd.DataFrame):
            kind = block.dtype if block.dtype.kind in "biuf" else object  # so no label is converted
            names = [None] if block.ndim == 1 else None
            block = pd.DataFrame(dense(block).astype(kind), columns=names, dtype=kind)
        labels = cls(block)
        labels.known = frozenset(grouping.labels)
        return labels


def _plain(label: Hashable) -> str:
    """The label without slips of typing. Signs stay, since A+ is not A-, nor C# C.

    Case goes too, unless it is chemistry, as in c1ccccc1.
    """
    text = str(label)
    if not text.isascii():  # such as full-width letters, and marks that take no space
        letters = unicodedata.normalize("NFKC", text)
        text = "".join(c for c in letters if unicodedata.category(c) != "Cf")
    if _RING_SMILES.fullmatch(text := text.strip()):
        return text
    text = _STRAY_MARKS.sub("", text) or text
    return _WORD_BREAKS.sub("", re.sub(r"^(-?\d+)\.0+$", r"\1", text)).casefold()


def turns(codes: np.ndarray) -> np.ndarray:
    """For each row, how many earlier rows have the same code."""
    by_code, counts = np.argsort(codes, kind="stable"), np.bincount(codes)
    earlier = np.empty(len(codes), np.int64)
    earlier[by_code] = np.arange(len(codes)) - np.repeat(np.cumsum(counts) - counts, counts)
    return earlier
