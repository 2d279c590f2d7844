"""``divsel sample``: a random pilot which, once measured, calibrates the rows it came from."""

import re
import shlex
from argparse import Namespace
from contextlib import suppress

import numpy as np
import pandas as pd

from divsel.cli.console import say
from divsel.data.checks import whole
from divsel.files.reading import read_table
from divsel.files.table import Table, names_structures, plain_name
from divsel.files.writing import check_outputs, deliver, rows_bytes
from divsel.support.errors import InputError, MissingExtraError
from divsel.support.wording import first_few

PLATE = 96
_AN_ID = re.compile(r"id|name|(compound|cpd|molecule|mol|catalog(ue)?)( ?(chembl )?id| name)?")


def run(args: Namespace) -> int:
    """Write the pilot and the rest, and say what to do with them."""
    _check_flags(args)
    check_outputs([args.table], out=args.out, rest=args.rest)
    wanted = [name for name in (args.prediction, args.smiles, args.id) if name]
    table = read_table(args.table, wanted, args.decimal, structures=args.smiles, titles=args.id)
    scores = np.zeros(len(table))
    if args.prediction is not None:
        scores = table.numbers(args.prediction) * (1 if args.best == "low" else -1)
    column, is_smiles = _naming_column(table, args.smiles, args.id)
    drawn, repeats = _draw(table, scores, args.top or len(table), args.seed, column, is_smiles)
    if args.size >= len(drawn):
        raise InputError(
            f"{args.table} has {len(drawn):,} compounds, so a pilot of {args.size:,} would leave "
            "no candidates: lower --size"
        )
    if len(repeats):
        say(
            f"Left out {len(repeats):,} rows whose {column!r} repeats another's compound: rows "
            f"{first_few(table.cells.index[np.sort(repeats)])}."
        )
    parts = {args.out: drawn[: args.size], args.rest: drawn[args.size :]}
    deliver({path: rows_bytes(table, rows, {}, path) for path, rows in parts.items()})
    say(_advice(args, len(table) - len(repeats), len(drawn) - args.size))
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


def _naming_column(table: Table, smiles: str | None, id: str | None) -> tuple[str | None, bool]:
    """The column that says which compound a row is, and whether it holds structures."""
    names = [name.strip() for name in table.cells]
    if smiles is None and id is None and any(map(names_structures, names)):
        smiles = names[table.structure_place()]
    if smiles is not None:
        return smiles, True
    return id or next((name for name in names if _AN_ID.fullmatch(plain_name(name))), None), False


def _draw(
    table: Table, scores: np.ndarray, count: int, seed: int, column: str | None, is_smiles: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A row of each of the best `count` compounds, shuffled; and the repeats among those rows.

    Libraries list their known actives more often, so a pilot of rows would be too rich in them.
    """
    if not len(table):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    looked_at = count + count // 10
    while True:
        rows, rng = _best_rows(table, scores, min(looked_at, len(table)), seed)
        is_repeat = _are_repeats(table.take(rows), column, is_smiles)
        if (~is_repeat).sum() >= count or len(rows) == len(table):
            break
        looked_at *= 2
    is_in_use = np.cumsum(~is_repeat) <= count
    # One shuffle settled the ties at the cut-off, and another draws the pilot. If one did both, the
    # tied rows that got in would be the early ones, and so too often in the pilot.
    return rng.permutation(rows[is_in_use & ~is_repeat]), rows[is_in_use & is_repeat]


def _best_rows(
    table: Table, scores: np.ndarray, count: int, seed: int
) -> tuple[np.ndarray, np.random.Generator]:
    """The rows with the lowest scores, with ties at random, whatever their order in the file."""
    rows = np.flatnonzero(scores <= np.partition(scores, count - 1)[count - 1])
    cells = table.cells.iloc[rows]
    content = pd.util.hash_pandas_object(cells, index=False, categorize=False).to_numpy()
    # The content enters the seed, so that one seed does not favour the same rows in every table.
    rng = np.random.default_rng([seed, int(content.sum())])
    rows = rng.permutation(rows[np.argsort(content)])
    return rows[np.argsort(scores[rows], kind="stable")[:count]], rng


def _are_repeats(table: Table, column: str | None, is_smiles: bool) -> np.ndarray:
    """Which rows have the compound of an earlier row. A blank cell matches no other."""
    if column is None:
        return np.zeros(len(table), dtype=bool)
    names = table.stripped(column)
    is_repeat = pd.Index(names, dtype=object).duplicated() & (names != "")
    if is_smiles:
        from divsel.data.molecules import compounds  # slow to load

        with suppress(MissingExtraError):  # without RDKit, only equal SMILES are one compound
            is_repeat |= pd.Index(compounds(names)).duplicated()
    return is_repeat


def _advice(args: Namespace, n_rows: int, m: int) -> str:
    n, flags = args.size, []
    source = f"all {n_rows:,} compounds"
    if n + m < n_rows:
        source = f"the {n + m:,} compounds with the {args.best or 'high'}est {args.prediction!r}"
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
