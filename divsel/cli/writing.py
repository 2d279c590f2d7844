"""Results become files: all of them whole or none, and never in an input's place."""

import csv
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError, optional
from ..files import replacing
from . import numerals
from .reading import as_text, file_of
from .table import Table

FORMULA_STARTS = ("=", "+", "-", "@")
EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_575, 32_767
# What each kind of output needs, so that its absence shows before the work is done.
_NEEDS = {
    ".xlsx": ("xlsxwriter", "xlsxwriter", "excel"),
    ".parquet": ("pyarrow", "pyarrow", "parquet"),
    **dict.fromkeys((".png", ".svg", ".pdf"), ("matplotlib", "matplotlib", "plot")),
}
_ENDINGS = {"plot": (".png", ".svg", ".pdf"), "write": (".mps", ".lp")}
_NOT_WRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".gz", ".zip", ".json", ".sdf", ".pq")


def check_outputs(sources: Sequence[str], **outputs: str | None) -> None:
    """Refuse outputs, by flag, that could not be written or would destroy something."""
    taken = {file_of(source): "an input file" for source in sources}
    for flag, given in outputs.items():
        if given is None:
            continue
        path, ending = Path(given), Path(given).suffix.lower()
        for other, what in taken.items():
            both = path.exists() and other.exists()
            if path.samefile(other) if both else path.resolve() == other.resolve():
                raise InputError(f"--{flag} {given} is {what}: choose another name")
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise InputError(f"--{flag} {given} must name a file in a folder that exists")
        if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
            raise InputError(f"--{flag} {given} cannot be written: permission is denied")
        if ending not in _ENDINGS.get(flag, [ending]):
            raise InputError(f"--{flag} {given} must end in {' or '.join(_ENDINGS[flag])}")
        if flag == "out" and ending in _NOT_WRITTEN:
            raise InputError(f"--out {given} must end in .csv, .tsv, .xlsx or .parquet")
        if ending in _NEEDS:
            optional(*_NEEDS[ending])
        taken[path] = f"also --{flag}"


def deliver(files: Mapping[str | None, bytes]) -> None:
    """Write each file; None is standard output. No file is replaced until all are drafted."""
    with _exiting_on_termination(), ExitStack() as drafts:
        for path, content in files.items():
            if path is not None:
                drafts.enter_context(replacing(path)).write_bytes(content)
        if None in files:
            sys.stdout.buffer.write(files[None])
            sys.stdout.flush()


@contextmanager
def _exiting_on_termination() -> Iterator[None]:
    """Let a plain `kill` clear the drafts away, as Ctrl-C does."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


def picture(result: Any, path: str) -> bytes:
    """The overview of a selection or study, in the format that the path's ending names."""
    from ..plots import overview

    overview(result).savefig(content := io.BytesIO(), format=Path(path).suffix[1:].lower())
    return content.getvalue()


def rows_bytes(table: Table, rows: Any, added: Mapping[str, Any], path: str | None) -> bytes:
    """Some rows of an input table, with more columns. From Parquet to Parquet, types are kept."""
    frame = table.cells.iloc[rows]
    if all(Path(name or "").suffix.lower() == ".parquet" for name in (table.source, path)):
        parquet = optional("pyarrow.parquet", "pyarrow", "parquet")
        typed = parquet.read_table(table.source).to_pandas(
            ignore_metadata=True, types_mapper=pd.ArrowDtype
        )
        frame = typed.iloc[frame.index - 2][list(frame)]  # row 1 is the header
    return table_bytes(pd.concat([frame, pd.DataFrame(added, frame.index)], axis=1), path)


def table_bytes(frame: pd.DataFrame, path: str | None) -> bytes:
    """A table in the format that the path's ending names; by default, CSV."""
    ending = Path(path or "").suffix.lower()
    if ending == ".parquet":
        if frame.columns.has_duplicates:
            raise InputError(f"{path} cannot hold two columns of one name: use .csv or .xlsx")
        return bytes(frame.to_parquet(index=False))
    rows = [list(frame), *zip(*(column.tolist() for _, column in frame.items()))]
    if ending == ".xlsx":
        return _workbook(rows)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if ending in (".tsv", ".tab") else ",")
    writer.writerows(map(_as_inert, row) for row in rows)
    return text.getvalue().encode()


def _as_inert(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS):
        is_harmless = cell.strip() in FORMULA_STARTS or numerals.are_numbers([cell.strip()])[0]
        return cell if is_harmless else f"'{cell}"
    return cell


def _workbook(rows: list[Any]) -> bytes:
    if len(rows) > EXCEL_ROWS or any(len(str(c)) > EXCEL_CHARACTERS for row in rows for c in row):
        raise InputError("a workbook cannot hold so many rows or so long a cell: write .csv")
    content = io.BytesIO()
    with optional(*_NEEDS[".xlsx"]).Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(rows):
            for column, cell in enumerate(row):
                if isinstance(cell, str) and not _survives_as_number(cell):
                    sheet.write_string(place, column, cell)
                elif not pd.isna(cell):
                    sheet.write_number(place, column, float(cell))
    return content.getvalue()


def _survives_as_number(text: str) -> bool:
    """Whether the number reads back as written, as "1.5" does and "007" and "1e5" do not."""
    try:
        return len(text) <= 15 and text[-1].isdigit() and as_text(float(text)) == text
    except (ValueError, IndexError):
        return False
