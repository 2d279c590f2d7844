"""Flags and columns become an objective, constraints, and the attributes that they read."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any

import numpy as np
import pandas as pd

from divsel.chem.descriptors import NO_RING
from divsel.cli.console import say
from divsel.cli.values import Comparison
from divsel.data.options import DEFAULTS
from divsel.data.smiles import ScaffoldOf
from divsel.files import numerals
from divsel.files.table import Table, plain_name
from divsel.model.constraints import Apart, Budget, Quota
from divsel.model.constraints.quota import LIMITS
from divsel.model.objectives import OBJECTIVES
from divsel.support.errors import InputError
from divsel.tables.quotas import limits_by_column

OBJECTIVE_FLAGS = ("gamma", "close", "chance")  # each sets the parameter of that name


def described_by(args: Namespace) -> list[str]:
    """The columns that similarity reads."""
    return args.features or [args.smiles] * (args.smiles is not None)


def attribute_columns(args: Namespace) -> list[str]:
    """The columns that every table must have."""
    return [*(args.group or ()), *described_by(args)]


def budget_columns(args: Namespace) -> list[str]:
    """The columns that the candidates must have too."""
    return [name for name, _ in args.budget or ()]


def comparisons(args: Namespace) -> list[Comparison]:
    """The criteria, whichever flags gave them."""
    given = {">": args.good_above, "<": args.good_below, "=": args.good_value}
    found = [Comparison(args.outcome, sign, v) for sign, v in given.items() if v is not None]
    if args.good is None:
        return found or [Comparison(args.outcome, "=", "true")]
    if found:
        raise InputError("--good-above, --good-below and --good-value need --outcome, not --good")
    for each in args.good:
        if each.value == "":
            raise InputError(f"--good {each} has no value. For empty cells, use --missing")
    return list(dict.fromkeys(args.good))


def named_relations(args: Namespace) -> dict[str, str | None]:
    """For each outcome that ``--relation`` names, by plain name: its column of signs, if any."""
    outcomes = {plain_name(each.column) for each in comparisons(args) if each.is_numeric}
    named: dict[str, str] = {}
    bare = set()
    for text in args.relation or ():
        splits = [(text[:i], text[i + 1 :].strip()) for i, sign in enumerate(text) if sign == "="]
        pair = next(((plain_name(a), b) for a, b in splits if plain_name(a) in outcomes), None)
        if pair is None:
            bare.add(text)
        elif named.setdefault(*pair) != pair[1]:
            raise InputError(f"--relation takes one column for {pair[0]!r}, and was given two")
    rest = outcomes - named.keys()
    for text in bare:
        if len(bare) > 1 or (len(rest) > 1 and text.casefold() != "none"):
            raise InputError(
                "--relation takes one column for each outcome: say which outcome "
                f'{text!r} qualifies, as in --relation "OUTCOME={text}"'
            )
        named |= dict.fromkeys(rest, text)
    return {key: None if name.casefold() == "none" else name for key, name in named.items()}


def outcome_columns(args: Namespace) -> list[str]:
    """The columns that only the measured table must have."""
    columns = [each.column for each in comparisons(args)]
    return list(dict.fromkeys([*columns, *filter(None, named_relations(args).values())]))


def _best(args: Namespace) -> str | None:
    """Which predictions rank first: as the user says, or else as the comparisons agree."""
    ends = {"high" if c.sign[0] == ">" else "low" for c in comparisons(args) if c.is_numeric}
    if args.best is None and args.prediction is not None and len(ends) > 1:
        raise InputError(
            "some criteria want high values and some low, so say which predictions rank first: "
            "--best high or --best low"
        )
    return args.best or (ends.pop() if len(ends) == 1 else None)


def refuse_leak(args: Namespace) -> None:
    """The outcome may serve as nothing else."""
    for name in [args.prediction or "", *attribute_columns(args), *budget_columns(args)]:
        if plain_name(name) in map(plain_name, outcome_columns(args)):
            raise InputError(
                f"{name!r} is the outcome, so using it to predict, compare, group or limit the "
                "rows would leak the answer: name another column"
            )


@dataclass(frozen=True)
class Request:
    """What is asked for, and each table's `z`."""

    objective: Any
    constraints: list[Any]
    attributes: list[pd.DataFrame]

    @classmethod
    def of(cls, args: Namespace, tables: Sequence[Table]) -> Request:
        """The last table holds the candidates."""
        name, columns = _objective_name(args), _features(args, tables)
        alike: dict[str, Any] = {"on": described_by(args), "similarity": args.similarity or "rbf"}
        if args.smiles is not None:
            alike["similarity"] = "tanimoto"
        constraints: list[Any] = [] if args.apart is None else [Apart(args.apart, **alike)]

        taken = {*columns, *budget_columns(args), getattr(args, "chance", None)}
        groups: list[Any] = [ScaffoldOf(args.smiles)] if args.scaffolds else []
        labels = {"scaffold": [NO_RING]} if args.scaffolds else {}
        for column in dict.fromkeys(args.group or ()):
            key = column
            while key in taken:  # the same column, read as text
                key += " "
            groups.append(key)
            columns[key] = [table.text(column) for table in tables]
            labels[column] = list(pd.unique(np.concatenate(columns[key])))
        group = groups[0] if groups else None
        quotas = limits_by_column(args, labels)
        constraints += [Quota(**limits, on=on) for on, limits in zip(groups, quotas) if limits]
        if groups and not _reads_groups(name) and not quotas[0]:
            # This limits nothing, and puts the groups' shares into the summary.
            constraints.append(Quota(min_count=0, on=group, final_only=True))

        for column, limit in args.budget or ():
            columns[column] = [t.numbers(column) if column in t else None for t in tables]
            constraints.append(Budget(limit, column, final_only=column not in tables[0]))
            if column not in tables[0]:
                say(
                    f"Only the candidates have {column!r}, so the stopping rule cannot plan for "
                    "its budget. A --max-size that it can afford makes an empty result rarer."
                )
        if (chance := getattr(args, "chance", None)) is not None:
            columns[chance] = [table.numbers(chance) for table in tables]
        offered = {"on": group} if _reads_groups(name) else alike
        offered = offered | {flag: getattr(args, flag, None) for flag in OBJECTIVE_FLAGS}
        given = {k: v for k, v in offered.items() if v is not None}
        objective = None if name == "none" else OBJECTIVES[name].classes()[0](**given)
        frames = [
            frame_of({k: v[i] for k, v in columns.items() if v[i] is not None}, len(table))
            for i, table in enumerate(tables)
        ]
        return cls(objective, constraints, frames)

    def options(self, args: Namespace) -> dict[str, Any]:
        """The keywords that `select` and `simulate` share."""
        given = {name: value for name, value in vars(args).items() if name in DEFAULTS}
        given = {
            k: v for k, v in given.items() if k not in ("include", "exclude", "owned")
        }  # files
        given["best"] = _best(args)
        return given | {"objective": self.objective, "constraints": self.constraints}


