"""Finding the header, and telling the titles above it and the units below it from data."""

import difflib
import re
from collections.abc import Sequence

import numpy as np

from divsel.files import numerals
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import first_few

HEADER_WITHIN = 100
_PUBCHEM_TAG = re.compile(r"RESULT_(TYPE|DESCR|UNIT|IS_[A-Z_]+|ATTR_[A-Z_]+)")
# What a row of units has under a column of text, and what stands for a missing number.
_NO_UNIT = re.compile(r"[-–—]*|#? ?units?:?|text|string|name|none|n/a|\(.*\)|\[.*\]", re.IGNORECASE)
_NO_NUMBER = re.compile(
    r"[-–—?.]*|[+-]?inf|n[./]?[adt]\.?|nan|null|none|<na>|missing|unknown|not .*|#.+", re.IGNORECASE
)


def n_filled(row: Sequence[str]) -> int:
    """How many cells are not blank."""
    return sum(map(bool, map(str.strip, row)))


def is_comment(row: Sequence[str]) -> bool:
    """A lone cell such as "# plate 7", or a code fence. "#12" is an ID."""
    return bool(row and re.match(r"#+(\s|$)|```", row[0])) and n_filled(row) == 1


def likeliest(head: list[list[str]], names: set[str]) -> tuple[int, int, int]:
    """The first of the widest rows with the most names: its place, its names and its width."""
    widths, best = list(map(n_filled, head)), (0, 0, 0)
    if not names and any(widths):
        # Titles are narrower than the header. Its first cell may be blank, as over an index.
        spans = [width and width + (not row[0].strip()) for width, row in zip(widths, head)]
        place = next(place for place, span in enumerate(spans) if 2 * span > max(widths))
        return place, 0, spans[place]
    for place in sorted(range(len(head)), key=lambda place: -widths[place]):
        found = len(names.intersection(map(plain_name, set(head[place]))))
        if (found, widths[place]) > best[1:]:
            best = (place, found, widths[place])
        if found == len(names):
            break
    return best


def _listed(row: Sequence[str]) -> str:
    present = [cell.strip() for cell in row if cell.strip()]
    return first_few((repr(cell[:40]) for cell in present), most=20)


class MissingColumn(InputError):
    """A table lacks the column `name`."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


class Header:
    """The row that names the columns. It must have the `wanted` ones."""

    def __init__(self, source: str, cells: list[str], number: int, wanted: Sequence[str]) -> None:
        self.source, self.cells, self.number = source, cells, number
        self.names = _names(cells)
        self.wanted = set(map(plain_name, wanted))
        present = set(map(plain_name, cells))
        # BindingDB names the columns of a target's first chain, and adds the others' with no names.
        self.ends_in_chains = any(name.startswith("number of protein chains") for name in present)
        for name in wanted:
            if plain_name(name) not in present:
                close = difflib.get_close_matches(name, [cell.strip() for cell in cells], 1)
                hint = (
                    f"did you mean {close[0]!r}?" if close else f"its columns are {_listed(cells)}"
                )
                raise MissingColumn(f"{source} has no column {name!r}; {hint}", name)

    def is_repeated_by(self, row: list[str], number: int) -> bool:
        """Whether a row is this header again. A header of other columns is refused."""
        names = _names(row)
        if names == self.names:
            return True
        shared = set(names) & set(self.names) - {""}
        if len(shared) > 1 and (self.wanted <= shared or 2 * len(shared) > n_filled(self.cells)):
            pair = sorted([(self.number, self.cells), (number, row)])
            both = " and ".join(f"row {place} ({_listed(cells)})" for place, cells in pair)
            raise InputError(
                f"{self.source} has two different headers, at {both}: "
                "put all the rows under one header"
            )
        return False

    def refuse_data_above(self, above: list[list[str]], below: list[list[str]]) -> None:
        """Rows above the header pass for titles only if they look unlike the rows below it."""
        rows = [(n, row) for n, row in enumerate(above, 1) if n_filled(row) and not is_comment(row)]
        if not rows:
            return
        for number, row in rows[:-1]:  # the last has no rows of its own
            self.is_repeated_by(row, number)
        filled, numeric = self._kinds(below)
        is_wanted = np.array([plain_name(cell) in self.wanted for cell in self.cells])
        needed = is_wanted & _mostly(numeric)
        # Some rows of data have gaps, but one footnote must not set the standard.
        width = np.quantile(filled.sum(1), 0.1, method="higher") if below else 0
        numbers = np.quantile(numeric.sum(1), 0.1, method="higher") if below else 0
        for (number, row), has, has_number in zip(rows, *self._kinds([row for _, row in rows])):
            is_wide = 2 * has.sum() > n_filled(self.cells)
            is_alike = has.sum() >= width and has_number.sum() >= numbers
            is_usable = needed.any() and has_number[needed].all() and has[is_wanted].all()
            if (is_alike and (is_wide or has.sum() > 1)) or (is_usable and is_wide):
                raise InputError(
                    f"{self.source} seems to have data at row {number} ({_listed(row)}), above "
                    f"its header at row {self.number}: move the header to the top or, if that "
                    "row is a title, delete it"
                )

    def n_unit_rows(self, below: list[list[str]]) -> int:
        """How many of the first rows describe the columns: PubChem's, or one row of units."""
        tagged = [bool(_PUBCHEM_TAG.fullmatch(row[0].strip())) for row in below]
        if len(below) < 2 or tagged[0]:
            return [*tagged, False].index(False)
        if self._kinds(below[:1])[1].any():
            return 0
        filled, numeric = self._kinds(below[1:])
        holds_numbers = 2 * numeric.sum(0) > filled.sum(0)
        cells = [(cell.strip(), holds) for cell, holds in zip(below[0], holds_numbers)]
        # A row with an ID or a structure is data, whatever stands in place of its numbers.
        is_unnamed = all(_NO_UNIT.fullmatch(cell) for cell, holds in cells if not holds)
        return int(is_unnamed and any(holds and not _NO_NUMBER.fullmatch(c) for c, holds in cells))

    def fitted(self, row: list[str]) -> list[str]:
        """A row, padded or cut to the header's length."""
        return (row + [""] * len(self.cells))[: len(self.cells)]

    def _kinds(self, rows: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
        """Which cells are filled, and which are numbers, perhaps censored."""
        texts = [cell.strip() for row in rows for cell in self.fitted(row)]
        numeric = numerals.are_numbers([text.lstrip("<>=≤≥~ ") for text in texts])
        filled, shape = np.array(list(map(bool, texts)), bool), (len(rows), len(self.cells))
        return filled.reshape(shape), numeric.reshape(shape)


def _mostly(marks: np.ndarray) -> np.ndarray:
    return 2 * marks.sum(0) > len(marks)


def _names(row: list[str]) -> list[str]:
    """A pasted file's byte-order mark leaves the quotation marks on its first name."""
    names = [plain_name(cell).strip('"') for cell in row]
    while names and not names[-1]:
        names.pop()
    return names
