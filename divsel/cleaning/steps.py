"""One usable row for each compound, in both tables alike, before anything else."""

from dataclasses import replace

import numpy as np
import pandas as pd

from divsel.cleaning import replicates
from divsel.cleaning.describing import with_molecules
from divsel.cleaning.large_library import best_part
from divsel.cleaning.lists import with_lists, with_owned
from divsel.cleaning.precision import at_equal_precision, block_at_equal_precision
from divsel.data import molecules as chem
from divsel.data.attributes import is_precomputed, take
from divsel.data.grouping import turns
from divsel.data.hashing import row_hashes
from divsel.data.options import Options
from divsel.data.rows import FIRST_PLATE, MEASURED, MERGED, Data
from divsel.data.terms import traits
from divsel.support.errors import InputError


def clean(data: Data, options: Options, *, strict_ids: bool = False) -> Data:
    """The data that the guarantee is about. Each row that goes is listed, with its reason."""
    scores = at_equal_precision(data.scores, data.n)
    data = replace(data, scores=scores).logging(rounded=scores is not data.scores)
    data = with_lists(data, options)
    data = _without_bad_smiles(with_molecules(best_part(data, options), options))
    data = _attributes_at_equal_precision(data)
    if (compound := replicates.by_structure_or_id(data, options, strict_ids)) is not None:
        data = _merged(data, compound, options)
    if data.molecules is None and (compound := replicates.by_features(data)) is not None:
        data = _merged(data, compound, options)
    data = _settled(data, options)
    if options.is_plate and len(data.labels[0]) and not data.n:
        raise InputError(f"no measured row is left to estimate the chances from. {FIRST_PLATE}")
    return with_owned(data, options)


def _merged(data: Data, compound: np.ndarray, options: Options) -> Data:
    """Replicates fill each other's gaps. A compound that is then dropped was never measured."""
    data = replace(data, outcomes=data.outcomes.shared_within(compound[: data.n]))
    if data.weights is not None:
        merged = pd.Series(data.weights).groupby(compound[: data.n]).transform("median")
        data = replace(data, weights=merged.to_numpy())
    if options.missing == "drop":
        compound = compound[~np.pad(data.outcomes.missing, (0, data.m))]
        data = _without_missing(data)
    has_repeats = np.bincount(compound).max(initial=0) > 1
    return _one_row_each(data, compound, options.seed) if has_repeats else data


def _without_missing(data: Data) -> Data:
    if not (missing := data.outcomes.missing).any():
        return data
    reasons = [f"it has {gap}" for gap in data.outcomes.gaps()]
    return data.leaving_out(np.pad(missing, (0, data.m)), reasons)


def _settled(data: Data, options: Options) -> Data:
    """Do with the missing outcomes what the user has chosen."""
    if options.missing is None:
        with data.naming(np.arange(data.n), [data.outcomes.name]):
            data.outcomes.refuse_missing()
    if options.missing == "drop":
        data = _without_missing(data)
    outcomes = data.outcomes.rescaled()
    return replace(data, outcomes=outcomes).logging(counted_bad=int(outcomes.missing.sum()))


def _without_bad_smiles(data: Data) -> Data:
    """A filter that treats both tables alike keeps them exchangeable."""
    if data.molecules is None or (parsed := data.molecules.parsed).all():
        return data
    is_included = np.isin(data.positions, data.lists.included)
    with data.naming(data.candidate_rows):
        chem.refuse_unparsed(~parsed[data.n :] & is_included, data.molecules.name)
    for rows in np.split(np.arange(len(parsed)), [data.n]):
        with data.naming(rows):
            chem.refuse_most_unparsed(~parsed[rows], data.molecules.name)
    return data.leaving_out(~parsed, chem.NO_STRUCTURE)


def _attributes_at_equal_precision(data: Data) -> Data:
    """Those that make rows alike. A cost stays as it was given."""
    terms = []
    for term, block in data.terms:
        is_exact = is_precomputed(term) or traits(term).reads_costs
        terms.append((term, block if is_exact else block_at_equal_precision(block, data.n)))
    features = None if data.features is None else block_at_equal_precision(data.features, data.n)
    return replace(data, terms=terms, features=features)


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
    # Each compound's own content seeds its draw: one fixed order would favour the same values.
    group = pd.factorize(2 * compound[rows] + is_candidate[rows])[0]
    drawn = np.full(group.max() + 1, seed % 2**64, np.uint64)
    np.add.at(drawn, group, content)
    drawn = (pd.util.hash_array(drawn) % np.bincount(group).astype(np.uint64)).astype(np.int64)
    stays = turns(group) == drawn[group]

    measured = is_candidate & np.isin(compound, compound[:n])
    kept = np.full(compound.max() + 1, -1)  # the row that stands for each compound
    for table in (is_candidate, ~is_candidate):
        kept[compound[rows[stays & table[rows]]]] = rows[stays & table[rows]]
    goes = measured.copy()
    goes[rows[~stays]] = True
    # A row that the user has listed stands for its compound, and stays even if it was measured.
    listed = data.is_listed
    follows_a_listed = is_candidate & ~measured & np.isin(compound, compound[listed])
    kept[compound[listed & ~measured]] = np.flatnonzero(listed & ~measured)
    goes = (goes | follows_a_listed) & ~listed
    data = replace(data, lists=data.lists._replace(measured=data.origin[listed & measured]))
    causes = np.where(measured[goes], MEASURED, MERGED).tolist()
    return data.leaving_out(goes, causes, ids[kept[compound[goes]]])
