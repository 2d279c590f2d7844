"""A table of text, whose columns are read as names or as numbers on request."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, RowError
from . import numerals


def plain_name(name: str) -> str:
    """A column's name without case, invisible marks, or the way that its words are joined."""
    return (
        re.sub(r"[\s_\u200b\ufeff]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()
    )


@dataclass(frozen=True, eq=False)
class Table:
    """Every cell is as it was written. The index holds each row's number in the file."""

    source: str
    cells: pd.DataFrame
    decimal: str | None = None  # "point" or "comma", if it is known

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, name: str) -> bool:
        return plain_name(name) in map(plain_name, self.cells)

    def take(self, rows: np.ndarray) -> "Table":
        """Those rows."""
        return Table(self.source, self.cells.iloc[rows], self.decimal)

    def place(self, name: str) -> int:
        """Where a column is. The exact name decides between columns that differ only in case."""
        header = list(self.cells)
        places = [i for i, cell in enumerate(header) if plain_name(cell) == plain_name(name)]
        places = [i for i in places if header[i].strip() == name] or places
        if any(not self.cells.iloc[:, i].equals(self.cells.iloc[:, places[0]]) for i in places[1:]):
            raise InputError(f"{self.source} has two columns called {name!r}: rename one")
        return places[0]

    def text(self, name: str) -> np.ndarray:
        """A column without outer spaces. No cell may be blank."""
        cells = self.cells.iloc[:, self.place(name)]
        values = np.array([unicodedata.normalize("NFC", c).strip() for c in cells], dtype=object)
        self.refuse(values == "", "an empty cell", "drop or fill it", name)
        return values

    def ids(self, name: str) -> pd.Index:
        """A column that names each row."""
        ids = pd.Index(self.text(name), dtype=object, name=name)
        self.refuse(ids.duplicated(), "a repeated ID", "give each row its own", name)
        return ids

    def numbers(self, name: str, texts: np.ndarray | None = None) -> np.ndarray:
        """A column as finite floats. `texts` stands in for its cells."""
        texts = self.text(name) if texts is None else texts
        readings = numerals.readings(texts)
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
                self.refuse(point != comma, fault, "pass --decimal point or --decimal comma", name)
            mark = min(self._marks) if has_comma else "point"
        return readings[mark]

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that some column is sure to use."""
        marks = set()
        for _, cells in self.cells.head(1000).items():
            readings = numerals.readings([cell.strip() for cell in cells if cell.strip()])
            fitting = {mark for mark, values in readings.items() if not np.isnan(values).any()}
            marks |= fitting if len(fitting) == 1 else set()
        return marks

    def refuse(self, wrong: Any, fault: str, advice: str, name: str) -> None:
        """Raise an error about the first row that the boolean array `wrong` marks, if any."""
        if wrong.any():
            raise self.locate(RowError(fault, advice, np.flatnonzero(wrong), name))

    def locate(self, error: RowError) -> RowError:
        """Put the file, the row's number and the cell into an error."""
        error.table, error.first = self.source, f"row {self.cells.index[error.rows[0]]}"
        if isinstance(error.column, str) and error.column in self:
            cell = self.cells.iloc[error.rows[0], self.place(error.column)]
            error.first += f" ({cell[:60]!r})" if cell.strip() else ""
        return error


@contextmanager
def locating(tables: Mapping[str, Table]) -> Iterator[None]:
    """Trace the library's errors about its arguments back to the files they came from."""
    try:
        yield
    except RowError as error:
        raise tables[error.table].locate(error) if error.table in tables else error from None
