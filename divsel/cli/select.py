"""``divsel select``."""

from argparse import Namespace

import pandas as pd

from ..errors import InputError
from ..selection import select
from .console import in_flags, say
from .predicting import Predictions
from .reading import read_table
from .request import Request, attribute_columns, budget_columns, refuse_leak
from .table import Table, locating
from .writing import check_outputs, deliver, picture, rows_bytes


def run(args: Namespace) -> int:
    """Read both tables, select, and write the picks."""
    check_outputs(
        [args.calibration, args.candidates], out=args.out, record=args.record, plot=args.plot
    )
    refuse_leak(args)
    shared = [name for name in (args.id, args.prediction) if name] + attribute_columns(args)
    if not shared:
        raise InputError("give --prediction, or --smiles or --features to train a model on")
    known = read_table(args.calibration, [*shared, args.outcome], args.decimal)
    candidates = read_table(args.candidates, shared + budget_columns(args), args.decimal)
    if len(known) and known.cells.equals(candidates.cells):
        raise InputError(
            f"{args.calibration} and {args.candidates} hold the same rows, and the guarantee "
            "needs other candidates. To try divsel on one table, use divsel simulate"
        )
    ids = _ids(args, known, candidates)
    request = Request.of(args, [known, candidates])
    predictions = Predictions.of(args, [known, candidates], request)
    with locating({"z_cal": known.take(predictions.rows), "z_new": candidates}):
        selection = select(
            predictions.values[0],
            predictions.good,
            predictions.values[1],
            best=predictions.best,
            z_cal=request.attributes[0].iloc[predictions.rows],
            z_new=request.attributes[1].set_axis(ids),
            **request.options(args),
        )

    name = "divsel_p_value" if "p_value" in candidates else "p_value"
    added = {name: selection.p_values[selection.indices]}
    files = {args.out: rows_bytes(candidates, selection.indices, added, args.out)}
    if args.record is not None:
        files[args.record] = selection.to_json().encode()
    if args.plot is not None:
        files[args.plot] = picture(selection, args.plot)
    say(in_flags(selection.summary()))
    if args.smiles and (seen := len({*known.text(args.smiles)} & {*candidates.text(args.smiles)})):
        say(
            f"\nWarning: {seen:,} of the candidates' SMILES are in {known.source} too. The "
            "guarantee is for compounds that are not yet measured."
        )
    deliver(files)
    return 0


def _ids(args: Namespace, known: Table, candidates: Table) -> pd.Index:
    """The candidates' names. A record needs some, so without --id the first fit column serves."""
    if args.id is not None:
        ids = candidates.ids(args.id)
        fault = f"an ID that is also in {known.source}"
        candidates.refuse(ids.isin(known.ids(args.id)), fault, "keep it in one table", args.id)
        return ids
    if args.record is None:
        return pd.RangeIndex(len(candidates))
    for name, cells in candidates.cells.items():
        if name.strip() and (stripped := cells.map(str.strip)).is_unique and all(stripped):
            return candidates.ids(name.strip())
    raise InputError(f"--record needs --id: no column of {candidates.source} names each row")
