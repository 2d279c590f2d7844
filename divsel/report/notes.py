"""All that there is to say about a selection, as notes."""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from divsel.data.rows import MERGED, Data, Role
from divsel.report.sets import MOST_GROUPS, groupings, groups_of
from divsel.report.trust import trust
from divsel.report.warnings import warnings
from divsel.support.notes import Kind, Note
from divsel.support.wording import first_few

if TYPE_CHECKING:
    from divsel.results.selection import Selection

HEADINGS = {
    Kind.GUARANTEE: "Guarantee",
    Kind.NO_GUARANTEE: "No guarantee",
    Kind.ESTIMATE: "Estimate, not guaranteed",
    Kind.NEXT: "Next",
    Kind.WARNING: "Warning",
}
_ROWS_ARE = {
    Role.CALIBRATION: "calibration rows",
    Role.CANDIDATE: "candidates",
    Role.HISTORY: "rows of the history",
    Role.OWNED: "owned items",
}


def notes(selection: Selection) -> list[Note]:
    """In the order in which to read them."""
    data = selection.data
    criteria = (
        f"Good means {data.outcomes.meaning}: {data.good.sum():,} of the {data.n:,} "
        f"{'calibration' if selection.promise else 'measured'} rows are good."
    )
    if not data.n:
        criteria = f"Good means {data.outcomes.meaning}."
    return [
        *selection.remarks,
        *(trust(selection) if len(selection) else [Note(Kind.EMPTY, selection.why_empty)]),
        *(Note(Kind.WARNING, text) for text in warnings(data)),
        Note(Kind.CRITERIA, criteria),
        *(Note(Kind.SCREEN, text) for text in _on_the_screen(selection) if text),
        *(Note(Kind.CLEANING, text) for text in on_cleaning(data)),
    ]


def _on_the_screen(selection: Selection) -> list[str]:
    if not len(selection) or selection.is_drawn:
        return [_on_history(selection)]
    chosen = f"{_who_is_eligible(selection)} {_on_the_proof(selection)}"
    return [chosen, *_on_groups(selection), _on_history(selection)]


def _on_the_proof(selection: Selection) -> str:
    if selection.status == "optimal":
        return f"The set is proven optimal by {selection.proved_by}."
    return (
        f"A limit came before the proof: no set of those candidates has a "
        f"{selection.candidates.measure.name} above {selection.bound:.6g}, a gap of "
        f"{selection.gap:.3%}. That has no bearing on what is certified."
    )


def _on_history(selection: Selection) -> str:
    data, said = selection.data, []
    own = sum(part.n for part in data.history if part.role is Role.CALIBRATION)
    if other := sum(part.n for part in data.history) - own:
        said.append(f"The history has {other:,} compounds, which do not calibrate.")
    if selection.promise is None:
        return " ".join(said)
    if data.weights is not None:
        said.append(
            f"Under their weights, {data.n:,} of the {data.n + own:,} measured rows calibrate."
        )
    elif own:
        said.append(f"A training share of {own:,} measured rows does not calibrate.")
    if data.predictions is None:
        said.append(
            "The model learned from the calibration rows as the screen allowed. The p-values need "
            "one fixed model, so they use the first one that was trained."
        )
    return " ".join(said)


def _who_is_eligible(selection: Selection) -> str:
    options, count = selection.options, selection.eligible.sum()
    kept = f"The screen kept {count:,} candidates"
    if selection.promise is None:
        kept = f"The best predicted {count:,} candidates were looked at"
    elif not selection.step and selection.problem is not None:
        kept += f", and the plate was chosen among {selection.problem.n_rows:,}"
    elif options.order != "diverse" and selection.data.predictions is not None:
        kept = f"The best ranked {count:,} candidates were eligible"
    if not options.is_plate:
        return f"{kept}, and the guarantee needs at least {selection.required_size:,} of them."
    if options.objective is None:
        allowed = " that the constraints allow" if options.constraints else ""
        return f"{kept}, and these are the likeliest of them to be good{allowed}."
    found = "" if selection.status == "optimal" else " found"
    best = (
        f"plate with the most new distinct hits{found}"
        if selection.occasion
        else f"most diverse plate{found}"
    )
    return (
        f"{kept}. Among them, this is the {best} that keeps "
        f"{options.min_yield:.0%} of the best plate's estimated good picks."
    )


def _on_groups(selection: Selection) -> list[str]:
    candidates, eligible, found = selection.candidates, np.flatnonzero(selection.eligible), []
    lacking = candidates.measure.groups_lacking(candidates.place[eligible])
    if lacking and selection.value == 0:
        found.append(
            f"No candidate of {first_few(map(repr, lacking), MOST_GROUPS)} is eligible, so every "
            "set's smallest share is 0."
        )
    if selection.options.order == "balanced" and selection.data.predictions is not None:
        grouping = groups_of(selection, next(iter(groupings(selection).values())), eligible)
        by_group = pd.Series(selection.predictions[eligible]).groupby(grouping.codes)
        worst = by_group.min() if selection.options.best == "high" else by_group.max()
        cut_offs = sorted(f"{grouping.labels[g]} {value:.4g}" for g, value in worst.items())
        found.append(
            f"Each group has its own cut-off: {', '.join(cut_offs)}. An error rate is for the "
            "whole set, not for each group."
        )
    return found


def on_cleaning(data: Data) -> list[str]:
    """What was merged, left out or rounded."""
    found, given = [], {Role.CALIBRATION: len(data.labels[0]), Role.CANDIDATE: len(data.labels[1])}
    for role, rows_are in _ROWS_ARE.items():
        by_cause = defaultdict(list)
        for row in data.log.left_out:
            if row.role is role:
                by_cause[row.cause].append(row.id)
        parts = [
            f"{len(ids):,} {_what_became(cause, len(ids))} ({first_few(ids, 3)})"
            for cause, ids in by_cause.items()
        ]
        if parts:
            count = f"{given[role]:,} " if role in given else ""
            found.append(f"Of the {count}{rows_are} given: {'; '.join(parts)}.")
    if data.log.counted_bad:
        found.append(
            "Measured rows that count as bad because an outcome is missing or undecided: "
            f"{data.log.counted_bad:,}."
        )
    if len(data.cut.positions):
        found.append(
            f"Only the structures of the best predicted {data.m:,} candidates were examined. The "
            f"other {len(data.cut.positions):,} could not be picked."
        )
    if data.log.rounded:
        found.append(
            "The two tables' predictions were saved at different precisions, so both are compared "
            "at the coarser one. Saving them alike, in full, can give more picks."
        )
    return found


def _what_became(cause: str, count: int) -> str:
    if cause == MERGED:
        return "replicates merged" if count > 1 else "replicate merged"
    return f"left out: {cause}"
