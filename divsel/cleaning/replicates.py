"""Which rows are one compound. The guarantee is about compounds, not about lines of a file.

Each function gives a number for each row of both tables, equal for the rows of one compound, or
None if no two rows are one.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.attributes import Block, columns, take
from divsel.data.hashing import row_hashes
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.support.fisher import fisher_tail

BY_CHANCE = 1e-3
MOST_REPLICATES = 10  # on average; an index with more rows to a label holds batches
FEWEST_CANDIDATES = 20  # to show that the features never repeat by chance


def by_structure_or_id(data: Data, options: Options, strict_ids: bool) -> np.ndarray | None:
    """Rows with the same parent structure or, with no structures, the same ID.

    An index may hold mere positions or batches, so the rows must bear out that it names compounds.
    With `strict_ids` it is known to, and an ID that they do not bear out is refused.
    """
    structures = None
    if data.molecules is not None:
        structures = data.molecules.structures(options.n_jobs, options.progress)
    ids, are_positions = _id_codes(data)
    if ids is None or not _repeats(ids):
        return structures if structures is not None and _repeats(structures) else None
    attributes = row_hashes(data.blocks, len(ids)) if structures is None else structures
    whole = row_hashes([attributes, data.scores], len(ids)) if structures is None else structures
    n, is_candidate = data.n, np.arange(len(ids)) >= data.n
    repeated = is_candidate & _differ_from_first(whole, 2 * ids + is_candidate)
    data.refuse_ids(repeated, "a repeated ID", "give each row its own")

    clash, differ = _differ_from_first(attributes, ids), _differ_from_first(whole, ids)
    confirms = bool(data.blocks) and not are_positions
    within = not differ[:n].any() or (
        not are_positions
        and n <= MOST_REPLICATES * len(pd.unique(ids[:n]))
        and ((confirms and not clash[:n].any()) or _predicted_alike(data.scores[:n], ids[:n]))
    )
    # Tables that are each numbered from the start share all the IDs of the smaller.
    few_shared = 2 * np.isin(pd.unique(ids[n:]), ids[:n]).sum() < min(n, data.m)
    across = not differ[n:].any() or (not clash[n:].any() and (confirms or few_shared))
    if strict_ids:
        doubted = clash | (differ & ~np.where(is_candidate, across, within))
        fault = "an ID that also names a different row"
        data.refuse_ids(doubted, fault, "give each compound its own, in both tables")
    if structures is not None:
        return structures
    if not within:
        ids[:n] = -1 - np.arange(n)
    if not across:
        ids[n:] += 2 * len(ids)
    return pd.factorize(ids)[0] if _repeats(ids) else None


def _predicted_alike(scores: np.ndarray, ids: np.ndarray) -> bool:
    """Whether rows with one ID have predictions far closer than any two rows do."""
    variances = pd.Series(scores).groupby(ids).var().dropna()
    return bool(variances.mean() < scores.var() / 4)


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
    return fisher_tail(np.rint(shares * sizes), sizes) < BY_CHANCE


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
    """A number for each row's ID, and whether the measured table's may be mere positions."""
    first, last = data.ids_of(0), data.ids_of(1)
    shared = names_rows(first) and names_rows(last)
    if not shared and first.is_unique and last.is_unique:
        return None, True
    codes = first.to_flat_index().append(last.to_flat_index()).factorize()[0]
    codes = np.where(codes < 0, -1 - np.arange(len(codes)), codes)  # a missing ID matches no other
    codes[data.n :] += 0 if shared else 2 * len(codes)
    return pd.factorize(codes)[0], not names_rows(first)


def names_rows(index: pd.Index) -> bool:
    """Numbers with no name are taken for positions, which do not match across tables."""
    levels = getattr(index, "levels", [index])
    return any(index.names) or any(level.dtype.kind not in "iuf" for level in levels)


def _repeats(codes: np.ndarray) -> bool:
    return len(pd.unique(codes)) < len(codes)


def _differ_from_first(content: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return content != pd.Series(content).groupby(ids).transform("first").to_numpy()
