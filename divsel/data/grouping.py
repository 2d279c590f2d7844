"""Group labels become numbered groups."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from divsel.data.attributes import Block, columns
from divsel.support.errors import InputError, refuse_rows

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
    def of(cls, block: Block) -> "Grouping":
        """Group by the block's column, or by the combination of its columns."""
        parts = [cls.of_column(values, name) for name, values in columns(block)]
        if not parts:
            raise InputError("there is no column to take the groups from")
        if len(parts) == 1:
            return parts[0]
        codes, pairs = pd.MultiIndex.from_arrays([part.codes for part in parts]).factorize()
        labels = (tuple(part.labels[i] for part, i in zip(parts, pair)) for pair in pairs)
        return cls(codes.astype(np.int64), tuple(labels))

    @classmethod
    def of_column(cls, values: Any, name: Hashable | None = None) -> "Grouping":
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

    def take(self, rows: np.ndarray) -> "Grouping":
        """The same groups, over those rows."""
        return Grouping(self.codes[rows], self.labels)

    def including(self, labels: Iterable[Hashable]) -> "Grouping":
        """The same groups, and with no rows any of these that is not among them."""
        return Grouping(self.codes, tuple(dict.fromkeys([*self.labels, *labels])))

    def counts(self, rows: Any = slice(None)) -> np.ndarray:
        """How many of those rows each group has."""
        return np.bincount(self.codes[rows], minlength=len(self.labels))

    def code(self, label: Hashable) -> int:
        """The number of a group that the user names."""
        if label not in self.labels:
            known = ", ".join(sorted(map(repr, self.labels))[:20])
            raise InputError(f"there is no group {label!r}; the groups are {known}")
        return self.labels.index(label)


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
