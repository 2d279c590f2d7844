"""What a workbook's XML says of its cells, and the library that reads their values does not."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

from divsel.support.errors import InputError

_OFFICE_ENDINGS = (".xlsx", ".xlsm")
_PERCENT_FORMATS = ("9", "10")  # Excel's own, which a file does not spell out
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')  # a % in such a part of a format scales nothing
_OPEN_DOCUMENT = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}%s"


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (KeyError, ValueError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError) as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from error


def percentages(path: Path, sheet: str) -> set[tuple[int, int]]:
    """The row and column, from 0, of each cell that is shown as a percentage."""
    ending = path.suffix.lower()
    if ending not in (*_OFFICE_ENDINGS, ".ods") or not zipfile.is_zipfile(path):
        return set()
    with _opened(path) as archive:
        return set((_ods_percentages if ending == ".ods" else _xlsx_percentages)(archive, sheet))


def _xlsx_percentages(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int]]:
    if "xl/styles.xml" not in archive.namelist():
        return
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = dict.fromkeys(_PERCENT_FORMATS, "%")
    for entry in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[entry.attrib["numFmtId"]] = _LITERAL.sub("", entry.attrib["formatCode"])
    formats = (codes.get(xf.get("numFmtId", ""), "") for xf in styles.iterfind("{*}cellXfs/{*}xf"))
    if not (marked := {str(place) for place, code in enumerate(formats) if "%" in code}):
        return
    book, number = ElementTree.fromstring(archive.read("xl/workbook.xml")), 0
    for row in _rows(archive.read(_part_of(sheet, book, archive))):
        number, column = int(row.get("r", number + 1)), 0
        for cell in row.iterfind("{*}c"):
            letters = enumerate(reversed(cell.get("r", "").rstrip("0123456789")))
            column = sum((ord(c) - ord("@")) * 26**place for place, c in letters) or column + 1
            if cell.get("s", "0") in marked:
                yield number - 1, column - 1


def _ods_percentages(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int]]:
    def following(before: range, element: ElementTree.Element, kind: str) -> range:
        count = element.get(_OPEN_DOCUMENT % ("table", f"number-{kind}-repeated"), 1)
        return range(before.stop, before.stop + int(count))

    if b"percentage" not in (xml := archive.read("content.xml")):
        return
    tables = ElementTree.fromstring(xml).iterfind(".//{*}spreadsheet/{*}table")
    table, rows = {t.get(_OPEN_DOCUMENT % ("table", "name")): t for t in tables}[sheet], range(0)
    for row in table.iterfind(".//{*}table-row"):
        rows, columns = following(rows, row, "rows"), range(0)
        for cell in row:
            columns = following(columns, cell, "columns")
            if cell.get(_OPEN_DOCUMENT % ("office", "value-type")) == "percentage":
                yield from product(rows, columns)


def refuse_uncalculated(path: Path, sheet: str) -> None:
    """A program that writes a formula does not work it out: it stores no result, or a 0."""
    if path.suffix.lower() not in _OFFICE_ENDINGS or not zipfile.is_zipfile(path):
        return
    with _opened(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        results = _formula_results(archive.read(_part_of(sheet, book, archive)))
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
    for row in _rows(xml):
        for cell in row.iterfind("{*}c[{*}f]"):
            address, result = cell.get("r", "?"), cell.findtext("{*}v")
            if cell.get("t") != "str":  # only text can be empty
                result = result or None
            results.setdefault(address.rstrip("0123456789"), {})[address] = result
    return results


def _rows(xml: bytes) -> Iterator[ElementTree.Element]:
    """A sheet's rows, of which only one is in memory at a time."""
    for _, row in ElementTree.iterparse(io.BytesIO(xml)):
        if row.tag.endswith("}row"):
            yield row
            row.clear()
