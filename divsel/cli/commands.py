"""The subcommands. Each takes its flags as keywords, and loads only what it uses."""

import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from divsel.cli.console import say
from divsel.files.writing import deliver, rows_bytes
from divsel.support.errors import InputError

if TYPE_CHECKING:
    from divsel.api.sampling import Pilot

NOT_VALID, USUAL_PLATE = 1, 96


def select(calibration: str, candidates: str, **keywords: Any) -> None:
    """Print the summary and, unless they go to a file, the picks."""
    from divsel.api.picking import pick
    from divsel.report import summary

    lists = {key: Path(keywords[key]) for key in ("include", "exclude") if key in keywords}
    selection = pick(calibration, candidates, **keywords | lists)
    say(summary.text(selection, as_flags=True))
    if selection.source is not None and "out" not in keywords:
        added = selection.added_columns()
        deliver({None: rows_bytes(selection.source.candidates, selection.indices, added, None)})


def solve(table: str, **keywords: Any) -> None:
    """Write the best subset of a table."""
    from divsel.api.whole_tables import solve_table

    rows, solution, notes = solve_table(table, **keywords)
    say(*notes)
    if "out" not in keywords:
        deliver({None: rows_bytes(rows, solution.indices, {}, None)})


def simulate(table: str, **keywords: Any) -> None:
    """Print a study's summary."""
    from divsel.api.whole_tables import simulate_table

    study, notes = simulate_table(table, **keywords)
    say(*notes)
    deliver({None: f"{study}\n".encode()})


def check(record: str, picks: str, id: str | None = None) -> int | None:
    """Print the verdict on a list of picks."""
    from divsel.files.ids import restored
    from divsel.files.reading import read_table
    from divsel.results.record import Record

    try:
        run = Record.loads(Path(record).read_bytes())
    except InputError as error:
        raise InputError(f"{record}: {error}") from None
    column = id or run.id_column or "id"
    table = read_table(picks, [column], bare=True, titles=column)
    say(*table.notes)
    ids = restored(table.ids(column), run.eligible_ids, picks)
    if len(set(ids)) < len(ids):
        raise InputError(f"{picks} has an ID twice, once with an apostrophe: remove one")
    verdict = run.check(ids)
    if not verdict.valid:
        print(f"Not valid: {verdict.reason}.")
        return NOT_VALID
    kept = "the guarantee and the constraints"
    if run.is_plate and run.level is not None and run.level < 1 and ids:
        kept = f"the level of {run.level:.2g} and the constraints"
    elif run.is_plate:
        kept = "the constraints. They have no level that certifies anything"
    print(f"Valid: these {len(ids):,} picks keep {kept}.")
    if run.problem is not None and ids and not math.isnan(verdict.value):
        name, figure = run.problem.measure.figure(run.eligible_ids.get_indexer(ids))
        print(
            f"{name[0].upper()}{name[1:]}: {figure}. Their {run.problem.measure.name} is "
            f"{max(verdict.gap, 0):.2%} below the best possible."
        )
    return None


def sample(table: str, **keywords: Any) -> None:
    """Write the pilot and the rest, and say what to do with them."""
    from divsel.api.sampling import draw_pilot

    pilot = draw_pilot(table, **keywords)
    say(*pilot.table.notes, _what_next(pilot, **keywords))


def _what_next(
    pilot: Pilot, out: str, rest: str, prediction: str | None = None, best: str = "high", **_: Any
) -> str:
    from divsel.conformal.certificate import Certificate

    n, m = len(pilot.drawn), len(pilot.rest)
    source, flags = f"all {n + m:,} compounds", []
    if prediction is not None:
        source = f"the {n + m:,} compounds with the {best}est {prediction!r}"
        flags = ["--prediction", prediction, "--best", best]
    command = shlex.join(["divsel", "select", out, rest, *flags])
    lowest = Certificate(n, m, wells=USUAL_PLATE).level(0) or 0
    outlook = (
        f"The lowest level at which a plate of {USUAL_PLATE} could be certified is {lowest:.3g}."
    )
    if m < USUAL_PLATE:
        outlook = f"The rest is too small to fill a plate of {USUAL_PLATE}."
    elif lowest >= 1:
        outlook += " A level of 1 or more certifies nothing: raise --size, or lower --top."
    else:
        outlook += " It is higher if any of the pilot's best rows turn out bad."
    return (
        f"Drew {n:,} at random from {source} into {out}. The other {m:,} are in {rest}.\n"
        "Next, measure the whole pilot, add the results to it as a column, and run:\n"
        f"    {command} --outcome COL --good-above X --smiles COL --size {min(USUAL_PLATE, m)}\n"
        f"{outlook}"
    )


def solvers() -> None:
    """Try each solver on a small model, and print what happened."""
    from divsel.data.solver_choice import OWN_CHOICES
    from divsel_solvers import BACKENDS

    for name, backend in BACKENDS.items():
        print(f"{name:8}{backend().fault() or 'works'}")
    for name, meaning in OWN_CHOICES.items():
        print(f"{name:8}{meaning}")
