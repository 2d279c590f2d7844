"""A file, as people save it, becomes a table of text.

The command knows which columns it wants. The header is the row that has them, and the separator is
the one under which it does, so neither is guessed.
"""

import csv
import difflib
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from bs4.dammit import UnicodeDammit

from ..errors import InputError, optional
from ..inputs import MAX_ROWS
from .table import Table, plain_name

HEADER_WITHIN, FOOTER_ROWS = 100, 6
SEPARATORS = "\t;,|"
_TOTALS = re.compile(
    r"\s*((grand )?totals?|sum|average|avg|mean|median|sd|st\.? ?dev|std|min|max|count):?\s*",
    re.IGNORECASE,
)
_WORKBOOK = re.compile(r"(.*\.(?:xls[xmb]?|ods))(?::(.+))?", re.IGNORECASE)


def file_of(source: str) -> Path:
    """The file that an argument names, without any sheet."""
    workbook = _WORKBOOK.fullmatch(source)
    return Path(workbook[1] if workbook else source)


def read_table(
    source: str, wanted: Sequence[str], decimal: str | None = None, *, bare: bool = False
) -> Table:
    """Read the table that has the `wanted` columns. A `bare` list of one column needs no header."""
    names = {plain_name(name) for name in wanted}
    readings = [_Reading.of(rows, names, sheet) for sheet, rows in _ways_to_read(source)]
    best = max(readings, key=lambda reading: reading.merit)
    if not best.width:
        if bare:
            return Table(source, pd.DataFrame({wanted[0]: []}, dtype=object), decimal)
        raise InputError(f"{source} is empty")
    if bare and not best.found and all(r.width <= 1 for r in readings if r.sheet != " "):
        return Table(source, _frame(source, [wanted[0]], readings[0].all_rows(), 1), decimal)
    header = best.head[best.place]
    for name in wanted:
        _refuse_missing(source, name, header)
    if len(sheets := [r.sheet for r in readings if r.found == best.found]) > 1 and _WORKBOOK.match(
        source
    ):
        raise InputError(
            f"{source} has several sheets with these columns ({', '.join(map(repr, sheets))}): "
            f"name one, as in {source}:{sheets[0]}"
        )
    rows = islice(best.all_rows(), best.place + 1, None)
    return Table(source, _frame(source, header, rows, best.place + 2), decimal)


@dataclass
class _Reading:
    """One way to read a file (a separator, or a sheet), and its likeliest header."""

    sheet: str
    head: list[list[str]]
    rest: Iterator[list[str]]
    place: int
    found: int
    width: int

    @classmethod
    def of(cls, rows: Iterator[list[str]], names: set[str], sheet: str) -> "_Reading":
        head = list(islice(rows, HEADER_WITHIN))
        scores = [
            (len(names.intersection(map(plain_name, row))), sum(map(bool, map(str.strip, row))))
            for row in head
        ]
        best = max(scores, default=(0, 0))
        return cls(sheet, head, rows, scores.index(best) if scores else 0, *best)

    @property
    def merit(self) -> tuple[int, bool, int]:
        return self.found, self.sheet != " ", self.width  # spaces separate only as a last resort

    def all_rows(self) -> Iterator[list[str]]:
        yield from self.head
        yield from self.rest


def _ways_to_read(source: str) -> list[tuple[str, Iterator[list[str]]]]:
    path = file_of(source)
    content = path.read_bytes()
    if workbook := _WORKBOOK.fullmatch(source):
        return _sheets(path, content, workbook[2])
    if path.suffix.lower() in (".parquet", ".pq"):
        return [("", _parquet_rows(path, content))]
    if path.suffix.lower() == ".gz":
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path} cannot be unpacked: {error}") from error
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(
            f"{path} is not text: save it as CSV in UTF-8, or name it .xlsx or .parquet"
        )
    _refuse_too_long(path, text.count("\n") - HEADER_WITHIN)
    lines = io.StringIO(text, newline="").readlines()
    return [(separator, _text_rows(lines, separator)) for separator in f"{SEPARATORS} "]


def _text_rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    """The rows, up to an `_Unreadable` one. That is no error yet: the separator may be wrong."""
    try:
        yield from csv.reader(
            lines, delimiter=separator, skipinitialspace=separator == " ", strict=True
        )
    except csv.Error:
        yield _Unreadable()


