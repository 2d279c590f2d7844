"""``divsel simulate``."""

from argparse import Namespace

from ..errors import InputError
from ..verify.simulate import simulate
from .predicting import Predictions
from .reading import read_table
from .request import Request, attribute_columns, budget_columns, refuse_leak
from .table import locating
from .writing import check_outputs, deliver, picture, table_bytes


def run(args: Namespace) -> int:
    """Print a study's summary, and write its runs and its picture."""
    check_outputs([args.table], out=args.out, plot=args.plot)
    refuse_leak(args)
    wanted = [name for name in (args.id, args.prediction, args.outcome) if name]
    table = read_table(
        args.table, wanted + attribute_columns(args) + budget_columns(args), args.decimal
    )
    if args.id:
        table.ids(args.id)
    if not len(table):
        raise InputError(f"{args.table} has a header, but no rows")
    request = Request.of(args, [table])
    predictions = Predictions.of(args, [table], request)
    with locating({"z": table.take(predictions.rows)}):
        study = simulate(
            predictions.values[0],
            predictions.good,
            request.attributes[0].iloc[predictions.rows],
            *(args.n_cal, args.n_new, args.repeats),
            hindsight=args.hindsight,
            best=predictions.best,
            **request.options(args),
        )
    files: dict[str | None, bytes] = {None: f"{study}\n".encode()}
    if args.out is not None:
        files[args.out] = table_bytes(study.runs, args.out)
    if args.plot is not None:
        files[args.plot] = picture(study, args.plot)
    deliver(files)
    return 0
