"""`sample`: a random pilot which, once measured, calibrates the rows that it came from."""

import logging
import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from divsel.data import checks
from divsel.files.table import Table
from divsel.files.typed import typed_rows
from divsel.files.writing import check_outputs, deliver, rows_bytes
from divsel.support.errors import InputError, MissingExtraError
from divsel.support.names import names_structures, plain_name
from divsel.support.wording import OPTION, Keyword, first_few, spell
from divsel.tables import values
from divsel.tables.sources import open_table, paths_among

log = logging.getLogger(__name__)

_AN_ID = re.compile(r"id|name|(compound|cpd|molecule|mol|catalog(ue)?)( ?(chembl )?id| name)?")


class Pilot(NamedTuple):
    """A table's rows: those to measure, and the other ones in use."""

    table: Table
    drawn: np.ndarray
    rest: np.ndarray


def sample(table: Any, size: int, **keywords: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Draw a random pilot to measure. It then calibrates the rest.

    Parameters
    ----------
    table : pandas or Polars data frame, or path
    size : int
        How many compounds the pilot has.
    prediction, top : optional
        Use only the `top` compounds by this column.
    best : {"high", "low"}, optional
        Which predictions rank first; by default, high.
    smiles, id : str, optional
        The column that tells compounds apart, if its name does not show that.
    seed : int
    decimal : {"point", "comma"}, optional
    out, rest : path, optional
        Also write the two tables to these files.

    Returns
    -------
    pilot, rest : pandas.DataFrame
        Each has one row for a compound, in random order. A pandas frame's rows keep their index.

    Examples
    --------
    >>> pilot, rest = sample(pd.DataFrame({"id": list("aaabcde")}), size=2)
    >>> len(pilot), len(rest)
    (2, 3)
    """
    found = draw_pilot(table, size, **keywords)
    for note in found.table.notes:
        log.warning("%s", spell(note))
    if isinstance(table, pd.DataFrame):
        return table.iloc[found.drawn], table.iloc[found.rest]
    return typed_rows(found.table, found.drawn, {}), typed_rows(found.table, found.rest, {})


def draw_pilot(
    source: Any,
    size: int,
    *,
    prediction: str | None = None,
    top: int | None = None,
    best: str | None = None,
    smiles: str | None = None,
    id: str | None = None,
    seed: int = 0,
    decimal: str | None = None,
    out: Any = None,
    rest: Any = None,
) -> Pilot:
    """See `sample`."""
    size, seed = checks.whole(size, OPTION.size, 1), checks.whole(seed, OPTION.seed)
    _check_the_ranking(prediction, top, best, size)
    given = {"prediction": prediction, "smiles": smiles, "id": id, "out": out, "rest": rest}
    prediction, smiles, id, out, rest = (
        None if value is None else values.text(value, Keyword(name))
        for name, value in given.items()
    )
    if decimal is not None:
        checks.choice(decimal, OPTION.decimal, ("point", "comma"))
    check_outputs(paths_among(source), out=out, rest=rest)
    wanted = list(filter(None, (prediction, smiles, id)))
    table = open_table(source, "the table", wanted, decimal, structures=smiles, titles=id)
    scores = np.zeros(len(table))
    if prediction is not None:
        scores = table.numbers(prediction) * (1 if best == "low" else -1)
    column, is_smiles = _naming_column(table, smiles, id)
    drawn, repeats = _draw(table, scores, int(top or len(table)), seed, column, is_smiles)
    if size >= len(drawn):
        raise InputError(
            t"{table.source} has {len(drawn):,} compounds, so a pilot of {size:,} would leave no "
            t"candidates: lower {OPTION.size}"
        )
    if len(repeats):
        table.notes.append(
            f"Left out {len(repeats):,} rows whose {column!r} repeats another's compound: rows "
            f"{first_few(table.cells.index[np.sort(repeats)])}."
        )
    parts = [(out, drawn[:size]), (rest, drawn[size:])]
    deliver({path: rows_bytes(table, rows, {}, path) for path, rows in parts if path})
    return Pilot(table, drawn[:size], drawn[size:])


def _check_the_ranking(prediction: str | None, top: Any, best: str | None, size: int) -> None:
    if prediction is None and (top is not None or best is not None):
        raise InputError(t"{OPTION.best if top is None else OPTION.top} needs {OPTION.prediction}")
    if prediction is not None and top is None:
        raise InputError(
            t"{OPTION.prediction} needs {OPTION.top}, the number of best predicted rows to draw "
            t"from"
        )
    if top is not None and checks.whole(top, OPTION.top) <= size:
        raise InputError(
            t"{OPTION.top} must be above {OPTION.size}, or no candidates would be left"
        )
    if best is not None:
        checks.choice(best, OPTION.best, ("high", "low"))


def _naming_column(table: Table, smiles: str | None, id: str | None) -> tuple[str | None, bool]:
    """The column that says which compound a row is, and whether it holds structures."""
    names = [name.strip() for name in table.cells]
    if smiles is None and id is None and any(map(names_structures, names)):
        smiles = names[table.structure_place()]
    if smiles is not None:
        return smiles, True
    return id or next((name for name in names if _AN_ID.fullmatch(plain_name(name))), None), False


def _draw(
    table: Table, scores: np.ndarray, count: int, seed: int, column: str | None, is_smiles: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A row of each of the best `count` compounds, shuffled; and the repeats among those rows.

    Libraries list their known actives more often, so a pilot of rows would be too rich in them.
    """
    if not len(table):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    looked_at = count + count // 10
    while True:
        rows, rng = _best_rows(table, scores, min(looked_at, len(table)), seed, column)
        is_repeat = _are_repeats(table.take(rows), column, is_smiles)
        if (~is_repeat).sum() >= count or len(rows) == len(table):
            break
        looked_at *= 2
    is_in_use = np.cumsum(~is_repeat) <= count
    # One shuffle settled the ties at the cut-off, and another draws the pilot. If one did both, the
    # tied rows that got in would be the early ones, and so too often in the pilot.
    return rng.permutation(rows[is_in_use & ~is_repeat]), rows[is_in_use & is_repeat]


def _best_rows(
    table: Table, scores: np.ndarray, count: int, seed: int, column: str | None
) -> tuple[np.ndarray, np.random.Generator]:
    """The rows with the lowest scores, with ties at random, whatever their order in the file."""
    rows = np.flatnonzero(scores <= np.partition(scores, count - 1)[count - 1])
    cells = table.cells.iloc[rows]
    if column is None:  # a frame's 1.0 is read as 1, and may be either in a file
        cells = cells.map(lambda cell: cell.removesuffix(".0"))
    content = whole = pd.util.hash_pandas_object(cells, index=False, categorize=False).to_numpy()
    if column is not None:  # unlike numbers, names are spelled alike in a file and in a frame
        content = pd.util.hash_array(table.take(rows).stripped(column), categorize=False)
    # The content enters the seed, so that one seed does not favour the same rows in every table.
    rng = np.random.default_rng([seed, int(content.sum())])
    rows = rng.permutation(rows[np.lexsort((whole, scores[rows], content))])
    return rows[np.argsort(scores[rows], kind="stable")[:count]], rng


def _are_repeats(table: Table, column: str | None, is_smiles: bool) -> np.ndarray:
    """Which rows have the compound of an earlier row. A blank cell matches no other."""
    if column is None:
        return np.zeros(len(table), dtype=bool)
    names = table.stripped(column)
    is_repeat = pd.Index(names, dtype=object).duplicated() & (names != "")
    if is_smiles:
        from divsel.data.molecules import compounds  # slow to load

        with suppress(MissingExtraError):  # without RDKit, only equal SMILES are one compound
            is_repeat |= pd.Index(compounds(names)).duplicated()
    return is_repeat