class _Unreadable(list[str]):
    pass


def _sheets(path: Path, content: bytes, name: str | None) -> list[tuple[str, Iterator[list[str]]]]:
    calamine = optional("python_calamine", "python-calamine", "excel")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        chosen = [s for s in book.sheet_names if name is None or plain_name(s) == plain_name(name)]
        cells = {s: book.get_sheet_by_name(s).to_python(skip_empty_area=False) for s in chosen}
    except calamine.CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from error
    if not cells:
        raise InputError(f"{path} has no sheet {name!r}; it has {book.sheet_names}")
    return [(sheet, (list(map(as_text, row)) for row in rows)) for sheet, rows in cells.items()]


def _parquet_rows(path: Path, content: bytes) -> Iterator[list[str]]:
    arrow, parquet = (optional(m, "pyarrow", "parquet") for m in ("pyarrow", "pyarrow.parquet"))
    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        _refuse_too_long(path, file.metadata.num_rows)
        table = file.read()
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error
    names = [name for name in table.column_names if not name.startswith("__index_level_")]
    columns = [table[name] for name in names]
    for place, column in enumerate(columns):
        with suppress(arrow.ArrowException):  # this keeps a float32's short form
            columns[place] = column.cast(arrow.string())
    yield names
    yield from (list(map(as_text, row)) for row in zip(*(c.to_pylist() for c in columns)))


def as_text(cell: Any) -> str:
    """A typed cell as it would be written."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


def _refuse_too_long(path: Path, n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise InputError(f"{path} has over {MAX_ROWS:,} rows, the limit: use a random sample of it")


def _refuse_missing(source: str, name: str, header: list[str]) -> None:
    if plain_name(name) not in map(plain_name, header):
        present = [cell.strip() for cell in header if cell.strip()]
        close = difflib.get_close_matches(name, present, 1)
        listed = ", ".join(repr(cell[:40]) for cell in present[:20]) + ", ..." * (len(present) > 20)
        hint = f"did you mean {close[0]!r}?" if close else f"its columns are {listed}"
        raise InputError(f"{source} has no column {name!r}; {hint}")


def _frame(source: str, header: list[str], rows: Iterable[list[str]], first: int) -> pd.DataFrame:
    """The rows that hold data, indexed by their numbers as a spreadsheet shows them."""
    width = max(place + 1 for place, name in enumerate(header) if name.strip())
    kept, numbers = [], []
    for number, row in enumerate(rows, first):
        if isinstance(row, _Unreadable):
            raise InputError(f"{source} has a stray or unclosed quotation mark at row {number}")
        if len(row) > len(header) and "".join(row[len(header) :]).strip():
            raise InputError(
                f"{source} has {len(row)} cells at row {number}, and {len(header)} in its header: "
                "put quotation marks around a cell that holds the separator"
            )
        is_comment = (
            width > 1 and row and row[0].startswith(("#", "```")) and not "".join(row[1:]).strip()
        )
        if "".join(row).strip() and row != header and not is_comment:
            kept.append(
                row if len(row) == len(header) else (row + [""] * len(header))[: len(header)]
            )
            numbers.append(number)
    frame = pd.DataFrame(kept, numbers, header, dtype=object)
    _refuse_totals(source, frame)
    used = [bool(name.strip()) or any(frame.iloc[:, i]) for i, name in enumerate(header)]
    return frame.loc[:, used]


def _refuse_totals(source: str, frame: pd.DataFrame) -> None:
    """A footer of sums or means would pass for candidates, and often for the best predicted."""
    for number, row in frame.iloc[1:].tail(FOOTER_ROWS).iterrows():
        place, cell = next((i, cell) for i, cell in enumerate(row) if cell.strip())
        if not _TOTALS.fullmatch(cell):
            continue
        # A surname or a state can be such a word too, but then its row is as full as the first.
        is_sparse = sum(map(bool, row)) < sum(map(bool, frame.iloc[0]))
        is_plain = len(cell.strip()) > 3 and (frame.iloc[:, place] == cell).sum() == 1
        if is_sparse or is_plain:
            raise InputError(
                f"{source} seems to end in a row of totals ({cell!r} at row {number}): "
                "delete it or, if it is data, move it up"
            )
