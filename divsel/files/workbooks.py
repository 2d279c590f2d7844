"""A workbook's sheets, as rows of text."""

import io
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from divsel.files import workbook_xml
from divsel.files.table import TypedNumber, as_text
from divsel.support.errors import InputError, optional
from divsel.support.names import plain_name


def rows_by_sheet(path: Path, name: str | None) -> dict[str, Iterator[list[str]]]:
    """The sheet of that name, or else all of them."""
    calamine = optional("python_calamine", "python-calamine", "excel")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        chosen = [s for s in book.sheet_names if name is None or plain_name(s) == plain_name(name)]
        sheets = ((s, book.get_sheet_by_name(s, load_merged_cells=False)) for s in chosen)
        cells = {s: sheet.to_python(skip_empty_area=False) for s, sheet in sheets}
    except calamine.CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from error
    if not cells:
        raise InputError(f"{path} has no sheet {name!r}; it has {book.sheet_names}")
    return {sheet: _rows(path, sheet, rows) for sheet, rows in cells.items()}


def _rows(path: Path, sheet: str, rows: list[list[Any]]) -> Iterator[list[str]]:
    """A cell that shows 59% holds 0.59. It gets its sign back, as it would in a CSV file."""
    percentages = workbook_xml.percentages(path, sheet) if rows else set()
    for number, row in enumerate(rows):
        yield [
            TypedNumber(f"{Decimal(repr(cell)).scaleb(2).normalize():f}%")
            if percentages and (number, place) in percentages and type(cell) in (int, float)
            else as_text(cell)
            for place, cell in enumerate(row)
        ]
