"""How a keyword's value, which may be the text after a flag, is read. It imports nothing slow."""

import csv
import os
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from divsel.data import checks
from divsel.support.errors import InputError
from divsel.support.wording import Keyword

# The last sign splits it, so a column's name may hold signs. A value that does goes in quotes.
_COMPARISON = re.compile(
    r"""(.+?)\s*(>=|<=|!=|==|[<>=≥≤≠])\s*(?:"(.*)"|'(.*)'|([^<>=≥≤≠]*))""", re.DOTALL
)
_SIGNS = {"==": "=", "≥": ">=", "≤": "<=", "≠": "!="}


class Comparison(NamedTuple):
    """A column, one of ``> >= < <= = !=``, and a number or, for the last two, a text."""

    column: str
    sign: str
    value: float | str

    @property
    def is_numeric(self) -> bool:
        """Whether it has a direction."""
        return self.sign[0] in "<>"

    def __str__(self) -> str:
        value = self.value if isinstance(self.value, str) else f"{self.value:g}"
        return f'"{self.column}{self.sign}{value}"'


class Percentage(float):
    """A number that was written with a %."""


def text(value: Any, keyword: Keyword) -> str:
    """A column's name, a label or a path."""
    is_label = keyword.name == "good_value" and not isinstance(value, Iterable)
    if not (is_label or isinstance(value, str | os.PathLike) or type(value) is int):
        kind = type(value).__name__
        raise InputError(t"{keyword} takes one name, as text, and was given a {kind}")
    if value == "":  # as from a shell variable that is not set
        raise InputError(t"{keyword} is empty: give it a value")
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _several(value: Any) -> list[Any]:
    is_one = isinstance(value, str | Comparison) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)


def texts(value: Any, keyword: Keyword) -> list[str]:
    """One or several."""
    return [text(each, keyword) for each in _several(value)]


def names(listed: str) -> list[str]:
    """Names with commas between them, quoted as in a CSV file."""
    found = [
        name.strip() for row in csv.reader(listed.splitlines()) for name in row if name.strip()
    ]
    if not found:
        raise InputError("name at least one column")
    return found


def columns(value: Any, keyword: Keyword) -> list[str]:
    """A list of names, or one text with commas between them."""
    return names(value) if isinstance(value, str) else texts(value, keyword)


def number(value: Any, keyword: Keyword) -> float:
    """0.4, "40%" or "2/5"."""
    if not isinstance(value, str):
        return value if isinstance(value, Percentage) else checks.real(value, keyword)
    try:
        if value.endswith("%"):
            return Percentage(Fraction(value[:-1]) / 100)
        return float(Fraction(value))
    except ValueError, ZeroDivisionError, OverflowError:
        raise InputError(t"{keyword}: {value!r} is not a number such as 0.4") from None


def threshold(value: Any, keyword: Keyword) -> float | dict[str, float]:
    """A number, or one for each of several columns."""
    if isinstance(value, Mapping):
        return {str(column): number(limit, keyword) for column, limit in value.items()}
    return number(value, keyword)


def named_limits(value: Any, keyword: Keyword) -> list[tuple[str | None, float]]:
    """Each "NAME=X", or X alone; or a dictionary of limits by name."""
    found: dict[str | None, tuple[str | None, float]] = {}
    for each in value.items() if isinstance(value, Mapping) else _several(value):
        name, limit = each if isinstance(each, tuple) else (None, each)
        if name is None and isinstance(limit, str) and "=" in limit:
            name, _, limit = limit.rpartition("=")
        name, limit = None if name is None else str(name).strip(), number(limit, keyword)
        for other, earlier in found.values():
            if (other and other.casefold()) == (name and name.casefold()) and earlier != limit:
                whom = "every group" if name is None else repr(name)
                raise InputError(
                    t"{keyword} takes one limit for {whom}, and was given {earlier:g} and {limit:g}"
                )
        found[name] = name, limit
    return list(found.values())


def budgets(value: Any, keyword: Keyword) -> list[tuple[str | None, float]]:
    """Each "COL=X"."""
    found = named_limits(value, keyword)
    if not all(name for name, _ in found):
        raise InputError(t"name the column too, as in {keyword('price=500')}")
    return found


def comparisons(value: Any, keyword: Keyword) -> list[Comparison]:
    """Each "COL>X" or the like."""
    return [c if isinstance(c, Comparison) else _comparison(c, keyword) for c in _several(value)]


def _comparison(written: Any, keyword: Keyword) -> Comparison:
    """It is only ever split, and never run as code."""
    found = _COMPARISON.fullmatch(str(written).strip())
    if found is None or found[1][-1] in "<>=":
        raise InputError(
            t'{keyword}: {written!r} is not a comparison such as "pIC50>7". Use >, >=, <, <=, = or '
            t"!=, and put it in quotation marks, or the shell takes > and < for files. A value "
            t"with a sign in it needs its own: \"age='>65'\""
        )
    column, sign = found[1], _SIGNS.get(found[2], found[2])
    value = (found[3] or found[4] or found[5] or "").strip()
    return Comparison(column, sign, number(value, keyword) if sign[0] in "<>" else value)