def frame_of(columns: Mapping[str, np.ndarray], n_rows: int) -> pd.DataFrame:
    """A table's `z`. Its text is shared with the table, where pandas would make a copy."""
    kept = {
        name: pd.Series(values, dtype=object) if values.dtype == object else values
        for name, values in columns.items()
    }
    return pd.DataFrame(kept, range(n_rows))


def needs_structures(args: Namespace) -> bool:
    """Whether the flags call for --smiles or --features: to compare rows, or to learn from."""
    if args.scaffolds or args.apart is not None or getattr(args, "prediction", "") is None:
        return True
    if args.objective is not None:
        return "similarity" in _parameters(args.objective)
    return not args.group and (args.size is not None or args.command == "solve")


def _has_quota(args: Namespace) -> bool:
    return any(getattr(args, limit) for limit in LIMITS)


def _parameters(objective: str) -> Mapping[str, Parameter]:
    return {} if objective == "none" else signature(OBJECTIVES[objective].classes()[0]).parameters


def _reads_groups(objective: str) -> bool:
    return objective != "none" and "similarity" not in _parameters(objective)


def _objective_name(args: Namespace) -> str:
    """The objective that is named or implied. Flags that would do nothing are refused."""
    grouped, described = args.group is not None or args.scaffolds, bool(described_by(args))
    is_plate = args.command != "solve" and args.size is not None and args.fdr is None
    implied = "underrepresentation" if grouped else "sharpe" if described else "none"
    if is_plate and described:
        implied = "distinct-hits"
    elif args.objective is None and args.group is not None and described:
        raise InputError("with both groups and similarities, say what to maximise with --objective")
    name = args.objective or ("coverage" if args.scaffolds else implied)
    groups, similarities = "--group or --scaffolds", "--features or --smiles"
    for asked, what, met, needed in (
        (args.scaffolds, "--scaffolds", args.smiles, "--smiles"),
        (_reads_groups(name), f"--objective {name}", grouped, groups),
        ("similarity" in _parameters(name), f"--objective {name}", described, similarities),
        (args.similarity, "--similarity", args.features, "--features"),
        (args.apart is not None, "--apart", described, similarities),
        (_has_quota(args), "a limit on shares or counts", grouped, groups),
    ):
        if asked and not met:
            raise InputError(f"{what} needs {needed}")
    for flag in OBJECTIVE_FLAGS:
        parameter, is_given = _parameters(name).get(flag), getattr(args, flag, None) is not None
        if is_given and parameter is None:
            takers = " or ".join(other for other in OBJECTIVES if flag in _parameters(other))
            raise InputError(f"--{flag} needs --objective {takers}")
        if not is_given and parameter is not None and parameter.default is Parameter.empty:
            raise InputError(f"--objective {name} needs --{flag}")
    return name


def _features(args: Namespace, tables: Sequence[Table]) -> dict[str, list[Any]]:
    """The columns that similarity reads, each with its values in every table."""
    if args.smiles is not None:  # an empty cell is one more SMILES that is no structure
        return {args.smiles: [table.stripped(args.smiles) for table in tables]}
    return {name: _feature(name, tables) for name in described_by(args)}


def _feature(name: str, tables: Sequence[Table]) -> list[Any]:
    """A column that is mostly numbers must be all numbers; any other holds categories."""
    plain = [table.plain_numbers(name) for table in tables]
    if all(values is not None for values in plain):  # counting them would parse each twice
        return plain
    texts = [table.text(name) for table in tables]
    is_number = numerals.are_numbers(np.concatenate(texts))
    if 2 * is_number.sum() > len(is_number):
        return [table.numbers(name, cells) for table, cells in zip(tables, texts)]
    say(f"The feature {name!r} is text, so its values count as categories.")
    return texts
