"""Checked values from a run record's JSON. Damage raises a ValueError or a KeyError."""

import math
from typing import Any

import numpy as np


def require(is_sound: Any, key: str) -> None:
    """Raise a ValueError about that key, unless it is sound."""
    if not is_sound:
        raise ValueError(f"its {key!r} is damaged")


def field(stored: Any, key: str, *kinds: type) -> Any:
    """A value of one of those types."""
    if not isinstance(stored, dict):
        raise KeyError(key)
    require(type(stored[key]) in kinds, key)
    return stored[key]


def number(stored: Any, key: str) -> float:
    """A finite number."""
    require(math.isfinite(field(stored, key, int, float)), key)
    return float(stored[key])


def count(stored: Any, key: str) -> int:
    """A whole number, 0 or more."""
    require(number(stored, key) >= 0 and stored[key] % 1 == 0, key)
    return int(stored[key])


def array(
    stored: Any, key: str, kind: type, length: int | None = None, below: int | None = None
) -> np.ndarray:
    """A flat list of one kind. With `below`, they are positions in something of that length."""
    items = field(stored, key, list)
    require(set(map(type, items)) <= ({int, float} if kind is float else {kind}), key)
    values: np.ndarray = np.array(items, kind)
    require(length in (None, len(values)) and not np.isnan(values).any(), key)
    require(below is None or ((values >= 0) & (values < below)).all(), key)
    return values


def shares(stored: Any, key: str, length: int | None = None) -> np.ndarray:
    """A flat list of numbers from 0 to 1."""
    values = array(stored, key, float, length)
    require(((values >= 0) & (values <= 1)).all(), key)
    return values
