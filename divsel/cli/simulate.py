"""``divsel simulate``."""

from argparse import Namespace

from divsel.data.options import Options
from divsel.files.table import chemical_format
from divsel.files.writing import check_outputs, deliver, picture, table_bytes
from divsel.studies.simulate import rates, simulate
from divsel.support.errors import InputError
from divsel.tables.columns import imply_smiles, read_input
from divsel.tables.filters import split_off_controls
from divsel.tables.lists import read_owned
from divsel.tables.loading import load, row_names, tracing
from divsel.tables.request import (
    Request,
    attribute_columns,
    budget_columns,
    outcome_columns,
    refuse_leak,
)


def run(args: Namespace) -> int:
    """Print a study's summary, and write its runs and its picture."""
    check_outputs([args.table, *filter(None, [args.owned])], out=args.out, plot=args.plot)
    if chemical_format(args.out or ""):
        raise InputError(f"--out {args.out} gets a row for each split, and no structures: use .csv")
    imply_smiles(args, [args.table])
    refuse_leak(args)
    wanted = [name for name in (args.id, args.prediction) if name] + outcome_columns(args)
    table = read_input(args, args.table, wanted + attribute_columns(args) + budget_columns(args))
    if not len(table):
        raise InputError(f"{args.table} has a header, but no rows")
    table, _ = split_off_controls(args, table)
    request = Request.of(args, [table])
    asked = request.options(args)
    asked["owned"] = read_owned(args, request)
    options = Options.of(**asked | {"fdr": rates(args.fdr, args.size)[0]})
    data = load(args, [table], [row_names(table, args.id)], request, options)
    with tracing([table]):
        sizes = args.n_cal, args.n_new, args.repeats
        study = simulate(data, None, None, *sizes, hindsight=args.hindsight, **asked)
    files: dict[str | None, bytes] = {None: f"{study}\n".encode()}
    if args.out is not None:
        files[args.out] = table_bytes(study.runs, args.out)
    if args.plot is not None:
        files[args.plot] = picture(study, args.plot)
    deliver(files)
    return 0
