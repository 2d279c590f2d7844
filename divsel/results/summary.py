"""A selection in words, beside plain conformal selection. It is ASCII, which any console prints."""

import re
import textwrap
from collections import defaultdict
from html import escape
from typing import cast

import numpy as np
import pandas as pd

from divsel.data.grouping import Grouping
from divsel.data.tables import TABLES, Data
from divsel.model.constraints import Quota
from divsel.model.objectives.counts import SmallestShare
from divsel.model.objectives.measure import Core
from divsel.results import drift
from divsel.results.result import Result
from divsel.stopping.view import Seen

MOST_GROUPS = 20
COLUMNS = ["divsel", "plain conformal"]


def headline(selection: Result) -> str:
    """One line."""
    picked = f"{len(selection):,} of {selection.screened.data.m:,} candidates"
    proof = {
        "optimal": f"proven optimal by {selection.proved_by}",
        "feasible": f"gap {selection.gap:.3%}",
        "empty": "empty",
    }
    return f"{picked} at fdr {selection.screened.options.fdr} ({proof[selection.status]})"


def _sets(selection: Result) -> list[np.ndarray]:
    return [
        selection.screened.data.in_use(members)
        for members in (selection.indices, selection.conformal)
    ]


def candidate_groups(selection: Result) -> Grouping | None:
    """The candidates' groups, from the objective or else from the first quota."""
    screened = selection.screened
    grouping = screened.view.items.grouping
    if grouping is not None:
        return grouping.take(screened.place)
    return next(
        (Grouping.of(z) for term, z in screened.data.final_terms if isinstance(term, Quota)), None
    )


def group_shares(selection: Result, grouping: Grouping) -> pd.DataFrame:
    """Each group's share of both sets."""
    sets = _sets(selection)
    shares = {name: grouping.counts(s) / max(len(s), 1) for name, s in zip(COLUMNS, sets)}
    return pd.DataFrame(shares, index=list(map(str, grouping.labels))).sort_index()


def comparison(selection: Result) -> pd.DataFrame:
    """The two sets side by side, as text."""
    screened, sets = selection.screened, _sets(selection)
    rows = {"size": [f"{len(members):,}" for members in sets]}
    if screened.options.objective is not None:
        values = selection.value, selection.conformal_value
        rows[screened.measure.name] = [f"{v:.4g}" if len(s) else "-" for v, s in zip(values, sets)]
    if (similarity := screened.measure.similarity) is not None:
        totals = [similarity.take(np.sort(screened.place[s])).matrix.sum() for s in sets]
        rows["mean similarity"] = [
            f"{(total - size) / (size * (size - 1)):.3f}" if size > 1 else "-"
            for total, size in zip(totals, map(len, sets))
        ]
    grouping = candidate_groups(selection)
    if grouping is not None and len(grouping.labels) <= MOST_GROUPS:
        for label, shares in group_shares(selection, grouping).iterrows():
            rows[f"share of {label}"] = [f"{share:.3f}" for share in shares]
    return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)


def notes(selection: Result) -> list[str]:
    """The paragraphs under the table."""
    screened, found = selection.screened, []
    if selection.status == "empty":
        found.append(selection.reason)
    else:
        found.append(
            f"{screened.data.good.sum():,} of the {screened.data.n:,} calibration rows are good. "
            f"{_who_is_eligible(selection)}, and the guarantee needs at least "
            f"{selection.required_size:,} of them."
        )
        found += _on_groups(selection)
    if selection.status == "feasible":
        found.append(
            f"A limit came before the proof: no set at this step passes {selection.bound:.6g}. "
            "The guarantee holds all the same."
        )
    if len(selection):
        found.append(
            f"The expected share of bad candidates is at most {screened.options.fdr}. That is an "
            "average over runs, not a promise about this set. It covers one run with options "
            "fixed beforehand, and a list edited only through check."
        )
    if (training := screened.view.items.training) is not None:
        learned = len(training) + int((screened.view.seen >= Seen.BAD).sum())
        found.append(
            f"The model began with {len(training):,} measured rows, which do not calibrate. As the "
            f"screen let it, it went on to learn from up to {learned:,}. Plain conformal selection "
            "and the p-values need one fixed model, so they use the first."
        )
    found += on_cleaning(screened.data)
    return found + [f"Warning: {warning}" for warning in drift.warnings(screened.data)]


def _who_is_eligible(selection: Result) -> str:
    screened, count = selection.screened, selection.eligible.sum()
    if screened.options.order == "diverse":
        return f"The screen kept {count:,} candidates, for their predictions and their variety"
    if screened.lessons:
        return f"The screen kept {count:,} candidates"
    return f"The best ranked {count:,} candidates were eligible"


def on_cleaning(data: Data) -> list[str]:
    """What was merged, left out or rounded."""
    found = []
    for table, rows_are in zip(TABLES, ("calibration rows", "candidates")):
        by_reason = defaultdict(list)
        for row in data.left_out:
            if row.table == table:
                by_reason[re.sub(r"(?<=^merged) with .*|, as .*", "", row.reason)].append(row.id)
        parts = [
            f"{len(ids):,} {'replicates merged' if why == 'merged' else f'left out: {why}'} "
            f"({', '.join(map(str, ids[:3]))}{', ...' * (len(ids) > 3)})"
            for why, ids in by_reason.items()
        ]
        if parts:
            given = len(data.labels[TABLES.index(table)])
            found.append(f"Of the {given:,} {rows_are} given: {'; '.join(parts)}.")
    if data.rounded:
        found.append(
            "The two tables' predictions were saved at different precisions, so both are compared "
            "at the coarser one. Saving them alike, in full, can give more picks."
        )
    return found


def _on_groups(selection: Result) -> list[str]:
    screened, grouping, found = selection.screened, candidate_groups(selection), list[str]()
    if grouping is None:
        return found
    eligible = selection.eligible[screened.data.positions]
    if screened.measure.core is Core.FEWEST and selection.value == 0:
        missing = cast(SmallestShare, screened.measure).counted & (grouping.counts(eligible) == 0)
        if absent := [repr(grouping.labels[g]) for g in np.flatnonzero(missing)]:
            found.append(
                f"No candidate of {', '.join(absent[:MOST_GROUPS])} is eligible, so every set's "
                "smallest share is 0."
            )
    if screened.options.order == "balanced" and not screened.lessons:
        predictions = pd.Series(selection.to_frame().prediction.to_numpy()[selection.eligible])
        by_group = predictions.groupby(grouping.codes[eligible])
        worst = by_group.min() if screened.options.best == "high" else by_group.max()
        cut_offs = sorted(f"{grouping.labels[g]} {value:.4g}" for g, value in worst.items())
        found.append(
            f"Each group has its own cut-off: {', '.join(cut_offs)}. The guarantee is for the "
            "whole set, not for each group."
        )
    return found


def text(selection: Result) -> str:
    """The summary as plain text."""
    paragraphs = [textwrap.fill(note, 88) for note in notes(selection)]
    table = comparison(selection).to_string()
    return "\n\n".join([f"Selected {headline(selection)}", table, *paragraphs])


def html(selection: Result) -> str:
    """The summary for a notebook."""
    paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes(selection))
    table = comparison(selection).to_html(escape=True)
    return f"<p><b>Selected {escape(headline(selection))}</b></p>{table}{paragraphs}"
