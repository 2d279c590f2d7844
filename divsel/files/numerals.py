"""Numbers as people write them: 1,234.5 or 1.234,5 or 1 234,5, perhaps with a currency or a %.

Accountants' negatives, (1.2) and 1.2-, are read too.
"""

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
_NEGATIVE = re.compile(r"(?<![^\0])(?:\(\s*([\d.,][^\0]*?)\s*\)|([\d.,][^\0]*?)\s*-)(?![^\0])")
_MONEY = re.compile(r"\s*([$€£¥])\s*")


def plain(texts: Sequence[str] | np.ndarray) -> np.ndarray | None:
    """The values, quickly, if all are written as programs write them: -1.5 or 2e-3."""
    cells = texts.tolist() if isinstance(texts, np.ndarray) else texts
    joined = ",".join(cells).encode("ascii", errors="replace")
    if joined.translate(None, b"0123456789.eE+-,"):
        return None
    if len(joined) == 2 * len(cells) - 1 and joined[::2].isdigit():  # bits of a fingerprint
        return np.frombuffer(joined[::2], np.uint8) - float(ord("0"))
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        return None


def fitting_marks(texts: Sequence[str]) -> set[str]:
    """The decimal marks with which all the texts are numbers."""
    if plain(texts) is not None:
        return {"point", "comma"} if all(map(_FORMS["comma"].fullmatch, texts)) else {"point"}
    return {mark for mark, values in readings(texts).items() if not np.isnan(values).any()}


def could_be_thousands(texts: Sequence[str]) -> bool:
    """Whether plain numbers have points, which could all be marks between thousands."""
    return "." in "".join(texts) and all(map(_FORMS["comma"].fullmatch, texts))


def readings(texts: Sequence[str] | np.ndarray) -> dict[str, np.ndarray]:
    """The values with a decimal point, and with a decimal comma; NaN for what is no such number."""
    joined = "\0".join(text.replace("\0", "?") for text in texts).translate(_SIGNS)
    if len(set(_MONEY.findall(joined))) == 1:  # sums in two currencies cannot be compared
        joined = _MONEY.sub("", joined)
    joined = re.sub(r"(?<=\d)\s*%", "e-2", joined)
    if "(" in joined or "-\0" in f"{joined}\0":
        joined = _NEGATIVE.sub(r"-\1\2", joined)
    cells, found = joined.split("\0")[: len(texts)], {}
    for name, (thousands, decimals) in _MARKS.items():
        bare = re.sub(rf"[{thousands}'’\s]", "", joined).replace(decimals, ".").split("\0")
        fits = map(_FORMS[name].fullmatch, cells)
        found[name] = np.array([float(b) if fit else math.nan for fit, b in zip(fits, bare)])
    return found


def are_numbers(texts: Sequence[str] | np.ndarray) -> np.ndarray:
    """Which texts are numbers, with either mark."""
    if plain(texts) is not None:
        return np.ones(len(texts), dtype=bool)
    return ~np.isnan(np.fmax(*readings(texts).values()))
