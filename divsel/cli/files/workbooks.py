"""A workbook's sheets, as rows of text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from divsel.cli.files.table import as_text, plain_name
from divsel.support.errors import InputError, optional


def rows_by_sheet(path: Path, name: str | None) -> dict[str, Iterator[list[str]]]:
    """The sheet of that name, or else all of them."""
    calamine = optional("python_calamine", "python-calamine", "excel")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        chosen = [s for s in book.sheet_names if name is None or plain_name(s) == plain_name(name)]
        cells = {s: book.get_sheet_by_name(s).to_python(skip_empty_area=False) for s in chosen}
    except calamine.CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from error
    if not cells:
        raise InputError(f"{path} has no sheet {name!r}; it has {book.sheet_names}")
    return {sheet: (list(map(as_text, row)) for row in rows) for sheet, rows in cells.items()}


def refuse_uncalculated(path: Path, sheet: str) -> None:
    """A program that writes a formula does not work it out: it stores no result, or a 0."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(path):
        return
    try:
        with zipfile.ZipFile(path) as archive:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            results = _formula_results(archive.read(_part_of(sheet, book, archive)))
    except (KeyError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError) as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from error
    # Such a program also asks the spreadsheet to calculate everything when it opens the file.
    is_stale = any(e.get("fullCalcOnLoad") in ("1", "true") for e in book.iterfind("{*}calcPr"))
    for column in results.values():
        all_zero = is_stale and set(column.values()) <= {"0", ""}
        for address, result in column.items():
            if result is None or all_zero:
                raise InputError(
                    f"{path} has a formula that was never calculated, in cell {address} of sheet "
                    f"{sheet!r}: open it in a spreadsheet, recalculate it and save it"
                )


def _part_of(sheet: str, book: ElementTree.Element, archive: zipfile.ZipFile) -> str:
    """The name, within the archive, of a sheet's XML."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    entry = {e.get("name"): e for e in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    target = targets[{key.rpartition("}")[2]: value for key, value in entry.items()}["id"]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _formula_results(xml: bytes) -> dict[str, dict[str, str | None]]:
    """What is stored for each formula, by column and then by cell. None is nothing."""
    results: dict[str, dict[str, str | None]] = {}
    if not re.search(rb"[<:]f[ >/]", xml):
        return results
    for _, row in ElementTree.iterparse(io.BytesIO(xml)):
        if row.tag.endswith("}row"):
            for cell in row.iterfind("{*}c[{*}f]"):
                address, result = cell.get("r", "?"), cell.findtext("{*}v")
                if cell.get("t") != "str":  # only text can be empty
                    result = result or None
                results.setdefault(address.rstrip("0123456789"), {})[address] = result
            row.clear()
    return results
