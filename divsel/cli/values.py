"""How the text after a flag becomes its value. It imports nothing slow."""

import argparse
import csv
import re
from fractions import Fraction
from typing import Any, NamedTuple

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


class Parser(argparse.ArgumentParser):
    """Any flag that takes one value, of any subcommand, is refused if it is given two."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for action in (None, "store"):
            self.register("action", action, _Once)


class _Once(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if value == "":  # as from a shell variable that is not set
            parser.error(f"{flag or self.metavar} is empty: give it a value")
        earlier = vars(namespace).setdefault("_given", {}).setdefault(self.dest, value)
        if earlier is not value and earlier != value:
            what = "column" if self.metavar == "COL" else "value"
            parser.error(f"{flag} takes one {what}, and was given {earlier!r} and {value!r}")
        setattr(namespace, self.dest, value)


class OncePerName(argparse.Action):
    """Collects pairs of a name and a limit."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        pairs, (name, limit) = getattr(namespace, self.dest) or [], value
        for other, earlier in pairs:
            if (other and other.casefold()) == (name and name.casefold()) and earlier != limit:
                whom = "every group" if name is None else repr(name)
                parser.error(
                    f"{flag} takes one limit for {whom}, and was given {earlier:g} and {limit:g}"
                )
        setattr(namespace, self.dest, pairs if value in pairs else [*pairs, value])


def number(text: str) -> float:
    """0.4, 40% or 2/5."""
    try:
        return (
            Percentage(Fraction(text[:-1]) / 100) if text.endswith("%") else float(Fraction(text))
        )
    except ValueError, ZeroDivisionError, OverflowError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 0.4") from None


def numbers(text: str) -> list[float]:
    """Several, with commas between them."""
    return [number(part) for part in text.split(",")]


def names(text: str) -> list[str]:
    """Names with commas between them, quoted as in a CSV file."""
    names = [name.strip() for row in csv.reader(text.splitlines()) for name in row if name.strip()]
    if not names:
        raise argparse.ArgumentTypeError("name at least one column")
    return names


def named_limit(text: str) -> tuple[str | None, float]:
    """NAME=X, or X alone."""
    name, sign, value = text.rpartition("=")
    return name.strip() if sign else None, number(value)


def budget(text: str) -> tuple[str, float]:
    """COL=X."""
    name, limit = named_limit(text)
    if not name:
        raise argparse.ArgumentTypeError("name the column too, as in price=500")
    return name, limit


def comparison(text: str) -> Comparison:
    """COL>X and the like. It is only ever split, and never run as code."""
    found = _COMPARISON.fullmatch(text.strip())
    if found is None or found[1][-1] in "<>=":
        raise argparse.ArgumentTypeError(
            f'{text!r} is not a comparison such as "pIC50>7". Use >, >=, <, <=, = or !=, and put '
            "it in quotation marks, or the shell takes > and < for files. A value with a sign in "
            "it needs its own: \"age='>65'\""
        )
    column, sign = found[1], _SIGNS.get(found[2], found[2])
    value = (found[3] or found[4] or found[5] or "").strip()
    return Comparison(column, sign, number(value) if sign[0] in "<>" else value)
