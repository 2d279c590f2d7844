"""A file, as people save it, becomes a table of text.

The caller knows which columns it wants. The header is the row that has them, and the separator is
the one under which it does, so neither is guessed.
"""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from divsel.files import parquet, sdf, smi, text_files, workbook_xml, workbooks
from divsel.files.header import HEADER_WITHIN, Header, is_comment, likeliest, n_filled
from divsel.files.table import Table, chemical_format
from divsel.support.errors import InputError
from divsel.support.names import names_structures, plain_name
from divsel.support.wording import Text, first_few

FOOTER_ROWS, SAMPLE_ROWS, BATCH_ROWS = 6, 50, 2_000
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
    source: str,
    wanted: Sequence[str],
    decimal: str | None = None,
    *,
    bare: bool = False,
    structures: str | None = None,
    titles: str | None = None,
    n_jobs: int | None = None,
) -> Table:
    """Read the table that has the `wanted` columns. A `bare` list of one column needs no header.

    `structures` and `titles` are wanted columns for which an SDF's or a SMILES file's own will do.
    """
    path, kind, notes = file_of(source), chemical_format(source), list[Text]()
    if kind == "sdf" and bare and next(sdf.records(path), None) is None:
        # An SDF has no header, so this is how an empty selection is written.
        return Table(source, pd.DataFrame(columns=list(wanted), dtype=object), decimal)
    if kind is not None:
        needed = [name for name in wanted if name not in (structures, titles)]
        cells = (
            sdf.cells(path, n_jobs) if kind == "sdf" else _smi_cells(source, wanted, needed, notes)
        )
        table = _with_own_columns(Table(source, cells, decimal, notes=notes), structures, titles)
        Header(source, list(cells), 1, [table.own_name(name) for name in wanted])
        if kind == "sdf":
            if structures is None:  # or else they will be reported as they are left out
                _mention_unparsed(table)
            return table  # it has no footer
    elif path.suffix.lower() in parquet.ENDINGS:
        cells, typed = parquet.read(path)
        table = Table(source, cells, decimal, original=typed)
        Header(source, list(table.cells), 1, wanted)
    else:
        cells = _sheet_or_text_cells(source, wanted, bare, notes)
        table = Table(source, cells, decimal, notes=notes)
    refuse_totals(table)
    return table


def read_grid(source: str, decimal: str | None = None) -> Table:
    """Every row below any titles, with none taken for a header. The columns go by number."""
    best, readings = _best_reading(source, [])
    _refuse_several_sheets(source, best, readings)
    if best.width == 1:  # no other separator splits it
        best = max(readings, key=lambda reading: reading.width)
    # A lone word above the table is a title. A lone 0 is the tip of a triangle.
    place = next(
        (i for i, row in enumerate(best.head[: best.place]) if "".join(row).strip() == "0"),
        best.place,
    )
    head = best.head[place:]
    header = Header(source, [f"column {i + 1}" for i in range(max(map(len, head)))], place, [])
    cells = _frame(header.cells, _data_rows(header, chain(head, best.rest), []))
    return Table(source, cells.loc[:, (cells != "").any()], decimal)


def _sheet_or_text_cells(
    source: str, wanted: Sequence[str], bare: bool, notes: list[Text]
) -> pd.DataFrame:
    best, readings = _best_reading(source, wanted)
    is_list = bare and not best.found and all(r.width <= 1 for r in readings if r.way != " ")
    header = (
        Header(source, [wanted[0]], 0, wanted)
        if is_list
        else Header(source, best.head[best.place], best.place + 1, wanted)
    )
    _refuse_several_sheets(source, best, readings)
    return _cells(header, chain(best.head, best.rest), notes)


