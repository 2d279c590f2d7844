"""The files of ``--include``, ``--exclude`` and ``--owned``."""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from divsel.files.ids import restored
from divsel.files.reading import read_table
from divsel.support.errors import InputError
from divsel.tables.request import Request, described_by, frame_of


def read_lists(args: Namespace, ids: pd.Index, request: Request) -> dict[str, Any]:
    """The options `include`, `exclude` and `owned`. `ids` are the candidates', by column name."""
    include, exclude = (_listed(source, ids) for source in (args.include, args.exclude))
    if both := sorted(set(include) & set(exclude)):
        raise InputError(
            f"{both[0]!r} is in both {args.include} and {args.exclude}: take it out of one"
        )
    return {"include": include, "exclude": exclude, "owned": read_owned(args, request)}


def _listed(source: str | None, ids: pd.Index) -> list[str]:
    if source is None:
        return []
    column = str(ids.name)
    table = read_table(source, [column], bare=True, titles=column)
    listed = restored(table.text(column).tolist(), ids, source)
    unknown = np.array([i not in ids for i in listed], dtype=bool)
    advice = "correct or drop it"
    if unknown.all():
        advice += f". The candidates go by their {column!r}: for another column, give --id"
    table.refuse(unknown, "an ID that no candidate has", advice, column)
    return list(dict.fromkeys(listed))


def read_owned(args: Namespace, request: Request) -> pd.DataFrame | None:
    """The columns that the objective reads, with the names and types that the candidates' have."""
    if args.owned is None:
        return None
    if request.objective is None:
        raise InputError("--owned needs an objective, which says how the picks are to differ")
    names = {name: name for name in described_by(args)}
    if isinstance(request.objective.on, str):  # groups, which the request may have renamed
        names = {request.objective.on: args.group[0]}
    table = read_table(args.owned, list(names.values()), args.decimal, structures=args.smiles)
    text = table.stripped if args.smiles in names else table.text  # a bad SMILES is left out later
    columns = {
        key: table.numbers(name) if request.attributes[-1][key].dtype == float else text(name)
        for key, name in names.items()
    }
    return frame_of(columns, len(table)).set_axis(table.cells.index)
