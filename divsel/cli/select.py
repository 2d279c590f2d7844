"""``divsel select``."""

from argparse import Namespace

from divsel.api.selecting import run as run_selection
from divsel.cli.console import in_flags, say
from divsel.data.options import Options
from divsel.files.ids import refuse_confusable
from divsel.files.table import Table, chemical_format
from divsel.files.writing import check_outputs, deliver, picture, rows_bytes, table_bytes
from divsel.support.errors import InputError
from divsel.tables.columns import imply_smiles, read_input
from divsel.tables.filters import split_off_controls
from divsel.tables.lists import read_lists
from divsel.tables.loading import left_out_table, load, row_names, tracing
from divsel.tables.request import (
    Request,
    attribute_columns,
    budget_columns,
    outcome_columns,
    refuse_leak,
)


def run(args: Namespace) -> int:
    """Read both tables, select, and write the picks."""
    check_outputs(
        [
            args.calibration,
            args.candidates,
            *filter(None, [args.include, args.exclude, args.owned]),
        ],
        out=args.out,
        record=args.record,
        plot=args.plot,
        report=args.report,
        left_out=args.left_out,
    )
    imply_smiles(args, [args.calibration, args.candidates])
    refuse_leak(args)
    shared = [name for name in (args.id, args.prediction) if name] + attribute_columns(args)
    if not shared:
        raise InputError("give --prediction, or --smiles or --features to train a model on")
    known = read_input(args, args.calibration, [*shared, *outcome_columns(args)])
    candidates = read_input(args, args.candidates, shared + budget_columns(args), candidates=True)
    if len(known) and known.cells.equals(candidates.cells):
        raise InputError(
            f"{args.calibration} and {args.candidates} hold the same rows, and the guarantee "
            "needs other candidates. To try divsel on one table, use divsel simulate"
        )
    known, controls = split_off_controls(args, known)
    tables, id_column = [known, candidates], _id_column(args, candidates)
    ids = [row_names(known, args.id), row_names(candidates, id_column)]
    refuse_confusable(ids[1], args.out)
    request = Request.of(args, tables)
    options = Options.of(**request.options(args), **read_lists(args, ids[1], request))
    data = load(args, tables, ids, request, options)
    with tracing(tables):
        selection = run_selection(data, options)

    added = {"p_value": selection.p_values[selection.indices]}
    if options.is_plate:
        added["chance"] = selection.chance[selection.indices].round(4)
    added = {f"divsel_{name}" if name in candidates else name: v for name, v in added.items()}
    files = {args.out: rows_bytes(candidates, selection.indices, added, args.out, id_column)}
    if args.record is not None:
        files[args.record] = selection.to_json().encode()
    if args.left_out is not None:
        left_out = left_out_table(data, tables, args.owned, controls)
        files[args.left_out] = table_bytes(left_out, args.left_out)
    if args.plot is not None:
        files[args.plot] = picture(selection, args.plot)
    if args.report is not None:
        cells = candidates.cells.set_axis(data.labels[1])
        files[args.report] = selection.to_html(table=cells).encode()
    say(in_flags(selection.summary()))
    deliver(files)
    return 0


def _id_column(args: Namespace, candidates: Table) -> str | None:
    """A record or a list needs names for the candidates: without --id, the first fit column."""
    needing = [flag for flag in ("record", "include", "exclude") if getattr(args, flag) is not None]
    if args.id is not None or not needing:
        return args.id
    columns = list(candidates.cells.items())
    if chemical_format(candidates.source) and (titles := candidates.title_place()) is not None:
        columns.insert(0, columns.pop(titles))  # there the structures always come first
    for name, cells in columns:
        if name.strip() and all(_are_names(part.tolist()) for part in (cells.head(1000), cells)):
            return name.strip()
    raise InputError(f"--{needing[0]} needs --id: no column of {candidates.source} names each row")


def _are_names(cells: list[str]) -> bool:
    return len(set(map(str.strip, cells)) - {""}) == len(cells)
