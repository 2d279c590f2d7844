"""The command line's grammar and help. It imports nothing slow."""

import argparse
from dataclasses import fields
from typing import Any

from divsel import __version__
from divsel.cli.console import in_flags
from divsel.cli.values import (
    OncePerName,
    Parser,
    budget,
    comparison,
    named_limit,
    names,
    number,
    numbers,
)
from divsel.data.options import Options
from divsel.model.objectives import OBJECTIVES

MAIN_JOB = ("smiles", "outcome", "good_above", "good_below", "size", "fdr", "out", "report")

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

Choose the options before you look at any result: keeping the best of several runs voids the
guarantee. An empty selection is a result (exit 0); bad input is exit 2."""

CHECK_EXAMPLES = """\
example:
    divsel select ... --id id --record run.json --out picks.csv
    divsel check run.json picks.csv        # after editing picks.csv

Exit 0 if the list keeps the guarantee and the constraints, 1 if not, 2 on bad input."""

SOLVE_EXAMPLES = """\
examples:
    divsel solve library.csv --smiles smiles --objective maxmin --size 20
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
    """The parser of all subcommands."""
    top = Parser(
        prog="divsel",
        description="Diverse shortlists with a guaranteed false discovery rate.",
        epilog="Each command's --help has examples.",
    )
    top.add_argument("--version", action="version", version=f"divsel {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, usage: str, purpose: str, examples: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name,
            usage=f"divsel {name} {usage}",
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        sub.add_argument("-v", "--verbose", action="store_true", help="log each step")
        return sub

    select = command(
        "select",
        "CALIBRATION CANDIDATES --outcome COL (--size N | --fdr A) [options]",
        "select a diverse shortlist that is mostly good",
        SELECT_EXAMPLES,
    )
    select.add_argument("calibration", metavar="CALIBRATION", help="a table with known outcomes")
    select.add_argument("candidates", metavar="CANDIDATES", help="the table to select from")
    main = select.add_argument_group("the main job (give --size, --fdr or both)")
    _option_flags(main, "main")
    main.add_argument("--fdr", type=number, metavar="A", help="largest expected share of bad picks")
    _outcomes(select)
    _request(select)
    add = select.add_argument_group("lists (a table with the IDs, or one ID a line)").add_argument
    add("--include", metavar="FILE", help="candidates that must be picked")
    add("--exclude", metavar="FILE", help="candidates that must not be picked")
    add("--owned", metavar="FILE", help="a table of what you have, for the picks to differ from")
    _rule(select)
    files = _files(select, "write the picks here (.csv, .tsv, .xlsx, .parquet, .sdf or .smi)")
    for flag in ("id", "smiles"):
        about = f"the candidates' --{flag}, if they call it otherwise"
        files.add_argument(f"--candidate-{flag}", metavar="COL", help=about)
    files.add_argument("--report", metavar="FILE.html", help="one page to show, with structures")
    files.add_argument("--left-out", metavar="FILE", help="list the rows merged or left out")
    files.add_argument("--record", metavar="FILE.json", help="save the run, for divsel check")
    files.add_argument("--plot", metavar="FILE.png", help="draw the selection (or .svg, .pdf)")
    _lead_with(select, main)

    check = command(
        "check",
        "RECORD.json PICKS",
        "check that an edited list keeps the guarantee",
        CHECK_EXAMPLES,
    )
    check.add_argument("record", metavar="RECORD.json", help="from divsel select --record")
    check.add_argument("picks", metavar="PICKS", help="a table with the IDs, or one ID a line")
    check.add_argument("--id", metavar="COL", help="the ID column, if it is not the run's")

    solve = command(
        "solve",
        "TABLE [options]",
        "find the most diverse subset, with no calibration",
        SOLVE_EXAMPLES,
    )
    solve.add_argument("table", metavar="TABLE", help="the rows to choose from")
    _request(solve).add_argument("--size", type=int, metavar="N", help="exactly this many rows")
    files = _files(solve, "write the chosen rows here (.csv, .tsv, .xlsx, .parquet, .sdf or .smi)")
    files.add_argument("--write", metavar="MODEL.mps", help="also export the MILP (or .lp)")

    simulate = command(
        "simulate",
        "TABLE --outcome COL [options]",
        "measure errors, hits and diversity over random splits of a table",
        SIMULATE_EXAMPLES,
    )
    simulate.add_argument("table", metavar="TABLE", help="a table with known outcomes")
    main = simulate.add_argument_group("how many, or how sure")
    _option_flags(main, "main")
    main.add_argument("--fdr", type=numbers, metavar="A[,A]", help="with no --size, 0.2 by default")
    _outcomes(simulate)
    add = simulate.add_argument_group("the study").add_argument
    add("--n-cal", type=int, metavar="N", help="calibration rows in a split (default: half)")
    add("--n-new", type=int, metavar="N", help="candidates (default: the rest; more are copies)")
    add("--repeats", type=int, default=200, metavar="N", help="splits (default: 200)")
    add("--hindsight", action="store_true", help="add the forecast and the hindsight limit")
    add("--owned", metavar="FILE", help="a table of what you have, for the picks to differ from")
    _request(simulate)
    _rule(simulate)
    files = _files(simulate, "write a row for each split here")
    files.add_argument("--plot", metavar="FILE.png", help="draw the study (or .svg, .pdf)")

    _sample(
        command(
            "sample",
            "TABLE --size N --out PILOT --rest CANDIDATES [options]",
            "draw a random pilot to measure, which calibrates the rest of a large library",
            SAMPLE_EXAMPLES,
        )
    )

    command(
        "solvers",
        "",
        "list the solvers, and which of them work here",
        "example:\n    divsel solvers",
    )
    return top


def _lead_with(sub: argparse.ArgumentParser, main: Any) -> None:
    """Show the flags of the main job first. argparse has no public way to move one in the help."""
    leading = [action for name in MAIN_JOB for action in sub._actions if action.dest == name]
    rest = [action for action in main._group_actions if action not in leading]
    for group in sub._action_groups:
        group._group_actions[:] = [a for a in group._group_actions if a not in leading]
    main._group_actions[:] = leading
    general = sub._action_groups.pop(1)  # --help and --verbose
    general._group_actions.extend(rest)
    general.title = "other options"
    sub._action_groups.append(general)


def _sample(sub: argparse.ArgumentParser) -> None:
    add = sub.add_argument
    add("table", metavar="TABLE", help="the library")
    add("--size", type=int, required=True, metavar="N", help="how many rows to measure")
    add("--prediction", metavar="COL", help="what --top ranks the rows by")
    add("--top", type=int, metavar="N", help="use only this many of the best predicted rows")
    add("--best", choices=["high", "low"], help="which predictions rank first (default: high)")
    add("--smiles", metavar="COL", help="the structures, if their name does not show it")
    add("--id", metavar="COL", help="with no structures: the column that names each compound")
    add("--seed", type=int, default=0, metavar="N", help="of the draw (default: 0)")
    add("--decimal", choices=["point", "comma"], help="how to read 1,234 and 1.234")
    add("--out", required=True, metavar="PILOT", help="write the pilot here")
    add("--rest", required=True, metavar="CANDIDATES", help="write the other rows in use here")


def _outcomes(sub: argparse.ArgumentParser) -> Any:
    group = sub.add_argument_group("what is good")
    add = group.add_mutually_exclusive_group(required=True).add_argument
    add("--outcome", metavar="COL", help="the measured result")
    add(
        "--good",
        type=comparison,
        action="append",
        metavar='"COL>X"',
        help="in place of --outcome: a criterion, with > >= < <= = or !=; repeat for more",
    )
    add = group.add_mutually_exclusive_group().add_argument
    add("--good-above", type=number, metavar="X", help="good is strictly above this")
    add("--good-below", type=number, metavar="X", help="good is strictly below this")
    add(
        "--good-value",
        metavar="TEXT",
        help="good is this text; 0/1 outcomes need no such flag",
    )
    group.add_argument(
        "--relation",
        action="append",
        metavar="COL|none",
        help="the column of > and < that qualifies the outcome, where divsel cannot tell; with "
        "several criteria, OUTCOME=COL",
    )
    group.add_argument(
        "--where",
        type=comparison,
        action="append",
        metavar='"COL<X"',
        help="keep such rows of both tables, or pick a unit or assay; repeat for more",
    )
    group.add_argument(
        "--prediction",
        metavar="COL",
        help="from a model that never saw these rows; without it, divsel learns from the "
        "--smiles or --features as it screens",
    )
    _option_flags(group, "outcomes")
    return group


def _request(sub: argparse.ArgumentParser) -> Any:
    group = sub.add_argument_group("what is diverse")
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--group",
        action="append",
        metavar="COL",
        help="each row's group; alone, implies underrepresentation; repeat for quotas on more",
    )
    add("--scaffolds", action="store_true", help="group --smiles by scaffold; implies coverage")
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--features",
        type=names,
        action="extend",
        metavar="COL,COL",
        help="compare by these; alone, implies sharpe",
    )
    add("--smiles", metavar="COL", help="the structures, to compare and to learn from")
    add = group.add_argument
    add(
        "--objective",
        type=str.lower,
        choices=[*OBJECTIVES, "none"],
        metavar="NAME",
        help=", ".join([*OBJECTIVES, "none"]),
    )
    add("--similarity", choices=["rbf", "cosine", "tanimoto"], help="of --features (default: rbf)")
    add("--gamma", type=float, metavar="G", help="markowitz: 1 / (wanted size x mean similarity)")
    add(
        "--close", type=float, metavar="X", help="distinct-hits: pairs more alike than this overlap"
    )
    if sub.prog.endswith("solve"):
        add("--chance", metavar="COL", help="distinct-hits: each row's chance of being good")

    _option_flags(sub.add_argument_group("solving"), "solving")

    limits = sub.add_argument_group("limits on the set")
    add = limits.add_argument
    _option_flags(limits, "limits")
    add(
        "--budget",
        type=budget,
        action=OncePerName,
        metavar="COL=X",
        help="COL adds up to at most X",
    )
    add("--apart", type=number, metavar="X", help="no two members are more similar than X")
    for end, word in (("min", "smallest"), ("max", "largest")):
        for unit in ("share", "count"):
            text = f"{word} {unit} of GROUP (or COL:GROUP), or of every group; repeat for more"
            add(
                f"--{end}-{unit}",
                type=named_limit,
                action=OncePerName,
                metavar="[GROUP=]X",
                help=text,
            )
    return limits


