"""One usable row for each compound, in both tables alike, before anything else."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data import molecules as chem
from divsel.data import replicates
from divsel.data.attributes import Block, is_precomputed, take
from divsel.data.describing import with_molecules
from divsel.data.hashing import row_hashes
from divsel.data.molecules import Molecules
from divsel.data.options import Options
from divsel.data.precision import at_equal_precision
from divsel.data.tables import Data

MOST_UNPARSED = 0.05


def clean(data: Data, options: Options, *, strict_ids: bool = False) -> Data:
    """The data that the guarantee is about. Each row that goes is listed, with its reason."""
    data = _at_equal_precision(_without_bad_smiles(with_molecules(data, options)))
    if (compound := replicates.by_structure_or_id(data, options, strict_ids)) is not None:
        data = _one_row_each(data, compound, options.seed)
    if data.molecules is None and (compound := replicates.by_features(data)) is not None:
        data = _one_row_each(data, compound, options.seed)
    return data


def _without_bad_smiles(data: Data) -> Data:
    """A filter that treats both tables alike keeps them exchangeable."""
    if data.molecules is None or (parsed := data.molecules.parsed).all():
        return data
    advice = (
        f"over {MOST_UNPARSED:.0%} do not, so check that this is the right column, and that no "
        "name follows the SMILES in it"
    )
    for rows in np.split(np.arange(len(parsed)), [data.n]):
        if (~parsed[rows]).sum() > MOST_UNPARSED * len(rows):
            with data.naming(rows):
                chem.refuse_unparsed(~parsed[rows], data.molecules.name, advice)
    return data.leaving_out(~parsed, "SMILES empty or not a structure")


def _at_equal_precision(data: Data) -> Data:
    """The predictions, and the attributes that make rows alike. A cost stays as it was given."""
    terms = [(term, z if _is_exact(term) else _block_alike(z, data.n)) for term, z in data.terms]
    features = None if data.features is None else _block_alike(data.features, data.n)
    scores = at_equal_precision(data.scores, data.n)
    return replace(
        data, scores=scores, terms=terms, features=features, rounded=scores is not data.scores
    )


def _is_exact(term: Any) -> bool:
    return is_precomputed(term) or hasattr(term, "limit")


def _block_alike(block: Block, n: int) -> Block:
    """Only columns whose values repeat have ties to lose."""
    if isinstance(block, Molecules) or sparse.issparse(block) or not 0 < n < len(block):
        return block
    is_frame = isinstance(block, pd.DataFrame)
    kinds = [t.kind for t in block.dtypes] if is_frame else [block.dtype.kind]
    if "f" not in kinds:
        return block
    places = np.flatnonzero(np.equal(kinds, "f")) if is_frame else np.arange(block[0].size)
    values: Any = block.iloc[:, places].to_numpy(float, na_value=np.nan) if is_frame else block
    values = values.reshape(len(block), -1).astype(float, copy=False)
    samples = [np.sort(part[:1000], axis=0) for part in (values[:n], values[n:])]
    repeats = np.max([(s[1:] == s[:-1]).sum(axis=0) / len(s) for s in samples], axis=0)
    are_bits = np.all([((s == 0) | (s == 1)).all(axis=0) for s in samples], 0)
    changed = {}
    for i in np.flatnonzero((repeats > 0.1) & ~are_bits & np.isfinite(values).all(axis=0)):
        if (alike := at_equal_precision(column := values[:, i], n)) is not column:
            changed[places[i]] = alike
    if changed:
        block = block.copy() if is_frame else block.astype(float, order="C")
    for place, column in changed.items():
        if is_frame:
            block.isetitem(place, column)
        else:
            block.reshape(len(block), -1)[:, place] = column
    return block


def _one_row_each(data: Data, compound: np.ndarray, seed: int) -> Data:
    """Merge each compound's rows into one, and drop the candidates that have been measured.

    The row that stays is drawn at random, by content. The first in a sorted file, or the median or
    best prediction, would make compounds with several rows look better than those with one.
    """
    n, is_candidate = data.n, np.arange(len(compound)) >= data.n
    ids = np.concatenate([data.ids_of(table).to_numpy(object) for table in (0, 1)])
    rows = np.flatnonzero(np.bincount(compound)[compound] > 1)
    content = row_hashes([take(z, rows) for z in [data.scores, *data.blocks]], len(rows))
    in_order = np.lexsort((row_hashes([ids[rows]], len(rows)), content))
    rows, content = rows[in_order], content[in_order]
    # Each compound's own content draws its lot: one fixed order would favour the same values.
    group = pd.factorize(2 * compound[rows] + is_candidate[rows])[0]
    lots = np.full(group.max() + 1, seed % 2**64, np.uint64)
    np.add.at(lots, group, content)
    lots = (pd.util.hash_array(lots) % np.bincount(group).astype(np.uint64)).astype(np.int64)
    stays = pd.Series(group).groupby(group).cumcount().to_numpy() == lots[group]

    measured = is_candidate & np.isin(compound, compound[:n])
    kept = np.full(compound.max() + 1, -1)  # the row that stands for each compound
    for table in (is_candidate, ~is_candidate):
        kept[compound[rows[stays & table[rows]]]] = rows[stays & table[rows]]
    goes = measured.copy()
    goes[rows[~stays]] = True
    reasons = [
        f"{'already measured, as' if measured[row] else 'merged with'} {ids[kept[compound[row]]]}"
        for row in np.flatnonzero(goes)
    ]
    data = replace(data, outcomes=data.outcomes.shared_within(compound[:n]))
    return data.leaving_out(goes, reasons)
