"""``divsel sample``: a random pilot which, once measured, calibrates the rows it came from."""

import shlex
from argparse import Namespace

import numpy as np
import pandas as pd

from divsel.cli.console import say
from divsel.cli.files.reading import read_table
from divsel.cli.files.table import Table
from divsel.cli.files.writing import check_outputs, deliver, rows_bytes
from divsel.data.checks import whole
from divsel.support.errors import InputError

PLATE = 96


def run(args: Namespace) -> int:
    """Write the pilot and the rest, and say what to do with them."""
    _check_flags(args)
    check_outputs([args.table], out=args.out, rest=args.rest)
    table = read_table(args.table, [args.prediction] * bool(args.prediction), args.decimal)
    if args.size >= len(table):
        raise InputError(
            f"{args.table} has {len(table):,} rows, so a pilot of {args.size:,} would leave no "
            "candidates: lower --size"
        )
    scores = np.zeros(len(table))
    if args.prediction is not None:
        scores = table.numbers(args.prediction) * (1 if args.best == "low" else -1)
    drawn = _best_in_random_order(table, scores, min(args.top or len(table), len(table)), args.seed)
    parts = {args.out: drawn[: args.size], args.rest: drawn[args.size :]}
    deliver({path: rows_bytes(table, rows, {}, path) for path, rows in parts.items()})
    say(_advice(args, len(table), len(drawn) - args.size))
    return 0


def _check_flags(args: Namespace) -> None:
    whole(args.size, "--size", 1)
    whole(args.seed, "--seed")
    if args.prediction is None and (args.top is not None or args.best is not None):
        raise InputError(f"--{'best' if args.top is None else 'top'} needs --prediction")
    if args.prediction is not None and args.top is None:
        raise InputError("--prediction needs --top, the number of best predicted rows to draw from")
    if args.top is not None and args.top <= args.size:
        raise InputError("--top must be above --size, or no candidates would be left")


def _best_in_random_order(table: Table, scores: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The `count` rows with the lowest scores, shuffled, whatever their order in the file."""
    rows = np.flatnonzero(scores <= np.partition(scores, count - 1)[count - 1])
    cells = table.cells.iloc[rows]
    content = pd.util.hash_pandas_object(cells, index=False, categorize=False).to_numpy()
    # The content enters the seed, so that one seed does not favour the same rows in every table.
    rng = np.random.default_rng([seed, int(content.sum())])
    rows = rng.permutation(rows[np.argsort(content)])
    # One shuffle settles the ties at the cut-off, and another the pilot. If one did both, the tied
    # rows that got in would be the early ones, and so too often in the pilot.
    return rng.permutation(rows[np.argsort(scores[rows], kind="stable")[:count]])


def _advice(args: Namespace, n_rows: int, m: int) -> str:
    n, flags = args.size, []
    source = f"all {n_rows:,} rows"
    if n + m < n_rows:
        source = f"the {n + m:,} rows with the {args.best or 'high'}est {args.prediction!r}"
    if args.prediction is not None:
        flags = ["--prediction", args.prediction, "--best", args.best or "high"]
    command = shlex.join(["divsel", "select", args.out, args.rest, *flags])
    return (
        f"Drew {n:,} at random from {source} into {args.out}. The other {m:,} are in {args.rest}.\n"
        "Next, measure the whole pilot, add the results to it as a column, and run:\n"
        f"    {command} --outcome COL --good-above X --smiles COL --size {min(PLATE, m)}\n"
        + _on_level(n, m)
    )


def _on_level(n: int, m: int) -> str:
    if m < PLATE:
        return f"The rest is too small to fill a plate of {PLATE}."
    lowest = m / ((n + 1) * PLATE)
    said = f"The lowest level at which a plate of {PLATE} could be certified is {lowest:.3g}."
    if lowest >= 1:
        return f"{said} A level of 1 or more certifies nothing: raise --size, or lower --top."
    return f"{said} It is higher if any of the pilot's best rows turn out bad."
