"""A table of text, whose columns are read as names or as numbers on request."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel.files import numerals
from divsel.support.errors import MAX_ROWS, InputError, RowError
from divsel.support.names import names_structures, names_titles, plain_name
from divsel.support.wording import OPTION, Text

CHEMICAL_FORMATS = {".sdf": "sdf", ".sd": "sdf", ".smi": "smi", ".smiles": "smi"}


class TypedNumber(str):
    """The text of a number that its file stored as one, so that its point is a decimal point."""

    __slots__ = ()


def as_text(cell: Any) -> str:
    """A typed cell as it would be written."""
    if isinstance(cell, float):
        return TypedNumber(repr(cell).removesuffix(".0"))
    return "" if cell is None else str(cell)


def inert(text: str) -> str:
    """The text with nothing that would end an SD file's record."""
    return re.sub(r"\${4,}", lambda dollars: " ".join(dollars[0]), text.replace("\0", ""))


def one_line(text: str) -> str:
    """The text as the title of a structure can hold it."""
    return " ".join(inert(text).split())


def refuse_too_long(path: Path | str, n_rows: int) -> None:
    """Refuse a file past the limit on rows."""
    if n_rows > MAX_ROWS:
        raise InputError(f"{path} has over {MAX_ROWS:,} rows, the limit: use a random sample of it")


def chemical_format(path: str | os.PathLike[str]) -> str | None:
    """Either "sdf" or "smi", if a file's name says so. It may be gzipped."""
    return CHEMICAL_FORMATS.get(Path(os.fspath(path).lower().removesuffix(".gz")).suffix)


