"""The command line's grammar and help. It imports nothing slow."""

import argparse
from functools import partial
from typing import Any

from divsel import __version__
from divsel.cli import campaign_arguments
from divsel.data.options import Options, declared
from divsel.support.errors import InputError
from divsel.support.wording import OPTION, Keyword, spell
from divsel.tables import values
from divsel.tables.request import SubsetRequest

# The flags under each heading of the help. Their meaning is declared with their keywords.
OUTCOMES = "good good_value relation where prediction missing best"
DIVERSITY = "group scaffolds features objective similarity metric gamma close"
LIMITS = "min_size max_size budget apart min_share min_count max_share max_count"
SCREEN = "min_yield order forecast rewards draws size_bonus seed n_jobs"
SOLVING = "solver presolve time_limit"
RATES = ("fdr", "confidence")  # they may be written as 20% or 1/5
FILES = "files (CSV, TSV, SDF, .smi, Parquet, BOOK.xlsx or BOOK.xlsx:SHEET)"
SELECT_FLAGS = {
    "the main job (give --size, --fdr or both)": (
        "smiles outcome good_above good_below size fdr out report"
    ),
    "what is good": OUTCOMES,
    "how far to trust the result": "history weight confidence assume_random",
    "what is diverse": DIVERSITY,
    "limits on the set": LIMITS,
    "lists (a table with the IDs, or one ID a line)": "include exclude owned",
    "the screen": SCREEN,
    "solving": SOLVING,
    FILES: "id decimal candidate_id candidate_smiles scores left_out record plot",
}
SOLVE_FLAGS = {
    "what is diverse": f"smiles {DIVERSITY} chance distances",
    "limits on the set": LIMITS,
    "solving": SOLVING,
    FILES: "id decimal out write",
}
SIMULATE_FLAGS = {
    "what is good": f"outcome good_above good_below {OUTCOMES}",
    "what is diverse": f"smiles {DIVERSITY} owned",
    "limits on the set": f"size {LIMITS}",
    "the screen": f"confidence {SCREEN}",
    "solving": SOLVING,
    FILES: "id decimal out plot",
}

SELECT_EXAMPLES = """\
examples:
  Fill a plate of 96 with diverse, likely hits, learning from the measured compounds:
    divsel select measured.csv library.csv --smiles smiles --outcome pIC50 --good-above 7 \\
        --size 96 --out plate.csv

  Diverse compounds, with at most 20% expected to fail:
    divsel select measured.csv library.csv --id id --prediction predicted \\
        --outcome clearance --good-below 1.5 --fdr 0.2 --smiles smiles --out picks.csv

  Several criteria, with gaps, among the smaller compounds:
    divsel select measured.xlsx library.xlsx --smiles smiles --good "pIC50>=7" \\
        --good "clearance<1.5" --missing bad --where "MW<500" --size 96

  The longest shortlist with at least 40% women:
    divsel select past.csv applicants.csv --prediction score --outcome result \\
        --good-value hired --fdr 0.2 --group gender --min-share woman=0.4 --objective none

The guarantee needs measured rows that are a random sample of the candidates' pool, and options
that are chosen before you look at any result. An empty selection is a result (exit 0);
bad input is exit 2."""

CHECK_EXAMPLES = """\
example:
    divsel select ... --id id --record run.json --out picks.csv
    divsel check run.json picks.csv        # after editing picks.csv

Exit 0 if the list keeps the guarantee and the constraints, 1 if not, 2 on bad input."""

SOLVE_EXAMPLES = """\
examples:
    divsel solve library.csv --smiles smiles --objective maxmin --size 20
    divsel solve --distances matrix.csv --objective maxsum --size 50
    divsel solve people.csv --features age,income --size 12 --group city --max-count 3 \\
        --objective sharpe --solver scip --write model.mps"""

SIMULATE_EXAMPLES = """\
examples:
    divsel simulate measured.csv --smiles smiles --outcome pIC50 --good-above 7 --size 96
    divsel simulate measured.csv --prediction predicted --outcome clearance --good-below 1.5 \\
        --group series --fdr 0.1,0.2,0.3 --plot study.png"""

SAMPLE_EXAMPLES = """\
example:
    divsel sample library.csv --prediction predicted --top 5000 --size 300 \\
        --out pilot.csv --rest candidates.csv

Measure the whole pilot, and give both files to divsel select."""


