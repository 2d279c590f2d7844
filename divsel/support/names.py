"""Matching the names of columns, however people spell them."""

import re
import unicodedata


def plain_name(name: str) -> str:
    """A column's name without case, invisible marks, or the way that its words are joined."""
    name = unicodedata.normalize("NFKC", name)
    for joiner in "_\u200b\ufeff":
        name = name.replace(joiner, " ")
    return " ".join(name.split()).casefold()


def names_structures(column: str) -> bool:
    """Whether a column's name is one that people give to SMILES."""
    return bool(re.fullmatch(r".*smiles.*|smi|structure|mol|molecule", plain_name(column)))


def names_titles(column: str) -> bool:
    """Whether a column's name is one that people give to compounds' names or IDs."""
    return bool(re.search(r"name|title|id$|^(id|compound|code|catalog)", plain_name(column)))
