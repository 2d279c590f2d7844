"""Which results were added before, as when a lab's file has grown, or is given twice."""

from collections import defaultdict
from typing import Any

import numpy as np

from divsel.campaigns.ledger import Ledger
from divsel.files.numerals import readings
from divsel.support.names import plain_name
from divsel.tables.outcomes import word


def are_repeats(facts: dict[str, Any], ledger: Ledger) -> np.ndarray:
    """A result repeats an earlier one if it agrees in every column that both of them have.

    Each earlier one accounts for only one, so equal replicates within a table are all kept.
    """
    earlier = defaultdict(list)
    wanted = set(facts["rows"])
    for step in ledger.batches:
        for place, row in enumerate(step.facts["rows"]):
            is_ordered_again = step.kind == "history" and ledger.compounds[row] in ledger.pending
            if row in wanted and not is_ordered_again:
                earlier[row].append(_as_compared(step.facts, place))
    repeats = np.zeros(len(facts["rows"]), dtype=bool)
    for place, row in enumerate(facts["rows"]):
        own = _as_compared(facts, place) if earlier[row] else {}
        for other in earlier[row]:
            if all(own[name] == other[name] for name in own.keys() & other.keys()):
                earlier[row].remove(other)
                repeats[place] = True
                break
    return repeats


def _as_compared(facts: dict[str, Any], place: int) -> dict[Any, Any]:
    """A result's cells, whichever program saved them."""
    cells = facts["cells"][place]
    numbers = np.fmin(*readings(cells).values())
    found: dict[Any, Any] = {
        plain_name(name): word(cell) if np.isnan(number) else f"{number:.9g}"
        for column, (name, cell, number) in enumerate(zip(facts["names"], cells, numbers))
        if column not in facts["read"] and cell.strip()
    }
    for criterion, (values, signs) in enumerate(zip(facts["values"], facts["signs"])):
        found[criterion] = None if values[place] is None else f"{signs[place]}{values[place]:.9g}"
    return found
