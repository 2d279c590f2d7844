"""Results become files: all of them whole or none, and never in an input's place."""

import csv
import gzip
import io
import math
import signal
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel.files import numerals, parquet, sdf
from divsel.files.reading import file_of
from divsel.files.table import CHEMICAL_FORMATS, Table, TypedNumber, as_text, chemical_format
from divsel.files.typed import typed_rows
from divsel.support.errors import InputError, optional
from divsel.support.files import replacing, standard_output, sync, try_replacing
from divsel.support.names import names_structures
from divsel.support.wording import Keyword, Text

FORMULA_STARTS = ("=", "+", "-", "@")
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
# What each kind of output needs, so that its absence shows before the work is done.
_NEEDS = {
    ".xlsx": ("xlsxwriter", "xlsxwriter", "excel"),
    ".parquet": ("pyarrow", "pyarrow", "parquet"),
    **dict.fromkeys((".sdf", ".sd"), ("rdkit", "rdkit", "chem")),
    **dict.fromkeys((".png", ".svg", ".pdf"), ("matplotlib", "matplotlib", "plot")),
}
# No ending at all is for pipes and devices.
_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".tab", ".txt", "")
_ENDINGS = {
    "out": (*_TABLE_ENDINGS, *CHEMICAL_FORMATS),
    "left_out": _TABLE_ENDINGS,
    "scores": _TABLE_ENDINGS,
    "rest": (*_TABLE_ENDINGS, *CHEMICAL_FORMATS),
    "record": (".json", ".txt", ""),
    "plot": (".png", ".svg", ".pdf"),
    "report": (".html", ".htm"),
    "write": (".mps", ".lp"),
}


def check_outputs(sources: Sequence[str], **outputs: str | None) -> None:
    """Refuse outputs, by keyword, that could not be written or would destroy something."""
    taken: dict[Path, Text] = {file_of(source): "an input file" for source in sources}
    for name, given in outputs.items():
        if given is None:
            continue
        keyword = Keyword(name)
        path, ending = Path(given), Path(given).suffix.lower()
        if chemical_format(given):  # which may be gzipped
            ending = Path(given.lower().removesuffix(".gz")).suffix
        for other, what in taken.items():
            both = path.exists() and other.exists()
            if path.samefile(other) if both else path.resolve() == other.resolve():
                raise InputError(t"{keyword} {given} is {what}: choose another name")
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise InputError(t"{keyword} {given} must name a file in a folder that exists")
        try:
            try_replacing(path)
        except OSError as error:
            raise InputError(t"{keyword} {given} cannot be written: {error.strerror}") from error
        if ending not in _ENDINGS.get(name, [ending]):
            endings = " or ".join(filter(None, _ENDINGS[name]))
            raise InputError(t"{keyword} {given} must end in {endings}")
        if ending in _NEEDS:
            optional(*_NEEDS[ending])
        taken[path] = t"also {keyword}"


def deliver(files: Mapping[str | None, bytes]) -> None:
    """Write each file; None is standard output. No file is replaced until all are drafted."""
    with _exiting_on_termination(), ExitStack() as drafts:
        for path, content in files.items():
            if path is not None:
                draft = drafts.enter_context(replacing(path))
                draft.write_bytes(content)
                sync(draft)
        if None in files:
            with standard_output() as stream:
                stream.buffer.write(files[None])


@contextmanager
def _exiting_on_termination() -> Iterator[None]:
    """Let a plain `kill` clear the drafts away, as Ctrl-C does."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


def rows_bytes(table: Table, rows: Any, added: Mapping[str, Any], path: str | None) -> bytes:
    """Some rows of an input table, with more columns. A Parquet or SD file's are copied whole."""
    frame, source, added = table.cells.iloc[rows], Path(table.source), table.with_free_names(added)
    if Path(path or "").suffix.lower() == ".parquet":
        _refuse_repeated_names([*frame, *added], path)
        if source.suffix.lower() in parquet.ENDINGS:
            return parquet.copy_rows(table.original, frame.index.to_numpy(), added)
        typed = typed_rows(table, rows, added).rename(columns=str)
        for column in np.flatnonzero(
            [t.kind not in "biuf" for t in typed.dtypes[: frame.shape[1]]]
        ):
            try:
                typed.iloc[:, [column]].to_parquet()
            except ValueError, TypeError, NotImplementedError:  # such as numbers mixed with text
                typed.isetitem(column, frame.iloc[:, column].to_numpy())
        return table_bytes(typed, path)
    more = pd.DataFrame(added, frame.index)
    whole = pd.concat([frame, more], axis=1)
    if path is None or (kind := chemical_format(path)) is None:
        return table_bytes(whole, path)
    if kind == "smi":
        return packed(_smiles_file(whole, table.structure_place(), table.title_place()), path)
    if chemical_format(source) == "sdf":
        records, fields = sdf.picked(source, frame.index.tolist()), more
    else:
        place = table.title_place()
        titles = [""] * len(frame) if place is None else frame.iloc[:, place]
        records, fields = sdf.drawn(frame.iloc[:, table.structure_place()], titles), whole
    return packed(sdf.content(records, (zip(fields, row) for row in fields.to_numpy(object))), path)


