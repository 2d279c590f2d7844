"""The subcommands. Each takes its flags as keywords, and loads only what it uses."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from divsel.cli.console import say
from divsel.files.writing import deliver, rows_bytes, table_bytes
from divsel.support.errors import InputError

if TYPE_CHECKING:
    from divsel.api.sampling import Pilot
    from divsel.results.selection import Selection

NOT_VALID, USUAL_PLATE = 1, 96


def select(calibration: str, candidates: str, **keywords: Any) -> None:
    """Print the summary and, unless they go to a file, the picks."""
    from divsel.api.picking import pick

    _show(pick(calibration, candidates, **_with_paths(keywords)), keywords)


def _with_paths(keywords: dict[str, Any]) -> dict[str, Any]:
    """In Python, a text may be one ID. Here it is always a file."""
    return keywords | {
        key: Path(keywords[key]) for key in ("include", "exclude") if key in keywords
    }


def _show(selection: Selection, keywords: dict[str, Any]) -> None:
    from divsel.report import summary

    say(summary.text(selection, as_flags=True))
    if selection.source is not None and "out" not in keywords:
        added = selection.added_columns
        deliver({None: rows_bytes(selection.source.candidates, selection.indices, added, None)})


def campaign(step: str, file: str, **keywords: Any) -> None:
    """Take one step, and say what came of it."""
    from divsel.campaigns import reporting
    from divsel.campaigns.campaign import Campaign

    if step == "start":
        Campaign.start(file, tell=say, **keywords)
        first = shlex.join(["divsel", "campaign", "next", file])
        say(f"Started {file}. For the first plate, run:", f"    {first} --size 96 --out plate1.csv")
        return
    done = getattr(Campaign(Path(file), say), step)(**_with_paths(keywords))
    if step in ("next", "shortlist"):
        _show(done, keywords)
    elif step == "add":
        print(*(f"{reporting.score(plate)}\n" for plate in done.itertuples()), sep="", end="")
    elif step == "undo":
        print(done)
    elif "plate" not in keywords:
        table = [reporting.shown(done).to_string(index=False)] * (not done.empty)
        print(*table, reporting.totals(done), sep="\n\n")
    elif "out" not in keywords:
        deliver({None: table_bytes(done, None)})


def solve(table: str | None = None, **keywords: Any) -> None:
    """Write the best subset of a table."""
    from divsel.api.whole_tables import solve_table

    rows, solution, notes = solve_table(table, **keywords)
    say(*notes)
    if "out" not in keywords:
        deliver({None: rows_bytes(rows, solution.indices, {}, None)})


def simulate(table: str, **keywords: Any) -> None:
    """Print a study's summary."""
    if "plates" in keywords:
        from divsel.campaigns.replay import simulate_campaigns, summary

        print(summary(simulate_campaigns(table, keywords.pop("size", None), **keywords)))
        return
    from divsel.api.whole_tables import simulate_table

    study, notes = simulate_table(table, **keywords)
    say(*notes)
    deliver({None: f"{study}\n".encode()})


def check(record: str, picks: str, id: str | None = None) -> int | None:
    """Print the verdict on a list of picks."""
    from divsel.files.ids import restored
    from divsel.files.reading import read_table
    from divsel.results import verdicts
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
    print(*verdicts.on_a_list(run, ids, verdict), sep="\n")
    return None if verdict.valid else NOT_VALID


def sample(table: str, **keywords: Any) -> None:
    """Write the pilot and the rest, and say what to do with them."""
    from divsel.api.sampling import draw_pilot

    pilot = draw_pilot(table, **keywords)
    say(*pilot.table.notes, _what_next(pilot, **keywords))


def _what_next(
    pilot: Pilot, out: str, rest: str, prediction: str | None = None, best: str = "high", **_: Any
) -> str:
    from divsel.conformal.certificate import USUAL_CONFIDENCE, Certificate

    n, m = len(pilot.drawn), len(pilot.rest)
    source, flags = f"all {n + m:,} compounds", []
    if prediction is not None:
        source = f"the {n + m:,} compounds with the {best}est {prediction!r}"
        flags = ["--prediction", prediction, "--best", best]
    command = shlex.join(["divsel", "select", out, rest, *flags])
    most = Certificate(n, m, wells=USUAL_PLATE, confidence=USUAL_CONFIDENCE).at_least(
        0, USUAL_PLATE
    )
    outlook = f"At best, this pilot can certify {most} good picks in a plate of {USUAL_PLATE}."
    if m < USUAL_PLATE:
        outlook = f"The rest is too small to fill a plate of {USUAL_PLATE}."
    elif not most:
        outlook += " To certify any, raise --size, or lower --top."
    else:
        outlook += " It is fewer if any of the pilot's best rows turn out bad."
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
