"""A run's own idea of which rows are alike, over the rows in use and then those of the history."""

from typing import Any

import numpy as np
import pandas as pd

from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.grouping import Grouping
from divsel.data.rows import Data, stacked
from divsel.data.terms import traits
from divsel.similarity import Similarity, similarity_of
from divsel.similarity.base import Stored
from divsel.similarity.distances import Metric


def similarity_option(data: Data) -> Any:
    """That of the objective or a constraint; else Tanimoto, if there are structures; else None."""
    found = (term.compared_by for term, _ in data.terms if traits(term).compares_rows)
    return next(found, None if data.molecules is None else "tanimoto")


def likeness_of(data: Data) -> Similarity | None:
    """It ends before the first part of the history that lacks what the similarity reads."""
    if (option := similarity_option(data)) is None:
        return None
    place = next((i for i, (term, _) in enumerate(data.terms) if traits(term).compares_rows), None)
    own = data.molecules if place is None else data.terms[place][1]
    if option == "precomputed" and isinstance(option, Metric):
        return similarity_of(option, own)
    if option == "precomputed":  # it was checked when the objective was bound
        return Stored(np.arange(len(data.origin)), attributes.dense(own).astype(float, copy=False))
    blocks = [own]
    for part in data.history:
        block = part.terms[place][1] if part.terms and place is not None else part.features
        if not _have_the_same_columns(own, block):
            break
        blocks.append(block)
    return similarity_of(option, stacked(blocks))


def _have_the_same_columns(own: Block, other: Block) -> bool:
    if isinstance(own, pd.DataFrame):
        return isinstance(other, pd.DataFrame) and own.columns.equals(other.columns)
    return type(own) is type(other)


def groups_of(data: Data) -> Grouping | None:
    """The first grouping that both tables have, over the rows in use and the sampled history."""
    for place, (term, block) in enumerate(data.terms):
        if traits(term).reads_groups:
            return Grouping.of(
                stacked([block, *(p.terms[place][1] for p in data.history if p.terms)])
            )
    return None
