"""A selection in words, beside what a user would have taken. It is ASCII, for any console."""

import re
import textwrap
from collections import defaultdict
from typing import cast

import numpy as np
import pandas as pd

from divsel.data.grouping import Grouping
from divsel.data.rows import TABLES, Data
from divsel.data.smiles import ScaffoldOf
from divsel.model.constraints import Quota
from divsel.model.objectives.counts import Coverage, SmallestShare, Underrepresentation
from divsel.model.objectives.measure import Core
from divsel.report import drift
from divsel.report.trust import trust
from divsel.results.result import Result
from divsel.support.wording import first_few

MOST_GROUPS, MOST_COMPARED = 20, 8_000


def headline(selection: Result) -> str:
    """One line."""
    data, options = selection.screened.data, selection.screened.options
    proof = {
        "optimal": f"proven optimal by {selection.proved_by}",
        "feasible": f"gap {selection.gap:.3%}",
        "empty": "empty",
    }
    request = f"for a plate of {options.size:,}" if options.is_plate else f"at fdr {options.fdr}"
    return (
        f"{len(selection):,} of {data.m_counted:,} candidates {request} ({proof[selection.status]})"
    )


def _sets(selection: Result) -> dict[str, np.ndarray]:
    """The positions of the sets to compare."""
    sets = {"divsel": selection.indices}
    if len(selection):
        sets["best predicted"] = selection.best_predicted
    if not selection.screened.options.is_plate:
        sets["plain conformal"] = selection.conformal
    return sets


def candidate_groups(selection: Result) -> Grouping | None:
    """The candidates' groups, from the objective or else from the first quota."""
    screened = selection.screened
    grouping = screened.view.items.grouping
    if grouping is not None:
        return grouping.take(screened.place)
    return next(
        (Grouping.of(z) for term, z in screened.data.final_terms if isinstance(term, Quota)), None
    )


def _groupings(selection: Result) -> dict[str, Grouping]:
    """Each way to group the candidates, under the words that go before its groups' names."""
    data, found = selection.screened.data, {}
    for term, block in data.terms + data.final_terms:
        if isinstance(term, Quota | Coverage | Underrepresentation) and term.on is not None:
            name = "scaffold" if isinstance(term.on, ScaffoldOf) else str(term.on).strip()
            rows = np.arange(block.shape[0] - data.m, block.shape[0])  # the candidates are last
            found[f"{name}: "] = Grouping.of(block).take(rows)
    if len(found) > 1:
        return found
    grouping = candidate_groups(selection)
    return {} if grouping is None else {"": grouping}


def group_shares(selection: Result, grouping: Grouping) -> pd.DataFrame:
    """Each group's share of each set."""
    shares = {}
    for name, positions in _sets(selection).items():
        members = selection.screened.data.in_use(positions)
        shares[name] = grouping.counts(members[members >= 0]) / max((members >= 0).sum(), 1)
    return pd.DataFrame(shares, index=list(map(str, grouping.labels))).sort_index()


def comparison(selection: Result) -> pd.DataFrame:
    """The sets side by side, as text."""
    table = pd.DataFrame({name: _column(selection, s) for name, s in _sets(selection).items()})
    for column, grouping in _groupings(selection).items():
        if len(grouping.labels) <= MOST_GROUPS:
            shares = group_shares(selection, grouping).map("{:.3f}".format)
            table = pd.concat([table, shares.add_prefix(f"share of {column}", axis=0)])
    return table


def _column(selection: Result, positions: np.ndarray) -> dict[str, str]:
    screened, size = selection.screened, len(positions)
    column = {
        "size": f"{size:,}",
        "good picks (estimate)": f"{selection.chance[positions].sum():,.1f}",
    }
    members = screened.data.in_use(positions)
    is_known = 0 < size <= MOST_COMPARED and (members >= 0).all()
    if screened.options.objective is not None:
        shown = screened.best_first(members) if is_known else members[:0]
        name, figure = screened.measure_of(shown).figure(np.arange(len(shown)))
        column[name] = figure if is_known else "-"
    if (likeness := screened.measure.likeness) is not None:
        column["mean similarity"] = column["mean nearest similarity"] = "-"
        if is_known and size > 1:
            matrix = likeness.take(np.sort(screened.place[members])).matrix - np.eye(size)
            column["mean similarity"] = f"{matrix.sum() / (size * (size - 1)):.3f}"
            column["mean nearest similarity"] = f"{matrix.max(axis=1).mean():.3f}"
    return column