@dataclass(frozen=True, eq=False)
class Table:
    """Every cell is as it was written. The index holds each row's number in its source."""

    source: str
    cells: pd.DataFrame
    decimal: str | None = None  # "point" or "comma", if it is known
    aliases: Mapping[str, str] = field(default_factory=dict)  # the name asked for: its own
    structures: str | None = None  # the columns that an SDF or a SMILES file is written from
    titles: str | None = None
    id_column: str | None = None
    original: Any = None  # the data frame or the Arrow table that the cells are the text of
    dtypes: Sequence[str] = ()  # of that data frame's columns, which a campaign keeps without it
    notes: list[Text] = field(default_factory=list)  # on how it was read; its subsets share them

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, name: str) -> bool:
        return plain_name(self.own_name(name)) in self._places

    def own_name(self, name: str) -> str:
        """What this table calls a column that a flag names."""
        return self.aliases.get(name, name)

    def with_free_names(self, added: Mapping[str, Any]) -> dict[str, Any]:
        """Columns to add, renamed where the table has such a name already."""
        return {f"divsel_{name}" if name in self else name: v for name, v in added.items()}

    def holds_categories(self, name: str) -> bool:
        """Whether a data frame marks the column as categories, whatever those look like."""
        return bool(self.dtypes) and self.dtypes[self.place(name)] == "category"

    def take(self, rows: np.ndarray) -> Table:
        """Those rows."""
        return replace(self, cells=self.cells.iloc[rows])

    def place(self, name: str) -> int:
        """Where a column is. The exact name decides between columns that differ only in case."""
        name = self.own_name(name)
        places = self._places.get(plain_name(name), [])
        if len(places) > 1:
            places = [i for i in places if self.cells.columns[i].strip() == name] or places
        if any(not self.cells.iloc[:, i].equals(self.cells.iloc[:, places[0]]) for i in places[1:]):
            raise InputError(f"{self.source} has two columns called {name!r}: rename one")
        return places[0]

    def structure_place(self) -> int:
        """Where the SMILES are: as a flag says, or else as the columns' names do."""
        if self.structures is not None:
            return self.place(self.structures)
        names = [name.strip() for name in self.cells]
        fitting = [place for place, name in enumerate(names) if names_structures(name)]
        if not fitting and chemical_format(self.source):
            return 0
        if not fitting:
            raise InputError(
                f"{self.source} has no column of SMILES to write structures from: call one 'smiles'"
            )
        return min(fitting, key=lambda i: (names[i] != "smiles", "smiles" not in names[i].lower()))

    def title_place(self) -> int | None:
        """Where the rows' names are, if anywhere."""
        for name in (self.titles, "name"):
            if name is not None and name in self:
                return self.place(name)
        is_smi = chemical_format(self.source) == "smi" and self.cells.shape[1] > 1
        return 1 if is_smi and names_titles(self.cells.columns[1]) else None

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.cells):
            places.setdefault(plain_name(name), []).append(place)
        return places

    @cached_property
    def _array(self) -> np.ndarray:
        """The cells, since pandas is slow to hand out thousands of columns one by one."""
        return self.cells.to_numpy(object)

    def _column(self, name: str) -> list[str]:
        return self._array[:, self.place(name)].tolist()

    def stripped(self, name: str) -> np.ndarray:
        """A column without outer spaces, whose cells may be blank."""
        return np.fromiter(map(str.strip, self._column(name)), object, len(self))

    def text(self, name: str) -> np.ndarray:
        """A column without outer spaces. No cell may be blank."""
        cells = self._column(name)
        joined = "".join(cells)
        if not joined.isascii():
            cells = [unicodedata.normalize("NFC", cell).strip() for cell in cells]
        elif joined.split(maxsplit=1) != [joined]:
            cells = list(map(str.strip, cells))
        values = np.fromiter(cells, object, len(cells))
        if not all(cells):
            self.refuse(values == "", "an empty cell", "drop or fill it", name)
        return values

    def ids(self, name: str) -> pd.Index:
        """A column that names each row."""
        ids = pd.Index(self.text(name), dtype=object, name=name)
        self.refuse(ids.duplicated(), "a repeated ID", "give each row its own", name)
        return ids

    def plain_numbers(self, name: str, texts: np.ndarray | None = None) -> np.ndarray | None:
        """As `numbers`, if all are written as programs write them and none is in doubt."""
        cells = self._column(name) if texts is None else texts.tolist()
        values = numerals.plain(cells)
        if values is not None and np.isfinite(values).all() and self._means_point(cells):
            return values
        return None

    def numbers(self, name: str, texts: np.ndarray | None = None) -> np.ndarray:
        """A column as finite floats. `texts` stands in for its cells."""
        texts = self.text(name) if texts is None else texts
        if (values := self.plain_numbers(name, texts)) is not None:
            return values
        readings = numerals.readings(texts)
        is_typed = [isinstance(cell, TypedNumber) for cell in self._column(name)]
        if any(is_typed):
            readings["comma"][is_typed] = readings["point"][is_typed]
        mark = self.decimal or min(readings, key=lambda mark: np.isnan(readings[mark]).sum())
        self.refuse(
            ~np.isfinite(readings[mark]), "a value that is no number", "drop or fix it", name
        )
        point, comma = readings["point"], readings["comma"]
        if self.decimal is None and not np.isnan(comma + point).any() and (point != comma).any():
            # Every mark has three digits after it. Only the other columns can tell what it means.
            has_comma = any("," in text for text in texts)
            if (len(self._marks) != 1) if has_comma else ("comma" in self._marks):
                fault = "a number whose mark may be for decimals or for thousands"
                self.refuse(
                    point != comma,
                    fault,
                    t"pass {OPTION.decimal('point')} or {OPTION.decimal('comma')}",
                    name,
                )
            mark = min(self._marks) if has_comma else "point"
        return readings[mark]

    def _means_point(self, texts: list[str]) -> bool:
        """Whether nothing suggests that the points in plain numbers are for thousands."""
        if self.decimal is not None:
            return self.decimal == "point"
        return not numerals.could_be_thousands(texts) or "comma" not in self._marks

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that some column is sure to use."""
        marks = set()
        for _, cells in self.cells.head(1000).items():
            written = {cell.strip() for cell in cells.tolist() if type(cell) is not TypedNumber}
            fitting = numerals.fitting_marks(list(written - {""}))
            marks |= fitting if len(fitting) == 1 else set()
        return marks

    def refuse(self, wrong: Any, fault: str, advice: Text, name: str) -> None:
        """Raise an error about the first row that the boolean array `wrong` marks, if any."""
        if wrong.any():
            raise self.locate(RowError(fault, advice, np.flatnonzero(wrong), name))

    def locate(self, error: RowError) -> RowError:
        """Put the file, the row's number and the cell into an error."""
        unit = "record" if chemical_format(self.source) == "sdf" else "row"
        unit = "position" if isinstance(self.original, pd.DataFrame) else unit
        error.table, error.first = self.source, f"{unit} {self.cells.index[error.rows[0]]}"
        if isinstance(error.column, str) and error.column in self:
            cell = self.cells.iloc[error.rows[0], self.place(error.column)]
            error.first += f" ({cell[:60]!r})" if cell.strip() else ""
            error.column = self.own_name(error.column)
        return error


@contextmanager
def locating(tables: Mapping[str, Table]) -> Iterator[None]:
    """Trace the library's errors about its arguments back to the files they came from."""
    try:
        yield
    except RowError as error:
        raise tables[error.table].locate(error) if error.table in tables else error from None
