"""Columns that say what an outcome's numbers are: their unit, and the type of measurement."""

import re
from collections import Counter

from divsel.files import numerals
from divsel.files.table import Table
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import OPTION, first_few
from divsel.tables.relations import stem

_UNIT_WORDS = re.compile(r"\b(units?|uom)\b")
_TYPE_WORDS = re.compile(r"\b(type|endpoint)\b")
_ANY_MEASUREMENT = ("", "activity", "measurement", "result", "standard")
_A_UNIT = re.compile(r"[pnuμm]?(m|g|l|s|mol|molar)|[a-z]+molar|kg|cm|h|hr|min|days?|%|.*(/|-1).*")
_A_TYPE = re.compile(r"p?((ic|ec|ac|gi|cc|xc)\d\d|k[id])|inhibition|potency")
_A_CONCENTRATION = re.compile(r"\b((ic|ec|ac|gi|cc|xc) ?\d\d|k[id])\b")
_MOLAR = re.compile(r"[pnum]m|[a-z]*molar|[pnum]?mol/l")
_OF_ANY_CONCENTRATION = (*_ANY_MEASUREMENT, "assay", "conc", "concentration")


def describing(table: Table, outcome: str) -> dict[str, str]:
    """The columns that give the outcome's units or its measurement types, and which each gives."""
    target, found = table.place(outcome), {}
    own = stem(table.cells.columns[target])
    for place, name in enumerate(table.cells):
        for kind, words, usual in (
            ("units", _UNIT_WORDS, _A_UNIT),
            ("types of measurement", _TYPE_WORDS, _A_TYPE),
        ):
            if place == target or not words.search(stem(name)):
                continue
            rest = " ".join(words.sub(" ", stem(name)).split())
            cells = [_spelled(cell) for cell in table.cells.iloc[:, place].unique() if cell.strip()]
            # A bare "unit" may be a hospital's, so then its cells must look the part.
            is_general = rest in _ANY_MEASUREMENT and any(map(usual.fullmatch, cells))
            is_near = own in _ANY_MEASUREMENT or abs(place - target) <= 2
            is_its_own = (rest == own and own != "") or (is_general and is_near)
            if kind == "units" and not is_its_own:
                is_its_own = _is_molar_unit_of(table, own, rest, cells)
            if is_its_own and not numerals.are_numbers(cells).all():
                found[name.strip()] = kind
    return found


def _is_molar_unit_of(table: Table, outcome: str, owner: str, cells: list[str]) -> bool:
    """Whether an IC50 or the like has these units, however far off: no other column claims them."""
    is_claimed = any(
        stem(name) == owner for name in table.cells if owner or "value" in name.lower()
    )
    is_general = owner in _OF_ANY_CONCENTRATION and not is_claimed
    return bool(
        is_general and _A_CONCENTRATION.search(outcome) and any(map(_MOLAR.fullmatch, cells))
    )


def _spelled(cell: str) -> str:
    return plain_name(cell).replace("μ", "u")


def refuse_mixed(table: Table, outcome: str) -> None:
    """One threshold cannot serve nM and µg/mL, nor IC50 and per cent inhibition."""
    for name, kind in describing(table, outcome).items():
        counts = Counter(table.stripped(name)).most_common()
        if len({_spelled(cell) for cell, _ in counts}) > 1:
            listed = first_few((f"{cell!r} ({count:,})" for cell, count in counts), most=6)
            raise InputError(
                t"{table.source} column {outcome!r} mixes {kind}: its column {name!r} has "
                t"{listed}. Pick one, as in {OPTION.where(f'{name}={counts[0][0]}')}"
            )


def units_of(table: Table, outcome: str) -> dict[str, str]:
    """The outcome's "units" and its "types of measurement", where the table has one of either."""
    found = {}
    for name, kind in describing(table, outcome).items():
        if len(spellings := set(map(_spelled, table.stripped(name))) - {""}) == 1:
            found[kind] = spellings.pop()
    return found
