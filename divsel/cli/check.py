"""``divsel check``."""

import math
from argparse import Namespace
from pathlib import Path

from divsel.files.ids import restored
from divsel.files.reading import read_table
from divsel.results.record import Record
from divsel.support.errors import InputError


def run(args: Namespace) -> int:
    """Print the verdict on a list of picks. Returns 0 if it keeps the guarantee, or else 1."""
    try:
        record = Record.loads(Path(args.record).read_bytes())
    except InputError as error:
        raise InputError(f"{args.record}: {error}") from None
    column = args.id or record.id_column or "id"
    written = read_table(args.picks, [column], bare=True, titles=column).ids(column)
    picks = restored(written, record.eligible_ids, args.picks)
    if len(set(picks)) < len(picks):
        raise InputError(f"{args.picks} has an ID twice, once with an apostrophe: remove one")
    verdict = record.check(picks)
    if not verdict.valid:
        print(f"Not valid: {verdict.reason}.")
        return 1
    kept = "the guarantee and the constraints"
    if record.is_plate and record.level is not None and record.level < 1 and picks:
        kept = f"the level of {record.level:.2g} and the constraints"
    elif record.is_plate:
        kept = "the constraints. They have no level that certifies anything"
    print(f"Valid: these {len(picks):,} picks keep {kept}.")
    if record.problem is not None and picks and not math.isnan(verdict.value):
        name, figure = record.problem.measure.figure(record.eligible_ids.get_indexer(picks))
        print(
            f"{name[0].upper()}{name[1:]}: {figure}. Their {record.problem.measure.name} is "
            f"{max(verdict.gap, 0):.2%} below the best possible."
        )
    return 0
