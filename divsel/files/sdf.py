"""SD files, one record at a time.

RDKit reads and draws the structures. The fields are handled here, because RDKit drops those of a
record that does not parse, keeps one of a repeated field, and lets a value end its record.
"""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from divsel.chem.blocks import blocks_of_smiles, smiles_of_blocks
from divsel.files.table import as_text, inert, one_line, refuse_too_long
from divsel.files.text_files import decode
from divsel.support.errors import InputError
from divsel.support.names import plain_name

BATCH, CHUNK = 20_000, 500  # the records in memory at once, and in one worker's task
_COUNTS = re.compile(r"^[ \d]{6}.*V[23]000 *$", re.MULTILINE)
_BLOCK_END = re.compile(r"\nM  END.*")
# As in ">  <pIC50>  (1)", "> 25 <pIC50>" or "> DT7". A value such as "> 100" names no field.
_FIELD = re.compile(r"\n>(?:[ \t]*|[ \t][^<\n]*)<(.*)>.*|\n> +(DT\d+).*")


def cells(path: Path, n_jobs: int | None = None) -> pd.DataFrame:
    """The columns `smiles` and `name` and then the fields, as text, indexed by record number."""
    # This loads joblib, which no other format needs.
    from divsel.support.parallel import RDKIT_START_SECONDS, in_workers, progress_bar

    smiles, titles, columns = list[str](), list[str](), dict[str, list[str]]()
    stream = iter(progress_bar(None, "records", records(path)))
    while True:
        blocks, copies = [], dict[str, str]()  # many fields repeat one long text
        for record in islice(stream, BATCH):
            block, fields = parts(record)
            for name, value in fields.items():
                column = columns.setdefault(name, [])
                column += [""] * (len(titles) - len(column)) + [copies.setdefault(value, value)]
            titles.append(block.partition("\n")[0])
            blocks.append(block)
        if not blocks:
            break
        refuse_too_long(path, len(titles))
        chunks = [blocks[start : start + CHUNK] for start in range(0, len(blocks), CHUNK)]
        jobs = n_jobs if len(chunks) > 1 else 1
        smiles += chain(*in_workers(smiles_of_blocks, chunks, jobs, RDKIT_START_SECONDS))
    if not titles:
        raise InputError(f"{path} is empty")
    if not any(smiles) and not columns:
        raise InputError(f"{path} has no structures or fields: check that it is an SD file")
    for column in columns.values():
        column += [""] * (len(titles) - len(column))
    return pd.DataFrame(_named(smiles, titles, columns), range(1, len(titles) + 1), dtype=object)


def _named(
    smiles: list[str], titles: list[str], fields: dict[str, list[str]]
) -> dict[str, list[str]]:
    """A field gives way to a column of just its name. Titles that add nothing give way to it."""
    own = {"smiles": smiles, "name": titles}
    for name, values in fields.items():
        if plain_name(name) == "name" and (values == titles or not "".join(titles).strip()):
            own.pop("name", None)
    columns = dict(own)
    for name, values in fields.items():
        columns[_unused(f"{name}_field" if name in own else name, columns)] = values
    return columns


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    unused, count = name, 1
    while unused in taken:
        count += 1
        unused = f"{name}_{count}"
    return unused


def records(path: Path) -> Iterator[str]:
    """Each record's text, without its `$$$$`."""
    for number, lines in enumerate(_lines_by_record(path), 1):
        record = "".join(lines)
        if "\0" in record:
            raise InputError(f"{path} is not text in UTF-8 or Windows-1252: save it in UTF-8")
        if not record.isascii():
            record = decode(record.encode("latin-1"), f"{path} record {number}")
        if len(_BLOCK_END.findall(record)) > 1:
            raise InputError(
                f"{path} has two structures in record {number}: put a line of $$$$ between them"
            )
        yield _with_three_header_lines(record)


def _lines_by_record(path: Path) -> Iterator[list[str]]:
    opened: Any = gzip.open if path.suffix.lower() == ".gz" else open
    lines: list[str] = []
    try:
        with opened(path, "rt", encoding="latin-1") as file:  # which keeps every byte
            for line in file:
                if line[0] == "$" and line.rstrip() == "$$$$":
                    if any(map(str.strip, lines)):
                        yield lines
                    lines = []
                else:
                    lines.append(line)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked: {error}") from error
    if any(map(str.strip, lines)):
        yield lines


def _with_three_header_lines(record: str) -> str:
    """Editors add blank lines between records, and trim away a blank title."""
    if (counts := _COUNTS.search(record)) is None:
        return record
    extra = record.count("\n", 0, counts.start()) - 3
    if extra <= 0:
        return "\n" * -extra + record
    *above, rest = record.split("\n", extra)
    return record if "".join(above).strip() else rest


def parts(record: str) -> tuple[str, dict[str, str]]:
    """A record's mol block and its fields. A second field called `x` is `x_2`."""
    start = end.end() if (end := _BLOCK_END.search(record)) else 0
    before, *pieces = _FIELD.split(record[start:])
    fields: dict[str, str] = {}
    for name, number, value in zip(pieces[::3], pieces[1::3], pieces[2::3]):
        fields[_unused((name or number or "").strip(), fields)] = value.strip()
    return record[:start] + before + "\n", fields


def picked(path: Path, numbers: list[int]) -> list[str]:
    """The records with those numbers, in that order, from a second pass over the file."""
    wanted = set(numbers)
    read = enumerate(islice(records(path), max(wanted, default=0)), 1)
    found = {number: record for number, record in read if number in wanted}
    if missing := wanted - set(found):
        raise InputError(f"{path} has no record {min(missing)}: it may have changed")
    return [found[number] for number in numbers]


def drawn(smiles: Iterable[str], titles: Iterable[str]) -> list[str]:
    """Records with 2D coordinates and no fields."""
    blocks = blocks_of_smiles(smiles)
    return [one_line(title) + block[block.index("\n") :] for title, block in zip(titles, blocks)]


def content(records: Iterable[str], added: Iterable[Iterable[tuple[Any, Any]]]) -> bytes:
    """An SD file of the records, each followed by more fields, as pairs of a name and a value."""
    texts = []
    for record, fields in zip(records, added):
        record = record.removesuffix("\n") + "\n"
        if not _BLOCK_END.search(record) or parts(record)[1]:
            # The last field needs one blank line to end it, after a line for its value.
            record = record if record.endswith("\n\n") else record + "\n"
        else:
            record = record.rstrip() + "\n"
        texts += [record, *(_field(name, value) for name, value in fields), "$$$$\n"]
    return "".join(texts).encode()


def _field(name: Any, value: Any) -> str:
    """A blank line would end the field, and some other lines would start something new."""
    lines = [line for line in inert(as_text(value)).splitlines() if line.strip()]
    lines = [f" {x}" if _FIELD.match(f"\n{x}") or x.startswith("M  END") else x for x in lines]
    label = one_line(str(name)).replace("<", "(").replace(">", ")")
    return "\n".join([f">  <{label}>", *(lines or [""]), "", ""])
