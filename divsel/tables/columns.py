"""Which column of each table holds the structures, and which the IDs."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from divsel.cli.console import say
from divsel.files.header import MissingColumn
from divsel.files.reading import read_table
from divsel.files.table import Table, chemical_format
from divsel.support.errors import InputError
from divsel.tables.request import needs_structures


def imply_smiles(args: Namespace, sources: Sequence[str]) -> None:
    """An SDF or a SMILES file needs no --smiles where the other flags call for structures."""
    for flag in ("smiles", "id"):
        if getattr(args, f"candidate_{flag}", None) and not getattr(args, flag):
            raise InputError(f"--candidate-{flag} needs --{flag}, for the measured table")
    chemical = [source for source in sources if chemical_format(source)]
    if chemical and args.smiles is None and not args.features and needs_structures(args):
        args.smiles = "smiles"
        say(f"Took --smiles smiles, since {chemical[0]} holds structures.")


def read_input(
    args: Namespace, source: str, wanted: Sequence[str], *, candidates: bool = False
) -> Table:
    """A table that answers to the names in --smiles and --id, whatever it calls those columns."""
    aliases = {}
    if candidates:
        pairs = (args.smiles, args.candidate_smiles), (args.id, args.candidate_id)
        aliases = {name: own for name, own in pairs if own is not None}
    try:
        table = read_table(
            source,
            [aliases.get(name, name) for name in wanted],
            args.decimal,
            structures=None if args.smiles in aliases else args.smiles,
            titles=None if args.id in aliases else args.id,
            n_jobs=getattr(args, "n_jobs", None),
        )
    except MissingColumn as error:
        flag = {args.smiles: "--candidate-smiles", args.id: "--candidate-id"}.get(error.name)
        if not candidates or flag is None:
            raise
        raise InputError(f"{error} (if the candidates call it otherwise, give {flag})") from None
    table = replace(
        table, aliases={**table.aliases, **aliases}, structures=args.smiles, titles=args.id
    )
    if (candidates or args.command == "solve") and chemical_format(args.out or ""):
        table.structure_place()  # so that a lack of structures shows before the work is done
    return table
