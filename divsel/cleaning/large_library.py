"""A large library is cut to its best predicted part before any SMILES is parsed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from divsel.cleaning.describing import reads_smiles
from divsel.data.attributes import take
from divsel.data.grouping import Grouping
from divsel.data.options import Options
from divsel.data.rows import Data, LibraryCut
from divsel.data.smiles import Smiles
from divsel.data.terms import traits

FEWEST_EXAMINED, EXAMINED_PER_WELL = 15_000, 14
"""Of a library over twice as large, only this best predicted part has its SMILES parsed."""


def best_part(data: Data, options: Options) -> Data:
    """The screen's first stage, taken early: the walk would drop these rows for their ranks alone.

    The cut is at a fixed place in the pool, so it does not depend on which rows are candidates.
    """
    most = max(FEWEST_EXAMINED, EXAMINED_PER_WELL * (options.size or 0))
    is_narrowed = options.size is not None or traits(options.objective).compares_rows
    if data.predictions is None or data.m <= 2 * most or not is_narrowed or not reads_smiles(data):
        return data
    pool = data.scores[~(np.pad(data.good, (0, data.m)) | data.is_listed)]
    place = min(most + int((~data.good).sum()), len(pool)) - 1
    cut, scores = np.partition(pool, place)[place] if len(pool) else 0.0, data.scores[data.n :]
    stays = (scores <= cut) | data.is_listed[data.n :] | _reserves(data, options.size or 0)
    if stays.all():
        return data
    kept = data.take(np.arange(data.n), data.n + np.flatnonzero(stays))
    return replace(kept, cut=LibraryCut(float(cut), data.positions[~stays], scores[~stays]))


def _reserves(data: Data, size: int) -> np.ndarray:
    """The cheapest candidates, and each group's best, in case a plate cannot do without them.

    They leave the pool with the others, so only a plate with no level can take them.
    """
    scores, needed = pd.Series(data.scores[data.n :]), np.zeros(data.m, dtype=bool)
    for term, block in data.terms + data.final_terms:
        if not size or isinstance(block, Smiles):
            continue
        block = take(block, np.arange(block.shape[0] - data.m, block.shape[0]))
        if traits(term).reads_costs:
            needed |= pd.DataFrame(block).iloc[:, 0].rank(method="first").to_numpy() <= 2 * size
        elif traits(term).minds_each_group and (codes := Grouping.of(block).codes).max() < size:
            needed |= scores.groupby(codes).rank(method="first").to_numpy() <= size
    return needed
