"""A text file's rows, under each separator that it may have."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

from divsel.cli.files.header import HEADER_WITHIN
from divsel.cli.files.table import refuse_too_long
from divsel.support.errors import InputError

SEPARATORS = "\t;,| "
ENCODINGS = ["utf-8", "windows-1252"]  # unless a byte-order mark names one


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
    content = path.read_bytes()
    if path.suffix.lower() == ".gz":
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path} cannot be unpacked: {error}") from error
    text = decode(content, str(path))
    refuse_too_long(path, text.count("\n") - HEADER_WITHIN)
    return text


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
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    try:
        yield from csv.reader(
            lines, delimiter=separator, skipinitialspace=separator == " ", strict=True
        )
    except csv.Error:
        yield Unreadable()
