"""Which rows are one compound. The guarantee is about compounds, not about lines of a file.

Each function gives a number for each row of both tables, equal for the rows of one compound, or
None if no two rows are one.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.attributes import Block, columns, take
from divsel.data.hashing import row_hashes
from divsel.data.tables import Data

BY_CHANCE = 1e-3
FEWEST_CANDIDATES = 20  # to show that the features never repeat by chance


def by_structure_or_id(data: Data, strict_ids: bool) -> np.ndarray | None:
    """Rows with the same parent structure or, with no structures, the same ID and attributes.

    A candidate's ID must name one compound. With `strict_ids`, so must every ID.
    """
    structures = None if data.molecules is None else data.molecules.structures()
    ids, are_numbers = _id_codes(data)
    if ids is None or not _repeats(ids):
        return structures if structures is not None and _repeats(structures) else None
    attributes = with_prediction = structures
    if attributes is None or with_prediction is None:
        attributes = row_hashes(data.blocks, len(ids))
        with_prediction = row_hashes([attributes, data.scores], len(ids))
    # Numbers may be mere positions, so they are trusted only if the predictions agree too.
    content = with_prediction if are_numbers else attributes
    clashes = _differ_from_first(content, ids)
    repeated = _differ_from_first(with_prediction[data.n :], ids[data.n :])
    data.refuse_ids(np.pad(repeated, (data.n, 0)), "a repeated ID", "give each row its own")
    if strict_ids:
        fault = "an ID that also names a different row"
        data.refuse_ids(clashes, fault, "give each compound its own, in both tables")
    if structures is not None:
        return structures
    if are_numbers and clashes.any():
        ids = np.where(np.arange(len(ids)) < data.n, -1 - np.arange(len(ids)), ids)
    compound = pd.MultiIndex.from_arrays([ids, content]).factorize()[0]
    return compound if _repeats(compound) else None


def by_features(data: Data) -> np.ndarray | None:
    """Measured rows with equal features, unless the candidates show that chance explains them."""
    features = [z for term, z in data.terms if getattr(term, "similarity", "group") != "group"]
    features = features if data.features is None else [data.features]
    tries = [(features, True)] * bool(features) + [([data.scores, *data.blocks], False)]
    for blocks, only_features in tries if data.n and data.m else ():
        # Equal rows are equal in their first block, which is quick to rule out.
        if not _repeats(row_hashes([take(blocks[0], np.arange(data.n))], data.n)):
            continue
        hashes = row_hashes(blocks, data.n + data.m)
        measured, new = pd.Series(hashes[: data.n]), pd.Series(hashes[data.n :])
        twinned, matched = measured.duplicated(keep=False), new.isin(measured)
        if not twinned.any():
            continue
        never_repeat = len(new) >= FEWEST_CANDIDATES and new.is_unique and not matched.any()
        if (only_features and never_repeat and tell_apart(blocks)) or plainly_more(
            measured, twinned, new, matched
        ):
            return pd.factorize(np.concatenate([measured.factorize()[0], -1 - new.index]))[0]
    return None


def plainly_more(
    measured: pd.Series, measured_match: pd.Series, new: pd.Series, new_match: pd.Series
) -> bool:
    """Whether measured rows have a match far more often than candidates do, by Fisher's test.

    Equal rows are no independent evidence, so each table counts for its distinct rows only.
    """
    sizes = np.array([measured.nunique(), new.nunique()])
    shares = np.array([measured_match.mean(), new_match.mean()])
    if not shares[0] > 1.5 * shares[1]:
        return False
    from scipy.stats import hypergeom  # slow to load, and seldom needed

    matches = np.rint(shares * sizes)
    return bool(hypergeom.sf(matches[0] - 1, sizes.sum(), matches.sum(), sizes[0]) < BY_CHANCE)


def tell_apart(blocks: list[Block]) -> bool:
    """Whether the features take so many values that no two rows would be equal by chance."""
    log_chance, n_rows = 0.0, blocks[0].shape[0]
    for block in blocks:
        if sparse.issparse(block):
            present = np.bincount(block.indices) / n_rows
            log_chance += np.log(present**2 + (1 - present) ** 2).sum()
            continue
        for _, values in columns(block):
            shares = pd.Series(values).value_counts(normalize=True, dropna=False)
            log_chance += np.log(shares @ shares)
    return bool(log_chance + 2 * np.log(n_rows) < np.log(BY_CHANCE))


def _id_codes(data: Data) -> tuple[np.ndarray | None, bool]:
    """A number for each row's ID, and whether the IDs are whole numbers."""
    first, last = data.ids_of(0), data.ids_of(1)
    are_numbers = all(map(_are_whole_numbers, (first, last)))
    # Numbers with no name are each table's own positions, so they do not match across the tables.
    shared = not are_numbers or (first.name is not None and first.name == last.name)
    if not shared and first.is_unique and last.is_unique:
        return None, are_numbers
    codes = first.to_flat_index().append(last.to_flat_index()).factorize()[0]
    codes[data.n :] += 0 if shared else len(codes)
    return np.where(codes < 0, -1 - np.arange(len(codes)), codes), are_numbers


def _are_whole_numbers(ids: pd.Index) -> bool:
    return ids.dtype.kind in "iu" or all(str(label).isdigit() for label in ids)


def _repeats(codes: np.ndarray) -> bool:
    return len(pd.unique(codes)) < len(codes)


def _differ_from_first(content: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return content != pd.Series(content).groupby(ids).transform("first").to_numpy()
