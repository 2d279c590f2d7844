"""The one place where a selection parses SMILES: each once, however many terms read it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from divsel.chem.descriptors import NO_RING
from divsel.data.attributes import Block, smiles_of
from divsel.data.grouping import GroupLabels
from divsel.data.molecules import Molecules, refuse_unparsed, scaffolds_or_none
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.data.smiles import Smiles
from divsel.data.terms import traits


def with_molecules(data: Data, options: Options) -> Data:
    """The data with molecules, or their scaffolds, in place of the SMILES of the rows in use."""
    readers = [(None, data.features), *data.terms, *data.final_terms]
    columns = [_unparsed(term, block) for term, block in readers]
    grouped = [column for column in columns if column is not None and column.as_scaffolds]
    known: list[Molecules] = []
    blocks = []
    for place, ((term, block), column) in enumerate(zip(readers, columns)):
        if column is None:
            blocks.append(block)
            continue
        molecules = next((z for z in known if _ends_with(z.smiles, column.texts)), None)
        if molecules is None and place > len(data.terms) and not column.as_scaffolds:
            blocks.append(block)  # only the final solve reads these, and only the eligible rows
            continue
        with_scaffolds = any(_ends_with(column.texts, other.texts) for other in grouped)
        if molecules is None and column.known is not None:
            molecules = column.known.looked_up(column.texts, with_scaffolds, options.n_jobs)
            known.append(molecules)
        if molecules is None:
            molecules = Molecules.of(
                column.texts,
                column.name,
                to_learn=place == 0 and data.predictions is None,
                with_scaffolds=with_scaffolds,
                n_jobs=options.n_jobs,
                progress=options.progress,
            )
            known.append(molecules)
        if column.as_scaffolds:
            # Cleaning leaves out the bad SMILES of the model's column, and not those of others.
            is_cleaned = molecules is known[0] and columns[0] is not None
            blocks.append(_scaffolds(data, term, molecules, len(column), is_cleaned))
        else:
            is_whole = len(column) == len(molecules)
            blocks.append(molecules if is_whole else molecules[len(molecules) - len(column) :])
    terms = [(term, block) for (term, _), block in zip(readers[1:], blocks[1:])]
    planned = len(data.terms)
    return replace(data, features=blocks[0], terms=terms[:planned], final_terms=terms[planned:])


def reads_smiles(data: Data) -> bool:
    """Whether `with_molecules` has any work to do."""
    return any(_unparsed(*reader) is not None for reader in [(None, data.features), *data.terms])


def _unparsed(term: Any, block: Block) -> Smiles | None:
    if isinstance(block, Smiles):
        return block
    if term is None or isinstance(block, Molecules):
        return None
    column = smiles_of(getattr(term, "similarity", None), block)
    return None if column is None else Smiles(column[1], column[0])


def _ends_with(texts: np.ndarray, last: np.ndarray) -> bool:
    """A term that is for the final solve alone has the last rows, which are the candidates."""
    tail = texts[max(len(texts) - len(last), 0) :]
    return pd.Index(tail, dtype=object).equals(pd.Index(last, dtype=object))


def _scaffolds(data: Data, term: Any, molecules: Molecules, count: int, is_cleaned: bool) -> Block:
    """The groups of the last `count` molecules."""
    assert molecules.scaffolds is not None
    found = molecules.scaffolds[len(molecules) - count :]
    if not is_cleaned:
        with data.naming(np.arange(len(data.origin) - count, len(data.origin))):
            refuse_unparsed(pd.isna(found), molecules.name)
    block = pd.DataFrame({"scaffold": np.where(pd.isna(found), NO_RING, found)})
    named = traits(term).named_groups
    if not named or len(data.origin) == sum(map(len, data.labels)):
        return block
    # The rows that were left out unparsed may have had any scaffold, so only a misspelt one fails.
    labels = GroupLabels.of(block, ())
    labels.known |= {NO_RING, *scaffolds_or_none(named)}
    return labels