def packed(content: bytes, path: str) -> bytes:
    """The content, gzipped if the path's ending asks for that."""
    return gzip.compress(content, 6, mtime=0) if path.lower().endswith(".gz") else content


def _smiles_file(frame: pd.DataFrame, structures: int, titles: int | None) -> bytes:
    """A header, and a line of tab-separated cells for each row, led by its SMILES and its name."""

    def on_one_line(cell: Any) -> Any:
        return " ".join(cell.split()) if isinstance(cell, str) else cell

    first = [structures] if titles is None else [structures, titles]
    frame = frame.iloc[:, list(dict.fromkeys([*first, *range(frame.shape[1])]))]
    names = list(map(on_one_line, frame))
    if not names_structures(names[0]) or " " in names[0]:  # a reader must see that it is a header
        names[0] = "smiles"
    lines = table_bytes(frame.map(on_one_line).set_axis(names, axis=1), "lines.tsv")
    return lines.replace(b"\r\n", b"\n")


def table_bytes(frame: pd.DataFrame, path: str | None) -> bytes:
    """A table in the format that the path's ending names; by default, CSV."""
    ending = Path(path or "").suffix.lower()
    if ending == ".parquet":
        _refuse_repeated_names(list(frame), path)
        return bytes(frame.to_parquet(index=False))
    columns = [column.tolist() for _, column in frame.items()]
    if ending == ".xlsx":
        return _workbook([list(frame), *zip(*columns)])
    for place in np.flatnonzero(frame.isna().any()):  # a gap is an empty cell
        columns[place] = frame.iloc[:, place].astype(object).fillna("").tolist()
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if ending in (".tsv", ".tab") else ",")
    writer.writerow(map(_as_inert, frame))
    writer.writerows(zip(*map(_all_inert, columns)))
    return text.getvalue().encode()


def _refuse_repeated_names(names: list[str], path: str | None) -> None:
    if len(set(names)) < len(names):
        raise InputError(f"{path} cannot hold two columns of one name: use .csv or .xlsx")


def _all_inert(cells: list[Any]) -> list[Any]:
    """Most columns have nothing like a formula, or only negative numbers."""
    suspects = [c for c in cells if isinstance(c, str) and c.lstrip().startswith(FORMULA_STARTS)]
    is_harmless = not suspects or numerals.plain(suspects) is not None
    return cells if is_harmless else list(map(_as_inert, cells))


def _as_inert(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS):
        is_harmless = cell.strip() in FORMULA_STARTS or numerals.are_numbers([cell.strip()])[0]
        return cell if is_harmless else f"'{cell}"
    return cell


def _workbook(rows: list[Any]) -> bytes:
    if len(rows[0]) > EXCEL_COLUMNS:
        raise InputError(
            f"a workbook holds {EXCEL_COLUMNS:,} columns, and this table has {len(rows[0]):,}: "
            "write .csv or .parquet"
        )
    if len(rows) > EXCEL_ROWS or any(len(str(c)) > EXCEL_CHARACTERS for row in rows for c in row):
        raise InputError("a workbook cannot hold so many rows or so long a cell: write .csv")
    content = io.BytesIO()
    with optional(*_NEEDS[".xlsx"]).Workbook(content, {"in_memory": True}) as book:
        sheet, per_cent = book.add_worksheet(), book.add_format({"num_format": "0.00%"})
        for place, row in enumerate(rows):
            for column, cell in enumerate(row):
                if isinstance(cell, TypedNumber) and cell.endswith("%"):
                    sheet.write_number(place, column, float(f"{cell[:-1]}e-2"), per_cent)
                elif isinstance(cell, str) and not _survives_as_number(cell):
                    sheet.write_string(place, column, cell)
                elif pd.isna(cell):
                    continue
                elif math.isinf(float(cell)):
                    sheet.write_string(place, column, str(cell))
                else:
                    sheet.write_number(place, column, float(cell))
    return content.getvalue()


def _survives_as_number(text: str) -> bool:
    """Whether the number reads back as written, as "1.5" does and "007" and "1e5" do not."""
    try:
        fits = len(text) <= 15 or (isinstance(text, TypedNumber) and "." in text)
        return fits and text[-1].isdigit() and as_text(float(text)) == text
    except ValueError, IndexError:
        return False
