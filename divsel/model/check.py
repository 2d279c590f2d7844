"""Judging a set: whether it is valid, and how far it is from a bound."""

import math
from dataclasses import dataclass

import numpy as np

from divsel.model.constraints import Rows

OPTIMAL_GAP = 1e-6
"""A set is optimal if a proven bound is within this of its value, relatively."""


@dataclass(frozen=True)
class Check:
    """The verdict on a set.

    Attributes
    ----------
    valid : bool
        Whether it meets the size limits and constraints and, for a `Selection`, the guarantee.
    value : float
        Its φ.
    gap : float
        How far that is below the proven bound, relatively. NaN where no bound is known.
    reason : str
        Why it is not valid; empty if it is.
    at_least : int or None
        For a selection that has one: the good members that this list is certified to have.
    """

    valid: bool
    value: float
    gap: float
    reason: str
    at_least: int | None = None

    def __bool__(self) -> bool:
        return self.valid


def relative_gap(value: float, bound: float) -> float:
    """The bound less the value, over the larger magnitude. It is at most 1, for any signs."""
    if value == bound:
        return 0.0
    return 1.0 if bound == math.inf else min((bound - value) / max(abs(value), abs(bound)), 1.0)


def set_faults(members: np.ndarray, low: int, high: int, rows: Rows) -> list[str]:
    """What is wrong with a set, if anything."""
    faults = [f"it breaks {name}" for name in rows.broken(members)]
    if len(members) < low:
        faults.append(f"it has {len(members)} members, and needs at least {low}")
    if len(members) > high:
        faults.append(f"it has {len(members)} members, and may have at most {high}")
    return faults
