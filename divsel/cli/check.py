"""``divsel check``."""

import math
from argparse import Namespace
from pathlib import Path

from divsel.cli.files.reading import read_table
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
    # divsel puts an apostrophe before an ID that a spreadsheet would take for a formula.
    picks = [i if i in record.eligible_ids else i.removeprefix("'") for i in written]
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
        print(
            f"For {record.problem.measure.name} they reach {verdict.value:.6g}, and the run "
            f"{record.value:.6g}: they give up {max(verdict.gap, 0):.2%} of the best possible."
        )
    return 0