def notes(selection: Result) -> list[str]:
    """The paragraphs under the table."""
    screened, data = selection.screened, selection.screened.data
    found = [selection.reason] if selection.status == "empty" else trust(selection)
    found += [f"Warning: {warning}" for warning in drift.warnings(data)]
    found.append(f"{criteria(selection)} {_who_is_eligible(selection)}".strip())
    if len(selection):
        found += _on_groups(selection)
    if selection.status == "feasible":
        found.append(
            f"A limit came before the proof: no set of these candidates has a "
            f"{screened.measure.name} above {selection.bound:.6g}. That does not affect the "
            "error rate."
        )
    if (training := screened.view.items.training) is not None:
        found.append(
            f"The model began with {len(training):,} measured rows, which do not calibrate, and "
            "learned from the others as the screen allowed. The p-values need one fixed model, so "
            f"they use the first{'' if screened.options.is_plate else ', as plain selection does'}."
        )
    return found + on_cleaning(data)


def criteria(selection: Result) -> str:
    """What counts as good, and how many measured rows are."""
    data = selection.screened.data
    return (
        f"Good means {data.outcomes.meaning}: {data.good.sum():,} of the {data.n:,} calibration "
        "rows are good."
    )


def _who_is_eligible(selection: Result) -> str:
    screened, count = selection.screened, selection.eligible.sum()
    if not (len(selection) and selection.step):
        return ""
    kept = f"The screen kept {count:,} candidates"
    if screened.options.order != "diverse" and not screened.lessons:
        kept = f"The best ranked {count:,} candidates were eligible"
    if not screened.options.is_plate:
        return f"{kept}, and the guarantee needs at least {selection.required_size:,} of them."
    if selection.level is None:
        return ""  # the plate was not filled from those that the screen kept
    if screened.options.objective is None:
        allowed = " that the constraints allow" * bool(screened.options.constraints)
        return f"{kept}, and these are the likeliest of them to be good{allowed}."
    found = "" if selection.status == "optimal" else " found"
    return (
        f"{kept}. Among them, this is the most diverse plate{found} that keeps "
        f"{screened.options.min_yield:.0%} of the best plate's estimated good picks."
    ) + " The level does not cover the best predicted plate." * (selection.level < 1)


def on_cleaning(data: Data) -> list[str]:
    """What was merged, left out or rounded."""
    found = []
    for table, rows_are in zip(TABLES, ("calibration rows", "candidates", "owned items")):
        by_reason = defaultdict(list)
        for row in data.left_out:
            if row.table == table:
                by_reason[re.sub(r"(?<=^merged) with .*|, as .*", "", row.reason)].append(row.id)
        parts = [
            f"{len(ids):,} {_what_became(why, len(ids))} ({first_few(ids, 3)})"
            for why, ids in by_reason.items()
        ]
        if parts:
            given = "" if table == "owned" else f"{len(data.labels[TABLES.index(table)]):,} "
            found.append(f"Of the {given}{rows_are} given: {'; '.join(parts)}.")
    if data.counted_bad:
        found.append(
            f"Measured rows that count as bad because an outcome is missing or undecided: "
            f"{data.counted_bad:,}."
        )
    if len(data.unexamined):
        found.append(
            f"Only the structures of the best predicted {data.m:,} candidates were examined. The "
            f"other {len(data.unexamined):,} could not be picked."
        )
    if data.rounded:
        found.append(
            "The two tables' predictions were saved at different precisions, so both are compared "
            "at the coarser one. Saving them alike, in full, can give more picks."
        )
    return found


def _what_became(reason: str, count: int) -> str:
    return f"replicate{'s' * (count > 1)} merged" if reason == "merged" else f"left out: {reason}"


def _on_groups(selection: Result) -> list[str]:
    screened, grouping, found = selection.screened, candidate_groups(selection), list[str]()
    if grouping is None:
        return found
    eligible = selection.eligible[screened.data.positions]
    if screened.measure.core is Core.FEWEST and selection.value == 0:
        missing = cast(SmallestShare, screened.measure).counted & (grouping.counts(eligible) == 0)
        if absent := [repr(grouping.labels[g]) for g in np.flatnonzero(missing)]:
            found.append(
                f"No candidate of {first_few(absent, MOST_GROUPS)} is eligible, so every set's "
                "smallest share is 0."
            )
    if screened.options.order == "balanced" and not screened.lessons:
        predictions = pd.Series(selection.to_frame().prediction.to_numpy()[selection.eligible])
        by_group = predictions.groupby(grouping.codes[eligible])
        worst = by_group.min() if screened.options.best == "high" else by_group.max()
        cut_offs = sorted(f"{grouping.labels[g]} {value:.4g}" for g, value in worst.items())
        found.append(
            f"Each group has its own cut-off: {', '.join(cut_offs)}. An error rate is for the "
            "whole set, not for each group."
        )
    return found


def text(selection: Result) -> str:
    """The summary as plain text."""
    paragraphs = [textwrap.fill(note, 88) for note in notes(selection)]
    table = comparison(selection).to_string()
    return "\n\n".join([f"Selected {headline(selection)}", table, *paragraphs])
