"""`include`, `exclude` and `owned`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from divsel.data import attributes, inputs
from divsel.data.attributes import Block
from divsel.data.molecules import NO_STRUCTURE, Molecules, refuse_most_unparsed
from divsel.data.options import Options
from divsel.data.rows import Data, LeftOut, Lists, Role
from divsel.data.smiles import Smiles
from divsel.data.terms import traits
from divsel.support.errors import InputError

MAX_OWNED_COMPARED = 100_000


def with_lists(data: Data, options: Options) -> Data:
    """The data with the positions of the candidates that must be in, and that must not."""
    ids = data.labels[1]
    included, excluded = (_positions(getattr(options, n), ids, n) for n in ("include", "exclude"))
    if len(both := np.intersect1d(included, excluded)):
        raise InputError(f"{ids[both].tolist()[0]!r} is in both include and exclude")
    most = options.sizes[1]
    if most is not None and len(included) > most:
        raise InputError(f"include has {len(included)} candidates, and there is room for {most}")
    owned = 0 if options.owned is None else inputs.length(options.owned, "owned")
    if owned > MAX_OWNED_COMPARED and traits(options.objective).compares_rows:
        raise InputError(
            f"owned has {owned:,} rows, and with a similarity the limit is "
            f"{MAX_OWNED_COMPARED:,}: use a random sample of them"
        )
    return replace(data, lists=Lists(included, excluded))


def _positions(listed: Any, ids: pd.Index, name: str) -> np.ndarray:
    wanted = list(listed) if pd.api.types.is_list_like(listed) else [listed] * (listed is not None)
    if not wanted:
        return np.empty(0, np.int64)
    if all(isinstance(item, bool | np.bool_) for item in wanted):
        raise InputError(f"{name} takes IDs or positions, not a mask: use np.flatnonzero(mask)")
    found = np.flatnonzero(ids.isin(wanted))
    if unknown := [
        item for item, known in zip(wanted, pd.Index(wanted).isin(ids[found])) if not known
    ]:
        raise InputError(f"{name} names {unknown[0]!r}, and no candidate has that ID")
    return found[~ids[found].duplicated()]


def with_owned(data: Data, options: Options) -> Data:
    """The data with what the objective reads of the owned items, in the form of its other rows."""
    if options.owned is None or not inputs.length(options.owned, "owned"):
        return data
    objective, block = data.terms[0]
    if attributes.is_precomputed(objective):
        raise InputError("owned needs features or a function, and not a precomputed similarity")
    labels = inputs.row_labels(owned=options.owned)
    table = attributes.as_table(options.owned, "owned")
    if isinstance(block, pd.DataFrame) and getattr(objective, "on", None) is None:
        objective = Objective(list(block)) if isinstance(table, pd.DataFrame) else objective
    with inputs.naming("owned", labels):
        owned: Block = attributes.read_unparsed(objective, {"owned": table})
        if isinstance(owned, Smiles):
            owned = owned.scaffolds()
        elif isinstance(block, Molecules):
            name, smiles = attributes.only_column(owned, "Tanimoto")
            owned = Molecules.of(smiles, name, n_jobs=options.n_jobs, progress=options.progress)
            refuse_most_unparsed(~owned.parsed, name)
    if isinstance(owned, Molecules) and not owned.parsed.all():
        ids = pd.RangeIndex(len(owned)) if labels is None else labels
        gone = [
            LeftOut(Role.OWNED, int(row), ids[row], NO_STRUCTURE)
            for row in np.flatnonzero(~owned.parsed)
        ]
        data, owned = data.logging(left_out=(*data.log.left_out, *gone)), owned[owned.parsed]
    return replace(data, lists=data.lists._replace(owned=owned))


class Objective:
    """Stands for the objective, with its columns spelled out. Users see this name in errors."""

    def __init__(self, on: list[Any]) -> None:
        self.on = on
