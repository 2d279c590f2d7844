"""Numbering the rows so that their numbers tell nothing of their tables or their places."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from divsel.cleaning.replicates import names_rows
from divsel.data.attributes import Block, dense, is_precomputed, numeric_matrix, take_for
from divsel.data.hashing import row_hashes
from divsel.data.options import Options
from divsel.data.rows import Data, Terms, knowing_its_groups
from divsel.model.objectives.binding import bind
from divsel.model.objectives.measure import Measure


def blind_order(data: Data, outside: np.ndarray, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """All rows: the pool, then those `outside` it; each by prediction, and then by content.

    Rows that are equal in all that is read of them are *twins*, and chance decides their order.
    This also returns, in the new order, a number that is equal just for twins.
    """
    keys = [outside, data.scores]
    order = np.lexsort(keys[::-1])
    twins = _twins(keys, order)
    if not len(order) or twins[-1] == len(order) - 1:  # no two rows tie
        return order, twins
    with data.naming(np.arange(len(order))):
        stamps = (pd.util.hash_array(data.scores) | np.uint64(1)) * ~data.is_listed
        keys += [key for term in data.terms for key in _content_keys(*term, stamps)]
    if data.predictions is None:
        keys.append(row_hashes([data.features], len(order)))
    # By their IDs, so that the same twins win in any order of the rows. Numbers with no name count
    # only by their rank, so a file's row numbers and a frame's positions give the same result.
    ids = data.ids_of(1)
    names = row_hashes(
        [ids.to_flat_index() if names_rows(ids) else ids.argsort().argsort()], data.m
    )
    drawn = pd.util.hash_array(names + np.uint64(options.seed % 2**63))
    order = np.lexsort([*keys, np.pad(drawn, (data.n, 0))][::-1])
    return order, _twins(keys, order)


def bound_terms(data: Data, options: Options, rows: np.ndarray) -> tuple[Terms, Measure]:
    """The terms and the objective in that order of rows, so that no scaling tells the tables."""
    terms = [(term, take_for(term, z, rows)) for term, z in data.terms]
    objective, block = (None, None) if options.objective is None else terms[0]
    return terms, bind(objective, block, len(rows))


def terms_for_the_walk(data: Data, options: Options, rows: np.ndarray) -> tuple[Terms, Measure]:
    """`bound_terms`, with the first row standing in for each listed one.

    Users list near copies of what they have measured, and those must not even move a scale.
    """
    if not (is_listed := data.is_listed[rows]).any():
        return bound_terms(data, options, rows)
    with_groups = replace(data, terms=[knowing_its_groups(*term) for term in data.terms])
    return bound_terms(with_groups, options, np.where(is_listed, rows[0], rows))


def _twins(keys: list[np.ndarray], order: np.ndarray) -> np.ndarray:
    differs = np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)
    return np.concatenate([[0], np.cumsum(differs)])[: len(order)]


def _content_keys(term: Any, block: Block, stamps: np.ndarray) -> list[np.ndarray]:
    """Sort keys that depend on what a row holds, and as little as can be on how it is written.

    The `stamps` are hashes of the rows' scores, with 0 for a listed row.
    """
    if is_precomputed(term):
        # Its sorted values would do, but pairing each with the other row's score ties less often.
        rows = numeric_matrix(dense(block))
        return [
            np.array([pd.util.hash_array(_bits(row) ^ stamps)[stamps != 0].sum() for row in rows])
        ]
    # By a hash, since IDs in their own order would betray the table.
    content = np.unique(row_hashes([block], block.shape[0]), return_inverse=True)[1]
    # Rows with equal content go first by their scores together, which no renaming changes.
    profile = np.zeros(content.max() + 1, np.uint64)
    np.add.at(profile, content, stamps)
    return [profile[content], content]


def _bits(values: np.ndarray) -> np.ndarray:
    return (values + 0.0).view(np.uint64)
