"""Which rows of a file are good."""

import re
from argparse import Namespace
from collections import Counter
from dataclasses import replace

import numpy as np

from divsel.cli.arguments import Percentage
from divsel.cli.console import say
from divsel.cli.files import numerals
from divsel.cli.files.table import Table
from divsel.cli.relations import relations
from divsel.data.checks import real
from divsel.data.outcomes import Outcomes
from divsel.support.errors import InputError

MISSING = {"na", "n/a", "n.a.", "nan", "null", "nd", "n.d.", "?", "<na>", "missing", "unknown"}
MISSING |= {"not tested", "untested", "not determined", "not measured", "pending", "inconclusive"}
_QUALIFIED = re.compile(r"(<=|>=|[<>≤≥=~])?\s*(.*)", re.DOTALL)


def read_outcomes(table: Table, args: Namespace) -> Outcomes:
    """Which rows are good, and by how much."""
    texts = table.text(args.outcome)
    threshold = args.good_below if args.good_above is None else args.good_above
    if threshold and not isinstance(threshold, Percentage):
        in_per_cent = np.array([text.endswith("%") for text in texts])
        table.refuse(in_per_cent, "a percentage", "write the threshold with a % too", args.outcome)
    if args.good_above is not None:
        return _beyond(table, args, texts, 1, real(args.good_above, "good_above"))
    if args.good_below is not None:
        return _beyond(table, args, texts, -1, real(args.good_below, "good_below"))
    if args.relation is not None:
        raise InputError("--relation needs --good-above or --good-below")
    words = np.array([_word(text) for text in texts], dtype=object)
    wanted = _word(args.good_value or "1")
    unknown = [word != wanted and (word in MISSING or word.startswith("#")) for word in words]
    table.refuse(np.array(unknown), "a missing outcome", "drop or fill it", args.outcome)
    seen = ", ".join(map(repr, list(dict.fromkeys(texts))[:8]))
    if args.good_value is None and not set(words) <= {"0", "1"}:
        numeric = numerals.are_numbers(texts).mean() > 0.5
        flags = "--good-above or --good-below" if numeric else "--good-value"
        raise InputError(
            f"{table.source} column {args.outcome!r} has values such as {seen}: "
            f"say which are good with {flags}"
        )
    if args.good_value is not None and len(words) and wanted not in words:
        raise InputError(
            f"the good value {args.good_value!r} never occurs in {table.source} column "
            f"{args.outcome!r}, which has {seen}"
        )
    good = np.asarray(words == wanted, dtype=bool)
    if len(bad := Counter(words[~good])) > 1:
        listed = ", ".join(f"{word!r} ({count:,})" for word, count in bad.most_common(12))
        say(f"These outcomes count as bad: {listed}{', ...' * (len(bad) > 12)}")
    return replace(
        Outcomes.of_labels(good), meaning=f"{args.outcome} is {args.good_value or 'true'}"
    )


def _word(text: str) -> str:
    """Spreadsheets turn true into TRUE, and data frames 1 into 1.0."""
    word = re.sub(r"^(-?\d+)[.,]0+$", r"\1", text.strip().casefold())
    return {"true": "1", "false": "0"}.get(word, word)


def _beyond(
    table: Table, args: Namespace, texts: np.ndarray, sign: int, threshold: float
) -> Outcomes:
    """Outcomes strictly beyond the threshold. One such as ">30" counts where that decides it."""
    parts = np.array([_QUALIFIED.findall(text)[0] for text in texts], dtype=object).reshape(-1, 2)
    name, unsigned = args.outcome, np.isin(parts[:, 0], ["", "=", "~"])
    parts[unsigned, 0] = relations(table, name, args)[unsigned]
    values, threshold = sign * table.numbers(name, parts[:, 1]), sign * threshold
    side = sign * (
        np.isin(parts[:, 0], [">", ">=", "≥"]) * 1 - np.isin(parts[:, 0], ["<", "<=", "≤"])
    )
    strictly_better = (side > 0) & np.isin(parts[:, 0], ["<", ">"])
    good = (values > threshold) | (strictly_better & (values == threshold))
    table.refuse(
        np.where(good, side < 0, side > 0),
        "a censored outcome that could be good or bad",
        "measure it again, or choose a threshold that decides it",
        name,
    )
    meaning = f"{name} {'above' if sign > 0 else 'below'} {sign * threshold:g}"
    return Outcomes(good, values, threshold, side != 0, meaning)
