"""Messages that serve both Python and the command, and phrases that many of them share.

A message that names an option is a template, as in ``t"give {OPTION.time_limit}"``. Python then
shows ``time_limit`` and the command ``--time-limit``, while the user's own text stays as it is.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from string.templatelib import Template, convert
from typing import Any

type Text = str | Template

_OTHER_FLAGS = {"n_jobs": "--jobs", "presolve": "--no-presolve"}
_EVERYDAY_WORDS = {"where", "good", "id", "out", "top", "rest", "group", "relation", "apart"}


@dataclass(frozen=True)
class Keyword:
    """An option's name, perhaps with a value."""

    name: str
    value: str | None = None

    def __call__(self, value: str) -> Keyword:
        return replace(self, value=value)

    def in_python(self) -> str:
        """As a keyword argument. An everyday word gets its = sign, so that it stands out."""
        if self.value is not None:
            return f"{self.name}={self.value!r}"
        return f"{self.name}=" if self.name in _EVERYDAY_WORDS else self.name

    def as_flag(self) -> str:
        """As it is typed in a shell."""
        flag = _OTHER_FLAGS.get(self.name, f"--{self.name.replace('_', '-')}")
        if self.value is None:
            return flag
        is_one_word = re.fullmatch(r"[\w./-]+", self.value)
        return f"{flag} {self.value}" if is_one_word else f'{flag} "{self.value}"'


class _Keywords:
    def __getattr__(self, name: str) -> Keyword:
        if name.startswith("_"):
            raise AttributeError(name)
        return Keyword(name)


OPTION = _Keywords()


def spell(text: Any, *, as_flags: bool = False) -> str:
    """A message as plain text, with its options as keywords or else as flags.

    >>> message = t"{'time_limit'!r} needs {OPTION.time_limit} or {OPTION.missing('bad')}"
    >>> print(spell(message), spell(message, as_flags=True), sep="; ")
    'time_limit' needs time_limit or missing='bad'; 'time_limit' needs --time-limit or --missing bad
    """
    if isinstance(text, Keyword):
        return text.as_flag() if as_flags else text.in_python()
    if not isinstance(text, Template):
        return str(text)
    parts = []
    for part in text:
        if isinstance(part, str):
            parts.append(part)
        elif isinstance(part.value, Keyword | Template):
            parts.append(spell(part.value, as_flags=as_flags))
        else:
            parts.append(format(convert(part.value, part.conversion), part.format_spec))
    return "".join(parts)


def joined(texts: Iterable[Text | Keyword], separator: str = " ") -> Text:
    """Several messages as one. Empty ones are skipped."""
    whole: Text = ""
    for text in filter(None, texts):
        whole = t"{whole}{separator}{text}" if whole else t"{text}"
    return whole


def first_few(items: Iterable[object], most: int = 5) -> str:
    """The start of a list, with dots if there is more.

    >>> first_few([1, 2, 3], most=3)
    '1, 2, 3'
    >>> first_few(map(repr, "abcd"), most=3)
    "'a', 'b', 'c', ..."
    """
    shown = [str(item) for item in islice(items, most + 1)]
    if len(shown) > most:
        shown[most] = "..."
    return ", ".join(shown)
