"""The table of picks: what divsel knows of each, and then the user's own columns."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from divsel.data.molecules import Molecules
from divsel.data.smiles import Smiles
from divsel.files import numerals
from divsel.report.sets import groupings, groups_of
from divsel.report.structures import Drawing, drawings
from divsel.similarity import similarity_of
from divsel.similarity.base import BLOCK_ENTRIES
from divsel.support.errors import InputError, MissingExtraError
from divsel.support.names import plain_name

if TYPE_CHECKING:
    from divsel.results.selection import Selection

MOST_COLUMNS, MOST_CHARACTERS, LONG = 30, 300, 28
EVIDENCE = {
    "predicted_outcome": ("Predicted outcome", "{:.3g}"),
    "nearest_measured": ("Nearest measured", "{:.10g}"),
    "nearest_similarity": ("Its similarity", "{:.2f}"),
    "nearest_distance": ("Its distance", "{:.3g}"),
    "nearest_outcome": ("Its outcome", "{:.4g}"),
    "alerts": ("PAINS alerts", ""),
}


class Column(NamedTuple):
    """A heading and its cells. If it is of numbers, it sorts by `numbers`."""

    name: str
    texts: list[str]
    numbers: list[str] | None

    @classmethod
    def of(cls, name: Any, values: Iterable[Any], form: str = "{:.10g}") -> Column:
        """Text stays as it was written, and floats are written in that form."""
        values = list(values)
        texts = [_text(value, form) for value in values]
        exact = [_text(value, "{:.17g}").strip().lstrip("<>=~ ") for value in values]
        # They are only to sort by, so take the decimal mark under which most of them are numbers.
        numbers = min(numerals.readings(exact).values(), key=lambda found: np.isnan(found).sum())
        numbers = numbers.clip(-1e308, 1e308)
        if 2 * np.isfinite(numbers).sum() <= sum(map(bool, exact)):
            return cls(str(name), texts, None)
        return cls(str(name), texts, ["" if np.isnan(n) else repr(n) for n in numbers.tolist()])

    @property
    def kind(self) -> str:
        """Its class in the style sheet."""
        if self.numbers is not None:
            return "number"
        return "long" if max(map(len, self.texts), default=0) > LONG else "short"


class Picks(NamedTuple):
    """The rows to show. The first column holds the IDs."""

    columns: list[Column]
    structures: list[Drawing | None] | None
    columns_not_shown: int
    nearest_measured: list[Drawing | None] | None = None


def picks(selection: Selection, table: Any, most: int) -> Picks:
    """The first `most` picks, with their rows of the user's table."""
    data, positions = selection.data, selection.indices[:most]
    own = _rows_of(table, data.labels[1], positions)
    if table is None and selection.source is not None:
        own = selection.source.candidates.cells.iloc[positions]
    if not len(positions):
        return Picks([], None, 0)
    id_name = data.labels[1].name
    predictions = selection.predictions[positions]
    heading = "Model score" if data.predictions is None else "Prediction"
    predicted = Column.of(heading, predictions, _aligned(predictions))
    added = {name: values[:most] for name, values in selection.added_columns.items()}
    columns = [Column.of("ID" if id_name is None else id_name, selection.ids[:most])]
    columns += [] if "predicted_outcome" in added or not data.n else [predicted]
    if selection.is_estimated:
        columns.append(Column.of("Chance", selection.chance[positions], "{:.2f}"))
    for name, (heading, form) in EVIDENCE.items():
        if name in added and (name != "alerts" or any(added[name])):
            columns.append(Column.of(heading, added[name], form))
    columns += _nearest(selection, len(positions))
    if len(data.lists.included):
        columns.append(
            Column.of("Included", np.where(np.isin(positions, data.lists.included), "yes", ""))
        )
    groups = {
        name: [grouping.labels[code] for code in groups_of(selection, grouping, positions).codes]
        for name, grouping in groupings(selection).items()
    }
    shown = {str(id_name), *groups} if id_name is not None else set(groups)
    others = [(name, cells) for name, cells in own.items() if str(name).strip() not in shown]
    columns += [Column.of(name, cells) for name, cells in groups.items()]
    extras = [Column.of(name, cells) for name, cells in others[:MOST_COLUMNS]]
    extras = [c for c in extras if not c.numbers or c.numbers != predicted.numbers]  # shown already
    columns += sorted(extras, key=lambda column: column.kind == "long")  # such as SMILES, last
    nearest, structures = selection.nearest_measured, _structures(selection, positions, own)
    beside = None
    if structures is not None and nearest is not None and nearest.smiles is not None:
        beside = drawings(nearest.smiles[:most])
    return Picks(columns, structures, len(others[MOST_COLUMNS:]), beside)


def _rows_of(table: Any, ids: pd.Index, positions: np.ndarray) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame()
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"table must be a pandas data frame, and is a {type(table).__name__}")
    has_no_ids = ids.equals(pd.RangeIndex(len(ids)))
    if table.index.equals(ids) or (has_no_ids and len(table) == len(ids)):
        return table.iloc[positions]
    if has_no_ids:
        raise InputError(
            f"table has {len(table):,} rows, and needs one for each of the {len(ids):,} candidates"
        )
    if not table.index.is_unique or not ids[positions].isin(table.index).all():
        raise InputError(
            "table's index must hold each pick's ID once, as the candidates' does: use set_index"
        )
    return table.loc[ids[positions]]


def _nearest(selection: Selection, count: int) -> list[Column]:
    """For each of the first picks, the one most like it among all the others."""
    candidates, data, everyone = selection.candidates, selection.data, np.arange(len(selection))
    if len(selection) < 2:
        return []
    if candidates.measure.likeness is not None:
        likeness = candidates.measure.likeness.take(candidates.place[selection.indices])
    elif data.molecules is not None:
        likeness = similarity_of("tanimoto", data.molecules[data.rows_of(selection.indices)])
    else:
        return []
    nearest, similarities = list[Any](), list[float]()
    for rows in np.array_split(everyone[:count], 1 + count * len(everyone) // BLOCK_ENTRIES):
        block = np.where(rows[:, None] == everyone, -1, likeness.block(rows, everyone))
        nearest.extend(selection.ids[block.argmax(axis=1)])
        similarities.extend(likeness.shown(block.max(axis=1)))
    return [
        Column.of("Nearest pick", nearest),
        Column.of(likeness.word.capitalize(), similarities, "{:.2f}"),
    ]


def _structures(
    selection: Selection, positions: np.ndarray, own: pd.DataFrame
) -> list[Drawing | None] | None:
    data = selection.data
    blocks = [*data.blocks, *(block for _, block in data.final_terms)]
    from_the_end = data.rows_of(positions) - len(data.origin)  # the candidates come last
    sources = [z[from_the_end] for z in blocks if isinstance(z, Molecules | Smiles)]
    sources += [cells for name, cells in own.items() if "smiles" in plain_name(str(name))]
    try:
        found = drawings(np.asarray(sources[0])) if sources else []
    except MissingExtraError:
        return None
    return found if any(found) else None


def _aligned(values: np.ndarray) -> str:
    """A form with about four digits for the largest value, and as many decimals for the others."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if not 0.01 <= largest < 1e9:
        return "{:.4g}"
    return f"{{:.{max(3 - int(np.floor(np.log10(largest))), 0)}f}}"


def _text(value: Any, form: str) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return form.format(float(str(value)))  # through text, so a float32 gains no digits
    text = str(value)
    return text if len(text) <= MOST_CHARACTERS else f"{text[:MOST_CHARACTERS]}…"
