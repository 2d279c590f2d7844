"""The selection beside the sets that a user would otherwise have taken."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from divsel.data import attributes
from divsel.data.grouping import Grouping
from divsel.data.smiles import ScaffoldOf
from divsel.data.terms import traits

if TYPE_CHECKING:
    from divsel.results.selection import Selection

MOST_GROUPS, MOST_COMPARED = 20, 8_000


def _sets(selection: Selection) -> dict[str, np.ndarray]:
    sets = {"divsel": selection.indices}
    if len(selection) and selection.data.n:
        sets["best predicted"] = selection.best_predicted
    if selection.last_stage is not None:
        sets["plain conformal"] = selection.conformal
    return sets


def groupings(selection: Selection) -> dict[str, Grouping]:
    """Each way in which the objective or a quota groups the candidates in use, by its column."""
    data, found = selection.data, dict[str, Grouping]()
    for term, block in data.terms + data.final_terms:
        if traits(term).reads_groups:
            names = [name for name, _ in attributes.columns(block) if name is not None]
            names = ["scaffold"] if isinstance(term.on, ScaffoldOf) else names or ["Group"]
            grouping = Grouping.of(block, traits(term).named_groups)
            last = np.arange(block.shape[0] - data.m, block.shape[0])  # the candidates come last
            found.setdefault(", ".join(str(name).strip() for name in names), grouping.take(last))
    return found


def groups_of(selection: Selection, grouping: Grouping, positions: np.ndarray) -> Grouping:
    """The groups of those candidates that are in use."""
    rows = selection.data.rows_of(positions)
    return grouping.take(rows[rows >= 0] - selection.data.n)


def group_shares(selection: Selection, grouping: Grouping) -> pd.DataFrame:
    """Each group's share of each set."""
    counts = {
        name: groups_of(selection, grouping, s).counts() for name, s in _sets(selection).items()
    }
    shares = {name: each / max(each.sum(), 1) for name, each in counts.items()}
    return pd.DataFrame(shares, index=list(map(str, grouping.labels))).sort_index()


def comparison(selection: Selection) -> pd.DataFrame:
    """The sets side by side, as text."""
    table = pd.DataFrame({name: _column(selection, s) for name, s in _sets(selection).items()})
    for name, grouping in (found := groupings(selection)).items():
        if len(grouping.labels) <= MOST_GROUPS:
            shares = group_shares(selection, grouping).map("{:.3f}".format)
            prefix = f"share of {name}: " if len(found) > 1 else "share of "
            table = pd.concat([table, shares.add_prefix(prefix, axis=0)])
    return table


def _column(selection: Selection, positions: np.ndarray) -> dict[str, str]:
    candidates, size = selection.candidates, len(positions)
    column, is_estimated = {"size": f"{size:,}"}, selection.is_estimated
    if is_estimated:
        column["good picks (estimate)"] = f"{selection.chance[positions].sum():,.1f}"
    is_known = 0 < size <= MOST_COMPARED and candidates.are_in_use(positions)
    shown = candidates.best_first(positions) if is_known else positions[:0]
    if selection.options.objective is not None and (
        is_estimated or not candidates.measure.reads_chances
    ):
        name, figure = candidates.measure_of(shown).figure(np.arange(len(shown)))
        column[name] = figure if is_known else "-"
    if (likeness := candidates.measure.likeness) is not None:
        mean, nearest = f"mean {likeness.word}", f"mean nearest {likeness.word}"
        column[mean] = column[nearest] = "-"
        if len(shown) > 1:
            matrix = likeness.take(np.sort(candidates.place[shown])).matrix - np.eye(size)
            column[mean] = f"{likeness.shown(matrix.sum() / (size * (size - 1))):.3f}"
            column[nearest] = f"{likeness.shown(matrix.max(axis=1).mean()):.3f}"
    return column
