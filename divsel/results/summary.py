"""A selection in words, beside plain conformal selection. It is ASCII, which any console prints."""

import re
import textwrap
from collections import defaultdict
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from divsel.data.grouping import Grouping
from divsel.data.tables import TABLES, Data
from divsel.model.constraints import Quota
from divsel.model.objectives.counts import SmallestShare
from divsel.results import drift

if TYPE_CHECKING:
    from divsel.results.selection import Selection

MOST_GROUPS = 20
COLUMNS = ["divsel", "plain conformal"]


def headline(selection: "Selection") -> str:
    """One line."""
    picked = f"{len(selection):,} of {selection._pool.data.m:,} candidates"
    proof = {"optimal": "proven optimal", "feasible": f"gap {selection.gap:.3%}", "empty": "empty"}
    return f"{picked} at fdr {selection._pool.options.fdr} ({proof[selection.status]})"


def _sets(selection: "Selection") -> list[np.ndarray]:
    return [selection._in_use(members) for members in (selection.indices, selection.conformal)]


def candidate_groups(selection: "Selection") -> Grouping | None:
    """The candidates' groups, from the objective or else from the first quota."""
    pool = selection._pool
    quotas = (Grouping.of(block) for term, block in pool.terms if isinstance(term, Quota))
    grouping = pool.measure.shown_grouping or next(quotas, None)
    if grouping is not None:
        return grouping.take(pool.place)
    return next(
        (Grouping.of(z) for term, z in pool.data.final_terms if isinstance(term, Quota)), None
    )


def group_shares(selection: "Selection", grouping: Grouping) -> pd.DataFrame:
    """Each group's share of both sets."""
    sets = _sets(selection)
    shares = {name: grouping.counts(s) / max(len(s), 1) for name, s in zip(COLUMNS, sets)}
    return pd.DataFrame(shares, index=list(map(str, grouping.labels))).sort_index()


def comparison(selection: "Selection") -> pd.DataFrame:
    """The two sets side by side, as text."""
    pool, sets = selection._pool, _sets(selection)
    rows = {"size": [f"{len(members):,}" for members in sets]}
    if pool.options.objective is not None:
        values = selection.value, selection.conformal_value
        rows[pool.measure.name] = [f"{v:.4g}" if len(s) else "-" for v, s in zip(values, sets)]
    if (similarity := pool.measure.similarity) is not None:
        totals = [similarity.take(np.sort(pool.place[s])).matrix.sum() for s in sets]
        rows["mean similarity"] = [
            f"{(total - size) / (size * (size - 1)):.3f}" if size > 1 else "-"
            for total, size in zip(totals, map(len, sets))
        ]
    grouping = candidate_groups(selection)
    if grouping is not None and len(grouping.labels) <= MOST_GROUPS:
        for label, shares in group_shares(selection, grouping).iterrows():
            rows[f"share of {label}"] = [f"{share:.3f}" for share in shares]
    return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)


def notes(selection: "Selection") -> list[str]:
    """The paragraphs under the table."""
    pool, found = selection._pool, []
    if selection.status == "empty":
        found.append(selection.reason)
    else:
        found.append(
            f"{pool.data.good.sum():,} of the {pool.data.n:,} calibration rows are good. The best "
            f"ranked {selection.eligible.sum():,} candidates were eligible, and the guarantee "
            f"needs at least {selection.required_size:,} of them."
        )
        found += _on_groups(selection)
    if selection.status == "feasible":
        found.append(
            f"Time ran out before the proof: no set at this step passes {selection.bound:.6g}. "
            "The guarantee holds all the same."
        )
    if len(selection):
        found.append(
            f"The expected share of bad candidates is at most {pool.options.fdr}. That is an "
            "average over runs, not a promise about this set. It covers one run with options "
            "fixed beforehand, and a list edited only through check."
        )
    found += on_cleaning(pool.data)
    return found + [f"Warning: {warning}" for warning in drift.warnings(pool.data)]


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


def _on_groups(selection: "Selection") -> list[str]:
    pool, grouping, found = selection._pool, candidate_groups(selection), list[str]()
    if grouping is None:
        return found
    eligible = selection.eligible[pool.data.positions]
    if isinstance(pool.measure, SmallestShare) and selection.value == 0:
        missing = pool.measure.counted & (grouping.counts(eligible) == 0)
        if absent := [repr(grouping.labels[g]) for g in np.flatnonzero(missing)]:
            found.append(
                f"No candidate of {', '.join(absent[:MOST_GROUPS])} is eligible, so every set's "
                "smallest share is 0."
            )
    if pool.options.order == "balanced":
        predictions = pd.Series(selection.to_frame().prediction.to_numpy()[selection.eligible])
        by_group = predictions.groupby(grouping.codes[eligible])
        worst = by_group.min() if pool.options.best == "high" else by_group.max()
        cut_offs = sorted(f"{grouping.labels[g]} {value:.4g}" for g, value in worst.items())
        found.append(
            f"Each group has its own cut-off: {', '.join(cut_offs)}. The guarantee is for the "
            "whole set, not for each group."
        )
    return found


def text(selection: "Selection") -> str:
    """The summary as plain text."""
    paragraphs = [textwrap.fill(note, 88) for note in notes(selection)]
    table = comparison(selection).to_string()
    return "\n\n".join([f"Selected {headline(selection)}", table, *paragraphs])


def html(selection: "Selection") -> str:
    """The summary for a notebook."""
    paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes(selection))
    table = comparison(selection).to_html(escape=True)
    return f"<p><b>Selected {escape(headline(selection))}</b></p>{table}{paragraphs}"