def parser() -> argparse.ArgumentParser:
    """The parser of all subcommands. It leaves out the flags that were not given."""
    top = argparse.ArgumentParser(
        prog="divsel",
        description="Diverse shortlists that are mostly good, and how far to trust them.",
        epilog="Each command's --help has examples.",
    )
    top.add_argument("--version", action="version", version=f"divsel {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        usage: str, purpose: str, examples: str, flags: dict[str, str], among: Any = commands
    ) -> Any:
        sub = among.add_parser(
            usage.split()[among is not commands],
            usage=f"divsel {usage}",
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
        )
        sub.register("action", None, _Once)
        sub.add_argument("-v", "--verbose", action="store_true", help="log each step")
        for heading, names in flags.items():
            _declare(sub.add_argument_group(heading), names)
        return sub

    add = command(
        "select CALIBRATION CANDIDATES --outcome COL (--size N | --fdr A) [options]",
        "select a diverse shortlist that is mostly good",
        SELECT_EXAMPLES,
        SELECT_FLAGS,
    ).add_argument
    add("calibration", metavar="CALIBRATION", help="a table with known outcomes")
    add("candidates", metavar="CANDIDATES", help="the table to select from")

    purpose = "order plate after plate, and remember them all in one file"
    steps = command("campaign STEP FILE [options]", purpose, campaign_arguments.EXAMPLES, {})
    steps = steps.add_subparsers(dest="step", required=True, metavar="STEP")
    campaign_arguments.declare(partial(command, among=steps))

    purpose = "check that an edited list keeps the guarantee"
    add = command("check RECORD.json PICKS", purpose, CHECK_EXAMPLES, {}).add_argument
    add("record", metavar="RECORD.json", help="from divsel select --record")
    add("picks", metavar="PICKS", help="a table with the IDs, or one ID a line")
    add("--id", metavar="COL", help="the ID column, if it is not the run's")

    purpose = "find the most diverse subset, with no calibration"
    add = command("solve TABLE [options]", purpose, SOLVE_EXAMPLES, SOLVE_FLAGS).add_argument
    add("table", nargs="?", metavar="TABLE", help="the rows; with --distances it is optional")
    add("--size", type=int, metavar="N", help="exactly this many rows")

    add = command(
        "simulate TABLE --outcome COL [options]",
        "measure errors, hits and diversity over random splits of a table",
        SIMULATE_EXAMPLES,
        SIMULATE_FLAGS,
    ).add_argument
    add("table", metavar="TABLE", help="a table with known outcomes")
    add("--fdr", type=_reading(_rates), metavar="A[,A]", help="with no --size, 0.2 by default")
    add("--n-cal", type=int, metavar="N", help="calibration rows in a split (default: half)")
    add("--n-new", type=int, metavar="N", help="candidates (default: the rest; more are copies)")
    add("--repeats", type=int, metavar="N", help="splits (default: 200), or campaigns (5)")
    add("--plates", type=int, metavar="N", help="replay whole campaigns of this many plates")
    add("--hindsight", action="store_true", help="add the forecast and the hindsight limit")

    add = command(
        "sample TABLE --size N --out PILOT --rest CANDIDATES [options]",
        "draw a random pilot to measure, which calibrates the rest of a large library",
        SAMPLE_EXAMPLES,
        {FILES: "id decimal"},
    ).add_argument
    add("table", metavar="TABLE", help="the library")
    add("--size", type=int, required=True, metavar="N", help="how many compounds to measure")
    add("--prediction", metavar="COL", help="what --top ranks the rows by")
    add("--top", type=int, metavar="N", help="use only this many of the best predicted compounds")
    add("--best", choices=["high", "low"], help="which predictions rank first (default: high)")
    add("--smiles", metavar="COL", help="the structures, if their name does not show it")
    add("--seed", type=int, metavar="N", help="of the draw (default: 0)")
    add("--out", required=True, metavar="PILOT", help="write the pilot here")
    add("--rest", required=True, metavar="CANDIDATES", help="write the other rows in use here")

    purpose = "list the solvers, and which of them work here"
    command("solvers", purpose, "example:\n    divsel solvers", {})
    return top


def _declare(group: Any, names: str) -> None:
    """Add the flags for those keywords of the library."""
    options = declared(SubsetRequest, Options)
    for name in names.split():
        default, facts = options[name].default, options[name].metadata
        flag, about = facts["flag"], spell(facts["about"], as_flags=True).removesuffix(".")
        settings: dict[str, Any] = {"dest": name, "help": about[0].lower() + about[1:]}
        if isinstance(default, bool):
            settings["action"] = "store_false" if default else "store_true"
        else:
            reads = partial(values.number, keyword=Keyword(name)) if name in RATES else flag.reads
            settings |= {"metavar": flag.metavar, "choices": facts["choices"]}
            settings["type"] = reads if isinstance(reads, type) else _reading(reads)
            if flag.repeats:
                settings["action"] = "append" if reads is str else "extend"
            elif default is not None:
                settings["help"] += f" (default: {default})"
        group.add_argument(Keyword(name).as_flag(), **settings)


def _rates(text: str) -> list[float]:
    return [values.number(part, OPTION.fdr) for part in text.split(",")]


def _reading(reads: Any) -> Any:
    """argparse shows a message only from an error of its own kind."""

    def read(text: str) -> Any:
        try:
            return reads(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(spell(error.text, as_flags=True)) from None

    return read


class _Once(argparse.Action):
    """A flag that takes one value is refused if it is given two."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if value == "":  # as from a shell variable that is not set
            parser.error(f"{flag or self.metavar} is empty: give it a value")
        earlier = vars(namespace).setdefault(self.dest, value)
        if earlier is not value and earlier != value:
            what = "column" if self.metavar == "COL" else "value"
            parser.error(f"{flag} takes one {what}, and was given {earlier!r} and {value!r}")
