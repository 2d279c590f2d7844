"""A number for each row's content, whatever its container and its place."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.attributes import Block

_ODD = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(blocks: Iterable[Block], n_rows: int) -> np.ndarray:
    """Equal for rows that are equal in every block, and all but surely different otherwise."""
    hashes = np.zeros(n_rows, np.uint64)
    for block in blocks:
        hashes = pd.util.hash_array(hashes * _ODD + _hash_block(block))
    return hashes


def spelled(value: Any) -> str:
    """A value as text, in which 1 and 1.0 are the same."""
    return str(float(value) + 0.0 if isinstance(value, Real | np.bool_) else value)


def _hash_block(block: Block) -> np.ndarray:
    if sparse.issparse(block):
        running = np.cumsum(_hash_numbers(block.data, block.indices), dtype=np.uint64)
        return np.diff(np.concatenate([np.zeros(1, np.uint64), running])[block.indptr])
    values = np.asarray(block)
    values = values.reshape(len(values), int(np.prod(values.shape[1:])))
    if values.dtype.kind in "biuf":
        parts = np.array_split(values, 1 + values.size // 4_000_000)  # to bound the memory
        places = np.arange(values.shape[1])
        return np.concatenate([_hash_numbers(part, places).sum(axis=1) for part in parts])
    hashes = np.zeros(len(values), np.uint64)
    for column in values.T:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        texts = np.array(list(map(spelled, distinct)), dtype=object)
        hashes = hashes * _ODD + pd.util.hash_array(texts, categorize=False)[codes]
    return hashes


def _hash_numbers(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Zeros hash to 0, so that sparse and dense rows agree."""
    bits = (values.astype(float) + 0.0).view(np.uint64)
    salted = bits + (columns.astype(np.uint64) + np.uint64(1)) * _ODD
    return pd.util.hash_array(salted.ravel()).reshape(bits.shape) * (bits != 0)
