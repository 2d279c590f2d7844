"""A column of ">" and "<" beside the outcome, which says that its values are only bounds."""

import re

import numpy as np
import pandas as pd

from divsel.files import numerals
from divsel.files.table import Table
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import OPTION
from divsel.tables.request import Request

SIGNS = {
    **{sign: sign for sign in ("<", ">", "<=", ">=")},
    **{"≤": "<=", "≥": ">=", "<<": "<", ">>": ">", "=<": "<=", "=>": ">=", "＜": "<", "＞": ">"},
    **{"lt": "<", "gt": ">", "le": "<=", "ge": ">=", "&lt;": "<", "&gt;": ">"},
    **{"less than": "<", "greater than": ">", "exact": "", "equal": "", "ca.": ""},
    **dict.fromkeys(("", "=", "==", "~", "≈", "eq", "na", "n/a", "nan", "none", "null", "-"), ""),
}
_SIGN_WORDS = re.compile(r"relation|modifier|operator|qualifier|prefix|censor")
_FILLER = re.compile(
    r"\(.*\)|\[.*]|\b(relation|rel|modifier|mod|operator|op|qualifier|qual|prefix|sign|"
    r"censor(ed|ing)?|value|val|data)\b"
)


def relations(table: Table, outcome: str, request: Request) -> np.ndarray:
    """The sign that stands before each of the outcome's values, or the empty text."""
    named = request.named_relations
    is_named, column = plain_name(outcome) in named, named.get(plain_name(outcome))
    place = None if column is None else table.place(column)
    if not is_named:
        place = _find(table, outcome, request)
    if place is None:
        return np.full(len(table), "", dtype=object)
    signs, name = _signs(table.cells.iloc[:, place]), table.cells.columns[place].strip()
    table.refuse(signs.isna().to_numpy(), "a relation that is not >, <, or =", "correct it", name)
    if not is_named:
        table.notes.append(f"The column {name!r} is read as the > or < before each {outcome!r}.")
    return signs.to_numpy(object)


def _signs(cells: pd.Series) -> pd.Series:
    """NaN for a cell that is no sign. ChEMBL writes them in quotation marks."""
    return cells.map({cell: SIGNS.get(cell.strip("'\" \t").casefold()) for cell in cells.unique()})


def is_relation(name: str, cells: pd.Series) -> bool:
    """A column with such a name and any sign, or with little but signs. GT alone may be a code."""
    if _SIGN_WORDS.search(name.casefold()):
        return bool((_signs(cells).fillna("") != "").any())
    if _signs(cells.head(20)).isna().mean() > 0.5:
        return False
    signs = _signs(cells)
    has_symbol = cells[signs.fillna("") != ""].str.contains(r"[<>≤≥＜＞&]").any()
    return bool(signs.isna().mean() < 0.1 and has_symbol)


def _find(table: Table, outcome: str, request: Request) -> int | None:
    """The outcome's own column of signs, if it has one. If that is not clear, ask."""
    places = [i for i, column in enumerate(table.cells.items()) if is_relation(*column)]
    target = table.place(outcome)
    owners = {place: _owner(table, place, target, request) for place in places if place != target}
    own = [place for place, owner in owners.items() if owner == target]
    if len(own) == 1 and not _runs_the_other_way(table, own[0], target):
        return own[0]
    unclear = own or [
        place
        for place, owner in owners.items()
        if owner is None
        or not _share_a_name(table, place, owner)
        or _is_derived(table, target, owner)
    ]
    if not unclear:
        return None
    name = table.cells.columns[unclear[0]].strip()
    whose = f"{outcome}=" if len(request.criteria) > 1 else ""
    raise InputError(
        t"{table.source} has > or < in its column {name!r}, and it is not clear that they qualify "
        t"{outcome!r} (for a pIC50 they would run the other way). If they do, pass "
        t"{OPTION.relation} {whose + name!r}. If not, take the column that they qualify as the "
        t"outcome, or pass {OPTION.relation} {repr(whose + 'none') if whose else 'none'} to read "
        t"every value as exact"
    )


def stem(name: str) -> str:
    """A column's name, less brackets and words such as "value" and "relation"."""
    return " ".join(re.findall(r"\w+", _FILLER.sub(" ", plain_name(name).replace(".", " "))))


def _owner(table: Table, place: int, target: int, request: Request) -> int | None:
    """The column that the signs qualify: the one of the same name, or else the one beside them."""
    stems = [stem(name) for name in table.cells]
    used = [request.id, request.prediction, *request.attribute_columns, *request.budget_columns]
    taken = {plain_name(name) for name in used if name} - {plain_name(table.cells.columns[target])}

    def holds_values(i: int) -> bool:
        is_free = 0 <= i < len(stems) and plain_name(table.cells.columns[i]) not in taken
        return is_free and not re.search(r"\bid$", stems[i]) and _values(table, i).notna().any()

    named = [i for i, other in enumerate(stems) if stems[place] and other == stems[place]]
    named = [i for i in named if i != place and _values(table, i).notna().any()]
    found = named or [i for i in (place - 1, place + 1) if holds_values(i)]
    return found[0] if len(found) == 1 else None


def _share_a_name(table: Table, first: int, second: int) -> bool:
    return stem(table.cells.columns[first]) == stem(table.cells.columns[second])


def _values(table: Table, place: int) -> pd.Series:
    cells = [cell.strip() for cell in table.cells.iloc[:5000, place]]
    return pd.Series(np.fmax(*numerals.readings(cells).values()))


def _is_derived(table: Table, target: int, source: int) -> bool:
    """Whether one column follows from the other, as pIC50 does from IC50."""
    ranks = pd.concat([_values(table, i) for i in (target, source)], axis=1).dropna().rank()
    return len(ranks) < 10 or not abs(ranks.corr().iloc[0, 1]) < 0.9


def _runs_the_other_way(table: Table, place: int, target: int) -> bool:
    """Whether a pIC50 or the like has the signs of the concentration that it came from.

    Values above an assay's range lie at its high end, and those below it at the low end.
    """
    if not re.search(r"(?<![a-z])p(ic|ec|ac|gi|k|chembl|xc)", stem(table.cells.columns[target])):
        return False
    values, signs = _values(table, target), _signs(table.cells.iloc[:5000, place]).fillna("")
    side = signs.str[:1].map({">": 1, "<": -1}).to_numpy(float)
    return not np.nansum(side * np.sign(values - values[np.isnan(side)].median())) > 0
