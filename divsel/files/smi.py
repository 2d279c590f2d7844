"""SMILES files, which may have no header, and whose cells may hold spaces without quotes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from divsel.files import numerals, text_files
from divsel.files.header import HEADER_WITHIN, is_comment, n_filled
from divsel.support.names import names_structures, names_titles, plain_name
from divsel.support.wording import Text

Ways = dict[str, Iterator[list[str]]]

# One cell, though it holds a space: a CXSMILES, or words that would pass for hydroxylamine.
_SPACED = re.compile(
    r'^ *([^\s,;"|]+ +\|[^|"\t\r\n]*\||NO (?:DATA|SMILES|STRUCTURE))(?![^\s,;])', re.MULTILINE
)
_AFTER_SMILES = re.compile(r'\s*(?:"[^"]*"|[^\s,;|]+)(?: *([\t,;|])|( ) *\S)')


def rows_by_separator(
    path: Path, wanted: Sequence[str], notes: list[Text]
) -> tuple[Ways, list[str] | None]:
    """The ways to split the file. With no header there is one way, and the columns' names."""
    text = _SPACED.sub(r'"\1"', text_files.text_of(path))
    head = [line for line in text[:1_000_000].splitlines()[:HEADER_WITHIN] if line.strip()]
    ways = text_files.split(text)
    if _has_header(ways, wanted):
        return text_files.split(text) | {" ": _under_header(_at_spaces(text))}, None
    # No SMILES holds a separator, so the file's is the one that follows most of them.
    found = Counter(match[1] or " " for match in map(_AFTER_SMILES.match, head) if match)
    separator = max(found, key=found.__getitem__, default="\t")

    def rows() -> Iterator[list[str]]:
        return _at_spaces(text) if separator == " " else text_files.split(text)[separator]

    widths = Counter(len(row) for row in rows() if n_filled(row) and not is_comment(row))
    width = max(widths, default=1)
    del widths[1]  # a SMILES with no name
    if separator == " " and width > 2:
        is_asked = any(name.isdigit() for name in wanted)
        if len(widths) > 1 or not (is_asked or _are_columns(rows(), width)):
            why = "differ in their numbers of words" if len(widths) > 1 else "have several words"
            notes.append(
                f"The lines of {path} {why}, so all that follows a SMILES is its name. "
                "To keep more columns, separate them with tabs."
            )
            return {separator: map(_with_whole_name, rows())}, ["smiles", "name"]
        if not is_asked:
            notes.append(
                f"In {path}, a name is one word, and the numbers after it are columns. "
                "If they belong to the name, put a tab after each SMILES."
            )
    elif separator != "\t" and len(widths) > 1:
        # A row that is wider than most may have the separator in its name, and will be refused.
        width = min(widths, key=lambda count: (-widths[count], count))
    names = ["smiles", "name", *map(str, range(3, width + 1))]
    return {separator: rows()}, names[:width]


def _are_columns(rows: Iterator[list[str]], width: int) -> bool:
    """Whether lines hold an ID and numbers, and not a name such as "acetic acid" or "Cpd 7"."""
    sample = list(islice((row for row in rows if len(row) == width), HEADER_WITHIN))
    names = [row[1] for row in sample]
    rest = [cell.lstrip("<>=~") for row in sample for cell in row[2:]]
    return 2 * len(set(names)) > len(names) and numerals.are_numbers(rest).mean() > 0.5


def _has_header(ways: Ways, wanted: Sequence[str]) -> bool:
    """A first line that merely fails to parse is no header: it is a row, to be reported."""
    names = {plain_name(name) for name in wanted if not name.isdigit()}
    for rows in ways.values():
        for place, row in enumerate(islice(rows, HEADER_WITHIN)):
            if not row or row[0].strip() == "NO SMILES":
                continue
            cells = set(map(plain_name, row))
            if "smiles" in cells or (names and names <= cells):
                return True
            if names_structures(row[0]) and (place == 0 or len(row) > 1) and " " not in row[0]:
                return True
            if place == 0 and any(re.fullmatch(r"\w*smiles", cell, re.IGNORECASE) for cell in row):
                return True
    return False


def _at_spaces(text: str) -> Iterator[list[str]]:
    for row in text_files.rows(text.replace("\t", " ").encode(), " "):
        yield row[:-1] if row and not row[-1] else row


def _under_header(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """Under a header of a SMILES and a name, the name may have spaces."""
    has_two = False
    for row in rows:
        yield _with_whole_name(row) if has_two else row
        has_two = has_two or (len(row) == 2 and names_structures(row[0]) and names_titles(row[1]))


def _with_whole_name(row: list[str]) -> list[str]:
    return [row[0], " ".join(row[1:])] if len(row) > 2 else row
