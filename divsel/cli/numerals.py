"""Numbers as people write them: 1,234.5 or 1.234,5 or 1 234,5, perhaps with a currency or a %."""

import math
import re
from collections.abc import Sequence

import numpy as np

_GRAMMAR = (
    r"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{0}'’\s]\d{{3}})+|\d+)(?:[{1}]\d*)?|[{1}]\d+)(?:[eE][+-]?\d+)?"
)
_MARKS = {"point": (",", "."), "comma": (".", ",")}  # of thousands, and of decimals
_FORMS = {name: re.compile(_GRAMMAR.format(*marks)) for name, marks in _MARKS.items()}
_SIGNS = str.maketrans("−–－．，", "---.,")
_MONEY = re.compile(r"\s*([$€£¥])\s*")


def readings(texts: Sequence[str] | np.ndarray) -> dict[str, np.ndarray]:
    """The values with a decimal point, and with a decimal comma; NaN for what is no such number."""
    joined = "\0".join(texts).translate(_SIGNS)
    if len(set(_MONEY.findall(joined))) == 1:  # sums in two currencies cannot be compared
        joined = _MONEY.sub("", joined)
    joined = re.sub(r"(?<=\d)\s*%", "e-2", joined)
    cells, found = joined.split("\0")[: len(texts)], {}
    for name, (thousands, decimals) in _MARKS.items():
        bare = re.sub(rf"[{thousands}'’\s]", "", joined).replace(decimals, ".").split("\0")
        fits = map(_FORMS[name].fullmatch, cells)
        found[name] = np.array([float(b) if fit else math.nan for fit, b in zip(fits, bare)])
    return found


def are_numbers(texts: Sequence[str] | np.ndarray) -> np.ndarray:
    """Which texts are numbers, with either mark."""
    return ~np.isnan(np.fmax(*readings(texts).values()))
