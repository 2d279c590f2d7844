"""Which column of each table holds the structures, and which the IDs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from divsel.files.header import MissingColumn
from divsel.files.table import Table, chemical_format
from divsel.support.errors import InputError
from divsel.support.wording import OPTION, Text
from divsel.tables.request import Request
from divsel.tables.sources import open_table, paths_among
from divsel.tables.terms import needs_structures


def with_implied_smiles[R: Request](request: R, sources: Sequence[Any], notes: list[Text]) -> R:
    """An SDF or a SMILES file needs no `smiles` where the other keywords call for structures."""
    chemical = list(filter(chemical_format, paths_among(*sources)))
    if not chemical or request.described_by or not needs_structures(request):
        return request
    notes.append(t"Took {OPTION.smiles('smiles')}, since {chemical[0]} holds structures.")
    return replace(request, smiles="smiles")


def read_input(
    request: Request, source: Any, name: str, wanted: Sequence[str], *, candidates: bool = False
) -> Table:
    """A table that answers to the request's `smiles` and `id`, whatever it calls those columns."""
    smiles, id_column = request.smiles, request.id
    pairs = [(smiles, request.candidate_smiles), (id_column, request.candidate_id)]
    aliases = {asked: own for asked, own in pairs if candidates and asked and own}
    try:
        table = open_table(
            source,
            name,
            [aliases.get(column, column) for column in wanted],
            request.decimal,
            structures=None if smiles in aliases else smiles,
            titles=None if id_column in aliases else id_column,
            n_jobs=request.options.get("n_jobs"),
        )
    except MissingColumn as error:
        other = {smiles: OPTION.candidate_smiles, id_column: OPTION.candidate_id}.get(error.name)
        if not candidates or other is None:
            raise
        hint = t"{error.text} (if the candidates call it otherwise, give {other})"
        raise InputError(hint) from None
    aliases = {**table.aliases, **aliases}
    table = replace(
        table, aliases=aliases, structures=smiles, titles=id_column, id_column=id_column
    )
    if candidates and chemical_format(request.out or ""):
        table.structure_place()  # so that a lack of structures shows before the work is done
    return table