def _rule(sub: argparse.ArgumentParser) -> None:
    _option_flags(sub.add_argument_group("the screen"), "rule")


def _option_flags(group: Any, section: str) -> None:
    """The flags of the library's options that belong in one section of the help."""
    for option in fields(Options):
        if (flag := option.metadata["flag"]) is None or flag.section != section:
            continue
        name = flag.name or f"--{option.name.replace('_', '-')}"
        about = in_flags(option.metadata["about"])
        about = f"{about[0].lower()}{about[1:].removesuffix('.')}"
        if flag.reads is bool:
            group.add_argument(name, dest=option.name, action="store_false", help=about)
            continue
        group.add_argument(
            name,
            dest=option.name,
            type=flag.reads,
            metavar=flag.metavar,
            choices=option.metadata["choices"],
            default=option.default,
            help=about if option.default is None else f"{about} (default: %(default)s)",
        )


def _files(sub: argparse.ArgumentParser, out: str) -> Any:
    group = sub.add_argument_group(
        "files (CSV, TSV, SDF, .smi, Parquet, BOOK.xlsx or BOOK.xlsx:SHEET)"
    )
    group.add_argument("--id", metavar="COL", help="the column that names each row")
    group.add_argument("--decimal", choices=["point", "comma"], help="how to read 1,234 and 1.234")
    group.add_argument("--out", metavar="FILE", help=out)
    return group
