"""Checks on single options. This loads nothing slow, so that `divsel --help` stays quick."""

import math
import sys
from collections.abc import Sequence
from fractions import Fraction
from numbers import Real
from typing import Any

from divsel.support.errors import InputError
from divsel.support.wording import OPTION, Keyword

type Name = str | Keyword

LARGEST_SIZE = 10**15


def real(value: Any, name: Name, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number within limits."""
    if isinstance(value, bool) or not isinstance(value, Real) or not _is_finite(value):
        raise InputError(t"{name} must be a finite number, and is {value!r}")
    if not low <= float(value) <= high:
        limits = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise InputError(t"{name} must be {limits}, and is {value!r}")
    return float(value)


def _is_finite(value: Any) -> bool:
    return bool(abs(value) <= sys.float_info.max)  # math.isfinite fails on a huge integer


def whole(value: Any, name: Name, low: int = 0, high: float = math.inf) -> int:
    """An integer within limits."""
    if real(value, name, low, high) % 1:
        raise InputError(t"{name} must be a whole number, and is {value!r}")
    return int(value)


def seconds(time_limit: float | None) -> float:
    """A time limit, where None means no limit."""
    return math.inf if time_limit in (None, math.inf) else real(time_limit, OPTION.time_limit, 0)


def rate(value: Any, name: Name) -> Fraction:
    """An error rate as the decimal that the user wrote: 0.3 is 3/10."""
    if not 0 < real(value, name) < 1:
        hint = f": for {float(value):g}%, write {float(value) / 100:g}" if 1 <= value < 100 else ""
        raise InputError(t"{name} must be strictly between 0 and 1, and is {value}{hint}")
    return Fraction(str(value))


def yes_or_no(value: Any, name: Name) -> bool:
    """Text such as "no" would count as true."""
    if value not in (True, False):
        raise InputError(t"{name} must be True or False, and is {value!r}")
    return bool(value)


def choice(value: Any, name: Name, choices: Sequence[str]) -> None:
    """Refuse a word that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(t"{name} must be {' or '.join(map(repr, choices))}, and is {value!r}")


def size_limits(min_size: int | None, max_size: int | None, n_rows: int) -> tuple[int, int]:
    """The limits on a set that is not empty."""
    low = 1 if min_size is None else max(1, whole(min_size, OPTION.min_size))
    real(low, OPTION.min_size, 1, LARGEST_SIZE)
    if max_size is None:
        return low, n_rows
    if whole(max_size, OPTION.max_size, 1) < low:
        raise InputError(t"{OPTION.min_size} ({min_size}) is above {OPTION.max_size} ({max_size})")
    return low, min(int(max_size), LARGEST_SIZE)
