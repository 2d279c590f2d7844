"""Phrases that many messages share."""

from collections.abc import Iterable
from itertools import islice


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