def _best_reading(source: str, wanted: Sequence[str]) -> tuple[_Reading, list[_Reading]]:
    """The likeliest way to read a text file or a workbook, and all the ways."""
    path, workbook = file_of(source), _WORKBOOK.fullmatch(source)
    ways = (
        workbooks.rows_by_sheet(path, workbook[2])
        if workbook
        else text_files.rows_by_separator(path)
    )
    names = set(map(plain_name, wanted))
    readings = [_Reading.of(rows, names, way) for way, rows in ways.items()]
    best = max(readings, key=lambda reading: reading.closeness)
    if workbook:
        workbook_xml.refuse_uncalculated(path, best.way)
    if not best.width:
        raise InputError(f"{source} is empty")
    return best, readings


def _refuse_several_sheets(source: str, best: _Reading, readings: list[_Reading]) -> None:
    sheets = [r.way for r in readings if r.found == best.found and r.width]
    if _WORKBOOK.fullmatch(source) and len(sheets) > 1:
        raise InputError(
            f"{source} has several sheets with these columns ({', '.join(map(repr, sheets))}): "
            f"name one, as in {source}:{sheets[0]}"
        )


def _smi_cells(
    source: str, wanted: Sequence[str], needed: Sequence[str], notes: list[Text]
) -> pd.DataFrame:
    ways, columns = smi.rows_by_separator(Path(source), needed or wanted, notes)
    if columns is not None:
        cells = _cells(Header(source, columns, 0, []), next(iter(ways.values())), notes)
        if not len(cells):
            raise InputError(f"{source} is empty")
        return cells
    first = {way: list(islice(rows, HEADER_WITHIN)) for way, rows in ways.items()}
    words = {cell for head in first.values() for row in head for cell in row}
    names = {plain_name(c) for c in words if re.fullmatch(r"#?\w+", c) and names_structures(c)}
    names |= set(map(plain_name, wanted))
    readings = [_Reading.of(chain(first[way], rows), names, way) for way, rows in ways.items()]
    # "Canonical SMILES,name" is not to be split at its space, though that would give "SMILES".
    best = max(readings, key=lambda r: (r.way != " " and r.width > 1 and r.found > 0, r.closeness))
    header = Header(source, best.head[best.place], best.place + 1, needed)
    return _cells(header, chain(best.head, best.rest), notes)


def _mention_unparsed(table: Table) -> None:
    if numbers := table.cells.index[table.cells["smiles"] == ""].tolist():
        table.notes.append(
            f"These records of {table.source} have no readable structure: {first_few(numbers)}."
        )


def _with_own_columns(table: Table, structures: str | None, titles: str | None) -> Table:
    """Let the file's own structures and titles stand for columns that it does not have."""
    aliases, names = {}, [name.strip() for name in table.cells]
    # However "smiles" is spelled, it means the structures, unless a field is spelled just so.
    is_field = structures is not None and structures in table and plain_name(structures) != "smiles"
    if structures is not None and structures not in names and not is_field:
        aliases[structures] = names[table.structure_place()]
    if titles is not None and titles not in table:
        place = table.title_place()
        if place is not None and any(table.cells.iloc[:, place]):
            aliases[titles] = names[place]
    for asked, own in aliases.items():
        if plain_name(asked) != plain_name(own):
            table.notes.append(
                f"{table.source} has no column {asked!r}, so its {own!r} is taken for that."
            )
    return replace(table, aliases=aliases)


@dataclass
class _Reading:
    """One way to read a file (a separator, or a sheet), and its likeliest header."""

    way: str
    head: list[list[str]]
    rest: Iterator[list[str]]
    place: int
    found: int
    width: int

    @classmethod
    def of(cls, rows: Iterator[list[str]], names: set[str], way: str) -> _Reading:
        head = list(islice(rows, HEADER_WITHIN))
        return cls(way, head, rows, *likeliest(head, names))

    @property
    def closeness(self) -> tuple[int, bool, int]:
        return self.found, self.way != " ", self.width  # spaces separate only as a last resort


