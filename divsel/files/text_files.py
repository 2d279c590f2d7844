"""A text file's rows, under each separator that it may have."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from divsel.files.header import HEADER_WITHIN
from divsel.files.table import refuse_too_long
from divsel.support.errors import InputError

SEPARATORS = "\t;,| "
ENCODINGS = ["utf-8", "windows-1252"]  # unless a byte-order mark names one
LONGEST_CELL = 2**31 - 1  # the most that the csv module takes on every system
_TABLE_IN_ARCHIVE = re.compile(r"(?!__MACOSX/).*\.(csv|tsv|tab|txt)", re.IGNORECASE)
# A cell between tabs that opens with a quotation mark. The group is set unless it is well quoted.
_OPENS_QUOTED = re.compile(rb'"(?<![^\t\r\n]")(?:(?:[^"]++|"")*+"(?![^\t\r\n])|([^\t\r\n]*))')


class Unreadable(list[str]):
    """Stands for a row whose quotation marks do not pair up."""


def rows_by_separator(path: Path) -> dict[str, Iterator[list[str]]]:
    """The rows are split only as they are asked for."""
    return split(text_of(path))


def split(text: str) -> dict[str, Iterator[list[str]]]:
    """A text's rows, by separator."""
    content = text.encode()  # a StringIO would take four bytes a character, for each separator
    return {separator: rows(content, separator) for separator in SEPARATORS}


def text_of(path: Path) -> str:
    """A whole file, unpacked and decoded."""
    content, ending = path.read_bytes(), path.suffix.lower()
    if ending == ".dwar":
        raise InputError(
            f"{path} is a DataWarrior file, which holds structures in a code of its own: "
            "in DataWarrior, save it as an SD file, or as text with a column of SMILES"
        )
    try:
        if ending == ".zip":
            text = _unzipped(content, path)
        else:
            text = decode(gzip.decompress(content) if ending == ".gz" else content, str(path))
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be unpacked: {error}") from error
    refuse_too_long(path, text.count("\n") - HEADER_WITHIN)
    return text


def _unzipped(content: bytes, path: Path) -> str:
    """The parts of one table, joined. ChEMBL's `_part2` and later ones may have no header."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = sorted(filter(_TABLE_IN_ARCHIVE.fullmatch, archive.namelist()))
        names.sort(key=len)  # so that part 10 follows part 9
        texts = [decode(archive.read(name), f"{name} in {path}") for name in names]
    if not names:
        raise InputError(f"{path} holds no .csv, .tsv or .txt file: unzip it, and name the table")
    headers = [text.partition("\n")[0].strip() for text in texts]
    for name, header in zip(names, headers):
        if header != headers[0] and not re.search(r"_part\d+\.", name):
            raise InputError(
                f"{path} holds files with different headers, {names[0]!r} and {name!r}: "
                "unzip it, and name one"
            )
    return "".join(text.removesuffix("\n") + "\n" for text in texts)


def decode(content: bytes, source: str) -> str:
    """Bytes as text. `source` names them in a refusal."""
    from bs4.dammit import UnicodeDammit  # slow to load, and not needed for Parquet or Excel

    decoded = UnicodeDammit(content, user_encodings=ENCODINGS)
    text, marked = decoded.unicode_markup or "", decoded.detector.sniffed_encoding
    if "\0" in text:
        raise InputError(
            f"{source} is not text: save it as CSV in UTF-8, or name it .xlsx or .parquet"
        )
    # Where ours fail, the library guesses with whatever is installed, and then replaces bytes.
    is_ours = decoded.original_encoding in ([marked] if marked else ENCODINGS)
    if decoded.markup and (decoded.contains_replacement_characters or not is_ours):
        raise InputError(
            f"{source} is damaged, or its encoding is not UTF-8, UTF-16 or Windows-1252: "
            "save it in UTF-8"
        )
    return text


def rows(content: bytes, separator: str) -> Iterator[list[str]]:
    """The rows, up to an `Unreadable` one. That is no error yet: the separator may be wrong."""
    if separator == "\t" and b"\t" in content:
        content = _OPENS_QUOTED.sub(_well_quoted, content)
    csv.field_size_limit(LONGEST_CELL)
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator == " ", strict=True)
    try:
        last_line = 0
        for row in reader:
            if reader.line_num > last_line + 1 and _swallows_rows(row, separator):
                raise csv.Error
            last_line = reader.line_num
            yield row
    except csv.Error:
        yield Unreadable()


def _well_quoted(cell: re.Match[bytes]) -> bytes:
    """Many programs write tabs with no quoting, so a cell such as `"Red" dye` is as it stands."""
    return cell[0] if cell[1] is None else b'"' + cell[0].replace(b'"', b'""') + b'"'


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Whether a cell of several lines is really whole rows, between two stray quotation marks."""
    if separator == "\t":
        return any(len(c.splitlines()) > 1 and c.count("\t") >= max(len(row) - 1, 1) for c in row)
    # Prose has commas and spaces, so here it takes several lines that are each as wide as a row.
    counts = [line.count(separator) for line in separator.join(row).splitlines() if line]
    return len(counts) > 2 and len(row) > 1 and set(counts) == {len(row) - 1}
