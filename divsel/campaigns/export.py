"""Every measurement that a campaign was ever given, as one table."""

from itertools import chain, count
from typing import Any

import pandas as pd

from divsel.campaigns.ledger import MEASURING, Ledger
from divsel.files.table import Table
from divsel.files.typed import typed_cells
from divsel.support.names import plain_name
from divsel.tables.outcomes import word
from divsel.tables.request import Request


def every_measurement(ledger: Ledger) -> pd.DataFrame:
    """With the withdrawn ones, and with all the columns that each came with."""
    request, in_force, parts = ledger.library.request(), {s.number for s in ledger.batches}, []
    leading = list(dict.fromkeys([str(request.id), *(each.column for each in request.criteria)]))
    plate_of: dict[int, int] = {}
    for step in ledger.steps:
        if step in ledger.plates:
            plate_of |= dict.fromkeys(ledger.wells(step).tolist(), ledger.plates.index(step) + 1)
        if step.kind in MEASURING:
            facts, in_library = step.facts, ledger.library.compounds
            compounds = ledger.compounds if step.number in in_force else in_library
            plates = [
                plate_of.get(compounds[r]) if r < len(compounds) else None for r in facts["rows"]
            ]
            about = {
                "plate": pd.array(plates, "Int64"),
                **{"step": step.number, "added": step.day, "source": facts["source"]},
                **{"history": step.kind == "history", "withdrawn": step.number not in in_force},
            }
            parts.append(_exported(facts, request, about))
    columns = [*leading, "plate", "step", "added", "source", "history", "withdrawn"]
    if not parts:
        return pd.DataFrame(columns=columns)
    frame = pd.concat(parts, ignore_index=True)
    ids = Table(
        "",
        frame[leading[:1]].astype(object),
        id_column=leading[0],
        dtypes=ledger.described.dtypes[:1],
    )
    return frame.assign(**{leading[0]: typed_cells(ids, leading[0])}).infer_objects()


def _exported(facts: dict[str, Any], request: Request, about: dict[str, Any]) -> pd.DataFrame:
    """A number that was read is given as one, and a bound with its sign. The rest is as written."""
    written = list(zip(*facts["cells"]))
    columns: dict[str, Any] = {
        str(request.id): [cell.strip() for cell in written[facts["read"][0]]]
    }
    for each, place, values, signs in zip(
        request.criteria, facts["read"][1:], facts["values"], facts["signs"]
    ):
        cells = [cell if value is None else value for cell, value in zip(written[place], values)]
        if not each.is_numeric:
            cells = [
                int(word(cell)) if word(cell) in ("0", "1") else cell for cell in written[place]
            ]
        signed = [f"{s}{c:.12g}" if s and isinstance(c, float) else c for s, c in zip(signs, cells)]
        columns[each.column] = pd.Series(signed, dtype=object)
    columns |= about
    for place, name in enumerate(facts["names"]):
        if place not in facts["read"]:
            taken, names = set(map(plain_name, columns)), (f"{name}_{n}" for n in count(2))
            free = next(each for each in chain([name], names) if plain_name(each) not in taken)
            columns[free] = pd.Series(written[place], dtype=object)
    return pd.DataFrame(columns)
