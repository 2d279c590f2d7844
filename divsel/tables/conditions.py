"""Columns that say what a compound was measured against, and at what concentration."""

import re

import numpy as np
import pandas as pd

from divsel.data.criteria import NO_NUMBER, are_missing
from divsel.files import numerals
from divsel.files.table import Table
from divsel.support.errors import InputError
from divsel.support.wording import OPTION, first_few
from divsel.tables.outcomes import word
from divsel.tables.relations import stem

# These match whole names, less their spaces, so "Target price" and "Stock concentration" do not.
# They cover ChEMBL's "Target ChEMBL ID", BindingDB's "Target Name" and PubChem's "protacxn".
_KINDS = {
    "targets": re.compile(
        r"(assay|panel|protein|bindingdb)?(target|tgt|protein|gene|uniprot|kinase|cellline)+s?"
        r"((pref(erred)?)?name(assigned.*)?|(chembl)?id|symbol|accession|gi|(source)?organism.*"
        r"|chainsequence\d*)?|tid|(prot|rep)acxn|panel(name|memberid)|(assay)?variantmutation"
        r"|(assay)?(species|organism|isoform|enzyme|receptor|strain)"
    ),
    "concentrations": re.compile(
        r"(compound|cpd|drug|inhibitor|ligand|test(ed)?|assay|screen(ing)?|final|log(10)?)*"
        r"(conc|concn|concentration|dose)(in)?([pnuμm]?m|[a-z]+molar|[nuμm]g(ml|kg)|units?)?"
    ),
}
_VERDICTS = {"active", "inactive", "yes", "no", "good", "bad", "hit", "positive", "negative"}


def kind_of(name: str, cells: pd.Series) -> str | None:
    """Either "targets" or "concentrations", if the column holds those."""
    joined = stem(name).replace(" ", "")
    kind = next((kind for kind, names in _KINDS.items() if names.fullmatch(joined)), None)
    if kind is None:
        return None
    values = set(map(word, cells.unique())) - {""}
    if kind == "concentrations":  # those that were chosen repeat, and those that were measured not
        return kind if 2 * len(values) <= len(cells) else None
    # Under a bare "target", numbers and verdicts are what a model was to predict.
    is_label = values <= _VERDICTS or numerals.are_numbers(list(values)).all()
    return None if is_label and not joined.endswith(("id", "gi")) else kind


def refuse_pooled(table: Table, compounds: np.ndarray, outcomes: list[str]) -> None:
    """A compound's rows are pooled as replicates, so they must measure the same thing."""
    for place, (name, column) in enumerate(table.cells.items()):
        if (kind := kind_of(name, column)) is None or place in map(table.place, outcomes):
            continue
        cells = column.str.strip()
        spelled = cells.map({c: word(c).replace(" ", "").replace("μ", "u") for c in cells.unique()})
        for outcome in outcomes:
            rows = (cells != "").to_numpy() & ~are_missing(table.stripped(outcome), NO_NUMBER)
            if (spelled[rows].groupby(pd.factorize(compounds[rows])[0]).nunique() > 1).any():
                counts = cells[rows].value_counts()
                listed = first_few((f"{c[:60]!r} ({n:,})" for c, n in counts.items()), most=6)
                raise InputError(
                    t"{table.source} column {outcome!r} mixes {kind} for one compound: its column "
                    t"{name.strip()!r} has {listed}. Pick one, as in "
                    t"{OPTION.where(f'{name.strip()}={counts.index[0]}')}"
                )
