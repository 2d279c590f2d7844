"""Phrases that the objectives' and constraints' descriptions share."""

from typing import Any

from divsel.data.attributes import On, listed
from divsel.data.smiles import ScaffoldOf
from divsel.similarity import SimilarityOption

MOST_NAMED = 8
SIMILARITIES = {"tanimoto": "Tanimoto", "rbf": "RBF", "cosine": "cosine", "group": "group"}


def similarity_read(option: SimilarityOption, on: On) -> str:
    """A similarity and its columns, as in "RBF similarity of x, y"."""
    kind = SIMILARITIES.get(option) if isinstance(option, str) else None
    return f"{kind or 'your own'} similarity{columns_read(on, ' of')}"


def columns_read(on: On, lead: str) -> str:
    """The columns that a term names, after some leading words; nothing if it names none."""
    if on is None:
        return ""
    names = ["scaffold" if isinstance(name, ScaffoldOf) else name for name in listed(on)]
    return f"{lead} {some(names)}"


def some(items: list[Any]) -> str:
    """The first few items, and how many more there are."""
    more = f" and {len(items) - MOST_NAMED:,} more" * (len(items) > MOST_NAMED)
    return ", ".join(str(item).strip() for item in items[:MOST_NAMED]) + more
