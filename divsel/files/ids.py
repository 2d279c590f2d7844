"""IDs that a file could not hold as they were, traced back to the candidates."""

from collections.abc import Sequence

import pandas as pd

from divsel.files.table import chemical_format, one_line
from divsel.support.errors import InputError


def restored(written: Sequence[str] | pd.Index, known: pd.Index, source: str) -> list[str]:
    """The known IDs that those in the file `source` stand for. Any other is left as it is."""
    # divsel puts an apostrophe before an ID that a spreadsheet would take for a formula.
    ids = [i if i in known else i.removeprefix("'") for i in written]
    if not chemical_format(source) or all(i in known for i in ids):
        return ids
    altered = {one_line(i): i for i in known if one_line(i) != i}
    return [i if i in known else altered.get(one_line(i), i) for i in ids]


def refuse_confusable(ids: pd.Index, path: str | None) -> None:
    """Refuse IDs that would be one and the same in an SDF or a SMILES file."""
    if ids.dtype != object or not chemical_format(path or ""):
        return
    seen: dict[str, str] = {}
    for each in ids:
        if (twin := seen.setdefault(one_line(each), each)) != each:
            raise InputError(
                f"{path} could not tell the IDs {twin!r} and {each!r} apart, since it cannot hold "
                "tabs, runs of spaces or $$$$: rename one, or write .csv"
            )
