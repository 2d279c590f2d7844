"""The order of the sweep. It never depends on a row's place in the input, or on its table."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.attributes import Block, dense, is_precomputed, numeric_matrix
from divsel.data.hashing import spelled
from divsel.data.options import Options
from divsel.data.tables import Data
from divsel.support.errors import InputError


def sweep_order(data: Data, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """All rows, the pool first and the good calibration rows last; and where blocks end.

    Step `t` is a block end if the first `t` pool rows split no tie.
    """
    outside = np.concatenate([data.good, np.zeros(data.m, dtype=bool)])
    with data.naming(np.arange(len(outside))):
        keys = [outside, data.scores]
        if options.order == "balanced":
            keys.insert(1, _balanced_key(data, ~outside))
        order = np.lexsort(keys[::-1])
        tied = np.logical_and.reduce([key[order][1:] == key[order][:-1] for key in keys])
        if tied.any() and data.terms:
            content = [key for term in data.terms for key in _content_keys(*term, data.scores)]
        else:
            content = []
    if tied.any():
        lots = np.random.default_rng([options.seed, 1]).permutation(len(order))
        order = np.lexsort([*keys, *content, lots][::-1])
    n_pool = int((~outside).sum())
    return order, np.concatenate([[True], ~tied, [True]])[: n_pool + 1]


def _balanced_key(data: Data, in_pool: np.ndarray) -> np.ndarray:
    """Each pool row's rank in its group, over the group's wanted share."""
    offers = [term.wanted_shares(z) for term, z in data.terms if hasattr(term, "wanted_shares")]
    offers = [offer for offer in offers if offer is not None]
    if not offers:
        raise InputError(
            "the balanced order needs groups to balance: use Underrepresentation, or a Quota on "
            "shares that is not final_only"
        )
    grouping, shares = offers[-1]  # a quota's shares outrank the objective's equal ones
    if not all(np.array_equal(other.codes, grouping.codes) for other, _ in offers):
        raise InputError("the balanced order takes one grouping, and got two different ones")
    codes, key = grouping.codes[in_pool], np.zeros(len(in_pool))
    rank = pd.Series(data.scores[in_pool]).groupby(codes).rank(method="max").to_numpy()
    key[in_pool] = (rank / np.maximum(shares, 1e-9)[codes]).round(6)
    return key


def _content_keys(term: Any, block: Block, scores: np.ndarray) -> list[np.ndarray]:
    """Sort keys that depend on what a row holds, and as little as can be on how it is written."""
    stamps = pd.util.hash_array(scores)
    if is_precomputed(term):
        # Its sorted values would do, but pairing each with the other row's score ties less often.
        rows = numeric_matrix(dense(block))
        return [np.array([pd.util.hash_array(_bits(row) ^ stamps).sum() for row in rows])]
    content = _content_rank(block, hashed=not hasattr(term, "on"))
    # Rows with equal content go first by their scores together, which no renaming changes.
    profile = np.zeros(content.max() + 1, np.uint64)
    np.add.at(profile, content, stamps)
    return [profile[content], content]


def _bits(values: np.ndarray) -> np.ndarray:
    return (values + 0.0).view(np.uint64)


def _content_rank(block: Block, hashed: bool) -> np.ndarray:
    """Numbers in their order; text by a hash, since IDs in their order would betray the table."""
    if sparse.issparse(block):
        block = block.sorted_indices()
        block.eliminate_zeros()
        entries = list(zip((-block.indices).tolist(), block.data.tolist()))
        rows = [tuple(entries[a:b]) for a, b in zip(block.indptr, block.indptr[1:])]
        place = {row: rank for rank, row in enumerate(sorted(set(rows)))}
        return np.array([place[row] for row in rows])
    values = np.asarray(block).reshape(block.shape[0], -1)
    if hashed or values.dtype.kind not in "biuf":
        if values.dtype.kind not in "biuf":  # 1 and 1.0 are one value, whichever table has which
            values = np.frompyfunc(spelled, 1, 1)(values)
        values = pd.util.hash_pandas_object(pd.DataFrame(values), index=False)
    values = np.asarray(values).reshape(block.shape[0], -1)
    if values.shape[1] == 1:
        return np.unique(values[:, 0], return_inverse=True)[1]
    return np.unique(values, axis=0, return_inverse=True)[1].ravel()