def _cells(header: Header, rows: Iterator[list[str]], notes: list[Text]) -> pd.DataFrame:
    """The rows that hold data, indexed by their numbers as a spreadsheet shows them."""
    above = list(islice(rows, header.number))[:-1]
    skipped = {"titles": [number for number, row in enumerate(above, 1) if n_filled(row)]}
    data = _data_rows(header, rows, skipped.setdefault("comments", []))
    first = list(islice(data, SAMPLE_ROWS))
    n_units = header.n_unit_rows([row for _, row in first]) if header.number else 0
    skipped["units or descriptions"] = [number for number, _ in first[:n_units]]
    header.refuse_data_above(above, [row for _, row in first[n_units:]])
    frame = _frame(header.cells, chain(first[n_units:], data))
    for kind, numbers in skipped.items():
        if numbers:
            count = "row" if len(numbers) == 1 else f"{len(numbers):,} rows:"
            notes.append(f"Skipped as {kind} in {header.source}: {count} {first_few(numbers)}.")
    used = [bool(name.strip()) or any(frame.iloc[:, i]) for i, name in enumerate(header.cells)]
    return frame if all(used) else frame.loc[:, used]


def _data_rows(
    header: Header, rows: Iterable[list[str]], comments: list[int]
) -> Iterator[tuple[int, list[str]]]:
    """The rows under the header, with their numbers. Those of comments go to `comments`."""
    source, width = header.source, len(header.cells)
    # To compare every cell with the names is slow, so only rows that have this word are compared.
    word = max(" ".join(sorted(header.wanted)).split(), key=len, default="")
    as_word = re.compile(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])")
    for number, row in enumerate(rows, header.number + 1):
        text = " ".join(row).casefold()
        if not text.strip():
            if isinstance(row, text_files.Unreadable):
                raise InputError(f"{source} has a stray or unclosed quotation mark at row {number}")
            continue
        may_be_header = row == header.cells or (word and word in text and as_word.search(text))
        if may_be_header and header.is_repeated_by(row, number):
            continue
        if text[0] in "#`" and is_comment(row):
            comments.append(number)
            continue
        if len(row) > width and n_filled(row[width:]) and not header.ends_in_chains:
            raise InputError(
                f"{source} has {len(row)} cells at row {number}, and {width} in its "
                f"{'header' if header.number else 'other rows'}: "
                "name every column in a header or, if a cell holds the separator, quote that cell"
            )
        yield number, row if len(row) == width else header.fitted(row)


def _frame(names: list[str], rows: Iterator[tuple[int, list[str]]]) -> pd.DataFrame:
    """The rows are packed in batches, since a list for each would take most of the memory."""
    numbers, batches = array("q"), [np.empty((0, len(names)), object)]
    while True:
        cells: list[str] = []
        for number, row in islice(rows, BATCH_ROWS):
            numbers.append(number)
            cells += row
        if not cells:
            return pd.DataFrame(np.vstack(batches), np.array(numbers), names, object, copy=False)
        batch = np.fromiter(cells, object, len(cells)).reshape(-1, len(names))
        if len(batch) == BATCH_ROWS:
            _share_repeats(batch)
        batches.append(batch)


def _share_repeats(batch: np.ndarray) -> None:
    """Keep one copy of each text in the columns that repeat a few, as groups do."""
    for column in batch.T:
        sample = column[:100].tolist()
        # A single character is shared already, and a typed number must not merge with its text.
        if len(set(sample)) < 50 and len(max(sample, key=len)) > 1:
            cells, copies = column.tolist(), dict[str, str]()
            if set(map(type, cells)) == {str}:
                column[:] = np.fromiter(map(copies.setdefault, cells, cells), object, len(cells))


def refuse_totals(table: Table) -> None:
    """A footer of sums or means would pass for candidates, and often for the best predicted."""
    source, frame = table.source, table.cells
    for number, row in frame.iloc[1:].tail(FOOTER_ROWS).iterrows():
        place, cell = next(((i, cell) for i, cell in enumerate(row) if cell.strip()), (0, ""))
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
